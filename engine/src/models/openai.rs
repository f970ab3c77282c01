//! OpenAI's chat protocol, in the dialects that servers speak.
//!
//! A request starts in the form that most servers take. When one refuses a parameter, the request is adjusted and
//! sent again, and the adjustment holds for as long as the database is open.

use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};

use serde_json::{Value as Json, json};

use super::refusal::Refusal;
use super::{Backend, Caller, Prompt, Reply, Server, ToolCall, Usage, salvage};
use crate::{Code, Error, Result};

/// A change to a request, and the words of a refusal that calls for it.
struct Adjustment(&'static [&'static str], fn(&mut Json));

const ADJUSTMENTS: [Adjustment; 6] = [
    Adjustment(&["max_completion_tokens", "\"max_tokens\""], |body| {
        body["max_completion_tokens"] = remove(body, "max_tokens");
    }),
    Adjustment(&["temperature"], |body| drop(remove(body, "temperature"))),
    Adjustment(&["seed"], |body| drop(remove(body, "seed"))),
    Adjustment(&["reasoning_effort"], |body| {
        if body.get("tools").is_some() {
            body["reasoning_effort"] = "none".into();
        }
    }),
    Adjustment(&["response_format", "json_schema"], |body| {
        if let Some(format) = body.get_mut("response_format") {
            *format = json!({"type": "json_object"});
        }
    }),
    Adjustment(&["response_format", "json_object"], |body| drop(remove(body, "response_format"))),
];

/// How Ollama, vLLM, llama.cpp and OpenRouter say that a model takes no tools.
const NO_TOOLS: [&str; 6] = [
    "support tools",
    "tool choice",
    "tools param",
    "support tool use",
    "tools are not supported",
    "\"tools\"",
];

/// `max_tokens` is lowered no further than this to make a request fit.
const LEAST_REPLY_TOKENS: usize = 256;
/// The fields of a reply that DeepSeek and OpenRouter want back, as they sent them. Mistral refuses them.
const ECHOED: [&str; 2] = ["reasoning_content", "reasoning_details"];

fn remove(body: &mut Json, name: &str) -> Json {
    body.as_object_mut().and_then(|body| body.shift_remove(name)).unwrap_or_default()
}

pub(super) struct Chat {
    name: String,
    server: Server,
    /// A bit for each of [`ADJUSTMENTS`] that this model needs.
    needed: AtomicU8,
    /// The most tokens that the server has been found to take: in a prompt with its reply, and in a reply alone.
    window: AtomicUsize,
    longest_reply: AtomicUsize,
}

impl Chat {
    pub fn new(name: String, server: Server) -> Self {
        Self {
            name,
            server,
            needed: AtomicU8::new(0),
            window: usize::MAX.into(),
            longest_reply: usize::MAX.into(),
        }
    }

    fn body(&self, prompt: &Prompt, adjustments: u8) -> Json {
        let Prompt { messages, tools, schema, temperature, max_tokens, seed, attachment } = prompt;
        let mut body = json!({"model": self.name, "messages": messages, "temperature": temperature, "max_tokens": max_tokens});
        for image in attachment.iter() {
            image.show(&mut body);
        }
        if *temperature > 0.0 {
            // The narrowest type that servers read it as.
            body["seed"] = (seed % i32::MAX as u64).into();
        }
        if !tools.is_empty() {
            body["tools"] = tools.iter().map(|tool| tool.to_json()).collect();
        }
        if let Some(mut schema) = schema.clone() {
            make_strict(&mut schema);
            body["response_format"] = json!({"type": "json_schema", "json_schema": {"name": "reply", "strict": true, "schema": schema}});
        }
        let wanted = ADJUSTMENTS.iter().enumerate().filter(|(bit, _)| adjustments & 1 << bit != 0);
        for (_, Adjustment(_, apply)) in wanted {
            apply(&mut body);
        }
        body
    }

    fn read(&self, completion: &Json) -> Result<Reply> {
        if completion["choices"][0]["finish_reason"] == "content_filter" {
            let error =
                Error::new(Code::Model, format!("the content filter of {} stopped its reply", self.name));
            return Err(error.with_help("reword the question or leave the text out, or name another model"));
        }
        read_reply(completion).ok_or_else(|| {
            let message = format!("the reply from {} holds no message", self.server.address());
            let help = format!("check that {} speaks OpenAI's chat protocol", self.server.variables.url);
            Error::new(Code::Model, message).with_help(help)
        })
    }

    /// The bit of an adjustment that `refusal` calls for, and that changes the request.
    fn remedy(&self, prompt: &Prompt, made: u8, refusal: &Refusal) -> Option<u8> {
        let called_for =
            ADJUSTMENTS.iter().enumerate().filter(|(_, Adjustment(words, _))| refusal.mentions(words));
        let mut bits = called_for.map(|(bit, _)| 1 << bit);
        let is_about_form = matches!(refusal.status, 400 | 422) && !refusal.is_overflow();
        bits.find(|bit| is_about_form && self.body(prompt, made | bit) != self.body(prompt, made))
    }
}

impl Backend for Chat {
    fn name(&self) -> &str {
        &self.name
    }

    fn address(&self) -> Option<String> {
        Some(self.server.address())
    }

    fn loaded_model(&self, caller: Caller<'_>) -> Option<String> {
        self.server.only_model(caller)
    }

