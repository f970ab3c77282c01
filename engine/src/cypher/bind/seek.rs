//! Finds the condition by which a node is best looked up.

use clewdb_query::cypher::Operator;
use clewdb_storage::PropertyIndex;

use super::pattern::PatternGraph;
use super::{Planner, Tracked};
use crate::cypher::plan::Seek;
use crate::expr::{Expr, Key, Kind, Label, Slot, Types};

/// A seek for one node, and the slots that it needs.
pub(super) struct Offer {
    pub seek: Seek,
    pub needs: Vec<Slot>,
    /// Whether it finds at most a node or two, without an index.
    pub is_direct: bool,
}

impl Planner<'_> {
    pub(super) fn index_on(&self, label: Label, key: Key) -> Option<&PropertyIndex> {
        let names = &self.frame.names;
        self.scope.view.index_on(self.scope.view.node_kind(names.of_label(label))?, names.of_key(key))
    }

    /// The seeks that could find the node at `place`, the best first.
    pub(super) fn offers(&self, graph: &PatternGraph<'_>, place: usize) -> Vec<Offer> {
        let node = &graph.nodes[place];
        let mut offers = Vec::<Offer>::new();
        for edge in graph.edges.iter().filter(|edge| edge.ends.contains(&place)) {
            offers.extend(edge.same_as.map(|slot| Offer {
                seek: Seek::Ends(slot),
                needs: Vec::new(),
                is_direct: true,
            }));
        }
        for offer in graph.conditions.iter().filter_map(|condition| self.offer(condition, node.slot)) {
            if !offers.iter_mut().any(|earlier| join_bounds(earlier, &offer)) {
                offers.push(offer);
            }
        }
        offers.sort_by_key(|offer| match &offer.seek {
            _ if offer.is_direct => 0,
            Seek::Ids(_) => 1,
            Seek::OneOf(key, _) if &**self.frame.names.of_key(*key) == "id" => 1,
            seek => {
                let is_indexed =
                    node.label.zip(key_of(seek)).and_then(|(label, key)| self.index_on(label, key)).is_some();
                2 + usize::from(!matches!(seek, Seek::OneOf(..))) + 2 * usize::from(!is_indexed)
            }
        });
        offers
    }

    fn offer(&self, condition: &Tracked, node: Slot) -> Option<Offer> {
        use Operator::*;
        let Kind::Binary(left, operator, right) = &*condition.expr.kind else { return None };
        let needs = Vec::from_iter(condition.reads.iter().copied().filter(|&slot| slot != node));
        if condition.is_random || needs.len() + 1 != condition.reads.len() {
            return None;
        }
        // The property that is tested, or none for `id(n)`.
        let tested = |side: &Expr| match &*side.kind {
            Kind::Property(owner, key) if owner.as_slot() == Some(node) => Some(Some(*key)),
            Kind::Call(function, arguments) if matches!(function.name, "id" | "elementId") => {
                (arguments[0].as_slot() == Some(node)).then_some(None)
            }
            _ => None,
        };
        let (key, operator, value) = match (tested(left), *operator, tested(right)) {
            (Some(key), operator, _) => (key, operator, right.clone()),
            (_, Equal, Some(key)) => (key, Equal, left.clone()),
            (_, Less | LessOrEqual, Some(key)) => (key, Greater, left.clone()),
            (_, Greater | GreaterOrEqual, Some(key)) => (key, Less, left.clone()),
            _ => return None,
        };
        let listed = |value: Expr| Expr::new(Kind::List(vec![value]), Types::LIST, &condition.expr.span);
        let is_direct = operator == Equal && key.is_none_or(|key| &**self.frame.names.of_key(key) == "id");
        let seek = match (key, operator) {
            (None, Equal) => Seek::Ids(listed(value)),
            (None, In) => Seek::Ids(value),
            (Some(key), Equal) => Seek::OneOf(key, listed(value)),
            (Some(key), In) => Seek::OneOf(key, value),
            (Some(key), Greater | GreaterOrEqual) => Seek::Between(key, Some(value), None),
            (Some(key), Less | LessOrEqual) => Seek::Between(key, None, Some(value)),
            (Some(key), StartsWith) => Seek::Prefix(key, value),
            _ => return None,
        };
        Some(Offer { seek, needs, is_direct })
    }

    /// How `EXPLAIN` says that nodes are found.
    pub(super) fn describe_seek(&self, label: Option<Label>, seek: Option<&Seek>) -> String {
        let Some(seek) = seek else { return String::new() };
        let Some(key) = key_of(seek) else {
            return if matches!(seek, Seek::Ends(_)) { " at the ends of an edge" } else { " by id" }
                .to_owned();
        };
        match (label.and_then(|label| self.index_on(label, key)), &**self.frame.names.of_key(key)) {
            (Some(index), _) => format!(" by the index {}", index.name),
            (None, "id") if matches!(seek, Seek::OneOf(..)) => " by id".to_owned(),
            (None, name) => format!(" by {name}, with no index"),
        }
    }
}

pub(super) fn key_of(seek: &Seek) -> Option<Key> {
    match seek {
        Seek::OneOf(key, _) | Seek::Between(key, ..) | Seek::Prefix(key, _) | Seek::InOrder { key, .. } => {
            Some(*key)
        }
        Seek::Ends(_) | Seek::Ids(_) => None,
    }
}

/// Makes one range of a lower and an upper bound on the same property.
fn join_bounds(earlier: &mut Offer, later: &Offer) -> bool {
    let (Seek::Between(key, low, high), Seek::Between(other, later_low, later_high)) =
        (&mut earlier.seek, &later.seek)
    else {
        return false;
    };
    if key != other || earlier.needs != later.needs {
        return false;
    }
    *low = low.take().or_else(|| later_low.clone());
    *high = high.take().or_else(|| later_high.clone());
    true
}
