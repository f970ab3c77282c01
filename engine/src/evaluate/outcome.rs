//! Asks one question, and scores what comes back.

use std::time::{Duration, Instant};

use clewdb_storage::{NodeRef, View};
use foldhash::HashSet;

use super::gold::{Gold, GoldFinder};
use super::metrics::{self, DEPTH, Found, MOST_RESULTS, Metric};
use super::{EvalSpec, Question, Task, answers, evidence, judge};
use crate::base::schema;
use crate::explore::{self, Effort};
use crate::extract::chunk;
use crate::operators::{self, Page, Selection, lookup};
use crate::scope::Scope;
use crate::{Code, Error, Result, agents, answer};

/// How one question fared.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    /// One for each metric: zero if a failure kept it from being measured, and not a number if it does not apply.
    pub scores: Vec<f64>,
    /// The results, best first.
    pub retrieved: Vec<NodeRef>,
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
    /// The grade of each distinct document or node among the results.
    grades: Vec<f64>,
    /// The document and the text of each result, where a metric reads them.
    shown: Vec<(String, String)>,
    is_declined: bool,
}

impl Outcome {
    fn score(&self, scope: Scope<'_>, metric: Metric, question: &Question, gold: &Gold) -> Result<f64> {
        let accepted = &self.accepted;
        Ok(match (metric, self.answer.as_deref()) {
            (Metric::Recall(k), _) => self.found.recall(k),
            (Metric::Hit(k), _) => self.found.hit(k),
            (Metric::Mrr, _) => self.found.reciprocal_rank(),
            (Metric::Ndcg(k), _) => metrics::ndcg(&self.grades, &gold.grades, k),
            (Metric::Evidence(budget), _) => {
                evidence::share_shown(scope.view, &gold.texts, &self.shown, budget)?
            }
            (_, None) => 0.0,
            (Metric::Declined, _) => f64::from(self.is_declined),
            (Metric::Answered, _) => f64::from(!self.is_declined),
            _ if accepted.is_empty() => 0.0,
            (Metric::ExactMatch, Some(answer)) => answers::exact_match(answer, accepted),
            (Metric::F1, Some(answer)) => answers::f1(answer, accepted, question.is_musique),
            (Metric::Correctness, Some(answer)) => judge::score(scope, &question.text, accepted, answer)?,
        })
    }
}

