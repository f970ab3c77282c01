//! Reads JSON records one at a time, however they are wrapped: one to a line, one after another, in
//! an array, or in the arrays of one object, such as `{"nodes": […], "links": […]}`.

use clewdb_storage::Value;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value as Json;

use super::decode::{Text, line_breaks};
use super::number;
use super::record::Fields;
use crate::{Error, Result};

/// Members whose array makes an object a wrapper of records, rather than a record.
const SECTIONS: &[&str] = &[
    "nodes",
    "vertices",
    "links",
    "edges",
    "relationships",
    "triples",
    "documents",
    "docs",
    "questions",
    "records",
    "rows",
    "items",
    "data",
];

#[derive(Clone, Copy, PartialEq)]
enum Within {
    File,
    Array,
    Wrapper,
    Section,
}

pub(super) struct JsonRecords {
    pub text: Text,
    pub fields: Fields,
    pub line: u64,
    within: Within,
    notes: Vec<String>,
}

/// A value and its length, or what is wrong and how far into the text.
type Parsed<T> = std::result::Result<(T, usize), (String, usize)>;

impl JsonRecords {
    pub fn open(text: Text, may_wrap: bool) -> Result<Self> {
        let mut this =
            Self { text, fields: Fields::default(), line: 1, within: Within::File, notes: Vec::new() };
        match this.peek()? {
            None => return Err(this.text.place().whole().error("the file is empty")),
            Some(b'{') if may_wrap && this.is_wrapper()? => {
                this.text.advance(1);
                this.within = Within::Wrapper;
            }
            Some(_) => {}
        }
        Ok(this)
    }

    /// Moves to the next record. The inner error is a fault of that record alone.
    pub fn advance(&mut self) -> Result<Option<Result<()>>> {
        loop {
            match (self.within, self.peek()?) {
                (Within::File, None) => return Ok(None),
                (_, None) => return Err(self.fault("the file ends before its brackets are closed", 0)),
                (Within::File, Some(b'['))
                    if self.text.rest()[1..].trim_start().starts_with(['{', '[', ']']) =>
                {
                    self.within = Within::Array;
                }
                (Within::Array, Some(b']')) | (Within::Wrapper, Some(b'}')) => self.within = Within::File,
                (Within::Section, Some(b']')) => self.within = Within::Wrapper,
                (Within::Wrapper, _) => {
                    self.enter_member()?;
                    continue;
                }
                _ => return self.record().map(Some),
            }
            self.text.advance(1);
        }
    }

    pub fn notes(&self) -> Vec<String> {
        Vec::from_iter(self.notes.clone())
    }

    fn record(&mut self) -> Result<Result<()>> {
        let (json, length) = match self.parse::<Json>(0)? {
            Ok(parsed) => parsed,
            Err((cause, at)) if self.within != Within::File => return Err(self.fault(&cause, at)),
            Err((cause, at)) => {
                // A whole record on the next line means that this line was cut short.
                let next_line = self.line_length()?;
                let cut = at >= next_line && self.text.rest()[next_line..].starts_with('{');
                let error = self
                    .fault(if cut { "the record is not closed" } else { &cause }, if cut { 0 } else { at });
                self.text.advance(next_line);
                return Ok(Err(error));
            }
        };
        let json = with_all_digits(json, &self.text.rest()[..length]);
        self.line = self.text.advance(length);
        match json {
            Json::Object(members) => {
                self.fields.set(members.into_iter().map(|(name, json)| (name, convert(json))))
            }
            Json::Array(items) => self
                .fields
                .set((1..).map(|number: u32| number.to_string()).zip(items.into_iter().map(convert))),
            other => {
                let place = self.text.place().at(self.line);
                return Ok(Err(place.error(format!(
                    "a record must be a JSON object, and this is {:.40}",
                    other.to_string()
                ))));
            }
        }
        Ok(Ok(()))
    }

