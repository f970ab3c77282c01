//! Packs whole sentences into chunks of at most `chunk_size` tokens, in time linear in the text.
//!
//! A token here is a word, a punctuation mark or an ideograph. That is near to what language models
//! count, and needs no vocabulary, so chunks stay the same whichever model reads them.

use std::ops::Range;

use crate::base::schema::PAGE_END;
use crate::documents::Document;
use crate::text::outline::Outline;
use crate::text::sentence::{is_heading, sentences};
use crate::text::structure::is_label;

/// A longer run of letters counts as several tokens, so that text without spaces is cut too.
const MAX_TOKEN_LENGTH: usize = 16;

/// The byte ranges of a document's chunks. They are in order, and only white space lies between them.
///
/// A chunk lies in one section and on one page, so that it can be cited by them. One that is half full ends at the
/// next paragraph, so that most paragraphs stay whole. Only a sentence or a line of code longer than `size` is cut.
pub(crate) fn chunks(document: &Document, size: usize) -> Vec<Range<usize>> {
    let Document { text, layout, .. } = document;
    let is_code = layout.definitions.is_some();
    let outline = Outline::of(text, layout);
    let sections = outline.sections.iter().flat_map(|section| [section.bytes.start, section.bytes.end]);
    let mut cuts = Vec::from_iter(sections.chain([text.len()]));
    cuts.sort_unstable();
    cuts.dedup();
    let mut all = Vec::<Range<usize>>::new();
    let mut start = 0;
    for (at, &end) in cuts.iter().enumerate() {
        let is_last = at + 1 == cuts.len();
        // A heading with nothing under it stays with its first subsection, and closing brackets with what they close.
        let stays_open = if is_code {
            !is_last && !text[end..cuts[at + 1]].contains(char::is_alphanumeric)
        } else {
            !is_last && is_only_headings(&text[start..end])
        };
        if stays_open {
            continue;
        }
        for page in text[start..end].split_inclusive(PAGE_END) {
            let ranges = if is_code { of_code(page, size.max(1)) } else { of_page(page, size.max(1)) };
            all.extend(ranges.into_iter().map(|range| start + range.start..start + range.end));
            start += page.len();
        }
    }
    all
}

/// The most headings that a chunk opens with.
const MAX_HEADINGS: usize = 6;

fn is_only_headings(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.by_ref().take(MAX_HEADINGS - 1).all(is_heading) && lines.next().is_none()
}

/// Whole lines, with the indent of the first.
fn of_code(text: &str, size: usize) -> Vec<Range<usize>> {
    let mut chunks: Vec<Range<usize>> = Vec::new();
    let mut held = 0;
    let mut start = 0;
    let mut follows_blank = false;
    for line in text.split_inclusive('\n') {
        for (number, (piece, tokens)) in pieces(text, start..start + line.trim_end().len(), size).enumerate()
        {
            match chunks.last_mut() {
                Some(open) if held + tokens <= size && !(follows_blank && 4 * held >= 3 * size) => {
                    open.end = piece.end;
                    held += tokens;
                }
                _ => {
                    chunks.push(if number == 0 { start..piece.end } else { piece });
                    held = tokens;
                }
            }
        }
        follows_blank = line.trim().is_empty();
        start += line.len();
    }
    chunks
}

fn of_page(text: &str, size: usize) -> Vec<Range<usize>> {
    // No token is shorter than a byte, so short texts need no counting.
    if text.len() <= size || token_ends(text).nth(size).is_none() {
        let start = text.len() - text.trim_start().len();
        let end = text.trim_end().len();
        return (start < end).then_some(start..end).into_iter().collect();
    }
    let mut chunks: Vec<Range<usize>> = Vec::new();
    let mut held = 0;
    // A heading, a label or a lead-in belongs with what follows it.
    let mut follows_opener = false;
    for (piece, tokens) in sentences(text).flat_map(|sentence| pieces(text, sentence, size)) {
        let sentence = &text[piece.clone()];
        let opens_paragraph =
            |open: &Range<usize>| text[open.end..piece.start].matches('\n').nth(1).is_some();
        let ends_early = |open: &Range<usize>| held * 2 >= size && !follows_opener && opens_paragraph(open);
        match chunks.last_mut() {
            Some(open) if held + tokens <= size && !ends_early(open) => {
                open.end = piece.end;
                held += tokens;
            }
            _ => {
                chunks.push(piece.clone());
                held = tokens;
            }
        }
        follows_opener = is_heading(sentence) || is_label(text, &piece) || sentence.ends_with(':');
    }
    chunks
}

