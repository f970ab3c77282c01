//! Lists the files that a path stands for.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use clewdb_storage::Store;
use foldhash::HashSet;
use ignore::DirEntry;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Place;
use super::ignore_files::IgnoreFiles;
use crate::job::Job;
use crate::settings::FileSettings;
use crate::text::unicode::composed;
use crate::{Code, Error, Result};

/// The names that keys and passwords are kept under, as lines of a `.gitignore`.
const SECRET_FILES: &str = include_str!("secret_files.txt");

/// A file that was named, or found in a folder.
#[derive(Clone)]
pub(crate) struct File {
    pub path: PathBuf,
    /// Its path below the folder given, with `/` between the parts; its name if it was given itself.
    pub name: String,
    /// Whether it was given itself.
    pub is_named: bool,
    /// Why it, or the folder of this name, is not read.
    pub fault: Option<Error>,
}

/// What a path holds.
#[derive(Default)]
pub(crate) struct Listing {
    /// In name order. Those with a fault could not be reached.
    pub files: Vec<File>,
    /// What is not safe to read, each with the reason as its fault.
    pub left_out: Vec<File>,
}

/// The files of [`list`], with a warning for each that is left out.
pub(crate) fn files(root: &Path, settings: &FileSettings, database: &Path, job: &Job) -> Result<Vec<File>> {
    let Listing { files, left_out } = list(root, settings, database, job)?;
    for reason in left_out.into_iter().filter_map(|file| file.fault) {
        job.warn(format!("skipped {reason}"));
    }
    Ok(files)
}

/// The file `root`, or those below that folder. Hidden files, the database and what `exclude` names are passed over
/// in silence, and what an ignore file in the folder names with a warning.
pub(crate) fn list(root: &Path, settings: &FileSettings, database: &Path, job: &Job) -> Result<Listing> {
    let unreadable = |cause| Error::io("read", root, cause);
    if !root.metadata().map_err(unreadable)?.is_dir() {
        let name = composed(&root.file_name().unwrap_or_default().to_string_lossy()).into_owned();
        let file = File { path: root.to_owned(), name, is_named: true, fault: None };
        return Ok(Listing { files: vec![file], left_out: Vec::new() });
    }
    let secret_files = if settings.read_secrets { "" } else { SECRET_FILES };
    let walk = Arc::new(Walk {
        root: root.to_owned(),
        real_root: root.canonicalize().map_err(unreadable)?,
        database: database.canonicalize().ok(),
        excluded: patterns(root, settings.exclude.iter().map(String::as_str), false)?,
        secret: patterns(root, secret_files.lines(), true)?,
        follows_links: settings.follow_links,
        state: Mutex::default(),
    });
    let filter = walk.clone();
    let entries = ignore::WalkBuilder::new(root)
        .standard_filters(false)
        .follow_links(true)
        .filter_entry(move |entry| filter.admits(entry))
        .sort_by_file_name(Ord::cmp)
        .build();
    let mut files = Vec::new();
    for entry in entries {
        job.check()?;
        match entry {
            Ok(entry) if is_folder(&entry) => {}
            Ok(entry) => {
                let mut fault = None;
                if !entry.file_type().is_some_and(|kind| kind.is_file()) {
                    fault = Some(Place::file(entry.path()).error("this is not a regular file"));
                }
                files.push(walk.file(entry.path(), fault));
            }
            Err(cause) => {
                let path = faulty_path(&cause).unwrap_or(root);
                let cause =
                    cause.io_error().map_or_else(|| cause.to_string(), |cause| cause.kind().to_string());
                files.push(walk.file(path, Some(Error::io("read", path, cause))));
            }
        }
    }
    refuse_namesakes(&mut files);
    let state = std::mem::take(&mut *walk.state.lock().unwrap_or_else(PoisonError::into_inner));
    for path in &state.ignore_files.irregular {
        job.warn(format!("passed over {}, which is not a regular file", path.display()));
    }
    warn_of_ignored(root, state.ignored, job);
    let mut listing = Listing { files, left_out: state.left_out };
    if state.has_links && !walk.follows_links {
        walk.leave_out_links_to_unlisted_files(&mut listing);
    }
    Ok(listing)
}

/// Two names may differ only in how an accent is written, or in bytes that are not UTF-8. The first file is read.
fn refuse_namesakes(files: &mut [File]) {
    let mut names = HashSet::default();
    for file in files.iter_mut().filter(|file| !names.insert(file.name.clone())) {
        let fault = Place::file(&file.path).error("the name of another file reads the same");
        file.fault.get_or_insert(fault.with_help("rename one of them"));
    }
}

