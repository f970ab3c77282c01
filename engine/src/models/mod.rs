//! Language models, in layers that each know only the next.
//!
//! A statement gets a [`Model`] from its job. That keeps the budget and counts tokens ([`meter`]), and passes each
//! [`Prompt`] to a [`ChatModel`]. The built-in one speaks OpenAI's chat protocol ([`openai`]) through a [`Server`],
//! which knows time-outs, retries and the key, and nothing of chat.

mod calling;
mod embedder;
mod endpoint;
pub(crate) mod local;
mod memo;
mod meter;
mod openai;
mod prompt;
mod refusal;
pub(crate) mod salvage;
mod server;

use std::sync::Arc;

pub(crate) use self::calling::Calling;
use self::calling::Habits;
pub use self::embedder::Embedder;
pub(crate) use self::embedder::{Encoder, origin};
pub(crate) use self::endpoint::Endpoint;
pub(crate) use self::local::Download;
pub(crate) use self::memo::Memo;
pub(crate) use self::meter::{Meter, Usage};
pub use self::prompt::ToolSpec;
pub(crate) use self::prompt::{BYTES_PER_TOKEN, Message, Prompt, Reply, ToolCall, fill};
pub(crate) use self::server::Server;
use crate::job::Job;
use crate::settings::Settings;
use crate::{Code, Error, Result};

/// Whatever continues a conversation.
pub(crate) trait ChatModel: Send + Sync {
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
    pub settings: &'a Settings,
}

/// What a database can reach. It comes from the environment or the program, never from stored data.
pub(crate) struct Models {
    pub chat: Option<Arc<dyn ChatModel>>,
    habits: Habits,
    /// The program's own, which takes the server's place.
    pub embedder: Option<Arc<dyn Embedder>>,
    /// None unless some model is named.
    embedding_server: Option<Arc<Server>>,
    embedding_model: Option<String>,
    /// The vectors of recent questions.
    pub vectors: Memo<clewdb_storage::Vector>,
}

impl Models {
    /// Connects to nothing yet.
    pub fn new(endpoint: &Endpoint) -> Self {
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
            habits: Habits::default(),
        }
    }
}

/// The chat model, as one statement uses it. Threads may share it.
#[derive(Clone, Copy)]
pub(crate) struct Model<'a> {
    chat: &'a dyn ChatModel,
    habits: &'a Habits,
    caller: Caller<'a>,
}

impl<'a> Model<'a> {
    /// `purpose` is what needs it, such as "policy = llm".
    pub fn new(job: &'a Job, settings: &'a Settings, purpose: &str) -> Result<Self> {
        let Some(Models { chat: Some(chat), habits, .. }) = job.models.as_deref() else {
            let error =
                Error::new(Code::NoModel, format!("{purpose} needs a language model, and none is named"));
            return Err(error
                .with_help("set CLEW_LLM_MODEL, and CLEW_LLM_URL and CLEW_LLM_API_KEY as its server needs"));
        };
        Ok(Self { chat: &**chat, habits, caller: Caller { job, settings } })
    }

    pub fn name(&self) -> &'a str {
        self.chat.name()
    }

    /// One turn, within the statement's budget.
    pub fn chat(&self, prompt: &Prompt) -> Result<Reply> {
        let Caller { job, settings } = self.caller;
        job.meter.spend(job, settings, || {
            let mut reply = self.chat.reply(prompt, self.caller)?;
            // A server that reports no usage must not escape the budget.
            if reply.usage.tokens() == 0 {
                reply.usage.prompt_tokens = prompt.tokens();
                reply.usage.completion_tokens = reply.message().tokens();
                reply.usage.estimated = true;
            }
            reply.usage.calls = 1;
            Ok((reply.usage, reply))
        })
    }
}
