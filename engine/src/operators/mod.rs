//! The one set of operators. Statements, typed methods and agent tools all end in these functions.
//!
//! Sources make [`Rows`] and steps reshape them. Rows hold only numbers: text is read when a condition or the
//! final table asks for a [`Field`].

mod field;
mod filter;
pub(crate) mod lookup;
mod neighbors;
mod path;
pub(crate) mod ranking;
mod rows;
pub(crate) mod schema;
pub(crate) mod snippet;
mod sources;
mod steps;
mod table;
pub(crate) mod write;

use clewdb_storage::View;

pub(crate) use self::field::{Cells, Field};
pub(crate) use self::filter::{Filter, Operand};
pub(crate) use self::neighbors::{Walk, neighbors};
pub(crate) use self::path::path;
pub(crate) use self::rows::{Item, Page, RowKind, Rows, Selection};
pub(crate) use self::sources::{edges, nodes, search};
pub(crate) use self::table::Column;
use crate::job::Job;
use crate::settings::Settings;

/// What every reading operator works with.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub view: &'a View,
    pub settings: &'a Settings,
    pub job: &'a Job,
}
