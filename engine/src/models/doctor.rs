//! Tries each model with a tiny request, and says what works, what does not, and what to set.

use clewdb_storage::Space;
use serde_json::json;

use super::{Caller, Download, Encoder, Message, Model, Prompt, Role, ToolSpec, salvage};
use crate::settings::{EmbeddingSettings, Embeddings};
use crate::{Code, Error, Result};

/// A reply is a few tokens, but a reasoning model thinks first.
const REPLY_TOKENS: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Status {
    Works,
    /// Clew has another way.
    WorkedAround,
    NotSet,
    Fails,
}

pub(crate) struct Finding {
    pub check: String,
    pub status: Status,
    pub detail: String,
    pub remedy: Option<String>,
}

impl Status {
    pub fn name(self) -> &'static str {
        ["ok", "worked around", "not set", "failed"][self as usize]
    }
}

impl Finding {
    /// `outcome` says what works. A model that is missing is a failure only if the settings need it.
    pub fn of(check: &str, is_needed: bool, outcome: Result<String>) -> Result<Self> {
        let (status, detail, remedy) = match outcome {
            Ok(detail) => (Status::Works, detail, None),
            Err(error) => {
                let status = match error.code() {
                    Code::Cancelled => return Err(error),
                    Code::NoModel if !is_needed => Status::NotSet,
                    _ => Status::Fails,
                };
                (status, error.message().to_owned(), error.help().map(str::to_owned))
            }
        };
        Ok(Self { check: check.to_owned(), status, detail, remedy })
    }

    fn worked_around(mut self, remedy: &str) -> Self {
        if self.status == Status::Fails {
            self.status = Status::WorkedAround;
            self.remedy = Some(remedy.to_owned());
        }
        self
    }
}

/// Tries each distinct chat model for all that its roles need.
pub(crate) fn chat_models(caller: Caller<'_>) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let mut roles = vec![Role::Extraction, Role::Agents, Role::Answers, Role::Judge];
    let chat = |role| caller.access.models.as_deref()?.chat(role).map(std::ptr::from_ref);
    while let Some(&first) = roles.first() {
        let shared: Vec<_> = roles
            .extract_if(.., |role| chat(*role).map(<*const _>::addr) == chat(first).map(<*const _>::addr))
            .collect();
        let names = Vec::from_iter(shared.iter().map(|role| role.name())).join(", ");
        let check = format!("chat model for {names}");
        let model = match Model::new(caller, first) {
            Ok(model) => model,
            Err(error) => {
                findings.push(Finding {
                    detail: "none is named".into(),
                    ..Finding::of(&check, false, Err(error))?
                });
                continue;
            }
        };
        findings.push(Finding::of(&check, true, plain_reply(model))?);
        if findings.last().is_some_and(|finding| finding.status == Status::Fails) {
            continue;
        }
        if shared.contains(&Role::Agents) {
            let remedy = "agents write their calls as JSON instead; SET tool_calls = schema saves them finding that out";
            findings.push(Finding::of("tool calls", true, tool_call(model))?.worked_around(remedy));
        }
        if shared != [Role::Answers] {
            let remedy =
                "Clew reads what it can of free text; a server that enforces JSON schemas loses fewer facts";
            findings
                .push(Finding::of("structured output", true, structured_reply(model))?.worked_around(remedy));
        }
    }
    Ok(findings)
}

fn prompt(text: &str) -> Prompt {
    Prompt { messages: vec![Message::user(text)], max_tokens: REPLY_TOKENS, ..Prompt::default() }
}

fn plain_reply(model: Model<'_>) -> Result<String> {
    let reply = model.chat(&prompt("Reply with the one word: ready"))?;
    if reply.is_empty() {
        let error = Error::new(Code::Model, format!("{} gave an empty reply", model.name()));
        return Err(error.with_help("check the server's log, or name another model"));
    }
    Ok(match reply.served_by {
        Some(served_by) if served_by != model.name() => format!("{} replies, as {served_by}", model.name()),
        _ => format!("{} replies", model.name()),
    })
}

/// Two turns, as some servers refuse only the history of a call.
fn tool_call(model: Model<'_>) -> Result<String> {
    let parameters =
        json!({"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]});
    let tools = vec![ToolSpec { name: "search", description: "Searches the graph.".into(), parameters }];
    let mut prompt = Prompt { tools, ..prompt("Call the tool search, with the query: mill") };
    let reply = model.chat(&prompt)?;
    if !reply.calls.iter().any(|call| call.name == "search" && call.arguments.is_ok()) {
        return Err(Error::new(Code::Model, format!("{} made no call when told to", model.name())));
    }
    prompt.messages.push(reply.message());
    for call in reply.calls {
        prompt.messages.push(Message::Tool { tool_call_id: call.id, content: "Nothing was found.".into() });
    }
    model.chat(&prompt)?;
    Ok(format!("{} calls a tool, and reads its result", model.name()))
}

fn structured_reply(model: Model<'_>) -> Result<String> {
    let colour = json!({"type": "string", "enum": ["red", "blue"]});
    let schema = json!({"type": "object", "properties": {"colour": colour}, "required": ["colour"]});
    let reply = model.chat(&Prompt {
        schema: Some(schema),
        ..prompt(r#"Name a colour, in JSON such as {"colour": "red"}"#)
    })?;
    if salvage::objects(&reply.text).iter().any(|object| object["colour"].is_string()) {
        Ok(format!("{} writes JSON of the shape that is asked for", model.name()))
    } else {
        Err(Error::new(Code::Model, format!("{} wrote no JSON when told to", model.name())))
    }
}

/// Tries the embedding model of one `kind`. It must fit the `stored` vectors if it is the one in use.
pub(crate) fn embeddings(
    caller: Caller<'_>,
    kind: Embeddings,
    settings: &EmbeddingSettings,
    stored: Option<&Space>,
) -> Result<Finding> {
    let is_used = settings.embeddings == kind;
    let unused = EmbeddingSettings { embeddings: kind, ..EmbeddingSettings::default() };
    let (settings, stored) = if is_used { (settings, stored) } else { (&unused, None) };
    let embedded = Encoder::new(caller, settings, stored, Download::Forbidden).and_then(|encoder| {
        let vectors = encoder.encode(&[&encoder.as_query("mill")], false)?;
        Ok(format!("{} gives vectors of width {}", encoder.name(), vectors[0].width()))
    });
    let is_api = kind == Embeddings::Api;
    let mut finding =
        Finding::of(if is_api { "embeddings = api" } else { "embeddings = local" }, is_used, embedded)?;
    // A chat server need not embed.
    let is_named = caller.access.models.as_deref().is_some_and(|models| models.embedding_model.is_some());
    if is_api && !is_used && !is_named && finding.status == Status::Fails {
        finding.status = Status::NotSet;
    }
    Ok(finding)
}
