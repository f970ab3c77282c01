//! From features to a score: a weighted sum, plus one small hidden layer for what depends on two features at once.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

/// The weighted sums of one candidate. The first is added to the score as it is, and the others are hidden units.
pub(super) const SUMS: usize = 24;

pub(super) type Sums = [f32; SUMS];

pub(crate) trait Features: Clone {
    const NAMES: &[&str];

    /// In the order of the names.
    fn values(&self) -> impl AsRef<[f32]>;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "F: Features", try_from = "Stored", into = "Stored")]
pub(crate) struct Scorer<F> {
    pub(super) network: Network,
    features: PhantomData<F>,
}

#[derive(Clone, Debug)]
pub(super) struct Network {
    /// By feature, what it adds to each sum.
    pub weights: Vec<Sums>,
    pub bias: Sums,
    /// What each hidden unit counts for, where it is above zero. The first is not used.
    pub output: Sums,
}

impl Network {
    pub fn zero(features: usize) -> Self {
        Self { weights: vec![[0.0; SUMS]; features], bias: [0.0; SUMS], output: [0.0; SUMS] }
    }

    pub fn sums(&self, values: &[f32]) -> Sums {
        let mut sums = self.bias;
        for (value, weights) in values.iter().zip(&self.weights) {
            for (sum, weight) in sums.iter_mut().zip(weights) {
                *sum += value * weight;
            }
        }
        sums
    }

    pub fn score(&self, sums: &Sums) -> f32 {
        let hidden = sums.iter().zip(&self.output).skip(1).map(|(sum, output)| sum.max(0.0) * output);
        sums[0] + hidden.sum::<f32>()
    }
}

impl<F: Features> Scorer<F> {
    pub(super) fn new(network: Network) -> Self {
        Self { network, features: PhantomData }
    }

    pub fn score(&self, features: &F) -> f32 {
        self.network.score(&self.network.sums(features.values().as_ref()))
    }
}

/// It gives every candidate zero.
impl<F: Features> Default for Scorer<F> {
    fn default() -> Self {
        Self::new(Network::zero(F::NAMES.len()))
    }
}

/// A scorer in `weights.json`. Each list leaves out its last zeros, so a scorer with no hidden units has one weight
/// for each feature. A feature that is not listed counts for nothing.
#[derive(Serialize, Deserialize)]
struct Stored {
    features: Map<String, Json>,
    bias: Json,
    output: Json,
}

impl<F: Features> TryFrom<Stored> for Scorer<F> {
    type Error = serde_json::Error;

    fn try_from(stored: Stored) -> Result<Self, Self::Error> {
        let read = |list: &Json| {
            let list = Vec::<f32>::deserialize(list)?;
            Ok(std::array::from_fn(|at| list.get(at).copied().unwrap_or(0.0)))
        };
        let weights = F::NAMES.iter().map(|&name| stored.features.get(name).map_or(Ok([0.0; SUMS]), read));
        let weights = weights.collect::<Result<_, Self::Error>>()?;
        Ok(Self::new(Network { weights, bias: read(&stored.bias)?, output: read(&stored.output)? }))
    }
}

impl<F: Features> From<Scorer<F>> for Stored {
    fn from(Scorer { network, .. }: Scorer<F>) -> Self {
        let write = |sums: &Sums| {
            let used = sums.iter().rposition(|&weight| weight != 0.0).map_or(0, |last| last + 1);
            Json::from_iter(sums[..used].iter().map(|&weight| (f64::from(weight) * 1e4).round() / 1e4))
        };
        let features =
            F::NAMES.iter().zip(&network.weights).map(|(&name, sums)| (name.to_owned(), write(sums)));
        Self { features: features.collect(), bias: write(&network.bias), output: write(&network.output) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    features!(Toy { size, age });

    #[test]
    fn weights_are_found_by_the_names_of_their_features() {
        let stored = r#"{"features": {"gone": [9], "age": [2, 1]}, "bias": [0.5, -3], "output": [0, 10]}"#;
        let scorer: Scorer<Toy> = serde_json::from_str(stored).unwrap();
        assert_eq!(scorer.score(&Toy { size: 7.0, age: 1.0 }), 2.5);
        assert_eq!(scorer.score(&Toy { size: 7.0, age: 4.0 }), 18.5);
    }
}
