//! Reads a question set.

use std::collections::HashMap;
use std::path::Path;

use super::evidence::GoldText;
use crate::formats::{Place, ReadOptions, Record, Records, as_text, find_column, official};
use crate::text::unicode::composed;
use crate::{Result, Value};

const ID: &[&str] = &["id", "question_id", "qid", "_id"];
const QUESTION: &[&str] = &["question", "query", "user_input", "text"];
const KIND: &[&str] = &["type", "question_type"];
const DOCUMENTS: &[&str] = &["gold_ids", "gold_id"];
const NODES: &[&str] = &["answer_ids", "answer_id"];
/// Beside one of the first three, as ragas writes them, `answer` is only what some system said.
const ANSWER: &[&str] = &["reference", "ground_truth", "ground_truths", "answer"];
const EVIDENCE: &[&str] = &["evidence"];
const CONTEXTS: &[&str] = &["reference_contexts", "ground_truth_contexts"];
/// 2Wiki's other names of each answer, which lie beside its questions.
const ALIASES_FILE: &str = "id_aliases.json";
const ALIASES: &[&str] = &["answer_aliases", "answers", "golden_answers"];

/// A question and what should be found for it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Question {
    /// Its `id`, else its number in the file, from 0.
    pub id: String,
    pub text: String,
    pub kind: Option<String>,
    /// The distinct ids of what answers it.
    pub gold: Vec<String>,
    /// How relevant each is, where a file of judgments says. Each document then takes one rank, as in TREC.
    pub grades: Option<Vec<f64>>,
    /// The texts that answer it, where the file quotes them.
    pub evidence: Vec<GoldText>,
    pub is_answerable: bool,
    /// Whether it is a record of MuSiQue, whose script differs.
    pub is_musique: bool,
    /// Whether they name documents, which any of their chunks finds, or else nodes.
    pub of_documents: bool,
    /// Its answer, in each accepted wording.
    pub answers: Vec<String>,
    /// Its file and line.
    pub place: String,
}

impl Question {
    /// Nodes that answer it do so by their names.
    pub fn has_answer(&self) -> bool {
        !self.answers.is_empty() || !self.gold.is_empty() && !self.of_documents
    }
}

/// The questions of a file, and what the reader guessed or passed over.
pub(crate) fn read(path: &Path, options: &ReadOptions) -> Result<(Vec<Question>, Vec<String>)> {
    let known = |names: &[String]| {
        [ID, QUESTION, KIND, DOCUMENTS, NODES, ANSWER]
            .iter()
            .filter_map(|usual| find_column(names, usual))
            .count()
    };
    let mut records = Records::open(path, options, &known)?;
    let mut questions = Vec::new();
    let mut aliases = None;
    while let Some(record) = records.next()? {
        let (mut question, answer_id) = question(&mut record?, questions.len())?;
        if let Some(id) = answer_id {
            if aliases.is_none() {
                aliases = Some(read_aliases(&path.with_file_name(ALIASES_FILE))?);
            }
            question.answers.extend(aliases.iter().filter_map(|aliases| aliases.get(&id)).flatten().cloned());
        }
        questions.push(question);
    }
    let mut notes = records.notes();
    if aliases.is_some_and(|aliases| aliases.is_empty()) {
        notes.push(format!(
            "2Wiki's script also accepts each answer's other names; put its {ALIASES_FILE} beside {}",
            path.display()
        ));
    }
    let unanswerable =
        questions.extract_if(.., |question| question.is_musique && !question.is_answerable).count();
    if unanswerable > 0 {
        notes.push(format!("{unanswerable} unanswerable questions are left out, as in MuSiQue's own script"));
    }
    if questions.is_empty() {
        return Err(Place::file(path).error("the file holds no questions"));
    }
    if questions.iter().all(|question| question.text.is_empty()) {
        return Err(Place::file(path)
            .error("no record has a question")
            .with_help("put it in a field named question or query"));
    }
    Ok((questions, notes))
}

