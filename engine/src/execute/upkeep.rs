//! CHECK, BACKUP and COMPACT.

use std::path::Path;

use clewdb_query::Assignment;
use clewdb_storage::Store;

use super::Execution;
use crate::models::cache;
use crate::settings::{self, Settings};
use crate::{Code, Error, Output, Result, Schema};

impl Execution<'_> {
    /// Reports progress for one in every so many calls, and says whether to go on.
    fn pulse(&self, task: &'static str) -> impl FnMut(u64) -> bool {
        let mut calls = 0u32;
        move |done| {
            calls = calls.wrapping_add(1);
            !calls.is_multiple_of(1024) || self.job.progress(task, done, None).is_ok()
        }
    }

    /// Runs a statement on each scope as well. A restricted handle leaves them alone, as an error could quote one.
    fn in_each_scope(&self, run: impl Fn(&Execution<'_>) -> Result<Output>) -> Result<()> {
        if self.binder.is_restricted {
            return Ok(());
        }
        for store in self.session.store.scopes()? {
            self.job.check()?;
            let session = self.session.of(store?);
            run(&Execution { session: &session, ..*self }).map_err(|error| {
                let message = format!("in {}: {}", session.store.path().display(), error.message());
                error.help().into_iter().fold(Error::new(error.code(), message), Error::with_help)
            })?;
        }
        Ok(())
    }

    pub fn check(&self) -> Result<Output> {
        let view = self.session.outside_transaction("CHECK")?.0.view_from_disk()?;
        view.check(self.pulse("checking keys"))?;
        crate::extract::graph::check(&view, self.job)?;
        crate::explore::learned::check(&view)?;
        self.in_each_scope(|scope| scope.check())?;
        let Schema { nodes, edges, .. } = Schema::of(&view)?;
        let counts =
            [nodes.iter().map(|one| one.count).sum::<usize>(), edges.iter().map(|one| one.count).sum()];
        Ok(Output::table(
            ["status", "nodes", "edges"],
            vec![vec!["ok".into(), counts[0].into(), counts[1].into()]],
        ))
    }

    pub fn backup(&self, target: &Path) -> Result<Output> {
        let view = self.session.outside_transaction("BACKUP")?.0.view()?;
        if target.exists() && !target.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            let error = Error::new(
                Code::Conflict,
                format!("{} exists, and is not an empty folder", target.display()),
            );
            return Err(error.with_help("name a new folder: a backup replaces nothing"));
        }
        self.session.store.backup(target, self.pulse("copying bytes"))?;
        if let Some(root) = self.session.root_view()? {
            // The copy of a scope stands alone, so it keeps the settings that it has inherited.
            let copy = Store::open(target, false)?;
            let mut transaction = copy.begin()?;
            for (name, value) in settings::stored_values(Some(&root), &view)? {
                settings::store(&mut transaction, &name, Some(&value.into()))?;
            }
            transaction.commit()?;
        }
        Ok(Output::default())
    }

    pub fn compact(&self, with: &[Assignment]) -> Result<Output> {
        let (store, _) = self.session.outside_transaction("COMPACT")?;
        let before = store.disk_size()? as usize;
        self.job.progress("compacting", 0, None)?;
        self.drop_vectors_if_told(store, with)?;
        // Extractions are costly to repeat, so the stored setting does not count.
        if self.binder.settings(Settings::default(), with)?.models.model_cache {
            cache::drop_answers(store)?;
        } else {
            cache::empty(store)?;
        }
        let compacted = store.compact(|| self.job.check().is_ok());
        if let Err(clewdb_storage::Error::Cancelled) = compacted {
            // The job knows whether that was a request or the time limit.
            self.job.check()?;
        }
        compacted?;
        self.in_each_scope(|scope| scope.compact(with))?;
        Ok(Output::table(
            ["bytes_before", "bytes_after"],
            vec![vec![before.into(), (store.disk_size()? as usize).into()]],
        ))
    }
}
