//! What an expression is evaluated in: the graph, and the limits on time and memory.

use std::cell::Cell;

use clewdb_query::MAX_NESTING;

use super::{Datum, Graph};
use crate::{Code, Error, Result, Value};

/// How many small steps of work pass between two checks for a stop.
const STEPS_PER_CHECK: usize = 4096;

/// Runs the subqueries of a plan.
pub(crate) trait Subqueries {
    fn value(&self, number: usize, context: &Context<'_>, row: &mut [Datum]) -> Result<Datum>;
}

pub(crate) struct Context<'a> {
    pub graph: Graph<'a>,
    pub subqueries: Option<&'a dyn Subqueries>,
    /// Fails if the work should stop.
    check: &'a dyn Fn() -> Result<()>,
    steps: Cell<usize>,
    most_bytes: usize,
    kept_bytes: Cell<usize>,
}

/// Memory that an operator keeps. It is given back when this is dropped.
pub(crate) struct Kept<'a> {
    context: &'a Context<'a>,
    bytes: usize,
}

impl<'a> Context<'a> {
    pub fn new(graph: Graph<'a>, check: &'a dyn Fn() -> Result<()>, memory_limit_mb: usize) -> Self {
        Self {
            graph,
            subqueries: None,
            check,
            steps: 0.into(),
            most_bytes: memory_limit_mb << 20,
            kept_bytes: 0.into(),
        }
    }

    /// Counts some `steps` of work, and now and then checks for a stop.
    #[inline]
    pub fn tick(&self, steps: usize) -> Result<()> {
        let steps = self.steps.get() + steps;
        if steps < STEPS_PER_CHECK {
            self.steps.set(steps);
            return Ok(());
        }
        self.steps.set(0);
        (self.check)()
    }

    /// Fails if so many more bytes would pass the limit.
    #[inline]
    pub fn check_room(&self, bytes: usize) -> Result<()> {
        if self.kept_bytes.get().saturating_add(bytes) <= self.most_bytes {
            return Ok(());
        }
        Err(Error::new(
            Code::Limit,
            format!("the query needs more memory than the limit of {} MB", self.most_bytes >> 20),
        )
        .with_help("narrow it, give it a LIMIT, or raise the setting memory_limit_mb"))
    }

    /// A value that was just made, if it is within the limits.
    pub fn checked(&self, made: Datum) -> Result<Datum> {
        let size = made.size();
        if size.depth > MAX_NESTING {
            return Err(Error::new(Code::Limit, format!("a value nests more than {MAX_NESTING} deep")));
        }
        self.check_room(size.bytes)?;
        self.tick(size.bytes / 64)?;
        Ok(made)
    }

    /// `datum` as a cell of a result. What it holds is added to `kept`.
    pub fn shown(&self, datum: &Datum, kept: &mut Kept<'_>) -> Result<Value> {
        kept.add(datum.size().bytes)?;
        self.tick(1)?;
        datum.to_value(&mut |entity| {
            let shown = self.graph.shown(entity)?;
            kept.add(bytes_of(&shown))?;
            self.tick(64).map(|()| shown)
        })
    }

    pub fn keep(&'a self) -> Kept<'a> {
        Kept { context: self, bytes: 0 }
    }
}

fn bytes_of(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::List(items) => items.iter().map(bytes_of).sum(),
            Value::Map(entries) => {
                entries.iter().map(|(key, item)| size_of::<String>() + key.len() + bytes_of(item)).sum()
            }
            _ => 0,
        }
}

impl Kept<'_> {
    #[inline]
    pub fn add(&mut self, bytes: usize) -> Result<()> {
        self.context.check_room(bytes)?;
        self.context.kept_bytes.set(self.context.kept_bytes.get() + bytes);
        self.bytes += bytes;
        Ok(())
    }

    pub fn add_values(&mut self, values: &[Datum]) -> Result<()> {
        self.add(values.iter().map(Datum::kept_bytes).sum())
    }
}

impl Drop for Kept<'_> {
    fn drop(&mut self) {
        self.context.kept_bytes.set(self.context.kept_bytes.get() - self.bytes);
    }
}
