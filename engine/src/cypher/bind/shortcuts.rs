//! Spares a finished plan the work whose result nothing reads.

use clewdb_query::cypher::SubqueryKind;

use crate::cypher::plan::{Aggregation, Op, Plan, Search, Step};
use crate::expr::Slot;
use crate::expr::aggregate::Aggregate;

struct Shortcuts {
    is_read: Vec<bool>,
    /// Whether the query draws random values, so that even equal rows may fare differently.
    is_random: bool,
}

pub(super) fn apply(plan: &mut Plan, reads: &[Slot], is_random: bool) {
    let mut shortcuts = Shortcuts { is_read: vec![false; plan.width], is_random };
    for &slot in reads {
        shortcuts.is_read[slot] = true;
    }
    let subqueries = plan.subqueries.iter_mut().map(|(kind, body)| (Some(*kind), body));
    for (kind, body) in subqueries.chain([(None, &mut plan.body)]) {
        for side in &mut body.sides {
            for (steps, _) in &mut side.writes {
                shortcuts.shorten(steps, true);
            }
            shortcuts.shorten(&mut side.steps, !body.is_distinct && kind != Some(SubqueryKind::Exists));
            if kind == Some(SubqueryKind::Count) && !body.is_distinct {
                side.weight = shortcuts.count_last(&mut side.steps);
            }
        }
    }
}

impl Shortcuts {
    /// `repeats_matter` says whether whoever takes the rows of `steps` can tell a repeated row from a single one.
    fn shorten(&self, mut steps: &mut [Step], mut repeats_matter: bool) {
        while let Some((last, before)) = steps.split_last_mut() {
            match &mut last.op {
                Op::Paths(paths) => {
                    paths.lists_edges = self.is_read[paths.follow.edge];
                    // A search by breadth finds each node by a shortest path, which a least length could rule out.
                    let only_ends_matter =
                        !paths.lists_edges && !repeats_matter && !self.is_random && paths.fewest <= 1;
                    if only_ends_matter && matches!(paths.search, Search::EveryPath) {
                        paths.search = Search::EveryEnd;
                    }
                }
                Op::Optional(inner, _) => self.shorten(inner, repeats_matter),
                Op::Distinct(_) => repeats_matter = false,
                Op::Group(grouping) => {
                    let ignores_repeats = |one: &Aggregation| {
                        one.is_distinct || matches!(one.function, Aggregate::Min | Aggregate::Max)
                    };
                    repeats_matter = !grouping.aggregations.iter().all(ignores_repeats);
                    if !self.is_random && grouping.aggregations.iter().all(|one| one.arguments.is_empty()) {
                        grouping.weight = self.count_last(before);
                    }
                }
                Op::Page { .. } => repeats_matter = true,
                Op::Scan(_)
                | Op::Expand(_)
                | Op::Filter(_)
                | Op::Project(_)
                | Op::Unwind(..)
                | Op::Sort(_) => {}
            }
            steps = before;
        }
    }

    /// Has the last step count its edges, if nothing reads them. Gives the slot of that count.
    fn count_last(&self, steps: &mut [Step]) -> Option<Slot> {
        let Op::Expand(expand) = &mut steps.last_mut()?.op else { return None };
        expand.counts = !self.is_read[expand.follow.edge] && !self.is_read[expand.follow.to];
        expand.counts.then_some(expand.follow.to)
    }
}
