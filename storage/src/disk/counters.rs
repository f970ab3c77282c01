//! Small tables of counts that a view keeps in memory, because nearly every read asks whether one is zero.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::keyspace::Keyspace;
use super::values;
use crate::{Error, Result};

/// The counts under one tag. A count of zero has no key.
#[derive(Clone)]
pub(crate) struct Counters<K> {
    counts: Arc<BTreeMap<K, u64>>,
}

impl<K: Copy + Ord> Counters<K> {
    pub fn load(keyspace: &Keyspace, tag: u8, parse: fn(&[u8]) -> Result<K>) -> Result<Self> {
        let mut counts = BTreeMap::new();
        let mut cursor = keyspace.cursor(&[tag], &[tag]);
        while let Some((key, count)) = cursor.next()? {
            counts.insert(parse(key)?, values::decode(count)?);
        }
        Ok(Self { counts: Arc::new(counts) })
    }

    pub fn all(&self) -> &BTreeMap<K, u64> {
        &self.counts
    }

    /// Adds `change` to the count of `counted`, which is stored under `key`.
    pub fn add(&mut self, counted: K, change: i64, key: &[u8], keyspace: &mut Keyspace) -> Result<()> {
        if change == 0 {
            return Ok(());
        }
        let counts = Arc::make_mut(&mut self.counts);
        let before = counts.remove(&counted).unwrap_or(0);
        let count = before.checked_add_signed(change).ok_or_else(|| Error::corrupt("a count is too low"))?;
        if count == 0 {
            keyspace.delete(key);
        } else {
            keyspace.put(key, values::encode(&count));
            counts.insert(counted, count);
        }
        Ok(())
    }
}
