//! `WITH` and `RETURN`: their items, then DISTINCT, ORDER BY, SKIP and LIMIT, and last the `WHERE`.

use clewdb_query::cypher::{self as ast, ExprKind, Item, Name, Projection};

use super::{Planner, Tracked, Variables};
use crate::cypher::plan::{Aggregation, Grouping, Op, Scan, Seek, Sort, Step};
use crate::expr::aggregate::Aggregate;
use crate::expr::{Datum, Environment, Expr, Kind, Slot, Types, Variable};
use crate::{Error, Result};

/// The aggregates of one projection.
pub(super) struct Aggregates {
    /// The variables that their arguments see.
    source: Variables,
    found: Vec<Aggregation>,
}

/// The items of a projection, bound.
#[derive(Default)]
struct Items {
    columns: Vec<(String, Variable)>,
    /// Those that have still to be computed.
    pending: Vec<(Slot, Tracked)>,
}

fn as_aggregate(written: &ast::Expr) -> Option<(Aggregate, bool, &[ast::Expr])> {
    match &*written.kind {
        ExprKind::CountAll => Some((Aggregate::Count, false, &[])),
        ExprKind::Call { name, is_distinct, arguments } => {
            Some((Aggregate::named(&name.text)?, *is_distinct, arguments))
        }
        _ => None,
    }
}

fn has_aggregate(written: &ast::Expr) -> bool {
    as_aggregate(written).is_some() || written.parts().into_iter().any(has_aggregate)
}

