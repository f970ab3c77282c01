//! Where each chunk stands in its document: under which headings, and on which line.

use std::ops::Range;

use clewdb_storage::{Transaction, View};

use crate::Result;
use crate::base::schema;
use crate::base::stored::{PLACES, PlaceRow};
use crate::documents::Document;
use crate::text::outline::Outline;
use crate::text::sentence::is_heading;

/// As much of a title or a heading as each chunk under it repeats.
pub(crate) fn short_title(title: &str) -> &str {
    &title[..title.floor_char_boundary(1024)]
}

/// Where the last of the headings starts that a chunk opens with, or else the chunk.
pub(crate) fn body_start(document: &Document, chunk: &Range<usize>) -> usize {
    let mut last = chunk.start;
    let mut start = chunk.start;
    for line in document.text[chunk.clone()].split_inclusive('\n') {
        if is_heading(line) && document.layout.definitions.is_none() {
            last = start;
        } else if !line.trim().is_empty() {
            break;
        }
        start += line.len();
    }
    last
}

/// Where a chunk stands in its document. It is empty for a node that is no chunk.
pub(crate) fn of(view: &View, chunk: &str) -> Result<PlaceRow> {
    Ok(PLACES.get(view, chunk)?.unwrap_or_default())
}

/// Stores the places of a document's chunks, of which `replaced` had one before.
pub(crate) fn put(tx: &mut Transaction, document: &Document, chunks: &[Range<usize>], replaced: usize) {
    let Document { id, text, layout, .. } = document;
    let outline = Outline::of(text, layout);
    let mut line = layout.first_line;
    let mut counted = 0;
    for (index, chunk) in chunks.iter().enumerate() {
        line = line.map(|line| line + text[counted..chunk.start].matches('\n').count());
        counted = chunk.start;
        let section = outline.section_at(body_start(document, chunk));
        let titles = outline.lineage(section).map(|place| short_title(&outline.sections[place].title));
        let mut path = Vec::from_iter(titles.map(str::to_owned));
        path.reverse();
        let place = PlaceRow {
            path,
            anchor: outline.lineage(section).find_map(|place| outline.sections[place].anchor.clone()),
            opens_section: section.is_some_and(|place| outline.sections[place].bytes.start >= chunk.start),
            line: line.map(|line| line as u64 + 1),
            is_source: layout.definitions.is_some(),
            is_fenced: outline.is_fenced(chunk.start),
        };
        if place != PlaceRow::default() {
            PLACES.put(tx, &schema::chunk_id(id, index), &place);
        } else if index < replaced {
            PLACES.delete(tx, &schema::chunk_id(id, index));
        }
    }
}