impl EvalSpec {
    pub(super) fn outcome(
        &self,
        scope: Scope<'_>,
        question: &Question,
        finder: &GoldFinder,
        metrics: &[Metric],
    ) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        let started = Instant::now();
        let gold = finder.find(question)?;
        let applying = Vec::from_iter(metrics.iter().copied().filter(|metric| metric.applies_to(question)));
        outcome.failure = self.attempt(scope, question, &gold, &applying, &mut outcome).err();
        outcome.time = started.elapsed();
        for metric in metrics {
            let score = if applying.contains(metric) {
                outcome.score(scope, *metric, question, &gold)
            } else {
                Ok(f64::NAN)
            };
            outcome.scores.push(*score.as_ref().unwrap_or(&0.0));
            outcome.failure = outcome.failure.or(score.err());
        }
        outcome.shown = Vec::new();
        Ok(outcome)
    }

    /// Fills in as much of `outcome` as it can before anything fails.
    fn attempt(
        &self,
        scope: Scope<'_>,
        question: &Question,
        gold: &Gold,
        metrics: &[Metric],
        outcome: &mut Outcome,
    ) -> Result<()> {
        if question.text.is_empty() {
            return Err(Error::new(Code::BadInput, "it has no text"));
        }
        if metrics.iter().any(|metric| metric.is_of_answer()) {
            outcome.accepted = gold.answers(scope.view, question)?;
        }
        let lost_id = if gold.items.is_empty() { gold.unknown.first() } else { None };
        if !metrics.is_empty() && (lost_id.is_none() || !outcome.accepted.is_empty()) {
            self.retrieve(scope, question, gold, metrics, outcome)?;
        }
        if let Some(id) = lost_id
            && (outcome.accepted.is_empty() || !metrics.iter().all(|metric| metric.needs_ask()))
        {
            let code = if question.of_documents { Code::UnknownDocument } else { Code::UnknownNode };
            return Err(Error::new(code, format!("the graph has none of its gold ids, such as {id:?}")));
        }
        outcome.unknown.clone_from(&gold.unknown);
        Ok(())
    }

    fn retrieve(
        &self,
        scope: Scope<'_>,
        question: &Question,
        gold: &Gold,
        metrics: &[Metric],
        outcome: &mut Outcome,
    ) -> Result<()> {
        let view = scope.view;
        let ranks = metrics.iter().filter_map(|metric| metric.depth()).max().unwrap_or(0);
        let characters = metrics
            .iter()
            .filter_map(|metric| if let Metric::Evidence(budget) = metric { Some(*budget) } else { None })
            .max();
        // A chunk that is half full has over two characters for each token of chunk_size.
        let chunks = characters.unwrap_or(0) / (2 * scope.settings.extraction.chunk_size);
        let is_by_document = question.grades.is_some();
        let mut depth =
            (if is_by_document { 2 * ranks } else { ranks }).max(chunks.min(MOST_RESULTS)).max(DEPTH);
        loop {
            self.rank(scope, question, depth, outcome)?;
            let counted = within_budget(scope, &outcome.retrieved)?;
            let distinct = first_of_each_document(view, counted, question.of_documents)?;
            let item = |node: &NodeRef| gold.items.get(node).copied();
            outcome.found = Found::new(
                if is_by_document { &distinct } else { counted }.iter().map(item),
                gold.grades.len(),
            );
            outcome.grades =
                distinct.iter().map(|node| item(node).map_or(0.0, |item| gold.grades[item])).collect();
            // The ranking of SEARCH goes on past its first nodes, so MRR follows it to the first gold.
            let wants_more = ranks > 0 && (outcome.found.ranks.is_empty() || distinct.len() < ranks);
            if self.task != Task::Search || !wants_more || counted.len() < depth {
                break;
            }
            depth = depth.saturating_mul(8);
        }
        outcome.retrieved.truncate(MOST_RESULTS);
        if let Some(mut room) = characters
            && self.task != Task::Ask
        {
            for &node in &outcome.retrieved {
                let node = view.node(node)?;
                room = room.saturating_sub(node.text.chars().count());
                outcome.shown.push((schema::place_of(&node.id).0.to_owned(), node.text));
                if room == 0 {
                    break;
                }
            }
        }
        Ok(())
    }

    fn rank(&self, scope: Scope<'_>, question: &Question, depth: usize, outcome: &mut Outcome) -> Result<()> {
        let view = scope.view;
        let text = question.text.as_str();
        let kinds = match &self.types {
            Some(types) => {
                Some(types.iter().map(|name| lookup::node_kind(view, name)).collect::<Result<_>>()?)
            }
            None if question.of_documents => view.node_kind(schema::CHUNK).map(|chunk| vec![chunk]),
            None => None,
        };
        let limit = (self.task != Task::Ask).then_some(depth);
        let selection = Selection { kinds, filter: self.filter.clone(), page: Page { limit, offset: 0 } };
        outcome.retrieved = match self.task {
            Task::Search => operators::search(scope, text, &selection)?.nodes(),
            Task::Explore => {
                let exploration =
                    agents::explore_by_policy(scope, &explore::Question::put_to(scope, text)?, &selection)?;
                outcome.effort = exploration.effort;
                exploration.picks.iter().map(|pick| pick.node).collect()
            }
            Task::Ask => {
                let answer = answer::ask(scope, text, selection)?;
                outcome.is_declined = !answer.evidence.iter().any(|evidence| evidence.cited);
                outcome.shown = answer
                    .evidence
                    .into_iter()
                    .map(|evidence| (evidence.document.unwrap_or(evidence.node), evidence.text))
                    .collect();
                outcome.answer = Some(answer.text);
                outcome.effort = answer.effort;
                answer.read
            }
        };
        Ok(())
    }
}

fn first_of_each_document(view: &View, ranking: &[NodeRef], of_documents: bool) -> Result<Vec<NodeRef>> {
    let mut seen = HashSet::default();
    let mut distinct = Vec::new();
    for &node in ranking {
        if !of_documents || seen.insert(schema::place_of(view.head(node)?.id).0) {
            distinct.push(node);
        }
    }
    Ok(distinct)
}

/// The first results whose texts together fit into `recall_budget`.
fn within_budget<'a>(scope: Scope<'_>, ranking: &'a [NodeRef]) -> Result<&'a [NodeRef]> {
    let budget = scope.settings.evaluation.recall_budget;
    if budget == 0 {
        return Ok(ranking);
    }
    let mut tokens = 0;
    for (at, &node) in ranking.iter().enumerate() {
        tokens += chunk::tokens(&scope.view.node(node)?.text);
        if tokens > budget {
            return Ok(&ranking[..at]);
        }
    }
    Ok(ranking)
}
