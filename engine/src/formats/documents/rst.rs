//! reStructuredText: headings and code get Markdown's marks, and comments and labels go. The rest stays as written.

use super::Converted;
use crate::documents::metadata;
use crate::formats::documents::markdown::first_heading;

const CODE_DIRECTIVES: [&str; 3] = ["code", "code-block", "sourcecode"];

pub(super) fn read(rst: &str) -> Converted {
    let lines: Vec<_> = rst.lines().collect();
    let mut kept = Vec::<String>::new();
    let mut at = 0;
    // A heading's level is the order in which its way of underlining first occurs.
    let mut styles = Vec::new();
    while let Some(&line) = lines.get(at) {
        let follows_blank = at == 0 || lines[at - 1].trim().is_empty();
        if follows_blank && let Some((style, title)) = heading(&lines[at..]) {
            if !styles.contains(&style) {
                styles.push(style);
            }
            let level = styles.iter().position(|&known| known == style).unwrap_or_default() + 1;
            kept.push(format!("{} {title}", "#".repeat(level.min(6))));
            at += if style.has_overline { 3 } else { 2 };
            continue;
        }
        at += 1;
        let markup =
            line.trim_start().strip_prefix("..").filter(|rest| rest.is_empty() || rest.starts_with(' '));
        let Some(markup) = markup.map(str::trim) else {
            match line.strip_suffix("::") {
                Some(lead_in) => {
                    kept.push(if lead_in.trim().is_empty() { String::new() } else { format!("{lead_in}:") });
                    kept.push(fenced(indented(&lines, &mut at, line)));
                }
                None => kept.push(line.to_owned()),
            }
            continue;
        };
        match markup.split_once("::").filter(|(name, _)| !name.contains(' ') || name.starts_with('|')) {
            Some((name, _)) if CODE_DIRECTIVES.contains(&name) => {
                kept.push(fenced(indented(&lines, &mut at, line)))
            }
            // The body of any other directive, and of a footnote, is read as prose.
            Some((name, argument)) => kept.push(format!("{name}:{argument}")),
            None if markup.starts_with('[') => kept.push(markup.to_owned()),
            None if markup.starts_with('_') => {}
            None if markup.is_empty() && lines.get(at).is_some_and(|next| next.trim().is_empty()) => {}
            None => _ = indented(&lines, &mut at, line),
        }
    }
    let text = kept.join("\n").trim_start_matches('\n').to_owned();
    Converted {
        title: metadata::header_title(&text).or_else(|| first_heading(&text, false)),
        text,
        ..Converted::default()
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Style {
    mark: u8,
    has_overline: bool,
}

fn heading<'a>(lines: &[&'a str]) -> Option<(Style, &'a str)> {
    let mark_of = |line: &str| {
        let line = line.trim_end().as_bytes();
        let mark = *line.first().filter(|mark| mark.is_ascii_punctuation())?;
        (line.len() >= 3 && line.iter().all(|&byte| byte == mark)).then_some(mark)
    };
    let overline = mark_of(lines[0]);
    let [title, underline, ..] = &lines[usize::from(overline.is_some())..] else { return None };
    let mark = mark_of(underline).filter(|&mark| overline.is_none_or(|overline| overline == mark))?;
    let is_title = !title.trim().is_empty() && (overline.is_some() || !title.starts_with(' '));
    is_title.then_some((Style { mark, has_overline: overline.is_some() }, title.trim()))
}

/// Takes the lines from `at` on that are indented further than `opener`, without blank ones at their end.
fn indented<'a>(lines: &'a [&'a str], at: &mut usize, opener: &str) -> &'a [&'a str] {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let rest = &lines[*at..];
    let end = rest.iter().position(|line| !line.trim().is_empty() && indent(line) <= indent(opener));
    let last = rest[..end.unwrap_or(rest.len())].iter().rposition(|line| !line.trim().is_empty());
    let block = &rest[..last.map_or(0, |last| last + 1)];
    *at += block.len();
    block
}

fn fenced(code: &[&str]) -> String {
    let code = code.join("\n");
    if code.is_empty() { code } else { format!("\n```\n{}\n```", code.trim_start_matches('\n')) }
}
