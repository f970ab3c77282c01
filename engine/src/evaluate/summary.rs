//! What EVAL says of its outcomes: means by type of question, intervals, cost and failures.

use std::collections::BTreeMap;

use super::interval::Estimate;
use super::metrics::Metric;
use super::{Outcome, Question};
use crate::explore::Effort;
use crate::job::Job;
use crate::{Output, Properties, Value};

/// How many failures are named in warnings. The output lists them all.
const NAMED_FAILURES: usize = 10;

/// All the questions, or those of one type.
pub(crate) struct Group<'a> {
    pub name: &'a str,
    pub questions: usize,
    pub failed: usize,
    /// One for each metric, unless it applies to none of them.
    pub estimates: Vec<Option<Estimate>>,
}

impl<'a> Group<'a> {
    fn new(name: &'a str, outcomes: &[&Outcome], metrics: usize, seed: usize) -> Self {
        let estimate = |metric: usize| {
            let scores = Vec::from_iter(outcomes.iter().map(|outcome| outcome.scores[metric]));
            scores.iter().any(|score| !score.is_nan()).then(|| Estimate::of(&scores, seed))
        };
        let failed = outcomes.iter().filter(|outcome| outcome.failure.is_some()).count();
        Self { name, questions: outcomes.len(), failed, estimates: (0..metrics).map(estimate).collect() }
    }
}

pub(crate) fn rounded(number: f64) -> f64 {
    (number * 1e4).round() / 1e4
}

pub(crate) struct Summary<'a> {
    pub metrics: &'a [Metric],
    pub questions: &'a [Question],
    pub outcomes: &'a [Outcome],
    /// The first holds all the questions.
    pub groups: Vec<Group<'a>>,
    pub cost: Properties,
}

impl<'a> Summary<'a> {
    /// `tokens` is what models read and wrote for all the questions.
    pub fn new(
        metrics: &'a [Metric],
        questions: &'a [Question],
        outcomes: &'a [Outcome],
        tokens: usize,
        seed: usize,
    ) -> Self {
        let mut by_kind = BTreeMap::<&str, Vec<&Outcome>>::new();
        for (question, outcome) in questions.iter().zip(outcomes) {
            for kind in question.kind.iter() {
                by_kind.entry(kind).or_default().push(outcome);
            }
        }
        let groups = [("all", Vec::from_iter(outcomes))].into_iter().chain(by_kind);
        let groups =
            groups.map(|(name, outcomes)| Group::new(name, &outcomes, metrics.len(), seed)).collect();
        Self { metrics, questions, outcomes, groups, cost: cost(outcomes, tokens) }
    }

    /// A row of means for each group, with the intervals, the cost and the failures beside them.
    pub fn into_output(self, job: &Job) -> Output {
        let names = || self.metrics.iter().map(|metric| metric.name());
        let row = |group: &Group| {
            let means =
                group.estimates.iter().map(|estimate| estimate.map(|estimate| rounded(estimate.mean)).into());
            [group.name.into(), group.questions.into(), group.failed.into()]
                .into_iter()
                .chain(means)
                .collect()
        };
        let intervals = |group: &Group| {
            Value::Map(names().zip(group.estimates.iter().map(|&estimate| estimate.into())).collect())
        };
        let by_type = self.groups[1..].iter().map(|group| (group.name.to_owned(), intervals(group)));
        let columns = ["type", "questions", "failed"].map(String::from).into_iter().chain(names());
        Output::table(columns, self.groups.iter().map(row).collect())
            .with("metrics", intervals(&self.groups[0]))
            .with("metrics_by_type", Properties::from_iter(by_type))
            .with("cost", self.cost)
            .with("failures", failures(job, self.questions, self.outcomes))
    }
}

/// The means for one question, and each tool's share of all calls.
fn cost(outcomes: &[Outcome], tokens: usize) -> Properties {
    let mut effort = Effort::default();
    for outcome in outcomes.iter() {
        effort += &outcome.effort;
    }
    let Effort { steps, calls, .. } = effort;
    let all_calls = calls.values().sum::<usize>() as f64;
    let totals = [
        ("seconds", outcomes.iter().map(|outcome| outcome.time.as_secs_f64()).sum()),
        ("steps", steps as f64),
        ("tokens", tokens as f64),
        ("tool_calls", all_calls),
    ];
    let mut cost = Properties::from_iter(
        totals.map(|(name, total)| (name.to_owned(), rounded(total / outcomes.len() as f64).into())),
    );
    let shares =
        calls.iter().map(|(&tool, &count)| (tool.to_owned(), rounded(count as f64 / all_calls).into()));
    if all_calls > 0.0 {
        cost.insert("tool_share".to_owned(), Value::Map(shares.collect()));
    }
    cost
}

/// Lists the questions that failed, and warns of the first few.
pub(crate) fn failures(job: &Job, questions: &[Question], outcomes: &[Outcome]) -> Vec<Properties> {
    let mut failures = Vec::new();
    for (question, outcome) in questions.iter().zip(outcomes) {
        let Some(failure) = &outcome.failure else { continue };
        if failures.len() < NAMED_FAILURES {
            job.warn(format!(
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
        job.warn(format!("{} more questions failed and count as zero", failures.len() - NAMED_FAILURES));
    }
    let unmeasured =
        outcomes.iter().filter(|outcome| outcome.scores.iter().all(|score| score.is_nan())).count();
    if unmeasured > 0 {
        job.warn(format!(
            "{unmeasured} questions have nothing that these metrics measure, and are in no mean"
        ));
    }
    let mut unknown = outcomes.iter().flat_map(|outcome| &outcome.unknown);
    if let Some(first) = unknown.next() {
        let count = 1 + unknown.count();
        job.warn(format!(
            "the graph lacks {count} of the gold ids, such as {first:?}; they count as not found"
        ));
    }
    failures
}
