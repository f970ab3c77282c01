//! TUNE: searches the settings for those that score best, and says how much of the gain is real.
//!
//! A study has two halves that know little of each other. The [`StudyStore`] proposes trials and keeps their scores, and
//! knows no question. The [`Experiment`] turns settings into a score, and stores nothing. [`run`] joins them for
//! the statement, and [`Study`](crate::Study) lets a program put anything between them.

mod apply;
mod experiment;
mod findings;
mod fingerprint;
mod graphs;
mod holdout;
mod relevant_settings;
mod report;
mod rows;
pub(crate) mod show;
pub(crate) mod space;
pub(crate) mod stored_study;
mod tpe;

use std::time::Instant;

use clewdb_storage::Store;

pub(crate) use self::apply::apply;
pub(crate) use self::experiment::Experiment;
pub(crate) use self::findings::Findings;
pub(crate) use self::graphs::TrialGraphs;
pub use self::space::Space;
pub(crate) use self::stored_study::StudyStore;
use self::stored_study::{Entry, State, best};
use crate::base::parallel;
use crate::extract::Runtime;
use crate::{Code, Error, Result};

/// Runs trials until the study has `trials` of them or a limit is near, and then scores the held-out questions.
pub(crate) fn run<'a>(
    store: &Store,
    stored_study: &'a StudyStore,
    experiment: &'a Experiment,
    trials: usize,
    runtime: Runtime<'_>,
) -> Result<Findings<'a>> {
    let run = Run { store, stored_study, experiment, trials, runtime };
    let findings = runtime
        .job
        .quietly(|| run.search().and_then(|()| Findings::new(store, stored_study, experiment, runtime)));
    findings.map_err(|error| match run.entries().map(|entries| finished(&entries)) {
        Ok(done @ 1..) => {
            let kept =
                format!("the study keeps its {done} finished trials, and the same statement resumes it");
            let help = error.help().map_or(kept.clone(), |help| format!("{help}; {kept}"));
            error.with_help(help)
        }
        _ => error,
    })
}

fn finished(entries: &[Entry]) -> usize {
    entries.iter().filter(|entry| entry.state != State::Running).count()
}

struct Run<'a> {
    store: &'a Store,
    stored_study: &'a StudyStore,
    experiment: &'a Experiment,
    trials: usize,
    runtime: Runtime<'a>,
}

impl Run<'_> {
    fn entries(&self) -> Result<Vec<Entry>> {
        self.stored_study.entries(&*self.store.view()?)
    }

    /// Trial 0 runs alone, since nothing can be compared if it fails. The rest go in batches that start at fixed
    /// numbers and see only the scores of earlier batches, so neither timing nor a restart changes what is tried.
    fn search(&self) -> Result<()> {
        let runtime = self.runtime;
        let settings = &self.experiment.start;
        let size = settings.evaluation.tune_batch;
        let started = Instant::now();
        let spent = || {
            [
                started.elapsed().as_secs_f64(),
                runtime.models.meter.spent().tokens() as f64,
                runtime.models.meter.spent().calls as f64,
            ]
        };
        let limits = [
            ("time_limit", runtime.job.seconds_left()),
            (
                "budget_tokens",
                (settings.models.budget_tokens > 0).then_some(settings.models.budget_tokens as f64),
            ),
            (
                "budget_calls",
                (settings.models.budget_calls > 0).then_some(settings.models.budget_calls as f64),
            ),
        ];
        // The most that a trial has cost so far, of each.
        let mut highest_cost = [0.0; 3];
        loop {
            let entries = self.entries()?;
            let before = spent();
            self.announce(&entries)?;
            let mut batch = entries.clone();
            batch.retain(|entry| entry.state == State::Running);
            if batch.is_empty() {
                let next = entries.len();
                let first = next - next.saturating_sub(1) % size;
                let count = if next == 0 { 1 } else { (first + size).min(self.trials).saturating_sub(next) };
                if count == 0 {
                    return Ok(());
                }
                let ahead = count as f64 + self.experiment.holdout_in_trials();
                let is_near = |&at: &usize| {
                    limits[at].1.is_some_and(|limit| before[at] + ahead * highest_cost[at] > limit)
                };
                if let Some(at) = (0..limits.len()).find(is_near) {
                    let limit = limits[at].0;
                    let trials = self.trials;
                    runtime.job.warn(format!("stopped after {next} of {trials} trials to keep within {limit}; the same statement resumes the study"));
                    return Ok(());
                }
                batch = self.stored_study.ask(self.store.begin()?, count, first)?;
            }
            // A trial that equals another of its batch waits a round, and then takes that one's score.
            let mut distinct = Vec::new();
            batch.retain(|entry| {
                let settings = self.experiment.settings(&self.stored_study.values(entry)).ok();
                let is_new = !distinct.contains(&settings);
                distinct.push(settings);
                is_new
            });
            parallel::map(&batch, size, |entry| self.trial(entry, &entries))?;
            for (at, after) in spent().into_iter().enumerate() {
                highest_cost[at] = highest_cost[at].max((after - before[at]) / batch.len() as f64);
            }
        }
    }

    fn trial(&self, entry: &Entry, earlier: &[Entry]) -> Result<()> {
        let settings_of = |entry: &Entry| self.experiment.settings(&self.stored_study.values(entry));
        let score = settings_of(entry).and_then(|settings| {
            let is_twin = |other: &&Entry| settings_of(other).is_ok_and(|others| others == settings);
            match earlier.iter().filter(is_twin).find_map(Entry::score) {
                Some(score) => Ok(stored_study::Score { seconds: Some(0.0), ..score.clone() }),
                None => self.experiment.score(self.runtime, &settings),
            }
        });
        self.runtime.job.check().or_else(|stop| score.as_ref().map(drop).map_err(|_| stop))?;
        let state = match score {
            Ok(score) => State::Scored(score),
            Err(error) if entry.number == 0 || stops_every_trial(&error) => return Err(error),
            Err(error) => {
                self.runtime.job.warn(format!("SHOW TRIALS lists the trials that failed because {error}"));
                State::Failed(error.to_string())
            }
        };
        self.stored_study.tell(self.store.begin()?, entry.number, state)?;
        self.announce(&self.entries()?)
    }

    fn announce(&self, entries: &[Entry]) -> Result<()> {
        let task = best(entries).map_or("tuning".to_owned(), |(entry, score)| {
            format!(
                "tuning: best {} {:.3} in trial {}",
                self.experiment.metric.name(),
                score.mean,
                entry.number
            )
        });
        self.runtime.job.announce(
            &task,
            finished(entries) as u64,
            Some(self.trials.max(entries.len()) as u64),
        )
    }
}

/// Such a failure says nothing about a trial's settings, so the trial stays to be run again.
fn stops_every_trial(error: &Error) -> bool {
    use Code::*;
    matches!(error.code(), Cancelled | Budget | Corrupt | Busy | ModelRefused | ModelUnreachable)
}
