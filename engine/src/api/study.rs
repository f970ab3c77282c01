//! Ask and tell: a study whose trials the caller runs.

use std::fmt;

use super::Database;
use crate::tune::stored_study::{self, Entry, Score, State};
use crate::tune::{Experiment, StudyStore};
use crate::{Error, Properties, Result};

/// A stored study, from [`Database::study`] or [`Tune::open`](super::Tune::open).
///
/// All its state is in the database: `SHOW TRIALS` and `APPLY` see it, and any process that opens it the same way
/// goes on where another stopped. Threads may share it.
pub struct Study {
    pub(super) database: Database,
    pub(super) stored_study: StudyStore,
    pub(super) experiment: Option<Experiment>,
}

/// One set of values that a [`Study`] tries.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// From 0, in the order of asking.
    pub number: usize,
    /// A value for each dimension of the space.
    pub values: Properties,
    /// None while it runs, and if it failed.
    pub score: Option<f64>,
}

impl fmt::Debug for Study {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Study").field("name", &self.stored_study.name).finish_non_exhaustive()
    }
}

impl Study {
    /// The next `count` trials, which are running until they are told. The same seed, with the same scores told
    /// before each call, gives the same trials.
    pub fn ask(&self, count: usize) -> Result<Vec<Trial>> {
        let asked = self.stored_study.ask(self.database.transaction_for("a study")?, count, usize::MAX)?;
        Ok(asked.iter().map(|entry| self.trial(entry)).collect())
    }

    /// Records a running trial's score. Higher is better.
    pub fn tell(&self, number: usize, score: f64) -> Result<()> {
        if !score.is_finite() {
            return Err(Error::invalid(format!("{score} is no score")).with_help("record a failure instead"));
        }
        self.finish(number, State::Scored(Score { mean: score, ..Score::default() }))
    }

    /// Records that a running trial failed. Later ones keep away from it.
    pub fn fail(&self, number: usize, why: impl fmt::Display) -> Result<()> {
        self.finish(number, State::Failed(why.to_string()))
    }

    /// The trials that were asked for and not told, as after a kill.
    pub fn running(&self) -> Result<Vec<Trial>> {
        let entries = self.entries()?;
        Ok(entries
            .iter()
            .filter(|entry| entry.state == State::Running)
            .map(|entry| self.trial(entry))
            .collect())
    }

    /// The earliest trial with the highest score.
    pub fn best(&self) -> Result<Option<Trial>> {
        Ok(stored_study::best(&self.entries()?).map(|(entry, _)| self.trial(entry)))
    }

    /// Runs the pipeline under a trial's `values`, and gives its score on the training questions. It records
    /// nothing, so a worker can do this on a read-only handle or on a backup, and leave the telling to another.
    pub fn evaluate(&self, values: &Properties) -> Result<f64> {
        let Some(experiment) = &self.experiment else {
            return Err(
                Error::invalid("this study has no questions").with_help("open it through Database::tune")
            );
        };
        let scored = self.database.execute(&[], |execution| {
            execution.job.limit_time(experiment.start.run.time_limit);
            experiment.score(execution.runtime(), &experiment.settings(values)?)
        });
        Ok(scored?.0.mean)
    }

    fn finish(&self, number: usize, state: State) -> Result<()> {
        self.stored_study.tell(self.database.transaction_for("a study")?, number, state)
    }

    fn entries(&self) -> Result<Vec<Entry>> {
        Ok(self
            .database
            .execute(&[], |execution| execution.read(|scope| self.stored_study.entries(scope.view)))?
            .0)
    }

    fn trial(&self, entry: &Entry) -> Trial {
        Trial { number: entry.number, values: self.stored_study.values(entry), score: entry.mean() }
    }
}

impl Database {
    fn transaction_for(&self, what: &str) -> Result<clewdb_storage::Transaction> {
        let begun = self.execute(&[], |execution| {
            let (store, settings) = execution.session.outside_transaction(what)?;
            if settings.run.dry_run {
                return Err(crate::execute::no_dry_run(what));
            }
            let mut transaction = store.begin()?;
            transaction.set_sync(settings.run.sync);
            Ok(transaction)
        });
        Ok(begun?.0)
    }
}
