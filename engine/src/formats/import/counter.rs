//! Counts the rows of an import, and decides what becomes of a bad one.

use crate::job::Job;
use crate::{Code, Error, Result};

/// How many skipped rows are named one by one.
const NAMED_SKIPS: u64 = 100;
const ROWS_BETWEEN_REPORTS: u64 = 4096;

pub(super) struct RowCounter<'a> {
    job: &'a Job,
    skips_bad_rows: bool,
    rows: u64,
    pub skipped: u64,
}

impl<'a> RowCounter<'a> {
    pub fn new(job: &'a Job, skips_bad_rows: bool) -> Self {
        Self { job, skips_bad_rows, rows: 0, skipped: 0 }
    }

    /// Counts a row. Fails if the statement should stop.
    pub fn count(&mut self) -> Result<()> {
        self.rows += 1;
        if self.rows.is_multiple_of(ROWS_BETWEEN_REPORTS) {
            self.job.progress("reading", self.rows, None)?;
        }
        Ok(())
    }

    /// Passes over a bad row if the user allows that. Any other failure stops the import.
    pub fn skip(&mut self, fault: Error) -> Result<()> {
        if !matches!(fault.code(), Code::BadInput | Code::UnknownNode) {
            return Err(fault);
        }
        if !self.skips_bad_rows {
            let own_help = fault.help().map(|help| format!("{help}; ")).unwrap_or_default();
            return Err(fault.with_help(format!(
                "{own_help}nothing was imported, and WITH bad_rows = \"skip\" passes over such rows"
            )));
        }
        self.skipped += 1;
        if self.skipped <= NAMED_SKIPS {
            self.job.warn(format!("skipped {}", fault.message()));
        }
        Ok(())
    }

    pub fn warn_of_unnamed_skips(&self) {
        if self.skipped > NAMED_SKIPS {
            self.job.warn(format!("skipped {} more rows", self.skipped - NAMED_SKIPS));
        }
    }
}
