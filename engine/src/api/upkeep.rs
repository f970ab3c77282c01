//! The typed methods that look after a database.

use std::path::Path;

use super::Database;
use crate::Result;

impl Database {
    /// `CHECK`: reads everything, and fails with [`Code::Corrupt`](crate::Code::Corrupt) if any parts disagree.
    pub fn check(&self) -> Result<()> {
        self.execute(&[], |execution| execution.check()).map(drop)
    }

    /// `BACKUP`: copies the latest commit to a new or an empty folder, while others go on writing.
    pub fn backup(&self, folder: impl AsRef<Path>) -> Result<()> {
        self.execute(&[], |execution| execution.backup(folder.as_ref())).map(drop)
    }

    /// `COMPACT`: gives back the space of what was deleted or replaced.
    pub fn compact(&self) -> Result<()> {
        self.execute(&[], |execution| execution.compact(&[])).map(drop)
    }
}
