//! An embedded graph database for retrieval.
