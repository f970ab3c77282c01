//! Listing documents, and forgetting them.

use std::collections::BTreeSet;
use std::path::Path;

use clewdb_storage::{Store, Transaction, View};

use crate::documents;
use super::forgotten::Forgotten;
use crate::documents::Stored;
use super::{deletion, sources};
use crate::job::Job;
use crate::models::cache;
use crate::base::stored::SOURCE_OPTIONS;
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
        documents::all_stored(view).map(row).collect::<Result<_>>()?,
    ))
}

/// `FORGET`: erases the documents in one commit, and has their sources remember that.
pub(crate) fn forget(store: &Store, ids: &[String], job: &Job) -> Result<Output> {
    erase(store, job, |tx| {
        let ids = BTreeSet::from_iter(ids);
        for id in &ids {
            job.check()?;
            // A run that was stopped may have cached replies about a document that it never committed.
            if documents::stored(tx.view(), id)?.is_none() && cache::knows(tx.view(), id)? {
                continue;
            }
            let document = documents::find(tx.view(), id)?.document;
            if !document.source.is_empty() {
                Forgotten::add(tx, &document)?;
            }
        }
        Ok(ids.into_iter().cloned().collect())
    })
}

/// `FORGET SOURCE`: erases the source with this name or path, its documents and all that it remembers, in one commit.
pub(crate) fn forget_source(store: &Store, source: &str, job: &Job) -> Result<Output> {
    erase(store, job, |tx| {
        for name in [source.to_owned(), sources::of_path(Path::new(source))] {
            if !name.is_empty() && sources::exists(tx.view(), &name)? {
                SOURCE_OPTIONS.delete(tx, &name);
                Forgotten::take(tx, &name)?;
                return Ok(sources::documents(tx.view(), &name)?.into_iter().map(|(id, _)| id).collect());
            }
        }
        let error = Error::new(Code::UnknownDocument, format!("there is no source {source:?}"));
        Err(error.suggest(
            source,
            sources::all(tx.view())?.iter().map(String::as_str),
            "SHOW DOCUMENTS gives each document's source",
        ))
    })
}

fn erase(
    store: &Store,
    job: &Job,
    choose: impl FnOnce(&mut Transaction) -> Result<Vec<String>>,
) -> Result<Output> {
    // There is nothing to forget in a database that does not exist, so none is created.
    store.view()?;
    let mut transaction = store.begin()?;
    let ids = choose(&mut transaction)?;
    job.progress("forgetting documents", 0, Some(ids.len() as u64))?;
    deletion::erase(&mut transaction, &ids)?;
    job.check()?;
    transaction.commit()?;
    Ok(Output::counts([("removed", ids.len())]))
}
