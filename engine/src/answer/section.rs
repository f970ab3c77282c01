//! A question that only names a section, such as a release or a function, is answered by all of it.

use std::ops::Range;

use clewdb_storage::View;

use crate::Result;
use crate::documents::sections::Sections;
use crate::rank::passage::Passage;

/// The most bytes that are quoted of a section.
const MAX_SECTION_BYTES: usize = 12_000;

pub(super) struct WholeSection {
    pub text: String,
    /// In the text of its document.
    pub bytes: Range<usize>,
    pub path: String,
    pub anchor: Option<String>,
    pub line: Option<usize>,
}

/// The section that the question names, of those that hold `passage`, which has these `bytes` of a `document`.
pub(super) fn named(
    view: &View,
    passage: &Passage,
    document: &str,
    bytes: Range<usize>,
) -> Result<Option<WholeSection>> {
    let Some(depth) = passage.named_section() else { return Ok(None) };
    let sections = Sections::of(view, document)?;
    let outline = &sections.outline;
    let mut around = outline.lineage(outline.section_at(bytes.end.saturating_sub(1)));
    let Some(place) = around.find(|&place| outline.lineage(Some(place)).count() == depth + 1) else {
        return Ok(None);
    };
    let section = &outline.sections[place];
    let whole = sections.text(place);
    let mut text = whole.to_owned();
    if whole.len() > MAX_SECTION_BYTES {
        let start = &whole[..whole.floor_char_boundary(MAX_SECTION_BYTES)];
        text = start.rsplit_once('\n').map_or(start, |(lines, _)| lines).to_owned();
    }
    let bytes = section.bytes.start..section.bytes.start + text.len();
    if text.len() < whole.len() {
        text += &format!("\n… ({} more lines in this section)", whole[text.len()..].trim().lines().count());
    }
    let path = sections.path(place);
    let anchor = section.anchor.clone();
    let line = sections.line(place);
    Ok(Some(WholeSection { text, bytes, path, anchor, line }))
}
