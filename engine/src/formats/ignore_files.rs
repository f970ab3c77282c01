//! Applies the ignore files of a folder. The walker would do so itself, but it waits for ever on one that is a pipe.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// The first that has a matching pattern decides, and among those of one name the nearest.
const NAMES: [&str; 3] = [".ignore", ".gitignore", ".git/info/exclude"];

#[derive(Default)]
pub(super) struct IgnoreFiles {
    by_folder: HashMap<PathBuf, [Gitignore; 3]>,
    /// The ignore files that are no regular files, and were not read.
    pub irregular: Vec<PathBuf>,
}

impl IgnoreFiles {
    /// What the files from `root` down to the folder of `path` say of it.
    pub fn matched(&mut self, root: &Path, path: &Path, is_folder: bool) -> Match<()> {
        let folders: Vec<&Path> =
            path.ancestors().skip(1).take_while(|folder| folder.starts_with(root)).collect();
        for &folder in &folders {
            if !self.by_folder.contains_key(folder) {
                let patterns = NAMES.map(|name| self.read(folder, name));
                self.by_folder.insert(folder.to_owned(), patterns);
            }
        }
        for kind in 0..NAMES.len() {
            for &folder in &folders {
                let verdict = self.by_folder[folder][kind].matched(path, is_folder);
                if !verdict.is_none() {
                    return verdict.map(drop);
                }
            }
        }
        Match::None
    }

    fn read(&mut self, folder: &Path, name: &str) -> Gitignore {
        let path = folder.join(name);
        let mut patterns = GitignoreBuilder::new(folder);
        if path.is_file() {
            // As in Git, a line that is no pattern matches nothing, and the others hold.
            patterns.add(&path);
        } else if path.exists() && !path.is_dir() {
            self.irregular.push(path);
        }
        patterns.build().unwrap_or_else(|_| Gitignore::empty())
    }
}
