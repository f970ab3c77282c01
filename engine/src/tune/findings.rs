//! What a study has found, as the output of TUNE.

use clewdb_storage::Store;

use super::holdout::Holdout;
use super::stored_study::{self, Entry};
use super::{Experiment, StudyStore};
use crate::evaluate::interval::{Estimate, mean};
use crate::evaluate::summary::rounded;
use crate::extract::Runtime;
use crate::{Error, Output, Result, Value};

pub(crate) struct Findings<'a> {
    pub(super) stored_study: &'a StudyStore,
    pub(super) experiment: &'a Experiment,
    pub(super) entries: Vec<Entry>,
    /// The number of the best trial.
    pub(super) best: usize,
    pub(super) holdout: Option<Holdout>,
}

impl<'a> Findings<'a> {
    pub(super) fn new(
        store: &Store,
        stored_study: &'a StudyStore,
        experiment: &'a Experiment,
        runtime: Runtime<'_>,
    ) -> Result<Self> {
        let entries = stored_study.entries(&*store.view()?)?;
        let Some((best, _)) = stored_study::best(&entries) else {
            return Err(Error::invalid(format!(
                "every trial of the study {:?} has failed",
                stored_study.name
            ))
            .with_help("SHOW TRIALS says why"));
        };
        let holdout = Holdout::of(store, stored_study, experiment, best, runtime)?;
        Ok(Self { stored_study, experiment, best: best.number, entries, holdout })
    }

    pub(super) fn estimate(&self, scores: &[f64]) -> Estimate {
        Estimate::of(scores, self.experiment.start.run.seed)
    }

    pub(super) fn verdict(&self) -> String {
        match &self.holdout {
            _ if self.best == 0 => "No trial beat the starting settings.".to_owned(),
            Some(holdout) => holdout.verdict(self.experiment.start.run.seed),
            None => {
                "No question was held out. The best of many trials is partly luck, so the gain may be noise."
                    .to_owned()
            }
        }
    }

    /// The budget that retrieval was scored under, if there is one.
    pub(super) fn budget(&self) -> Option<usize> {
        Some(self.experiment.start.evaluation.recall_budget).filter(|&budget| budget > 0)
    }

    pub fn into_output(self) -> Output {
        let row = |(side, (name, trial)): (usize, (&str, usize))| {
            let held = self.holdout.as_ref().map(|holdout| rounded(mean(&holdout.scores(0)[side])));
            vec![name.into(), trial.into(), self.entries[trial].mean().map(rounded).into(), held.into()]
        };
        let rows = [("starting", 0), ("best", self.best)].into_iter().enumerate().map(row).collect();
        let metrics = |scores: &dyn Fn(&Holdout, usize) -> Vec<f64>, most: usize| {
            let estimates = |holdout: &Holdout| {
                let named = holdout.metrics.iter().take(most).enumerate();
                Value::Map(
                    named
                        .map(|(at, name)| (name.clone(), self.estimate(&scores(holdout, at)).into()))
                        .collect(),
                )
            };
            self.holdout.as_ref().map(estimates)
        };
        let side = |side: usize| metrics(&|holdout, at| holdout.scores(at)[side].clone(), usize::MAX);
        let output = Output::table(["settings", "trial", "train", "holdout"], rows)
            .with("best", self.stored_study.values(&self.entries[self.best]))
            .with("baseline", side(0))
            .with("holdout", side(1))
            .with("gain", metrics(&Holdout::gains, 1));
        let output =
            self.budget().into_iter().fold(output, |output, budget| output.with("recall_budget", budget));
        output.with("verdict", self.verdict())
    }
}
