//! Remembers which files a graph came from, so that an export does not replace one.

use std::path::Path;

use clewdb_storage::{Transaction, View};

use crate::base::stored::{IMPORTED_FILES, SOURCE_PATHS, SOURCES};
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

/// Whether a source has read the file.
fn was_extracted(view: &View, file: &Path) -> Result<bool> {
    // Each source that may have, with its path. Unless `AS` gives it a name, that is its path.
    let mut sources =
        Vec::from_iter(file.ancestors().map(|path| (path.to_string_lossy().into_owned(), path.to_owned())));
    for row in SOURCE_PATHS.scan(view, "") {
        let (source, paths) = row?;
        let above = paths.into_iter().filter(|path| file.starts_with(path));
        sources.extend(above.map(|path| (source.clone(), path.into())));
    }
    for (source, path) in sources {
        for row in SOURCES.scan(view, &format!("{source}\0")) {
            let (_, name) = row?;
            if path == file || path.join(name) == file {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
