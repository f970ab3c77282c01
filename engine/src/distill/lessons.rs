//! What LEARN learns from: questions with their answers, or with what a teacher selected for them.

use std::collections::BTreeMap;
use std::path::Path;

use clewdb_storage::{NodeKind, NodeRef};
use foldhash::HashMap;
use serde_json::{Value as Json, json};

use crate::base::schema;
use crate::evaluate::Question;
use crate::evaluate::gold::GoldFinder;
use crate::explore::learned::{self, Lesson};
use crate::formats::{ReadOptions, Records};
use crate::models::{ToolCall, written_calls};
use crate::scope::Scope;
use crate::tools::Tool;
use crate::{Code, Error, Result};

/// How fast a teacher's choices lose weight with their rank. Agents are told to add guesses after what they are sure of.
const DECAY: f32 = 1.5;

/// The weights of the answers that a teacher gave, by question and then by id.
#[derive(Default)]
pub(crate) struct Votes(HashMap<String, BTreeMap<String, f32>>);

impl Votes {
    /// The questions of a file of trajectories, each once and with all that its runs selected as its gold. None for a
    /// file of another kind.
    pub fn read(&mut self, path: &Path, options: &ReadOptions) -> Result<Option<Vec<Question>>> {
        let mut records = Records::open(path, options, &|_| 0)?;
        let mut questions = Vec::<Question>::new();
        let mut is_first = true;
        while let Some(record) = records.next()? {
            let mut record = record?;
            let column = record.columns().iter().position(|name| name == "messages");
            if std::mem::take(&mut is_first) && column.is_none() {
                return Ok(None);
            }
            let messages = json!(column.map(|column| record.take(column)).transpose()?);
            let Some(text) = super::file::question(&messages) else {
                let error = record.place().error("this is no trajectory");
                return Err(error.with_help("it needs a list named messages, with the user's question"));
            };
            if !self.0.contains_key(text) {
                let id = questions.len().to_string();
                let place = record.place().to_string();
                questions.push(Question {
                    id,
                    text: text.to_owned(),
                    place,
                    is_answerable: true,
                    ..Question::default()
                });
            }
            let votes = self.0.entry(text.to_owned()).or_default();
            for (rank, id) in selected(&messages).into_iter().enumerate() {
                *votes.entry(id).or_default() += (1.0 + rank as f32).powf(-DECAY);
            }
        }
        for question in questions.iter_mut() {
            question.gold.extend(self.0[&question.text].keys().cloned());
        }
        Ok((!is_first).then_some(questions))
    }
}

/// The distinct ids in a conversation's calls of `select`, whichever way those are spelled.
fn selected(messages: &Json) -> Vec<String> {
    let replies = messages.as_array().into_iter().flatten();
    let mut ids = Vec::new();
    for reply in replies.filter(|message| message["role"] == "assistant" && message["weight"] != 0) {
        let native = reply["tool_calls"].as_array().into_iter().flatten().map(|call| {
            let function = &call["function"];
            ToolCall::new(None, function["name"].as_str().unwrap_or_default(), &function["arguments"])
        });
        let calls = native.chain(written_calls(reply["content"].as_str().unwrap_or_default(), &[]));
        for call in calls.filter(|call| call.name == Tool::Select.name()) {
            for id in crate::tools::texts(&call.sent_arguments()["nodes"]) {
                if !ids.contains(&id) {
                    ids.push(id);
                }
            }
        }
    }
    ids
}

/// The questions that have answers in the graph, of these types if any are given. The rest are warned of.
pub(crate) fn lessons(
    scope: Scope<'_>,
    questions: &[Question],
    votes: &Votes,
    kinds: Option<&[NodeKind]>,
) -> Result<Vec<Lesson>> {
    let view = scope.view;
    let finder = GoldFinder::new(scope.view);
    let chunk = view.node_kind(schema::CHUNK).map(|chunk| [chunk]);
    let mut lessons = Vec::new();
    let mut unusable = Vec::new();
    for question in questions {
        scope.job.check()?;
        let mut items = BTreeMap::<usize, Vec<NodeRef>>::new();
        for (node, item) in finder.find(question)?.items {
            items.entry(item).or_default().push(node);
        }
        let weight = |item: usize| votes.0.get(&question.text)?.get(&question.gold[item]).copied();
        let mut answers =
            Vec::from_iter(items.into_iter().map(|(item, nodes)| (nodes, weight(item).unwrap_or(1.0))));
        if question.gold.is_empty() {
            for answer in &question.answers {
                answers.push((learned::named(scope, answer)?, 1.0));
            }
        }
        // As in EVAL, a document is found by its chunks.
        let kinds =
            if question.of_documents { kinds.or(chunk.as_ref().map(|chunk| &chunk[..])) } else { kinds };
        for (nodes, _) in &mut answers {
            nodes.retain(|&node| {
                kinds.is_none_or(|kinds| view.head(node).is_ok_and(|head| kinds.contains(&head.kind)))
            });
        }
        answers.retain(|(nodes, _)| !nodes.is_empty());
        if answers.is_empty() {
            unusable.push(&question.place)
        } else {
            lessons.push(Lesson { question: question.text.clone(), answers, place: question.place.clone() })
        }
    }
    if let Some(first) = unusable.first() {
        let wanted = if kinds.is_some() { " of those types" } else { "" };
        let count = unusable.len();
        let all = questions.len();
        let fault = format!(
            "{count} of {all} questions, from {first} on, have no answer that is a node{wanted} of this graph"
        );
        if lessons.is_empty() {
            let help = "list the ids of each one's answers in answer_ids, or let DISTILL run a teacher on them first";
            return Err(Error::new(Code::BadInput, fault).with_help(help));
        }
        scope.job.warn(format!("{fault}, and are left out"));
    }
    Ok(lessons)
}
