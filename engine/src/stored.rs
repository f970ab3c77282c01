//! Everything that the engine keeps beside the graph. The table numbers and row types are part of the disk format.

use clewdb_storage::{StoredValue, Table};

use crate::tune::holdout::Holdout;
use crate::tune::ledger::{Entry, Plan};

/// What `SET` stored, by setting.
pub(crate) const SETTINGS: Table<Vec<(String, StoredValue)>> = Table::new(0);

/// The one row of [`SETTINGS`]: every statement reads them, and one lookup is cheaper than a scan.
pub(crate) const SETTINGS_ROW: &str = "";

/// The name of the file that each document came from, by its source, a NUL and its id.
pub(crate) const SOURCES: Table<String> = Table::new(8);

/// A model's replies, by the hash of the model's name and the request.
pub(crate) const REPLIES: Table<crate::models::cache::ReplyRow> = Table::new(20);

/// The hashes of the replies that may quote a document, by its id, a NUL and the hash.
pub(crate) const DOCUMENT_REPLIES: Table<String> = Table::new(21);

/// The same pairs, by the hash and then the document's id.
pub(crate) const REPLY_DOCUMENTS: Table<()> = Table::new(22);

/// The type and description that a chunk gives an entity, by the entity's key, a NUL and the chunk's id.
pub(crate) const DETAILS: Table<(String, String)> = Table::new(23);

/// By the name of a study.
pub(crate) const STUDIES: Table<Plan> = Table::new(50);

/// By the name of a study, a NUL and the trial's number in ten digits.
pub(crate) const TRIALS: Table<Entry> = Table::new(51);

/// By the name of a study.
pub(crate) const HOLDOUTS: Table<Holdout> = Table::new(52);

/// The settings behind the fingerprint that a document's row has, by that fingerprint in hexadecimal.
pub(crate) const ORIGINS: Table<Vec<(String, StoredValue)>> = Table::new(53);
