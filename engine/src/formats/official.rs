//! The records of HotpotQA, 2WikiMultiHopQA and MuSiQue: a question with its paragraphs.
//!
//! The files give paragraphs no ids, repeat them from question to question, and use one title for several. So a
//! paragraph's id is made of its title and its words, and EXTRACT and EVAL agree on it whichever files they read.

use clewdb_storage::Value;

use super::{Record, as_text, find_column};
use crate::Result;
use crate::text::unicode::composed;

#[derive(Debug, PartialEq)]
pub(crate) struct Paragraph {
    /// The id of its document, such as `Lothair II#5c0ffee1`.
    pub id: String,
    pub title: String,
    pub text: String,
}

/// What a record holds beside its question and answer.
#[derive(Debug, PartialEq)]
pub(crate) struct Context {
    pub paragraphs: Vec<Paragraph>,
    /// The distinct ids of the supporting paragraphs. One that the record names but lacks stands as its title.
    pub gold: Vec<String>,
}

impl Paragraph {
    fn new(title: &Value, text: &Value) -> Option<Self> {
        let sentences = text.as_list().unwrap_or(std::slice::from_ref(text));
        let sentences = sentences.iter().map(|sentence| sentence.as_str().map(str::trim));
        let text = composed(sentences.collect::<Option<Vec<_>>>()?.join(" ").trim()).into_owned();
        let title = composed(as_text(title)?.trim()).into_owned();
        let hash = xxhash_rust::xxh3::xxh3_64(text.split_whitespace().collect::<String>().as_bytes());
        Some(Self { id: format!("{title}#{:08x}", hash as u32), title, text })
    }
}

/// The paragraphs and gold of a record in one of these layouts, and none for any other record.
pub(crate) fn context(record: &Record) -> Result<Option<Context>> {
    let field = |name| record.peek(find_column(record.columns(), &[name])?);
    let is_nested = |value: &Value| value.as_list().is_some() || value.as_map().is_some();
    let nested = |name| field(name).filter(|value| items(value).first().is_some_and(is_nested));
    if field("question").is_none() {
        return Ok(None);
    }
    let (name, read) = match (nested("paragraphs"), nested("context")) {
        (Some(paragraphs), _) => ("paragraphs", musique(paragraphs)),
        (_, Some(context)) => ("context", hotpot(context, field("supporting_facts"))),
        _ => return Ok(None),
    };
    let mut context = read.ok_or_else(|| {
        record.place().error(format!("each entry of {name:?} must have a title and a text or sentences"))
    })?;
    context.gold.sort();
    context.gold.dedup();
    Ok(Some(context))
}

fn items(value: &Value) -> &[Value] {
    value.as_list().unwrap_or(std::slice::from_ref(value))
}

fn musique(entries: &Value) -> Option<Context> {
    let mut context = Context { paragraphs: Vec::new(), gold: Vec::new() };
    for entry in items(entries) {
        let entry = entry.as_map()?;
        let paragraph =
            Paragraph::new(entry.get("title")?, entry.get("paragraph_text").or(entry.get("text"))?)?;
        if entry.get("is_supporting").and_then(Value::as_bool) == Some(true) {
            context.gold.push(paragraph.id.clone());
        }
        context.paragraphs.push(paragraph);
    }
    Some(context)
}

/// 2Wiki has the same layout.
fn hotpot(context: &Value, support: Option<&Value>) -> Option<Context> {
    let paragraphs =
        pairs(context, "sentences")?.into_iter().map(|(title, text)| Paragraph::new(title, text));
    let paragraphs = paragraphs.collect::<Option<Vec<_>>>()?;
    let mut gold = Vec::new();
    for (title, _) in support
        .filter(|support| !support.is_null())
        .map_or(Some(Vec::new()), |support| pairs(support, "sent_id"))?
    {
        let title = composed(as_text(title)?.trim()).into_owned();
        let found = paragraphs.iter().find(|paragraph| paragraph.title == title);
        gold.push(found.map_or(title, |paragraph| paragraph.id.clone()));
    }
    Some(Context { paragraphs, gold })
}

/// A list of `[title, other]`, or the two lists that the Hugging Face copies make of it.
fn pairs<'a>(value: &'a Value, other: &str) -> Option<Vec<(&'a Value, &'a Value)>> {
    if let Some(lists) = value.as_map() {
        return Some(lists.get("title")?.as_list()?.iter().zip(lists.get(other)?.as_list()?).collect());
    }
    items(value).iter().map(|pair| pair.as_list()?.first().zip(pair.as_list()?.get(1))).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_paragraph_has_one_id_in_every_layout_and_a_namesake_has_another() {
        let support = from_value(json!([["Mill", 0], ["Lost", 1]])).unwrap();
        let listed = hotpot(&from_value(json!([["Mill", ["It grinds.", " Rye."]]])).unwrap(), Some(&support));
        let columns = from_value(json!({"title": ["Mill"], "sentences": [["It grinds.", "Rye."]]})).unwrap();
        let entries = json!([
            {"title": "Mill", "paragraph_text": "It grinds. Rye.", "is_supporting": true},
            {"title": "Mill", "paragraph_text": "A philosopher.", "is_supporting": false},
        ]);
        let listed = listed.unwrap();
        let entries = musique(&from_value(entries).unwrap()).unwrap();
        assert_eq!(listed.paragraphs, hotpot(&columns, None).unwrap().paragraphs);
        assert_eq!(listed.paragraphs[0], entries.paragraphs[0]);
        assert_ne!(entries.paragraphs[0].id, entries.paragraphs[1].id);
        assert_eq!(listed.gold, [&entries.gold[0], "Lost"]);
    }
}
