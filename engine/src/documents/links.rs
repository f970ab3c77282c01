//! Where the links that authors write lead.

use percent_encoding::percent_decode_str;

/// A link from one document to another, as its source has it. Links to the web are not kept.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Link {
    /// A path from the document's own folder.
    Path(String),
    /// The name of a note in any folder, as in `[[Tide tables]]`: in lower case, and without `.md`.
    Note(String),
}

impl Link {
    /// The link to a hyperlink's address.
    pub fn to_address(address: &str) -> Option<Self> {
        let path = address.split(['#', '?']).next()?.trim();
        let is_absolute = path.starts_with('/') || path.split('/').next()?.contains(':');
        let path = percent_decode_str(path).decode_utf8_lossy();
        (!path.is_empty() && !is_absolute)
            .then(|| Self::Path(crate::text::unicode::composed(&path).into_owned()))
    }

    /// The link to a wikilink's target, which may have a folder, a heading and words to show.
    pub fn to_note(target: &str) -> Option<Self> {
        let name =
            target.split(['#', '|']).next()?.trim_end_matches('\\').rsplit('/').next()?.trim().to_lowercase();
        (!name.is_empty()).then(|| Self::Note(name.strip_suffix(".md").unwrap_or(&name).to_owned()))
    }
}

/// The name by which wikilinks find the document `id`, if it is a Markdown file.
pub(crate) fn note_name(id: &str) -> Option<String> {
    Some(id.rsplit('/').next()?.to_lowercase().strip_suffix(".md")?.to_owned())
}

/// Where `path` leads from the file `from`. None if that is above all its folders.
pub(crate) fn resolve(from: &str, path: &str) -> Option<String> {
    let mut parts: Vec<_> = from.split('/').collect();
    parts.pop();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
