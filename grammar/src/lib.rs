//! The grammar of Clew's language, and its derived parser. `clew.pest` is the whole of it.

pub use derived::{Grammar, Rule};

#[allow(missing_docs, reason = "the rules are described in clew.pest")]
mod derived {
    #[derive(pest_derive::Parser)]
    #[grammar = "clew.pest"]
    pub struct Grammar;
}
