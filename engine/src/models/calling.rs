//! Tool calls from any model.
//!
//! Many chat templates have no place for tools, and their servers drop them without a word. Such a model gets the
//! tools in its instructions and a JSON schema for its reply. The conversation is kept in the native form either
//! way, and respelled for each request.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::{Value as Json, json};

use super::{Message, Model, Prompt, Reply, ToolCall, ToolSpec, salvage};
use crate::settings::{AgentPrompt, ToolCalls};
use crate::{Code, Result};

/// The most calls in one reply under a schema, which would otherwise let a weak model repeat itself to the limit.
pub(crate) const MAX_WRITTEN_CALLS: usize = 4;
/// The bytes of a short remark.
const REMARK: usize = 200;

/// What replies have shown of a model, for as long as the database is open.
#[derive(Default)]
pub(crate) struct ToolCallSupport {
    calls_natively: AtomicBool,
    needed_schema: AtomicBool,
}

/// How one conversation gets its calls.
pub(crate) struct Calling {
    by_schema: bool,
    is_brief: bool,
}

impl Calling {
    pub fn new(model: Model<'_>, instructions: &AgentPrompt) -> Self {
        let ToolCallSupport { calls_natively, needed_schema } = model.tool_support;
        let by_schema = match model.caller.settings.tool_calls {
            ToolCalls::Auto => needed_schema.load(Relaxed) && !calls_natively.load(Relaxed),
            chosen => chosen == ToolCalls::Schema,
        };
        Self { by_schema, is_brief: *instructions == AgentPrompt::Brief }
    }

    /// One turn of a prompt with tools. A reply without a call, from a model that has never made one, changes the
    /// way for the next turn; so no request is spent on finding out. A schema admits only the `useful` tools.
    pub fn chat(&mut self, model: Model<'_>, prompt: &Prompt, useful: &[ToolSpec]) -> Result<Reply> {
        let tool_support = model.tool_support;
        let settings = model.caller.settings;
        let may_change = settings.tool_calls == ToolCalls::Auto;
        let mut reply = match if self.by_schema {
            model.chat(&respelled(prompt, useful, self.is_brief))
        } else {
            model.chat(prompt)
        } {
            Err(error) if error.code() == Code::Unsupported && may_change && !self.by_schema => {
                self.by_schema = true;
                return self.chat(model, prompt, useful);
            }
            replied => replied?,
        };
        if !reply.calls.is_empty() {
            tool_support.calls_natively.store(true, Relaxed);
            self.by_schema &= !may_change;
            return Ok(reply);
        }
        reply.calls = written_calls(&reply.text, &prompt.tools);
        if !reply.calls.is_empty() {
            reply.text.clear();
            tool_support.needed_schema.fetch_or(self.by_schema && may_change, Relaxed);
        } else if may_change && !tool_support.calls_natively.load(Relaxed) {
            // A reply that was cut off before it said much may have been on its way to a call.
            self.by_schema |= !reply.is_cut || reply.text.len() > REMARK;
        }
        Ok(reply)
    }
}

/// The calls that stand in a text: in our form, or in that of a template whose server did not parse them.
pub(crate) fn written_calls(text: &str, tools: &[ToolSpec]) -> Vec<ToolCall> {
    let mut calls = Vec::<ToolCall>::new();
    for object in salvage::objects(text) {
        for call in object["calls"].as_array().map_or(std::slice::from_ref(&object), Vec::as_slice) {
            let offered = |name: &&str| tools.iter().any(|tool| tool.name == *name);
            let Some(name) = call["tool"].as_str().or(call["name"].as_str().filter(offered)) else {
                continue;
            };
            let mut arguments = call.get("arguments").unwrap_or(&call["parameters"]).clone();
            if let Some(fields) = arguments.as_object_mut() {
                fields.retain(|_, value| !value.is_null());
            }
            let call = ToolCall::new(None, name, &arguments);
            if calls
                .iter()
                .all(|earlier| (&earlier.name, &earlier.arguments) != (&call.name, &call.arguments))
            {
                calls.push(call);
            }
        }
    }
    calls
}

/// The same request, with no use of the protocol's tools. A model that gets the brief prompt was trained to write
/// its calls, so it is neither told how nor held to a schema, which would make it spell out every absent argument.
pub(crate) fn respelled(prompt: &Prompt, useful: &[ToolSpec], is_brief: bool) -> Prompt {
    let is_guided = !is_brief;
    let mut messages = Vec::new();
    for message in &prompt.messages {
        match (message, messages.last_mut()) {
            (Message::System { content }, _) if is_guided => {
                let tools: String = prompt.tools.iter().map(signature).collect();
                // What differs between questions comes last, so that a server can reuse its work on the rest.
                messages.push(Message::system(format!("{}{tools}\n{content}", include_str!("calling.txt"))));
            }
            (Message::Assistant { tool_calls, .. }, _) if !tool_calls.is_empty() => {
                let call = |call: &ToolCall| {
                    let tool = prompt.tools.iter().find(|tool| is_guided && tool.name == call.name);
                    json!({"tool": call.name, "arguments": as_written(call, tool)})
                };
                let content = json!({"calls": Json::from_iter(tool_calls.iter().map(call))}).to_string();
                messages.push(Message::assistant(content, Vec::new()));
            }
            // A weak model imitates its own rambling.
            (Message::Assistant { content, .. }, _) => {
                let content = content[..content.floor_char_boundary(REMARK)].to_owned();
                messages.push(Message::assistant(content, Vec::new()));
            }
            // Such templates also want the roles to alternate.
            (Message::Tool { content, .. }, Some(Message::User { content: results })) => {
                results.extend(["\n\n", content]);
            }
            (Message::Tool { content, .. }, _) => {
                messages.push(Message::user(format!("Results:\n{content}")))
            }
            _ => messages.push(message.clone()),
        }
    }
    let call = |tool: &ToolSpec| {
        let properties =
            json!({"tool": {"type": "string", "enum": [tool.name]}, "arguments": tool.parameters});
        json!({"type": "object", "properties": properties, "required": ["tool", "arguments"]})
    };
    let items = json!({"anyOf": Json::from_iter(useful.iter().map(call))});
    let calls = json!({"type": "array", "items": items, "minItems": 1, "maxItems": MAX_WRITTEN_CALLS});
    let schema = json!({"type": "object", "properties": {"calls": calls}, "required": ["calls"]});
    Prompt { messages, tools: Vec::new(), schema: is_guided.then_some(schema), ..prompt.clone() }
}

/// The arguments as the strict schema of `tool` makes a model write them: all of them, in order, and null if absent.
fn as_written(call: &ToolCall, tool: Option<&ToolSpec>) -> Json {
    let all = tool.and_then(|tool| tool.parameters["properties"].as_object()).into_iter().flatten();
    let absent = all.map(|(name, _)| (name.clone(), Json::Null));
    Json::Object(absent.chain(call.sent_arguments().as_object().cloned().unwrap_or_default()).collect())
}

fn signature(ToolSpec { name, description, parameters }: &ToolSpec) -> String {
    let mut text = format!("\n{name}: {description}\n");
    for (argument, schema) in parameters["properties"].as_object().into_iter().flatten() {
        let is_required =
            parameters["required"].as_array().is_some_and(|all| all.iter().any(|one| one == argument));
        let [kind, help] = ["type", "description"].map(|field| schema[field].as_str().unwrap_or_default());
        text += &format!("- {argument} ({kind}{}): {help}\n", if is_required { "" } else { " or null" });
    }
    text
}
