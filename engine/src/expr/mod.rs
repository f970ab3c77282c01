//! Expressions, for Cypher and for the pipe: their values, how they are bound, and how they are evaluated.
//!
//! A row is an array of [`Datum`]s, and each variable has a slot in it. An [`Expr`] reads slots, and reads nodes and
//! edges through a [`Graph`], which remembers what it has read for as long as the commit is the latest.

pub(crate) mod aggregate;
mod bind;
mod cache;
mod compare;
mod context;
mod datum;
mod eval;
mod frame;
mod functions;
mod graph;
pub(crate) mod node;
mod operators;
mod seek;
mod text_functions;
mod tree;
mod types;

pub(crate) use self::bind::Environment;
pub(crate) use self::cache::{Cache, Group};
pub(crate) use self::context::{Context, Kept, Subqueries};
pub(crate) use self::datum::{Datum, Entries};
pub(crate) use self::frame::{Frame, Variable};
pub(crate) use self::graph::{Graph, Key, Label, Names, Walk};
pub(crate) use self::seek::Probe;
pub(crate) use self::tree::{Expr, Kind, Slot};
pub(crate) use self::types::Types;
