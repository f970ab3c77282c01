//! Language models, in layers that each know only the next.
//!
//! A statement makes a [`Model`] of its [`Caller`]. That looks in the [`cache`], keeps the budget ([`meter`]), and passes each
//! [`Prompt`] to a [`Backend`]. The built-in one speaks OpenAI's chat protocol ([`openai`]) through a [`Server`],
//! which knows time-outs, retries and the key, and nothing of chat.

pub(crate) mod cache;
mod calling;
mod custom;
mod embedder;
mod endpoint;
pub(crate) mod local;
mod media;
mod memo;
mod meter;
mod openai;
mod prompt;
mod refusal;
pub(crate) mod salvage;
mod server;

use std::sync::Arc;

use self::cache::Cache;
use self::calling::ToolCallSupport;
pub(crate) use self::calling::{Calling, MAX_WRITTEN_CALLS, respelled, written_calls};
pub(crate) use self::custom::Custom;
pub use self::custom::{ChatModel, ChatRequest};
pub use self::embedder::Embedder;
pub(crate) use self::embedder::Encoder;
pub(crate) use self::endpoint::Endpoint;
pub(crate) use self::local::Download;
pub(crate) use self::media::Attachment;
pub(crate) use self::memo::Memo;
pub(crate) use self::meter::Usage;
use self::meter::{Meter, ToolCallCounts};
pub use self::prompt::ToolSpec;
pub(crate) use self::prompt::{BYTES_PER_TOKEN, Message, Prompt, Reply, ToolCall, estimate_tokens, fill};
pub(crate) use self::server::Server;
use crate::job::Job;
use crate::settings::{ModelSettings, RunSettings, Settings};
use crate::{Code, Error, Result};

/// Whatever continues a conversation.
pub(crate) trait Backend: Send + Sync {
    /// Tells it from other models, in messages and in cache keys.
    fn name(&self) -> &str;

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
}

impl ModelAccess {
    pub fn to(models: Arc<Models>) -> Self {
        Self { models: Some(models), ..Self::default() }
    }

    pub fn caller<'a>(&'a self, job: &'a Job, settings: &'a Settings) -> Caller<'a> {
        Caller { job, access: self, settings: &settings.models, run: &settings.run }
    }

    pub fn chat_model_name(&self) -> Option<&str> {
        Some(self.models.as_deref()?.chat.as_deref()?.name())
    }
}

/// What a database can reach. It comes from the environment or the program, never from stored data.
pub(crate) struct Models {
    pub chat: Option<Arc<dyn Backend>>,
    tool_support: ToolCallSupport,
    /// The program's own, which takes the server's place.
    pub embedder: Option<Arc<dyn Embedder>>,
    /// None unless some model is named.
    embedding_server: Option<Arc<Server>>,
    embedding_model: Option<String>,
    /// The vectors of recent questions.
    pub vectors: Memo<clewdb_storage::Vector>,
    cache: Cache,
}

impl Models {
    /// Connects to nothing yet.
    pub fn new(endpoint: &Endpoint, store: Arc<clewdb_storage::Store>) -> Self {
        let endpoint = endpoint.or_environment(|name| std::env::var(name).ok());
        let server = Arc::new(Server::new(&endpoint));
        let embedding_model = endpoint.embedding_model;
        let embedding_server = endpoint.model.as_ref().or(embedding_model.as_ref()).map(|_| server.clone());
        let chat = endpoint.model.map(|name| Arc::new(openai::Chat::new(name, server)) as _);
        Self {
            embedder: None,
            embedding_server,
            embedding_model,
            vectors: Memo::default(),
            chat,
            cache: Cache::new(store),
            tool_support: ToolCallSupport::default(),
        }
    }
}

/// The chat model, as one statement uses it. Threads may share it.
#[derive(Clone, Copy)]
pub(crate) struct Model<'a> {
    chat: &'a dyn Backend,
    tool_support: &'a ToolCallSupport,
    cache: Option<&'a Cache>,
    /// The id of the document that its prompts are made of.
    document: &'a str,
    caller: Caller<'a>,
}

impl<'a> Model<'a> {
    /// `purpose` is what needs it, such as "policy = llm".
    pub fn new(caller: Caller<'a>, purpose: &str) -> Result<Self> {
        let Some(Models { chat: Some(chat), tool_support, cache, .. }) = caller.access.models.as_deref()
        else {
            let error =
                Error::new(Code::NoModel, format!("{purpose} needs a language model, and none is named"));
            return Err(error
                .with_help("set CLEW_LLM_MODEL, and CLEW_LLM_URL and CLEW_LLM_API_KEY as its server needs"));
        };
        let (cache, document) = (caller.settings.model_cache.then_some(cache), cache::WHOLE_GRAPH);
        Ok(Self { chat: &**chat, tool_support, cache, document, caller })
    }

    pub fn name(&self) -> &'a str {
        self.chat.name()
    }

    /// By its statement, so far.
    pub fn calls_made(&self) -> usize {
        self.caller.access.meter.spent().calls
    }

    /// For prompts that quote this document and no other, so that their replies stay until it is forgotten.
    pub fn for_document(self, document: &'a str) -> Self {
        Self { document, ..self }
    }

    /// The reply that [`Self::chat`] would give for nothing.
    pub fn cached(&self, prompt: &Prompt) -> Result<Option<Reply>> {
        let Some(cache) = self.cache else { return Ok(None) };
        Ok(cache.find(&cache::key(self.name(), prompt), self.document)?.map(|(reply, _)| reply))
    }

    /// One turn, from the cache or else within the statement's budget.
    pub fn chat(&self, prompt: &Prompt) -> Result<Reply> {
        let Some(cache) = self.cache else { return self.call(prompt) };
        let reply = cache
            .through(&cache::key(self.name(), prompt), self.document, self.caller, || self.call(prompt))?;
        self.caller.access.meter.count_cached(reply.usage.cached);
        Ok(reply)
    }

    fn call(&self, prompt: &Prompt) -> Result<Reply> {
        let reply = self.caller.spend(|| {
            let mut reply = self.chat.reply(prompt, self.caller)?;
            // A server that reports no usage must not escape the budget.
            if reply.usage.tokens() == 0 {
                reply.usage.prompt_tokens = prompt.tokens();
                reply.usage.completion_tokens = reply.message().tokens();
                reply.usage.estimated = true;
            }
            reply.usage.calls = 1;
            Ok((reply.usage, reply))
        })?;
        let counted = reply.usage.prompt_tokens;
        if !reply.usage.estimated && prompt.was_cut_to(counted) {
            let message = format!("the server of {} cut the prompt to {counted} tokens", self.name());
            return Err(Error::new(Code::ContextOverflow, message).with_help(
                "give the model a longer context, as with OLLAMA_CONTEXT_LENGTH, or send it less",
            ));
        }
        Ok(reply)
    }
}
