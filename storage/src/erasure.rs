//! Erasing deleted data from the files.
//!
//! A deletion only hides data: RocksDB's older files, the text index and the vectors hold it until they are rewritten.
//! That costs as much as the database is large, so a transaction only stores a request, which a process that has written
//! carries out once, as it closes. After a kill the request is still there for the next writer.

use crate::{Result, Store, Table, Transaction, View};

/// One row: the number of commits before the latest request.
const REQUEST: Table<u64> = Table::new(255);

impl Transaction {
    /// Asks that what has been deleted, up to this commit, be erased from the files too.
    pub fn request_erasure(&mut self) {
        let commits = self.view.commits();
        REQUEST.put(self, "", &commits);
    }
}

impl View {
    pub(crate) fn erasure_request(&self) -> Result<Option<u64>> {
        REQUEST.get(self, "")
    }
}

impl Store {
    /// Carries out a request for erasure, if there is one.
    pub(crate) fn erase(&self) -> Result<()> {
        if Self::is_at(self.path()) && self.view()?.erasure_request()?.is_some() {
            self.compact(|| true)?;
        }
        Ok(())
    }

    /// Removes `request`, unless another has been made since.
    pub(crate) fn clear_erasure_request(&self, request: u64) -> Result<()> {
        let mut transaction = self.begin()?;
        if transaction.view().erasure_request()? == Some(request) {
            REQUEST.delete(&mut transaction, "");
        }
        transaction.commit()
    }
}
