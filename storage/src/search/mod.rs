//! Ranking by words: `holders` finds a term in the text index, `bm25` scores it, and `top` finds the best nodes.

pub(crate) mod bm25;
mod holders;
mod top;
