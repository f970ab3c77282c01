//! What EXTRACT asks a language model: a chunk's graph, its summary, and the words for an image or a recording.
//!
//! A dry run goes the same way, but counts each call that the cache cannot serve in place of making it.

mod reply;

use std::sync::{Mutex, PoisonError};

use foldhash::{HashMap, HashSet};
use serde_json::{Value as Json, json};

pub(super) use self::reply::ParsedReply;
use super::Passage;
use crate::Role;
use crate::models::Caller;
use crate::models::{Attachment, Message, Model, Prompt, Reply, Usage, cache, estimate_tokens};
use crate::settings::{GraphPrompt, Settings};
use crate::text::sentence::sentences;
use crate::{Code, Error, Result};

/// How often one run asks for the same thing.
const ATTEMPTS: usize = 2;
/// How often a passage is halved while the replies about it are cut off. A model that rambles is cut off every time.
const MAX_HALVINGS: usize = 3;
/// A retry is sampled, since the same prompt at zero would fail in the same way.
const RETRY_TEMPERATURE: f64 = 0.4;
/// About how many tokens a summary or a caption takes.
const PROSE_TOKENS: usize = 100;

pub(super) struct ModelReader<'a> {
    model: Result<Model<'a>>,
    settings: &'a Settings,
    /// In a dry run, the cost of each distinct call.
    planned: Option<Mutex<HashMap<String, Usage>>>,
    /// By document, the cache keys of the replies that it has needed.
    used: Mutex<HashMap<String, HashSet<String>>>,
}

impl<'a> ModelReader<'a> {
    pub fn new(settings: &'a Settings, caller: Caller<'a>, dry: bool) -> Self {
        Self {
            model: Model::new(caller, Role::Extraction),
            settings,
            planned: dry.then(Mutex::default),
            used: Mutex::default(),
        }
    }

