//! EXTRACT with a model, against a scripted server.

mod cost;
mod facts;
mod media;
mod paid;
mod stages;

use serde_json::{Value as Json, json};

use super::{Desk, assert_mentions};
use crate::server::{Request, Response, Server};

const EXTRACT: &str = "EXTRACT FROM '%/docs' WITH extractor = llm";
const DOCS: [(&str, &str); 3] = [
    ("docs/a.txt", "Ada built Mill."),
    ("docs/b.txt", "Bram sold Mill."),
    ("docs/c.txt", "Cleo painted Quay."),
];

/// The last line of the passage in a request.
fn passage(request: &Request) -> &str {
    request.texts("user")[0].split("\n</passage>").next().unwrap().lines().last().unwrap()
}

/// Reads a passage of three words as a person, a relation and a place.
fn graph_of(request: &Request) -> Json {
    let words: Vec<_> = passage(request).trim_end_matches('.').split(' ').collect();
    json!({
        "entities": [
            {"name": words[0], "type": "Person", "description": ""},
            {"name": words[2], "type": "Place", "description": format!("{} {} it.", words[0], words[1])},
        ],
        "relations": [{"source": words[0], "relation": words[1], "target": words[2]}],
    })
}

fn reader() -> Server {
    Server::new(|request| Response::text(graph_of(request)))
}

impl Desk {
    fn served(server: &Server, files: &[(&str, &str)]) -> Self {
        Self::with(files).reopened(server.options())
    }

    fn reopened(self, options: clewdb::Options) -> Self {
        drop(self.db);
        Self { db: options.open(self.folder.path().join("db")).unwrap(), folder: self.folder }
    }
}
