//! A text's vector, and how near each node is to it.

use clewdb_storage::{NodeKind, NodeRef, Scored, Vector, View};
use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::wording;
use crate::base::parallel;
use crate::models::{Download, Encoder};
use crate::scope::Scope;
use crate::settings::Embeddings;
use crate::{Code, Error, Result};

/// A commit is visible before its nodes are embedded. A query embeds up to this many itself, so that it sees them.
const MAX_PENDING: usize = 256;

pub(crate) struct Query<'a> {
    scope: Scope<'a>,
    encoder: Encoder<'a>,
    vector: Vector,
    /// The vectors of nodes that have none stored yet.
    pending: HashMap<NodeRef, Vector>,
}

impl<'a> Query<'a> {
    /// For a ranking that cannot do without the vectors of nodes of these types.
    pub fn new(scope: Scope<'a>, text: &str, kinds: Option<&[NodeKind]>) -> Result<Self> {
        let Scope { view, settings, .. } = scope;
        let missing = view.nodes_without_vector(kinds)?;
        if settings.embedding.embeddings == Embeddings::Off
            || (view.vector_space().is_none() && missing.len() > MAX_PENDING)
        {
            let message = "ranking by meaning needs vectors, and there are none or embeddings is off";
            let help = "SET embeddings = local, or api, makes them; WITH ranking = lexical does without";
            return Err(Error::new(Code::NoModel, message).with_help(help));
        }
        let encoder =
            Encoder::new(scope.caller(), &settings.embedding, view.vector_space(), Download::Forbidden)?;
        if encoder.is_remote() && view.is_transaction() {
            let message = "the model's server cannot embed a text for a write or inside a transaction";
            return Err(Error::new(Code::Transaction, message).with_help(
                "other writers would wait for it, so find the ids first; or add WITH embeddings = off",
            ));
        }
        let mut texts = vec![encoder.as_query(text)];
        if missing.len() > MAX_PENDING {
            warn_of(scope, missing.len());
        } else {
            for &node in missing.iter() {
                texts.push(encoder.as_passage(&wording(&view.node(node)?)));
            }
        }
        let mut vectors = remembered(scope, &encoder, &texts)?;
        let pending = missing.into_iter().zip(vectors.split_off(1)).collect();
        Ok(Self { scope, encoder, vector: vectors.remove(0), pending })
    }

    /// For a ranking that uses vectors where they exist.
    pub fn if_possible(scope: Scope<'a>, text: &str, kinds: Option<&[NodeKind]>) -> Result<Option<Self>> {
        if scope.settings.embedding.embeddings == Embeddings::Off {
            return Ok(None);
        }
        if scope.view.vector_space().is_none() {
            let missing = scope.view.nodes_without_vector(kinds)?.len();
            if missing > MAX_PENDING {
                warn_of(scope, missing);
                return Ok(None);
            }
        }
        Self::new(scope, text, kinds).map(Some)
    }

    pub fn is_local(&self) -> bool {
        self.encoder.is_local()
    }

    fn view(&self) -> &'a View {
        self.scope.view
    }

    /// The cosine with a node; zero if it has no vector.
    pub fn similarity(&self, node: NodeRef) -> f32 {
        self.vector_of(node).map_or(0.0, |vector| self.vector.similarity(&vector))
    }

    pub fn vector_of(&self, node: NodeRef) -> Option<Vector> {
        self.view().vector(node).or_else(|| self.pending.get(&node).cloned())
    }

    /// The cosine with each node of these types that has a vector, in no order.
    pub fn similarities(&self, kinds: Option<&[NodeKind]>) -> Result<Vec<Scored>> {
        let mut all = self.view().similarities(&self.vector, kinds);
        for (&node, vector) in &self.pending {
            let kind = self.view().head(node)?.kind;
            let is_wanted = kinds.is_none_or(|kinds| kinds.contains(&kind));
            if is_wanted {
                all.push(Scored { node, score: self.vector.similarity(vector) });
            }
        }
        Ok(all)
    }

    /// The cosine with each of `texts`.
    pub fn similarities_of(&self, texts: &[String]) -> Result<Vec<f32>> {
        Ok(self.vectors_of(texts)?.iter().map(|vector| self.vector.similarity(vector)).collect())
    }

    pub fn vectors_of(&self, texts: &[String]) -> Result<Vec<Vector>> {
        let texts = Vec::from_iter(texts.iter().map(|text| self.encoder.as_passage(text)));
        remembered(self.scope, &self.encoder, &texts)
    }
}

fn warn_of(scope: Scope<'_>, missing: usize) {
    scope.job.warn_once(format!(
        "{missing} nodes have no vector yet, so their meaning cannot find them; SET embeddings embeds chunks, and \
         SET ranking = hybrid also documents and entities"
    ));
}

/// The vectors of `texts`. A study asks the same questions in every trial, and embeds them once.
fn remembered(scope: Scope<'_>, encoder: &Encoder<'_>, texts: &[String]) -> Result<Vec<Vector>> {
    let memo = scope.models.models.as_ref().map(|models| &models.vectors);
    let encoder_key = encoder.cache_key();
    let key = |text: &str| xxh3_128(text.as_bytes()) ^ encoder_key;
    let mut vectors: Vec<_> = texts.iter().map(|text| memo?.get(key(text))).collect();
    let open: Vec<_> = (0..texts.len()).filter(|&at| vectors[at].is_none()).collect();
    let (threads, size) = if encoder.is_local() { (parallel::cores(), 1) } else { (1, super::fill::CALL) };
    let calls: Vec<_> = open.chunks(size).collect();
    let made = parallel::map(&calls, threads, |call| {
        encoder.encode(&Vec::from_iter(call.iter().map(|&at| texts[at].as_str())), calls.len() > 1)
    })?;
    for (at, vector) in open.iter().copied().zip(made.into_iter().flatten()) {
        memo.inspect(|memo| memo.put(key(&texts[at]), vector.clone()));
        vectors[at] = Some(vector);
    }
    Ok(vectors.into_iter().flatten().collect())
}
