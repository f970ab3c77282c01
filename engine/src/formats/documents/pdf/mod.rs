//! The text of a PDF, page by page. Its bookmarks give it headings. A page that fails costs only itself.

mod page;

use std::panic::{AssertUnwindSafe, catch_unwind};

use foldhash::HashMap;
use pdf_oxide::PdfDocument;
use pdf_oxide::extractors::warnings::WarningCategory;
use pdf_oxide::optional_content::decode_pdf_text_string;
use pdf_oxide::outline::{Destination, OutlineItem};
use unicode_normalization::UnicodeNormalization;

use super::{Converted, too_large};
use crate::Result;
use crate::base::schema::PAGE_END;
use crate::formats::Place;

/// How many pages a warning lists.
const MAX_LISTED: usize = 20;

pub(super) fn read(bytes: Vec<u8>, limit: usize, place: Place<'_>) -> Result<Converted> {
    let damaged = |cause| place.error(format!("this is not a PDF, or it is damaged: {cause}"));
    let pdf = PdfDocument::from_bytes(bytes).map_err(damaged)?;
    if pdf.is_encrypted() && !pdf.is_authenticated() {
        return Err(place.error("this PDF is locked with a password"));
    }
    let pages = pdf.page_count().map_err(damaged)?;
    let bookmarks = bookmarks(&pdf);
    let mut converted = metadata(&pdf);
    let mut blank = Vec::new();
    let mut broken = Vec::new();
    let mut partial = Vec::new();
    for page in 0..pages {
        match catch_unwind(AssertUnwindSafe(|| page::text(&pdf, page))) {
            Ok(Ok(text)) if text.trim().is_empty() => blank.push(page),
            Ok(Ok(text)) => {
                converted.text +=
                    &with_headings(&tidy(&text), bookmarks.get(&page).map_or(&[], Vec::as_slice));
            }
            _ => broken.push(page),
        }
        let loses_text = |category| {
            matches!(category, WarningCategory::OperatorCapExceeded | WarningCategory::GlyphDropped)
        };
        if pdf.take_structured_warnings().iter().any(|warning| loses_text(warning.category)) {
            partial.push(page);
        }
        converted.text.extend(['\n', PAGE_END]);
        if converted.text.len() > limit {
            return Err(too_large(place));
        }
    }
    if blank.len() == pages && pages > 0 && partial.is_empty() {
        return Err(place
            .error("this PDF has no text, so it is probably scanned")
            .with_help("run OCR on it first"));
    }
    if blank.len() + broken.len() == pages {
        return Err(
            place.error("no page of this PDF can be read: it is damaged, or its fonts are not supported")
        );
    }
    let faults = [
        (blank, "have no text, and may be scanned"),
        (broken, "cannot be read"),
        (partial, "are read only in part"),
    ];
    for (faulty, what) in faults.into_iter().filter(|(faulty, _)| !faulty.is_empty()) {
        let listed =
            Vec::from_iter(faulty.iter().take(MAX_LISTED).map(|page| (page + 1).to_string())).join(", ");
        let more = if faulty.len() > MAX_LISTED { ", …" } else { "" };
        converted.notes.push(format!("{place}: {} of {pages} pages {what}: {listed}{more}", faulty.len()));
    }
    Ok(converted)
}

/// By page, the level and title of each bookmark that leads there.
fn bookmarks(pdf: &PdfDocument) -> HashMap<usize, Vec<(usize, String)>> {
    let mut by_page = HashMap::<usize, Vec<_>>::default();
    let outline = pdf.get_outline().ok().flatten().unwrap_or_default();
    let mut pending: Vec<(usize, OutlineItem)> = outline.into_iter().map(|item| (1, item)).collect();
    while let Some((level, OutlineItem { title, dest, children })) = pending.pop() {
        let page = dest.and_then(|destination| match destination {
            Destination::PageIndex(page) => Some(page),
            Destination::Named(name) => pdf.resolve_named_destination(&name).ok()?,
        });
        if let Some(page) = page {
            by_page.entry(page).or_default().push((level.min(6), letters(&title)));
        }
        pending.extend(children.into_iter().map(|child| (level + 1, child)));
    }
    by_page
}

