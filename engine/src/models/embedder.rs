//! From texts to vectors: by a network in the process, by the server, or by the program's own [`Embedder`].

use std::fmt;
use std::sync::{Arc, OnceLock};

use clewdb_storage::{Space, Vector};
use serde_json::{Value as Json, json};
use xxhash_rust::xxh3::xxh3_128;

use super::local::{self, Download, Network};
use super::prompt::estimate_tokens;
use super::space::Method;
use super::{Caller, Models, Server, Usage};
use crate::settings::{EmbeddingSettings, Embeddings, embedding_model, embedding_origin, unless_auto};
use crate::{Code, Error, Result};

const LOCAL_MODEL: &str = "Xenova/all-MiniLM-L6-v2";
const API_MODEL: &str = "text-embedding-3-small";
/// A text is cut to this many bytes before it is embedded. The common servers accept that length.
const MAX_TEXT_LENGTH: usize = 16 << 10;
const MISMATCH_HELP: &str = "use that model, or drop its vectors first with COMPACT WITH embeddings = off";

/// An embedding model of the program's own, for [`Options::embedder`](crate::Options::embedder).
///
/// ```
/// struct Letters;
///
/// impl clewdb::Embedder for Letters {
///     fn name(&self) -> &str {
///         "letters-1"
///     }
///
///     fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Box<dyn std::error::Error + Send + Sync>> {
///         let counts = |text: &&str| ('a'..='z').map(|letter| text.matches(letter).count() as f32).collect();
///         Ok(texts.iter().map(counts).collect())
///     }
/// }
///
/// # let folder = tempfile::tempdir()?;
/// let db = clewdb::Options::new().embedder(Letters).open(folder.path())?;
/// db.query("PUT NODE 'listen'; PUT NODE 'shout'", &[])?;
/// assert_eq!(db.search("silent").with("ranking", "dense").run()?[0].id, "listen");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Embedder: Send + Sync {
    /// It is stored with the vectors, and an embedder of another name is refused. Change it when they would change.
    fn name(&self) -> &str;

    /// One vector for each text, in order and all of one width. Only their directions count. Several threads may
    /// call it at once.
    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Box<dyn std::error::Error + Send + Sync>>;
}

impl fmt::Debug for dyn Embedder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Embedder").field(&self.name()).finish()
    }
}

enum Source<'a> {
    Local(Arc<Network>),
    Server(&'a Server),
    Own(&'a dyn Embedder),
}

/// The embedding model that a statement's settings name.
pub(crate) struct Encoder<'a> {
    source: Source<'a>,
    caller: Caller<'a>,
    name: String,
    fingerprint: u128,
    stored: Option<Space>,
    /// That of the vectors already stored, if there are any.
    method: Method,
    /// What the settings and the model's own files call for.
    wanted: Method,
    served_by: OnceLock<String>,
}

impl<'a> Encoder<'a> {
    /// For settings with embeddings on. It is refused unless the `stored` vectors come from the same model.
    pub fn new(
        caller: Caller<'a>,
        settings: &EmbeddingSettings,
        stored: Option<&Space>,
        download: Download,
    ) -> Result<Self> {
        let named = unless_auto(&settings.embedding_model);
        let earlier = stored
            .map(embedding_origin)
            .filter(|(kind, _)| *kind == settings.embeddings)
            .map(|(_, name)| name);
        let (source, name) = match caller.access.models.as_deref() {
            _ if settings.embeddings == Embeddings::Local => {
                let name = named.as_deref().or(earlier).unwrap_or(LOCAL_MODEL);
                let (network, name) =
                    local::open(name, stored.map(|space| space.fingerprint), download, caller.job)?;
                (Source::Local(network), name)
            }
            Some(Models { embedder: Some(own), .. }) => (Source::Own(&**own), own.name().to_owned()),
            Some(Models { embedding_server: Some(server), embedding_model: given, .. }) => {
                let name = named.as_deref().or(given.as_deref()).or(earlier);
                (Source::Server(server), name.unwrap_or(API_MODEL).to_owned())
            }
            _ => {
                let help = "set CLEW_EMBEDDING_MODEL, and CLEW_EMBEDDING_URL and CLEW_EMBEDDING_API_KEY as its server needs; \
                            or do without vectors, with embeddings = off";
                return Err(Error::new(Code::NoModel, "embeddings = api needs a model, and none is named")
                    .with_help(help));
            }
        };
        let fingerprint = match &source {
            Source::Local(network) => network.fingerprint,
            _ => xxh3_128(name.as_bytes()),
        };
        let mut wanted = match (stored.and_then(Method::of), &source) {
            (Some(method), _) => method,
            (None, Source::Local(network)) => network.method(download, caller.job)?,
            (None, _) => Method::default(),
        };
        for (prefix, setting) in [
            (&mut wanted.query_prefix, &settings.query_prefix),
            (&mut wanted.passage_prefix, &settings.passage_prefix),
        ] {
            if setting != "auto" {
                prefix.clone_from(setting);
            }
        }
        let method = match stored.map(|space| Method::of(space).unwrap_or_default()) {
            Some(method) if !method.gives_same_vectors(&wanted) => method,
            _ => wanted.clone(),
        };
        let served_by = method.served_by.clone().map_or_else(OnceLock::new, OnceLock::from);
        let encoder =
            Self { source, caller, name, fingerprint, stored: stored.cloned(), method, wanted, served_by };
        if let Some(stored) = stored {
            encoder.check_compatible(stored, stored.width)?;
        }
        Ok(encoder)
    }

