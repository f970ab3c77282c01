//! The grammar's parse tree, placed in the whole text and without the marks that only separate things.

use std::ops::Range;

use clewdb_grammar::{Grammar, Rule};
use pest::Parser;
use pest::iterators::{Pair, Pairs};

use crate::{Error, Result, Spanned, expected, scan};

/// One matched rule.
#[derive(Clone)]
pub(crate) struct Tree<'a> {
    pair: Pair<'a, Rule>,
    /// Where the statement starts. pest sees only the statement, or its cost would grow with the script.
    base: usize,
}

impl<'a> Tree<'a> {
    pub(crate) fn parse(rule: Rule, text: &'a str, span: Range<usize>) -> Result<Self> {
        match Grammar::parse(rule, &text[span.clone()]) {
            Ok(pairs) => Children { pairs, base: span.start }.expect(),
            Err(error) => Err(expected::explain(&error, text, span)),
        }
    }

    pub(crate) fn rule(&self) -> Rule {
        self.pair.as_rule()
    }

    pub(crate) fn text(&self) -> &'a str {
        self.pair.as_str()
    }

    pub(crate) fn span(&self) -> Range<usize> {
        let start = self.pair.as_span().start();
        // A rule that ends in something optional also matches the blanks and comments before it.
        let mut last = self.pair.clone();
        while last.as_str().ends_with(scan::is_blank)
            && let Some(child) = last.clone().into_inner().next_back()
        {
            last = child;
        }
        self.base + start..self.base + last.as_span().end()
    }

    pub(crate) fn spanned<T>(&self, value: T) -> Spanned<T> {
        Spanned { value, span: self.span() }
    }

    pub(crate) fn children(self) -> Children<'a> {
        Children { pairs: self.pair.into_inner(), base: self.base }
    }

    /// For a rule that the builders do not know here, which means that they and the grammar disagree.
    pub(crate) fn unexpected<T>(&self) -> Result<T> {
        Err(Error::syntax(format!("{} cannot stand here", self.text()), self.span()))
    }
}

/// The parts of a rule, in order.
pub(crate) struct Children<'a> {
    pairs: Pairs<'a, Rule>,
    base: usize,
}

impl<'a> Children<'a> {
    /// The next part, which the grammar guarantees.
    pub(crate) fn expect(&mut self) -> Result<Tree<'a>> {
        self.next().ok_or_else(|| Error::syntax("the statement is incomplete", self.base..self.base))
    }

    /// The next part, unless the clauses have begun.
    pub(crate) fn before_clauses(&mut self) -> Option<Tree<'a>> {
        self.skip_marks();
        self.pairs.peek().filter(|pair| pair.as_rule() != Rule::clause)?;
        self.next()
    }

    fn skip_marks(&mut self) {
        while self.pairs.peek().is_some_and(|pair| is_mark(pair.as_rule())) {
            self.pairs.next();
        }
    }
}

impl<'a> Iterator for Children<'a> {
    type Item = Tree<'a>;

    fn next(&mut self) -> Option<Tree<'a>> {
        self.pairs.find(|pair| !is_mark(pair.as_rule())).map(|pair| Tree { pair, base: self.base })
    }
}

fn is_mark(rule: Rule) -> bool {
    use Rule::*;
    matches!(rule, comma | pipe | colon | equals | dot | dots | BY)
        || matches!(rule, open_round | close_round | open_square | close_square | open_curly | close_curly)
}
