//! One of several shares of a source, which can be extracted apart.

use xxhash_rust::xxh3::xxh3_64;

use crate::formats::Format;
use crate::formats::folder::File;
use crate::settings::RunSettings;
use crate::{Error, Result};

/// A file of records that is larger than this is divided among the shares.
const DIVIDED_FROM: u64 = 1 << 16;

#[derive(Clone, Copy)]
pub(crate) struct Share {
    number: u64,
    count: u64,
}

fn is_divided(file: &File) -> bool {
    let is_text = matches!(Format::of(&file.path), None | Some(Format::Markdown | Format::Html));
    !is_text && file.path.metadata().is_ok_and(|file| file.len() > DIVIDED_FROM)
}

impl Share {
    /// None for the whole.
    pub fn of(&RunSettings { share, shares, .. }: &RunSettings) -> Result<Option<Self>> {
        if share >= shares {
            return Err(Error::invalid(format!("there is no share {share} of {shares}"))
                .with_help("shares count from 0"));
        }
        Ok((shares > 1).then_some(Self { number: share as u64, count: shares as u64 }))
    }

    fn has(self, name: &str) -> bool {
        xxh3_64(name.as_bytes()) % self.count == self.number
    }

    pub(super) fn reads(self, file: &File) -> bool {
        self.has(&file.name) || is_divided(file)
    }

    /// Whether the document `id`, of a file that it reads, is its own.
    pub(super) fn takes(self, file: &File, id: &str) -> bool {
        if is_divided(file) { self.has(id) } else { self.has(&file.name) }
    }
}
