//! What a document's own node adds to its chunks: the words that it is also found by, and its links.

use clewdb_storage::{Direction, EdgeRef, Hop, NodeRef, Scored, View};

use crate::Result;
use crate::base::schema;
use crate::documents::metadata::file_stem;

/// Adds to the ascending `chunks` that hold a term the first chunk of each of the `documents` that holds it, as in an
/// alias. A document that was put by hand has no chunks, and stands for itself.
pub(super) fn credit(view: &View, chunks: &mut Vec<Scored>, documents: Vec<Scored>) -> Result<()> {
    let held = chunks.len();
    let holds =
        |chunks: &[Scored], node: NodeRef| chunks[..held].binary_search_by_key(&node, |hit| hit.node).is_ok();
    for Scored { node, score } in documents {
        let id = view.head(node)?.id;
        // Most hold it in their title, which their chunks bear too. The first is made right after its document.
        let next = NodeRef(node.0 + 1);
        if holds(chunks, next) && schema::chunk_place(view.head(next)?.id) == Some((id, 0)) {
            continue;
        }
        let node = view.find(&schema::chunk_id(id, 0))?.unwrap_or(node);
        if !holds(chunks, node) {
            chunks.push(Scored { node, score });
        }
    }
    chunks.sort_by_key(|hit| hit.node);
    Ok(())
}

/// The `links_to` edges of the document `id` in one direction.
pub(super) fn links(view: &View, id: &str, direction: Direction) -> Result<Vec<EdgeRef>> {
    let Some(kind) = view.edge_kind(schema::LINKS_TO) else { return Ok(Vec::new()) };
    let Some(document) = view.find(id)? else { return Ok(Vec::new()) };
    Ok(view
        .edges(document, Hop { direction: Some(direction), edge_kinds: Some(&[kind]), ..Hop::default() })?)
}

/// The links of the document `id` that `text` holds, each with the byte at which it does.
pub(super) fn links_in(view: &View, id: &str, text: &str) -> Result<Vec<(EdgeRef, usize)>> {
    let openings = text.match_indices("[[").chain(text.match_indices("]("));
    let addresses: Vec<(usize, String)> = openings
        .map(|(at, _)| {
            let address = text[at + 2..].split([']', ')', '|', '#', '\n']).next().unwrap_or_default();
            (at, address.replace("%20", " ").to_lowercase())
        })
        .collect();
    let mut held = Vec::new();
    if addresses.is_empty() {
        return Ok(held);
    }
    for edge in links(view, id, Direction::Out)? {
        let name = file_stem(view.head(edge.target)?.id).unwrap_or_default().to_lowercase();
        let names =
            |address: &str| address.rsplit('/').next() == Some(&name) || file_stem(address) == Some(&name);
        held.extend(addresses.iter().find(|(_, address)| names(address)).map(|&(at, _)| (edge, at)));
    }
    Ok(held)
}