    /// Whether the object ahead has a section, before any member that a record would have.
    fn is_wrapper(&mut self) -> Result<bool> {
        let (mut at, mut is_named, mut has_section) = (1, false, false);
        while let Some((name, value)) = self.member(at)? {
            has_section |= self.is_section(&name, value);
            is_named |= ["id", "title"].contains(&name.as_str());
            // A record with a name may have a list before its text. A long list is not read twice to find out.
            if has_section && (!is_named || name == "nodes" || !self.text.ended()) {
                return Ok(true);
            }
            if name == "text" || !has_section && ["question", "source"].contains(&name.as_str()) {
                return Ok(false);
            }
            let Ok((_, length)) = self.parse::<IgnoredAny>(value)? else { break };
            at = value + length;
        }
        Ok(has_section)
    }

    fn is_section(&self, name: &str, value: usize) -> bool {
        SECTIONS.contains(&name) && self.text.rest()[value..].starts_with('[')
    }

    fn enter_member(&mut self) -> Result<()> {
        let Some((name, value)) = self.member(0)? else {
            return Err(self.fault("expected a name and a colon", 0));
        };
        if self.is_section(&name, value) {
            self.text.advance(value + 1);
            self.fields.enter(&name);
            self.within = Within::Section;
            return Ok(());
        }
        let (_, length) = self.parse::<IgnoredAny>(value)?.map_err(|(cause, at)| self.fault(&cause, at))?;
        if self.text.rest()[value..].starts_with('[') {
            self.notes.push(format!("{}: passed over the list {name:?}", self.text.place()));
        }
        self.text.advance(value + length);
        Ok(())
    }

    /// The name of the member at `at`, and where its value starts.
    fn member(&mut self, at: usize) -> Result<Option<(String, usize)>> {
        let at = self.past(at, ',')?;
        let Ok((name, length)) = self.parse::<String>(at)? else { return Ok(None) };
        Ok(Some((name, self.past(at + length, ':')?)))
    }

    /// The offset past any white space and `mark`.
    fn past(&mut self, at: usize, mark: char) -> Result<usize> {
        loop {
            let rest = self.text.rest();
            let after =
                rest[at..].trim_start_matches(|c: char| c.is_whitespace() || c == mark || c == '\u{FEFF}');
            let (at, near_end) = (rest.len() - after.len(), after.len() < 256);
            if !near_end || !self.text.more()? {
                return Ok(at);
            }
        }
    }

    /// Moves past commas, comments and code fences, and gives the next byte.
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            let blank = self.past(0, ',')?;
            self.text.advance(blank);
            if !["//", "#", "```"].iter().any(|mark| self.text.rest().starts_with(mark)) {
                return Ok(self.text.rest().bytes().next());
            }
            let line = self.line_length()?;
            self.text.advance(line);
        }
    }

    fn line_length(&mut self) -> Result<usize> {
        loop {
            let rest = self.text.rest();
            match rest.find(['\n', '\r']) {
                Some(end) => return Ok(end + if rest[end..].starts_with("\r\n") { 2 } else { 1 }),
                None if self.text.ended() => return Ok(rest.len()),
                None => self.text.more()?,
            };
        }
    }

    fn parse<T: DeserializeOwned>(&mut self, at: usize) -> Result<Parsed<T>> {
        loop {
            let rest = &self.text.rest()[at..];
            let mut outcome = first_value(rest);
            if outcome.as_ref().is_err_and(|cause| is_at_python_number(rest, cause)) {
                let (patched, length) = without_python_numbers(rest);
                outcome = first_value(&patched).map(|(value, _)| (value, length));
            }
            let cause = match outcome {
                Ok(parsed) => return Ok(Ok(parsed)),
                Err(cause) => cause,
            };
            let offset = offset_of(rest, &cause);
            // What stands just before the end of the text at hand may only be cut off.
            if offset + 16 < rest.len() || !self.text.more()? {
                let cause = cause.to_string();
                return Ok(Err((
                    cause.split(" at line ").next().unwrap_or_default().to_owned(),
                    at + offset,
                )));
            }
        }
    }

    fn fault(&self, cause: &str, at: usize) -> Error {
        let (place, before) = (self.text.place(), self.text.rest()[..at].trim_end());
        place.below(line_breaks(before)).error(format!("this is not valid JSON: {cause}"))
    }
}

