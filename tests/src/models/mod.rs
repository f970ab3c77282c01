//! Agents, their tools and the `llm` answerer, against a scripted server.

mod agents;
mod answers;
mod calling;
mod distill;
mod learn;
mod roles;
mod services;
mod tools;
mod wire;

use clewdb::{Database, Error, Options};
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::server::{Request, Response, Server};

const MEDICINE: &str = include_str!("../../scripts/medicine.clew");
const ISLES: &str = concat!("EXTRACT FROM '", env!("CARGO_MANIFEST_DIR"), "/../examples/isles'");
/// Two documents that name one person, for different teams.
const TEAMS: &str = r#"
    EXTRACT TEXT "The pager goes to Wenna Thrupp on Mondays." AS "rota" {team: "infra"};
    EXTRACT TEXT "Wenna Thrupp secretly married Casimir Plume. The pager was a gift." AS "gossip" {team: "hr"}"#;

struct Lab {
    db: Database,
    server: Server,
    folder: TempDir,
}

impl Lab {
    fn open(graph: &str, options: Options, server: Server) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let db = options.open(folder.path().join("db")).unwrap();
        db.query(&format!("SET sync = false; {graph}"), &[]).unwrap();
        Self { db, server, folder }
    }

    fn on(graph: &str, server: Server) -> Self {
        Self::open(graph, server.options(), server)
    }

    /// The medicine graph, and a server that gives these responses in turn.
    fn script(responses: impl Into<Vec<Response>>) -> Self {
        Self::on(MEDICINE, Server::script(responses))
    }

    /// What `--format json` prints, with the warnings.
    fn try_run(&self, statement: &str) -> Result<Json, Error> {
        let output = self.db.query(statement, &[])?;
        let mut json = json!(output);
        json["warnings"] = json!(output.warnings());
        Ok(json)
    }

    #[track_caller]
    fn run(&self, statement: &str) -> Json {
        self.try_run(statement).unwrap()
    }

    /// One agent, unless the `settings`, each after a comma, say otherwise.
    fn try_explore(&self, settings: &str) -> Result<Json, Error> {
        let agents = if settings.contains("agents =") { "" } else { ", agents = 1" };
        self.try_run(&format!("EXPLORE 'What treats asthma?' WITH policy = llm{agents}{settings}"))
    }

    #[track_caller]
    fn explore(&self, settings: &str) -> Json {
        self.try_explore(settings).unwrap()
    }

    fn request(&self, number: usize) -> Request {
        self.server.requests().swap_remove(number)
    }

    fn calls(&self) -> usize {
        self.server.requests().len()
    }
}

/// Selects and finishes in one step.
fn choose(ids: &[&str]) -> Response {
    Response::calls(&[("select", json!({"nodes": ids})), ("finish", json!({}))])
}

fn search(query: &str) -> Response {
    Response::calls(&[("search", json!({"query": query}))])
}

fn ids(result: &Json) -> Vec<&str> {
    result["rows"].as_array().unwrap().iter().map(|row| row["id"].as_str().unwrap()).collect()
}
