//! Scopes: whole databases inside another's folder. They share only the root's block cache, so no read, count or
//! statistic of one can depend on another.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use crate::disk::folder::Folder;
use crate::shared::Shared;
use crate::{Error, Result, Store};

/// What file systems allow a folder's name.
const MAX_NAME_BYTES: usize = 255;

impl Store {
    /// Opens the scope with exactly these keys and values. It is empty until its first write creates it.
    pub fn scope(self: &Arc<Self>, pairs: &BTreeMap<String, String>) -> Result<Self> {
        let pair = |(key, value): (&String, &String)| format!("{}={}", escaped(key), escaped(value));
        let name = Vec::from_iter(pairs.iter().map(pair)).join(",");
        if name.len() > MAX_NAME_BYTES {
            return Err(Error::Limit(format!(
                "a scope's name may take {MAX_NAME_BYTES} bytes, where each byte but a-z, 0-9 and -_.@ takes three, \
                 and this one takes {}",
                name.len()
            )));
        }
        self.open_scope(&self.shared.folder.scopes().join(name))
    }

    /// Its scopes, each opened as the iterator reaches it.
    pub fn scopes(self: &Arc<Self>) -> Result<impl Iterator<Item = Result<Self>>> {
        let folder = self.shared.folder.scopes();
        let mut paths = Vec::new();
        match fs::read_dir(&folder) {
            Ok(entries) => {
                for entry in entries {
                    paths.push(entry?.path());
                }
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(Error::Io(format!("cannot read {}: {error}", folder.display()))),
        }
        paths.sort();
        // A file manager may have left a file of its own here.
        paths.retain(|path| path.is_dir());
        Ok(paths.into_iter().map(|path| self.open_scope(&path)))
    }

    fn open_scope(self: &Arc<Self>, path: &Path) -> Result<Self> {
        let shared = Shared::new(Folder::new(path)?, self.shared.cache.clone(), self.shared.read_only);
        Self::open_shared(shared, Some(self.clone()))
    }
}

/// Capitals are escaped too, as some file systems would take two names that differ only in case for one.
fn escaped(text: &str) -> String {
    let mut name = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_.@".contains(&byte) {
            name.push(byte.into());
        } else {
            let _ = write!(name, "%{byte:02x}");
        }
    }
    name
}
