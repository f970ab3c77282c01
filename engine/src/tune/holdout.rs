//! The starting and the best settings on the questions that no trial has seen, and what their difference is worth.

use clewdb_storage::{Store, View};

use super::stored_study::Entry;
use super::{Experiment, StudyStore};
use crate::Result;
use crate::base::stored::HOLDOUTS;
use crate::evaluate::Outcome;
use crate::evaluate::interval::Estimate;
use crate::evaluate::report::ANSWER_SHOWN;
use crate::evaluate::summary::failures;
use crate::extract::Runtime;
use crate::report::shortened;

/// If fewer questions than this change, even all of them changing one way happens by chance more than once in 20.
const FEWEST_CHANGES: usize = 6;

#[derive(Clone, Debug)]
pub(crate) struct Holdout {
    /// The trial that was best.
    pub trial: usize,
    /// The study's own comes first.
    pub metrics: Vec<String>,
    /// For the starting and for the best settings, how each question fared.
    pub sides: [Vec<Attempt>; 2],
}

#[derive(Clone, Debug)]
pub(crate) struct Attempt {
    /// One for each metric.
    pub scores: Vec<f64>,
    /// Empty in a hold-out that was stored.
    pub answer: String,
}

impl Holdout {
    /// The stored one, if it is of this trial.
    pub(super) fn stored(view: &View, stored_study: &StudyStore, best: &Entry) -> Result<Option<Self>> {
        Ok(HOLDOUTS
            .get(view, &stored_study.name)?
            .map(Self::from)
            .filter(|holdout| holdout.trial == best.number))
    }

    /// Scores the held-out questions, if there are any, and stores the scores.
    pub(super) fn of(
        store: &Store,
        stored_study: &StudyStore,
        experiment: &Experiment,
        best: &Entry,
        runtime: Runtime<'_>,
    ) -> Result<Option<Self>> {
        let Experiment { spec, metric, start, held, .. } = experiment;
        if held.is_empty() {
            return Ok(None);
        }
        runtime.job.announce("scoring the held-out questions", 0, None)?;
        let mut metrics = spec.metrics(runtime.scope(&*store.view()?, start), held)?;
        metrics.retain(|other| other != metric && (metric.needs_ask() || !other.needs_ask()));
        metrics.insert(0, *metric);
        let side = |settings| -> Result<Vec<Attempt>> {
            let outcomes = experiment.in_graph(runtime, settings, |scope| spec.run(scope, held, &metrics))?;
            failures(runtime.job, held, &outcomes);
            let attempts = outcomes.into_iter().map(|Outcome { scores, answer, .. }| match answer {
                Some(answer) if metric.needs_ask() => {
                    Attempt { scores, answer: shortened(&answer, ANSWER_SHOWN) }
                }
                _ => Attempt { scores, answer: String::new() },
            });
            Ok(attempts.collect())
        };
        let before = side(start)?;
        let tuned = experiment.settings(&stored_study.values(best))?;
        let after = if tuned == *start { before.clone() } else { side(&tuned)? };
        let names = metrics.iter().map(|metric| metric.name()).collect();
        let holdout = Self { trial: best.number, metrics: names, sides: [before, after] };
        let mut transaction = store.begin()?;
        HOLDOUTS.put(&mut transaction, &stored_study.name, &holdout.clone().into());
        transaction.commit()?;
        Ok(Some(holdout))
    }

    /// Each question's score on the metric with this index, under the starting and under the best settings.
    pub fn scores(&self, metric: usize) -> [Vec<f64>; 2] {
        self.sides.each_ref().map(|side| side.iter().map(|attempt| attempt.scores[metric]).collect())
    }

    /// What each question gains. Resampling these is the paired bootstrap.
    pub fn gains(&self, metric: usize) -> Vec<f64> {
        let [before, after] = self.scores(metric);
        after.iter().zip(before).map(|(after, before)| after - before).collect()
    }

    /// What to make of the gain, in plain words.
    pub fn verdict(&self, seed: usize) -> String {
        let gains = self.gains(0);
        let Estimate { mean, low, high } = Estimate::of(&gains, seed);
        let [won, lost] = [1.0, -1.0].map(|side| gains.iter().filter(|&gain| gain * side > 0.0).count());
        let conclusion = if high < 0.0 && won + lost >= FEWEST_CHANGES {
            "They fit only the training questions: keep the starting settings."
        } else if mean <= 0.0 {
            "The gain in training did not carry over, and may be noise."
        } else if low <= 0.0 {
            "The interval includes zero, so the gain may be noise."
        } else if won + lost < FEWEST_CHANGES {
            "So few questions changed that the gain may be noise."
        } else {
            "The gain is unlikely to be chance."
        };
        format!(
            "On {} held-out questions the best settings change {} by {mean:+.3} (95% interval {low:+.3} to {high:+.3}), winning {won} and losing {lost}. {conclusion}",
            gains.len(),
            self.metrics[0],
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict, from the numbers of questions that are won, lost and unchanged.
    fn verdict(won: usize, lost: usize, same: usize) -> String {
        let side = |scores: [f64; 3]| {
            let scores =
                scores.into_iter().zip([won, lost, same]).flat_map(|(score, count)| vec![score; count]);
            scores.map(|score| Attempt { scores: vec![score], answer: String::new() }).collect()
        };
        Holdout {
            trial: 1,
            metrics: vec!["em".into()],
            sides: [side([0.0, 1.0, 0.5]), side([1.0, 0.0, 0.5])],
        }
        .verdict(0)
    }

    #[test]
    fn only_a_clear_gain_on_enough_questions_is_believed() {
        assert!(
            verdict(12, 1, 87).contains("by +0.110 ")
                && verdict(12, 1, 87).ends_with("unlikely to be chance.")
        );
        assert!(verdict(12, 8, 80).ends_with("includes zero, so the gain may be noise."));
        assert!(verdict(4, 0, 0).ends_with("So few questions changed that the gain may be noise."));
        assert!(verdict(1, 12, 87).ends_with("keep the starting settings."));
    }
}
