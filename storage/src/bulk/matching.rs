//! Decides which of a load's rows are edges that a pair already has.
//!
//! A row stands for one edge, and an edge for one row. Position never counts, as next month's file would then overwrite
//! this month's.

use foldhash::{HashMap, HashSet};

use crate::adjacency::parallel::next_number;
use crate::disk::values::{decode_properties, encode_properties};
use crate::{Properties, Result, Value, edge_id};

/// An edge of a pair: its number and its encoded properties.
pub(super) type PairEdge = (u32, Vec<u8>);

/// Properties in a form that is the same for `10` and `10.0`, which a file spells as its other rows happen to need.
fn fingerprint(mut properties: Properties) -> Vec<u8> {
    for value in properties.values_mut() {
        if let Value::Float(number) = *value
            && value.total_cmp(&Value::Int(number as i64)).is_eq()
        {
            *value = Value::Int(number as i64);
        }
    }
    encode_properties(&properties)
}

/// The stored edges that no row has matched yet.
struct Unmatched {
    is_taken: Vec<bool>,
    /// Places among the stored edges, the oldest last.
    by_properties: HashMap<Vec<u8>, Vec<usize>>,
    by_id: HashMap<String, Vec<usize>>,
}

impl Unmatched {
    fn new(stored: &[PairEdge]) -> Result<Self> {
        let mut unmatched = Self {
            is_taken: vec![false; stored.len()],
            by_properties: HashMap::default(),
            by_id: HashMap::default(),
        };
        for (at, (_, bytes)) in stored.iter().enumerate().rev() {
            let properties = decode_properties(bytes)?;
            if let Some(id) = edge_id(&properties) {
                unmatched.by_id.entry(id).or_default().push(at);
            }
            unmatched.by_properties.entry(fingerprint(properties)).or_default().push(at);
        }
        Ok(unmatched)
    }

    fn take(is_taken: &mut [bool], places: Option<&mut Vec<usize>>) -> Option<usize> {
        let places = places?;
        let at = std::iter::from_fn(|| places.pop()).find(|&at| !is_taken[at])?;
        is_taken[at] = true;
        Some(at)
    }

    fn take_equal(&mut self, properties: Properties) -> Option<usize> {
        Self::take(&mut self.is_taken, self.by_properties.get_mut(&fingerprint(properties)))
    }

    /// The edge with the row's id, or else one that was stored without an id and is otherwise equal.
    fn take_identified(&mut self, row: &Properties) -> Option<usize> {
        let id = edge_id(row)?;
        Self::take(&mut self.is_taken, self.by_id.get_mut(&id)).or_else(|| {
            let mut rest = row.clone();
            rest.remove("id");
            self.take_equal(rest)
        })
    }
}

/// Adds to a pair's `edges` those of the `rows` that match none. A row that matches by its id updates that edge.
pub(super) fn merge(edges: &mut Vec<PairEdge>, rows: Vec<Vec<u8>>) -> Result<()> {
    let mut unmatched = Unmatched::new(edges)?;
    let mut identified = HashSet::default();
    let mut unequal = Vec::new();
    for row in rows {
        let properties = decode_properties(&row)?;
        let is_repeat = edge_id(&properties).is_some() && !identified.insert(row.clone());
        if !is_repeat && unmatched.take_equal(properties).is_none() {
            unequal.push(row);
        }
    }
    let mut new = Vec::new();
    for row in unequal {
        let properties = decode_properties(&row)?;
        match unmatched.take_identified(&properties) {
            Some(at) => {
                let mut merged = decode_properties(&edges[at].1)?;
                merged.extend(properties);
                edges[at].1 = encode_properties(&merged);
            }
            None => new.push(row),
        }
    }
    // A row without properties contradicts no edge, so it matches any that is left, such as one updated since.
    let mut left = unmatched.is_taken.iter().filter(|&&is_taken| !is_taken).count();
    for row in new {
        if row.is_empty() && left > 0 {
            left -= 1;
        } else {
            let last = edges.last().map(|&(number, _)| number);
            edges.push((next_number(last.as_slice())?, row));
        }
    }
    Ok(())
}
