//! EVAL: puts a question set to one snapshot, and scores the rankings and the answers.
//!
//! A question that fails scores zero and stays in every mean. What is no question's fault, such as a spent budget,
//! fails the whole run instead, since a mean of such zeros would say nothing about the graph.

mod answers;
pub(crate) mod gold;
pub(crate) mod interval;
mod judge;
pub(crate) mod metrics;
mod outcome;
pub(crate) mod questions;
pub(crate) mod report;
pub(crate) mod summary;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(crate) use clewdb_query::Task;

use self::gold::GoldFinder;
use self::metrics::Metric;
pub(crate) use self::outcome::Outcome;
pub(crate) use self::questions::Question;
use crate::base::parallel;
use crate::operators::Filter;
use crate::scope::Scope;
use crate::{Code, Error, Result};

/// After this many questions in a row that reach no model, its server is taken to be down.
const MAX_UNREACHABLE: usize = 3;

/// As a statement spells it.
pub(crate) fn name(task: Task) -> &'static str {
    match task {
        Task::Search => "SEARCH",
        Task::Explore => "EXPLORE",
        Task::Ask => "ASK",
    }
}

/// How questions are asked and scored. It holds nothing of a graph, so a study uses one for all its trials.
pub(crate) struct EvalSpec {
    pub task: Task,
    /// The types that may be ranked.
    pub types: Option<Vec<String>>,
    pub filter: Option<Filter>,
}

impl EvalSpec {
    /// Fails with the remedy if `metric` cannot be measured on `questions`.
    pub fn require(&self, scope: Scope<'_>, metric: Metric, questions: &[Question]) -> Result<()> {
        let cannot =
            |code, why: &str| Error::new(code, format!("{} cannot be measured: {why}", metric.name()));
        if metric.depth().is_some() {
            if questions.iter().all(|question| question.gold.is_empty()) {
                let help = "list the ids of its documents in gold_ids, or those of its nodes in answer_ids";
                let why = format!("no question says what it should find, from {} on", questions[0].place);
                return Err(cannot(Code::BadInput, &why).with_help(help));
            }
        } else if self.task != Task::Ask {
            return Err(
                cannot(Code::InvalidArgument, "only ASK gives an answer").with_help("run ASK instead")
            );
        } else if !questions.iter().any(Question::has_answer) {
            let why = format!("no question has an answer, from {} on", questions[0].place);
            return Err(cannot(Code::BadInput, &why).with_help("put it in a field named answer"));
        } else if metric == Metric::Correctness {
            judge::model(scope)?;
        }
        Ok(())
    }

    /// The usual metrics that can be measured on `questions`, which must not be empty.
    pub fn metrics(&self, scope: Scope<'_>, questions: &[Question]) -> Result<Vec<Metric>> {
        let mut metrics = Vec::from(Metric::USUAL);
        metrics.retain(|&metric| {
            (metric != Metric::Correctness || scope.settings.evaluation.judge)
                && self.require(scope, metric, questions).is_ok()
        });
        if metrics.is_empty() {
            self.require(scope, if self.task == Task::Ask { Metric::F1 } else { Metric::Mrr }, questions)?;
        }
        Ok(metrics)
    }

    /// The outcome of each question, in order, with a score for each of `metrics`.
    pub fn run(&self, scope: Scope<'_>, questions: &[Question], metrics: &[Metric]) -> Result<Vec<Outcome>> {
        let job = scope.job;
        let finder = GoldFinder::new(scope.view);
        let done = AtomicUsize::new(0);
        let unreachable = AtomicUsize::new(0);
        // A thread that waits for a model leaves its core free.
        let waits = judge::model(scope).map_or(0, |_| scope.settings.models.concurrency);
        let outcomes = parallel::map(questions, parallel::cores().max(waits), |question| {
            job.progress("answering questions", done.load(Relaxed) as u64, Some(questions.len() as u64))?;
            let outcome = self.outcome(scope, question, &finder, metrics);
            job.check()?;
            match &outcome.failure {
                None => unreachable.store(0, Relaxed),
                Some(error) if error.code() == Code::ModelUnreachable => {
                    if unreachable.fetch_add(1, Relaxed) + 1 >= MAX_UNREACHABLE.min(questions.len()) {
                        return Err(error.clone());
                    }
                }
                Some(error) if !is_of_one_question(error) => return Err(error.clone()),
                Some(_) => {}
            }
            done.fetch_add(1, Relaxed);
            Ok(outcome)
        });
        outcomes.map_err(|error| match error.code() {
            Code::Budget | Code::Limit => {
                let after = format!(
                    "{}, after {} of {} questions",
                    error.message(),
                    done.into_inner(),
                    questions.len()
                );
                Error::new(error.code(), after).with_help(error.help().unwrap_or("ask fewer with LIMIT"))
            }
            _ => error,
        })
    }
}

/// Whether the next question may well succeed.
fn is_of_one_question(error: &Error) -> bool {
    use Code::*;
    matches!(error.code(), BadInput | UnknownDocument | UnknownNode | Model | ContextOverflow | Limit)
}
