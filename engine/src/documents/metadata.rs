//! A document's own facts under the names that Clew knows, wherever and however its author wrote them.

use std::sync::LazyLock;

use clewdb_storage::{Properties, Value};
use regex::Regex;

use super::Document;
use crate::text::date::{self, Ambiguous};
use crate::text::pattern::compile;

pub(crate) const ALIASES: &str = "aliases";
pub(crate) const DATE: &str = "date";
pub(crate) const STATUS: &str = "status";
pub(crate) const SUPERSEDES: &str = "supersedes";
pub(crate) const SUPERSEDED_BY: &str = "superseded_by";

/// Each fact with the names that it is written under, the surest first.
const SPELLINGS: [(&str, &[&str]); 9] = [
    (ALIASES, &["aliases", "alias"]),
    ("author", &["author", "authors"]),
    (DATE, &["date", "published", "pubdate", "publishdate"]),
    ("description", &["description"]),
    (STATUS, &["status"]),
    (SUPERSEDES, &["supersedes", "replaces", "obsoletes"]),
    (SUPERSEDED_BY, &["supersededby", "replacedby", "obsoletedby"]),
    ("tags", &["tags", "keywords"]),
    ("url", &["url", "canonicalurl"]),
];

/// How many lines at the top of a text may be header fields.
const HEADER_LINES: usize = 24;
/// A longer value is a sentence that happens to follow such a name.
const MAX_VALUE_LENGTH: usize = 160;

/// Whether `written` is one of `spellings`, in any letter case and with any separators.
fn is_spelled(written: &str, spellings: &[&str]) -> bool {
    let letters = || written.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase());
    spellings.iter().any(|spelling| letters().eq(spelling.chars()))
}

/// The value of a fact among `properties`, under whichever name.
pub(crate) fn find<'a>(properties: &'a Properties, fact: &str) -> Option<&'a Value> {
    let (_, spellings) = SPELLINGS.iter().find(|(name, _)| *name == fact)?;
    spellings.iter().find_map(|&spelling| {
        properties.iter().find(|(written, _)| is_spelled(written, &[spelling])).map(|(_, value)| value)
    })
}

/// The same as texts, whether it is one value or a list.
pub(crate) fn texts(properties: &Properties, fact: &str) -> Vec<String> {
    let Some(value) = find(properties, fact) else { return Vec::new() };
    let values = value.as_list().unwrap_or(std::slice::from_ref(value));
    let texts =
        values.iter().filter(|value| !value.is_null()).map(|value| value.to_string().trim().to_owned());
    texts.filter(|text| !text.is_empty()).collect()
}

/// Adds the facts that a file has under other names, in the header fields of its `prose`, or in its `name`.
pub(crate) fn complete(properties: &mut Properties, prose: &str, name: &str) {
    let header = header_fields(prose);
    for (fact, _) in SPELLINGS {
        if let Some(value) = find(properties, fact).or_else(|| find(&header, fact)).cloned() {
            properties.entry(fact.to_owned()).or_insert(value);
        }
    }
    // A file is often created from an older one, so its name says more.
    let created = properties.iter().chain(&header).find(|(name, _)| is_spelled(name, &["created"]));
    if let Some(date) = date::in_file_name(name).map(Value::from).or(created.map(|(_, date)| date.clone())) {
        properties.entry(DATE.to_owned()).or_insert(date);
    }
}

/// Lines such as "Status: Rejected" or "- **Date**: 5 March 2024", and what stands under a heading "Status".
fn header_fields(text: &str) -> Properties {
    static FIELD: LazyLock<Regex> =
        LazyLock::new(|| compile(r"^[-*|: ]*([A-Za-z][A-Za-z _-]{2,14})\**(?::\**| *\|) +([^|]+)"));
    let lines = Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty()).take(HEADER_LINES));
    let mut fields = Properties::new();
    let mut headings = 0;
    for (at, line) in lines.iter().enumerate() {
        let field = if line.starts_with('#') {
            headings += 1;
            let next = lines.get(at + 1).filter(|next| !next.starts_with('#'));
            if is_spelled(line, &[STATUS]) { next.map(|&next| (STATUS, next)) } else { None }
        } else {
            // Below a second heading, a date or a status is that of one section.
            let found = if headings <= 1 { FIELD.captures(line) } else { None };
            found.map(|found| found.extract().1.into())
        };
        if let Some((name, value)) = field.filter(|(_, value)| value.len() <= MAX_VALUE_LENGTH) {
            fields.entry(name.to_owned()).or_insert_with(|| value.trim().trim_matches('*').into());
        }
    }
    fields
}

