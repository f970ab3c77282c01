//! Clew's storage: records, adjacency and a text index in RocksDB.