/// A heading may have a number that its bookmark lacks.
fn letters(heading: &str) -> String {
    heading
        .trim_start_matches(|c: char| !c.is_alphabetic())
        .replace(|c: char| !c.is_alphanumeric(), "")
        .to_lowercase()
}

/// Marks as a heading the line that has the title of each of the page's `bookmarks`.
fn with_headings(page: &str, bookmarks: &[(usize, String)]) -> String {
    let mut levels: HashMap<&str, usize> =
        bookmarks.iter().map(|(level, title)| (title.as_str(), *level)).collect();
    levels.remove("");
    let mark = |line: &str| match levels.remove(letters(line).as_str()) {
        Some(level) => format!("{} {line}", "#".repeat(level)),
        // A page has no other headings, but it may show a shell's prompt.
        None if line.starts_with('#') => format!(" {line}"),
        None => line.to_owned(),
    };
    Vec::from_iter(page.lines().map(mark)).join("\n")
}

/// Undoes typesetting: ligatures, padding, bullets, and words that are hyphenated at the end of a line.
fn tidy(raw: &str) -> String {
    let mut text = String::with_capacity(raw.len());
    let mut after_blank = false;
    for line in raw.lines() {
        let line = line.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        let line = line.collect::<Vec<_>>().join(" ");
        if line.is_empty() {
            after_blank = true;
            continue;
        }
        // Word processors take their bullets from a symbol font.
        let line = line
            .strip_prefix(['\u{F0A7}', '\u{F0B7}'])
            .map_or(line.clone(), |item| format!("• {}", item.trim_start()));
        let goes_on = line.starts_with(char::is_lowercase);
        match text.strip_suffix(['-', '\u{AD}']) {
            Some(stem) if goes_on && stem.ends_with(char::is_lowercase) => text.truncate(stem.len()),
            _ if text.is_empty() => {}
            // Wide line spacing looks like a new paragraph.
            _ => text.push_str(if after_blank && !goes_on { "\n\n" } else { "\n" }),
        }
        for c in line.chars() {
            // Latin ligatures, and the forms that Hebrew and Arabic letters take in print.
            let is_shaped = matches!(c, '\u{FB00}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}');
            if is_shaped { text.extend(c.nfkc()) } else { text.push(c) }
        }
        after_blank = false;
    }
    text
}

/// The title, author and date in the metadata.
fn metadata(pdf: &PdfDocument) -> Converted {
    let field = |name: &str| {
        let info = pdf.resolve_object(pdf.trailer().as_dict()?.get("Info")?).ok()?;
        let value = decode_pdf_text_string(pdf.resolve_object(info.as_dict()?.get(name)?).ok()?.as_string()?);
        let value = value.trim_matches(|c: char| c.is_whitespace() || c.is_control());
        (!is_placeholder(value)).then(|| value.to_owned())
    };
    let date = field("CreationDate").and_then(|date| {
        let digits = date.trim_start_matches("D:");
        Some(format!("{}-{}-{}", digits.get(..4)?, digits.get(4..6)?, digits.get(6..8)?))
    });
    let facts = [("author", field("Author")), ("created", date)].into_iter();
    let properties = facts.filter_map(|(name, value)| Some((name.to_owned(), value?.into()))).collect();
    Converted { title: field("Title"), properties, ..Converted::default() }
}

/// Whether a program has filled in the field, as with a file's name.
fn is_placeholder(value: &str) -> bool {
    let value = value.trim_matches(['(', ')']).to_lowercase();
    ["", "anonymous", "unknown", "unspecified"].contains(&value.as_str())
        || value.starts_with("untitled")
        || [".doc", ".docx", ".pdf", ".dvi", ".tex", ".odt", ".indd"].iter().any(|end| value.ends_with(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bookmark_makes_its_line_a_heading() {
        let page = with_headings("2.1 Late fees\nSee late fees below.\n# ls", &[(2, letters("Late Fees"))]);
        assert_eq!(page, "## 2.1 Late fees\nSee late fees below.\n # ls");
    }

    #[test]
    fn typesetting_is_undone() {
        let raw = "\n\nThe  ﬁrst mill-\nstone of Anglo-\nSaxon\n\nmake.\n\nIt turns.";
        assert_eq!(tidy(raw), "The first millstone of Anglo-\nSaxon\nmake.\n\nIt turns.");
    }
}
