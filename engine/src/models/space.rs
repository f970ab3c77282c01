//! How an embedding model is used. Vectors that were made in different ways cannot be compared.

use clewdb_storage::Space;
use serde::{Deserialize, Serialize};

/// How the vectors of a text's tokens become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Pooling {
    #[default]
    Mean,
    First,
    Last,
}

/// It is stored in JSON, on the second line of the name of the vectors' model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Method {
    pub pooling: Pooling,
    pub query_prefix: String,
    pub passage_prefix: String,
    /// The name that the server gave its model.
    pub served_by: Option<String>,
}

impl Method {
    /// None for the vectors of the first release, which were all made in the default way.
    pub fn of(space: &Space) -> Option<Self> {
        serde_json::from_str(space.model.split_once('\n')?.1).ok()
    }

    pub fn gives_same_vectors(&self, other: &Self) -> bool {
        (self.pooling, &self.passage_prefix) == (other.pooling, &other.passage_prefix)
    }
}