impl Planner<'_> {
    /// Adds its steps, and gives its columns, which are then the only variables.
    pub(super) fn projection(
        &mut self,
        projection: &Projection,
        is_return: bool,
        steps: &mut Vec<Step>,
    ) -> Result<Vec<(String, Variable)>> {
        let written = self.items(projection, is_return)?;
        let is_grouped = written.iter().any(|item| has_aggregate(&item.value));
        let mut items = if is_grouped { self.grouped(&written, steps)? } else { self.plain(&written)? };
        if projection.is_distinct {
            self.project(std::mem::take(&mut items.pending), steps);
            let slots = Vec::from_iter(items.columns.iter().map(|(_, variable)| variable.slot));
            self.frame.reads.extend(&slots);
            steps.push(self.step(Op::Distinct(slots), |_| "distinct".to_owned()));
        }
        // Rows that were merged have lost their other variables, but an item may still be repeated as it was written.
        if is_grouped || projection.is_distinct {
            self.frame.variables.clone_from(&self.query.outer);
            self.query.projected = written
                .iter()
                .zip(&items.columns)
                .map(|(item, (_, variable))| (item.value.clone(), *variable))
                .collect();
        }
        self.frame.variables.extend(items.columns.iter().cloned());
        self.order_and_filter(projection, &mut items, steps)?;
        self.query.projected.clear();
        self.frame.variables.clone_from(&self.query.outer);
        self.frame.variables.extend(items.columns.iter().cloned());
        Ok(items.columns)
    }

    /// The items, with `*` spelled out.
    fn items(&self, projection: &Projection, is_return: bool) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for name in self.frame.variables.keys().filter(|_| projection.has_star) {
            let value = ast::Expr::new(ExprKind::Variable(name.clone()), 0..0);
            items.push(Item { value, name: Name { text: name.clone(), span: 0..0 }, has_alias: false });
        }
        items.extend(projection.items.iter().cloned());
        if items.is_empty() && is_return {
            return Err(Error::invalid("RETURN * has no variable to return")
                .with_help("name a node, as in MATCH (n)"));
        }
        let mut names = foldhash::HashSet::default();
        for Item { value, name, has_alias } in &items {
            let error = if !names.insert(&name.text) {
                Error::invalid(format!("two columns are named {}", name.text)).with_help("rename one with AS")
            } else if !is_return && !has_alias && !matches!(*value.kind, ExprKind::Variable(_)) {
                Error::invalid("an expression in WITH needs a name").with_help("give it one with AS")
            } else {
                continue;
            };
            return Err(error.at(name.span.clone()));
        }
        Ok(items)
    }

    fn plain(&mut self, written: &[Item]) -> Result<Items> {
        let mut items = Items::default();
        for item in written {
            let variable = match &*item.value.kind {
                ExprKind::Variable(name) => self.frame.variable(name, &item.value.span)?,
                _ => self.pending_item(item, &mut items)?,
            };
            items.columns.push((item.name.text.clone(), variable));
        }
        Ok(items)
    }

    fn pending_item(&mut self, item: &Item, items: &mut Items) -> Result<Variable> {
        let value = self.tracked(|this| this.bind(&item.value))?;
        let variable = self.frame.new_variable(value.expr.types);
        items.pending.push((variable.slot, value));
        Ok(variable)
    }

    /// The items without an aggregate are the keys of the groups.
    fn grouped(&mut self, written: &[Item], steps: &mut Vec<Step>) -> Result<Items> {
        let mut keys = Vec::new();
        let mut variables = vec![None; written.len()];
        let mut visible = self.query.outer.clone();
        let mut projected = Vec::new();
        for (item, place) in
            written.iter().zip(&mut variables).filter(|(item, _)| !has_aggregate(&item.value))
        {
            let key = self.bind(&item.value)?;
            let mut variable = self.frame.new_variable(key.types);
            match &*item.value.kind {
                ExprKind::Variable(name) => {
                    variable.is_never_null = self.frame.variable(name, &item.value.span)?.is_never_null;
                    visible.insert(name.clone(), variable);
                }
                ExprKind::Property(..) => projected.push((item.value.clone(), variable)),
                _ => {}
            }
            keys.push((variable.slot, key));
            *place = Some(variable);
        }
        let source = std::mem::replace(&mut self.frame.variables, visible);
        self.query.aggregates = Some(Aggregates { source, found: Vec::new() });
        self.query.projected = projected;
        let mut items = Items::default();
        for (item, variable) in written.iter().zip(variables) {
            let variable = match variable {
                Some(key) => key,
                None if as_aggregate(&item.value).is_some() => {
                    let value = self.bind(&item.value)?;
                    Variable {
                        slot: value.as_slot().unwrap_or_default(),
                        types: value.types,
                        is_never_null: false,
                    }
                }
                None => self.pending_item(item, &mut items)?,
            };
            items.columns.push((item.name.text.clone(), variable));
        }
        let aggregations =
            self.query.aggregates.take().map(|aggregates| aggregates.found).unwrap_or_default();
        steps.push(
            self.step(Op::Group(Grouping { keys, aggregations, weight: None }), |_| "aggregate".to_owned()),
        );
        self.project(std::mem::take(&mut items.pending), steps);
        Ok(items)
    }

    /// Binds an expression that repeats an item, or that is an aggregate.
    pub(super) fn part_of_projection(&mut self, written: &ast::Expr) -> Result<Option<Expr>> {
        if let ExprKind::Variable(name) = &*written.kind {
            if self.frame.variables.contains_key(name) {
                return Ok(None);
            } else if self
                .query
                .aggregates
                .as_ref()
                .is_some_and(|aggregates| aggregates.source.contains_key(name))
            {
                return Err(Error::invalid(format!(
                    "{name} stands beside an aggregate, and may differ within a group"
                ))
                .with_help("make it an item of its own, or aggregate first with WITH"));
            }
        }
        if let Some(&(_, variable)) = self.query.projected.iter().find(|(item, _)| item == written) {
            return Ok(Some(self.frame.read(variable, &written.span)));
        }
        let Some((function, is_distinct, arguments)) =
            as_aggregate(written).filter(|_| self.frame.loops == 0)
        else {
            return Ok(None);
        };
        let Some(mut aggregates) = self.query.aggregates.take() else { return Ok(None) };
        if arguments.len() != function.argument_count() && *written.kind != ExprKind::CountAll {
            return Err(Error::invalid(format!(
                "the number of arguments of this aggregate is {}",
                function.argument_count()
            )));
        }
        let projected = std::mem::take(&mut self.query.projected);
        std::mem::swap(&mut self.frame.variables, &mut aggregates.source);
        let arguments = match arguments {
            // Counting what is never null is counting rows, which reads nothing.
            [only] if function == Aggregate::Count && !is_distinct && self.is_never_null(only) => Vec::new(),
            _ => arguments.iter().map(|argument| self.bind(argument)).collect::<Result<_>>()?,
        };
        std::mem::swap(&mut self.frame.variables, &mut aggregates.source);
        let variable = self.frame.new_variable(function.gives());
        aggregates.found.push(Aggregation { slot: variable.slot, function, arguments, is_distinct });
        self.query.aggregates = Some(aggregates);
        self.query.projected = projected;
        Ok(Some(self.frame.read(variable, &written.span)))
    }

    fn is_never_null(&self, written: &ast::Expr) -> bool {
        matches!(&*written.kind, ExprKind::Variable(name) if self.frame.variables.get(name).is_some_and(|variable| variable.is_never_null))
    }

    fn project(&self, pending: Vec<(Slot, Tracked)>, steps: &mut Vec<Step>) {
        if pending.is_empty() {
            return;
        }
        let spans = Vec::from_iter(pending.iter().map(|(_, value)| value.expr.span.clone()));
        let op = Op::Project(pending.into_iter().map(|(slot, value)| (slot, value.expr)).collect());
        steps.push(self.step(op, |text| {
            format!("compute {}", spans.into_iter().map(|span| &text[span]).collect::<Vec<_>>().join(", "))
        }));
    }

    /// An item that no key reads is computed last, and so only for the rows that are left.
    fn order_and_filter(
        &mut self,
        projection: &Projection,
        items: &mut Items,
        steps: &mut Vec<Step>,
    ) -> Result<()> {
        let skip = self.row_count("SKIP", projection.skip.as_ref())?.unwrap_or(0);
        let limit = self.row_count("LIMIT", projection.limit.as_ref())?;
        let condition = projection
            .condition
            .as_ref()
            .map(|condition| self.tracked(|this| this.condition(condition)))
            .transpose()?;
        let mut keys = Vec::new();
        for (key, descends) in &projection.order {
            let key = self.tracked(|this| this.bind(key))?;
            self.project(items.pending.extract_if(.., |(slot, _)| key.reads.contains(slot)).collect(), steps);
            keys.push((key.expr, *descends));
        }
        if let Some(first) = keys.first() {
            let mut kept = Vec::from_iter(items.columns.iter().map(|(_, variable)| variable.slot));
            kept.retain(|slot| items.pending.iter().all(|(pending, _)| pending != slot));
            kept.extend(
                items.pending.iter().map(|(_, value)| value).chain(&condition).flat_map(|value| &value.reads),
            );
            kept.sort_unstable();
            kept.dedup();
            self.frame.reads.extend(&kept);
            let run = limit.and_then(|_| self.scan_in_order(first, steps));
            let limit = limit.map_or(usize::MAX, |limit| limit.saturating_add(skip));
            steps.push(self.step(Op::Sort(Sort { keys, kept, limit, run }), |_| "sort".to_owned()));
        }
        if skip > 0 || limit.is_some() {
            steps.push(self.step(Op::Page { skip, limit }, |_| "limit".to_owned()));
        }
        self.project(std::mem::take(&mut items.pending), steps);
        steps.extend(condition.map(|condition| self.filter(condition.expr)));
        Ok(())
    }

    /// The value of `SKIP` or `LIMIT`.
    fn row_count(&mut self, clause: &str, written: Option<&ast::Expr>) -> Result<Option<usize>> {
        let Some(written) = written else { return Ok(None) };
        let subqueries = self.subqueries.len();
        let value = self.tracked(|this| this.bind(written))?;
        let refusal = |what| Err(Error::invalid(format!("{clause} takes {what}")).at(written.span.clone()));
        if !value.reads.is_empty() || self.subqueries.len() > subqueries {
            return refusal("a value that no row or pattern decides");
        }
        match self
            .with_context(|context| value.expr.eval(context, &mut vec![Datum::Null; self.frame.width]))?
        {
            Datum::Int(count) if count >= 0 => Ok(Some(count as usize)),
            _ => refusal("a whole number from 0 up"),
        }
    }

    /// Has the first of `steps` scan an index, if that gives the rows in the order of `key`.
    fn scan_in_order(&mut self, (key, descends): &(Expr, bool), steps: &mut [Step]) -> Option<Slot> {
        let (Step { op: Op::Scan(Scan { node, label: Some(label), seek: seek @ None }), .. }, rest) =
            steps.split_first_mut()?
        else {
            return None;
        };
        let mut key = key;
        for step in rest.iter().rev() {
            match &step.op {
                Op::Project(items) => {
                    key = items
                        .iter()
                        .find(|(slot, _)| key.as_slot() == Some(*slot))
                        .map_or(key, |(_, value)| value)
                }
                Op::Filter(_) | Op::Expand(_) | Op::Optional(..) => {}
                _ => return None,
            }
        }
        let Kind::Property(owner, key) = &*key.kind else { return None };
        if self.query.has_many_inputs || owner.as_slot() != Some(*node) {
            return None;
        }
        self.index_on(*label, *key)?;
        let run = self.frame.new_variable(Types::INT).slot;
        *seek = Some(Seek::InOrder { key: *key, descends: *descends, run });
        Some(run)
    }
}
