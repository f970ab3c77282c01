//! What Markdown says about a document: its front matter, its first heading, its links, and what a reader sees of it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use clewdb_storage::{Properties, Value};
use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};
use regex::Regex;

use crate::documents::links::Link;
use crate::text::pattern::compile;
use crate::text::sentence::is_heading;

/// How far into a text its title is looked for.
const TITLE_REACH: usize = 64 << 10;

/// The YAML between two `---` lines at the top or the TOML between two `+++`, and the length of it all.
pub(crate) fn front_matter(text: &str) -> Option<Result<(Properties, usize), String>> {
    let mut lines = text.split_inclusive('\n');
    let opening = lines.next()?;
    let (closings, read): (&[&str], fn(&str) -> _) = match opening.trim_end() {
        "---" => (&["---", "..."], super::yaml::read),
        "+++" => (&["+++"], read_toml),
        _ => return None,
    };
    let start = opening.len();
    let mut end = start;
    let close = lines.find(|line| {
        let closes = closings.contains(&line.trim_end());
        end += if closes { 0 } else { line.len() };
        closes
    })?;
    match read(&text[start..end]) {
        Ok(Value::Map(mut fields)) => {
            fields.retain(|_, value| !value.is_null());
            Some(Ok((fields, end + close.len())))
        }
        // Two rules with prose between them.
        Ok(_) => None,
        Err(cause) => Some(Err(cause)),
    }
}

fn read_toml(text: &str) -> Result<Value, String> {
    fn value(toml: toml::Value) -> Value {
        match toml {
            toml::Value::String(text) => text.into(),
            toml::Value::Integer(number) => number.into(),
            toml::Value::Float(number) => number.into(),
            toml::Value::Boolean(truth) => truth.into(),
            toml::Value::Datetime(moment) => moment.to_string().into(),
            toml::Value::Array(items) => Value::List(items.into_iter().map(value).collect()),
            toml::Value::Table(fields) => {
                Value::Map(fields.into_iter().map(|(name, field)| (name, value(field))).collect())
            }
        }
    }
    text.parse()
        .map(|table| value(toml::Value::Table(table)))
        .map_err(|cause: toml::de::Error| cause.message().to_owned())
}

/// The wikilinks among the values of front matter.
pub(crate) fn links_in(value: &Value) -> Vec<Link> {
    match value {
        Value::String(text) => {
            let targets = text.split("[[").skip(1).filter_map(|rest| Some(rest.split_once("]]")?.0));
            targets.filter_map(Link::to_note).collect()
        }
        Value::List(items) => items.iter().flat_map(links_in).collect(),
        _ => Vec::new(),
    }
}

/// The text without its comments, its MyST labels and the data of its pictures, and with `#` for underlined headings;
/// and its links. Code stays as it is.
pub(crate) fn clean(text: &str) -> (String, BTreeSet<Link>) {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| compile(r"(?s)<!--.*?-->"));
    static PICTURE: LazyLock<Regex> = LazyLock::new(|| compile(r"data:[\w/+.-]+;base64,[A-Za-z0-9+/=]+"));
    static LABEL: LazyLock<Regex> = LazyLock::new(|| compile(r"(?mR)^\([\w.:-]+\)= *$"));
    let mut links = BTreeSet::new();
    let mut edits = matches_outside_code(text, &PICTURE);
    edits.extend(matches_outside_code(text, &LABEL));
    for (event, range) in Parser::new_ext(text, Options::ENABLE_WIKILINKS).into_offset_iter() {
        match event {
            Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) => {
                links.extend(match link_type {
                    LinkType::WikiLink { .. } => Link::to_note(&dest_url),
                    LinkType::Email => None,
                    _ => Link::to_address(&dest_url),
                });
            }
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                edits.extend(matches(text, range, &COMMENT))
            }
            Event::Start(Tag::Heading { level, .. }) => {
                // A longer one is a paragraph above a rule, and one in a list or a quotation has no line of its own.
                let starts_line = range.start == 0 || text[..range.start].ends_with('\n');
                if let Some((title, underline)) = text[range.clone()].trim_end().split_once('\n')
                    && starts_line
                    && !underline.contains('\n')
                {
                    let end = range.start + title.len();
                    edits.push((range.start..range.start, "#".repeat(level as usize) + " "));
                    edits.push((end..end + 1 + underline.len(), String::new()));
                }
            }
            _ => {}
        }
    }
    (edited(text, edits), links)
}