pub(crate) fn tokens(text: &str) -> usize {
    token_ends(text).count()
}

/// A sentence with its tokens, in several pieces if it has more than `size`.
fn pieces(text: &str, sentence: Range<usize>, size: usize) -> impl Iterator<Item = (Range<usize>, usize)> {
    let mut at = sentence.start;
    std::iter::from_fn(move || {
        let rest = text[at..sentence.end].trim_start();
        let start = sentence.end - rest.len();
        let mut last = None;
        let mut spaced = None;
        for cut in token_ends(rest).zip(1..=size) {
            last = Some(cut);
            if cut.1 * 2 >= size && (cut.0 == rest.len() || rest[cut.0..].starts_with(char::is_whitespace)) {
                spaced = last;
            }
        }
        let (length, tokens) = spaced.or(last)?;
        at = start + length;
        Some((start..at, tokens))
    })
}

fn token_ends(text: &str) -> impl Iterator<Item = usize> {
    let in_word =
        |c: char| c.is_ascii_alphanumeric() || ('\u{80}'..'\u{2E80}').contains(&c) && c.is_alphanumeric();
    let mut chars = text.char_indices().peekable();
    std::iter::from_fn(move || {
        let (_, first) = chars.find(|(_, c)| !c.is_whitespace())?;
        let mut length = 1;
        while in_word(first) && length < MAX_TOKEN_LENGTH && chars.next_if(|&(_, c)| in_word(c)).is_some() {
            length += 1;
        }
        Some(chars.peek().map_or(text.len(), |&(at, _)| at))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn cut(text: &str, size: usize) -> Vec<&str> {
        chunks(&Document { text: text.to_owned(), ..Document::default() }, size)
            .into_iter()
            .map(|range| &text[range])
            .collect()
    }

    #[test]
    fn chunks_hold_whole_sentences() {
        assert_eq!(
            cut("One two. Three four. Five six seven.", 7),
            ["One two. Three four.", "Five six seven."]
        );
    }

    #[test]
    fn a_chunk_that_is_half_full_ends_with_its_paragraph() {
        let text = "One two three four.\n\nFive six. Seven eight.";
        assert_eq!(cut(text, 9), ["One two three four.", "Five six. Seven eight."]);
    }

    #[test]
    fn a_heading_starts_a_chunk() {
        assert_eq!(
            cut("One two.\n# Three\n## Four\nFive six.\n## Seven\nEight.", 99),
            ["One two.", "# Three\n## Four\nFive six.", "## Seven\nEight."]
        );
    }

    #[test]
    fn a_label_stays_with_the_paragraph_that_it_names() {
        assert_eq!(
            cut("One two three four.\n\ndelay\n\nIt is five seconds.", 8),
            ["One two three four.", "delay\n\nIt is five seconds."]
        );
    }

    #[test]
    fn text_without_spaces_or_stops_is_still_cut() {
        assert_eq!(
            cut(&"x".repeat(100), 2).iter().map(|chunk| chunk.len()).collect::<Vec<_>>(),
            [32, 32, 32, 4]
        );
        assert_eq!(cut("天地玄黄宇", 2), ["天地", "玄黄", "宇"]);
    }

    proptest! {
        #[test]
        fn chunks_cover_the_text_and_keep_to_the_size(text in "[aaaA.,# \né天]{0,200}", size in 1usize..30) {
            let visible = |text: &str| text.split_whitespace().collect::<String>();
            let chunks = cut(&text, size);
            prop_assert_eq!(visible(&chunks.concat()), visible(&text));
            prop_assert!(chunks.iter().all(|chunk| (1..=size).contains(&token_ends(chunk).count())));
        }
    }
}
