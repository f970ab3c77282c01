//! Language models, in layers that each know only the next.
//!
//! A statement makes a [`Model`] of its [`Caller`]. That looks in the [`cache`], keeps the budget ([`meter`]), and passes each
//! [`Prompt`] to a [`Backend`]. The built-in one speaks OpenAI's chat protocol ([`openai`]) through a [`Server`],
//! which knows time-outs, retries and the key, and nothing of chat.

pub(crate) mod cache;
mod calling;
mod chat;
mod custom;
pub(crate) mod doctor;
mod embedder;
mod endpoint;
mod http;
pub(crate) mod local;
mod media;
mod memo;
mod meter;
mod openai;
mod prompt;
mod refusal;
pub(crate) mod salvage;
mod server;
mod space;

use std::sync::{Arc, Mutex, OnceLock};

use clewdb_storage::{Content, Vector};
use foldhash::HashMap;

use self::cache::Cache;
use self::calling::ToolCallSupport;
pub(crate) use self::calling::{Calling, MAX_WRITTEN_CALLS, respelled, written_calls};
pub(crate) use self::chat::Model;
use self::custom::Custom;
pub use self::custom::{ChatModel, ChatRequest};
pub use self::embedder::Embedder;
pub(crate) use self::embedder::Encoder;
pub(crate) use self::endpoint::Endpoints;
pub use self::endpoint::Role;
pub(crate) use self::local::Download;
pub(crate) use self::media::Attachment;
pub(crate) use self::memo::Memo;
pub(crate) use self::meter::Usage;
use self::meter::{Meter, ToolCallCounts};
pub use self::prompt::ToolSpec;
pub(crate) use self::prompt::{BYTES_PER_TOKEN, Message, Prompt, Reply, ToolCall, estimate_tokens, fill};
pub(crate) use self::server::Server;
use crate::Result;
use crate::job::Job;
use crate::rank::Weights;
use crate::settings::{ModelSettings, RunSettings, Settings};

/// Whatever continues a conversation.
pub(crate) trait Backend: Send + Sync {
    /// Tells it from other models, in messages and in cache keys.
    fn name(&self) -> &str;

    /// Its server's, if it has one.
    fn address(&self) -> Option<String> {
        None
    }

    /// What its server calls the one model that it has loaded, if it says.
    fn loaded_model(&self, _: Caller<'_>) -> Option<String> {
        None
    }

    /// One turn. It fails with [`Code::ContextOverflow`] if the prompt is too long, with [`Code::Unsupported`] if it
    /// refuses tools, and soon after `caller` stops waiting.
    fn reply(&self, prompt: &Prompt, caller: Caller<'_>) -> Result<Reply>;
}

/// The statement that a request is made for.
#[derive(Clone, Copy)]
pub(crate) struct Caller<'a> {
    pub job: &'a Job,
    pub access: &'a ModelAccess,
    pub settings: &'a ModelSettings,
    pub run: &'a RunSettings,
}

impl Caller<'_> {
    /// Runs `call` within the statement's budget, and counts what it used.
    fn spend<T>(self, call: impl FnOnce() -> Result<(Usage, T)>) -> Result<T> {
        self.access.meter.spend(self.job, self.settings, call)
    }
}

/// The models that one statement may call, and what it has used of them. By default it may call none.
#[derive(Default)]
pub(crate) struct ModelAccess {
    pub models: Option<Arc<Models>>,
    pub meter: Meter,
    pub tool_calls: ToolCallCounts,
    /// Weights that are on trial, in place of the stored ones.
    pub weights: Option<Arc<Weights>>,
    /// By role, what [`Backend::loaded_model`] gave.
    loaded_models: [OnceLock<Option<String>>; Role::ALL.len()],
}

impl ModelAccess {
    pub fn to(models: Arc<Models>) -> Self {
        Self { models: Some(models), ..Self::default() }
    }

    /// The same models, with `weights` on trial.
    pub fn with_weights(&self, weights: Arc<Weights>) -> Self {
        Self { models: self.models.clone(), weights: Some(weights), ..Self::default() }
    }

    pub fn caller<'a>(&'a self, job: &'a Job, settings: &'a Settings) -> Caller<'a> {
        Caller { job, access: self, settings: &settings.models, run: &settings.run }
    }

    pub fn chat_model_name(&self, role: Role) -> Option<&str> {
        Some(self.models.as_deref()?.chat(role)?.name())
    }
}

/// What a database can reach. It comes from the environment or the program, never from stored data.
pub(crate) struct Models {
    /// By role.
    chats: [Option<Arc<dyn Backend>>; Role::ALL.len()],
    tool_support: ToolCallSupport,
    /// The program's own, which takes the server's place.
    pub embedder: Option<Arc<dyn Embedder>>,
    /// None unless some model is named.
    embedding_server: Option<Server>,
    embedding_model: Option<String>,
    /// The vectors of recent questions.
    pub vectors: Memo<Vector>,
    /// Vectors that another process has made, by their encoder's key, until their nodes are written.
    pub received_vectors: Mutex<HashMap<(u128, Content), Vector>>,
    /// The stored weights that were last parsed, with their hash.
    pub weights: Mutex<Option<(String, Arc<Weights>)>>,
    cache: Cache,
}

impl Models {
    /// Connects to nothing yet. The program's `own` chat model plays each role that it has named no other for.
    pub fn new(
        given: &Endpoints,
        own: Option<Arc<dyn ChatModel>>,
        store: Arc<clewdb_storage::Store>,
    ) -> Self {
        let environment = |name: &str| std::env::var(name).ok();
        // Roles with one endpoint share what is learned of its server.
        let mut known = Vec::<(_, Arc<dyn Backend>)>::new();
        let chats = Role::ALL.map(|role| {
            if role == Role::Embeddings {
                return None;
            }
            if let Some(own) = &own
                && given.by_role[role as usize].model.is_none()
            {
                return Some(Arc::new(Custom(own.clone())) as Arc<dyn Backend>);
            }
            let resolved = given.resolve(role, environment);
            if let Some((_, chat)) = known.iter().find(|(other, _)| *other == resolved) {
                return Some(chat.clone());
            }
            let (endpoint, variables) = resolved.clone();
            let chat = Arc::new(openai::Chat::new(endpoint.model.clone()?, Server::new(endpoint, variables)));
            known.push((resolved, chat.clone()));
            Some(chat)
        });
        let (endpoint, variables) = given.resolve(Role::Embeddings, environment);
        let embedding_model = endpoint.model.clone();
        let has_own_address = variables.url == Role::Embeddings.variables()[1];
        let is_named = embedding_model.is_some() || has_own_address || !known.is_empty();
        Self {
            embedder: None,
            embedding_server: is_named.then(|| Server::new(endpoint, variables)),
            embedding_model,
            vectors: Memo::default(),
            chats,
            received_vectors: Mutex::default(),
            weights: Mutex::default(),
            cache: Cache::new(store),
            tool_support: ToolCallSupport::default(),
        }
    }

    pub fn chat(&self, role: Role) -> Option<&dyn Backend> {
        self.chats[role as usize].as_deref()
    }
}