fn first_value<T: DeserializeOwned>(text: &str) -> serde_json::Result<(T, usize)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next().unwrap_or_else(|| serde_json::from_str(""))?;
    Ok((value, values.byte_offset()))
}

/// The offset just past the character at which parsing failed.
fn offset_of(text: &str, cause: &serde_json::Error) -> usize {
    let line: usize = text.split_inclusive('\n').take(cause.line().saturating_sub(1)).map(str::len).sum();
    text.floor_char_boundary(line + cause.column())
}

fn is_at_python_number(text: &str, cause: &serde_json::Error) -> bool {
    let at = &text.as_bytes()[offset_of(text, cause).saturating_sub(1)..];
    at.starts_with(b"NaN") || at.starts_with(b"Infinity")
}

/// The first value of `text` with null for the `NaN` and `Infinity` that Python writes, and its length before.
fn without_python_numbers(text: &str) -> (String, usize) {
    let (mut patched, mut rest, mut depth) = (String::new(), text, 0usize);
    while let Some(next) = rest.chars().next() {
        let word = ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| rest.starts_with(word));
        let length = match next {
            '"' => first_value::<IgnoredAny>(rest).map_or(rest.len(), |(_, length)| length),
            _ => word.map_or(next.len_utf8(), str::len),
        };
        patched.push_str(word.map_or(&rest[..length], |_| "null"));
        rest = &rest[length..];
        depth = (depth + usize::from(matches!(next, '{' | '[')))
            .saturating_sub(usize::from(matches!(next, '}' | ']')));
        if depth == 0 {
            break;
        }
    }
    (patched, text.len() - rest.len())
}

fn has_float(json: &Json) -> bool {
    match json {
        Json::Number(number) => number.is_f64(),
        Json::Array(items) => items.iter().any(has_float),
        Json::Object(members) => members.values().any(has_float),
        _ => false,
    }
}

/// `json`, which was parsed from `text`, with a string for each number that parsing has rounded.
fn with_all_digits(json: Json, text: &str) -> Json {
    if !has_float(&json) {
        return json;
    }
    let (mut quoted, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(skipped) = text[at..].find(|c: char| c == '"' || c == '-' || c.is_ascii_digit()) {
        at += skipped;
        let rest = &text[at..];
        if rest.starts_with('"') {
            at += first_value::<IgnoredAny>(rest).map_or(rest.len(), |(_, length)| length);
            continue;
        }
        let token = rest.split(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c)).next().unwrap_or(rest);
        // The minus of Python's `-Infinity` stands alone.
        if token != "-" && number::exact(token).is_none() {
            quoted += &format!("{}\"{token}\"", &text[copied..at]);
            copied = at + token.len();
        }
        at += token.len();
    }
    if copied == 0 {
        return json;
    }
    quoted += &text[copied..];
    first_value(&without_python_numbers(quoted.trim_start()).0).map_or(json, |(exact, _)| exact)
}

/// Parses one JSON value.
pub(super) fn value(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text).map(|json| convert(with_all_digits(json, text)))
}

/// A float as a value. JSON has no spelling for those that are not finite, so they are null.
pub(super) fn float(number: f64) -> Value {
    if number.is_finite() { Value::Float(number) } else { Value::Null }
}

fn convert(json: Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(truth) => truth.into(),
        // Past the largest integer, digits are an id, which a float would spoil.
        Json::Number(number) if number.is_u64() && !number.is_i64() => number.to_string().into(),
        Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Value::Int),
        Json::String(text) => text.into(),
        Json::Array(items) => Value::List(items.into_iter().map(convert).collect()),
        Json::Object(members) => {
            Value::Map(members.into_iter().map(|(name, json)| (name, convert(json))).collect())
        }
    }
}
