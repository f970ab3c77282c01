//! Conditions. As in SQL, a comparison with null is unknown, and a row passes only if the whole is true.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::mem::discriminant;

use clewdb_query::Comparator;
use clewdb_storage::{NodeKind, NodeRef, View};

use super::rows::Row;
use super::{Cells, Field, Rows, Scope, warn_of_unknown};
use crate::{Code, Error, Result, Value};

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
    /// `IN` a list of values, which ascend.
    In(Operand, Vec<Value>),
    /// The node has this label, as its type or beside it.
    HasLabel(NodeKind),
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
        let mut refused = Vec::new();
        for edge in row.numbered_edges(view)? {
            cells.edge = Some(edge);
            if self.test(&mut cells)? == Some(true) {
                kept.push(edge.pair);
            } else if view.has_parallel_edges(edge.pair.kind) {
                refused.push(edge);
            }
        }
        kept.dedup();
        row.edges = kept;
        row.refused.append(&mut refused);
        row.refused.sort_unstable();
        if !rows.is_multi_hop {
            row.recount_reached();
        }
        Ok(!row.edges.is_empty())
    }

    /// The labels of which a node must have one to pass, if it tests that.
    pub(super) fn required_labels(&self) -> Option<Vec<NodeKind>> {
        match self {
            Self::All(parts) => parts.iter().find_map(Self::required_labels),
            Self::Any(parts) => parts
                .iter()
                .map(|part| if let Self::HasLabel(label) = part { Some(*label) } else { None })
                .collect(),
            _ => None,
        }
    }

    /// The fields that it reads.
    fn fields(&self) -> Vec<&Field> {
        let operands = match self {
            Self::Any(parts) | Self::All(parts) => return parts.iter().flat_map(Self::fields).collect(),
            Self::Not(inner) => return inner.fields(),
            Self::Compare(left, _, right) => vec![left, right],
            Self::IsNull(operand) | Self::In(operand, _) => vec![operand],
            Self::HasLabel(_) => Vec::new(),
        };
        let fields = operands.into_iter().filter_map(|operand| match operand {
            Operand::Field(field) => Some(field.inputs()),
            Operand::Value(_) => None,
        });
        fields.flatten().collect()
    }

    /// Whether it has an `edge.x`.
    pub fn sees_edges(&self) -> bool {
        let is_of_edge = |operand: &Operand| matches!(operand, Operand::Field(field) if field.sees_edges());
        match self {
            Self::Any(parts) | Self::All(parts) => parts.iter().any(Self::sees_edges),
            Self::Not(inner) => inner.sees_edges(),
            Self::Compare(left, _, right) => is_of_edge(left) || is_of_edge(right),
            Self::IsNull(operand) | Self::In(operand, _) => is_of_edge(operand),
            Self::HasLabel(_) => false,
        }
    }

    /// Parts the tests into those that read the row's score, and the others.
    pub fn split_by_score(&self, of_score: &mut Vec<Self>, others: &mut Vec<Self>) {
        let is_score = |field: &&Field| matches!(field, Field::Score | Field::Ambiguous("score", _));
        match self {
            Self::All(parts) => parts.iter().for_each(|part| part.split_by_score(of_score, others)),
            _ if self.fields().iter().any(is_score) => of_score.push(self.clone()),
            _ => others.push(self.clone()),
        }
    }

    /// For a walk of several hops, parts the tests into those for every edge on the way, and those for the nodes
    /// that it reaches.
    pub(super) fn split(&self, of_edges: &mut Vec<Self>, of_nodes: &mut Vec<Self>) -> Result<()> {
        match self {
            Self::All(parts) => return parts.iter().try_for_each(|part| part.split(of_edges, of_nodes)),
            _ if !self.sees_edges() => of_nodes.push(self.clone()),
            _ if self.fields().iter().all(|field| matches!(field, Field::OfEdge(_))) => {
                of_edges.push(self.clone())
            }
            _ => {
                return Err(Error::invalid(
                    "over several hops, one test cannot be about both an edge and a node",
                )
                .with_help(
                    "join the tests of edge.x, which hold for every edge on the way, to the others by AND",
                ));
            }
        }
        Ok(())
    }

    /// Once the rows are filtered, reports the names that nothing has. One that is compared with a field is text
    /// that lacks its quotes, and an error.
    pub fn report_unknown(&self, scope: Scope<'_>) -> Result<()> {
        match self {
            Self::Any(parts) | Self::All(parts) => {
                parts.iter().try_for_each(|part| part.report_unknown(scope))
            }
            Self::Not(inner) => inner.report_unknown(scope),
            Self::Compare(Operand::Field(_), _, Operand::Field(Field::Property(word)))
                if word.unknown_among(scope, usize::MAX)?.is_some() =>
            {
                let word = word.name();
                Err(Error::new(Code::UnknownField, format!("no row has a field or a property {word}"))
                    .with_help(format!("text stands in quotes: {word:?}")))
            }
            Self::Compare(Operand::Field(field), _, Operand::Value(value))
                if let Some(property) = field.as_property().filter(|property| property.met_only_unlike()) =>
            {
                let name = property.name();
                scope.job.warn_once(match value {
                    Value::String(_) => format!("{name} is text in no row, so try the value without quotes"),
                    Value::List(_) | Value::Map(_) => format!("no row has a value like {value} for {name}"),
                    _ => format!("no row has a value like {value} for {name}; text stands in quotes"),
                });
                Ok(())
            }
            _ => self.fields().into_iter().try_for_each(|field| warn_of_unknown(scope, field)),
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
                let values = [left.value(cells)?, right.value(cells)?];
                if let Operand::Field(field) = left
                    && let Some(property) = field.as_property()
                    && !values.iter().any(|value| value.is_null())
                    && !matches!(comparator, Comparator::In | Comparator::Contains)
                {
                    property.note_comparison(is_alike(&values[0], &values[1]));
                }
                compare(&values[0], *comparator, &values[1])
            }
            Self::IsNull(operand) => Some(operand.value(cells)?.is_null()),
            Self::In(operand, list) => {
                let value = operand.value(cells)?;
                (!value.is_null()).then(|| list.binary_search_by(|item| item.total_cmp(&value)).is_ok())
            }
            Self::HasLabel(label) => Some(cells.has_label(*label)?),
        })
    }
}

/// A string is neither less nor greater than a number.
fn is_alike(left: &Value, right: &Value) -> bool {
    discriminant(left) == discriminant(right) || (left.as_f64().is_some() && right.as_f64().is_some())
}

fn compare(left: &Value, comparator: Comparator, right: &Value) -> Option<bool> {
    if left.is_null() || right.is_null() {
        return None;
    }
    let order = || is_alike(left, right).then(|| left.total_cmp(right));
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
