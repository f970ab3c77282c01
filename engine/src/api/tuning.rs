//! The typed forms of `TUNE` and `APPLY`.

use std::path::Path;

use clewdb_query::{self as ast, Statement};

use super::request::{Request, clauses, count, path, string, without_span};
use super::{Database, Study, Task};
use crate::tune::StudyStore;
use crate::tune::space::{Dimension, Domain};
use crate::tune::stored_study::Plan;
use crate::{Output, Result, Space, Value};

impl Database {
    /// `TUNE`: searches the settings for those that maximise `metric` on a file of questions.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let db = clewdb::Database::open(folder.path())?;
    /// # let examples = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples");
    /// # let questions = examples.join("questions.jsonl");
    /// # db.extract(examples.join("isles")).run()?;
    /// let space = clewdb::Space::new().float("bm25_b", 0.0..=1.0);
    /// let found = db.tune("own", questions, "recall@2").over(space).trials(12).run()?;
    /// println!("{:?}", found.field("verdict"));
    /// db.apply("own")?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn tune(&self, study: &str, questions: impl AsRef<Path>, metric: &str) -> Tune<'_> {
        let statement = ast::Tune {
            study: string(study),
            task: None,
            on: path(questions),
            maximize: Some(string(metric)),
            split: None,
            over: Vec::new(),
            trials: None,
            holdout: None,
            report: None,
            clauses: ast::Clauses::default(),
        };
        Tune { database: self, request: Request::new(self), statement }
    }

    /// Starts or resumes a study of any objective, by ask and tell. `with` may give `seed` and `sampler`.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let db = clewdb::Database::open(folder.path())?;
    /// let study = db.study("peak", clewdb::Space::new().float("x", -5.0..=5.0), &[("seed", 7.into())])?;
    /// for _ in 0..10 {
    ///     for trial in study.ask(4)? {
    ///         let x = trial.values["x"].as_f64().unwrap();
    ///         study.tell(trial.number, -(x - 2.0).powi(2))?;
    ///     }
    /// }
    /// assert!(study.best()?.unwrap().score > Some(-0.1));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn study(&self, name: &str, space: Space, with: &[(&str, Value)]) -> Result<Study> {
        let mut checked = Space::new();
        let mut request = Request::new(self);
        for dimension in space.0 {
            checked.try_add(dimension)?;
        }
        for (setting, value) in with.iter() {
            request.with(setting, value.clone());
        }
        let (stored_study, _) = request.execute(|execution, clauses| {
            let (store, stored) = execution.session.outside_transaction("a study")?;
            let settings = execution.binder.settings(stored, &clauses.with)?;
            if settings.run.dry_run {
                return Err(crate::execute::no_dry_run("a study"));
            }
            StudyStore::open(store, name, Plan::new(checked, &settings))
        })?;
        Ok(Study { database: self.clone(), stored_study, experiment: None })
    }

    /// `APPLY`: adopts a study's best settings, and rebuilds the graph if they call for it, in one commit.
    pub fn apply(&self, study: &str) -> Result<Output> {
        Request::new(self).statement(|_| Statement::Apply { study: string(study), with: Vec::new() })
    }
}

/// A call of [`Database::tune`]. Its limit counts questions.
#[derive(Debug)]
#[must_use = "call `run` or `open`"]
pub struct Tune<'a> {
    database: &'a Database,
    request: Request<'a>,
    statement: ast::Tune,
}

impl Tune<'_> {
    clauses!(types, filter, limit, with);

    /// What to run for each question. By default it is ASK for an answer's metric, and else EXPLORE.
    pub fn task(mut self, task: Task) -> Self {
        self.statement.task = Some(task.parsed());
        self
    }

    /// Only the questions whose ids this file lists.
    pub fn split(mut self, split: impl AsRef<Path>) -> Self {
        self.statement.split = Some(path(split));
        self
    }

    /// Searches these settings, and not the usual ones.
    pub fn over(mut self, space: Space) -> Self {
        for Dimension { name, domain } in space.0 {
            let domain = match domain {
                Domain::Choices(choices) => ast::Domain::Choices(self.request.value(choices)),
                Domain::Numbers(scale) => {
                    let [low, high] = [scale.low, scale.high].map(|end| self.request.value(end));
                    ast::Domain::Range { low, high, log: scale.is_log }
                }
            };
            self.statement.over.push(ast::Dimension { setting: without_span(name), domain });
        }
        self
    }

    /// How many trials the study should have in all; 50 by default.
    pub fn trials(mut self, trials: usize) -> Self {
        self.statement.trials = Some(count(trials));
        self
    }

    /// The share of the questions that no trial sees; 0.33 by default.
    pub fn holdout(mut self, share: f64) -> Self {
        self.statement.holdout = Some(self.request.value(share));
        self
    }

    /// Holds out the questions whose ids this file lists.
    pub fn holdout_split(mut self, split: impl AsRef<Path>) -> Self {
        self.statement.holdout = Some(path(split));
        self
    }

    /// Also writes the results to this HTML file.
    pub fn report(mut self, report: impl AsRef<Path>) -> Self {
        self.statement.report = Some(path(report));
        self
    }

    /// Runs the trials that the study lacks, and scores the hold-out. The output has the fields `best`, `baseline`,
    /// `holdout`, `gain` and `verdict`.
    pub fn run(self) -> Result<Output> {
        self.request.statement(|clauses| Statement::Tune(ast::Tune { clauses, ..self.statement }.into()))
    }

    /// Starts or resumes the study, and leaves its trials to the caller. Afterwards the same call with
    /// [`Self::run`] scores the hold-out and writes the report.
    pub fn open(self) -> Result<Study> {
        let ((stored_study, experiment), _) = self
            .request
            .execute(|execution, clauses| execution.open_study(&ast::Tune { clauses, ..self.statement }))?;
        Ok(Study { database: self.database.clone(), stored_study, experiment: Some(experiment) })
    }
}
