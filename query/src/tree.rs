//! A grammar's parse tree, placed in the whole text and without the marks that only separate things.

use std::ops::Range;

use clewdb_grammar::{Grammar, Rule};
use pest::iterators::{Pair, Pairs};
use pest::{Parser, RuleType};

use crate::{Error, Result, Spanned, expected, scan};

/// The rules of one of the two grammars.
pub(crate) trait Syntax: RuleType {
    /// Whether the rule only separates things.
    fn is_mark(self) -> bool;
}

impl Syntax for Rule {
    fn is_mark(self) -> bool {
        use Rule::*;
        matches!(self, comma | pipe | colon | equals | dot | dots | BY)
            || matches!(
                self,
                open_round | close_round | open_square | close_square | open_curly | close_curly
            )
    }
}

/// One matched rule.
#[derive(Clone)]
pub(crate) struct Tree<'a, R = Rule> {
    pair: Pair<'a, R>,
    /// Where the statement starts. pest sees only the statement, or its cost would grow with the script.
    base: usize,
    depth: usize,
}

impl<'a> Tree<'a> {
    pub(crate) fn parse(rule: Rule, text: &'a str, span: Range<usize>) -> Result<Self> {
        match Grammar::parse(rule, &text[span.clone()]) {
            Ok(pairs) => Children::new(pairs, span.start).expect(),
            Err(error) => Err(expected::explain(&error, text, span)),
        }
    }
}

impl<'a, R: Syntax> Tree<'a, R> {
    pub(crate) fn rule(&self) -> R {
        self.pair.as_rule()
    }

    pub(crate) fn text(&self) -> &'a str {
        self.pair.as_str()
    }

    pub(crate) fn span(&self) -> Range<usize> {
        let start = self.pair.as_span().start();
        // A rule that ends in something optional also matches the blanks and comments before it.
        let mut last = self.pair.clone();
        while (last.as_str().ends_with(scan::is_blank) || last.as_str().ends_with("*/"))
            && let Some(child) = last.clone().into_inner().next_back()
        {
            last = child;
        }
        let end = last.as_span().start() + last.as_str().trim_end_matches(scan::is_blank).len();
        self.base + start..self.base + end
    }

    pub(crate) fn spanned<T>(&self, value: T) -> Spanned<T> {
        Spanned { value, span: self.span() }
    }

    pub(crate) fn children(self) -> Children<'a, R> {
        Children { pairs: self.pair.into_inner(), base: self.base, depth: self.depth }
    }

    /// For a rule that the builders do not know here.
    pub(crate) fn unexpected<T>(&self) -> Result<T> {
        Err(Error::syntax(format!("{} cannot stand here", self.text()), self.span()))
    }
}

/// The parts of a rule, in order.
pub(crate) struct Children<'a, R = Rule> {
    pairs: Pairs<'a, R>,
    base: usize,
    /// How deep they lie in an expression. Their own parts inherit it.
    pub(crate) depth: usize,
}

impl<'a> Children<'a> {
    /// The next part, unless the clauses have begun.
    pub(crate) fn before_clauses(&mut self) -> Option<Tree<'a>> {
        self.peek().filter(|part| part.rule() != Rule::clause)?;
        self.next()
    }
}

impl<'a, R: Syntax> Children<'a, R> {
    pub(crate) fn new(pairs: Pairs<'a, R>, base: usize) -> Self {
        Self { pairs, base, depth: 0 }
    }

    /// The next part, which the grammar guarantees.
    pub(crate) fn expect(&mut self) -> Result<Tree<'a, R>> {
        self.next().ok_or_else(|| Error::syntax("the statement is incomplete", self.base..self.base))
    }

    pub(crate) fn peek(&mut self) -> Option<Tree<'a, R>> {
        while self.pairs.peek()?.as_rule().is_mark() {
            self.pairs.next();
        }
        self.pairs.peek().map(|pair| Tree { pair, base: self.base, depth: self.depth })
    }

    /// The next part, if it is a `rule`.
    pub(crate) fn take_if(&mut self, rule: R) -> Option<Tree<'a, R>> {
        self.peek().filter(|part| part.rule() == rule)?;
        self.next()
    }

    /// The next parts, for as long as each is a `rule`.
    pub(crate) fn take_all(&mut self, rule: R) -> impl Iterator<Item = Tree<'a, R>> {
        std::iter::from_fn(move || self.take_if(rule))
    }

    pub(crate) fn skip_to(&mut self, rule: R) {
        while self.peek().is_some_and(|part| part.rule() != rule) {
            self.next();
        }
    }
}

impl<'a, R: Syntax> Iterator for Children<'a, R> {
    type Item = Tree<'a, R>;

    fn next(&mut self) -> Option<Tree<'a, R>> {
        let pair = self.pairs.find(|pair| !pair.as_rule().is_mark())?;
        Some(Tree { pair, base: self.base, depth: self.depth })
    }
}
