//! Runs the steps of a plan that read. Each step fills its slots of the one row and calls the next, so no rows are
//! kept, except by those that group or sort.

mod expand;
mod group;
mod paths;
mod results;
mod scan;
mod shortest;
mod sort;
mod table;

pub(super) use self::results::Results;
pub(super) use self::table::Table;
use super::plan::{Op, Step};
use crate::base::stack::with_room;
use crate::expr::{Context, Datum};
use crate::{Error, Result};

/// Why rows stop coming.
pub(super) enum Stop {
    /// A later step wants no more.
    Enough,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

pub(super) type Flow = Result<(), Stop>;
/// Takes the rows of a step.
pub(super) type Sink<'a> = &'a mut dyn FnMut(&mut [Datum]) -> Flow;

/// The rows have ended, all of them or as many as were wanted.
pub(super) fn ended(flow: Flow) -> Result<()> {
    match flow {
        Ok(()) | Err(Stop::Enough) => Ok(()),
        Err(Stop::Failed(error)) => Err(error),
    }
}

/// Steps, and the rows that they start from.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub steps: &'a [Step],
    /// None is the row as it stands, once.
    pub input: Option<&'a Table>,
    pub context: &'a Context<'a>,
}

impl<'a> Source<'a> {
    /// `steps`, for the row as it stands.
    pub fn new(steps: &'a [Step], context: &'a Context<'a>) -> Self {
        Self { steps, input: None, context }
    }

    pub fn run(self, row: &mut [Datum], sink: Sink<'_>) -> Flow {
        let Some((last, before)) = self.steps.split_last() else { return self.start(row, sink) };
        let before = Self { steps: before, ..self };
        match &last.explained {
            None if !self.steps.len().is_multiple_of(8) => before.feed(&last.op, row, sink),
            // A row passes back through every step, so both ways need room on the stack.
            explained => with_room(|| {
                before.feed(&last.op, row, &mut |row| {
                    explained.iter().for_each(|(_, rows)| rows.set(rows.get() + 1));
                    with_room(|| sink(row))
                })
            }),
        }
    }

    fn start(self, row: &mut [Datum], sink: Sink<'_>) -> Flow {
        let Some(table) = self.input else { return sink(row) };
        for values in table.rows() {
            self.context.tick(1)?;
            row[..values.len()].clone_from_slice(values);
            sink(row)?;
        }
        Ok(())
    }

    /// Runs these steps, and `op` on their rows.
    fn feed(self, op: &'a Op, row: &mut [Datum], sink: Sink<'_>) -> Flow {
        let context = self.context;
        match op {
            Op::Scan(scan) => self.run(row, &mut |row| scan.run(context, row, sink)),
            Op::Expand(expand) => self.run(row, &mut |row| expand.run(context, row, sink)),
            Op::Paths(paths) => self.run(row, &mut |row| paths.run(context, row, sink)),
            Op::Filter(condition) => {
                self.run(row, &mut |row| if condition.holds(context, row)? { sink(row) } else { Ok(()) })
            }
            Op::Project(items) => self.run(row, &mut |row| {
                for (slot, value) in items {
                    row[*slot] = value.eval(context, row)?;
                }
                sink(row)
            }),
            Op::Unwind(slot, list) => self.run(row, &mut |row| {
                let list = list.eval(context, row)?;
                for item in list.items().iter().filter(|_| !list.is_null()) {
                    context.tick(1)?;
                    row[*slot] = item.clone();
                    sink(row)?;
                }
                Ok(())
            }),
            Op::Optional(steps, slots) => self.run(row, &mut |row| {
                let mut has_match = false;
                Self::new(steps, context).run(row, &mut |row| {
                    has_match = true;
                    sink(row)
                })?;
                if has_match {
                    return Ok(());
                }
                row[slots.clone()].fill(Datum::Null);
                sink(row)
            }),
            Op::Distinct(slots) => group::distinct(slots, self, row, sink),
            Op::Group(grouping) => grouping.run(self, row, sink),
            Op::Sort(sort) => sort.run(self, row, sink),
            Op::Page { limit: Some(0), .. } => Ok(()),
            Op::Page { skip, limit } => {
                let mut seen = 0;
                self.run(row, &mut |row| {
                    seen += 1;
                    if seen > *skip {
                        sink(row)?;
                    }
                    if limit.is_some_and(|limit| seen >= skip.saturating_add(limit)) {
                        Err(Stop::Enough)
                    } else {
                        Ok(())
                    }
                })
            }
        }
    }
}
