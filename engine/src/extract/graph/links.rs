//! Keeps a `links_to` edge for each link between two documents, whichever of them came first.
//!
//! A document is filed under the addresses that it links to, and a note under its name. So the edges of one document
//! follow from a few lookups.

use std::collections::BTreeSet;

use clewdb_storage::{EdgeRef, Properties, Table, Transaction, View};

use crate::Result;
use crate::base::schema;
use crate::base::stored::key;
use crate::base::stored::{BACKLINKS, LINKS, LinkRow, NOTES};
use crate::documents::Document;
use crate::documents::links::{Link, note_name, resolve};

/// Removes the rows of stored documents, and the edges of links from and to them. An edge that a user has given
/// properties stays.
pub(super) fn remove(tx: &mut Transaction, documents: &[&Document]) -> Result<()> {
    let mut bare = Vec::new();
    for edge in edges(tx, documents)? {
        let view = tx.view();
        if view.has_edge(edge)? && super::additions::all_properties(view, edge)? == [Properties::new()] {
            bare.push(edge);
        }
    }
    tx.delete_edges(&bare)?;
    for Document { id, links, .. } in documents {
        if !links.is_empty() {
            LINKS.delete(tx, id);
        }
        for address in addresses_in(id, links) {
            BACKLINKS.delete(tx, &key(&address, id));
        }
        if let Some(name) = note_name(id) {
            NOTES.delete(tx, &key(&name, id));
        }
    }
    Ok(())
}

/// Files documents whose nodes have been written, and adds the edges from and to them.
pub(super) fn add(tx: &mut Transaction, documents: &[&Document]) -> Result<()> {
    let row = |link: &Link| match link {
        Link::Path(path) => LinkRow::Path(path.clone()),
        Link::Note(name) => LinkRow::Note(name.clone()),
    };
    for Document { id, links, .. } in documents {
        if !links.is_empty() {
            LINKS.put(tx, id, &links.iter().map(row).collect());
        }
        for address in addresses_in(id, links) {
            BACKLINKS.put(tx, &key(&address, id), &());
        }
        if let Some(name) = note_name(id) {
            NOTES.put(tx, &key(&name, id), &());
        }
    }
    let edges = edges(tx, documents)?;
    tx.add_edges(&edges)?;
    Ok(())
}

/// The edges that the filed links from and to `documents` stand for.
fn edges(tx: &mut Transaction, documents: &[&Document]) -> Result<Vec<EdgeRef>> {
    let view = tx.view();
    if BACKLINKS.first_key_from(view, "")?.is_none() {
        return Ok(Vec::new());
    }
    let mut pairs = BTreeSet::new();
    for Document { id, links, .. } in documents {
        for link in links {
            let targets = match link {
                Link::Path(path) => Vec::from_iter(resolve(id, path)),
                Link::Note(name) => filed_under(view, &NOTES, name)?,
            };
            pairs.extend(targets.into_iter().map(|target| (id.clone(), target)));
        }
        for address in [path_address(id)].into_iter().chain(note_name(id).as_deref().map(note_address)) {
            pairs.extend(
                filed_under(view, &BACKLINKS, &address)?.into_iter().map(|source| (source, id.clone())),
            );
        }
    }
    let mut ends = Vec::new();
    for (source, target) in pairs.iter().filter(|(source, target)| source != target) {
        let Some((source, target)) = view.find(source)?.zip(view.find(target)?) else { continue };
        if view.node_kind_name(view.head(target)?.kind) == schema::DOCUMENT {
            ends.push((source, target));
        }
    }
    if ends.is_empty() {
        return Ok(Vec::new());
    }
    let kind = tx.edge_kind(schema::LINKS_TO)?;
    Ok(ends.into_iter().map(|(source, target)| EdgeRef { source, kind, target }).collect())
}

fn addresses_in(id: &str, links: &BTreeSet<Link>) -> Vec<String> {
    let address = |link: &Link| match link {
        Link::Path(path) => resolve(id, path).as_deref().map(path_address),
        Link::Note(name) => Some(note_address(name)),
    };
    links.iter().filter_map(address).collect()
}

fn path_address(id: &str) -> String {
    format!("p{id}")
}

fn note_address(name: &str) -> String {
    format!("n{name}")
}

fn filed_under(view: &View, table: &Table<()>, heading: &str) -> Result<Vec<String>> {
    let prefix = key(heading, "");
    table.scan(view, &prefix).map(|row| Ok(row?.0[prefix.len()..].to_owned())).collect()
}