/// MDX without its imports, comments and the tags of its components. What stands between the tags is prose.
pub(crate) fn without_components(mdx: &str) -> String {
    static CODE: LazyLock<Regex> = LazyLock::new(|| {
        compile(r#"(?m)^import .* from ['"].*$|(?s:\{/\*.*?\*/\})|</?[A-Z][\w.]*(?:\s[^<>]*)?/?>"#)
    });
    edited(mdx, matches_outside_code(mdx, &CODE))
}

/// Edits that delete the matches of `pattern` in a part of `text`.
fn matches(text: &str, part: Range<usize>, pattern: &Regex) -> Vec<(Range<usize>, String)> {
    let found = pattern.find_iter(&text[part.clone()]);
    found.map(|found| (part.start + found.start()..part.start + found.end(), String::new())).collect()
}

fn matches_outside_code(text: &str, pattern: &Regex) -> Vec<(Range<usize>, String)> {
    if !pattern.is_match(text) {
        return Vec::new();
    }
    let is_code = |event: &Event<'_>| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let code =
        Parser::new(text).into_offset_iter().filter(|(event, _)| is_code(event)).map(|(_, range)| range);
    let mut edits = Vec::new();
    let mut start = 0;
    for code in code.chain(std::iter::once(text.len()..text.len())) {
        edits.extend(matches(text, start..code.start, pattern));
        start = code.end;
    }
    edits
}

/// Of two edits that overlap, the first is made.
fn edited(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut kept = String::with_capacity(text.len());
    let mut copied = 0;
    for (range, new) in edits {
        if range.start >= copied {
            // The lines after it keep their numbers.
            let breaks = "\n".repeat(text[range.clone()].matches('\n').count());
            kept.extend([&text[copied..range.start], &new, &breaks]);
            copied = range.end;
        }
    }
    kept + &text[copied..]
}

/// The words of the first heading, unless it is a minor one below a paragraph. Text that is not known to be Markdown
/// must have a `#` heading.
pub(crate) fn first_heading(text: &str, is_markdown: bool) -> Option<String> {
    let text = &text[..text.floor_char_boundary(TITLE_REACH)];
    if !(is_markdown || text.contains('#') && text.lines().any(is_heading)) {
        return None;
    }
    let mut events = Parser::new(text);
    let mut in_link = false;
    let mut has_prose = false;
    loop {
        match events.next()? {
            Event::Start(Tag::Heading { level, .. }) if has_prose && level > HeadingLevel::H1 => return None,
            Event::Start(Tag::Heading { .. }) => break,
            // A row of badges is no prose.
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => in_link = true,
            Event::End(TagEnd::Link | TagEnd::Image) => in_link = false,
            Event::Text(text) => has_prose |= !in_link && text.contains(char::is_alphabetic),
            _ => {}
        }
    }
    let heading = events.take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
    let mut words = String::new();
    for event in heading {
        match event {
            Event::Text(text) | Event::Code(text) => words.push_str(&text),
            Event::SoftBreak => words.push(' '),
            _ => {}
        }
    }
    Some(words.trim().to_owned()).filter(|words| !words.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_in_a_code_block_is_no_heading() {
        assert_eq!(
            first_heading("```\n# build it\n```\nThe *Tide* `Mill`\n===\n", true).unwrap(),
            "The Tide Mill"
        );
        assert_eq!(first_heading("Issue #4 is open.", false), None);
        assert_eq!(first_heading("We have 400 euros.\n\n## FileSettings", true), None);
    }

    #[test]
    fn what_is_commented_out_goes_unless_it_is_code() {
        let text =
            "Six <!-- five --> crowns.\n\n<!-- Old\n\nfee. -->\n\n`<!-- a -->`\n\n```\n<!-- b -->\n```\n";
        assert_eq!(clean(text).0, "Six  crowns.\n\n\n\n\n\n`<!-- a -->`\n\n```\n<!-- b -->\n```\n");
    }

    #[test]
    fn a_myst_label_goes_and_a_formula_stays() {
        assert_eq!(clean("(fees-2024)=\n# Fees\n\n(x)= 2\n").0, "\n# Fees\n\n(x)= 2\n");
    }

    #[test]
    fn an_underlined_heading_gets_its_marks_and_a_picture_loses_its_data() {
        let (text, links) = clean(
            "Fees\n----\n![plan](data:image/png;base64,AAAA) [a](../b.md#c) [[Tide Log|log]] <https://x.example>",
        );
        assert_eq!(text, "## Fees\n\n![plan]() [a](../b.md#c) [[Tide Log|log]] <https://x.example>");
        assert_eq!(links, [Link::Path("../b.md".into()), Link::Note("tide log".into())].into());
    }

    #[test]
    fn front_matter_keeps_its_types() {
        let text = "---\nyear: 1969\ncountry: NO\ntags: [a, b]\n---\nBody";
        let (fields, length) = front_matter(text).unwrap().unwrap();
        assert_eq!(
            serde_json::json!(fields),
            serde_json::json!({"year": 1969, "country": "NO", "tags": ["a", "b"]})
        );
        assert_eq!(&text[length..], "Body");
        assert!(front_matter("---\nJust prose\n---\n").is_none());
    }
}
