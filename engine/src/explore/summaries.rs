//! A chunk matches a question as well as the better of its own text and its summary.

use clewdb_storage::{NodeKind, Scored, View};

use crate::Result;
use crate::base::schema;

/// Raises the scores of `chunks` to those that `score` gives the summaries, if the graph has any. They are then in
/// node order.
pub(crate) fn credit(
    view: &View,
    chunks: &mut Vec<Scored>,
    score: impl FnOnce(NodeKind) -> Result<Vec<Scored>>,
) -> Result<()> {
    let Some(kind) = view.node_kind(schema::SUMMARY) else { return Ok(()) };
    for Scored { node, score } in score(kind)? {
        if let Some(chunk) = schema::summarised(view.head(node)?.id) {
            chunks.extend(view.find(&chunk)?.map(|node| Scored { node, score }));
        }
    }
    chunks.sort_by(|a, b| a.node.cmp(&b.node).then(b.score.total_cmp(&a.score)));
    chunks.dedup_by_key(|hit| hit.node);
    Ok(())
}
