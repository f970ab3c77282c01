//! The metrics, and how a ranking is scored against its gold.

use std::collections::HashSet;

use super::Question;
use crate::{Error, Result};

/// How many of a ranking's results the usual metrics look at, except for the MRR of SEARCH.
pub(crate) const DEPTH: usize = 20;

pub(super) const MOST_RESULTS: usize = 1000;

/// A measure of how one question fared, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Metric {
    /// The share of all gold items that are among the first k results.
    Recall(usize),
    /// Whether any is.
    Hit(usize),
    /// One over the rank of the first gold item.
    Mrr,
    /// The normalised discounted cumulative gain of the first k documents or nodes.
    Ndcg(usize),
    /// The share of the gold evidence that is within the first so many characters of the results.
    Evidence(usize),
    /// Whether ASK declines a question that has no answer.
    Declined,
    /// Whether it does not decline one that has.
    Answered,
    ExactMatch,
    F1,
    /// What a language model makes of the answer.
    Correctness,
}

impl Metric {
    /// What EVAL can report.
    pub const USUAL: [Self; 14] = [
        Self::ExactMatch,
        Self::F1,
        Self::Correctness,
        Self::Recall(2),
        Self::Recall(5),
        Self::Recall(DEPTH),
        Self::Hit(1),
        Self::Hit(5),
        Self::Mrr,
        Self::Ndcg(10),
        Self::DEFAULT_EVIDENCE,
        Self::Evidence(6000),
        Self::Declined,
        Self::Answered,
    ];
    /// About a page, which is what a person reads of an answer.
    pub const DEFAULT_EVIDENCE: Self = Self::Evidence(2000);

    pub fn named(name: &str) -> Result<Self> {
        let mut known = Vec::from(Self::USUAL);
        if let Some(k @ 1..) = name.split_once('@').and_then(|(_, k)| k.parse().ok()) {
            known.push(Self::Evidence(k));
            if k <= MOST_RESULTS {
                known.extend([Self::Recall(k), Self::Hit(k), Self::Ndcg(k)]);
            }
        }
        known.into_iter().find(|metric| metric.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let all = "the metrics are recall@k, hit@k, ndcg@k, mrr, evidence@characters, declined, answered, em, f1 and correctness";
            let names = Self::USUAL.map(Self::name);
            Error::invalid(format!("there is no metric {name:?}")).suggest(
                name,
                names.iter().map(String::as_str),
                all,
            )
        })
    }

    pub fn name(self) -> String {
        match self {
            Self::Recall(k) => format!("recall@{k}"),
            Self::Hit(k) => format!("hit@{k}"),
            Self::Mrr => "mrr".to_owned(),
            Self::Ndcg(k) => format!("ndcg@{k}"),
            Self::Evidence(characters) => format!("evidence@{characters}"),
            Self::Declined => "declined".to_owned(),
            Self::Answered => "answered".to_owned(),
            Self::ExactMatch => "em".to_owned(),
            Self::F1 => "f1".to_owned(),
            Self::Correctness => "correctness".to_owned(),
        }
    }

    /// How many results it looks at, if it is a metric of ranks.
    pub fn depth(self) -> Option<usize> {
        match self {
            Self::Recall(k) | Self::Hit(k) | Self::Ndcg(k) => Some(k),
            Self::Mrr => Some(DEPTH),
            _ => None,
        }
    }

    /// Whether it compares the answer with an accepted one.
    pub fn is_of_answer(self) -> bool {
        matches!(self, Self::ExactMatch | Self::F1 | Self::Correctness)
    }

    /// Whether it depends on what ASK makes of the results.
    pub fn needs_ask(self) -> bool {
        self.is_of_answer() || matches!(self, Self::Declined | Self::Answered)
    }

    /// Whether the question has what the metric is measured against. One that has not stays out of its mean.
    pub fn applies_to(self, question: &Question) -> bool {
        match self {
            Self::Declined => !question.is_answerable,
            _ if !question.is_answerable => false,
            Self::Answered => true,
            Self::Evidence(_) => question.of_documents,
            Self::ExactMatch | Self::F1 | Self::Correctness => question.has_answer(),
            Self::Recall(_) | Self::Hit(_) | Self::Mrr | Self::Ndcg(_) => !question.gold.is_empty(),
        }
    }
}

/// As `trec_eval` computes it. `ranking` has each result's grade, and `grades` those of all the gold.
pub(super) fn ndcg(ranking: &[f64], grades: &[f64], k: usize) -> f64 {
    let discounted = |grades: &[f64]| {
        grades.iter().take(k).zip(2..).map(|(grade, at)| grade / f64::from(at).log2()).sum::<f64>()
    };
    let mut ideal = grades.to_vec();
    ideal.sort_by(|a, b| b.total_cmp(a));
    if ranking.is_empty() || ideal.is_empty() { 0.0 } else { discounted(ranking) / discounted(&ideal) }
}

/// Where a question's gold items stand in a ranking. The default found nothing, and scores zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Found {
    /// The first rank of each gold item that was found, from 1, ascending.
    pub ranks: Vec<usize>,
    /// How many distinct gold items there are.
    pub gold: usize,
}

impl Found {
    /// An item that recurs, as a document does with each of its chunks, takes up its rank but counts once.
    /// `ranking` gives for each result the gold item that it is, if any, by its number below `gold`.
    pub fn new(ranking: impl IntoIterator<Item = Option<usize>>, gold: usize) -> Self {
        let mut seen = HashSet::new();
        let ranks =
            ranking.into_iter().zip(1..).filter(|(item, _)| item.is_some_and(|item| seen.insert(item)));
        Self { ranks: ranks.map(|(_, rank)| rank).collect(), gold }
    }

    pub fn recall(&self, k: usize) -> f64 {
        self.ranks.iter().filter(|&&rank| rank <= k).count() as f64 / self.gold.max(1) as f64
    }

    pub fn hit(&self, k: usize) -> f64 {
        f64::from(self.ranks.first().is_some_and(|&rank| rank <= k))
    }

    pub fn reciprocal_rank(&self) -> f64 {
        self.ranks.first().map_or(0.0, |&rank| 1.0 / rank as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recall_divides_by_all_gold_and_a_repeat_counts_once() {
        let scores = |found: Found| {
            [found.recall(2), found.recall(20), found.hit(1), found.hit(5), found.reciprocal_rank()]
        };
        assert_eq!(
            scores(Found::new([None, Some(0), Some(0), None, None, Some(3)], 4)),
            [0.25, 0.5, 0.0, 1.0, 0.5]
        );
        assert_eq!(scores(Found::default()), [0.0; 5]);
    }
}
