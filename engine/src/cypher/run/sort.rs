//! ORDER BY. With a LIMIT it keeps only the best rows so far. Ties stay in the order in which they came.

use std::cmp::Ordering;

use super::{Flow, Sink, Source, Stop, ended};
use crate::cypher::plan::Sort;
use crate::expr::Datum;

impl Sort {
    /// The order of two rows that start with their keys.
    fn order(&self, a: &[Datum], b: &[Datum]) -> Ordering {
        let mut orders = self
            .keys
            .iter()
            .zip(a.iter().zip(b))
            .map(|((_, descends), (a, b))| if *descends { b.cmp(a) } else { a.cmp(b) });
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    pub(super) fn run(&self, source: Source<'_>, row: &mut [Datum], sink: Sink<'_>) -> Flow {
        let context = source.context;
        let mut kept = context.keep();
        // Each is its keys and then the slots that are kept.
        let mut rows: Vec<Box<[Datum]>> = Vec::new();
        let mut is_full = false;
        let mut values = Vec::new();
        let mut in_order = InOrder::default();
        ended(source.run(row, &mut |row| {
            if self.run.is_some_and(|slot| in_order.has_enough(&row[slot], self.limit)) {
                return Err(Stop::Enough);
            }
            values.clear();
            for (key, _) in &self.keys {
                values.push(key.eval(context, row)?);
            }
            if is_full && self.order(&values, &rows[self.limit - 1]).is_ge() {
                return Ok(());
            }
            values.extend(self.kept.iter().map(|&slot| row[slot].clone()));
            kept.add_values(&values)?;
            rows.push(values.drain(..).collect());
            if rows.len() == self.limit.saturating_mul(2) {
                rows.sort_by(|a, b| self.order(a, b));
                rows.truncate(self.limit);
                is_full = true;
                kept = context.keep();
                rows.iter().try_for_each(|values| kept.add_values(values))?;
            }
            Ok(())
        }))?;
        rows.sort_by(|a, b| self.order(a, b));
        for values in rows {
            context.tick(1)?;
            for (&slot, value) in self.kept.iter().zip(values.into_iter().skip(self.keys.len())) {
                row[slot] = value;
            }
            sink(row)?;
        }
        Ok(())
    }
}

/// Counts the rows that an index gives in order.
#[derive(Default)]
struct InOrder {
    rows: usize,
    run: Datum,
}

impl InOrder {
    /// Whether there are `wanted` rows before one of this `run`, and so before all that follow.
    fn has_enough(&mut self, run: &Datum, wanted: usize) -> bool {
        let has_enough = self.rows >= wanted && *run != self.run;
        self.rows += usize::from(*run != Datum::Int(0));
        self.run = run.clone();
        has_enough
    }
}
