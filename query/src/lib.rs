//! Clew's language: text to typed statements, with spans and diagnostics.

mod suggest;

pub use suggest::nearest;
