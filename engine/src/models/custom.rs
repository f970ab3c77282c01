//! A chat model that the program brings, in place of a server.

use std::sync::Arc;

use super::{Backend, Caller, Message, Prompt, Reply, salvage};
use crate::{Code, Error, Result};

/// A language model, for [`Options::chat_model`](crate::Options::chat_model).
///
/// Clew caches its replies, counts them against the budget, and calls it from up to `concurrency` threads at once.
pub trait ChatModel: Send + Sync {
    /// Tells it from other models in the cache. Change it whenever the replies would change.
    fn name(&self) -> &str;

    /// The text of the model's next turn.
    fn reply(&self, request: &ChatRequest<'_>) -> Result<String, Box<dyn std::error::Error + Send + Sync>>;
}

impl std::fmt::Debug for dyn ChatModel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("ChatModel").field(&self.name()).finish()
    }
}

/// A conversation for a [`ChatModel`] to continue.
#[derive(Debug)]
#[non_exhaustive]
pub struct ChatRequest<'a> {
    /// Each turn's role, which is `system`, `user` or `assistant`, and its text.
    pub messages: Vec<(&'static str, &'a str)>,
    /// The text of a JSON schema for the reply, if JSON is wanted. The messages describe it too.
    pub schema: Option<String>,
    /// The temperature to sample at.
    pub temperature: f64,
    /// The most tokens to write.
    pub max_tokens: usize,
    /// Tells apart the samples of one conversation.
    pub seed: u64,
}

pub(crate) struct Custom(pub Arc<dyn ChatModel>);

impl Backend for Custom {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn reply(&self, prompt: &Prompt, _: Caller<'_>) -> Result<Reply> {
        if !prompt.tools.is_empty() || prompt.attachment.is_some() {
            return Err(Error::new(
                Code::Unsupported,
                format!("the model {:?} takes only text", self.name()),
            ));
        }
        let messages = prompt.messages.iter().map(|message| match message {
            Message::System { content } => ("system", content.as_str()),
            Message::User { content } | Message::Tool { content, .. } => ("user", content.as_str()),
            Message::Assistant { content, .. } => ("assistant", content.as_str()),
        });
        let Prompt { temperature, max_tokens, seed, .. } = *prompt;
        let schema = prompt.schema.as_ref().map(ToString::to_string);
        let said = self
            .0
            .reply(&ChatRequest { messages: messages.collect(), schema, temperature, max_tokens, seed })
            .map_err(|cause| {
                Error::new(Code::Model, format!("the model {:?} failed: {cause}", self.name()))
            })?;
        let (reasoning, text) = salvage::split_thinking(&said);
        Ok(Reply { text: text.to_owned(), reasoning: reasoning.to_owned(), ..Reply::default() })
    }
}
