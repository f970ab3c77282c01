//! Notes: the documents that were given as text, with a date. Of two that answer a question alike, the later comes first.

use clewdb_storage::{NodeRef, View};
use jiff::civil::DateTime;

use super::metadata::DATE;
use crate::Result;
use crate::base::schema;
use crate::base::stored::{SOURCES, key};
use crate::text::date;

/// The date of a note. Of two with the same, the one that was stored last is the later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct NoteDate(DateTime, NodeRef);

/// Whether any document was given as text, and so may be a note.
pub(crate) fn may_exist(view: &View) -> Result<bool> {
    Ok(SOURCES.scan(view, &key("", "")).next().transpose()?.is_some())
}

/// Whether the document `id` belongs to no file or folder.
pub(crate) fn is_given_as_text(view: &View, id: &str) -> Result<bool> {
    Ok(SOURCES.get(view, &key("", id))?.is_some())
}

/// The date of the note that `node` is, or is a chunk of. None if it is no note.
pub(crate) fn date_of(view: &View, node: NodeRef) -> Result<Option<NoteDate>> {
    let (id, _) = schema::place_of(view.head(node)?.id);
    if !is_given_as_text(view, id)? {
        return Ok(None);
    }
    let Some(note) = view.find(id)? else { return Ok(None) };
    let moment = view.node(note)?.properties.get(DATE).and_then(|date| date::moment(date.as_str()?));
    Ok(moment.map(|moment| NoteDate(moment, note)))
}
