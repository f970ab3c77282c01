//! A memory: notes that a program or an agent writes, and a folder that is kept in step.

use super::Database;
use crate::models::{ToolCall, ToolSpec};
use crate::tools::Offer;
use crate::{Note, Output, Result, WatchedFolder};

impl Database {
    /// Commits a note as a document with a date, and gives its id and any warnings. [`Self::forget`] removes it.
    ///
    /// ```
    /// use clewdb::Note;
    /// # let folder = tempfile::tempdir()?;
    /// # let db = clewdb::Database::open(folder.path())?;
    /// db.remember(Note { date: Some("2023-05-02".into()), ..Note::new("Ann lives in Skerrow.") })?;
    /// let (id, _) = db.remember(Note::new("Ann lives in Port Fennick."))?;
    /// assert_eq!(db.ask("Where does Ann live?").run()?.evidence[0].document, Some(id));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn remember(&self, note: Note) -> Result<(String, Vec<String>)> {
        self.execute(&[], |execution| Ok(execution.remember(note)?.id))
    }

    /// The tools that [`Self::call_memory_tool`] runs: those of [`Self::tools`], and then `remember` and `forget`.
    pub fn memory_tools() -> Vec<ToolSpec> {
        Offer::for_memory().specs()
    }

    /// Like [`Self::call_tool`], for an agent that may write and forget notes.
    pub fn call_memory_tool(&self, name: &str, arguments: &str) -> Result<String> {
        let arguments = ToolCall::new(None, name, &arguments.into()).arguments;
        Ok(self.execute(&[], |execution| execution.call_memory_tool(name, &arguments))?.0)
    }

    /// `EXTRACT FROM` the folder, reading only the files that have changed since the last call.
    pub fn catch_up(&self, folder: &mut WatchedFolder) -> Result<Output> {
        let (mut output, warnings) = self.execute(&[], |execution| execution.catch_up(folder))?;
        output.warnings.extend(warnings);
        Ok(output)
    }
}
