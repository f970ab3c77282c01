//! Logistic regression over named features.
//!
//! An example may have several right classes, when its answers do not tell them apart. The fit raises their sum, so
//! the examples that are clear decide for those that are not.

use std::collections::BTreeMap;

use crate::Result;
use crate::scope::Scope;

const EPOCHS: usize = 20;
/// A small set is gone through more often, to make up this many updates.
const FEWEST_UPDATES: usize = 3000;
const RATE: f32 = 2.0;
/// From this many examples on, a feature that only one has is taken for noise.
const MANY: usize = 200;
/// Smaller weights are not kept.
const FAINT: f32 = 0.005;

/// What one feature adds to the classes, by their numbers.
pub(super) type Weights = Vec<(u16, f32)>;

pub(super) struct Example {
    pub features: Vec<String>,
    pub right: Vec<usize>,
}

/// The probability of each class, given the weights of an example's features.
pub(super) fn chances<'a>(classes: usize, features: impl IntoIterator<Item = &'a Weights>) -> Vec<f32> {
    let mut scores = vec![0.0; classes];
    for &(class, weight) in features.into_iter().flatten() {
        if let Some(score) = scores.get_mut(usize::from(class)) {
            *score += weight;
        }
    }
    softmax(&mut scores);
    scores
}

fn softmax(scores: &mut [f32]) {
    let most = scores.iter().copied().fold(f32::MIN, f32::max);
    for score in scores.iter_mut() {
        *score = (*score - most).exp();
    }
    let sum: f32 = scores.iter().sum();
    for score in scores.iter_mut() {
        *score /= sum;
    }
}

/// Each of `classes` lists the numbers of its parts. Classes that share a part share what is learned of it.
pub(super) fn fit(
    scope: Scope<'_>,
    examples: &[Example],
    classes: &[Vec<usize>],
) -> Result<BTreeMap<String, Weights>> {
    let mut counts = BTreeMap::<&String, usize>::new();
    examples
        .iter()
        .flat_map(|example| &example.features)
        .for_each(|name| *counts.entry(name).or_default() += 1);
    let fewest = if examples.len() < MANY { 1 } else { 2 };
    let names =
        Vec::from_iter(counts.into_iter().filter(|(_, count)| *count >= fewest).map(|(name, _)| name));
    let numbered = |example: &Example| {
        Vec::from_iter(example.features.iter().flat_map(|name| names.binary_search(&name)))
    };
    let mut order = Vec::from_iter(examples.iter().map(|example| (numbered(example), &example.right)));

    let parts = classes.iter().flatten().max().map_or(0, |last| last + 1);
    let by_class = |by_part: &[f32]| {
        Vec::from_iter(classes.iter().map(|class_parts| class_parts.iter().map(|&at| by_part[at]).sum()))
    };
    let mut weights = vec![vec![0.0; parts]; names.len()];
    let mut random = fastrand::Rng::with_seed(scope.settings.run.seed as u64);
    let epochs = EPOCHS.max(FEWEST_UPDATES / examples.len().max(1));
    for epoch in 0..epochs {
        scope.job.progress("fitting the policy", epoch as u64, Some(epochs as u64))?;
        random.shuffle(&mut order);
        for (features, right) in &order {
            scope.job.check()?;
            let mut sums = vec![0.0; parts];
            for &feature in features.iter() {
                add(&mut sums, &weights[feature]);
            }
            let mut chances: Vec<f32> = by_class(&sums);
            let mut wanted = Vec::from_iter(right.iter().map(|&class| chances[class]));
            softmax(&mut chances);
            softmax(&mut wanted);
            for (&class, share) in right.iter().zip(wanted) {
                chances[class] -= share;
            }
            let rate = RATE * (1.0 - epoch as f32 / epochs as f32) / features.len().max(1) as f32;
            sums.fill(0.0);
            for (class_parts, error) in classes.iter().zip(chances) {
                for &part in class_parts.iter() {
                    sums[part] -= rate * error;
                }
            }
            for &feature in features.iter() {
                add(&mut weights[feature], &sums);
            }
        }
    }
    let kept = |by_part: &Vec<f32>| {
        (0..).zip(by_class(by_part)).filter(|(_, weight)| weight.abs() > FAINT).collect()
    };
    Ok(names.into_iter().cloned().zip(weights.iter().map(kept)).collect())
}

fn add(sums: &mut [f32], terms: &[f32]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += term;
    }
}
