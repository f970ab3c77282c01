//! Brings a database of an earlier format up to date.
//!
//! The migration is laid over every view of such a database, in memory, so a reader sees the present format and writes
//! nothing. The first handle that may write stores it in one commit, so a kill leaves one format or the other.

use crate::disk::keyspace::Keyspace;
use crate::disk::{keys, values};
use crate::{Result, StoredValue, Value};

/// Adds to `keyspace` the changes that make it the present format, and says whether there were any. If so, the text
/// index must be built again from the records.
pub(crate) fn migrate(keyspace: &mut Keyspace) -> Result<bool> {
    let is_format_1 = keyspace.get(keys::FORMAT, |format| Ok(format == 1u32.to_be_bytes()))? == Some(true);
    if is_format_1 {
        keep_chunk_size(keyspace)?;
        keyspace.put(keys::FORMAT, values::FORMAT.to_be_bytes().into());
    }
    Ok(is_format_1)
}

/// Format 1 did not store defaults. Under another `chunk_size` every document would count as changed.
fn keep_chunk_size(keyspace: &mut Keyspace) -> Result<()> {
    const SETTING: &str = "chunk_size";
    let key = keys::table_row(0, "");
    let mut settings: Vec<(String, StoredValue)> =
        keyspace.get(&key, |bytes| values::decode(bytes))?.unwrap_or_default();
    if settings.iter().all(|(name, _)| name != SETTING) {
        settings.push((SETTING.to_owned(), StoredValue::from(&Value::Int(512))));
        keyspace.put(key, values::encode(&settings));
    }
    Ok(())
}