    fn reply(&self, prompt: &Prompt, caller: Caller<'_>) -> Result<Reply> {
        if let Some(audio @ super::Attachment { transcriber: Some(model), .. }) = &prompt.attachment {
            return audio.transcribe(model, &self.server, caller);
        }
        let room = self.window.load(Relaxed).saturating_sub(prompt.tokens()).max(LEAST_REPLY_TOKENS);
        let max_tokens = prompt.max_tokens.min(room).min(self.longest_reply.load(Relaxed));
        let prompt = &mut Prompt { max_tokens, ..prompt.clone() };
        // A lower limit is remembered only once it has worked: the prompt alone may have been too long.
        let mut lesson = None::<(&AtomicUsize, usize)>;
        loop {
            let made = self.needed.load(Relaxed);
            let refusal = match self.server.post_json("chat/completions", &self.body(prompt, made), caller)? {
                Ok(completion) => {
                    if let Some((limit, tokens)) = lesson {
                        limit.fetch_min(tokens, Relaxed);
                    }
                    return self.read(&completion);
                }
                Err(refusal) => refusal,
            };
            if refusal.blames_reply_limit() && prompt.max_tokens > LEAST_REPLY_TOKENS {
                prompt.max_tokens = (prompt.max_tokens / 2).max(LEAST_REPLY_TOKENS);
                lesson = Some(if refusal.is_overflow() {
                    (&self.window, prompt.tokens() + prompt.max_tokens)
                } else {
                    (&self.longest_reply, prompt.max_tokens)
                });
                continue;
            }
            if let Some(bit) = self.remedy(prompt, made, &refusal) {
                self.needed.fetch_or(bit, Relaxed);
                continue;
            }
            let refuses_tools = !prompt.tools.is_empty() && refusal.mentions(&NO_TOOLS);
            let error = self.server.error(refusal);
            return Err(if refuses_tools {
                Error::new(Code::Unsupported, error.message()).with_help("set tool_calls = schema")
            } else {
                error
            });
        }
    }
}

fn read_reply(completion: &Json) -> Option<Reply> {
    let choice = &completion["choices"][0];
    let message = choice.get("message").filter(|message| message.is_object())?;
    let content: String = match &message["content"] {
        Json::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().or(message["refusal"].as_str()).unwrap_or_default().to_owned(),
    };
    let (inline, text) = salvage::split_thinking(&content);
    let apart = ["reasoning", "reasoning_content"].into_iter().filter_map(|name| message[name].as_str());
    let reasoning = apart.chain([inline]).find(|thinking| !thinking.is_empty()).unwrap_or_default();
    let mut calls = Vec::<ToolCall>::new();
    for call in message["tool_calls"].as_array().into_iter().flatten() {
        let function = call.get("function").unwrap_or(call);
        let id = call["id"].as_str().filter(|id| calls.iter().all(|earlier| earlier.id != *id));
        let made = ToolCall::new(id, function["name"].as_str().unwrap_or_default(), &function["arguments"]);
        calls.push(ToolCall { extra: call.get("extra_content").cloned(), ..made });
    }
    let count = |name: &str| completion["usage"][name].as_u64().unwrap_or(0) as usize;
    let prompt_tokens = count("prompt_tokens");
    // xAI counts thinking only in the total.
    let completion_tokens =
        count("completion_tokens").max(count("total_tokens").saturating_sub(prompt_tokens));
    let echoed = ECHOED.into_iter().filter(|name| !message[name].is_null());
    Some(Reply {
        text: text.to_owned(),
        reasoning: reasoning.trim().to_owned(),
        calls,
        echo: echoed.map(|name| (name.to_owned(), message[name].clone())).collect(),
        served_by: completion["model"].as_str().filter(|name| !name.is_empty()).map(str::to_owned),
        is_cut: choice["finish_reason"] == "length",
        usage: Usage { prompt_tokens, completion_tokens, ..Usage::default() },
    })
}

/// Strict schemas want every property required and no others, so an optional one may be null instead.
fn make_strict(schema: &mut Json) {
    let Some(schema) = schema.as_object_mut() else { return };
    let required = schema.get("required").and_then(Json::as_array).cloned().unwrap_or_default();
    if let Some(Json::Object(properties)) = schema.get_mut("properties") {
        for (name, property) in properties.iter_mut() {
            make_strict(property);
            if !required.iter().any(|wanted| wanted == name) {
                *property = json!({"anyOf": [{"type": "null"}, property]});
            }
        }
        let names = properties.keys().cloned().collect();
        schema.extend([("required".to_owned(), names), ("additionalProperties".to_owned(), false.into())]);
    }
    schema.get_mut("items").into_iter().for_each(make_strict);
    schema.get_mut("anyOf").and_then(Json::as_array_mut).into_iter().flatten().for_each(make_strict);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_strict_schema_requires_everything_and_lets_the_optional_be_null() {
        let mut schema = json!({"items": {"properties": {"a": {"type": "string"}, "b": {"type": "integer"}}, "required": ["a"]}});
        make_strict(&mut schema);
        let properties =
            json!({"a": {"type": "string"}, "b": {"anyOf": [{"type": "null"}, {"type": "integer"}]}});
        assert_eq!(
            schema["items"],
            json!({"properties": properties, "required": ["a", "b"], "additionalProperties": false})
        );
    }
}
