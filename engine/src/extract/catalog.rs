//! Listing documents, and forgetting them.

use std::collections::BTreeSet;
use std::path::Path;

use clewdb_storage::{Store, View};

use super::graph::{self, Stored};
use super::sources;
use crate::job::Job;
use crate::models::cache;
use crate::{Code, Error, Output, Result};

/// `SHOW DOCUMENTS`.
pub(crate) fn show(view: &View, job: &Job) -> Result<Output> {
    let row = |stored: Result<Stored>| {
        job.check()?;
        let Stored { document, chunks, failed, .. } = stored?;
        let source = Some(document.source).filter(|source| !source.is_empty());
        Ok(vec![
            document.id.into(),
            document.title.into(),
            source.into(),
            chunks.into(),
            document.text.len().into(),
            failed.into(),
        ])
    };
    Ok(Output::table(
        ["id", "title", "source", "chunks", "bytes", "failed_chunks"],
        graph::all_stored(view).map(row).collect::<Result<_>>()?,
    ))
}

/// The stored document `id`.
pub(super) fn find(view: &View, id: &str) -> Result<Stored> {
    if let Some(stored) = graph::stored(view, id)? {
        return Ok(stored);
    }
    let known = graph::all_stored(view).take(10_000).map(|stored| Ok(stored?.document.id));
    let known = known.collect::<Result<Vec<_>>>()?;
    let error = Error::new(Code::UnknownDocument, format!("there is no document {id:?}"));
    Err(error.suggest(id, known.iter().map(String::as_str), "SHOW DOCUMENTS lists them all"))
}

/// `FORGET`: removes the documents in one commit.
pub(crate) fn forget(store: &Store, ids: &[String], job: &Job) -> Result<Output> {
    remove(store, job, |view| {
        let held = |id: &String| match graph::stored(view, id)? {
            None if cache::knows(view, id)? => Ok((String::new(), id.clone())),
            stored => Ok((stored.map_or_else(|| find(view, id), Ok)?.document.source, id.clone())),
        };
        BTreeSet::from_iter(ids).into_iter().map(held).collect()
    })
}

/// `FORGET SOURCE`: removes all the documents of the source with this name or path, in one commit.
pub(crate) fn forget_source(store: &Store, source: &str, job: &Job) -> Result<Output> {
    remove(store, job, |view| {
        for name in
            [source.to_owned(), sources::of_path(Path::new(source))].iter().filter(|name| !name.is_empty())
        {
            let documents = sources::documents(view, name)?;
            if !documents.is_empty() {
                return Ok(documents.into_iter().map(|(id, _)| (name.clone(), id)).collect());
            }
        }
        let error = Error::new(Code::UnknownDocument, format!("there is no source {source:?}"));
        Err(error.suggest(
            source,
            sources::all(view)?.iter().map(String::as_str),
            "SHOW DOCUMENTS gives each document's source",
        ))
    })
}

fn remove(
    store: &Store,
    job: &Job,
    choose: impl FnOnce(&View) -> Result<Vec<(String, String)>>,
) -> Result<Output> {
    // There is nothing to forget in a database that does not exist, so none is created.
    store.view()?;
    let mut transaction = store.begin()?;
    let chosen = choose(transaction.view())?;
    job.progress("forgetting documents", 0, Some(chosen.len() as u64))?;
    chosen.iter().for_each(|(source, id)| sources::delete(&mut transaction, source, id));
    let ids: Vec<String> = chosen.into_iter().map(|(_, id)| id).collect();
    graph::write(&mut transaction, Vec::new(), &ids)?;
    cache::purge(&mut transaction, &ids)?;
    job.check()?;
    transaction.commit()?;
    Ok(Output::counts([("removed", ids.len())]))
}
