//! Everything that the engine keeps beside the graph, as `docs/storage.md` describes it.
//!
//! The numbers and rows here are the disk format. bincode writes no names, so a field can be neither added nor moved:
//! what is new gets a new table. For that reason no row holds a type from elsewhere in the engine.

use clewdb_storage::{StoredValue, Table};
use serde::{Deserialize, Serialize};

/// Values by name.
pub(crate) type Named = Vec<(String, StoredValue)>;

/// What `SET` stored.
pub(crate) const SETTINGS: Table<Named> = Table::new(0);
/// The one row of [`SETTINGS`]: every statement reads them, and one lookup is cheaper than a scan.
pub(crate) const SETTINGS_ROW: &str = "";

/// The name of the file that each document came from, by its source, a NUL and its id.
pub(crate) const SOURCES: Table<String> = Table::new(8);
/// How each source was read, by its name.
pub(crate) const SOURCE_OPTIONS: Table<SourceOptionsRow> = Table::new(9);
/// What was forgotten from a source: by its name, a NUL, and `i` with the hash of an id or `t` with that of a text.
pub(crate) const FORGOTTEN: Table<()> = Table::new(10);
/// The version of the rules that a document was last read by, by its id. Absent for 0.
pub(crate) const RULES_VERSIONS: Table<u32> = Table::new(11);
/// A document's links, by its id. Absent if it has none.
pub(crate) const LINKS: Table<Vec<LinkRow>> = Table::new(12);
/// By `p` with a document's id or `n` with a note's name, a NUL, and the id of a document that links to it.
pub(crate) const BACKLINKS: Table<()> = Table::new(13);
/// By the name that wikilinks find a Markdown file by, a NUL and its id.
pub(crate) const NOTES: Table<()> = Table::new(14);
/// Where a chunk stands in its document, by its id. Absent if there is nothing to say.
pub(crate) const PLACES: Table<PlaceRow> = Table::new(15);
/// What a document's reader knew beside its text, by its id. Absent if nothing.
pub(crate) const LAYOUTS: Table<LayoutRow> = Table::new(24);
/// By what a document calls one that it supersedes, a NUL, and its own id.
pub(crate) const SUCCESSORS: Table<()> = Table::new(25);
/// The hashes of the keys of the entities that a user has deleted.
pub(crate) const DELETED_ENTITIES: Table<()> = Table::new(26);
/// When EXTRACT last read each source to its end, in seconds since 1970.
pub(crate) const LAST_READS: Table<i64> = Table::new(27);
/// By a source that `AS` names, the full paths that it was last read from.
pub(crate) const SOURCE_PATHS: Table<Vec<String>> = Table::new(31);
/// The statements of a relation that its edge has no room for: by the keys of its entities, a chunk's id and a phrase,
/// parted by NULs.
pub(crate) const UNLISTED_STATEMENTS: Table<()> = Table::new(28);
/// By document id.
pub(crate) const DOCUMENTS: Table<DocumentRow> = Table::new(16);
/// By chunk id.
pub(crate) const CHUNKS: Table<ChunkRow> = Table::new(17);
/// How many chunks are about an entity, by its key.
pub(crate) const TITLES: Table<u64> = Table::new(18);
/// The type and description that a chunk gives an entity, by the entity's key, a NUL and the chunk's id.
pub(crate) const DETAILS: Table<(String, String)> = Table::new(23);
/// The settings and the model behind the fingerprint that a document's row has, by that fingerprint in hexadecimal.
pub(crate) const ORIGINS: Table<Named> = Table::new(53);

/// A model's replies, by the hash of the model's name and the request.
pub(crate) const REPLIES: Table<ReplyRow> = Table::new(20);
/// What else came with a reply, by the same hash: the name that the server gave its model, and in JSON the fields that
/// the server wants back.
pub(crate) const REPLY_DETAILS: Table<(Option<String>, String)> = Table::new(29);
/// The name that a server last gave its model, by the hash of its address and the name that was asked for.
pub(crate) const SERVED_MODELS: Table<String> = Table::new(30);
/// The hashes of the replies that may quote a document, by its id, a NUL and the hash.
pub(crate) const DOCUMENT_REPLIES: Table<String> = Table::new(21);
/// The same pairs, by the hash and then the document's id.
pub(crate) const REPLY_DOCUMENTS: Table<()> = Table::new(22);

/// By the name of a study.
pub(crate) const STUDIES: Table<StudyRow> = Table::new(50);
/// By the name of a study, a NUL and the trial's number in ten digits.
pub(crate) const TRIALS: Table<TrialRow> = Table::new(51);
/// By the name of a study.
pub(crate) const HOLDOUTS: Table<HoldoutRow> = Table::new(52);

