//! Side tables: records that the layers above keep beside the graph, and commit with it.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::disk::{keys, values};
use crate::{Result, Transaction, View};

/// Rows of `T` under string keys, in key order. `T` is part of the disk format.
pub struct Table<T> {
    number: u8,
    row: PhantomData<fn() -> T>,
}

impl<T: Serialize + DeserializeOwned> Table<T> {
    /// The table that `number` stands for, for ever.
    pub const fn new(number: u8) -> Self {
        Self { number, row: PhantomData }
    }

    /// The row under `key`.
    pub fn get(&self, view: &View, key: &str) -> Result<Option<T>> {
        view.keyspace.get(&keys::table_row(self.number, key), |bytes| values::decode(bytes))
    }

    /// The rows whose keys start with `prefix`, read as the iterator goes.
    pub fn scan<'a>(
        &self,
        view: &'a View,
        prefix: &str,
    ) -> impl Iterator<Item = Result<(String, T)>> + use<'a, T> {
        let prefix = keys::table_row(self.number, prefix);
        let mut cursor = view.keyspace.cursor(&prefix, &prefix);
        let parse =
            |(key, row): (&[u8], &[u8])| Ok((keys::parse_table_row(key)?.to_owned(), values::decode(row)?));
        std::iter::from_fn(move || cursor.next().and_then(|entry| entry.map(parse).transpose()).transpose())
    }

    /// The first key that is at least `from`.
    pub fn first_key_from(&self, view: &View, from: &str) -> Result<Option<String>> {
        let table = keys::table_row(self.number, "");
        let mut cursor = view.keyspace.cursor(&table, &keys::table_row(self.number, from));
        cursor.next()?.map(|(key, _)| Ok(keys::parse_table_row(key)?.to_owned())).transpose()
    }

    /// Creates or replaces a row.
    pub fn put(&self, transaction: &mut Transaction, key: &str, row: &T) {
        transaction.view.keyspace.put(keys::table_row(self.number, key), values::encode(row));
    }

    /// Removes every row.
    pub fn clear(&self, transaction: &mut Transaction) -> Result<()> {
        let keys = self.scan(transaction.view(), "").map(|row| Ok(row?.0)).collect::<Result<Vec<_>>>()?;
        keys.iter().for_each(|key| self.delete(transaction, key));
        Ok(())
    }

    /// Removes a row, if there is one.
    pub fn delete(&self, transaction: &mut Transaction, key: &str) {
        transaction.view.keyspace.delete(keys::table_row(self.number, key));
    }
}
