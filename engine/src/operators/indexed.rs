//! Narrows `NODES` by a property index. What it gives is still filtered and sorted as any rows are.

use clewdb_query::Comparator;
use clewdb_storage::{NodeKind, NodeRef, PropertyIndex, ValueClass, View};

use super::{Field, Filter, Operand, Scope, Selection};
use crate::base::schema;
use crate::{Result, Value};

/// Ascending nodes among which are all that `selection` takes, if an index helps to find them.
pub(super) fn candidates(scope: Scope<'_>, selection: &Selection) -> Result<Option<Vec<NodeRef>>> {
    let view = scope.view;
    let Some(filter) = selection.filter.as_ref().filter(|_| !view.indexes().is_empty()) else {
        return Ok(None);
    };
    let mut tests = Vec::new();
    ranges(filter, &mut tests);
    // Equality most often finds the fewest.
    tests.sort_by_key(|(_, ranges)| ranges.iter().any(|(low, high)| low != high));
    let Some((indexes, ranges)) =
        tests.iter().find_map(|(field, ranges)| Some((indexes(view, selection, field)?, ranges)))
    else {
        return Ok(None);
    };
    let mut nodes = Vec::new();
    for index in indexes {
        view.indexed_in_order(index, ValueClass::Unsure, false, |node, _| {
            nodes.push(node);
            scope.job.check().map(|()| true)
        })?;
        for &(low, high) in ranges {
            scope.job.check()?;
            view.indexed_between(index, low, high, &mut nodes)?;
        }
    }
    nodes.sort_unstable();
    nodes.dedup();
    Ok(Some(nodes))
}

/// Ascending nodes of `label` among which are the first `wanted` by `field`, if it has an index.
pub(crate) fn first_by(
    scope: Scope<'_>,
    label: NodeKind,
    field: &Field,
    descends: bool,
    wanted: usize,
) -> Result<Option<Vec<NodeRef>>> {
    use ValueClass::*;
    let Some(index) = index_on(scope.view, label, field) else { return Ok(None) };
    let classes = if descends {
        [Unsure, Nested, String, Number, Bool, Missing]
    } else {
        [Unsure, Bool, Number, String, Nested, Missing]
    };
    let mut nodes = Vec::new();
    let mut in_order = 0;
    for class in classes {
        scope.view.indexed_in_order(index, class, descends, |node, differs| {
            let goes_on = in_order < wanted || !differs;
            if goes_on {
                nodes.push(node);
                in_order += usize::from(class != Unsure);
            }
            scope.job.check().map(|()| goes_on)
        })?;
    }
    nodes.sort_unstable();
    Ok(Some(nodes))
}

type Range<'a> = (Option<&'a Value>, Option<&'a Value>);

/// Adds to `tests` each field that `filter` requires to lie in some ranges.
fn ranges<'a>(filter: &'a Filter, tests: &mut Vec<(&'a Field, Vec<Range<'a>>)>) {
    use Comparator::*;
    match filter {
        Filter::All(parts) => parts.iter().for_each(|part| ranges(part, tests)),
        Filter::In(Operand::Field(field), values) => {
            tests.push((field, values.iter().map(|value| (Some(value), Some(value))).collect()))
        }
        Filter::Compare(Operand::Field(field), comparator, Operand::Value(value)) => {
            let open =
                tests.iter_mut().find(|(earlier, _)| *earlier == field).map(|(_, ranges)| &mut ranges[..]);
            match (comparator, open) {
                (Equal, _) => tests.push((field, vec![(Some(value), Some(value))])),
                (Greater | GreaterOrEqual, Some([(low @ None, _)])) => *low = Some(value),
                (Less | LessOrEqual, Some([(_, high @ None)])) => *high = Some(value),
                (Greater | GreaterOrEqual, _) => tests.push((field, vec![(Some(value), None)])),
                (Less | LessOrEqual, _) => tests.push((field, vec![(None, Some(value))])),
                _ => {}
            }
        }
        _ => {}
    }
}

/// An index on `field` for each label of `selection`, if they all have one.
fn indexes<'a>(view: &'a View, selection: &Selection, field: &Field) -> Option<Vec<&'a PropertyIndex>> {
    selection.labels()?.iter().map(|&label| index_on(view, label, field)).collect()
}

fn index_on<'a>(view: &'a View, label: NodeKind, field: &Field) -> Option<&'a PropertyIndex> {
    // A part of a document may take a property from that document, and `Type` may stand for a node's own field.
    let is_inherited = [schema::CHUNK, schema::SUMMARY].contains(&view.node_kind_name(label));
    let is_plain = |name: &str| {
        !name.contains('.') && !["id", "type", "name", "text"].contains(&name.to_lowercase().as_str())
    };
    match field {
        Field::Name => view.index_on(label, "name"),
        Field::Property(property) if !is_inherited && is_plain(property.name()) => {
            view.index_on(label, property.name())
        }
        _ => None,
    }
}
