//! Gathers the rows that a query or a subquery returns.

use clewdb_query::cypher::SubqueryKind;

use super::table::RowSet;
use super::{Source, Stop, Table, ended};
use crate::Result;
use crate::cypher::plan::{Body, Plan, Side};
use crate::expr::{Context, Datum, Subqueries};

pub(in crate::cypher) struct Results {
    rows: RowSet,
    is_distinct: bool,
}

impl Results {
    pub fn new(body: &Body) -> Self {
        Self { rows: RowSet::new(body.sides[0].columns.len()), is_distinct: body.is_distinct }
    }

    /// Adds the rows that the last steps of `side` make of `input`.
    pub fn add(
        &mut self,
        side: &Side,
        input: Option<&Table>,
        context: &Context<'_>,
        row: &mut [Datum],
    ) -> Result<()> {
        let mut kept = context.keep();
        kept.add_values(&self.rows.table.values)?;
        let mut values = Vec::new();
        ended(Source { steps: &side.steps, input, context }.run(row, &mut |row| {
            let mut is_new = true;
            let bytes = side.columns.iter().map(|&slot| row[slot].kept_bytes()).sum();
            values.extend(side.columns.iter().map(|&slot| row[slot].clone()));
            if self.is_distinct {
                is_new = self.rows.insert(&values).1;
            } else {
                self.rows.table.push(&values);
            }
            values.clear();
            Ok(kept.add(if is_new { bytes } else { 0 })?)
        }))
    }

    /// The rows, one after another.
    pub fn values(&self) -> &[Datum] {
        &self.rows.table.values
    }
}

impl Subqueries for Plan {
    fn value(&self, number: usize, context: &Context<'_>, row: &mut [Datum]) -> Result<Datum> {
        let (kind, body) = &self.subqueries[number];
        if *kind == SubqueryKind::Collect || body.is_distinct && *kind == SubqueryKind::Count {
            let mut results = Results::new(body);
            for side in &body.sides {
                results.add(side, None, context, row)?;
            }
            let table = results.rows.table;
            return if *kind == SubqueryKind::Count {
                Ok(table.len().into())
            } else {
                context.checked(table.values.into())
            };
        }
        let mut count = 0;
        for side in &body.sides {
            ended(Source::new(&side.steps, context).run(row, &mut |row| {
                count += super::group::weight(side.weight, row);
                if *kind == SubqueryKind::Exists { Err(Stop::Enough) } else { Ok(()) }
            }))?;
        }
        Ok(if *kind == SubqueryKind::Exists { Datum::Bool(count > 0) } else { Datum::Int(count) })
    }
}