    /// If the stored record of the method is not the wanted one: the new space, and whether the vectors may stay.
    pub fn renewal(&self) -> Option<(Space, bool)> {
        let stored = self.stored.as_ref()?;
        let space = self.space_of(&self.wanted, stored.width);
        (space != *stored).then(|| (space, self.method.gives_same_vectors(&self.wanted)))
    }

    pub fn as_query(&self, text: &str) -> String {
        [&self.method.query_prefix, text].concat()
    }

    pub fn as_passage(&self, text: &str) -> String {
        [&self.method.passage_prefix, text].concat()
    }

    /// Differs between any two encoders that give a node different vectors.
    pub fn cache_key(&self) -> u128 {
        Self::cache_key_of(&self.space(0))
    }

    pub fn cache_key_of(space: &Space) -> u128 {
        let Method { pooling, passage_prefix, .. } = Method::of(space).unwrap_or_default();
        space.fingerprint ^ xxh3_128(json!([pooling, passage_prefix]).to_string().as_bytes())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The space of its vectors, which turn out to have this width.
    pub fn space(&self, width: usize) -> Space {
        match &self.stored {
            // Only a renewal, which may download the model's own files, records the method of older vectors.
            Some(stored) if stored.fingerprint == self.fingerprint && Method::of(stored).is_none() => {
                stored.clone()
            }
            _ => self.space_of(&self.method, width as u32),
        }
    }

    fn space_of(&self, method: &Method, width: u32) -> Space {
        let kind = if self.is_local() { "local" } else { "api" };
        let method = Method { served_by: self.served_by.get().cloned(), ..method.clone() };
        Space {
            model: format!("{kind} {}\n{}", self.name, json!(method)),
            fingerprint: self.fingerprint,
            width,
        }
    }

    /// Fails unless its vectors, of this width, belong with those `stored`.
    pub fn check_compatible(&self, stored: &Space, width: u32) -> Result<()> {
        let method = Method::of(stored).unwrap_or_default();
        if self.fingerprint == stored.fingerprint && method.gives_same_vectors(&self.method) {
            if let Some(served_by) = &method.served_by {
                self.check_served_by(served_by)?;
            }
            return self.check_width(stored.width, width);
        }
        let theirs = embedding_model(stored);
        let ours = self.space(0);
        let ours = if embedding_model(&ours) == theirs {
            "the files that now have this name"
        } else {
            embedding_model(&ours)
        };
        let message =
            format!("the stored vectors come from {theirs}, and cannot be compared with those of {ours}");
        Err(Error::new(Code::VectorMismatch, message).with_help(MISMATCH_HELP))
    }

    /// A server may ignore the name that it is given, and embed with whichever model it has loaded.
    fn check_served_by(&self, served_by: &str) -> Result<()> {
        let first = self.served_by.get_or_init(|| served_by.to_owned());
        if first == served_by {
            return Ok(());
        }
        let message = format!(
            "the server's vectors for {} have come both from {first} and from {served_by}",
            self.name
        );
        Err(Error::new(Code::VectorMismatch, message).with_help(MISMATCH_HELP))
    }

    fn check_width(&self, expected: u32, width: u32) -> Result<()> {
        if width == expected {
            return Ok(());
        }
        let message =
            format!("{} gave vectors of width {expected} before, and now of width {width}", self.name);
        Err(Error::new(Code::VectorMismatch, message).with_help(MISMATCH_HELP))
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.source, Source::Server(_))
    }

