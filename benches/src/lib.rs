//! Benchmarks of Clew.
