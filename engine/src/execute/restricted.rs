//! The statements that a restricted handle may run. The binder checks its settings, and storage refuses its writes
//! if the database is open for reading only.

use clewdb_query::Statement;

use super::Execution;
use crate::{Code, Error, Result};

/// The name of `statement`, if it reads or writes files. The step `EXPORT` is refused where it opens its file.
fn uses_files(statement: &Statement) -> Option<&'static str> {
    use Statement::*;
    // There is no catch-all arm, so that each new statement must be placed here.
    match statement {
        Import { .. } => Some("IMPORT"),
        Export { .. } => Some("EXPORT"),
        Extract { .. } => Some("EXTRACT FROM"),
        Eval { .. } => Some("EVAL"),
        Compare { .. } => Some("COMPARE"),
        Tune(_) => Some("TUNE"),
        // A study's settings may name files and models.
        Apply { .. } => Some("APPLY"),
        Distill { .. } => Some("DISTILL"),
        Learn { .. } => Some("LEARN"),
        Backup { .. } => Some("BACKUP"),
        Listing { source, .. } => uses_files(source),
        Pipeline(_) | Explain(_) | Ask { .. } | Schema | Show(_) | Check { .. } => None,
        PutNode { .. } | PutEdge { .. } | DeleteNodes { .. } | DeleteEdge(_) | DeleteStudy(_) => None,
        ExtractText { .. } | ExtractDocuments { .. } | Compact { .. } => None,
        Forget { .. } | ForgetMatching { .. } | ForgetSource { .. } => None,
        Begin | Commit | Rollback | Set(_) | Reset(_) | Index(_) => None,
    }
}

impl Execution<'_> {
    pub(super) fn check_restricted(&self, statement: &Statement) -> Result<()> {
        match uses_files(statement) {
            Some(name) => self.may_use_files(name),
            None => Ok(()),
        }
    }

    /// Fails on a restricted handle. `what` is the statement or step that needs a file.
    pub(super) fn may_use_files(&self, what: &str) -> Result<()> {
        if !self.binder.is_restricted {
            return Ok(());
        }
        Err(Error::new(Code::Forbidden, format!("a request may not run {what}, which uses files"))
            .with_help("run it with the clew command, on the database's machine"))
    }
}
