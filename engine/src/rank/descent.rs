//! Fits a [`Scorer`] by gradient descent (Adam), on a softmax loss over each question's candidates.

use super::scorer::{Network, SUMS, Sums};
use super::{Features, Scorer, log_sum};

/// The examples of one step.
const BATCH: usize = 16;
const LEARNING_RATE: f32 = 0.01;

/// The candidates of one choice.
#[derive(Default)]
pub(crate) struct Example {
    /// The features of each, one after the other.
    values: Vec<f32>,
    /// What each has before the scorer adds to it.
    offsets: Vec<f32>,
    /// The candidates that hold each piece of evidence. Any one of them will do.
    gold: Vec<Vec<usize>>,
    /// For a question of yes or no, which has one candidate.
    truth: Option<bool>,
}

impl Example {
    /// A choice with no candidates yet, for a question with this many pieces of evidence.
    pub fn among(pieces: usize) -> Self {
        Self { gold: vec![Vec::new(); pieces], ..Self::default() }
    }

    #[cfg(any(test, feature = "fit"))]
    pub fn yes_or_no(features: &impl Features, truth: bool) -> Self {
        let mut example = Self { truth: Some(truth), ..Self::default() };
        example.add(features, 0.0, &[]);
        example
    }

    /// Adds a candidate that holds these `pieces` of evidence.
    pub fn add(&mut self, features: &impl Features, offset: f32, pieces: &[usize]) {
        for &piece in pieces {
            self.gold[piece].push(self.offsets.len());
        }
        self.values.extend(features.values().as_ref());
        self.offsets.push(offset);
    }

    /// None if no candidate holds any evidence.
    pub fn if_solvable(mut self) -> Option<Self> {
        self.gold.retain(|holders| !holders.is_empty());
        (!self.gold.is_empty()).then_some(self)
    }

    /// How the loss changes with each candidate's score.
    fn gradient(&self, scores: &[f32]) -> Vec<f32> {
        if let Some(truth) = self.truth {
            return vec![1.0 / (1.0 + (-scores[0]).exp()) - f32::from(truth)];
        }
        let whole = log_sum(scores.iter().copied());
        let mut gradient: Vec<_> = scores.iter().map(|score| (score - whole).exp()).collect();
        for holders in &self.gold {
            let together = log_sum(holders.iter().map(|&at| scores[at]));
            for &at in holders {
                gradient[at] -= (scores[at] - together).exp() / self.gold.len() as f32;
            }
        }
        gradient
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Schedule<'a> {
    pub steps: usize,
    /// Without hidden units the scorer is a weighted sum, which few examples suffice for.
    pub hidden_units: bool,
    /// How strongly weights are pulled towards zero.
    pub decay: f32,
    /// Features that get no weight, to show what they are worth.
    pub without: &'a [String],
}

/// Fits a scorer on `sets` of examples, each with its share of the draws. The same input gives the same weights.
pub(crate) fn fit<F: Features>(sets: &[(f32, Vec<Example>)], schedule: Schedule<'_>) -> Scorer<F> {
    let sets: Vec<_> = sets.iter().filter(|(_, examples)| !examples.is_empty()).collect();
    if sets.is_empty() {
        return Scorer::default();
    }
    let mut random = fastrand::Rng::with_seed(0);
    let scales = Scales::new::<F>(sets.iter().flat_map(|(_, examples)| examples), schedule.without);
    let mut network = Network::zero(F::NAMES.len());
    if schedule.hidden_units {
        for sums in network.weights.iter_mut().chain([&mut network.output]) {
            sums[1..].fill_with(|| 0.3 * (random.f32() - 0.5));
        }
    }
    let mut adam = Adam::new(F::NAMES.len());
    let total: f32 = sets.iter().map(|(share, _)| share).sum();
    for step in 0..schedule.steps {
        let mut gradient = Network::zero(F::NAMES.len());
        let raw = scales.fold_into(&network);
        for _ in 0..BATCH {
            let mut draw = random.f32() * total;
            let drawn = sets.iter().find(|(share, _)| {
                draw -= share;
                draw <= 0.0
            });
            let (_, examples) = drawn.unwrap_or(&sets[0]);
            add_gradient(&raw, &scales, &examples[random.usize(..examples.len())], &mut gradient);
        }
        let rate = LEARNING_RATE * (1.0 - step as f32 / schedule.steps as f32);
        adam.step(&mut network, &mut gradient, rate, schedule.decay);
    }
    Scorer::new(scales.fold_into(&network))
}

impl<F> Scorer<F> {
    /// Adds the score of `other`. At most one of the two may have hidden units.
    pub fn add(&mut self, other: &Self) {
        let (ours, theirs) = (&mut self.network, &other.network);
        for (sums, more) in ours.weights.iter_mut().zip(&theirs.weights) {
            add_scaled(sums, more, 1.0);
        }
        add_scaled(&mut ours.bias, &theirs.bias, 1.0);
        add_scaled(&mut ours.output, &theirs.output, 1.0);
    }

