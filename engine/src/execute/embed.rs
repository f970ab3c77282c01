//! Keeps the vectors up with the statements that write.

use clewdb_query::Assignment;
use clewdb_storage::Store;

use super::Execution;
use crate::models::Download;
use crate::settings::{Embeddings, Settings};
use crate::{Code, Error, Result, embed};

impl Execution<'_> {
    /// Runs a statement that loads or sets, and then embeds what needs it. A model that cannot be had, or that does
    /// not fit the stored vectors, stops it beforehand.
    pub(super) fn embedding<T>(
        &self,
        store: &Store,
        settings: &Settings,
        run: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let encoder = embed::prepare(store, settings, self.runtime().caller(settings), Download::Allowed)?;
        let done = run()?;
        if let Some(encoder) = encoder {
            embed::renew(store, &encoder, self.job)?;
        }
        embed::fill(store, settings, self.runtime().caller(settings), None).map_err(unfinished)?;
        Ok(done)
    }

    /// `COMPACT WITH embeddings = off`. Only an explicit `WITH` drops vectors: they are costly to rebuild.
    pub(super) fn drop_vectors_if_told(&self, store: &Store, with: &[Assignment]) -> Result<()> {
        let mut on = Settings::default();
        on.embedding.embeddings = Embeddings::Local;
        if self.binder.settings(on, with)?.embedding.embeddings == Embeddings::Off {
            let mut transaction = store.begin()?;
            transaction.drop_vectors();
            transaction.commit()?;
        }
        Ok(())
    }

    /// After a commit that succeeded, and must not seem to have failed. Inside `BEGIN` it does nothing.
    pub fn embed_written(&self) {
        let Ok((store, settings)) = self.session.outside_transaction("") else { return };
        if let Err(error) = embed::fill(store, &settings, self.runtime().caller(&settings), None) {
            self.job.warn(unfinished(error).to_string());
        }
    }
}

fn unfinished(error: Error) -> Error {
    if matches!(error.code(), Code::Corrupt) {
        return error;
    }
    let message = format!("the change is stored, but not all its vectors: {}", error.message());
    let remedy = error.help().map(|help| format!("{help}; ")).unwrap_or_default();
    Error::new(error.code(), message)
        .with_help(format!("{remedy}the next write, or SET embeddings, makes the rest"))
}
