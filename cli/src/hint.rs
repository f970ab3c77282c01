//! The one line that follows a database's first EXTRACT in a terminal.

use clewdb::{Database, Output};

const EMBEDDINGS: &str = "SET embeddings = local also finds answers that are in other words than the question; \
                          it downloads a model of 24 MB and runs it on this machine";

/// What to suggest after the statement that gave `output`.
pub fn after(database: &Database, output: &Output) -> Option<&'static str> {
    let row = output.rows().next()?;
    let added = row.get("added")?.as_i64()?;
    let chunks = row.get("chunks")?.as_i64()?;
    // A hint is not worth an error.
    let documents = database.schema().ok()?.nodes.into_iter().find(|nodes| nodes.kind == "document")?;
    let settings = database.query("SHOW SETTINGS", &[]).ok()?;
    let embeddings = settings.rows().find(|row| row["name"].as_str() == Some("embeddings"))?;
    let is_first = chunks > 0 && usize::try_from(added) == Ok(documents.count);
    (is_first && embeddings["value"].as_str() == Some("off")).then_some(EMBEDDINGS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_documents_bring_the_hint() {
        let folder = tempfile::tempdir().unwrap();
        let database = Database::open(folder.path()).unwrap();
        let hint = |statement: &str| after(&database, &database.query(statement, &[]).unwrap());
        assert_eq!(hint("PUT NODE 'a'; NODES"), None);
        assert_eq!(hint("EXTRACT TEXT 'Eels swim.' AS 'eels' WITH dry_run = true"), None);
        assert_eq!(hint("EXTRACT TEXT 'Eels swim.' AS 'eels'"), Some(EMBEDDINGS));
        assert_eq!(hint("EXTRACT TEXT 'Owls fly.' AS 'owls'"), None);
    }
}
