//! The two ways in which values compare.
//!
//! The operators `=` and `<` may answer "unknown". Sorting, grouping and DISTINCT always need an answer, and use
//! `Ord`, `Eq` and `Hash`: there null equals null and comes last, and values of different types have an order.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::Datum;

impl Datum {
    /// `=`. None is unknown.
    #[inline]
    pub fn equals(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            (Self::Node(a), Self::Node(b)) => Some(a == b),
            (Self::Null, _) | (_, Self::Null) => None,
            (Self::List(a), Self::List(b)) if a.len() == b.len() => all_equal(a.iter().zip(b.iter())),
            (Self::Map(a), Self::Map(b)) if a.keys().eq(b.keys()) => all_equal(a.values().zip(b.values())),
            _ => Some(self == other && !self.is_nan()),
        }
    }

    /// `IN`, where `self` is a list.
    pub fn holds(&self, wanted: &Self) -> Option<bool> {
        if let Self::List(list) = self
            && let Some(set) = list.as_set()
        {
            return (!wanted.is_null()).then(|| set.contains(wanted));
        }
        let mut found = Some(false);
        for item in self.items() {
            match item.equals(wanted) {
                Some(true) => return Some(true),
                Some(false) => {}
                None => found = None,
            }
        }
        found
    }

    /// `<` and its kin: whether `accepts` takes the order of the two. Values of different types give unknown.
    #[inline]
    pub fn compares(&self, other: &Self, accepts: fn(Ordering) -> bool) -> Option<bool> {
        match (self, other) {
            (Self::String(a), Self::String(b)) => Some(accepts(a.cmp(b))),
            (Self::Bool(a), Self::Bool(b)) => Some(accepts(a.cmp(b))),
            (Self::Int(_) | Self::Float(_), Self::Int(_) | Self::Float(_)) => {
                Some(!self.is_nan() && !other.is_nan() && accepts(self.cmp(other)))
            }
            (Self::List(a), Self::List(b)) => {
                match a.iter().zip(b.iter()).find(|(a, b)| a.equals(b) != Some(true)) {
                    Some((a, b)) => a.compares(b, accepts),
                    None => Some(accepts(a.len().cmp(&b.len()))),
                }
            }
            _ => None,
        }
    }

    /// Whether it is surely the same value, by a test that reads no text and no list.
    #[inline]
    pub fn is_identical(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Node(a), Self::Node(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::String(a), Self::String(b)) => Arc::ptr_eq(a, b),
            (Self::List(a), Self::List(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    fn is_nan(&self) -> bool {
        matches!(self, Self::Float(number) if number.is_nan())
    }

    /// The place of its type in a sort.
    pub(super) fn rank(&self) -> u8 {
        match self {
            Self::Map(_) => 0,
            Self::Node(_) => 1,
            Self::Edge(_) => 2,
            Self::List(_) => 3,
            Self::Path(_) => 4,
            Self::String(_) => 5,
            Self::Bool(_) => 6,
            Self::Int(_) | Self::Float(_) => 7,
            Self::Null => 8,
        }
    }
}

fn all_equal<'a>(pairs: impl Iterator<Item = (&'a Datum, &'a Datum)>) -> Option<bool> {
    let mut whole = Some(true);
    for (a, b) in pairs {
        match a.equals(b) {
            Some(false) => return Some(false),
            Some(true) => {}
            None => whole = None,
        }
    }
    whole
}

/// NaN comes after every other number.
fn order_of_floats(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

impl Ord for Datum {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => order_of_floats(*a, *b),
            // Past 2^53 several integers round to one float, so a tie is settled as integers.
            (Self::Int(a), Self::Float(b)) => {
                order_of_floats(*a as f64, *b).then(i128::from(*a).cmp(&(*b as i128)))
            }
            (Self::Float(_), Self::Int(_)) => other.cmp(self).reverse(),
            (Self::String(a), Self::String(b)) => a.cmp(b),
            (Self::List(a), Self::List(b)) => a.iter().cmp(b.iter()),
            (Self::Map(a), Self::Map(b)) => a.iter().cmp(b.iter()),
            (Self::Node(a), Self::Node(b)) => a.cmp(b),
            (Self::Edge(a), Self::Edge(b)) => a.cmp(b),
            (Self::Path(a), Self::Path(b)) => a.cmp(b),
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Datum {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Datum {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Node(a), Self::Node(b)) => a == b,
            (Self::String(a), Self::String(b)) => Arc::ptr_eq(a, b) || a == b,
            (Self::List(a), Self::List(b)) if Arc::ptr_eq(a, b) => true,
            _ => self.cmp(other).is_eq(),
        }
    }
}

impl Eq for Datum {}

impl Hash for Datum {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null => state.write_u8(0),
            Self::Bool(truth) => truth.hash(state),
            Self::Int(number) => number.hash(state),
            // 1.0 equals 1, and all NaNs are one.
            Self::Float(number) if number.fract() == 0.0 || number.is_nan() => (*number as i64).hash(state),
            Self::Float(number) => number.to_bits().hash(state),
            Self::String(text) => state.write(text.as_bytes()),
            Self::List(items) => items.hash(state),
            Self::Map(entries) => entries.hash(state),
            Self::Node(node) => node.hash(state),
            Self::Edge(edge) => edge.hash(state),
            Self::Path(path) => path.hash(state),
        }
    }
}
