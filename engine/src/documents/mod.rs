//! A document: what a reader gives, what is kept as the source of truth, and what a graph is built from.

pub(crate) mod links;
pub(crate) mod metadata;
pub(crate) mod notes;
pub(crate) mod places;
mod rows;
pub(crate) mod sections;
pub(crate) mod status;

use std::collections::BTreeSet;

use clewdb_storage::Properties;

use self::links::Link;
pub(crate) use self::rows::{Stored, aliases_of_sources, all_stored, find, put, set_source, stored, text_of};
use crate::text::outline::Layout;

/// The version of the rules for reading, chunking and finding names. It goes up when a document would get another
/// graph, and EXTRACT then reads it again.
pub(crate) const RULES_VERSION: u32 = 1;

/// One file, or one record of a file.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Document {
    /// The id of its node, with the source's name in front where the source has one.
    pub id: String,
    /// The name given with `AS`, else the full path of the file or folder. Empty for `EXTRACT TEXT`.
    pub source: String,
    pub title: Option<String>,
    /// The text that chunks' byte ranges point into.
    pub text: String,
    /// Passed on to its node and to those of its chunks.
    pub properties: Properties,
    pub links: BTreeSet<Link>,
    pub layout: Layout,
}

impl Document {
    /// What a document is known by when its id changes.
    pub fn text_hash(&self) -> u128 {
        xxhash_rust::xxh3::xxh3_128(self.text.as_bytes())
    }
}