/// By the id of an entity, its other names and demonyms. It is empty if there is no such file.
fn read_aliases(path: &Path) -> Result<HashMap<String, Vec<String>>> {
    let mut aliases = HashMap::new();
    if path.is_file() {
        let options = ReadOptions::new(&Default::default())?;
        let mut records = Records::open(path, &options, &|_| 0)?;
        while let Some(record) = records.next()? {
            let record = &mut record?;
            let names = [list(record, &["aliases"])?, list(record, &["demonyms"])?].concat();
            aliases.extend(list(record, &["q_id"])?.pop().map(|id| (id, names)));
        }
    }
    Ok(aliases)
}

fn list(record: &mut Record, usual: &[&str]) -> Result<Vec<String>> {
    match find_column(record.columns(), usual) {
        Some(column) => record.take_ids(column),
        None => Ok(Vec::new()),
    }
}

/// A list of texts, or of maps with a `document`, a `text` or both. None if the record has no such list.
fn evidence(record: &mut Record) -> Result<Option<Vec<GoldText>>> {
    let Some(column) = find_column(record.columns(), EVIDENCE) else { return Ok(None) };
    let items = match record.take(column)? {
        Value::List(items) => items,
        Value::String(text)
            if text.starts_with('[')
                && let Ok(items) = serde_json::from_str(&text) =>
        {
            items
        }
        Value::Null => return Ok(None),
        single => vec![single],
    };
    let piece = |item: &Value| {
        let field =
            |name: &str| item.as_map()?.get(name).and_then(as_text).map(|text| composed(&text).into_owned());
        let text = item.as_str().map(str::to_owned).or_else(|| field("text"));
        match (field("document"), text) {
            (None, None) => Err(record
                .place()
                .error("each piece of evidence must be a text, or have a document or a text")),
            (document, text) => Ok(GoldText { document: document.unwrap_or_default(), text }),
        }
    };
    items.iter().map(piece).collect::<Result<_>>().map(Some)
}

/// The question, and for a record of 2Wiki the id of its answer.
fn question(record: &mut Record, number: usize) -> Result<(Question, Option<String>)> {
    let text = |usual| -> Result<Option<String>> {
        let cell = find_column(record.columns(), usual).map(|column| record.text(column)).transpose()?;
        Ok(cell.map(|cell| composed(cell.trim()).into_owned()).filter(|cell| !cell.is_empty()))
    };
    let id = text(ID)?.unwrap_or_else(|| number.to_string());
    let kind = text(KIND)?;
    let is_denied =
        text(&["answerable"])?.is_some_and(|word| ["false", "no", "0"].contains(&&*word.to_lowercase()));
    let text = text(QUESTION)?;
    let supporting = official::context(record)?.map(|context| context.gold);
    let is_musique = supporting.is_some() && find_column(record.columns(), &["paragraphs"]).is_some();
    let mut documents = list(record, DOCUMENTS)?;
    let mut nodes = list(record, NODES)?;
    let answer_id = if supporting.is_some() { nodes.pop() } else { None };
    let listed = evidence(record)?;
    let has_empty_list = listed.as_ref().is_some_and(Vec::is_empty);
    let mut evidence = listed.unwrap_or_default();
    let contexts = list(record, CONTEXTS)?.into_iter();
    evidence.extend(contexts.map(|text| GoldText { document: String::new(), text: Some(text) }));
    if documents.is_empty() {
        documents =
            supporting.unwrap_or_else(|| evidence.iter().map(|piece| piece.document.clone()).collect());
        documents.retain(|id| !id.is_empty());
    }
    let answers = [list(record, ANSWER)?, list(record, ALIASES)?].concat();
    let of_documents = !documents.is_empty() || !evidence.is_empty();
    let mut gold = if of_documents { documents } else { nodes };
    gold.sort();
    gold.dedup();
    let question = Question {
        id,
        place: record.place().to_string(),
        text: text.unwrap_or_default(),
        kind,
        is_answerable: !(is_denied || (has_empty_list && gold.is_empty() && evidence.is_empty())),
        gold,
        grades: None,
        evidence,
        is_musique,
        of_documents,
        answers: answers.iter().map(|answer| composed(answer).into_owned()).collect(),
    };
    Ok((question, answer_id))
}
