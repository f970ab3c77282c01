//! What can go wrong in storage. Damage is told apart from a failing disk, as the remedies differ.

use std::path::PathBuf;

use crate::NodeRef;

/// The result of a storage operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A storage failure.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The folder holds no database yet.
    #[error("there is no database at {}", .0.display())]
    Missing(PathBuf),
    /// The path holds something else.
    #[error("{} is not a Clew database", .0.display())]
    Foreign(PathBuf),
    /// A later release wrote the database.
    #[error("this database has format {found}, and this release reads formats up to {supported}")]
    TooNew {
        /// The database's format.
        found: u32,
        /// This release's format.
        supported: u32,
    },
    /// Another writer has the database.
    #[error("{0}")]
    Busy(String),
    /// The database was opened for reading.
    #[error("the database is open read-only")]
    ReadOnly,
    /// Stored bytes are not what was written.
    #[error("the database is damaged: {0}")]
    Corrupt(String),
    /// The file system failed.
    #[error("{0}")]
    Io(String),
    /// A fixed limit was reached.
    #[error("{0}")]
    Limit(String),
    /// The caller asked to stop.
    #[error("stopped on request")]
    Cancelled,
}

/// Fails with the `fault` unless the stored data `is_sound`.
pub(crate) fn ensure(is_sound: bool, fault: impl FnOnce() -> String) -> Result<()> {
    if is_sound { Ok(()) } else { Err(Error::Corrupt(fault())) }
}

/// A check that fails with [`Error::Cancelled`] once `go_on` says no.
pub(crate) fn stop_unless(mut go_on: impl FnMut() -> bool) -> impl FnMut() -> Result<()> {
    move || if go_on() { Ok(()) } else { Err(Error::Cancelled) }
}

impl Error {
    pub(crate) fn corrupt(what: impl std::fmt::Display) -> Self {
        Self::Corrupt(what.to_string())
    }

    pub(crate) fn missing_node(node: NodeRef) -> Self {
        Self::corrupt(format_args!("node {} is referred to, but not stored", node.0))
    }

    /// Adds to a failure of the file system how much room the write needs.
    pub(crate) fn needing_room(self, bytes: u64) -> Self {
        match self {
            Self::Io(cause) => {
                // RocksDB also writes a few small files of its own.
                let megabytes = (bytes + 200_000).div_ceil(1_000_000);
                Self::Io(format!("{cause}; this needs up to {megabytes} MB of free space"))
            }
            other => other,
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error.to_string())
    }
}

impl From<rocksdb::Error> for Error {
    fn from(error: rocksdb::Error) -> Self {
        match error.kind() {
            rocksdb::ErrorKind::Corruption => Self::corrupt(error),
            _ => Self::Io(error.into_string()),
        }
    }
}

/// tantivy only ever sees memory, so its failures cannot be the disk's.
impl From<tantivy::TantivyError> for Error {
    fn from(error: tantivy::TantivyError) -> Self {
        Self::Corrupt(format!("text index: {error}"))
    }
}
