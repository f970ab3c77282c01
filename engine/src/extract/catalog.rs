//! Listing documents and their sources, and forgetting them.

use std::collections::BTreeSet;
use std::path::Path;

use clewdb_storage::{Store, Transaction, View};

use super::forgotten::Forgotten;
use super::{deletion, sources};
use crate::base::stored::{LAST_READS, SOURCE_OPTIONS, SOURCE_PATHS};
use crate::documents;
use crate::documents::Stored;
use crate::job::Job;
use crate::models::cache;
use crate::{Code, Error, Output, Properties, Result};
use jiff::Timestamp;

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

/// `SHOW SOURCES`. A source that only an earlier release has read has no time.
pub(crate) fn show_sources(view: &View, job: &Job) -> Result<Output> {
    let mut rows = Vec::new();
    for source in sources::all(view)? {
        job.check()?;
        let documents = sources::documents(view, &source)?.len();
        let last_read = LAST_READS.get(view, &source)?.and_then(|second| Timestamp::from_second(second).ok());
        let name = Some(source).filter(|source| !source.is_empty());
        rows.push(vec![name.into(), documents.into(), last_read.map(|time| time.to_string()).into()]);
    }
    Ok(Output::table(["source", "documents", "last_read"], rows))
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
                SOURCE_PATHS.delete(tx, &name);
                LAST_READS.delete(tx, &name);
                Forgotten::take(tx, &name)?;
                return Ok(sources::documents(tx.view(), &name)?.into_iter().map(|(id, _)| id).collect());
            }
        }
        let error = Error::new(Code::UnknownDocument, format!("there is no source {source:?}"));
        Err(error.suggest(
            source,
            sources::all(tx.view())?.iter().map(String::as_str),
            "SHOW SOURCES lists them all",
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
    deletion::erase(&mut transaction, &ids, job)?;
    job.stoppable(|go_on| transaction.settle(go_on))?;
    transaction.commit()?;
    let output = Output::counts([("removed", ids.len())]);
    if !store.is_dry_run() || ids.is_empty() {
        return Ok(output);
    }
    let changes: Properties = ids.into_iter().map(|id| (id, "removed".into())).collect();
    Ok(output.with("would_change", changes))
}
