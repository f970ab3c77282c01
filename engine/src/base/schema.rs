//! The node types, edge types and properties of the graph that documents become.

pub const DOCUMENT: &str = "document";
pub const CHUNK: &str = "chunk";
pub const ENTITY: &str = "entity";
pub const SUMMARY: &str = "summary";
pub const PART_OF: &str = "part_of";
pub const NEXT: &str = "next";
pub const LINKS_TO: &str = "links_to";
pub const HAS_SUMMARY: &str = "has_summary";
pub const ABOUT: &str = "about";
pub const MENTIONS: &str = "mentions";
pub const RELATED_TO: &str = "related_to";
/// The properties of a relation: two lists of the same length.
pub const PHRASES: &str = "phrases";
pub const SUPPORT: &str = "chunks";
/// Marks a relation that more chunks state than it lists.
pub const MORE_SUPPORT: &str = "more_chunks";
/// Marks a chunk or a summary that lacks some properties of its document, which are too large to repeat.
pub const MORE_PROPERTIES: &str = "more_properties";
/// Where a chunk lies in the text of its document.
pub const BYTE_START: &str = "byte_start";
pub const BYTE_END: &str = "byte_end";
/// A chunk's page, from 1, in a document that has pages.
pub const PAGE: &str = "page";
/// The properties of a chunk that say where it is. The others are its document's.
pub const PLACE: [&str; 4] = [DOCUMENT, BYTE_START, BYTE_END, PAGE];
pub const ENTITY_TYPE: &str = "entity_type";

pub fn entity_id(key: &str) -> String {
    [ENTITY, ":", key].concat()
}

/// The key in an entity's id.
pub fn entity_key(id: &str) -> Option<&str> {
    id.strip_prefix(ENTITY)?.strip_prefix(':')
}

pub fn summary_id(chunk: &str) -> String {
    chunk.replacen(CHUNK, SUMMARY, 1)
}

/// The id of the chunk that a summary is of.
pub fn summarised(summary: &str) -> Option<String> {
    Some([CHUNK, ":", summary.strip_prefix(SUMMARY)?.strip_prefix(':')?].concat())
}

/// The document of the chunk with this id, and how many chunks come before it. Any other node stands alone.
pub fn place_of(id: &str) -> (&str, usize) {
    chunk_place(id).unwrap_or((id, 0))
}

/// Chunks count from 1.
pub fn chunk_id(document: &str, index: usize) -> String {
    format!("{CHUNK}:{document}#{}", index + 1)
}

/// The document and the index that [`chunk_id`] made an id of.
pub fn chunk_place(id: &str) -> Option<(&str, usize)> {
    let (document, number) = id.strip_prefix(CHUNK)?.strip_prefix(':')?.rsplit_once('#')?;
    Some((document, number.parse::<u32>().ok()?.checked_sub(1)? as usize))
}

/// The types of the nodes that extraction makes.
pub const NODE_TYPES: [&str; 4] = [CHUNK, DOCUMENT, ENTITY, SUMMARY];

/// Ends a page: in a PDF's text as in any other.
pub const PAGE_END: char = '\x0c';
