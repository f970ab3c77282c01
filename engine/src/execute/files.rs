//! The statements that move a graph or documents between files and the database.

use std::path::PathBuf;

use clewdb_query::{Arg, Assignment};
use clewdb_storage::Store;

use super::Execution;
use crate::extract::share::Share;
use crate::extract::{self, StatementSettings, catalog, sync};
use crate::formats::import;
use crate::settings::{Setting, Settings};
use crate::{Output, Result, WatchedFolder};

impl Execution<'_> {
    /// The store and the settings for a `statement` that makes its own commits.
    fn loading(&self, statement: &str, with: &[Assignment]) -> Result<(&Store, Settings)> {
        let (store, settings) = self.session.outside_transaction(statement)?;
        Ok((store, self.binder.settings(settings, with)?))
    }

    pub(super) fn paths(&self, paths: &[Arg]) -> Result<Vec<PathBuf>> {
        self.binder.each(paths, |path| Ok(path.into()))
    }

    pub(super) fn import(&self, [graphs, nodes, edges]: [&[Arg]; 3], with: &[Assignment]) -> Result<Output> {
        let (store, settings) = self.loading("IMPORT", with)?;
        let files = import::Files {
            graphs: self.paths(graphs)?,
            nodes: self.paths(nodes)?,
            edges: self.paths(edges)?,
        };
        let run = || import::import(store, &files, &settings.files, self.job);
        if settings.run.dry_run { run() } else { self.embedding(store, &settings, run) }
    }

    fn extracting(
        &self,
        with: &[Assignment],
        run: impl FnOnce(&Store, StatementSettings<'_>) -> Result<Output>,
    ) -> Result<Output> {
        let (store, settings) = self.loading("EXTRACT", with)?;
        let named = with
            .iter()
            .map(|assignment| Setting::named(&assignment.name.value))
            .collect::<Result<Vec<_>>>()?;
        let run = || run(store, StatementSettings { values: &settings, named: &named });
        if settings.run.dry_run { run() } else { self.embedding(store, &settings, run) }
    }

    pub(super) fn extract(
        &self,
        paths: &[Arg],
        name: Option<&Arg>,
        map: Option<&Arg>,
        with: &[Assignment],
    ) -> Result<Output> {
        let name = name.map(|name| self.binder.string(name)).transpose()?;
        let properties = map.map(|map| self.binder.map(Some(map))).transpose()?;
        let paths = self.paths(paths)?;
        self.extracting(with, |store, settings| {
            let request = sync::Request {
                paths,
                name,
                properties,
                share: Share::of(&settings.values.run)?,
                is_watched: false,
            };
            sync::extract(store, &request, settings, self.runtime())
        })
    }

    pub fn catch_up(&self, folder: &mut WatchedFolder) -> Result<Output> {
        self.may_use_files("EXTRACT FROM")?;
        self.job.limit_time(self.session.current_settings()?.run.time_limit);
        self.extracting(&[], |store, settings| sync::catch_up(store, folder, settings, self.runtime()))
    }

    pub(super) fn extract_text(
        &self,
        text: &Arg,
        id: &Arg,
        map: Option<&Arg>,
        with: &[Assignment],
    ) -> Result<Output> {
        let document =
            extract::inline(&self.binder.string(id)?, &self.binder.string(text)?, self.binder.map(map)?)?;
        self.extracting(with, |store, settings| sync::extract_text(store, document, settings, self.runtime()))
    }

    pub(super) fn extract_documents(&self, documents: &[Arg], with: &[Assignment]) -> Result<Output> {
        let ids = self.binder.each(documents, |id| Ok(id.to_owned()))?;
        let ids = (!documents.is_empty()).then_some(ids);
        self.extracting(with, |store, settings| sync::extract_kept(store, ids, settings, self.runtime()))
    }

    pub(super) fn forget(&self, documents: &[Arg], with: &[Assignment]) -> Result<Output> {
        let (store, _) = self.loading("FORGET", with)?;
        catalog::forget(store, &self.binder.each(documents, |id| Ok(id.to_owned()))?, self.job)
            .inspect(|_| self.embed_written())
    }

    pub(super) fn forget_source(&self, source: &Arg, with: &[Assignment]) -> Result<Output> {
        let (store, _) = self.loading("FORGET", with)?;
        catalog::forget_source(store, &self.binder.string(source)?, self.job)
            .inspect(|_| self.embed_written())
    }
}
