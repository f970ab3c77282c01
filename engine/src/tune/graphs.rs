//! The graphs that trials run on: the user's own where it will do, and else a scratch copy that is rebuilt.
//!
//! A copy is rebuilt by the function that APPLY uses, so the graph that was scored is the graph that is adopted.
//! Copies are known by what they hold: two chunk sizes that cut every document alike share one.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use clewdb_storage::{Store, Transaction, TrialFolder, View, digest};
use xxhash_rust::xxh3::Xxh3;

use crate::Result;
use crate::documents;
use crate::documents::Document;
use crate::embed::{self, SharedVectors};
use crate::extract::Runtime;
use crate::extract::{Corpus, Rebuild, chunk, origin};
use crate::models::Download;
use crate::settings::{Embeddings, Settings};

/// How many copies are kept for later trials, beside those in use.
const KEPT: usize = 4;

pub(crate) struct TrialGraphs {
    own: Arc<Graph>,
    /// The settings that the user's graph stands for.
    pub built: Settings,
    /// Whether all its documents were extracted under them, and not only most.
    pub is_uniform: bool,
    /// The folder of the user's database.
    path: PathBuf,
    /// Every vector of the study, so that no text is embedded twice. The replies of models are in the database.
    shared: OnceLock<SharedVectors>,
    /// By key, the latest used last. Builds take turns under this lock, so that each finds what the others made.
    copies: Mutex<VecDeque<(u64, Arc<Graph>)>>,
}

/// A copy's folder is removed when it is dropped, after its store has closed.
pub(crate) struct Graph {
    pub view: Arc<View>,
    _copy: Option<(Store, TrialFolder)>,
}

impl TrialGraphs {
    /// For the latest commit of `store`, whose settings are `stored`.
    pub fn new(store: &Store, stored: Settings) -> Result<Self> {
        let view = store.view()?;
        let (mut built, is_uniform) = origin::settings(&view, stored)?;
        if view.vector_space().is_none() {
            built.embedding.embeddings = Embeddings::Off;
        }
        // A read-only worker may not be able to, and needs no copy gone.
        let _ = TrialFolder::remove_abandoned(store.path());
        Ok(Self {
            own: Arc::new(Graph { view, _copy: None }),
            built,
            is_uniform,
            path: store.path().to_owned(),
            shared: OnceLock::new(),
            copies: Mutex::default(),
        })
    }

    pub fn view(&self) -> &View {
        &self.own.view
    }

    /// The graph that `settings` build.
    pub fn graph(&self, settings: &Settings, runtime: Runtime<'_>) -> Result<Arc<Graph>> {
        // Vectors that a trial does not use are not in its way.
        let has_vectors = !self.lacks_vectors(settings);
        if has_vectors && !self.changes_facts(settings) {
            return Ok(self.own.clone());
        }
        let facts = self.facts(settings, runtime)?;
        let is_own =
            !self.changes_facts(settings) || self.is_uniform && facts == self.facts(&self.built, runtime)?;
        if has_vectors && is_own {
            return Ok(self.own.clone());
        }
        let vectors = (
            settings.embedding.embeddings as u8,
            &settings.embedding.embedding_model,
            embed::needs_entities(settings),
        );
        let key = hash((facts, is_own, vectors));
        let mut copies = self.copies.lock().unwrap_or_else(PoisonError::into_inner);
        let known = copies.iter().position(|(other, _)| *other == key).and_then(|at| copies.remove(at));
        let graph = match known {
            Some((_, graph)) => graph,
            None => self.copy(settings, !is_own, runtime)?.into(),
        };
        copies.push_back((key, graph.clone()));
        if copies.len() > KEPT {
            copies.pop_front();
        }
        Ok(graph)
    }

    pub fn changes_facts(&self, settings: &Settings) -> bool {
        origin::values(settings) != origin::values(&self.built)
    }