    /// Adds `amount` to every score.
    #[cfg(feature = "fit")]
    pub fn shift(&mut self, amount: f32) {
        self.network.bias[0] += amount;
    }
}

/// Adds the gradient for the weights of standardised features. `raw` is the same network for features as they are.
fn add_gradient(raw: &Network, scales: &Scales, example: &Example, gradient: &mut Network) {
    let candidates = example.values.chunks_exact(raw.weights.len());
    let sums: Vec<_> = candidates.clone().map(|values| raw.sums(values)).collect();
    let scores: Vec<_> =
        sums.iter().zip(&example.offsets).map(|(sums, offset)| raw.score(sums) + offset).collect();
    for ((values, sums), slope) in candidates.zip(&sums).zip(example.gradient(&scores)) {
        // Most candidates are plainly wrong, and have nothing to teach.
        if slope.abs() < 1e-4 {
            continue;
        }
        let slope = slope / BATCH as f32;
        let mut slopes: Sums =
            std::array::from_fn(|at| if sums[at] > 0.0 { slope * raw.output[at] } else { 0.0 });
        slopes[0] = slope;
        add_scaled(&mut gradient.output, &sums.map(|sum| sum.max(0.0)), slope);
        add_scaled(&mut gradient.bias, &slopes, 1.0);
        for (feature, value) in values.iter().enumerate() {
            let standard = (value - scales.means[feature]) * scales.factors[feature];
            add_scaled(&mut gradient.weights[feature], &slopes, standard);
        }
    }
    gradient.output[0] = 0.0;
}

fn add_scaled(sums: &mut Sums, other: &Sums, factor: f32) {
    for (sum, other) in sums.iter_mut().zip(other) {
        *sum += factor * other;
    }
}

/// What gives each feature a mean of 0 and a variance near 1, so that one learning rate suits them all.
struct Scales {
    means: Vec<f32>,
    factors: Vec<f32>,
}

impl Scales {
    fn new<'a, F: Features>(examples: impl Iterator<Item = &'a Example>, without: &[String]) -> Self {
        let mut totals = vec![(0.0, 0.0); F::NAMES.len()];
        let mut count = 0.0;
        for values in examples.flat_map(|example| example.values.chunks_exact(F::NAMES.len())) {
            count += 1.0;
            for ((sum, squares), &value) in totals.iter_mut().zip(values) {
                *sum += f64::from(value);
                *squares += f64::from(value * value);
            }
        }
        let mut scales = Self { means: Vec::new(), factors: Vec::new() };
        for ((sum, squares), name) in totals.into_iter().zip(F::NAMES) {
            let mean = sum / count;
            let variance = squares / count - mean * mean;
            let is_used = variance > 1e-9 && !without.iter().any(|other| other == name);
            scales.means.push(mean as f32);
            // The floor keeps a rare feature from being blown up.
            scales.factors.push(if is_used { (variance + 0.01).sqrt().recip() as f32 } else { 0.0 });
        }
        scales
    }

    /// The network that gives for features as they are what `network` gives for standardised ones.
    fn fold_into(&self, network: &Network) -> Network {
        let mut raw = network.clone();
        for (feature, weights) in raw.weights.iter_mut().enumerate() {
            *weights = weights.map(|weight| weight * self.factors[feature]);
            add_scaled(&mut raw.bias, weights, -self.means[feature]);
        }
        raw
    }
}

/// The running means of the gradient and of its square.
struct Adam {
    moments: Vec<(f32, f32)>,
    steps: i32,
}

impl Adam {
    fn new(features: usize) -> Self {
        Self { moments: vec![(0.0, 0.0); (features + 2) * SUMS], steps: 0 }
    }

    fn step(&mut self, network: &mut Network, gradient: &mut Network, rate: f32, decay: f32) {
        fn numbers(network: &mut Network) -> impl Iterator<Item = &mut f32> {
            network.weights.iter_mut().chain([&mut network.output, &mut network.bias]).flatten()
        }
        self.steps += 1;
        let corrections = (1.0 - 0.9_f32.powi(self.steps), 1.0 - 0.999_f32.powi(self.steps));
        let decayed = (network.weights.len() + 1) * SUMS;
        let all = numbers(network).zip(numbers(gradient)).zip(&mut self.moments);
        for (at, ((weight, slope), (mean, square))) in all.enumerate() {
            let slope = *slope + if at < decayed { decay * *weight } else { 0.0 };
            *mean = 0.9 * *mean + 0.1 * slope;
            *square = 0.999 * *square + 0.001 * slope * slope;
            *weight -= rate * (*mean / corrections.0) / ((*square / corrections.1).sqrt() + 1e-4);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    features!(Point { x, y });

    const SCHEDULE: Schedule = Schedule { steps: 600, hidden_units: true, decay: 1e-4, without: &[] };

    #[test]
    fn hidden_units_learn_what_no_weighted_sum_can() {
        let corners = [(0.0, 0.0, false), (0.0, 1.0, true), (1.0, 0.0, true), (1.0, 1.0, false)];
        let examples = corners.map(|(x, y, truth)| Example::yes_or_no(&Point { x, y }, truth));
        let scorer: Scorer<Point> = fit(&[(1.0, examples.into())], SCHEDULE);
        for (x, y, truth) in corners {
            assert_eq!(scorer.score(&Point { x, y }) > 0.0, truth);
        }
    }

    #[test]
    fn the_gold_candidate_comes_first_and_a_feature_that_is_left_out_has_no_weight() {
        let gold = Point { x: 1.0, y: 1.0 };
        let other = Point { x: 5.0, y: 0.0 };
        let mut example = Example::among(1);
        example.add(&other, 0.0, &[]);
        example.add(&gold, 0.0, &[0]);
        let scorer: Scorer<Point> =
            fit(&[(1.0, vec![example])], Schedule { without: &["y".into()], ..SCHEDULE });
        assert!(scorer.score(&gold) > scorer.score(&other) + 3.0);
        assert_eq!(scorer.score(&gold), scorer.score(&Point { y: 9.0, ..gold }));
    }
}
