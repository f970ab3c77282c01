//! EVAL: runs a question set against one snapshot, and scores the rankings.
//!
//! The caller says how to retrieve, so the same code scores SEARCH, EXPLORE and the trials of a study.
//! A question that fails scores zero and stays in every mean.

mod gold;
pub(crate) mod metrics;
pub(crate) mod questions;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use clewdb_storage::NodeRef;

use self::gold::GoldFinder;
use self::metrics::{DEPTH, Estimate, Found, Metric, bootstrap};
pub(crate) use self::questions::Question;
use crate::operators::Scope;
use crate::{Code, Error, Output, Properties, Result, Value};

/// How many failures are named in warnings. The output lists them all.
const NAMED_FAILURES: usize = 10;

/// A way to rank nodes for a question.
pub(crate) struct Retriever<'a> {
    /// The best nodes, at most so many.
    pub rank: &'a (dyn Fn(&Question, usize) -> Result<Vec<NodeRef>> + Sync),
    /// Whether its ranking goes on past the first nodes, so that MRR must follow it to the first gold.
    pub is_endless: bool,
}

/// How one question fared.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    pub found: Found,
    pub failure: Option<Error>,
    /// Its gold ids that the graph lacks, and which count as not found.
    unknown: Vec<String>,
}

/// The outcome of each question, in order.
pub(crate) fn run(scope: Scope<'_>, questions: &[Question], retriever: &Retriever) -> Result<Vec<Outcome>> {
    let (finder, next) = (GoldFinder::new(scope.view), AtomicUsize::new(0));
    let work = || {
        let mut outcomes = Vec::new();
        loop {
            let at = next.fetch_add(1, Relaxed);
            let Some(question) = questions.get(at) else { return Ok(outcomes) };
            scope.job.progress("answering questions", at as u64, Some(questions.len() as u64))?;
            outcomes.push((
                at,
                match score(question, &finder, retriever) {
                    Err(error) if matches!(error.code(), Code::Cancelled | Code::Corrupt) => {
                        return Err(error);
                    }
                    Err(error) => Outcome { failure: Some(error), ..Outcome::default() },
                    Ok(outcome) => outcome,
                },
            ));
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from).min(questions.len());
    let shares = crossbeam::scope(|threads| {
        let workers: Vec<_> = (0..cores).map(|_| threads.spawn(|_| work())).collect();
        workers.into_iter().map(|worker| worker.join()).collect::<Result<Result<Vec<_>>, _>>()
    });
    let shares = shares.flatten().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    Ok(BTreeMap::from_iter(shares.into_iter().flatten()).into_values().collect())
}

fn score(question: &Question, finder: &GoldFinder, retriever: &Retriever) -> Result<Outcome> {
    let gold = finder.find(question)?;
    if question.text.is_empty() || question.gold.is_empty() {
        return Err(Error::new(Code::BadInput, "it has no text, or neither gold_ids nor answer_ids"));
    }
    if gold.items.is_empty() {
        let code = if question.of_documents { Code::UnknownDocument } else { Code::UnknownNode };
        return Err(Error::new(
            code,
            format!("the graph has none of its gold ids, such as {:?}", question.gold[0]),
        ));
    }
    let mut depth = DEPTH;
    loop {
        let ranking = (retriever.rank)(question, depth)?;
        let found = Found::new(ranking.iter().map(|node| gold.items.get(node).copied()), question.gold.len());
        if !retriever.is_endless || !found.ranks.is_empty() || ranking.len() < depth {
            return Ok(Outcome { found, failure: None, unknown: gold.unknown });
        }
        depth = depth.saturating_mul(32);
    }
}

/// A row of means for all questions and one for each type, with the intervals and the failures beside them.
pub(crate) fn report(scope: Scope<'_>, questions: &[Question], outcomes: &[Outcome]) -> Output {
    let mut by_kind = BTreeMap::<&str, Vec<&Outcome>>::new();
    for (question, outcome) in questions.iter().zip(outcomes) {
        question.kind.iter().for_each(|kind| by_kind.entry(kind).or_default().push(outcome));
    }
    let summary = |name: &str, outcomes: &[&Outcome]| {
        let scores: Vec<_> = outcomes
            .iter()
            .map(|outcome| Metric::RETRIEVAL.map(|metric| metric.score(&outcome.found)))
            .collect();
        let estimates = bootstrap(&scores, scope.settings.seed as u64);
        let failed = outcomes.iter().filter(|outcome| outcome.failure.is_some()).count();
        let means = estimates.iter().map(|estimate| ((estimate.mean * 1e4).round() / 1e4).into());
        let row: Vec<Value> =
            [name.into(), outcomes.len().into(), failed.into()].into_iter().chain(means).collect();
        (
            row,
            Properties::from_iter(
                Metric::RETRIEVAL.map(Metric::name).into_iter().zip(estimates.map(Value::from)),
            ),
        )
    };
    let (all, metrics) = summary("all", &Vec::from_iter(outcomes));
    let (mut rows, mut of_kinds) = (vec![all], Properties::new());
    for (kind, outcomes) in by_kind {
        let (row, metrics) = summary(kind, &outcomes);
        rows.push(row);
        of_kinds.insert(kind.to_owned(), metrics.into());
    }
    let columns = ["type", "questions", "failed"]
        .map(String::from)
        .into_iter()
        .chain(Metric::RETRIEVAL.map(Metric::name));
    let output = Output::table(columns, rows).with("metrics", metrics).with("metrics_by_type", of_kinds);
    output.with("failures", failures(scope, questions, outcomes))
}

fn failures(scope: Scope<'_>, questions: &[Question], outcomes: &[Outcome]) -> Vec<Properties> {
    let mut failures = Vec::new();
    for (question, failure) in questions
        .iter()
        .zip(outcomes)
        .filter_map(|(question, outcome)| Some((question, outcome.failure.as_ref()?)))
    {
        if failures.len() < NAMED_FAILURES {
            scope.job.warn(format!(
                "{}: question {:?} failed and counts as zero: {failure}",
                question.place, question.id
            ));
        }
        let fields = [
            ("id", question.id.clone()),
            ("code", failure.code().as_str().to_owned()),
            ("message", failure.to_string()),
        ];
        failures.push(fields.into_iter().map(|(name, text)| (name.to_owned(), text.into())).collect());
    }
    if failures.len() > NAMED_FAILURES {
        scope
            .job
            .warn(format!("{} more questions failed and count as zero", failures.len() - NAMED_FAILURES));
    }
    let mut unknown = outcomes.iter().flat_map(|outcome| &outcome.unknown);
    if let Some(first) = unknown.next() {
        let count = 1 + unknown.count();
        scope.job.warn(format!(
            "the graph lacks {count} of the gold ids, such as {first:?}; they count as not found"
        ));
    }
    failures
}

impl From<Estimate> for Value {
    fn from(Estimate { mean, low, high }: Estimate) -> Self {
        Self::Map(
            [("mean", mean), ("low", low), ("high", high)]
                .into_iter()
                .map(|(name, end)| (name.to_owned(), end.into()))
                .collect(),
        )
    }
}
