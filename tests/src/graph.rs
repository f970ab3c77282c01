//! A database in a temporary folder, for the tests that ask questions.

use clewdb::Database;
use tempfile::TempDir;

pub const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples");

pub struct Graph {
    pub db: Database,
    _folder: TempDir,
}

impl Graph {
    /// In the statements, `$isles` is the folder of example documents.
    pub fn new(statements: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let db = Database::open(folder.path().join("db")).unwrap();
        db.query(statements, &[("isles", format!("{EXAMPLES}/isles").into())]).unwrap();
        Self { db, _folder: folder }
    }
}
