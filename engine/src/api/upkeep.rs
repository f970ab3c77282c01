//! The typed methods that look after a database.

use std::path::Path;

use clewdb_query::Statement;

use super::Database;
use super::request::{Request, path};
use crate::Result;

impl Database {
    /// `CHECK`: reads everything, and fails with [`Code::Corrupt`](crate::Code::Corrupt) if any parts disagree.
    pub fn check(&self) -> Result<()> {
        Request::new(self).statement(|clauses| Statement::Check { with: clauses.with }).map(drop)
    }

    /// `BACKUP`: copies the latest commit to a new or an empty folder, while others go on writing.
    pub fn backup(&self, folder: impl AsRef<Path>) -> Result<()> {
        Request::new(self)
            .statement(|clauses| Statement::Backup { to: path(folder), with: clauses.with })
            .map(drop)
    }

    /// `COMPACT`: gives back the space of what was deleted or replaced.
    pub fn compact(&self) -> Result<()> {
        Request::new(self).statement(|clauses| Statement::Compact { with: clauses.with }).map(drop)
    }
}
