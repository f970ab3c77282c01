//! Embeds the nodes that have no vector. The model runs between commits, with no lock or view held.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use clewdb_storage::{Content, NodeRef, Store, Vector, View};
use foldhash::HashMap;

use super::{needed_kinds, wording};
use crate::Result;
use crate::base::parallel;
use crate::base::schema::CHUNK;
use crate::job::Job;
use crate::models::{Caller, Download, Encoder};
use crate::settings::{Embeddings, Settings};

/// The texts of one call to a model. With the longest texts, that is still within what OpenAI takes at once.
pub(super) const CALL: usize = 32;
/// The texts of one commit, which is the most that a kill can lose.
const COMMIT: usize = 32 * CALL;

/// Vectors that several graphs share, by model and content, so that none embeds what another has.
#[derive(Default)]
pub(crate) struct SharedVectors(Mutex<HashMap<(u128, Content), Vector>>);

impl SharedVectors {
    /// Adds all the vectors of a graph.
    pub fn stock(&self, view: &View) {
        if let Some(space) = view.vector_space() {
            let key = Encoder::cache_key_of(space);
            let vectors = view.vectors_by_content(|_| true);
            let mut shared = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            shared.extend(vectors.map(|(content, vector)| ((key, content), vector)));
        }
    }
}

/// The nodes that say the same, and so share a vector.
struct SameText {
    content: Content,
    /// The id of the first node.
    id: String,
    nodes: Vec<NodeRef>,
    /// Chunks go first and bare names last, so that a run which is stopped has made what questions need most.
    turn: u8,
}

/// The model that `settings` name, if any: downloaded where need be, and checked against the stored vectors.
/// A statement calls it before it writes, so that a wrong model changes nothing.
pub(crate) fn prepare<'a>(
    store: &Store,
    settings: &Settings,
    caller: Caller<'a>,
    download: Download,
) -> Result<Option<Encoder<'a>>> {
    if settings.embedding.embeddings == Embeddings::Off {
        return Ok(None);
    }
    let space = match store.view() {
        Err(clewdb_storage::Error::Missing(_)) => None,
        view => view?.vector_space().cloned(),
    };
    Encoder::new(caller, &settings.embedding, space.as_ref(), download).map(Some)
}

/// Drops the vectors that were made with another pooling or prefix than `encoder` wants, for [`fill`] to make again.
pub(crate) fn renew(store: &Store, encoder: &Encoder<'_>, job: &Job) -> Result<()> {
    let Some((space, keeps_vectors)) = encoder.renewal() else { return Ok(()) };
    let mut transaction = store.begin()?;
    if !keeps_vectors {
        job.warn("the stored vectors were made with another pooling or prefix, so they are made again");
        transaction.drop_vectors();
    }
    transaction.put_vectors(&space, &[])?;
    Ok(transaction.commit()?)
}

/// Gives a vector to every node that needs one, unless embeddings are off. No text is embedded if the graph or
/// `shared` has its vector, and `shared` gets the new ones. What is done before a failure stays.
pub(crate) fn fill(
    store: &Store,
    settings: &Settings,
    caller: Caller<'_>,
    shared: Option<&SharedVectors>,
) -> Result<()> {
    let job = caller.job;
    if settings.embedding.embeddings == Embeddings::Off {
        return Ok(());
    }
    let (all, mut known) = survey(&*store.view()?, settings, job)?;
    if all.is_empty() {
        return Ok(());
    }
    let Some(encoder) = prepare(store, settings, caller, Download::Forbidden)? else { return Ok(()) };
    // Graphs that fill at once take turns, or each would embed the texts that they share.
    let mut shared = shared.map(|shared| shared.0.lock().unwrap_or_else(PoisonError::into_inner));
    let key = encoder.cache_key();
    let mut ready = Vec::new();
    let mut open = Vec::new();
    for same in &all {
        let of_other_graph = || shared.as_ref()?.get(&(key, same.content)).cloned();
        let received = || {
            let vectors = &caller.access.models.as_ref()?.received_vectors;
            vectors.lock().unwrap_or_else(PoisonError::into_inner).remove(&(key, same.content))
        };
        match known.remove(&same.content).or_else(of_other_graph).or_else(received) {
            Some(vector) => ready.push((same, vector)),
            None => open.push(same),
        }
    }
    let filler = Filler { store, settings, job, encoder, done: AtomicU64::new(0), total: open.len() as u64 };
    filler.commit(&ready)?;
    for batch in open.chunks(COMMIT) {
        let (made, outcome) = filler.embed(&filler.texts(batch)?);
        filler.commit(&made)?;
        if let Some(shared) = &mut shared {
            shared.extend(made.into_iter().map(|(same, vector)| ((key, same.content), vector)));
        }
        outcome?;
    }
    Ok(())
}

