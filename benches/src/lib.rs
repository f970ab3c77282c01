//! Benchmarks of Clew. Their Rust halves are examples, so that `cargo install --git` finds only one command in the
//! repository.
