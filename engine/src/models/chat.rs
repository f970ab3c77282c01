//! A chat model as one statement uses it: through the cache, and within the budget.

use xxhash_rust::xxh3::xxh3_128;

use super::cache::{self, Cache, Entry};
use super::calling::ToolCallSupport;
use super::{Backend, Caller, Prompt, Reply, Role};
use crate::{Code, Error, Result};

/// How many times as many tokens a model gets that has spent them all on thinking.
const MORE_TO_THINK: usize = 4;

/// Threads may share it.
#[derive(Clone, Copy)]
pub(crate) struct Model<'a> {
    chat: &'a dyn Backend,
    role: Role,
    pub(super) tool_support: &'a ToolCallSupport,
    cache: Option<&'a Cache>,
    /// The id of the document that its prompts are made of.
    document: &'a str,
    pub(super) caller: Caller<'a>,
}

impl<'a> Model<'a> {
    pub fn new(caller: Caller<'a>, role: Role) -> Result<Self> {
        let models = caller.access.models.as_deref();
        let Some((models, chat)) = models.and_then(|models| Some((models, models.chat(role)?))) else {
            let purpose = match role {
                Role::Extraction => "extractor = llm",
                Role::Agents => "policy = llm",
                Role::Judge => "judging correctness",
                Role::Answers | Role::Embeddings => "answerer = llm",
            };
            let error =
                Error::new(Code::NoModel, format!("{purpose} needs a language model, and none is named"));
            return Err(error
                .with_help("set CLEW_LLM_MODEL, and CLEW_LLM_URL and CLEW_LLM_API_KEY as its server needs"));
        };
        let cache = caller.settings.model_cache.then_some(&models.cache);
        Ok(Self {
            chat,
            role,
            tool_support: &models.tool_support,
            cache,
            document: cache::WHOLE_GRAPH,
            caller,
        })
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
        Ok(cache.find(&self.entry(prompt))?.map(|(reply, _)| reply))
    }

    /// One turn, from the cache or else within the statement's budget.
    pub fn chat(&self, prompt: &Prompt) -> Result<Reply> {
        let Some(cache) = self.cache else { return self.call(prompt) };
        let reply = cache.through(
            &self.entry(prompt),
            self.caller,
            |reply| self.is_current(reply),
            || self.call(prompt),
        )?;
        self.caller.access.meter.count_cached(reply.usage.cached);
        Ok(reply)
    }

    fn entry(&self, prompt: &Prompt) -> Entry<'a> {
        let model = [&self.chat.address().unwrap_or_default(), "\0", self.name()].concat();
        Entry {
            key: cache::key(self.name(), prompt),
            document: self.document,
            model: format!("{:032x}", xxh3_128(model.as_bytes())),
            may_be_empty: prompt.attachment.as_ref().is_some_and(|file| file.transcriber.is_some()),
        }
    }

    /// A server that ignores the name it is given, as llama.cpp does, may have loaded another model since `reply`.
    fn is_current(&self, reply: &Reply) -> bool {
        let Some(served_by) = reply.served_by.as_ref().filter(|served_by| !served_by.contains(self.name()))
        else {
            return true;
        };
        let loaded = self.caller.access.loaded_models[self.role as usize]
            .get_or_init(|| self.chat.loaded_model(self.caller));
        loaded.as_ref().is_none_or(|loaded| loaded == served_by || loaded == self.name())
    }

    fn call(&self, prompt: &Prompt) -> Result<Reply> {
        let first = self.call_once(prompt)?;
        if !(first.is_cut && first.is_empty()) {
            return Ok(first);
        }
        let longer = Prompt { max_tokens: prompt.max_tokens.saturating_mul(MORE_TO_THINK), ..prompt.clone() };
        let mut second = self.call_once(&longer)?;
        second.usage += first.usage;
        Ok(second)
    }

    fn call_once(&self, prompt: &Prompt) -> Result<Reply> {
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
