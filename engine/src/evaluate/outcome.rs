//! Asks one question, and scores what comes back.

use std::time::{Duration, Instant};

use clewdb_storage::NodeRef;

use super::gold::{Gold, GoldFinder};
use super::metrics::{DEPTH, Found, Metric};
use super::{EvalSpec, Question, Task, answers, judge};
use crate::agents;
use crate::base::schema::CHUNK;
use crate::explore::{self, Effort};
use crate::extract::chunk;
use crate::operators::{self, Page, Selection, lookup};
use crate::scope::Scope;
use crate::{Code, Error, Result, answer};

/// How one question fared.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    /// One for each metric. What a failure kept from being measured is zero.
    pub scores: Vec<f64>,
    pub found: Found,
    /// What ASK said.
    pub answer: Option<String>,
    /// What it should have said.
    pub accepted: Vec<String>,
    pub effort: Effort,
    /// What the answer took, without the judge.
    pub time: Duration,
    pub failure: Option<Error>,
    /// Its gold ids that the graph lacks, and which count as not found.
    pub(super) unknown: Vec<String>,
}

impl EvalSpec {
    pub(super) fn outcome(
        &self,
        scope: Scope<'_>,
        question: &Question,
        finder: &GoldFinder,
        metrics: &[Metric],
    ) -> Outcome {
        let mut outcome = Outcome::default();
        let started = Instant::now();
        outcome.failure = self.attempt(scope, question, finder, metrics, &mut outcome).err();
        outcome.time = started.elapsed();
        let Outcome { scores, found, answer, accepted, failure, .. } = &mut outcome;
        for metric in metrics {
            scores.push(match (metric, answer.as_deref().filter(|_| !accepted.is_empty())) {
                (Metric::Recall(k), _) => found.recall(*k),
                (Metric::Hit(k), _) => found.hit(*k),
                (Metric::Mrr, _) => found.reciprocal_rank(),
                (_, None) => 0.0,
                (Metric::ExactMatch, Some(answer)) => answers::exact_match(answer, accepted),
                (Metric::F1, Some(answer)) => answers::f1(answer, accepted),
                (Metric::Correctness, Some(answer)) => judge::score(scope, &question.text, accepted, answer)
                    .unwrap_or_else(|error| {
                        *failure = Some(error);
                        0.0
                    }),
            });
        }
        outcome
    }

    /// Fills in as much of `outcome` as it can before anything fails.
    fn attempt(
        &self,
        scope: Scope<'_>,
        question: &Question,
        finder: &GoldFinder,
        metrics: &[Metric],
        outcome: &mut Outcome,
    ) -> Result<()> {
        let lacks = |what: &str| Error::new(Code::BadInput, format!("it has {what}"));
        if question.text.is_empty() {
            return Err(lacks("no text"));
        }
        let gold = finder.find(question)?;
        let wants_answer = metrics.iter().any(|metric| metric.depth().is_none());
        let depth = metrics.iter().filter_map(|metric| metric.depth()).max();
        if wants_answer {
            outcome.accepted = gold.answers(scope.view, question)?;
        }
        let without_gold = depth.filter(|_| gold.items.is_empty()).map(|_| match question.gold.first() {
            None => lacks("neither gold_ids nor answer_ids"),
            Some(id) => {
                let code = if question.of_documents { Code::UnknownDocument } else { Code::UnknownNode };
                Error::new(code, format!("the graph has none of its gold ids, such as {id:?}"))
            }
        });
        if !outcome.accepted.is_empty() || depth.is_some() && without_gold.is_none() {
            self.retrieve(scope, question, &gold, depth.unwrap_or(0).max(DEPTH), outcome)?;
        }
        if let Some(error) = without_gold {
            return Err(error);
        }
        outcome.unknown = gold.unknown;
        if wants_answer && outcome.accepted.is_empty() { Err(lacks("no answer")) } else { Ok(()) }
    }

    fn retrieve(
        &self,
        scope: Scope<'_>,
        question: &Question,
        gold: &Gold,
        mut depth: usize,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let view = scope.view;
        let text = question.text.as_str();
        let kinds = match &self.types {
            Some(types) => {
                Some(types.iter().map(|name| lookup::node_kind(view, name)).collect::<Result<_>>()?)
            }
            None => view.node_kind(CHUNK).filter(|_| question.of_documents).map(|chunk| vec![chunk]),
        };
        let selection = |limit| Selection {
            kinds: kinds.clone(),
            filter: self.filter.clone(),
            page: Page { limit, offset: 0 },
        };
        loop {
            let ranking = match self.task {
                Task::Search => operators::search(scope, text, &selection(Some(depth)))?.nodes(),
                Task::Explore => {
                    let exploration = agents::explore_by_policy(
                        scope,
                        &explore::Question::put_to(scope, text)?,
                        &selection(Some(depth)),
                    )?;
                    outcome.effort = exploration.effort;
                    exploration.picks.iter().map(|pick| pick.node).collect()
                }
                Task::Ask => {
                    let answer = answer::ask(scope, text, selection(None))?;
                    (outcome.answer, outcome.effort) = (Some(answer.text), answer.effort);
                    answer.read
                }
            };
            let counted = within_budget(scope, &ranking)?;
            outcome.found =
                Found::new(counted.iter().map(|node| gold.items.get(node).copied()), question.gold.len());
            // The ranking of SEARCH goes on past its first nodes, so MRR follows it to the first gold.
            if self.task != Task::Search || !outcome.found.ranks.is_empty() || counted.len() < depth {
                return Ok(());
            }
            depth = depth.saturating_mul(32);
        }
    }
}

/// The first results whose texts together fit into `recall_budget`.
fn within_budget<'a>(scope: Scope<'_>, ranking: &'a [NodeRef]) -> Result<&'a [NodeRef]> {
    let budget = scope.settings.evaluation.recall_budget;
    let mut tokens = 0;
    for (at, &node) in ranking.iter().enumerate().filter(|_| budget > 0) {
        tokens += chunk::tokens(&scope.view.node(node)?.text);
        if tokens > budget {
            return Ok(&ranking[..at]);
        }
    }
    Ok(ranking)
}
