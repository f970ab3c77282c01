//! Reads an ontology in OBO's flat format. A stanza is a node, and its `is_a` and `relationship` lines are edges.

use std::collections::{BTreeMap, VecDeque};

use clewdb_storage::Value;

use super::decode::Text;
use super::element::{Element, ElementReader, one_or_list, with_other_names};
use super::{Place, json};
use crate::{Code, Error, Result};

/// Tags that are lists even with one value, so that all nodes agree.
const LIST_TAGS: [&str; 5] = ["alt_id", "subset", "synonym", "synonym_details", "xref"];

/// The values of a stanza's lines, by their tags.
type Tags = BTreeMap<String, Vec<String>>;

pub(super) struct Obo {
    text: Text,
    line: u64,
    /// The kind and the line of the stanza whose heading was read last.
    heading: Option<(String, u64)>,
    has_header: bool,
    ready: VecDeque<Element>,
}

impl ElementReader for Obo {
    fn next(&mut self) -> Result<Option<Result<Element>>> {
        if self.ready.is_empty() {
            let Some((kind, line)) = self.heading.take() else { return Ok(None) };
            self.line = line;
            match self.read_to_next_heading()? {
                Ok(tags) => self.ready = stanza(&kind, tags),
                Err(fault) => return Ok(Some(Err(fault))),
            }
        }
        Ok(self.ready.pop_front().map(Ok))
    }

    fn place(&self) -> Place<'_> {
        self.text.place().at(self.line)
    }

    fn notes(&self) -> Vec<String> {
        if !self.has_header {
            return Vec::new();
        }
        vec![format!("{}: passed over the header, which describes the ontology", self.place().whole())]
    }
}

impl Obo {
    pub fn open(text: Text) -> Result<Self> {
        let mut reader = Self { text, line: 1, heading: None, has_header: false, ready: VecDeque::new() };
        let header = reader.read_to_next_heading()??;
        reader.has_header = header.keys().any(|tag| !matches!(tag.as_str(), "format-version" | "ontology"));
        Ok(reader)
    }

    /// The inner error is a fault of these lines alone.
    fn read_to_next_heading(&mut self) -> Result<Result<Tags>> {
        self.text.start_record();
        let mut tags = Tags::new();
        let mut fault = None;
        for _ in 0..json::MAX_VALUES {
            let number = self.text.place().number();
            let written = self.text.next_line()?;
            let line = without_comment(written).trim();
            if let Some(kind) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                self.heading = Some((kind.to_lowercase(), number));
            }
            if written.is_empty() || self.heading.is_some() {
                return Ok(fault.map_or(Ok(tags), Err));
            }
            match line.split_once(':') {
                Some((tag, value)) => {
                    tags.entry(tag.trim().to_owned()).or_default().push(value.trim().to_owned())
                }
                None if line.is_empty() => {}
                None => {
                    let place = self.text.place().at(number);
                    fault = fault.or(Some(place.error("this is not valid OBO: expected a tag and a colon")))
                }
            }
        }
        let message = format!("{}: a stanza has more than {} lines", self.place(), json::MAX_VALUES);
        Err(Error::new(Code::Limit, message).with_help("look for missing [Term] lines"))
    }
}

/// The stanza's node, and then its edges.
fn stanza(kind: &str, mut tags: Tags) -> VecDeque<Element> {
    let id: Value = take_first(&mut tags, "id").map(|id| unescaped(&id)).into();
    let mut elements = VecDeque::new();
    for tag in ["is_a", "instance_of", "relationship"] {
        for value in tags.remove(tag).unwrap_or_default() {
            let (relation, rest) =
                if tag == "relationship" { first_word(&value) } else { (tag, value.as_str()) };
            let (target, qualifiers) = first_word(rest);
            let edge = Element::reference(id.clone(), relation, unescaped(target).into());
            elements.push_back(edge.with("qualifiers", Some(qualifiers).filter(|text| !text.is_empty())));
        }
    }

    let name = take_first(&mut tags, "name").map(|name| unescaped(&name));
    let (definition, sources) = quoted(&take_first(&mut tags, "def").unwrap_or_default());
    if !matches!(sources.as_str(), "" | "[]") {
        tags.insert("def_xref".to_owned(), vec![sources]);
    }
    let (synonyms, details): (Vec<_>, Vec<_>) =
        tags.remove("synonym").unwrap_or_default().iter().map(|value| quoted(value)).unzip();
    let text = with_other_names(&definition, &Vec::from_iter(synonyms.iter().map(String::as_str)));
    let mut node = Element::node(id).with("~label", kind).with("name", name).with("text", text);
    for values in tags.values_mut() {
        for value in values.iter_mut() {
            *value = unescaped(value);
        }
    }
    if !synonyms.is_empty() {
        tags.insert("synonym".to_owned(), synonyms);
        tags.insert("synonym_details".to_owned(), details);
    }
    for (tag, values) in tags {
        let value = property(&tag, values);
        node = node.with(&tag, value);
    }
    elements.push_front(node);
    elements
}

fn property(tag: &str, values: Vec<String>) -> Value {
    if LIST_TAGS.contains(&tag) {
        return values.into();
    }
    match values.as_slice() {
        [truth] if tag.starts_with("is_") && truth.parse::<bool>().is_ok() => (truth == "true").into(),
        _ => one_or_list(values.into_iter().map(Value::from).collect()),
    }
}

/// Further values of the tag stay behind.
fn take_first(tags: &mut Tags, tag: &str) -> Option<String> {
    let mut values = tags.remove(tag)?.into_iter();
    let first = values.next();
    if values.len() > 0 {
        tags.insert(format!("other_{tag}"), values.collect());
    }
    first
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

/// The characters of `text` that no backslash escapes, with their offsets.
fn unescaped_marks(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut is_escaped = false;
    text.char_indices().filter(move |&(_, mark)| {
        let counts = !is_escaped;
        is_escaped = counts && mark == '\\';
        counts
    })
}

fn without_comment(line: &str) -> &str {
    let mut is_quoted = false;
    for (at, mark) in unescaped_marks(line) {
        is_quoted ^= mark == '"';
        // Writers leave the mark in a name such as `Yahoo!` unescaped.
        if mark == '!' && !is_quoted && (at == 0 || line[..at].ends_with(char::is_whitespace)) {
            return &line[..at];
        }
    }
    line
}

/// The quoted text that a value starts with, and what follows it.
fn quoted(value: &str) -> (String, String) {
    if let Some(inner) = value.strip_prefix('"')
        && let Some((end, _)) = unescaped_marks(inner).find(|&(_, mark)| mark == '"')
    {
        return (unescaped(&inner[..end]), inner[end + 1..].trim().to_owned());
    }
    (unescaped(value), String::new())
}

fn unescaped(text: &str) -> String {
    let mut plain = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            plain.push(character);
            continue;
        }
        plain.push(match characters.next() {
            Some('n') => '\n',
            Some('t') => '\t',
            Some('W') => ' ',
            Some(other) => other,
            None => character,
        });
    }
    plain
}
