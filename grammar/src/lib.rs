//! The grammars and their derived parsers: `clew.pest` for Clew's own language, and `cypher.pest` for Cypher.

pub use derived::{Grammar, Rule};

#[allow(missing_docs, reason = "the rules are described in clew.pest")]
mod derived {
    #[derive(pest_derive::Parser)]
    #[grammar = "clew.pest"]
    pub struct Grammar;
}

/// The parser of Cypher.
#[allow(missing_docs, reason = "the rules are described in cypher.pest")]
pub mod cypher {
    #[derive(pest_derive::Parser)]
    #[grammar = "cypher.pest"]
    pub struct Grammar;
}
