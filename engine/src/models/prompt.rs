//! What goes to a chat model, and what comes back.

use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

use super::Usage;

/// A rough ratio that errs towards too many tokens for English, since every server has its own tokenizer.
pub(crate) const BYTES_PER_TOKEN: usize = 3;

pub(crate) fn estimate_tokens(text: &str) -> usize {
    text.len().div_ceil(BYTES_PER_TOKEN)
}

/// `template` with each `{name}` replaced. What is put in is not searched for further names.
pub(crate) fn fill(template: &str, blanks: &[(&str, &str)]) -> String {
    let mut parts = template.trim_end().split('{');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let filled = |&(name, value)| Some([value, part.strip_prefix::<&str>(name)?.strip_prefix('}')?]);
        text.extend(blanks.iter().find_map(filled).unwrap_or(["{", part]));
    }
    text
}

/// One request. With the model's name, it is all that a reply depends on.
#[derive(Clone, Debug, Default)]
pub(crate) struct Prompt {
    pub messages: Vec<Message>,
    pub tools: Vec<ToolSpec>,
    /// A JSON schema for the reply. Every property becomes required, and an optional one may be null. Not every
    /// server enforces it, so the messages should describe the shape too.
    pub schema: Option<Json>,
    pub temperature: f64,
    pub max_tokens: usize,
    /// Tells apart the samples of one prompt, such as those of several agents.
    pub seed: u64,
    pub attachment: Option<super::Attachment>,
}

impl Prompt {
    pub fn tokens(&self) -> usize {
        let tools = self.tools.iter().map(|tool| estimate_tokens(&tool.to_json().to_string()));
        self.messages.iter().map(Message::tokens).chain(tools).sum()
    }

    /// Whether a server that reports `counted` tokens has dropped a part of the prompt, as Ollama silently does.
    pub fn was_cut_to(&self, counted: usize) -> bool {
        // No context is shorter. A lower count is of what a server did not have in its cache.
        const MIN_CONTEXT_LENGTH: usize = 2000;
        let texts = self.messages.iter().map(Message::content);
        let words: usize = texts.map(|text| text.split_whitespace().count()).sum();
        // Each word takes a token or more. A smaller cut shows in a count that is the usual size of a context.
        counted >= MIN_CONTEXT_LENGTH
            && (counted < words || counted.is_power_of_two() && counted < self.tokens())
    }
}

/// The fields of a reply that its server wants back in the history.
pub(crate) type Echo = serde_json::Map<String, Json>;

/// It serialises in OpenAI's chat format.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "role", rename_all = "lowercase")]
pub(crate) enum Message {
    System {
        content: String,
    },
    User {
        content: String,
    },
    Assistant {
        content: String,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<ToolCall>,
        #[serde(flatten)]
        echo: Echo,
    },
    Tool {
        tool_call_id: String,
        content: String,
    },
}

impl Message {
    pub fn system(content: impl Into<String>) -> Self {
        Self::System { content: content.into() }
    }

    pub fn user(content: impl Into<String>) -> Self {
        Self::User { content: content.into() }
    }

    pub fn assistant(content: impl Into<String>, tool_calls: Vec<ToolCall>) -> Self {
        Self::Assistant { content: content.into(), tool_calls, echo: Echo::new() }
    }

    /// The message as any model could have written it.
    pub fn without_echo(&self) -> Self {
        match self {
            Self::Assistant { content, tool_calls, .. } => Self::assistant(content, tool_calls.clone()),
            other => other.clone(),
        }
    }

    fn content(&self) -> &str {
        let (Self::System { content }
        | Self::User { content }
        | Self::Assistant { content, .. }
        | Self::Tool { content, .. }) = self;
        content
    }

    pub fn tokens(&self) -> usize {
        const FRAME: usize = 5;
        let mut tokens = FRAME + estimate_tokens(self.content());
        if let Self::Assistant { tool_calls, echo, .. } = self {
            tokens += echo.values().filter_map(Json::as_str).map(estimate_tokens).sum::<usize>();
            for call in tool_calls {
                tokens += FRAME + estimate_tokens(&call.sent_arguments().to_string());
            }
        }
        tokens
    }
}

/// A tool that a model may call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ToolSpec {
    /// What a call names.
    pub name: &'static str,
    /// What it is for, written for the model.
    pub description: String,
    /// The JSON schema of its arguments.
    pub parameters: Json,
}

impl ToolSpec {
    /// As in the `tools` of a request to an OpenAI-compatible server.
    pub fn to_json(&self) -> Json {
        let Self { name, description, parameters } = self;
        json!({"type": "function", "function": {"name": name, "description": description, "parameters": parameters}})
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ToolCall {
    pub id: String,
    pub name: String,
    /// An object, or else why what the model wrote is not one.
    pub arguments: Result<Json, String>,
    /// What a server attached and wants back, such as the signature of the model's thoughts.
    pub extra: Option<Json>,
}

impl ToolCall {
    /// Takes `arguments` as servers give them: an object, its text, an empty text, nothing, or broken JSON.
    pub fn new(id: Option<&str>, name: &str, arguments: &Json) -> Self {
        fn read(arguments: &Json) -> Result<Json, String> {
            match arguments {
                Json::Object(_) => Ok(arguments.clone()),
                Json::Null => Ok(json!({})),
                Json::String(text) if text.trim().is_empty() => Ok(json!({})),
                Json::String(text) => read(&serde_json::from_str(text).map_err(|error| error.to_string())?),
                _ => Err("they are JSON of another kind".to_owned()),
            }
        }
        // Mistral's templates take only ids of nine letters and digits.
        let fresh = || std::iter::repeat_with(fastrand::alphanumeric).take(9).collect();
        let id = id.filter(|id| !id.is_empty()).map_or_else(fresh, str::to_owned);
        Self { id, name: name.to_owned(), arguments: read(arguments), extra: None }
    }

    /// The arguments as they go back in the history, which Ollama refuses if it does not parse.
    pub fn sent_arguments(&self) -> Json {
        self.arguments.clone().unwrap_or_else(|_| json!({}))
    }
}

impl Serialize for ToolCall {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let function = json!({"name": self.name, "arguments": self.sent_arguments().to_string()});
        let mut call = json!({"id": self.id, "type": "function", "function": function});
        if let Some(extra) = &self.extra {
            call["extra_content"] = extra.clone();
        }
        call.serialize(serializer)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Reply {
    /// Without the thinking.
    pub text: String,
    pub reasoning: String,
    pub calls: Vec<ToolCall>,
    pub echo: Echo,
    /// The name that the server gave its model.
    pub served_by: Option<String>,
    /// Whether it ran into `max_tokens`, and so is not all that the model meant to say.
    pub is_cut: bool,
    pub usage: Usage,
}

impl Reply {
    /// The reply as a part of the history.
    pub fn message(&self) -> Message {
        Message::Assistant {
            content: self.text.clone(),
            tool_calls: self.calls.clone(),
            echo: self.echo.clone(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && self.calls.is_empty()
    }
}
