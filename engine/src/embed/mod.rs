//! Meaning, beside words: [`fill`] gives nodes their vectors, and a [`Query`] compares a text with them.

mod fill;
mod query;

use clewdb_storage::{Node, NodeKind, View};

pub(crate) use self::fill::{SharedVectors, fill, prepare, renew};
pub(crate) use self::query::Query;
use crate::Result;
use crate::base::schema;
use crate::settings::{Ranking, Retriever, Settings};
use crate::text::address::without_addresses;

/// Whether `settings` compare documents and entities with the question. EXPLORE reaches them through their chunks,
/// and there are several for each chunk, so they are otherwise not embedded.
pub(crate) fn needs_entities(settings: &Settings) -> bool {
    settings.search.ranking != Ranking::Lexical || settings.answer.retriever == Retriever::Triplets
}

/// The types of node that need a vector under `settings`; None for all.
fn needed_kinds(view: &View, settings: &Settings) -> Result<Option<Vec<NodeKind>>> {
    let chunks = view.node_kind(schema::CHUNK).map_or(Ok(0), |chunk| view.node_count(chunk))?;
    if chunks == 0 || needs_entities(settings) {
        return Ok(None);
    }
    let needed = view.node_kinds().filter(|(_, name)| ![schema::DOCUMENT, schema::ENTITY].contains(name));
    Ok(Some(needed.map(|(kind, _)| kind).collect()))
}

/// What is embedded of a node. Web addresses take many of a model's tokens, and blur the meaning of the rest.
fn wording(node: &Node) -> String {
    if node.text.is_empty() {
        node.name.clone()
    } else {
        format!("{}\n{}", node.name, without_addresses(&node.text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn web_addresses_are_not_embedded() {
        let node = Node::new("n")
            .with_text("See [the map](https://isles.example/a?b=1), or http://b.example today.");
        assert_eq!(wording(&node), "n\nSee [the map](), or  today.");
    }
}
