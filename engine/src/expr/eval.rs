//! Evaluates expressions. Null stands for unknown, so most operations on it give null.

use std::sync::Arc;

use clewdb_query::cypher::{Connective, Operator, Quantifier};

use super::datum::Path;
use super::tree::Each;
use super::{Context, Datum, Entries, Expr, Graph, Key, Kind, Label, Slot, Types, operators};
use crate::Result;
use crate::base::stack::with_room;

impl Expr {
    #[inline]
    pub fn eval(&self, context: &Context<'_>, row: &mut [Datum]) -> Result<Datum> {
        match self.peek(context, row) {
            Some(value) => Ok(value.clone()),
            None => with_room(|| self.compute(context, row)).map_err(|error| error.at(self.span.clone())),
        }
    }

    /// Whether it is true, and not false or unknown.
    #[inline]
    pub fn holds(&self, context: &Context<'_>, row: &mut [Datum]) -> Result<bool> {
        Ok(self.truth(context, row)? == Some(true))
    }

    /// Its value, if that lies ready and so needs no copy.
    #[inline]
    pub fn peek<'a>(&'a self, context: &'a Context<'_>, row: &'a [Datum]) -> Option<&'a Datum> {
        match &*self.kind {
            Kind::Constant(value) => Some(value),
            Kind::Slot(slot) => Some(&row[*slot]),
            Kind::Property(owner, key) => {
                context.graph.cached_property(row[owner.as_slot()?].as_node()?, *key)
            }
            _ => None,
        }
    }

    #[inline]
    fn truth(&self, context: &Context<'_>, row: &mut [Datum]) -> Result<Option<bool>> {
        if let Kind::Binary(left, operator, right) = &*self.kind
            && let (Some(left), Some(right)) = (left.peek(context, row), right.peek(context, row))
            && let Some(truth) = operators::comparison(left, *operator, right)
        {
            return Ok(truth);
        }
        match self.eval(context, row)? {
            Datum::Bool(truth) => Ok(Some(truth)),
            Datum::Null => Ok(None),
            other => Err(Types::BOOL.mismatch("a condition", other.types()).at(self.span.clone())),
        }
    }

    fn compute(&self, context: &Context<'_>, row: &mut [Datum]) -> Result<Datum> {
        match &*self.kind {
            Kind::Constant(value) => Ok(value.clone()),
            Kind::Slot(slot) => Ok(row[*slot].clone()),
            Kind::List(items) => context.checked(all(items, context, row)?.into()),
            Kind::Map { of, has_all, entries } => map(of.as_ref(), *has_all, entries, context, row),
            Kind::Property(owner, key) => property(&context.graph, &owner.eval(context, row)?, *key),
            Kind::Subscript(whole, index) => {
                operators::subscript(&context.graph, &whole.eval(context, row)?, &index.eval(context, row)?)
            }
            Kind::Slice { list, from, to } => {
                let list = list.eval(context, row)?;
                let mut bound =
                    |bound: &Option<Self>| bound.as_ref().map(|bound| bound.eval(context, row)).transpose();
                context.checked(operators::slice(&list, bound(from)?, bound(to)?)?)
            }
            Kind::HasLabels(owner, labels) => has_labels(&context.graph, &owner.eval(context, row)?, labels),
            Kind::IsNull(tested) => Ok(Datum::Bool(tested.eval(context, row)?.is_null())),
            Kind::Not(inner) => Ok(inner.truth(context, row)?.map(|truth| !truth).into()),
            Kind::Negate(inner) => operators::negate(&inner.eval(context, row)?),
            Kind::Binary(left, operator, right) => {
                if let (Some(left), Some(right)) = (left.peek(context, row), right.peek(context, row)) {
                    return operators::apply(context, left, *operator, right);
                }
                operators::apply(context, &left.eval(context, row)?, *operator, &right.eval(context, row)?)
            }
            Kind::Matches(text, pattern) => {
                Ok(text.eval(context, row)?.as_str().map(|text| pattern.is_match(text)).into())
            }
            Kind::Chain(first, links) => chain(first, links, context, row),
            Kind::Logic(connective, operands) => Ok(logic(*connective, operands, context, row)?.into()),
            Kind::Case { subject, branches, otherwise } => {
                match chosen_branch(subject.as_ref(), branches, context, row)?.or(otherwise.as_ref()) {
                    Some(value) => value.eval(context, row),
                    None => Ok(Datum::Null),
                }
            }
            Kind::Coalesce(choices) => {
                let mut values = choices.iter().map(|choice| choice.eval(context, row));
                values.find(|value| !matches!(value, Ok(Datum::Null))).unwrap_or(Ok(Datum::Null))
            }
            Kind::Call(function, arguments) => match &arguments[..] {
                [only] => function.call(context, &[only.eval(context, row)?]),
                _ => function.call(context, &all(arguments, context, row)?),
            },
            Kind::Comprehension(each, value) => comprehension(each, value.as_ref(), context, row),
            Kind::Quantified(quantifier, each) => Ok(quantified(*quantifier, each, context, row)?.into()),
            Kind::Reduce { total, start, each, value } => {
                row[*total] = start.eval(context, row)?;
                let is_list = each.run(context, row, |row, _| {
                    row[*total] = value.eval(context, row)?;
                    Ok(())
                })?;
                Ok(if is_list { std::mem::take(&mut row[*total]) } else { Datum::Null })
            }
            Kind::Path { start, edges } => Ok(path(*start, edges, row)),
            Kind::Subquery(number) => {
                context.subqueries.map_or(Ok(Datum::Null), |plan| plan.value(*number, context, row))
            }
        }
    }
}

