//! Fuzz targets. Each gives any bytes to the library as a user would. An error is fine; a panic, a hang or a
//! damaged database is a finding. The folder `seeds` holds first inputs and past findings, and is run as a test.

use std::io::{Cursor, Write};
use std::sync::{Arc, Mutex};

use clewdb::{ChatModel, ChatRequest, Code, Database, Options, Output};
use tempfile::TempDir;

/// The first byte of an input chooses among these.
const GRAPHS: [&str; 8] = ["csv", "tsv", "json", "jsonl", "graphml", "txt", "gexf", "obo"];
#[rustfmt::skip]
const DOCUMENTS: [&str; 16] = [
    "md", "txt", "html", "docx", "jsonl", "csv", "rtf", "tex", "rst", "adoc", "vtt", "ipynb", "eml", "py", "sh", "mdx",
];

/// A statement with one of these words could reach a file or a server, or outlast its transaction.
const NOT_RUN: [&str; 6] = ["export", "commit", "rollback", "embedding", "ontology", "_model"];

/// A model that says whatever it was last told to.
#[derive(Clone, Default)]
struct Parrot(Arc<Mutex<String>>);

impl ChatModel for Parrot {
    fn name(&self) -> &str {
        "parrot"
    }

    fn reply(&self, _: &ChatRequest<'_>) -> Result<String, Box<dyn std::error::Error + Send + Sync>> {
        Ok(self.0.lock().unwrap().clone())
    }
}

/// A small database, and a folder for the files that it reads.
pub struct Bench {
    database: Database,
    /// Never written to, so that a question need not open it anew.
    copy: Database,
    parrot: Parrot,
    folder: TempDir,
}

impl Default for Bench {
    fn default() -> Self {
        let (folder, parrot) = (tempfile::tempdir().unwrap(), Parrot::default());
        let open = |name| Options::new().chat_model(parrot.clone()).open(folder.path().join(name)).unwrap();
        let (database, copy) = (open("db"), open("copy"));
        let set_up = "SET sync = false, model_cache = false, agents = 1, max_steps = 2, chunk_size = 24;
            EXTRACT TEXT 'The Tide Mill is a mill in Port Fennick. Ada Vane built it.' AS 'mill'";
        let back_up = format!("BACKUP TO {:?}", folder.path().join("copy"));
        // Not included at compile time, as a packaged crate has no neighbours.
        let graph = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/scripts/medicine.clew");
        for statements in [&std::fs::read_to_string(graph).unwrap(), set_up, &back_up] {
            database.query(statements, &[]).unwrap();
        }
        std::fs::write(folder.path().join("refused.csv"), "source,target\n,x\n").unwrap();
        Self { database, copy, parrot, folder }
    }
}

impl Bench {
    /// Runs one input through the target of this name.
    pub fn run(&self, target: &str, input: &[u8]) {
        match target {
            "language" => self.language(&String::from_utf8_lossy(input)),
            "graphs" => self.graphs(input),
            "documents" => self.documents(input),
            "replies" => self.replies(&String::from_utf8_lossy(input)),
            "stored" => clewdb_storage::decode_as_everything(input),
            _ => panic!("the targets are language, graphs, documents, replies and stored"),
        }
    }

    fn query(&self, text: &str, file: &str) -> Option<Output> {
        let path = |name: &str| self.folder.path().join(name).to_str().unwrap().into();
        let outcome = self.database.query(text, &[("file", path(file)), ("refused", path("refused.csv"))]);
        outcome.inspect_err(|error| assert_ne!(error.code(), Code::Corrupt, "{error}")).ok()
    }

    fn language(&self, text: &str) {
        let mut offset = 0;
        while let Some(parsed) = clewdb_query::parse_next(text, offset).transpose() {
            let span = parsed.as_ref().map_or_else(|error| &error.span, |statement| &statement.span);
            assert!(text.get(span.clone()).is_some(), "{span:?} is not a piece of the text");
            offset = if parsed.is_ok() { span.end } else { text.len() };
        }
        // A transaction refuses the other statements that load or build, and takes back what the rest write.
        let lower = text.to_lowercase();
        if !NOT_RUN.iter().any(|word| lower.contains(word)) {
            self.query("BEGIN", "").unwrap();
            self.query(text, "");
            self.query("ROLLBACK", "");
        }
    }

    /// Writes all of `input` but its first byte to a file, and gives its name.
    fn file(&self, extensions: &[&str], input: &[u8]) -> String {
        let (&choice, mut content) = input.split_first().unwrap_or((&0, &[]));
        let (extension, mut archive) =
            (extensions[usize::from(choice) % extensions.len()], Cursor::new(Vec::new()));
        if extension == "docx" {
            let mut zip = zip::ZipWriter::new(&mut archive);
            let stored =
                zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
            zip.start_file("word/document.xml", stored).unwrap();
            zip.write_all(content).unwrap();
            zip.finish().unwrap();
            content = archive.get_ref();
        }
        let name = format!("input.{extension}");
        std::fs::write(self.folder.path().join(&name), content).unwrap();
        name
    }

    fn graphs(&self, input: &[u8]) {
        // The last file fails the import, which saves the commit.
        assert!(self.query("IMPORT FROM $file, $refused", &self.file(&GRAPHS, input)).is_none());
    }

    /// Each input replaces the one before, so its entities and titles come and go.
    fn documents(&self, input: &[u8]) {
        self.query(
            "EXTRACT FROM $file AS 'input' WITH summaries = true, extractor = builtin",
            &self.file(&DOCUMENTS, input),
        );
        let question = [("question", String::from_utf8_lossy(&input[..input.len().min(80)]).as_ref().into())];
        self.database.query("ASK $question WITH answerer = evidence", &question).unwrap();
        if input.len().is_multiple_of(16) {
            self.query("CHECK", "").unwrap();
        }
    }

    fn replies(&self, text: &str) {
        *self.parrot.0.lock().unwrap() = text.to_owned();
        let asked = self.copy.query("ASK 'Who built the mill?' WITH policy = llm, answerer = llm", &[]);
        assert!(!asked.is_err_and(|error| error.code() == Code::Corrupt));
        if self
            .query("EXTRACT TEXT 'Ada Vane was born in Leeds.' AS 'ada' WITH extractor = llm", "")
            .is_some()
        {
            self.query("FORGET 'ada'", "");
        }
    }
}

#[test]
fn every_seed_runs_and_leaves_the_database_sound() {
    let entries = |folder| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let bench = Bench::default();
    for target in entries(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds")) {
        let name = target.file_name().unwrap().to_str().unwrap().to_owned();
        entries(target).for_each(|seed| bench.run(&name, &std::fs::read(seed).unwrap()));
    }
    assert!(bench.query("CHECK", "").is_some());
}
