//! DISTINCT, and aggregates.

use foldhash::HashSet;

use super::table::RowSet;
use super::{Flow, Sink, Source, ended};
use crate::Result;
use crate::cypher::plan::Grouping;
use crate::expr::aggregate::State;
use crate::expr::{Context, Datum, Kept, Slot};

pub(super) fn distinct(slots: &[Slot], source: Source<'_>, row: &mut [Datum], sink: Sink<'_>) -> Flow {
    let mut seen = RowSet::new(slots.len());
    let mut kept = source.context.keep();
    let mut values = Vec::new();
    source.run(row, &mut |row| {
        let bytes: usize = slots.iter().map(|&slot| row[slot].kept_bytes()).sum();
        values.extend(slots.iter().map(|&slot| row[slot].clone()));
        let (_, is_new) = seen.insert(&values);
        values.clear();
        if !is_new {
            return Ok(());
        }
        kept.add(bytes + RowSet::BYTES_PER_ROW)?;
        sink(row)
    })
}

/// How many rows this one stands for.
#[inline]
pub(super) fn weight(slot: Option<Slot>, row: &[Datum]) -> i64 {
    if let Some(&Datum::Int(count)) = slot.map(|slot| &row[slot]) { count } else { 1 }
}

struct Groups<'a> {
    grouping: &'a Grouping,
    context: &'a Context<'a>,
    keys: RowSet,
    /// For each group, one for each aggregate.
    states: Vec<State>,
    /// For each aggregate with DISTINCT, the values that each group has had.
    seen: Vec<HashSet<(usize, Datum)>>,
    /// The keys of the latest row, and its group. The next row most often has the same.
    latest_keys: Vec<Datum>,
    latest: Option<usize>,
    kept: Kept<'a>,
}

impl Grouping {
    pub(super) fn run(&self, source: Source<'_>, row: &mut [Datum], sink: Sink<'_>) -> Flow {
        let mut groups = Groups {
            grouping: self,
            context: source.context,
            keys: RowSet::new(self.keys.len()),
            states: Vec::new(),
            seen: vec![HashSet::default(); self.aggregations.len()],
            latest_keys: vec![Datum::Null; self.keys.len()],
            latest: None,
            kept: source.context.keep(),
        };
        // Without keys there is one group, even of no rows.
        if self.keys.is_empty() {
            groups.group_of(row)?;
        }
        ended(source.run(row, &mut |row| Ok(groups.add(row)?)))?;
        let mut states = groups.states.into_iter();
        for keys in groups.keys.table.rows() {
            source.context.tick(1)?;
            for ((slot, _), key) in self.keys.iter().zip(keys) {
                row[*slot] = key.clone();
            }
            for (aggregation, state) in self.aggregations.iter().zip(&mut states) {
                row[aggregation.slot] = aggregation.function.finish(state);
            }
            sink(row)?;
        }
        Ok(())
    }
}

impl Groups<'_> {
    #[inline]
    fn group_of(&mut self, row: &mut [Datum]) -> Result<usize> {
        for ((_, key), latest) in self.grouping.keys.iter().zip(&mut self.latest_keys) {
            let value = match key.peek(self.context, row) {
                Some(value) if value.is_identical(latest) => continue,
                Some(value) => value.clone(),
                None => key.eval(self.context, row)?,
            };
            if !value.is_identical(latest) {
                *latest = value;
                self.latest = None;
            }
        }
        if let Some(group) = self.latest {
            return Ok(group);
        }
        let (group, is_new) = self.keys.insert(&self.latest_keys);
        if is_new {
            let count = self.grouping.aggregations.len();
            self.kept.add_values(&self.latest_keys)?;
            self.kept.add(RowSet::BYTES_PER_ROW + count * size_of::<State>())?;
            self.states.resize_with(self.states.len() + count, State::default);
        }
        Ok(*self.latest.insert(group))
    }

    #[inline]
    fn add(&mut self, row: &mut [Datum]) -> Result<()> {
        let group = self.group_of(row)?;
        let aggregations = &self.grouping.aggregations;
        let states = &mut self.states[group * aggregations.len()..];
        for ((aggregation, state), seen) in aggregations.iter().zip(states).zip(&mut self.seen) {
            let Some(argument) = aggregation.arguments.first() else {
                state.count += weight(self.grouping.weight, row);
                continue;
            };
            let value = argument.eval(self.context, row)?;
            let bytes = value.kept_bytes();
            if value.is_null() || aggregation.is_distinct && !seen.insert((group, value.clone())) {
                continue;
            }
            if aggregation.is_distinct || aggregation.function.keeps_values() {
                self.kept.add(bytes + size_of::<Datum>())?;
            }
            let percentile =
                aggregation.arguments.get(1).map(|second| second.eval(self.context, row)).transpose()?;
            aggregation
                .function
                .add(state, value, percentile)
                .map_err(|error| error.at(argument.span.clone()))?;
        }
        Ok(())
    }
}