impl Each {
    /// Shows `visit` the row with each item, and whether the condition holds for it. Says no if the list is null.
    fn run(
        &self,
        context: &Context<'_>,
        row: &mut [Datum],
        mut visit: impl FnMut(&mut [Datum], Option<bool>) -> Result<()>,
    ) -> Result<bool> {
        let items = match self.list.eval(context, row)? {
            Datum::List(items) => items,
            Datum::Null => return Ok(false),
            other => return Err(Types::LIST.mismatch("IN", other.types()).at(self.list.span.clone())),
        };
        for item in items.iter() {
            context.tick(1)?;
            row[self.slot] = item.clone();
            let truth = match &self.condition {
                Some(condition) => condition.truth(context, row)?,
                None => Some(true),
            };
            visit(row, truth)?;
        }
        Ok(true)
    }
}

fn all(expressions: &[Expr], context: &Context<'_>, row: &mut [Datum]) -> Result<Vec<Datum>> {
    expressions.iter().map(|expression| expression.eval(context, row)).collect()
}

fn map(
    of: Option<&Expr>,
    has_all: bool,
    entries: &[(Arc<str>, Expr)],
    context: &Context<'_>,
    row: &mut [Datum],
) -> Result<Datum> {
    let mut map = Entries::new();
    match of.map(|of| of.eval(context, row)).transpose()? {
        Some(Datum::Null) => return Ok(Datum::Null),
        Some(owner) if has_all => map = operators::entries(&context.graph, &owner)?,
        _ => {}
    }
    for (key, value) in entries {
        map.insert(key.clone(), value.eval(context, row)?);
    }
    context.checked(map.into())
}

fn property(graph: &Graph<'_>, owner: &Datum, key: Key) -> Result<Datum> {
    match owner {
        Datum::Node(node) => graph.property(*node, key),
        Datum::Edge(edge) => graph.edge_property(*edge, key),
        Datum::Map(entries) => Ok(entries.get(graph.names.of_key(key)).cloned().unwrap_or_default()),
        Datum::Null => Ok(Datum::Null),
        other => Err(Types::KEYED.mismatch(&format!(".{}", graph.names.of_key(key)), other.types())),
    }
}