    pub fn is_local(&self) -> bool {
        matches!(self.source, Source::Local(_))
    }

    /// One call to the model. `cores_busy` says that other threads keep the other cores busy.
    pub fn encode(&self, texts: &[&str], cores_busy: bool) -> Result<Vec<Vector>> {
        // Servers refuse an empty text.
        let cut = |text: &&'_ str| text.floor_char_boundary(MAX_TEXT_LENGTH);
        let texts: Vec<_> =
            texts.iter().map(|text| if text.trim().is_empty() { "-" } else { &text[..cut(text)] }).collect();
        let job = self.caller.job;
        let found = match &self.source {
            Source::Local(network) => network.embed(&texts, self.method.pooling, cores_busy, job)?,
            Source::Server(server) => self.request(server, &texts)?,
            Source::Own(own) => self.caller.spend(|| {
                Ok((
                    estimate(&texts),
                    own.embed(&texts).map_err(|cause| self.fault(&format!("failed: {cause}")))?,
                ))
            })?,
        };
        if found.len() != texts.len() {
            return Err(self.fault(&format!("gave {} vectors for {} texts", found.len(), texts.len())));
        }
        let vector = |parts: &Vec<f32>| {
            let vector =
                Vector::new(parts).ok_or_else(|| self.fault("gave a vector that is no list of numbers"))?;
            self.check_width(
                self.stored.as_ref().map_or(found[0].len() as u32, |space| space.width),
                parts.len() as u32,
            )
            .map(|()| vector)
        };
        found.iter().map(vector).collect()
    }

    /// Asks the server. What it finds too long is sent again in halves, and a single text by its first half.
    fn request(&self, server: &Server, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let body = json!({"model": self.name, "input": texts});
        let reply = self.caller.spend(|| {
            let reply = server.post_json("embeddings", &body, self.caller)?;
            let usage = match reply.as_ref().map(|reply| reply["usage"]["prompt_tokens"].as_u64()) {
                Ok(Some(tokens @ 1..)) => {
                    Usage { calls: 1, prompt_tokens: tokens as usize, ..Usage::default() }
                }
                Ok(_) => estimate(texts),
                Err(_) => Usage::default(),
            };
            Ok((usage, reply))
        })?;
        let refusal = match reply {
            Ok(reply) => return self.read(&reply),
            Err(refusal) => refusal,
        };
        let is_too_long = refusal.is_overflow()
            || (refusal.status != 429
                && refusal.mentions(&["too large", "too long", "batch size", "max_tokens"]));
        match texts {
            [text] if is_too_long && text.len() >= 256 => {
                self.request(server, &[&text[..text.floor_char_boundary(text.len() / 2)]])
            }
            [_, _, ..] if is_too_long => {
                let (first, second) = texts.split_at(texts.len() / 2);
                Ok([self.request(server, first)?, self.request(server, second)?].concat())
            }
            _ if matches!(refusal.status, 400 | 404 | 405 | 501) => {
                let help = "check that CLEW_EMBEDDING_MODEL, or the setting embedding_model, names an embedding \
                            model of this server; CLEW_EMBEDDING_URL names another server";
                Err(server.error(refusal).with_help(help))
            }
            _ => Err(server.error(refusal)),
        }
    }

    /// The reply's vectors, in the order of their `index` where they have one.
    fn read(&self, reply: &Json) -> Result<Vec<Vec<f32>>> {
        if let Some(served_by) = reply["model"].as_str() {
            self.check_served_by(served_by)?;
        }
        let mut items: Vec<_> = reply["data"].as_array().into_iter().flatten().collect();
        items.sort_by_key(|item| item["index"].as_u64());
        if (0..).zip(&items).any(|(at, item)| item["index"].as_u64().is_some_and(|index| index != at)) {
            return Err(self.fault("numbered its vectors wrongly"));
        }
        let number = |part: &Json| part.as_f64().map_or(f32::NAN, |part| part as f32);
        Ok(items
            .iter()
            .map(|item| item["embedding"].as_array().into_iter().flatten().map(number).collect())
            .collect())
    }

    fn fault(&self, what: &str) -> Error {
        Error::new(Code::Model, format!("the embedding model {} {what}", self.name))
    }
}

fn estimate(texts: &[&str]) -> Usage {
    let prompt_tokens = texts.iter().map(|text| estimate_tokens(text)).sum();
    Usage { calls: 1, prompt_tokens, estimated: true, ..Usage::default() }
}
