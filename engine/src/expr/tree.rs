//! A bound expression: its variables are slots, its parameters are values, and its functions are found.

use std::ops::Range;
use std::sync::Arc;

use clewdb_query::cypher::{Connective, Operator, Quantifier};
use regex::Regex;

use super::functions::Function;
use super::{Datum, Key, Label, Types};
use crate::Result;

/// A place in a row.
pub(crate) type Slot = usize;

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: Box<Kind>,
    /// What it may give.
    pub types: Types,
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Constant(Datum),
    Slot(Slot),
    List(Vec<Expr>),
    /// `{entries}`, or `of {entries}`, which with `has_all` starts from all the properties of `of`.
    Map {
        of: Option<Expr>,
        has_all: bool,
        entries: Vec<(Arc<str>, Expr)>,
    },
    Property(Expr, Key),
    Subscript(Expr, Expr),
    Slice {
        list: Expr,
        from: Option<Expr>,
        to: Option<Expr>,
    },
    /// With no labels, it tests that the value is a node.
    HasLabels(Expr, Vec<Label>),
    IsNull(Expr),
    Not(Expr),
    Negate(Expr),
    Binary(Expr, Operator, Expr),
    /// `=~` with a pattern that is known beforehand.
    Matches(Expr, Regex),
    Chain(Expr, Vec<(Operator, Expr)>),
    Logic(Connective, Vec<Expr>),
    Case {
        subject: Option<Expr>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Expr>,
    },
    Coalesce(Vec<Expr>),
    Call(&'static Function, Vec<Expr>),
    Comprehension(Each, Option<Expr>),
    Quantified(Quantifier, Each),
    Reduce {
        total: Slot,
        start: Expr,
        each: Each,
        value: Expr,
    },
    /// The path from the node in `start` along the edges, or lists of edges, in the other slots.
    Path {
        start: Slot,
        edges: Vec<Slot>,
    },
    Subquery(usize),
}

/// Puts each item of a list in a slot.
#[derive(Clone, Debug)]
pub(crate) struct Each {
    pub slot: Slot,
    pub list: Expr,
    pub condition: Option<Expr>,
}

impl Expr {
    pub fn new(kind: Kind, types: Types, span: &Range<usize>) -> Self {
        Self { kind: kind.into(), types, span: span.clone() }
    }

    pub fn as_constant(&self) -> Option<&Datum> {
        if let Kind::Constant(value) = &*self.kind { Some(value) } else { None }
    }

    pub fn as_slot(&self) -> Option<Slot> {
        if let Kind::Slot(slot) = *self.kind { Some(slot) } else { None }
    }

    /// Whether it says what to do about a missing value, by `coalesce` or `CASE`.
    pub fn has_default(&self) -> bool {
        match &*self.kind {
            Kind::Binary(left, _, right) => left.has_default() || right.has_default(),
            Kind::Call(_, arguments) => arguments.iter().any(Self::has_default),
            kind => matches!(kind, Kind::Coalesce(_) | Kind::Case { .. } | Kind::IsNull(_)),
        }
    }

    /// Itself, unless it can give nothing that `taker` takes.
    pub fn expect(self, taken: Types, taker: &str) -> Result<Self> {
        if self.types.overlaps(taken) {
            Ok(self)
        } else {
            Err(taken.mismatch(taker, self.types).at(self.span))
        }
    }
}
