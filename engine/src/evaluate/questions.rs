//! Reads a question set, and the split that chooses from it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::Result;
use crate::formats::{Place, ReadOptions, Record, Records, Text, find_column, official};
use crate::text::unicode::composed;

const ID: &[&str] = &["id", "question_id", "qid", "_id"];
const QUESTION: &[&str] = &["question", "query"];
const KIND: &[&str] = &["type", "question_type"];
const DOCUMENTS: &[&str] = &["gold_ids", "gold_id"];
const NODES: &[&str] = &["answer_ids", "answer_id"];
const ANSWER: &[&str] = &["answer"];
const ALIASES: &[&str] = &["answer_aliases", "answers", "golden_answers"];

/// A question and what should be found for it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Question {
    /// Its `id`, else its number in the file, from 0.
    pub id: String,
    pub text: String,
    pub kind: Option<String>,
    /// The distinct ids of what answers it.
    pub gold: Vec<String>,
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
    while let Some(record) = records.next()? {
        questions.push(question(&mut record?, questions.len())?);
    }
    if questions.is_empty() {
        return Err(Place::file(path).error("the file holds no questions"));
    }
    if questions.iter().all(|question| question.text.is_empty()) {
        return Err(Place::file(path)
            .error("no record has a question")
            .with_help("put it in a field named question or query"));
    }
    Ok((questions, records.notes()))
}

fn question(record: &mut Record, number: usize) -> Result<Question> {
    let text = |usual| -> Result<Option<String>> {
        let cell = find_column(record.columns(), usual).map(|column| record.text(column)).transpose()?;
        Ok(cell.map(|cell| composed(cell.trim()).into_owned()).filter(|cell| !cell.is_empty()))
    };
    let id = text(ID)?.unwrap_or_else(|| number.to_string());
    let kind = text(KIND)?;
    let text = text(QUESTION)?;
    let supporting = official::context(record)?.map(|context| context.gold);
    let mut ids =
        |usual| find_column(record.columns(), usual).map_or(Ok(Vec::new()), |column| record.take_ids(column));
    let mut documents = ids(DOCUMENTS)?;
    let nodes = ids(NODES)?;
    if documents.is_empty() {
        documents = supporting.unwrap_or_default();
    }
    let answers = [ids(ANSWER)?, ids(ALIASES)?].concat();
    let (of_documents, mut gold) = if documents.is_empty() { (false, nodes) } else { (true, documents) };
    gold.sort();
    gold.dedup();
    Ok(Question {
        id,
        place: record.place().to_string(),
        text: text.unwrap_or_default(),
        kind,
        gold,
        of_documents,
        answers: answers.iter().map(|answer| composed(answer).into_owned()).collect(),
    })
}

/// The questions whose ids `split` lists, one to a line, in its order.
pub(crate) fn choose(questions: &[Question], split: &Path, options: &ReadOptions) -> Result<Vec<Question>> {
    let by_id: HashMap<&str, &Question> =
        questions.iter().map(|question| (question.id.as_str(), question)).collect();
    if by_id.len() < questions.len() {
        return Err(Place::file(split)
            .error("a split needs each question to have an id of its own, and some share one"));
    }
    let text = Text::open(split, options)?.read_all()?.replace("\r\n", "\n");
    let mut chosen = Vec::new();
    let mut seen = HashSet::new();
    for (id, line) in text.split(['\n', '\r']).map(str::trim).zip(1..) {
        match by_id.get(id) {
            Some(&question) if seen.insert(id) => chosen.push(question.clone()),
            None if !id.is_empty() && !id.starts_with('#') => {
                let error = Place::line(split, line).error(format!("no question has the id {id:?}"));
                return Err(error.with_help("check that the split belongs to this question file"));
            }
            _ => {}
        }
    }
    if chosen.is_empty() {
        return Err(Place::file(split).error("the split lists no questions"));
    }
    Ok(chosen)
}