fn has_labels(graph: &Graph<'_>, owner: &Datum, labels: &[Label]) -> Result<Datum> {
    match *owner {
        Datum::Node(node) => {
            for &label in labels {
                if !graph.has_label(node, label)? {
                    return Ok(Datum::Bool(false));
                }
            }
            Ok(Datum::Bool(true))
        }
        Datum::Edge(edge) if !labels.is_empty() => {
            let name = graph.view.edge_kind_name(edge.pair.kind);
            Ok(Datum::Bool(labels.iter().all(|&label| graph.names.of_label(label) == name)))
        }
        Datum::Null => Ok(Datum::Null),
        _ => Err(Types::NODE.mismatch("this place", owner.types())),
    }
}

fn chain(
    first: &Expr,
    links: &[(Operator, Expr)],
    context: &Context<'_>,
    row: &mut [Datum],
) -> Result<Datum> {
    let mut left = first.eval(context, row)?;
    let mut whole = Some(true);
    for (operator, next) in links {
        let right = next.eval(context, row)?;
        match operators::comparison(&left, *operator, &right).flatten() {
            Some(false) => return Ok(Datum::Bool(false)),
            Some(true) => {}
            None => whole = None,
        }
        left = right;
    }
    Ok(whole.into())
}

fn logic(
    connective: Connective,
    operands: &[Expr],
    context: &Context<'_>,
    row: &mut [Datum],
) -> Result<Option<bool>> {
    let mut whole = Some(connective == Connective::And);
    for operand in operands {
        match (connective, operand.truth(context, row)?) {
            (Connective::And, Some(false)) => return Ok(Some(false)),
            (Connective::Or, Some(true)) => return Ok(Some(true)),
            (Connective::Xor, Some(true)) => whole = whole.map(|truth| !truth),
            (_, Some(_)) => {}
            (_, None) => whole = None,
        }
    }
    Ok(whole)
}

fn chosen_branch<'a>(
    subject: Option<&Expr>,
    branches: &'a [(Expr, Expr)],
    context: &Context<'_>,
    row: &mut [Datum],
) -> Result<Option<&'a Expr>> {
    let subject = subject.map(|subject| subject.eval(context, row)).transpose()?;
    for (test, value) in branches {
        let is_chosen = match &subject {
            Some(subject) => subject.equals(&test.eval(context, row)?) == Some(true),
            None => test.holds(context, row)?,
        };
        if is_chosen {
            return Ok(Some(value));
        }
    }
    Ok(None)
}

fn comprehension(
    each: &Each,
    value: Option<&Expr>,
    context: &Context<'_>,
    row: &mut [Datum],
) -> Result<Datum> {
    let mut items = Vec::new();
    let mut kept = context.keep();
    let is_list = each.run(context, row, |row, truth| {
        if truth == Some(true) {
            let item = match value {
                Some(value) => value.eval(context, row)?,
                None => row[each.slot].clone(),
            };
            kept.add(item.kept_bytes())?;
            items.push(item);
        }
        Ok(())
    })?;
    drop(kept);
    if is_list { context.checked(items.into()) } else { Ok(Datum::Null) }
}

fn quantified(
    quantifier: Quantifier,
    each: &Each,
    context: &Context<'_>,
    row: &mut [Datum],
) -> Result<Option<bool>> {
    let mut trues = 0_usize;
    let mut has_false = false;
    let mut has_unknown = false;
    let is_list = each.run(context, row, |_, truth| {
        match truth {
            Some(true) => trues += 1,
            Some(false) => has_false = true,
            None => has_unknown = true,
        }
        Ok(())
    })?;
    Ok(match quantifier {
        Quantifier::All if has_false => Some(false),
        Quantifier::Any if trues > 0 => Some(true),
        Quantifier::None if trues > 0 => Some(false),
        Quantifier::Single if trues > 1 => Some(false),
        _ if has_unknown || !is_list => None,
        Quantifier::All | Quantifier::None => Some(true),
        Quantifier::Any => Some(false),
        Quantifier::Single => Some(trues == 1),
    })
}

fn path(start: Slot, edges: &[Slot], row: &[Datum]) -> Datum {
    let edges = edges.iter().flat_map(|&slot| row[slot].items()).filter_map(Datum::as_edge).collect();
    row[start].as_node().map_or(Datum::Null, |start| Datum::Path(Path { start, edges }.into()))
}
