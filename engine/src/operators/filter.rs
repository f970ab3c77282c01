//! Conditions. As in SQL, a comparison with null is unknown, and a row passes only if the whole is true.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::mem::discriminant;

use clewdb_query::Comparator;
use clewdb_storage::{NodeRef, View};

use super::rows::Row;
use super::{Cells, Field, Rows};
use crate::{Result, Value};

#[derive(Clone, Debug)]
pub(crate) enum Operand {
    Field(Field),
    Value(Value),
}

#[derive(Clone, Debug)]
pub(crate) enum Filter {
    Any(Vec<Filter>),
    All(Vec<Filter>),
    Not(Box<Filter>),
    Compare(Operand, Comparator, Operand),
    IsNull(Operand),
}

impl Operand {
    fn value(&self, cells: &mut Cells<'_>) -> Result<Cow<'_, Value>> {
        match self {
            Self::Field(field) => cells.get(field).map(Cow::Owned),
            Self::Value(value) => Ok(Cow::Borrowed(value)),
        }
    }
}

impl Filter {
    /// Whether a node passes, taken by itself.
    pub fn accepts(&self, view: &View, node: NodeRef) -> Result<bool> {
        self.keeps(view, &Rows::default(), &mut node.into())
    }

    /// Whether one of `rows` passes. With `edge.x` in the condition, each of its edges is tried, and only those
    /// that pass stay.
    pub(super) fn keeps(&self, view: &View, rows: &Rows, row: &mut Row) -> Result<bool> {
        let mut cells = Cells::new(view, rows, row);
        if row.edges.is_empty() || !self.sees_edges() {
            return Ok(self.test(&mut cells)? == Some(true));
        }
        let mut kept = Vec::new();
        for edge in &row.edges {
            cells.edges = std::slice::from_ref(edge);
            kept.extend((self.test(&mut cells)? == Some(true)).then_some(*edge));
        }
        row.edges = kept;
        Ok(!row.edges.is_empty())
    }

    fn sees_edges(&self) -> bool {
        let is_of_edge = |operand: &Operand| matches!(operand, Operand::Field(Field::OfEdge(_)));
        match self {
            Self::Any(parts) | Self::All(parts) => parts.iter().any(Self::sees_edges),
            Self::Not(inner) => inner.sees_edges(),
            Self::Compare(left, _, right) => is_of_edge(left) || is_of_edge(right),
            Self::IsNull(operand) => is_of_edge(operand),
        }
    }

    fn test(&self, cells: &mut Cells<'_>) -> Result<Option<bool>> {
        Ok(match self {
            Self::Any(parts) | Self::All(parts) => {
                let decisive = matches!(self, Self::Any(_));
                let mut whole = Some(!decisive);
                for part in parts {
                    match part.test(cells)? {
                        Some(truth) if truth == decisive => return Ok(Some(decisive)),
                        Some(_) => {}
                        None => whole = None,
                    }
                }
                whole
            }
            Self::Not(inner) => inner.test(cells)?.map(|truth| !truth),
            Self::Compare(left, comparator, right) => {
                compare(&*left.value(cells)?, *comparator, &*right.value(cells)?)
            }
            Self::IsNull(operand) => Some(operand.value(cells)?.is_null()),
        })
    }
}

fn compare(left: &Value, comparator: Comparator, right: &Value) -> Option<bool> {
    if left.is_null() || right.is_null() {
        return None;
    }
    // A string is neither less nor greater than a number.
    let alike =
        discriminant(left) == discriminant(right) || (left.as_f64().is_some() && right.as_f64().is_some());
    let order = || alike.then(|| left.total_cmp(right));
    let holds =
        |list: &Value, item: &Value| Some(list.as_list()?.iter().any(|other| other.total_cmp(item).is_eq()));
    match comparator {
        Comparator::Equal => Some(order() == Some(Ordering::Equal)),
        Comparator::NotEqual => Some(order() != Some(Ordering::Equal)),
        Comparator::Less => order().map(Ordering::is_lt),
        Comparator::LessOrEqual => order().map(Ordering::is_le),
        Comparator::Greater => order().map(Ordering::is_gt),
        Comparator::GreaterOrEqual => order().map(Ordering::is_ge),
        Comparator::In => holds(right, left),
        Comparator::Contains => holds(left, right).or_else(|| Some(left.as_str()?.contains(right.as_str()?))),
    }
}
