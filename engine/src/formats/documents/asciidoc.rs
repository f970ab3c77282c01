//! AsciiDoc: headings and code get Markdown's marks, comments go, and attributes stand for their values.

use std::sync::LazyLock;

use foldhash::HashMap;
use regex::{Captures, Regex};

use super::Converted;
use crate::formats::documents::markdown::first_heading;
use crate::text::pattern::compile;

/// A longer value is not put in, so that a small file cannot grow without bound.
const MAX_VALUE_LENGTH: usize = 200;

static DEFINITION: LazyLock<Regex> = LazyLock::new(|| compile(r"^:([\w!-]+):(?: +(.*))?$"));
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| compile(r"\{([\w-]+)\}"));

pub(super) fn read(asciidoc: &str) -> Converted {
    let (mut text, mut values) = (String::new(), HashMap::<String, String>::default());
    let mut lines = asciidoc.lines().map(str::trim_end);
    while let Some(line) = lines.next() {
        let is_rule = |mark: char| line.len() >= 4 && line.chars().all(|c| c == mark);
        let filled = |text: &str| {
            let value =
                |name: &Captures<'_>| values.get(&name[1]).map_or(&name[0], String::as_str).to_owned();
            REFERENCE.replace_all(text, value).into_owned()
        };
        if is_rule('-') || is_rule('.') {
            let code = Vec::from_iter(lines.by_ref().take_while(|&code| code != line));
            text += &format!("```\n{}\n```", code.join("\n"));
        } else if is_rule('/') {
            lines.find(|&comment| comment == line);
        } else if line.starts_with("//") {
            continue;
        } else if let Some(definition) = DEFINITION.captures(line) {
            let value = filled(definition.get(2).map_or("", |value| value.as_str()));
            if value.len() <= MAX_VALUE_LENGTH {
                values.insert(definition[1].to_owned(), value);
            }
            continue;
        } else if let Some((marks, title)) =
            line.split_once("= ").filter(|(marks, _)| marks.chars().all(|mark| mark == '='))
        {
            text += &format!("{} {}", "#".repeat((marks.len() + 1).min(6)), filled(title));
        } else if let Some(caption) =
            line.strip_prefix('.').filter(|rest| rest.starts_with(char::is_alphanumeric))
        {
            text += &format!("{}:", filled(caption));
        } else {
            let is_block_mark = "=*_".chars().any(is_rule) || ["--", "|===", "+"].contains(&line);
            let is_options = line.starts_with('[') && line.ends_with(']');
            if !is_block_mark && !is_options {
                text += &filled(line);
            }
        }
        text.push('\n');
    }
    Converted { title: first_heading(&text, false), text, ..Converted::default() }
}
