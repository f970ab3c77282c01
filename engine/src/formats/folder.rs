//! Lists the files that a path stands for.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Place, composed};
use crate::{Code, Error, Result};

/// A file that was named, or found in a folder.
pub(crate) struct File {
    pub path: PathBuf,
    /// Its path below the folder given, with `/` between the parts; its name if it was given itself.
    pub name: String,
    /// Why it, or the folder of this name, could not be reached.
    pub fault: Option<Error>,
}

/// The files at `root` in name order, without hidden ones, those that `exclude` or a `.gitignore` in the folder
/// names, and those of the database itself.
pub(crate) fn files(root: &Path, exclude: &[String], database: &Path) -> Result<Vec<File>> {
    let below = |path: &Path| {
        let parts: Vec<_> =
            path.strip_prefix(root).unwrap_or(path).iter().map(|part| part.to_string_lossy()).collect();
        composed(&parts.join("/")).into_owned()
    };
    let metadata = root.metadata().map_err(|cause| Error::io("read", root, cause))?;
    if !metadata.is_dir() {
        let name = composed(&root.file_name().unwrap_or_default().to_string_lossy()).into_owned();
        return Ok(vec![File { path: root.to_owned(), name, fault: None }]);
    }
    let (database, excluded) = (database.canonicalize().ok(), patterns(root, exclude)?);
    let walk = ignore::WalkBuilder::new(root)
        .parents(false)
        .git_global(false)
        .require_git(false)
        .follow_links(true)
        .filter_entry(move |entry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            !excluded.matched(entry.path(), is_folder).is_ignore()
                && (!is_folder || entry.path().canonicalize().ok() != database)
        })
        .sort_by_file_name(Ord::cmp)
        .build();
    let found = walk.filter_map(|entry| match entry {
        Ok(entry) => {
            let kind = entry.file_type().filter(|kind| !kind.is_dir())?;
            let fault =
                (!kind.is_file()).then(|| Place::file(entry.path()).error("this is not a regular file"));
            Some(File { name: below(entry.path()), path: entry.into_path(), fault })
        }
        Err(cause) => {
            let path = faulty_path(&cause).unwrap_or(root).to_owned();
            let cause = cause.io_error().map_or_else(|| cause.to_string(), |cause| cause.kind().to_string());
            Some(File { name: below(&path), fault: Some(Error::io("read", &path, cause)), path })
        }
    });
    Ok(found.collect())
}

fn patterns(root: &Path, lines: &[String]) -> Result<Gitignore> {
    let mut patterns = GitignoreBuilder::new(root);
    let added = lines.iter().try_for_each(|line| patterns.add_line(None, line).map(drop));
    added.and_then(|()| patterns.build()).map_err(|cause| {
        Error::new(Code::InvalidSetting, format!("exclude has a wrong pattern: {cause}"))
            .with_help("write it as in a .gitignore, such as \"*.log\"")
    })
}

fn faulty_path(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, .. } | ignore::Error::Loop { child: path, .. } => Some(path),
        ignore::Error::WithDepth { err, .. } => faulty_path(err),
        _ => None,
    }
}
