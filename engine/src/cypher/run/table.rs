//! Rows that are kept: as they come, or each once.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::expr::Datum;

/// Rows of one width, one after another.
#[derive(Clone, Default)]
pub(in crate::cypher) struct Table {
    pub width: usize,
    pub values: Vec<Datum>,
    /// How many rows there are, which the values do not say when the width is 0.
    len: usize,
}

impl Table {
    pub fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    /// What a query starts from when no pipe feeds it.
    pub fn one_row() -> Self {
        Self { len: 1, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn push(&mut self, row: &[Datum]) {
        self.values.extend_from_slice(row);
        self.len += 1;
    }

    pub fn row(&self, at: usize) -> &[Datum] {
        &self.values[at * self.width..][..self.width]
    }

    pub fn row_mut(&mut self, at: usize) -> &mut [Datum] {
        &mut self.values[at * self.width..][..self.width]
    }

    pub fn rows(&self) -> impl Iterator<Item = &[Datum]> {
        (0..self.len).map(|at| self.row(at))
    }
}

/// Distinct rows, in the order in which they first came.
pub(super) struct RowSet {
    pub table: Table,
    /// Each row's hash and place.
    places: HashTable<(u64, usize)>,
    hasher: RandomState,
}

impl RowSet {
    /// What a row costs beside its values.
    pub const BYTES_PER_ROW: usize = 32;

    pub fn new(width: usize) -> Self {
        Self { table: Table::new(width), places: HashTable::new(), hasher: RandomState::default() }
    }

    /// The place of `row`, and whether it is new.
    #[inline]
    pub fn insert(&mut self, row: &[Datum]) -> (usize, bool) {
        let hash = self.hasher.hash_one(row);
        match self.places.entry(
            hash,
            |&(known, at)| known == hash && self.table.row(at) == row,
            |&(hash, _)| hash,
        ) {
            Entry::Occupied(entry) => (entry.get().1, false),
            Entry::Vacant(entry) => {
                entry.insert((hash, self.table.len));
                self.table.push(row);
                (self.table.len - 1, true)
            }
        }
    }
}
