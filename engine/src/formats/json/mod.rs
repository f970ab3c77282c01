//! Parses JSON values without losing digits, and as Python writes them. `records` reads a file of them.

mod records;

use clewdb_storage::Value;
use serde::de::{DeserializeOwned, Error as _, IgnoredAny};
use serde_json::Value as Json;

pub(super) use self::records::JsonRecords;
use super::number;

/// The most objects and arrays, and the most values, in one record. In memory, each takes a hundred times the room of its text.
const MAX_OBJECTS: usize = 1_000_000;
pub(super) const MAX_VALUES: usize = 8_000_000;

/// A member of an object.
pub(super) struct Member<'a> {
    pub name: String,
    /// The text from its value on.
    value: &'a str,
}

/// The members of the object that `text` starts with, as far as `text` goes.
pub(super) fn members(text: &str) -> Vec<Member<'_>> {
    let mut members = Vec::new();
    let Some(mut rest) = text.trim_start().strip_prefix('{') else { return members };
    while let Ok((name, length)) = first_value::<String>(rest)
        && let Some(value) = rest[length..].trim_start().strip_prefix(':')
    {
        members.push(Member { name, value: value.trim_start() });
        let Ok((_, length)) = first_value::<IgnoredAny>(value) else { break };
        rest = value[length..].trim_start().trim_start_matches(',');
    }
    members
}

/// Fails if the value that `text` starts with has too many parts to be held in memory.
fn check_size(text: &str) -> Result<(), String> {
    if text.len() <= 3 * MAX_OBJECTS {
        return Ok(());
    }
    let mut objects = 0;
    let mut values = 0;
    let mut depth = 0;
    let mut is_in_string = false;
    let mut bytes = text.trim_start().bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' => _ = bytes.next(),
            _ if is_in_string => {}
            b'{' | b'[' => {
                depth += 1;
                values += 1;
                objects += 1;
            }
            b'}' | b']' => depth -= 1,
            b',' => values += 1,
            _ => {}
        }
        if objects > MAX_OBJECTS || values > MAX_VALUES {
            return Err(format!(
                "a record has more than {MAX_OBJECTS} objects and arrays, or {MAX_VALUES} values"
            ));
        }
        if depth <= 0 {
            break;
        }
    }
    Ok(())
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
    let mut patched = String::new();
    let mut rest = text;
    let mut depth = 0usize;
    while let Some(next) = rest.chars().next() {
        let word = ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| rest.starts_with(word));
        let length = match next {
            '"' => first_value::<IgnoredAny>(rest).map_or(rest.len(), |(_, length)| length),
            _ => word.map_or(next.len_utf8(), str::len),
        };
        patched.push_str(word.map_or(&rest[..length], |_| "null"));
        rest = &rest[length..];
        match next {
            '{' | '[' => depth += 1,
            '}' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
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
    let mut quoted = String::new();
    let mut copied = 0;
    let mut at = 0;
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
    check_size(text).map_err(serde_json::Error::custom)?;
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
