//! Features and the scorers that weigh them. Nothing here reads the graph.
//!
//! A feature is a named number that says something about a candidate, and has no weight of its own. A [`Scorer`]
//! turns a candidate's features into a score. Its weights are data: `weights.json` holds them by the features'
//! names, and `make weights` fits them with the same feature code that serves questions.

/// Declares a struct of features, each an `f32` that is zero by default.
macro_rules! features {
    ($(#[$doc:meta])* $name:ident { $($(#[$help:meta])* $feature:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default)]
        pub(crate) struct $name {
            $($(#[$help])* pub $feature: f32,)*
        }

        impl crate::rank::Features for $name {
            const NAMES: &[&str] = &[$(stringify!($feature)),*];

            fn values(&self) -> impl AsRef<[f32]> {
                [$(self.$feature),*]
            }
        }
    };
}

pub(crate) mod chain;
pub(crate) mod decline;
pub(crate) mod descent;
pub(crate) mod passage;
pub(crate) mod priors;
mod scorer;
pub(crate) mod sentence;
pub(crate) mod terms;
pub(crate) mod typed;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

pub(crate) use self::scorer::{Features, Scorer};

const SHIPPED_JSON: &str = include_str!("weights.json");

/// Every scorer, in the order in which a question meets them.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Weights {
    /// By stem, what is added to the idf of a question's word. Only LEARN fits these.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub terms: BTreeMap<String, f32>,
    /// A sentence, by its words and those around it.
    pub words: Scorer<sentence::WordFeatures>,
    /// What is added to that in a database with vectors.
    pub meaning: Scorer<sentence::MeaningFeatures>,
    /// Added where the embedding model runs in the process.
    pub sentence_vectors: Scorer<sentence::SentenceVectorFeatures>,
    /// Added with `reranker = local`.
    pub reranker: Scorer<sentence::RerankerFeatures>,
    /// What is added to a passage's evidence, given the passages chosen before it.
    pub chain: Scorer<chain::ChainFeatures>,
    /// The log-odds that a chosen passage holds a part of the answer.
    pub cite: Scorer<chain::ChainFeatures>,
    /// The log-odds that the documents do not hold the answer, without vectors and with them.
    pub decline: Scorer<decline::DeclineFeatures>,
    pub decline_with_vectors: Scorer<decline::NearnessFeatures>,
}

impl Weights {
    pub fn shipped() -> &'static Arc<Self> {
        static SHIPPED: LazyLock<Arc<Weights>> = LazyLock::new(|| {
            Arc::new(serde_json::from_str(SHIPPED_JSON).expect("a test reads the shipped weights"))
        });
        &SHIPPED
    }
}

/// Tells the shipped weights from those of another release.
pub(crate) fn checksum() -> u32 {
    xxhash_rust::xxh3::xxh3_64([SHIPPED_JSON, typed::SHIPPED_JSON].concat().as_bytes()) as u32
}

/// The logarithm of the sum of the exponentials, which adds up probabilities that are given as logarithms.
pub(crate) fn log_sum(scores: impl Iterator<Item = f32> + Clone) -> f32 {
    let best = scores.clone().fold(f32::MIN, f32::max);
    best + scores.map(|score| (score - best).exp()).sum::<f32>().max(1.0).ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shipped_weights_are_those_of_todays_features() {
        let names = |weights: serde_json::Value| -> Vec<Vec<String>> {
            let scorers = weights.as_object().unwrap().values();
            scorers.map(|scorer| scorer["features"].as_object().unwrap().keys().cloned().collect()).collect()
        };
        assert_eq!(
            names(serde_json::from_str(SHIPPED_JSON).unwrap()),
            names(serde_json::json!(**Weights::shipped())),
            "`make weights` fits them again"
        );
    }
}
