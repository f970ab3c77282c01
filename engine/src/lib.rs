//! Clew is an embedded graph database for retrieval: documents or a graph go in, and multi-hop evidence comes out.
//! A database is one folder, and needs no server and no model.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! let db = clewdb::Database::open(folder.path().join("kb"))?;
//! db.query(
//!     r#"PUT NODE "d1" TYPE drug {name: "Salbutamol", text: "A bronchodilator."};
//!        PUT NODE "asthma" TYPE disease;
//!        PUT EDGE "d1" treats "asthma";"#,
//!     &[],
//! )?;
//!
//! // As a statement, with a parameter…
//! let output = db.query("SEARCH $text LIMIT 1 | NEIGHBORS VIA treats", &[("text", "bronchodilator".into())])?;
//! assert_eq!(output.rows().next().unwrap()["id"].as_str(), Some("asthma"));
//!
//! // …or through typed methods.
//! assert_eq!(db.neighbors(["d1"]).via(["treats"]).run()?[0].id, "asthma");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every call blocks. [`Database::with_progress`] and [`Database::with_cancel`] watch and stop long ones.

mod agents;
mod algorithms;
mod answer;
mod api;
mod base;
mod cypher;
mod distill;
mod documents;
mod embed;
mod evaluate;
mod execute;
mod explore;
mod expr;
mod extract;
#[cfg(feature = "fit")]
#[doc(hidden)]
pub mod fit;
#[cfg_attr(not(feature = "office"), expect(dead_code, reason = "the readers share parts that only it uses"))]
mod formats;
mod job;
mod models;
mod operators;
mod plan;
mod rank;
mod report;
mod scope;
mod settings;
mod text;
mod tools;
mod tune;

pub use answer::{Answer, Evidence};
pub use api::*;
pub use base::error::{Code, Error, Result};
pub use base::output::{Output, Row};
pub use clewdb_storage::{Direction, Edge, Node, Properties, Value};
pub use extract::note::Note;
pub use extract::watched::WatchedFolder;
pub use extract::{Extraction, Extractor, Passage};
pub use job::{Cancel, Progress};
pub use models::{ChatModel, ChatRequest, Embedder, Role, ToolSpec};
pub use operators::schema::{EdgeCount, NodeCount, Schema};
pub use settings::Setting;
pub use tune::Space;
