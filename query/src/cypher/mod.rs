//! Cypher: text to the types of its own syntax tree.

mod ast;
mod clauses;
mod expected;
mod expressions;
mod operators;
mod patterns;

use std::ops::Range;

use clewdb_grammar::cypher::{Grammar, Rule};
use pest::Parser;

pub use self::ast::*;
pub(crate) use self::expected::CLAUSES;
use crate::Result;
use crate::tree::Syntax;

type Tree<'a> = crate::tree::Tree<'a, Rule>;
type Children<'a> = crate::tree::Children<'a, Rule>;

/// The words with which a statement in Cypher begins.
pub(crate) const FIRST_WORDS: [&str; 11] =
    ["MATCH", "OPTIONAL", "UNWIND", "WITH", "CREATE", "MERGE", "RETURN", "DROP", "CALL", "FOREACH", "LOAD"];

impl Syntax for Rule {
    fn is_mark(self) -> bool {
        use Rule::*;
        matches!(self, comma | pipe | colon | dot | dash | EOI | AS | BY | ON | FOR | THEN | END | WHERE | IN)
            || matches!(
                self,
                open_round | close_round | open_square | close_square | open_curly | close_curly
            )
    }
}

/// Parses `text`, which starts at byte `start` of the whole text.
pub(crate) fn parse_query(text: &str, start: usize) -> Result<Query> {
    clauses::query(tree(Rule::whole_query, text, start)?)
}

pub(crate) fn parse_index_command(text: &str, start: usize) -> Result<IndexCommand> {
    clauses::index_command(tree(Rule::whole_index, text, start)?)
}

pub(crate) fn parse_expression(text: &str, start: usize) -> Result<Expr> {
    operators::expression(tree(Rule::whole_expression, text, start)?)
}

fn tree(rule: Rule, text: &str, start: usize) -> Result<Tree<'_>> {
    match Grammar::parse(rule, text) {
        Ok(pairs) => Children::new(pairs, start).expect(),
        Err(failure) => Err(expected::explain(&failure, text, start)),
    }
}

fn name(tree: &Tree<'_>) -> Result<Name> {
    let span = tree.span();
    Ok(Name { text: crate::terms::unquoted(tree.text(), span.start)?, span })
}

/// The name that a rule such as `label` or `property` holds.
fn inner_name(tree: Tree<'_>) -> Result<Name> {
    name(&tree.children().expect()?)
}

/// The expression that a rule such as `filter` or `limit` ends with.
fn inner_expression(tree: Tree<'_>) -> Result<Expr> {
    let mut parts = tree.children();
    parts.skip_to(Rule::expression);
    operators::expression(parts.expect()?)
}

fn join(first: &Range<usize>, last: &Range<usize>) -> Range<usize> {
    first.start..last.end
}
