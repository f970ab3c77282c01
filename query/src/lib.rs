//! Clew's language: text to typed statements, with spans and diagnostics.
//!
//! [`scan`] cuts one statement out of a script and checks its size and depth; the grammar reads it; and the
//! builders turn its tree into the types of [`ast`]. Nothing here knows a database: ids, types, settings
//! and parameters are checked by whoever runs the statement.
//!
//! ```
//! use clewdb_query::{Statement, parse_next};
//!
//! let script = "SCHEMA; NODES | COUNT";
//! let first = parse_next(script, 0)?.unwrap();
//! assert_eq!(first.value, Statement::Schema);
//! let second = parse_next(script, first.span.end)?.unwrap();
//! assert_eq!(&script[second.span], "NODES | COUNT");
//! # Ok::<(), clewdb_query::Error>(())
//! ```

pub mod algorithms;
mod ast;
mod clauses;
mod conditions;
pub mod cypher;
mod error;
mod expected;
mod pipelines;
mod rules;
pub mod scan;
mod statements;
mod suggest;
mod terms;
#[cfg(test)]
mod tests;
mod tree;

use clewdb_grammar::Rule;

pub use ast::*;
pub use error::{Error, ErrorKind};
pub use expected::keywords;
pub use suggest::nearest;

/// The most bytes in one statement.
pub const MAX_STATEMENT_BYTES: usize = 128 << 20;
/// The deepest that brackets of any kind may nest.
pub const MAX_NESTING: usize = 64;
/// The most steps in one pipeline.
pub const MAX_STEPS: usize = 1_000;

type Result<T> = std::result::Result<T, Error>;

/// Parses the first statement at or after byte `offset`, or gives none if only blanks, comments and
/// semicolons remain. Go on from the end of its span. Spans count from the start of `text`, and nothing
/// past the statement is read.
pub fn parse_next(text: &str, offset: usize) -> Result<Option<Spanned<Statement>>> {
    let Some(span) = scan::next_statement(text, offset)? else { return Ok(None) };
    let tree = tree::Tree::parse(Rule::whole_statement, text, span.clone())?;
    Ok(Some(Spanned { value: statements::statement(tree)?, span }))
}

/// Parses a text that is only a condition, such as `year > 1990 AND type = "film"`.
pub fn parse_condition(text: &str) -> Result<Condition> {
    let span = scan::next_statement(text, 0)?.unwrap_or(0..0);
    if let Some(more) = scan::next_statement(text, span.end)? {
        return Err(Error::syntax("nothing can follow the condition", more));
    }
    conditions::condition(tree::Tree::parse(Rule::whole_condition, text, span)?)
}
