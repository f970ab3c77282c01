//! The steps that reshape rows: WHERE, RANK BY, ORDER BY, COUNT and the set operations.

use std::cmp::Ordering;

use clewdb_query::SetOperation;
use foldhash::HashMap;

use super::rows::Row;
use super::{Cells, Field, Filter, Item, RowKind, Rows, Scope, ranking};
use crate::{Error, Result, Value};

impl Rows {
    /// Appends the `more` that pass `filter`, until there are `most` rows.
    pub(super) fn extend_passing(
        &mut self,
        scope: Scope<'_>,
        more: impl IntoIterator<Item = Row>,
        filter: Option<&Filter>,
        most: usize,
    ) -> Result<()> {
        for mut row in more {
            if self.rows.len() >= most {
                break;
            }
            scope.job.check()?;
            if filter.map_or(Ok(true), |filter| filter.keeps(scope.view, self, &mut row))? {
                self.rows.push(row);
            }
        }
        Ok(())
    }

    pub fn filter(&mut self, scope: Scope<'_>, filter: &Filter) -> Result<()> {
        let rows = std::mem::take(&mut self.rows);
        let was_whole = self.total == Some(rows.len());
        self.extend_passing(scope, rows, Some(filter), usize::MAX)?;
        self.total = was_whole.then_some(self.rows.len());
        Ok(())
    }

    /// Orders nodes by how well they match `text`. Those that match nothing follow, in the order that they had.
    pub fn rank(&mut self, scope: Scope<'_>, text: &str) -> Result<()> {
        let mut nodes = self.nodes_for("RANK BY")?;
        nodes.sort();
        let mut matches = ranking::matches(scope, text, &nodes)?;
        scope.view.rank(&mut matches, usize::MAX)?;
        let places: HashMap<_, _> =
            matches.iter().enumerate().map(|(at, one)| (Item::Node(one.node), at)).collect();
        for row in self.rows.iter_mut() {
            row.score = places.get(&row.item).map_or(0.0, |&at| matches[at].score);
        }
        self.rows.sort_by_cached_key(|row| places.get(&row.item).copied().unwrap_or(usize::MAX));
        self.computed.retain(|computed| computed.name != "score");
        self.terms = Some(super::search_terms(scope, text)?);
        Ok(())
    }

    /// For each row, the values of `fields`.
    pub fn values<'a>(
        &self,
        scope: Scope<'_>,
        fields: impl Iterator<Item = &'a Field> + Clone,
    ) -> Result<Vec<Vec<Value>>> {
        let values = |row| {
            scope.job.check()?;
            let mut cells = Cells::new(scope.view, self, row);
            let mut values = Vec::with_capacity(fields.size_hint().0);
            for field in fields.clone() {
                values.push(cells.get(field)?);
            }
            Ok(values)
        };
        self.rows.iter().map(values).collect()
    }

    /// Sorts by fields, each descending if its flag is set. Nulls come last, and ties keep their order.
    pub fn order_by(&mut self, scope: Scope<'_>, keys: &[(Field, bool)]) -> Result<()> {
        let values = self.values(scope, keys.iter().map(|(field, _)| field))?;
        let mut keyed: Vec<_> = values.into_iter().zip(self.rows.drain(..)).collect();
        let order = |((a, b), &(_, descending)): ((&Value, &Value), &(Field, bool))| {
            if descending && !a.is_null() && !b.is_null() { b.total_cmp(a) } else { a.total_cmp(b) }
        };
        keyed.sort_by(|(a, _), (b, _)| {
            a.iter().zip(b).zip(keys).map(order).fold(Ordering::Equal, Ordering::then)
        });
        self.rows.extend(keyed.into_iter().map(|(_, row)| row));
        Ok(())
    }

    /// One row with the count, or one for each value of a named field, the commonest first.
    pub fn count(self, scope: Scope<'_>, by: Option<(String, Field)>) -> Result<Self> {
        let mut groups = vec![(Value::Null, self.rows.len())];
        if let Some((_, field)) = &by {
            let mut keys: Vec<_> =
                self.values(scope, std::iter::once(field))?.into_iter().flatten().collect();
            keys.sort_by(Value::total_cmp);
            groups = keys
                .chunk_by(|a, b| a.total_cmp(b).is_eq())
                .map(|same| (same[0].clone(), same.len()))
                .collect();
            groups.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        }
        // Two columns cannot share a name.
        let name = by.map(|(name, _)| if name == "count" { "properties.count".to_owned() } else { name });
        let record = |(key, count): (Value, usize)| match name {
            Some(_) => vec![key, count.into()],
            None => vec![count.into()],
        };
        let records = groups.into_iter().map(record).collect();
        let columns = name.into_iter().chain(["count".to_owned()]).collect();
        Ok(Self { trace: self.trace, ..Self::of_records("counts", columns, records) })
    }

    /// Keeps this side's order. A row on both sides keeps its score from here, and has the edges of both.
    pub fn combine(&mut self, operation: SetOperation, right: Self) -> Result<()> {
        if self.kind != right.kind || matches!(self.kind, RowKind::Records { .. }) {
            let error = Error::invalid(format!("cannot combine {} with {}", self.noun(), right.noun()));
            return Err(
                error.with_help("both sides must give nodes, or both edges; put COUNT after the whole")
            );
        }
        let places: HashMap<_, _> = right.rows.iter().enumerate().map(|(at, row)| (row.item, at)).collect();
        let mut others: Vec<_> = right.rows.into_iter().map(Some).collect();
        self.rows.retain_mut(|row| match places.get(&row.item).and_then(|&at| others[at].take()) {
            Some(other) => {
                row.merge_edges(other);
                operation != SetOperation::Except
            }
            None => operation != SetOperation::Intersect,
        });
        if operation == SetOperation::Union {
            self.rows.extend(others.into_iter().flatten());
        }
        self.linked |= right.linked && operation != SetOperation::Except;
        self.is_multi_hop |= right.is_multi_hop;
        self.is_filtered |= right.is_filtered || operation == SetOperation::Except;
        self.has_filtered_edges |= right.has_filtered_edges;
        self.total = None;
        Ok(())
    }
}
