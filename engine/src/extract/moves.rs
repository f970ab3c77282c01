//! Recognises a new path as a source that has moved there.

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use clewdb_storage::{StoredValue, Transaction, View, digest};
use foldhash::{HashMap, HashSet};

use super::forgotten::Forgotten;
use super::load::{Loaded, Loader};
use super::media;
use super::source_options::{SourceOptions, StatementSettings};
use super::sources;
use crate::Result;
use crate::base::stored::LAST_READS;
use crate::base::stored::SOURCE_OPTIONS;
use crate::documents;
use crate::formats::folder::File;
use crate::job::Job;

/// Looks among the sources whose paths are gone, for one statement.
pub(super) struct MoveFinder<'a> {
    statement: StatementSettings<'a>,
    job: &'a Job,
    /// The sources whose paths are gone, listed on first use. A source that is found again leaves the list.
    missing: Option<Vec<String>>,
    /// The hashes of a file's texts, by its path and the hash of the options that it was read with.
    texts: HashMap<(PathBuf, u64), HashSet<u128>>,
}

impl<'a> MoveFinder<'a> {
    pub fn new(statement: StatementSettings<'a>, job: &'a Job) -> Self {
        Self { statement, job, missing: None, texts: HashMap::default() }
    }

    /// The source that was at another path, and is now at the full path `new`.
    ///
    /// Half of its documents must be there with the same text. Less would take an unrelated folder for one on a drive
    /// that is not mounted, and remove that one's documents.
    pub fn former_source(&mut self, view: &View, new: &Path) -> Result<Option<String>> {
        let mut missing = self.missing.take().map_or_else(|| missing_sources(view), Ok)?;
        let is_folder = new.is_dir();
        let mut found = None;
        for (place, source) in missing.iter().enumerate() {
            let old = Path::new(source);
            // A single file is looked for under its name elsewhere, or under another name in its folder.
            let is_near = is_folder || old.file_name() == new.file_name() || old.parent() == new.parent();
            if is_near && self.is_at(view, source, new)? {
                found = Some(place);
                break;
            }
        }
        let former = found.map(|place| missing.remove(place));
        self.missing = Some(missing);
        Ok(former)
    }

    fn is_at(&mut self, view: &View, source: &str, path: &Path) -> Result<bool> {
        let documents = sources::documents(view, source)?;
        let is_file = path.is_file();
        if is_file != documents.iter().all(|(_, file)| Path::new(source).ends_with(file)) {
            return Ok(false);
        }
        let options = SourceOptions::load(view, source)?.unwrap_or_default();
        let loader = Loader::new(&options.settings(self.statement)?)?;
        let options = digest(&StoredValue::from(&options.recalled(self.statement).into()));
        let mut found = 0;
        for (id, name) in &documents {
            let path = if is_file { path.to_owned() } else { path.join(name) };
            let is_there = if media::is_media(&path) {
                // Only a model could tell what an image says.
                path.is_file() && path.ends_with(name)
            } else {
                let texts = match self.texts.entry((path.clone(), options)) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(unread) => {
                        let file = File { path, name: name.clone(), is_named: is_file, fault: None };
                        unread.insert(text_hashes(&file, &loader, self.job)?)
                    }
                };
                !texts.is_empty()
                    && documents::stored(view, id)?
                        .is_some_and(|stored| texts.contains(&stored.document.text_hash()))
            };
            found += usize::from(is_there);
            if 2 * found >= documents.len() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The sources whose paths are gone, or have become links.
fn missing_sources(view: &View) -> Result<Vec<String>> {
    let mut names = sources::all(view)?;
    names.retain(|name| {
        let path = Path::new(name);
        path.is_absolute()
            && (path.try_exists().is_ok_and(|exists| !exists) || sources::of_path(path) != *name)
    });
    Ok(names)
}

fn text_hashes(file: &File, loader: &Loader, job: &Job) -> Result<HashSet<u128>> {
    let mut hashes = HashSet::default();
    if file.path.is_file() {
        loader.read(file, None, job, &mut |loaded| {
            if let Loaded::Document(document, _) | Loaded::Paragraph(document, _) = loaded {
                hashes.insert(document.text_hash());
            }
            job.check()
        })?;
    }
    Ok(hashes)
}

/// Files all that the source `old` has under the name `new`.
pub(super) fn rename_source(tx: &mut Transaction, old: &str, new: &str) -> Result<()> {
    for (id, file) in sources::documents(tx.view(), old)? {
        sources::delete(tx, old, &id);
        sources::put(tx, new, &id, &file);
        documents::set_source(tx, &id, new)?;
    }
    SourceOptions::load(tx.view(), old)?.unwrap_or_default().save(tx, new)?;
    SOURCE_OPTIONS.delete(tx, old);
    LAST_READS.delete(tx, old);
    Forgotten::take(tx, old)?.save(tx, new);
    Ok(())
}
