//! The one set of operators. Statements, typed methods and agent tools all end in these functions.
//!
//! Sources make [`Rows`] and steps reshape them. Rows hold only numbers: text is read when a condition or the
//! final table asks for a [`Field`].

mod bounds;
mod cells;
mod computed;
mod field;
mod filter;
mod hops;
pub(crate) mod indexed;
pub(crate) mod lookup;
mod nearest;
mod neighbors;
mod node_values;
mod path;
mod phrase;
mod property;
pub(crate) mod ranking;
mod rows;
pub(crate) mod schema;
pub(crate) mod snippet;
mod sources;
mod steps;
mod table;
mod terms;

pub(crate) use self::bounds::Bounds;
pub(crate) use self::cells::Cells;
pub(crate) use self::computed::Computed;
pub(crate) use self::field::Field;
pub(crate) use self::filter::{Filter, Operand};
pub(crate) use self::nearest::{Target, nearest};
pub(crate) use self::neighbors::{Walk, neighbors};
pub(crate) use self::node_values::NodeValues;
pub(crate) use self::path::path;
pub(crate) use self::phrase::search_phrase;
pub(crate) use self::property::{Property, require_known, warn_of_unknown};
pub(crate) use self::rows::{Item, Page, RowKind, Rows, Selection};
pub(crate) use self::sources::{edges, nodes, search};
pub(crate) use self::table::Column;
pub(crate) use self::terms::search_terms;
use crate::scope::Scope;