    /// Whether `settings` need vectors that the user's graph does not have.
    pub fn lacks_vectors(&self, settings: &Settings) -> bool {
        let needs_more = embed::needs_entities(settings) && !embed::needs_entities(&self.built);
        self.changes_vectors(settings) || settings.embedding.embeddings != Embeddings::Off && needs_more
    }

    fn changes_vectors(&self, settings: &Settings) -> bool {
        let model =
            |settings: &Settings| (settings.embedding.embeddings, settings.embedding.embedding_model.clone());
        settings.embedding.embeddings != Embeddings::Off && model(settings) != model(&self.built)
    }

    /// A hash of where `settings` cut the documents, and of how they read the chunks.
    fn facts(&self, settings: &Settings, runtime: Runtime<'_>) -> Result<u64> {
        let mut hasher = Xxh3::new();
        for stored in documents::all_stored(&self.own.view) {
            runtime.job.check()?;
            chunk::chunks(&stored?.document, settings.extraction.chunk_size).hash(&mut hasher);
        }
        digest(&origin::values(&with_chunk_size(settings, 0))).hash(&mut hasher);
        Ok(hasher.finish())
    }

    /// A transaction on `store`, which holds the user's graph or a copy, that makes of it what `settings` build,
    /// except for new vectors. It reads again the documents that `extracts` chooses, and every call
    /// to a model is made before it begins.
    pub fn rebuild(
        &self,
        store: &Store,
        settings: &Settings,
        extracts: Option<&dyn Fn(&Document) -> bool>,
        runtime: Runtime<'_>,
    ) -> Result<Transaction> {
        let corpus = extracts.map(|_| Corpus::of(&self.own.view)).transpose()?;
        let read = corpus
            .as_ref()
            .zip(extracts)
            .map(|(corpus, chosen)| Rebuild::prepare(corpus, chosen, settings, runtime));
        let read = read.transpose()?;
        let mut transaction = store.begin()?;
        if self.changes_vectors(settings) {
            transaction.drop_vectors();
        }
        if let Some(read) = read {
            read.replace_in(&mut transaction, runtime.job)?;
        }
        runtime.job.check()?;
        Ok(transaction)
    }

    fn copy(&self, settings: &Settings, extracts: bool, runtime: Runtime<'_>) -> Result<Graph> {
        let folder = TrialFolder::new(&self.path)?;
        let path = folder.database();
        self.own
            .view
            .backup(&path, |_| runtime.job.check().is_ok())
            .map_err(|error| runtime.job.check().err().unwrap_or(error.into()))?;
        let store = Store::open(&path, false)?;
        // Where only the size changes, a document that is cut as before keeps its facts.
        let reads_alike = self.is_uniform
            && !self.changes_facts(&with_chunk_size(settings, self.built.extraction.chunk_size));
        let differs = |document: &Document| {
            !reads_alike
                || chunk::chunks(document, settings.extraction.chunk_size)
                    != chunk::chunks(document, self.built.extraction.chunk_size)
        };
        let mut transaction = self.rebuild(&store, settings, extracts.then_some(&differs), runtime)?;
        transaction.set_sync(false);
        transaction.commit()?;
        let shared = self.shared.get_or_init(|| {
            let shared = SharedVectors::default();
            shared.stock(&self.own.view);
            shared
        });
        embed::prepare(&store, settings, runtime.caller(settings), Download::Allowed)?;
        embed::fill(&store, settings, runtime.caller(settings), Some(shared))?;
        Ok(Graph { view: store.view()?, _copy: Some((store, folder)) })
    }
}

impl Drop for TrialGraphs {
    fn drop(&mut self) {
        self.copies = Mutex::default();
        let _ = TrialFolder::remove_abandoned(&self.path);
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn with_chunk_size(settings: &Settings, chunk_size: usize) -> Settings {
    let mut changed = settings.clone();
    changed.extraction.chunk_size = chunk_size;
    changed
}
