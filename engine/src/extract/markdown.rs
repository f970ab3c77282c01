//! What Markdown says about a document: its front matter, its first heading, and what is commented out.

use clewdb_storage::{Properties, Value};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::text::sentence::is_heading;

/// How far into a text its title is looked for.
const TITLE_REACH: usize = 64 << 10;

/// The YAML between two `---` lines at the top, and the length of it all.
pub(super) fn front_matter(text: &str) -> Option<Result<(Properties, usize), String>> {
    let mut lines = text.split_inclusive('\n');
    let start = lines.next().filter(|line| line.trim_end() == "---")?.len();
    let mut end = start;
    let close = lines.find(|line| {
        let closes = ["---", "..."].contains(&line.trim_end());
        end += if closes { 0 } else { line.len() };
        closes
    })?;
    match super::yaml::read(&text[start..end]) {
        Ok(Value::Map(mut fields)) => {
            fields.retain(|_, value| !value.is_null());
            Some(Ok((fields, end + close.len())))
        }
        // Two rules with prose between them.
        Ok(_) => None,
        Err(cause) => Some(Err(cause)),
    }
}

/// The text without its HTML comments, which a reader of the page does not see. One in code is kept.
pub(super) fn without_comments(text: String) -> String {
    if !text.contains("<!--") {
        return text;
    }
    let mut kept = String::with_capacity(text.len());
    let mut copied = 0;
    for (event, range) in Parser::new(&text).into_offset_iter() {
        if !matches!(event, Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_)) {
            continue;
        }
        let mut from = range.start.max(copied);
        while let Some(start) =
            text.get(from..range.end).and_then(|html| html.find("<!--")).map(|at| from + at)
        {
            let Some(length) = text[start..range.end].find("-->") else { break };
            kept.push_str(&text[copied..start]);
            copied = start + length + "-->".len();
            from = copied;
        }
    }
    kept + &text[copied..]
}

/// The words of the first heading. Text that is not known to be Markdown must have a `#` heading.
pub(super) fn first_heading(text: &str, is_markdown: bool) -> Option<String> {
    let text = &text[..text.floor_char_boundary(TITLE_REACH)];
    if !(is_markdown || text.contains('#') && text.lines().any(is_heading)) {
        return None;
    }
    let heading = Parser::new(text)
        .skip_while(|event| !matches!(event, Event::Start(Tag::Heading { .. })))
        .take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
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
    }

    #[test]
    fn what_is_commented_out_goes_unless_it_is_code() {
        let text =
            "Six <!-- five --> crowns.\n\n<!-- Old\n\nfee. -->\n\n`<!-- a -->`\n\n```\n<!-- b -->\n```\n";
        assert_eq!(
            without_comments(text.into()),
            "Six  crowns.\n\n\n\n`<!-- a -->`\n\n```\n<!-- b -->\n```\n"
        );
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
