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

pub(crate) fn mean(scores: &[f64]) -> f64 {
    scores.iter().sum::<f64>() / scores.len().max(1) as f64
}

impl Estimate {
    pub fn of(scores: &[f64], seed: usize) -> Self {
        Self::of_columns(&Vec::from_iter(scores.chunks(1)), 1, seed)[0]
    }

    /// One for each of `width` metrics, from a row of scores for each question. They share their resamples.
    pub fn of_columns(rows: &[&[f64]], width: usize, seed: usize) -> Vec<Self> {
        let add_up = |sums: &mut [f64], row: &mut dyn FnMut(usize) -> usize| {
            for at in 0..rows.len() {
                sums.iter_mut().zip(rows[row(at)]).for_each(|(sum, score)| *sum += score);
            }
        };
        let mut whole = vec![0.0; width];
        let mut resampled = vec![0.0; width * RESAMPLES];
        add_up(&mut whole, &mut |at| at);
        let mut random = fastrand::Rng::with_seed(seed as u64);
        for sums in resampled.chunks_mut(width) {
            add_up(sums, &mut |_| random.u32(..rows.len() as u32) as usize);
        }
        let estimate = |column: usize| {
            let mut sums = Vec::from_iter(resampled[column..].iter().step_by(width).copied());
            let mut nth = |n| *sums.select_nth_unstable_by(n, f64::total_cmp).1;
            let ends = [whole[column], nth(RESAMPLES / 40), nth(RESAMPLES - 1 - RESAMPLES / 40)];
            let [mean, low, high] = ends.map(|sum| sum / rows.len().max(1) as f64);
            Self { mean, low, high }
        };
        (0..width).map(estimate).collect()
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
