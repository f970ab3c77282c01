//! Ranking by words: `holders` finds a term in the text index, `bm25` scores it, and `top` finds the best nodes.
//! `properties` finds a term in the values of properties.

pub(crate) mod bm25;
mod holders;
mod properties;
mod top;