/// The nodes that need a vector, and the vectors that the graph holds for their contents.
fn survey(view: &View, settings: &Settings, job: &Job) -> Result<(Vec<SameText>, HashMap<Content, Vector>)> {
    let mut all = Vec::new();
    let mut places = HashMap::default();
    for number in view.nodes_without_vector(needed_kinds(view, settings)?.as_deref())? {
        job.check()?;
        let node = view.node(number)?;
        let content = Content::new(&node.name, &node.text);
        let place = *places.entry(content).or_insert(all.len());
        let turn = if node.kind == CHUNK { 0 } else { 1 + u8::from(node.text.is_empty()) };
        if place == all.len() {
            all.push(SameText { content, id: node.id, nodes: Vec::new(), turn });
        }
        all[place].nodes.push(number);
    }
    all.sort_by_key(|same| same.turn);
    let known =
        (!all.is_empty()).then(|| view.vectors_by_content(|content| places.contains_key(&content)).collect());
    Ok((all, known.unwrap_or_default()))
}

struct Filler<'a> {
    store: &'a Store,
    settings: &'a Settings,
    job: &'a Job,
    encoder: Encoder<'a>,
    done: AtomicU64,
    total: u64,
}

type Made<'a> = Vec<(&'a SameText, Vector)>;

impl Filler<'_> {
    /// A node that has changed since the survey is left to the statement that changed it.
    fn texts<'a>(&self, batch: &[&'a SameText]) -> Result<Vec<(&'a SameText, String)>> {
        let view = self.store.view()?;
        let mut texts = Vec::new();
        for &same in batch {
            let node = view.find(&same.id)?.map(|node| view.node(node)).transpose()?;
            let unchanged = node.filter(|node| Content::new(&node.name, &node.text) == same.content);
            texts.extend(unchanged.map(|node| (same, self.encoder.as_passage(&wording(&node)))));
        }
        Ok(texts)
    }

    /// The vectors that were made, even if a call failed: they may have been paid for.
    fn embed<'a>(&self, texts: &[(&'a SameText, String)]) -> (Made<'a>, Result<()>) {
        let (threads, size) = if self.encoder.is_local() {
            (parallel::cores(), 1)
        } else {
            (self.settings.models.concurrency, CALL)
        };
        let calls: Vec<_> = texts.chunks(size).collect();
        let (vectors, failure) = parallel::until_failure(&calls, threads, |call| {
            self.job.progress("embedding", self.done.load(Relaxed), Some(self.total))?;
            let texts: Vec<_> = call.iter().map(|(_, text)| text.as_str()).collect();
            let vectors = self.encoder.encode(&texts, calls.len() > 1)?;
            self.done.fetch_add(call.len() as u64, Relaxed);
            Ok(vectors)
        });
        let answered =
            calls.iter().zip(vectors).filter_map(|(call, vectors)| Some(call.iter().zip(vectors?)));
        let outcome = match failure {
            Some(error) => Err(error),
            None => Ok(()),
        };
        (answered.flatten().map(|((same, _), vector)| (*same, vector)).collect(), outcome)
    }

    fn commit(&self, made: &Made<'_>) -> Result<()> {
        let Some((_, first)) = made.first() else { return Ok(()) };
        let space = self.encoder.space(first.width());
        let mut transaction = self.store.begin()?;
        let stored = transaction.view().vector_space().unwrap_or(&space);
        let mut rows = Vec::new();
        for (same, vector) in made {
            self.encoder.check_compatible(stored, vector.width() as u32)?;
            rows.extend(same.nodes.iter().map(|&node| (node, same.content, vector.clone())));
        }
        transaction.set_sync(self.settings.run.sync);
        transaction.put_vectors(&space, &rows)?;
        Ok(transaction.commit()?)
    }
}