/// The `Title:` among the header fields of a text.
pub(crate) fn header_title(text: &str) -> Option<String> {
    let fields = header_fields(text);
    fields.iter().find(|(name, _)| is_spelled(name, &["title"]))?.1.as_str().map(str::to_owned)
}

pub(crate) const AMBIGUOUS_DATE: &str = "a date such as 01/02/2024 or 45323 can be read in several ways, so it is kept as \
    written and does not sort; write it as 2024-02-01";

/// Rewrites `date` so that dates compare and sort as text. What is no date stays as it is.
pub(crate) fn normalize_date(properties: &mut Properties) -> Result<(), Ambiguous> {
    let Some(value) = properties.get_mut(DATE) else { return Ok(()) };
    // A number beyond any year may count a spreadsheet's days, or seconds since 1970.
    if value.as_f64().is_some_and(|number| number > 9999.0) {
        *value = date::normalized(&value.to_string())?.ok_or(Ambiguous)?.into();
    } else if let Some(written) = value.as_str()
        && let Some(date) = date::normalized(written)?
    {
        *value = date.into();
    }
    Ok(())
}

/// The name of the file in a document's id, without its extension.
pub(crate) fn file_stem(id: &str) -> Option<&str> {
    let name = id.rsplit('/').next()?;
    let (stem, extension) = name.strip_suffix(".gz").unwrap_or(name).rsplit_once('.')?;
    (extension.len() <= 8 && extension.chars().all(|c| c.is_ascii_alphanumeric())).then_some(stem)
}

/// What a document is also found by: its file's name, aliases, tags and description, where its text lacks them.
pub(crate) fn search_text(document: &Document) -> String {
    let title = document.title.as_deref().unwrap_or_default();
    let stem = file_stem(&document.id).filter(|stem| stem.contains(char::is_alphabetic));
    let mut lines = Vec::from_iter(stem.filter(|stem| !stem.eq_ignore_ascii_case(title)).map(str::to_owned));
    for fact in [ALIASES, "tags", "description"] {
        lines.extend(
            texts(&document.properties, fact).into_iter().filter(|text| !document.text.contains(text)),
        );
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn facts(text: &str, name: &str) -> serde_json::Value {
        let mut properties = Properties::new();
        complete(&mut properties, text, name);
        normalize_date(&mut properties).unwrap();
        json!(properties)
    }

    #[test]
    fn header_fields_are_facts_however_they_are_marked_up() {
        let expected = json!({"date": "2024-03-05", "status": "Rejected"});
        for text in [
            "Status: Rejected\nCreated: 05-Mar-2024\n\nText.",
            "# Plan\n\n- **Status:** Rejected\n- **Date**: March 5th, 2024",
            ":Status: Rejected\n:Date: 5.3.2024",
            "| Status | Rejected |\n| Date | 2024/03/05 |",
            "# Plan\n\nDate: 2024-03-05\n\n## Status\n\nRejected\n\n## Costs\n\nAuthor: someone",
        ] {
            assert_eq!(facts(text, "plan.md"), expected, "{text}");
        }
    }

    #[test]
    fn a_number_of_days_or_seconds_is_no_date_but_a_year_is_kept() {
        for (number, outcome) in [(45_356, Err(Ambiguous)), (1_709_632_800, Err(Ambiguous)), (2024, Ok(()))] {
            let mut properties = Properties::from([(DATE.to_owned(), Value::Int(number))]);
            assert_eq!(normalize_date(&mut properties), outcome);
            assert_eq!(properties[DATE], Value::Int(number));
        }
    }

    #[test]
    fn a_date_in_the_name_counts_where_the_file_gives_none() {
        assert_eq!(facts("Text.", "notes/2024-03-05 meeting.md"), json!({"date": "2024-03-05"}));
        assert_eq!(facts("Date: 2023-01-02", "20240305.md"), json!({"date": "2023-01-02"}));
    }
}
