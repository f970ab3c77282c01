//! The library's front door: a [`Database`], with `query` for statements and a typed method for each operation.

mod database;
mod distill;
mod eval;
mod files;
mod found;
mod memory;
mod questions;
mod reads;
mod request;
mod study;
mod tools;
mod tuning;
mod upkeep;
mod writes;

pub use database::{Database, Options, Script};
pub use distill::{Distill, Learn};
pub use eval::{Eval, Task};
pub use files::{Extract, ExtractText, Import};
pub use found::{Hit, Hits};
pub use questions::{Ask, Explore};
pub use reads::{Edges, Nearest, Neighbors, Nodes, Search, ShortestPath};
pub use study::{Study, Trial};
pub use tuning::Tune;
