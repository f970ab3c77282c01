//! The statements that read and write files, run on small files as users save them.

mod documents;
mod eval;
mod experiments;
mod export;
mod extract;
mod forget;
mod import;
mod layouts;
mod limits;
mod links;
mod lossless;
mod model;
mod ontologies;
mod readers;
mod structure;
mod tune;

use clewdb::{Database, Edge, Error, Node, Output};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A database beside some files. In a statement, `%/` stands for their folder.
struct Desk {
    db: Database,
    folder: TempDir,
}

impl Desk {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let desk = Self { db: Database::open(folder.path().join("db")).unwrap(), folder };
        files.iter().for_each(|(name, content)| desk.write(name, content));
        desk
    }

    /// The same, with the model that `server` serves.
    fn reaching(self, server: &crate::server::Server) -> Self {
        let Self { db, folder } = self;
        drop(db);
        Self { db: server.options().open(folder.path().join("db")).unwrap(), folder }
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn attempt(&self, statements: &str) -> Result<Output, Error> {
        self.db.query(&statements.replace("%/", &format!("{}/", self.folder.path().display())), &[])
    }

    #[track_caller]
    fn run(&self, statements: &str) -> Output {
        self.attempt(statements).unwrap()
    }

    #[track_caller]
    fn rows(&self, statements: &str) -> Value {
        json!(self.run(statements))["rows"].take()
    }

    #[track_caller]
    fn column(&self, statements: &str, name: &str) -> Value {
        self.run(statements).rows().map(|row| json!(row[name])).collect()
    }

    /// Asserts that the statements fail with a message that holds each of `parts`.
    #[track_caller]
    fn fails(&self, statements: &str, parts: &[&str]) {
        assert_mentions(&self.attempt(statements).unwrap_err().to_string(), parts);
    }

    /// The whole graph, in an order that does not depend on its history.
    fn graph(&self) -> (Vec<Node>, Vec<Edge>) {
        let ids = self.db.nodes().run().unwrap();
        let mut nodes: Vec<Node> = ids.iter().map(|hit| self.db.node(&hit.id).unwrap().unwrap()).collect();
        nodes.sort_by_key(|node| node.id.clone());
        let mut edges = self.db.edges().run().unwrap();
        edges.sort_by_key(|edge| [&edge.source, &edge.kind, &edge.target].map(String::clone));
        (nodes, edges)
    }
}

#[track_caller]
fn assert_mentions(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is missing from: {text}"));
}