/// The chains of hops that the learned policy chooses among.
pub(crate) const CHAINS: Table<Vec<Vec<HopRow>>> = Table::new(60);
/// The one row of [`CHAINS`].
pub(crate) const CHAINS_ROW: &str = "";
/// What a feature adds to each class of the learned policy, by the feature. A question reads only its own.
pub(crate) const WEIGHTS: Table<Vec<(u16, f32)>> = Table::new(61);

/// The weights that LEARN has fitted for ranking passages: in JSON under [`SCORER_ROW`], and their hash under
/// [`SCORER_HASH_ROW`], which is all that a question reads once they are parsed.
pub(crate) const SCORER: Table<String> = Table::new(62);
pub(crate) const SCORER_ROW: &str = "weights";
pub(crate) const SCORER_HASH_ROW: &str = "hash";

/// The files that IMPORT has read, by their full paths.
pub(crate) const IMPORTED_FILES: Table<()> = Table::new(70);
/// The IRI that an imported name stands for, by `edge`, `property` or `label`, a NUL and the name. Under `blank`, the
/// file whose blank nodes have the name.
pub(crate) const RDF_NAMES: Table<String> = Table::new(71);

#[derive(Serialize, Deserialize)]
pub(crate) struct DocumentRow {
    pub source: String,
    pub title: Option<String>,
    pub text: String,
    pub properties: Named,
    pub recipe: u64,
    pub chunks: u64,
    pub failed: u64,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SourceOptionsRow {
    pub properties: Named,
    /// A setting's name, the value that `WITH` gave it, and the one that `SET` had stored then.
    pub settings: Vec<(String, StoredValue, Option<StoredValue>)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum LinkRow {
    Path(String),
    Note(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlaceRow {
    /// The titles of the sections that hold the chunk, from the outermost.
    pub path: Vec<String>,
    pub anchor: Option<String>,
    /// Whether it is the first chunk of the innermost.
    pub opens_section: bool,
    /// The line of its file that it starts on, from 1.
    pub line: Option<u64>,
    /// Whether its document is code, and whether it starts inside a code fence.
    pub is_source: bool,
    pub is_fenced: bool,
}

/// Lines count from 0.
#[derive(Serialize, Deserialize)]
pub(crate) struct LayoutRow {
    pub first_line: Option<u64>,
    pub anchors: Vec<(u64, String)>,
    /// A name, its first line, and the line after its last.
    pub definitions: Option<Vec<(String, u64, u64)>>,
}

/// A name is its key and its spelling.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ChunkRow {
    pub about: Vec<[String; 2]>,
    pub mentions: Vec<[String; 2]>,
    /// A key, a phrase and a key.
    pub relations: Vec<[String; 3]>,
    /// A key, a type and a description.
    pub details: Vec<[String; 3]>,
    pub summary: Option<String>,
    pub titles: Vec<[String; 2]>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ReplyRow {
    pub text: String,
    pub reasoning: String,
    pub calls: Vec<CallRow>,
    pub is_cut: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct CallRow {
    pub id: String,
    pub name: String,
    /// In JSON, or else why they could not be read.
    pub arguments: Result<String, String>,
    /// In JSON.
    pub extra: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StudyRow {
    pub space: Vec<(String, DomainRow)>,
    pub is_random: bool,
    pub seed: u64,
    pub metric: Option<String>,
    pub start: Named,
    pub terms: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum DomainRow {
    Numbers { low: f64, high: f64, is_whole: bool, is_log: bool },
    Choices(Vec<StoredValue>),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct TrialRow {
    pub number: u64,
    pub values: Vec<StoredValue>,
    pub state: StateRow,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum StateRow {
    Running,
    Scored { mean: f64, each: Vec<f64>, failed: u64, seconds: Option<f64> },
    Failed(String),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct HoldoutRow {
    pub trial: u64,
    pub metrics: Vec<String>,
    /// Under the starting and under the best settings, each question's score on each metric.
    pub sides: [Vec<Vec<f64>>; 2],
}

/// It holds the names of types, since their numbers belong to one graph.
#[derive(Serialize, Deserialize)]
pub(crate) struct HopRow {
    pub is_incoming: bool,
    pub edge_type: String,
    pub node_type: String,
}

/// The key of a row that is filed under `heading`, so that a scan finds all of one heading's.
pub(crate) fn key(heading: &str, id: &str) -> String {
    [heading, "\0", id].concat()
}
