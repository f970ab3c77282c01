//! In an ontology, a node also matches the words of what it is a kind of: a cataract is an "eye" problem.

use std::collections::hash_map::Entry;

use clewdb_storage::{Direction, Hop, NodeKind, NodeRef};
use foldhash::HashMap;

use super::context::Context;
use super::vocabulary::is_hierarchy;
use crate::Result;

/// What a word of an ancestor counts for, beside one of the node's own.
const INHERITED: f32 = 0.8;
/// How many levels up are read.
const LEVELS: usize = 6;
/// A larger set is ranked by its nodes' own words.
const MAX_NODES: usize = 200;

/// Adds to the `scores` of `nodes` for the `terms` that only their ancestors hold.
pub(super) fn inherit(
    context: &Context<'_>,
    terms: &[usize],
    kind: NodeKind,
    nodes: &[NodeRef],
    scores: &mut [f32],
) -> Result<()> {
    let Context { scope, holders, .. } = context;
    let steps = context.schema.steps(kind).iter().filter(|step| step.run.direction == Direction::Out);
    let edge_kinds =
        steps.map(|step| step.run.kind).filter(|&edge| is_hierarchy(scope.view.edge_kind_name(edge)));
    let edge_kinds = Vec::from_iter(edge_kinds);
    let terms = Vec::from_iter(terms.iter().copied().filter(|&term| !holders.nodes(term, kind).is_empty()));
    if edge_kinds.is_empty() || terms.is_empty() || !(2..=MAX_NODES).contains(&nodes.len()) {
        return Ok(());
    }
    let upward =
        Hop { direction: Some(Direction::Out), edge_kinds: Some(&edge_kinds), node_kinds: Some(&[kind]) };
    let mut parents = HashMap::<NodeRef, Vec<NodeRef>>::default();
    for (&node, score) in nodes.iter().zip(scores) {
        scope.job.check()?;
        let mut missing =
            Vec::from_iter(terms.iter().copied().filter(|&term| !holders.holds(term, kind, node)));
        let mut level = vec![node];
        for _ in 0..LEVELS {
            let mut above = Vec::new();
            for child in level {
                if let Entry::Vacant(unknown) = parents.entry(child) {
                    unknown.insert(scope.view.neighbors(child, upward)?);
                }
                above.extend(&parents[&child]);
            }
            above.sort_unstable();
            above.dedup();
            let is_held =
                |term: &mut usize| above.iter().any(|&ancestor| holders.holds(*term, kind, ancestor));
            *score += INHERITED * holders.rarity_of(missing.extract_if(.., is_held));
            level = above;
        }
    }
    Ok(())
}