    pub fn model_name(&self) -> Result<&'a str> {
        self.model.as_ref().map(Model::name).map_err(Clone::clone)
    }

    pub fn calls_made(&self) -> usize {
        self.model.as_ref().map_or(0, Model::calls_made)
    }

    pub fn is_dry(&self) -> bool {
        self.planned.is_some()
    }

    /// What a dry run would have spent.
    pub fn estimate(&self) -> Usage {
        let mut total = Usage::default();
        if let Some(planned) = &self.planned {
            for &call in planned.lock().unwrap_or_else(PoisonError::into_inner).values() {
                total += call;
            }
        }
        total
    }

    /// Whether `document` has needed the reply that is cached under `key`.
    pub fn has_used(&self, document: &str, key: &str) -> bool {
        let used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        used.get(document).is_some_and(|keys| keys.contains(key))
    }

    pub fn graph(&self, passage: Passage<'_>) -> Result<ParsedReply> {
        self.graph_in_parts(passage, MAX_HALVINGS)
    }

    /// A passage with more facts than one reply holds is asked about in halves.
    fn graph_in_parts(&self, passage: Passage<'_>, halvings: usize) -> Result<ParsedReply> {
        let middle = middle(passage.text).filter(|_| halvings > 0);
        let whole = self.whole_graph(passage, if middle.is_some() { 1 } else { ATTEMPTS })?;
        let Some(middle) = middle.filter(|_| whole.is_cut) else { return Ok(whole) };
        let mut parts = ParsedReply::default();
        for text in <[&str; 2]>::from(passage.text.split_at(middle)) {
            match self.graph_in_parts(Passage { text: text.trim(), ..passage }, halvings - 1) {
                Ok(part) => parts.merge(part),
                Err(error) if error.code() == Code::Model => return Ok(whole),
                Err(error) => return Err(error),
            }
        }
        Ok(if parts.is_cut && parts.size() < whole.size() { whole } else { parts })
    }

    /// Asks for the passage's graph. After the last of the `attempts`, it accepts a reply that is cut off.
    fn whole_graph(&self, passage: Passage<'_>, attempts: usize) -> Result<ParsedReply> {
        let data = marked(passage);
        let form = include_str!("form.txt");
        let entities = ("entities", ["name", "type", "description"]);
        let relations = ("relations", ["source", "relation", "target"]);
        let ask = |task: &str, data: String, lists: &[_]| {
            let prompt = Prompt { schema: Some(schema(lists)), ..self.prompt(task, data) };
            // Each list comes to about the length of its passage.
            self.insist(
                passage.document,
                prompt,
                lists.len() * estimate_tokens(passage.text),
                attempts,
                |reply| {
                    ParsedReply::of(&reply.text).map(|salvage| ((!salvage.is_cut, salvage.size()), salvage))
                },
            )
        };
        let task = match &self.settings.extraction.graph_prompt {
            GraphPrompt::OneStep => include_str!("one_step.txt"),
            GraphPrompt::Guided => include_str!("guided.txt"),
            GraphPrompt::Own(task) => task,
            GraphPrompt::Staged => {
                let mut salvage = ask(include_str!("entities.txt"), data.clone(), &[entities])?;
                let names: Json =
                    salvage.extraction.entities.iter().map(|[name, ..]| name.as_str()).collect();
                // Only one list is taken from each stage, so that a model which gives both counts nothing twice.
                salvage.extraction.relations.clear();
                let data = format!("{data}\n<entities>{names}</entities>");
                let mut second = ask(include_str!("relations.txt"), data, &[relations])?;
                second.extraction.entities.clear();
                salvage.merge(second);
                return Ok(salvage);
            }
        };
        ask(&format!("{}\n\n{form}", task.trim_end()), data, &[entities, relations])
    }

    pub fn summary(&self, passage: Passage<'_>) -> Result<String> {
        let prompt = self.prompt(include_str!("summary.txt"), marked(passage));
        self.insist(passage.document, prompt, PROSE_TOKENS, ATTEMPTS, |reply| {
            let text = reply.text.trim();
            (!text.is_empty()).then(|| ((!reply.is_cut, text.len()), text.to_owned()))
        })
    }

    /// An image's description or a recording's transcript. None if a dry run would have had to ask.
    pub fn describe(&self, document: &str, attachment: Attachment) -> Result<Option<String>> {
        let may_be_silent = attachment.transcriber.is_some();
        let prompt = Prompt {
            messages: vec![Message::user(include_str!("caption.txt"))],
            max_tokens: self.settings.extraction.extract_max_tokens,
            attachment: Some(attachment),
            ..Prompt::default()
        };
        self.insist(document, prompt, PROSE_TOKENS, ATTEMPTS, |reply| {
            let text = reply.text.trim();
            (may_be_silent || !text.is_empty()).then(|| ((true, 0), Some(text.to_owned())))
        })
    }

    fn prompt(&self, task: &str, data: String) -> Prompt {
        let system = Message::system(format!("{task}\n{}", include_str!("data.txt")));
        let max_tokens = self.settings.extraction.extract_max_tokens;
        Prompt { messages: vec![system, Message::user(data)], max_tokens, ..Prompt::default() }
    }

    /// Asks until `read` finds a reply whole, and after the last of the `attempts` accepts the largest part. `read` says
    /// whether it is whole and how large, beside what it found.
    ///
    /// Useless replies are cached, unless empty. They do not count as attempts, so the next run gets past them.
    fn insist<T: Default>(
        &self,
        document: &str,
        mut prompt: Prompt,
        expected_tokens: usize,
        attempts: usize,
        read: impl Fn(&Reply) -> Option<((bool, usize), T)>,
    ) -> Result<T> {
        let mut best = None::<((bool, usize), T)>;
        let mut seen = 0;
        let mut paid = 0;
        loop {
            let Some(reply) = self.reply(document, &prompt, expected_tokens)? else {
                return Ok(best.map(|(_, part)| part).unwrap_or_default());
            };
            (seen, paid) = (seen + 1, paid + reply.usage.calls);
            best = best.into_iter().chain(read(&reply)).max_by_key(|(worth, _)| *worth);
            match best {
                Some(((is_whole, _), found)) if is_whole || seen >= attempts => return Ok(found),
                None if paid >= ATTEMPTS => return Err(useless(&reply)),
                _ => {}
            }
            if let (1, Some(Message::System { content })) = (seen, prompt.messages.first_mut()) {
                content.push_str(include_str!("again.txt"));
            }
            (prompt.temperature, prompt.seed) = (RETRY_TEMPERATURE, seen as u64);
        }
    }

    fn reply(&self, document: &str, prompt: &Prompt, expected_tokens: usize) -> Result<Option<Reply>> {
        let Some(planned) = &self.planned else {
            let model = self.model.clone()?.for_document(document);
            let key = cache::key(model.name(), prompt);
            self.used
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .entry(document.to_owned())
                .or_default()
                .insert(key);
            return model.chat(prompt).map(Some);
        };
        let cached = self.model.as_ref().map_or(Ok(None), |model| model.cached(prompt))?;
        let completion_tokens = expected_tokens.min(prompt.max_tokens);
        let fresh = Usage { calls: 1, prompt_tokens: prompt.tokens(), completion_tokens, ..Usage::default() };
        let cost = cached.as_ref().map_or(fresh, |reply| reply.usage);
        planned.lock().unwrap_or_else(PoisonError::into_inner).insert(cache::key("", prompt), cost);
        Ok(cached)
    }
}

/// The start of the sentence nearest to the middle of `text`, unless it has only one.
fn middle(text: &str) -> Option<usize> {
    sentences(text).skip(1).map(|sentence| sentence.start).min_by_key(|start| start.abs_diff(text.len() / 2))
}

fn useless(reply: &Reply) -> Error {
    let start = &reply.text[..reply.text.floor_char_boundary(80)];
    let error =
        Error::new(Code::Model, format!("the model's replies could not be used; the last began {start:?}"));
    if reply.is_cut { error.with_help("it was cut off: raise extract_max_tokens") } else { error }
}

/// A passage between marks that its own text cannot close.
fn marked(Passage { title, text, .. }: Passage<'_>) -> String {
    let title = title.map(|title| format!("Title: {title}\n")).unwrap_or_default();
    format!("<passage>\n{}\n</passage>", (title + text).replace("</passage", "<\\/passage"))
}

/// An object of lists, each of objects with three strings.
fn schema(lists: &[(&str, [&str; 3])]) -> Json {
    let object = |fields: Vec<(&str, Json)>| {
        let required: Vec<_> = fields.iter().map(|(name, _)| *name).collect();
        json!({"type": "object", "properties": Json::from_iter(fields), "required": required})
    };
    let list = |fields: &[&str; 3]| json!({"type": "array", "items": object(fields.map(|name| (name, json!({"type": "string"}))).into())});
    object(lists.iter().map(|(name, fields)| (*name, list(fields))).collect())
}
