//! The tools for an agent that runs outside Clew. `clew --mcp` serves exactly these.

use super::Database;
use crate::Result;
use crate::models::{ToolCall, ToolSpec};
use crate::tools::Offer;

impl Database {
    /// The tools that [`Self::call_tool`] runs: `schema`, `search`, `neighbors`, `read`, `query`, `explore` and `ask`.
    pub fn tools() -> Vec<ToolSpec> {
        Offer::for_clients().specs()
    }

    /// Runs a call as a model makes it, with `arguments` as the text of a JSON object, and gives the text to show the
    /// model. The error of a wrong call is written for the model too. No tool writes or touches a file, and each
    /// stays within the settings `tool_time_limit` and `tool_tokens`.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let db = clewdb::Database::open(folder.path())?;
    /// db.query(r#"PUT NODE "d1" TYPE drug {name: "Salbutamol"}"#, &[])?;
    /// let found = db.call_tool("search", r#"{"query": "salbutamol"}"#)?;
    /// assert!(found.ends_with(r#"id="d1" type=drug name="Salbutamol""#));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn call_tool(&self, name: &str, arguments: &str) -> Result<String> {
        let arguments = ToolCall::new(None, name, &arguments.into()).arguments;
        Ok(self.execute(&[], |execution| execution.call_tool(name, &arguments))?.0)
    }
}
