//! The lines of one page, from the library's runs of text. Its own `extract_text` swaps the parts of a line that has
//! several fonts, and reverses Arabic.

use foldhash::HashSet;
use pdf_oxide::PdfDocument;
use pdf_oxide::document::ReadingOrder;
use pdf_oxide::layout::TextSpan;

/// The least distances, in sizes of the font, that part words, lines, paragraphs and columns.
const WORD_GAP: f32 = 0.12;
const LINE_GAP: f32 = 0.6;
const PARAGRAPH_GAP: f32 = 1.6;
const COLUMN_GAP: f32 = 0.9;
/// A shorter run is a cell of a table, and no line of a column.
const COLUMN_BYTES: usize = 24;

pub(super) fn text(pdf: &PdfDocument, page: usize) -> pdf_oxide::Result<String> {
    let mut spans = pdf.extract_spans(page)?;
    if has_columns(&spans) {
        spans = pdf.extract_spans_with_reading_order(page, ReadingOrder::ColumnAware)?;
    }
    let words: HashSet<String> = pdf.extract_words(page)?.into_iter().map(|word| word.text).collect();
    let mut text = String::new();
    for (at, span) in spans.iter().enumerate() {
        text += at.checked_sub(1).map_or("", |before| separator(&spans[before], span));
        text += &rejoined(&span.text, &words);
    }
    // Text that runs down the page comes a letter to a line.
    if text.chars().count() < 3 * text.lines().count() {
        return pdf.extract_text(page);
    }
    for field in pdf.get_annotations(page)? {
        if let Some(value) = field.field_value.filter(|value| !value.trim().is_empty() && value != "Off") {
            text += &format!("\n\n{}: {value}", field.field_name.as_deref().unwrap_or("Field"));
        }
    }
    Ok(text)
}

/// The distances across and down the page between two runs, in sizes of their font.
fn gaps(before: &TextSpan, after: &TextSpan) -> (f32, f32) {
    let a = &before.bbox;
    let b = &after.bbox;
    let size = before.font_size.max(after.font_size);
    (f32::max(b.x - a.x - a.width, a.x - b.x - b.width) / size, (a.y - b.y).abs() / size)
}

fn separator(before: &TextSpan, after: &TextSpan) -> &'static str {
    match gaps(before, after) {
        (_, down) if down > PARAGRAPH_GAP => "\n\n",
        (_, down) if down > LINE_GAP => "\n",
        (across, _) if across > WORD_GAP => " ",
        _ => "",
    }
}

/// Whether many lines run from the text of one column into that of another.
fn has_columns(spans: &[TextSpan]) -> bool {
    let mut lines = 1;
    let mut crossings = 0;
    for pair in spans.windows(2) {
        let (across, down) = gaps(&pair[0], &pair[1]);
        if down > LINE_GAP {
            lines += 1;
        } else if across > COLUMN_GAP && pair.iter().all(|span| span.text.len() >= COLUMN_BYTES) {
            crossings += 1;
        }
    }
    crossings >= 2 && 8 * crossings >= lines
}

/// Where letters are printed twice to look bold, a run may have a space inside one of the page's `words`.
fn rejoined(run: &str, words: &HashSet<String>) -> String {
    let mut parts = Vec::<String>::new();
    for part in run.split(' ') {
        match parts.last_mut() {
            Some(last)
                if !words.contains(part)
                    && !words.contains(last)
                    && words.contains(&format!("{last}{part}")) =>
            {
                last.push_str(part);
            }
            _ => parts.push(part.to_owned()),
        }
    }
    parts.join(" ")
}
