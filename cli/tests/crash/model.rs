//! What a database must hold after a run of statements, and statements of every kind that writes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use clewdb::Database;
use fastrand::Rng;

/// Every node and sentence holds this word, so one search reads the index, the records and the edges of one commit.
const LOOK: &str = "SEARCH 'every' LIMIT 1000000 | RETURN id, type, name, text, degree, document";
const NODES: u32 = 400;
const DOCUMENTS: u32 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Write,
    Transaction,
    /// A transaction so large that it folds the text index, and at times merges segments.
    Fold,
    Import,
    Extract,
    /// Of a study whose chunk size is not the present one, so that every document is rebuilt.
    Apply,
    Compact,
}

impl Kind {
    pub const ALL: [Self; 7] =
        [Self::Write, Self::Transaction, Self::Fold, Self::Import, Self::Extract, Self::Apply, Self::Compact];
}

/// One commit, as a reader sees it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Picture {
    /// By id: name, text and degree.
    nodes: BTreeMap<String, (String, String, i64)>,
    /// By document, the texts of its chunks.
    documents: BTreeMap<String, BTreeSet<String>>,
}

impl Picture {
    pub fn of(database: &Database) -> clewdb::Result<Self> {
        let (mut picture, found) = (Self::default(), database.query(LOOK, &[])?);
        for row in found.rows() {
            let text = |field: &str| row[field].as_str().unwrap().to_owned();
            match &*text("type") {
                "thing" => {
                    picture
                        .nodes
                        .insert(text("id"), (text("name"), text("text"), row["degree"].as_i64().unwrap()));
                }
                "chunk" => drop(picture.documents.entry(text("document")).or_default().insert(text("text"))),
                _ => {}
            }
        }
        Ok(picture)
    }
}

/// Each node and document has the version that last wrote it.
#[derive(Clone, Default)]
pub struct Model {
    nodes: BTreeMap<u32, u32>,
    edges: BTreeSet<(u32, u32)>,
    documents: BTreeMap<u32, u32>,
    small_chunks: bool,
}

/// Creates a database that equals an empty model, with a study for each chunk size.
pub fn create(database: &Path, folder: &Path) {
    let (database, questions) = (Database::open(database).unwrap(), folder.join("questions.jsonl"));
    fs::write(&questions, r#"{"question": "Where is the mill?", "gold_ids": ["mill"]}"#).unwrap();
    database.query("EXTRACT TEXT 'The mill is in Port Fennick.' AS 'mill'", &[]).unwrap();
    for (study, size) in [("small", 16), ("large", 512)] {
        let tune = format!(
            "TUNE '{study}' ON {questions:?} MAXIMIZE 'mrr' TRIALS 1 HOLDOUT 0 WITH chunk_size = {size}"
        );
        database.query(&tune, &[]).unwrap();
    }
}

/// Each sentence is too long to share a small chunk with the other.
fn sentences(document: u32, version: u32) -> [String; 2] {
    [
        format!("In year {version} every keeper of Tower {document} wrote to Port Fennick."),
        format!("Port Fennick sent every letter of year {version} on to Skerrow Island."),
    ]
}

impl Model {
    pub fn picture(&self) -> Picture {
        let mut degrees = BTreeMap::<u32, i64>::new();
        self.edges.iter().flat_map(|&(a, b)| [a, b]).for_each(|end| *degrees.entry(end).or_default() += 1);
        let node = |(node, version): (&u32, &u32)| {
            let degree = degrees.get(node).copied().unwrap_or(0);
            (format!("n{node}"), (format!("v{version}"), format!("every v{version}"), degree))
        };
        let document = |(&document, &version): (&u32, &u32)| {
            let sentences = sentences(document, version);
            (
                format!("d{document}"),
                if self.small_chunks { sentences.into() } else { [sentences.join(" ")].into() },
            )
        };
        Picture {
            nodes: self.nodes.iter().map(node).collect(),
            documents: self.documents.iter().map(document).collect(),
        }
    }

    /// Makes one commit here, and gives the statements that make it in a database. Their files go in `folder`.
    pub fn step(&mut self, kind: Kind, version: u32, rng: &mut Rng, folder: &Path) -> Vec<String> {
        let mut writes = |count: usize| Vec::from_iter((0..count).map(|_| self.write(version, rng)));
        let transaction =
            |writes: Vec<String>| [vec!["BEGIN".into()], writes, vec!["COMMIT".into()]].concat();
        match kind {
            Kind::Write => writes(1),
            Kind::Transaction => transaction(writes(8)),
            Kind::Fold => transaction(writes(400)),
            Kind::Import => vec![self.import(version, rng, &folder.join("graph"))],
            Kind::Extract => vec![self.extract(version, rng, &folder.join("documents.jsonl"))],
            Kind::Apply => {
                self.small_chunks = !self.small_chunks;
                vec![format!("APPLY '{}'", if self.small_chunks { "small" } else { "large" })]
            }
            Kind::Compact => vec!["COMPACT".into()],
        }
    }

    fn write(&mut self, version: u32, rng: &mut Rng) -> String {
        let (a, b) = (rng.u32(..NODES), rng.u32(..NODES));
        match (rng.u8(..8), self.nodes.contains_key(&a), self.nodes.contains_key(&b)) {
            (0, true, _) => {
                self.nodes.remove(&a);
                self.edges.retain(|&(source, target)| source != a && target != a);
                format!("DELETE NODE 'n{a}'")
            }
            (1..4, true, true) => {
                self.edges.insert((a, b));
                format!("PUT EDGE 'n{a}' to 'n{b}'")
            }
            _ => {
                self.nodes.insert(a, version);
                format!("PUT NODE 'n{a}' TYPE thing {{name: 'v{version}', text: 'every v{version}'}}")
            }
        }
    }

    fn import(&mut self, version: u32, rng: &mut Rng, folder: &Path) -> String {
        let (mut nodes, mut edges) = ("id,type,name,text\n".to_owned(), "source,type,target\n".to_owned());
        let mut written = BTreeSet::new();
        for _ in 0..100 {
            let (a, b) = (rng.u32(..NODES), rng.u32(..NODES));
            self.nodes.extend([(a, version), (b, version)]);
            self.edges.insert((a, b));
            nodes.extend([a, b].map(|node| format!("n{node},thing,v{version},every v{version}\n")));
            // A second row would be a parallel edge.
            if written.insert((a, b)) {
                edges += &format!("n{a},to,n{b}\n");
            }
        }
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join("nodes.csv"), nodes).unwrap();
        fs::write(folder.join("edges.csv"), edges).unwrap();
        format!("IMPORT FROM {folder:?}")
    }

    /// Adds, replaces and drops documents. They are few enough for one batch, and so one commit.
    fn extract(&mut self, version: u32, rng: &mut Rng, file: &Path) -> String {
        self.documents.remove(&rng.u32(..DOCUMENTS));
        self.documents.extend((0..4).map(|_| (rng.u32(..DOCUMENTS), version)));
        let record = |(&document, &version): (&u32, &u32)| {
            format!("{{\"id\": \"d{document}\", \"text\": {:?}}}\n", sentences(document, version).join(" "))
        };
        fs::write(file, self.documents.iter().map(record).collect::<String>()).unwrap();
        format!("EXTRACT FROM {file:?}")
    }
}
