//! Scores one ranking against its gold, and many scores with a bootstrap interval.

use std::collections::HashSet;

/// How many of a ranking's results any metric but MRR looks at.
pub(crate) const DEPTH: usize = 20;

const RESAMPLES: usize = 10_000;

/// A measure of one ranking, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Metric {
    /// The share of all gold items that are among the first k results.
    Recall(usize),
    /// Whether any is.
    Hit(usize),
    /// One over the rank of the first gold item.
    Mrr,
}

impl Metric {
    /// What EVAL reports.
    pub const RETRIEVAL: [Self; 6] =
        [Self::Recall(2), Self::Recall(5), Self::Recall(DEPTH), Self::Hit(1), Self::Hit(5), Self::Mrr];

    pub fn name(self) -> String {
        match self {
            Self::Recall(k) => format!("recall@{k}"),
            Self::Hit(k) => format!("hit@{k}"),
            Self::Mrr => "mrr".to_owned(),
        }
    }

    pub fn score(self, found: &Found) -> f64 {
        let within = |k| found.ranks.iter().filter(|&&rank| rank <= k).count();
        match self {
            Self::Recall(k) => within(k) as f64 / found.gold.max(1) as f64,
            Self::Hit(k) => f64::from(within(k) > 0),
            Self::Mrr => found.ranks.first().map_or(0.0, |&rank| 1.0 / rank as f64),
        }
    }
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
}

/// A mean, and its 95% percentile bootstrap interval over the questions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Estimate {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

/// An estimate for each column of `scores`, which has a row for each question. All columns share
/// their resamples.
pub(crate) fn bootstrap<const N: usize>(scores: &[[f64; N]], seed: u64) -> [Estimate; N] {
    let mean_of = |rows: &mut dyn FnMut(usize) -> usize| {
        let mut sums = [0.0; N];
        for at in 0..scores.len() {
            sums.iter_mut().zip(&scores[rows(at)]).for_each(|(sum, score)| *sum += score);
        }
        sums.map(|sum| sum / scores.len().max(1) as f64)
    };
    let means = mean_of(&mut |at| at);
    let mut random = fastrand::Rng::with_seed(seed);
    let mut resampled: Vec<_> =
        (0..RESAMPLES).map(|_| mean_of(&mut |_| random.u32(..scores.len() as u32) as usize)).collect();
    std::array::from_fn(|column| {
        let mut nth =
            |n| resampled.select_nth_unstable_by(n, |a, b| a[column].total_cmp(&b[column])).1[column];
        Estimate { mean: means[column], low: nth(RESAMPLES / 40), high: nth(RESAMPLES - 1 - RESAMPLES / 40) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recall_divides_by_all_gold_and_a_repeat_counts_once() {
        let found = Found::new([None, Some(0), Some(0), None, None, Some(3)], 4);
        assert_eq!(Metric::RETRIEVAL.map(|metric| metric.score(&found)), [0.25, 0.25, 0.5, 0.0, 1.0, 0.5]);
        assert_eq!(Metric::RETRIEVAL.map(|metric| metric.score(&Found::default())), [0.0; 6]);
    }

    #[test]
    fn the_interval_matches_the_normal_one_and_follows_the_seed() {
        let scores: Vec<[f64; 2]> = (0..400).map(|at| [f64::from(at % 2), f64::from(at).sin()]).collect();
        let [coin, _] = bootstrap(&scores, 1);
        // 1.96 standard errors of 400 tosses of a coin.
        assert!(
            (coin.low - 0.451).abs() < 0.004 && (coin.high - 0.549).abs() < 0.004 && coin.mean == 0.5,
            "{coin:?}"
        );
        assert_eq!(bootstrap(&scores, 1), bootstrap(&scores, 1));
        assert_ne!(bootstrap(&scores, 1), bootstrap(&scores, 2));
    }
}
