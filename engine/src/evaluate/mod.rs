//! EVAL: puts a question set to one snapshot, and scores the rankings and the answers.
//!
//! A question that fails scores zero and stays in every mean. What is no question's fault, such as a spent budget,
//! fails the whole run instead, since a mean of such zeros would say nothing about the graph.

mod answers;
pub(crate) mod comparison;
pub(crate) mod cost;
pub(crate) mod evidence;
pub(crate) mod gold;
pub(crate) mod interval;
mod judge;
pub(crate) mod metrics;
mod outcome;
pub(crate) mod questions;
pub(crate) mod report;
pub(crate) mod rows;
pub(crate) mod split;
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
use crate::{Code, Error, Result, Role};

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
        if metric.needs_ask() && self.task != Task::Ask {
            return Err(
                cannot(Code::InvalidArgument, "only ASK gives an answer").with_help("run ASK instead")
            );
        }
        if !questions.iter().any(|question| metric.applies_to(question)) {
            let (lack, help) = match metric {
                Metric::Declined => {
                    ("is unanswerable", "give such a question answerable: false, or evidence: []")
                }
                Metric::Answered => ("is answerable", "add some that are"),
                Metric::Evidence(_) => {
                    ("has evidence", "list its texts in evidence, or its documents in gold_ids")
                }
                Metric::ExactMatch | Metric::F1 | Metric::Correctness => {
                    ("has an answer", "put it in a field named answer")
                }
                _ => (
                    "says what it should find",
                    "list the ids of its documents in gold_ids, or those of its nodes in answer_ids; or give BEIR's judgments as the SPLIT",
                ),
            };
            return Err(cannot(
                Code::BadInput,
                &format!("no question {lack}, from {} on", questions[0].place),
            )
            .with_help(help));
        }
        // A dry run counts the judge's calls, and needs no judge.
        if metric == Metric::Correctness && !scope.settings.run.dry_run {
            judge::model(scope)?;
        }
        Ok(())
    }

    /// The metrics that the settings name, or else the usual ones that can be measured on `questions`, which must not be empty.
    pub fn metrics(&self, scope: Scope<'_>, questions: &[Question]) -> Result<Vec<Metric>> {
        let mut metrics = Vec::new();
        for name in &scope.settings.evaluation.metrics {
            let metric = Metric::named(name)?;
            self.require(scope, metric, questions)?;
            if !metrics.contains(&metric) {
                metrics.push(metric);
            }
        }
        if metrics.is_empty() {
            let is_wanted = |metric: &Metric| match metric {
                Metric::Correctness => scope.settings.evaluation.judge && judge::model(scope).is_ok(),
                Metric::Answered => questions.iter().any(|question| !question.is_answerable),
                _ => true,
            };
            metrics.extend(Metric::USUAL.into_iter().filter(is_wanted));
            metrics.retain(|&metric| self.require(scope, metric, questions).is_ok());
        }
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
        let has_model = [Role::Agents, Role::Answers, Role::Judge]
            .iter()
            .any(|&role| scope.models.chat_model_name(role).is_some());
        let waits = if has_model { scope.settings.models.concurrency } else { 0 };
        if metrics.contains(&Metric::Correctness) {
            judge::warn_if_it_answers(scope);
        }
        let outcomes = parallel::map(questions, parallel::cores().max(waits), |question| {
            job.progress("answering questions", done.load(Relaxed) as u64, Some(questions.len() as u64))?;
            let outcome = self.outcome(scope, question, &finder, metrics)?;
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
