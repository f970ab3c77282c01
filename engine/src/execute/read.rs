//! Gives a statement its snapshot. The writer's own is the quickest to get after a write, but keeps the write lock,
//! so a read that may last takes another.

use clewdb_query::{Pipeline, Source};

use super::Execution;
use crate::Result;
use crate::plan;
use crate::scope::Scope;
use crate::settings::{Embeddings, Policy, Ranking, Reranker, Settings};

/// What decides whether a read calls a model.
#[derive(Clone, Copy)]
pub(crate) enum Calls {
    /// The stored way of ranking.
    ToRank,
    /// That, and the stored policy.
    ToExplore,
    /// More than the stored settings, so it is taken to call one.
    Maybe,
}

impl Calls {
    pub fn of(pipeline: &Pipeline) -> Self {
        Self::of_source(&pipeline.source.value, !plan::assignments(pipeline).is_empty())
    }

    pub fn of_source(source: &Source, overrides: bool) -> Self {
        match source {
            _ if overrides => Self::Maybe,
            Source::Explore { .. } | Source::Set { .. } => Self::ToExplore,
            _ => Self::ToRank,
        }
    }

    fn under(self, settings: &Settings) -> bool {
        let embeds = settings.embedding.embeddings == Embeddings::Api;
        match self {
            Self::ToRank => embeds && settings.search.ranking != Ranking::Lexical,
            Self::ToExplore => embeds || settings.explore.policy == Policy::Llm,
            Self::Maybe => true,
        }
    }

    fn reranks(self, settings: &Settings) -> bool {
        !matches!(self, Self::ToRank) && settings.explore.reranker == Reranker::Local
    }
}

impl Execution<'_> {
    pub fn read<T>(&self, read: impl FnOnce(Scope<'_>) -> Result<T>) -> Result<T> {
        self.session.read(self.runtime(), |_| false, read)
    }

    /// For a read that takes as long as the graph is large.
    pub(super) fn read_at_length<T>(&self, read: impl FnOnce(Scope<'_>) -> Result<T>) -> Result<T> {
        self.session.read(self.runtime(), |_| true, read)
    }

    pub fn read_calling<T>(&self, calls: Calls, read: impl FnOnce(Scope<'_>) -> Result<T>) -> Result<T> {
        let has_model = self.models.has_any();
        self.session.read(
            self.runtime(),
            |settings| (has_model && calls.under(settings)) || calls.reranks(settings),
            read,
        )
    }
}
