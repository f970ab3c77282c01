//! Everything that the engine keeps beside the graph. The table numbers and row types are part of the disk format.

use clewdb_storage::{StoredValue, Table};

/// What `SET` stored, by setting.
pub(crate) const SETTINGS: Table<Vec<(String, StoredValue)>> = Table::new(0);

/// The one row of [`SETTINGS`]: every statement reads them, and one lookup is cheaper than a scan.
pub(crate) const SETTINGS_ROW: &str = "";

/// The name of the file that each document came from, by its source, a NUL and its id.
pub(crate) const SOURCES: Table<String> = Table::new(8);
