//! The one table of settings: `name: type = default, stage, range;` under a line of help.

use super::{Setting, Stage, kinds::Kind};

settings! {
    /// How slowly the repeats of a word stop adding to a BM25 score.
    bm25_k1: f64 = 1.2, Retrieve, 0.0..=10.0;
    /// How much BM25 discounts long texts.
    bm25_b: f64 = 0.75, Retrieve, 0.0..=1.0;
    /// Seeds everything that is random, so that a run can be repeated.
    seed: usize = 0, Answer;
}
