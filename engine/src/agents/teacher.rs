//! A policy's runs on one question, as the conversations that a student is trained on.

use serde_json::{Value as Json, json};

use super::agent::AgentContext;
use super::history::trimmed;
use super::trajectory::End;
use crate::Role;
use crate::agents;
use crate::explore::Question;
use crate::models::{Message, Model, Prompt, ToolSpec, respelled};
use crate::operators::Selection;
use crate::scope::Scope;
use crate::settings::AgentPrompt;
use crate::settings::{Policy, ToolCalls};
use crate::{Code, Error, Result};

/// For each run its conversations, or why it failed. What would fail every run, or leave the question half done, is
/// an error of the whole.
pub(crate) fn teach(
    scope: Scope<'_>,
    question: &str,
    selection: &Selection,
) -> Result<Vec<Result<Vec<Json>, Error>>> {
    let context = AgentContext::new(scope, question, selection)?;
    let runs = match scope.settings.explore.policy {
        Policy::Llm => context.run_all(Model::new(scope.caller(), Role::Agents)?)?,
        // These would do the same every time.
        Policy::Builtin | Policy::Learned => {
            vec![context.imitate(
                &agents::explore_by_policy(scope, &Question::put_to(scope, question)?, selection)?.picks,
            )?]
        }
    };
    let outcomes = runs.into_iter().map(|run| match run.end {
        End::Finish | End::StepLimit => Ok(Ok(context.conversations(&run.messages))),
        End::Failure(error) if matches!(error.code(), Code::Model | Code::ContextOverflow) => Ok(Err(error)),
        End::Failure(error) | End::Budget(error) => Err(error),
    });
    outcomes.collect()
}

/// The instructions, the question and the tools with which every conversation on `question` opens.
pub(crate) fn opening(scope: Scope<'_>, question: &str, selection: &Selection) -> Result<Json> {
    let context = AgentContext::new(scope, question, selection)?;
    Ok(conversation(&context.as_sent(context.opening.messages.clone()), 0))
}

impl AgentContext<'_> {
    fn as_sent(&self, messages: Vec<Message>) -> Prompt {
        let settings = self.tools.scope.settings;
        let prompt = Prompt { messages, ..self.opening.clone() };
        match settings.models.tool_calls {
            ToolCalls::Schema => {
                respelled(&prompt, &prompt.tools, settings.agent.agent_prompt == AgentPrompt::Brief)
            }
            ToolCalls::Auto | ToolCalls::Native => prompt,
        }
    }

    /// Each reply after the very request that an agent would be sent for it. That is one conversation, unless the
    /// history outgrows the context: then a new one starts wherever a request is no longer the last one continued.
    fn conversations(&self, messages: &[Message]) -> Vec<Json> {
        let messages = Vec::from_iter(messages.iter().map(Message::without_echo));
        let fixed = Prompt { messages: Vec::new(), ..self.opening.clone() }.tokens();
        let budget = self.tools.scope.settings.agent.context_tokens.saturating_sub(fixed);
        let mut parts = Vec::<(Prompt, usize)>::new();
        for (at, reply) in
            messages.iter().enumerate().filter(|(_, message)| matches!(message, Message::Assistant { .. }))
        {
            let sent = self.as_sent([trimmed(&messages[..at], budget), vec![reply.clone()]].concat());
            let continued = parts.pop_if(|(last, _)| sent.messages.starts_with(&last.messages));
            let first_taught = continued.map_or(sent.messages.len() - 1, |(_, first)| first);
            parts.push((sent, first_taught));
        }
        parts.iter().map(|(prompt, first_taught)| conversation(prompt, *first_taught)).collect()
    }
}

/// Replies before `first_taught` are only history, which OpenAI's format marks with a weight of 0.
fn conversation(prompt: &Prompt, first_taught: usize) -> Json {
    let mut messages = Vec::from_iter(prompt.messages.iter().map(|message| json!(message)));
    for message in messages[..first_taught].iter_mut().filter(|message| message["role"] == "assistant") {
        message["weight"] = 0.into();
    }
    json!({"messages": messages, "tools": Json::from_iter(prompt.tools.iter().map(ToolSpec::to_json))})
}
