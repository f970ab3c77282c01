//! A field that is an expression over other fields.

use std::cell::Cell;
use std::fmt;

use clewdb_storage::View;

use super::Field;
use crate::expr::{Cache, Context, Datum, Expr, Frame, Graph, Slot};
use crate::{Code, Error, Result, Value};

/// The most work for one value: so many checks, each after a few thousand steps. A stop is noticed between rows.
const MOST_CHECKS: usize = 5_000;
const MOST_MEGABYTES: usize = 512;

pub(crate) struct Computed {
    pub expr: Expr,
    pub frame: Frame,
    /// The fields that it reads, each with the slot in which it expects the value.
    pub inputs: Vec<(Slot, Field)>,
}

impl Computed {
    /// Its value for the row whose fields `read` gives.
    pub(super) fn value(&self, view: &View, mut read: impl FnMut(&Field) -> Result<Value>) -> Result<Value> {
        let mut row = vec![Datum::Null; self.frame.width];
        for (slot, field) in &self.inputs {
            row[*slot] = Datum::from(&read(field)?);
        }
        let checks = Cell::new(0);
        let check = || match checks.replace(checks.get() + 1) {
            ..MOST_CHECKS => Ok(()),
            _ => {
                Err(Error::new(Code::Limit, "this value takes more than about 20 million steps for one row")
                    .with_help("compute it in Cypher, which has no such limit"))
            }
        };
        let cache = Cache::default();
        let context = Context::new(Graph::new(view, &cache, &self.frame.names), &check, MOST_MEGABYTES);
        context.graph.shown(&self.expr.eval(&context, &mut row)?)
    }
}

impl PartialEq for Computed {
    fn eq(&self, other: &Self) -> bool {
        self.expr.span == other.expr.span
    }
}

impl fmt::Debug for Computed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.expr.fmt(f)
    }
}