struct Walk {
    root: PathBuf,
    /// The same folder, with links resolved.
    real_root: PathBuf,
    database: Option<PathBuf>,
    excluded: Gitignore,
    secret: Gitignore,
    follows_links: bool,
    state: Mutex<WalkState>,
}

#[derive(Default)]
struct WalkState {
    ignore_files: IgnoreFiles,
    /// The names of what they leave out.
    ignored: Vec<String>,
    left_out: Vec<File>,
    has_links: bool,
}

impl Walk {
    fn below<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    fn file(&self, path: &Path, fault: Option<Error>) -> File {
        let parts: Vec<_> = self.below(path).iter().map(|part| part.to_string_lossy()).collect();
        File { path: path.to_owned(), name: composed(&parts.join("/")).into_owned(), is_named: false, fault }
    }

    fn admits(&self, entry: &DirEntry) -> bool {
        let path = entry.path();
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let is_own_database = is_folder(entry) && path.canonicalize().ok() == self.database;
        if is_own_database || self.excluded.matched(path, is_folder(entry)).is_ignore() {
            return false;
        }
        let verdict = state.ignore_files.matched(&self.root, path, is_folder(entry));
        if entry.file_name().as_encoded_bytes().starts_with(b".") && !verdict.is_whitelist() {
            return false;
        }
        if verdict.is_ignore() {
            state.ignored.push(self.file(path, None).name);
            return false;
        }
        state.has_links |= entry.path_is_symlink();
        let Some(reason) = self.reason_to_leave_out(entry) else { return true };
        state.left_out.push(self.file(path, Some(reason)));
        false
    }

    fn reason_to_leave_out(&self, entry: &DirEntry) -> Option<Error> {
        let path = entry.path();
        let place = Place::file(path);
        let leads_out = || !path.canonicalize().is_ok_and(|target| target.starts_with(&self.real_root));
        if entry.path_is_symlink() && !self.follows_links && leads_out() {
            Some(place.error("this link leads out of the folder").with_help(TO_FOLLOW))
        } else if is_folder(entry) {
            Store::is_at(path).then(|| place.error("this is a Clew database"))
        } else if self.secret.matched(path, false).is_ignore() {
            let error = place.error("a file of this name holds keys or passwords");
            Some(error.with_help("to read it, name it on its own, or add WITH read_secrets = true"))
        } else if is_backup(path) {
            Some(
                place
                    .error("this is an editor's backup or lock file")
                    .with_help("to read it, name it on its own"),
            )
        } else {
            None
        }
    }

    /// A link inside the folder must not be a way round the rules that left its target out.
    fn leave_out_links_to_unlisted_files(&self, listing: &mut Listing) {
        let listed: HashSet<PathBuf> =
            listing.files.iter().map(|file| self.real_root.join(self.below(&file.path))).collect();
        let is_unlisted = |file: &mut File| {
            file.fault.is_none() && file.path.canonicalize().is_ok_and(|target| !listed.contains(&target))
        };
        for file in listing.files.extract_if(.., is_unlisted) {
            let reason =
                Place::file(&file.path).error("this link leads to a file that is hidden or left out");
            listing.left_out.push(File { fault: Some(reason.with_help(TO_FOLLOW)), ..file });
        }
    }
}

fn warn_of_ignored(root: &Path, mut ignored: Vec<String>, job: &Job) {
    if ignored.is_empty() {
        return;
    }
    ignored.sort();
    let mut names = ignored[..ignored.len().min(3)].join(", ");
    if ignored.len() > 3 {
        names += &format!(" and {} more", ignored.len() - 3);
    }
    job.warn(format!("left out of {}, as a .gitignore or .ignore there says: {names}", root.display()));
}

const TO_FOLLOW: &str = "to read it, name it on its own, or add WITH follow_links = true";

/// As Emacs, Vim and Office leave them beside a file.
fn is_backup(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with('~') || name.starts_with("~$") || name.starts_with('#') && name.ends_with('#')
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

fn patterns<'a>(root: &Path, mut lines: impl Iterator<Item = &'a str>, any_case: bool) -> Result<Gitignore> {
    let mut patterns = GitignoreBuilder::new(root);
    let built = patterns
        .case_insensitive(any_case)
        .and_then(|patterns| lines.try_for_each(|line| patterns.add_line(None, line).map(drop)));
    built.and_then(|()| patterns.build()).map_err(|cause| {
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
