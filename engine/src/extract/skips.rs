//! What EXTRACT passes over, and how it says so without burying its result in warnings.

use std::collections::BTreeMap;

use crate::formats::folder::File;
use crate::formats::{Place, extension};
use crate::job::Job;
use crate::{Error, Output, Properties};

/// How many of one file's skipped records are named one by one.
const NAMED_RECORDS: usize = 20;
/// Where more files than this are skipped for one reason, they share a warning.
const NAMED_FILES: usize = 10;

/// A folder that is mostly web pages is a site, whose scripts, styles and icons are no documents. A generated search
/// index would otherwise match every question.
pub(super) fn mark_assets(files: &mut [File]) {
    let is = |file: &File, extensions: &[&str]| extensions.contains(&extension(&file.path).as_str());
    let is_asset = |file: &File| is(file, &["js", "mjs", "css", "map", "svg"]);
    let pages = files.iter().filter(|file| is(file, &["html", "htm"])).count();
    if 2 * pages > files.len() {
        for file in files.iter_mut().filter(|file| is_asset(file)) {
            let fault =
                Place::file(&file.path).error("this is a script, style or icon of the folder's web pages");
            file.fault.get_or_insert(fault.with_help("name it on its own to read it"));
        }
    }
}

/// A file that gave no document.
struct SkippedFile {
    place: String,
    /// Its path below its folder.
    name: String,
    reason: String,
}

#[derive(Default)]
pub(super) struct Skips {
    files: Vec<SkippedFile>,
    /// The first faults that have a place within a file.
    records: Vec<String>,
    /// How many more of those each file has.
    unnamed: BTreeMap<String, usize>,
}

impl Skips {
    /// Notes the `nth` fault of `file`, counted from 1.
    pub fn add(&mut self, file: &File, cause: &Error, nth: usize) {
        let place = Place::file(&file.path).to_string();
        if nth > NAMED_RECORDS {
            *self.unnamed.entry(place).or_default() += 1;
            return;
        }
        let cause = cause.to_string();
        match cause.strip_prefix(&format!("{place}: ")) {
            Some(reason) if nth == 1 => {
                self.files.push(SkippedFile { place, name: file.name.clone(), reason: reason.to_owned() })
            }
            _ => self.records.push(cause),
        }
    }

    /// Warns, and lists every skipped file in `output`.
    pub fn report(self, output: Output, job: &Job) -> Output {
        let mut alike = BTreeMap::<&str, Vec<&str>>::new();
        for file in self.files.iter() {
            alike.entry(&file.reason).or_default().push(&file.name);
        }
        for SkippedFile { place, reason, .. } in &self.files {
            match &alike[reason.as_str()] {
                few if few.len() <= NAMED_FILES => job.warn(format!("skipped {place}: {reason}")),
                many => job.warn_once(format!(
                    "skipped {} files, such as {}: {reason}",
                    many.len(),
                    many[..3].join(", ")
                )),
            }
        }
        for cause in self.records.iter() {
            job.warn(format!("skipped {cause}"));
        }
        for (place, count) in self.unnamed.iter() {
            job.warn(format!("skipped {count} more records of {place}"));
        }
        let entry = |SkippedFile { place, reason, .. }| {
            Properties::from([("file".to_owned(), place.into()), ("reason".to_owned(), reason.into())])
        };
        let listed = Vec::from_iter(self.files.into_iter().map(entry));
        if listed.is_empty() { output } else { output.with("skipped_files", listed) }
    }
}
