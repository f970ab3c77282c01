//! Means over questions, with percentile bootstrap intervals.

use crate::Value;

const RESAMPLES: usize = 10_000;

/// A mean, and its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Estimate {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

/// A score that is not a number is that of a question to which the metric does not apply.
fn measured(scores: &[f64]) -> Vec<f64> {
    scores.iter().copied().filter(|score| !score.is_nan()).collect()
}

pub(crate) fn mean(scores: &[f64]) -> f64 {
    let scores = measured(scores);
    scores.iter().sum::<f64>() / scores.len().max(1) as f64
}

impl Estimate {
    pub fn of(scores: &[f64], seed: usize) -> Self {
        let scores = measured(scores);
        let count = scores.len();
        let mut random = fastrand::Rng::with_seed(seed as u64);
        let resampled = |_| {
            (0..count).map(|_| scores[random.u32(..count as u32) as usize]).sum::<f64>() / count.max(1) as f64
        };
        let mut means = Vec::from_iter((0..RESAMPLES).map(resampled));
        let mut nth = |n| *means.select_nth_unstable_by(n, f64::total_cmp).1;
        Self { mean: mean(&scores), low: nth(RESAMPLES / 40), high: nth(RESAMPLES - 1 - RESAMPLES / 40) }
    }

    pub fn ends(self) -> [f64; 3] {
        [self.low, self.mean, self.high]
    }
}

impl From<Estimate> for Value {
    fn from(Estimate { mean, low, high }: Estimate) -> Self {
        let ends = [("mean", mean), ("low", low), ("high", high)];
        Self::Map(ends.into_iter().map(|(name, end)| (name.to_owned(), end.into())).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_matches_the_normal_one_and_follows_the_seed() {
        let tosses: Vec<_> = (0..400).map(|at| f64::from(at % 2)).collect();
        let coin = Estimate::of(&tosses, 1);
        // 1.96 standard errors of 400 tosses of a coin.
        assert!(
            (coin.low - 0.451).abs() < 0.004 && (coin.high - 0.549).abs() < 0.004 && coin.mean == 0.5,
            "{coin:?}"
        );
        let waves: Vec<_> = (0..400).map(|at| f64::from(at).sin()).collect();
        assert_eq!(Estimate::of(&waves, 1), Estimate::of(&waves, 1));
        assert_ne!(Estimate::of(&waves, 1), Estimate::of(&waves, 2));
    }
}
