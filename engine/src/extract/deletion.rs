//! Takes documents out of the database with all that was derived from them, for FORGET and for DELETE.

use clewdb_storage::{NodeRef, Transaction, View};
use foldhash::HashSet;

use super::graph::{self};
use super::sources;
use crate::base::schema;
use crate::base::stored::{CHUNKS, DOCUMENTS, StateRow, TRIALS};
use crate::documents;
use crate::job::Job;
use crate::models::cache;
use crate::{Code, Error, Result};

/// How many nodes or edges are deleted between two checks for a stop.
pub(crate) const BATCH: usize = 2048;

/// Deletes distinct nodes, and all that was derived from the documents among them. Gives how many edges they had.
pub(crate) fn delete_nodes(tx: &mut Transaction, nodes: &[NodeRef], job: &Job) -> Result<usize> {
    let documents = documents_among(tx.view(), nodes)?;
    graph::deleted::remember(tx, nodes)?;
    let mut edges = 0;
    for batch in nodes.chunks(BATCH) {
        job.check()?;
        edges += tx.delete_nodes(batch)?;
    }
    erase(tx, &documents, job)?;
    Ok(edges)
}

/// Removes these documents, whether or not their nodes are still there, and has the files erased of them.
pub(crate) fn erase(tx: &mut Transaction, ids: &[String], job: &Job) -> Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    for id in ids {
        job.check()?;
        if let Some(stored) = documents::stored(tx.view(), id)? {
            sources::delete(tx, &stored.document.source, id);
        }
    }
    graph::write(tx, Vec::new(), ids, job)?;
    cache::purge(tx, ids)?;
    erase_from_studies(tx, ids)?;
    tx.request_erasure();
    Ok(())
}

/// A trial that failed on a chunk has its id in the reason, and may quote a model's reply about it.
fn erase_from_studies(tx: &mut Transaction, ids: &[String]) -> Result<()> {
    let trials = TRIALS.scan(tx.view(), "").collect::<Result<Vec<_>, _>>()?;
    for (key, mut trial) in trials {
        if let StateRow::Failed(reason) = &mut trial.state
            && reason.contains(schema::CHUNK)
            && ids.iter().any(|id| reason.contains(&format!("{}:{id}#", schema::CHUNK)))
        {
            *reason = "it failed on a document that has since been forgotten".to_owned();
            TRIALS.put(tx, &key, &trial);
        }
    }
    Ok(())
}

/// The ids of the extracted documents among `nodes`.
pub(crate) fn documents_among(view: &View, nodes: &[NodeRef]) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    if has_documents(view)? {
        for &node in nodes {
            let id = view.head(node)?.id;
            if documents::stored(view, id)?.is_some() {
                ids.push(id.to_owned());
            }
        }
    }
    Ok(ids)
}

/// Refuses to delete a chunk without its document, which would keep the text and the facts.
pub(crate) fn check(view: &View, nodes: &[NodeRef]) -> Result<()> {
    if !has_documents(view)? {
        return Ok(());
    }
    let ids = nodes.iter().map(|&node| Ok(view.head(node)?.id)).collect::<Result<Vec<_>>>()?;
    let deleted: HashSet<&str> = ids.iter().copied().collect();
    for id in ids {
        if let Some((document, _)) = schema::chunk_place(id)
            && !deleted.contains(document)
            && CHUNKS.get(view, id)?.is_some()
        {
            let message =
                format!("{id:?} is a chunk of the document {document:?}, which would keep its text");
            return Err(Error::new(Code::Conflict, message)
                .with_help("FORGET the document, or take the text out of its source and EXTRACT again"));
        }
    }
    Ok(())
}

pub(crate) fn has_documents(view: &View) -> Result<bool> {
    Ok(DOCUMENTS.first_key_from(view, "")?.is_some())
}
