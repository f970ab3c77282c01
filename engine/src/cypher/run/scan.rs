//! Finds the nodes that a pattern starts from.

use std::sync::Arc;

use clewdb_storage::{NodeKind, NodeRef, ValueClass};

use super::{Flow, Sink, Stop};
use crate::Result;
use crate::cypher::plan::{Scan, Seek};
use crate::expr::{Context, Datum, Expr, Key, Probe, Slot, Types};

impl Scan {
    pub(super) fn run(&self, context: &Context<'_>, row: &mut [Datum], sink: Sink<'_>) -> Flow {
        if let Some(Seek::InOrder { key, descends, run }) = self.seek {
            return self.run_in_order(key, descends, run, context, row, sink);
        }
        for &node in self.nodes(context, row)?.iter() {
            context.tick(1)?;
            row[self.node] = Datum::Node(node);
            sink(row)?;
        }
        Ok(())
    }

    /// The label's number, or `Some(None)` if there is no label. None if the graph lacks it.
    fn kind(&self, context: &Context<'_>) -> Option<Option<NodeKind>> {
        self.label.map_or(Some(None), |label| Some(Some(context.graph.label(label)?.kind)))
    }

    pub(in crate::cypher) fn nodes(
        &self,
        context: &Context<'_>,
        row: &mut [Datum],
    ) -> Result<Arc<Vec<NodeRef>>> {
        let Some(label) = self.kind(context) else { return Ok(Arc::default()) };
        let nodes = match &self.seek {
            None | Some(Seek::InOrder { .. }) => return context.members(label),
            Some(Seek::Ends(edge)) => {
                let Some(edge) = row[*edge].as_edge().filter(|&edge| context.graph.check_edge(edge).is_ok())
                else {
                    return Ok(Arc::default());
                };
                let mut ends = vec![edge.pair.source, edge.pair.target];
                ends.dedup();
                context.having_label(label, ends)?
            }
            Some(Seek::Ids(ids)) => context.with_ids(label, list(ids, context, row)?.items())?,
            Some(Seek::OneOf(key, values)) => {
                context.candidates(label, *key, &Probe::OneOf(list(values, context, row)?.items()))?
            }
            Some(Seek::Between(key, low, high)) => {
                let mut bound =
                    |bound: &Option<Expr>| bound.as_ref().map(|bound| bound.eval(context, row)).transpose();
                context.candidates(
                    label,
                    *key,
                    &Probe::Between(bound(low)?.as_ref(), bound(high)?.as_ref()),
                )?
            }
            Some(Seek::Prefix(key, prefix)) => {
                let low = prefix.eval(context, row)?;
                let Some(text) = low.as_str() else { return Ok(Arc::default()) };
                context.candidates(label, *key, &Probe::Between(Some(&low), past(text).as_ref()))?
            }
        };
        Ok(nodes.into())
    }

    fn run_in_order(
        &self,
        key: Key,
        descends: bool,
        run: Slot,
        context: &Context<'_>,
        row: &mut [Datum],
        sink: Sink<'_>,
    ) -> Flow {
        use ValueClass::*;
        let view = context.graph.view;
        let index = self
            .kind(context)
            .flatten()
            .and_then(|label| view.index_on(label, context.graph.names.of_key(key)));
        let Some(index) = index else { return Ok(()) };
        let classes = if descends {
            [Unsure, Missing, Number, Bool, String, Nested]
        } else {
            [Unsure, Nested, String, Bool, Number, Missing]
        };
        let mut runs = 0;
        for class in classes {
            view.indexed_in_order(index, class, descends, |node, differs| {
                context.tick(1)?;
                runs += i64::from(differs && class != Unsure);
                row[run] = Datum::Int(runs);
                row[self.node] = Datum::Node(node);
                sink(row)?;
                Ok::<_, Stop>(true)
            })?;
        }
        Ok(())
    }
}

fn list(expression: &Expr, context: &Context<'_>, row: &mut [Datum]) -> Result<Datum> {
    match expression.eval(context, row)? {
        other if !other.types().overlaps(Types::LIST) => {
            Err(Types::LIST.mismatch("IN", other.types()).at(expression.span.clone()))
        }
        list => Ok(list),
    }
}

/// A text that comes after all that start with `prefix`.
fn past(prefix: &str) -> Option<Datum> {
    let (at, last) = prefix.char_indices().next_back()?;
    Some(format!("{}{}", &prefix[..at], (last..=char::MAX).nth(1)?).into())
}
