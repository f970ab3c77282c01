//! Remembers which files a graph came from, so that an export does not replace one.

use std::path::Path;

use clewdb_storage::{Transaction, View};

use crate::base::stored::{IMPORTED_FILES, SOURCES};
use crate::{Code, Error, Result};

/// Notes that these files are being imported.
pub(super) fn record<'a>(transaction: &mut Transaction, paths: impl Iterator<Item = &'a Path>) {
    for path in paths.filter(|path| path.is_file()) {
        if let Ok(path) = path.canonicalize() {
            IMPORTED_FILES.put(transaction, &path.to_string_lossy(), &());
        }
    }
}

/// Fails if there is a file at `path`, and the graph was imported or extracted from there.
pub(crate) fn refuse_to_replace(view: &View, path: &Path) -> Result<()> {
    let Ok(full) = path.canonicalize() else { return Ok(()) };
    if IMPORTED_FILES.get(view, &full.to_string_lossy())?.is_none() && !was_extracted(view, &full)? {
        return Ok(());
    }
    Err(Error::new(Code::Conflict, format!("{} is a file that this database was read from", path.display()))
        .with_help("export to another name, or delete the file first"))
}

/// Whether a source that is known by its path has read the file.
fn was_extracted(view: &View, file: &Path) -> Result<bool> {
    for source in file.ancestors() {
        for row in SOURCES.scan(view, &format!("{}\0", source.to_string_lossy())) {
            let (_, name) = row?;
            if source == file || source.join(name) == file {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
