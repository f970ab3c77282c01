//! The setting `topic_summaries`: a language model says what each topic is about.

use super::Topic;
use crate::base::parallel;
use crate::models::{BYTES_PER_TOKEN, Message, Model, Prompt};
use crate::scope::Scope;
use crate::text::display::quoted;
use crate::{Code, Error, Result, Role, documents};

/// How many documents of a topic the model is shown, and the most bytes of each.
const DOCUMENTS: usize = 8;
const MAX_OPENING_LENGTH: usize = 1000;

pub(super) struct Writer<'a> {
    scope: Scope<'a>,
    model: Model<'a>,
}

impl<'a> Writer<'a> {
    pub fn new(scope: Scope<'a>) -> Result<Self> {
        if scope.view.is_transaction() {
            let error = Error::new(Code::Transaction, "a model cannot write summaries inside a transaction");
            return Err(error.with_help(
                "other writers would wait for it; COMMIT first, or add WITH topic_summaries = false",
            ));
        }
        Ok(Self { scope, model: Model::new(scope.caller(), Role::Answers)? })
    }

    /// The documents that are left over have nothing in common, and get none.
    pub fn summaries(&self, topics: &[Topic]) -> Result<Vec<Option<String>>> {
        parallel::map(topics, self.scope.settings.models.concurrency, |topic| {
            if topic.is_remainder { Ok(None) } else { self.summary(topic).map(Some) }
        })
    }

    fn summary(&self, topic: &Topic) -> Result<String> {
        let Scope { view, settings, job, .. } = self.scope;
        let room =
            (settings.agent.context_tokens * BYTES_PER_TOKEN / (2 * DOCUMENTS)).min(MAX_OPENING_LENGTH);
        let mut shown = format!("Key phrases: {}\n", quoted(&topic.label, room));
        for &member in topic.members.iter().take(DOCUMENTS) {
            let node = view.node(member)?;
            let opening = quoted(&documents::text_of(view, &node)?, room);
            shown += &format!("{}: {opening}\n", quoted(&node.name, room / 4));
        }
        let reply = self.model.chat(&Prompt {
            messages: vec![Message::system(include_str!("summary.txt")), Message::user(shown)],
            max_tokens: settings.agent.reply_tokens,
            seed: settings.run.seed as u64,
            ..Prompt::default()
        })?;
        if reply.text.trim().is_empty() {
            let message = format!("{} gave no summary of the topic {:?}", self.model.name(), topic.label);
            return Err(
                Error::new(Code::Model, message).with_help("raise reply_tokens, or try another model")
            );
        } else if reply.is_cut {
            job.warn_once("a summary was cut off; raise the setting reply_tokens".to_owned());
        }
        Ok(reply.text.trim().to_owned())
    }
}
