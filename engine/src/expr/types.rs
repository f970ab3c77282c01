//! Sets of types: what an expression may give, and what a function or an operator takes.

use std::fmt;

use crate::Error;

/// Null belongs to every set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Types(u16);

impl Types {
    pub const BOOL: Self = Self(1);
    pub const INT: Self = Self(1 << 1);
    pub const FLOAT: Self = Self(1 << 2);
    pub const STRING: Self = Self(1 << 3);
    pub const LIST: Self = Self(1 << 4);
    pub const MAP: Self = Self(1 << 5);
    pub const NODE: Self = Self(1 << 6);
    pub const EDGE: Self = Self(1 << 7);
    pub const PATH: Self = Self(1 << 8);
    pub const ANY: Self = Self((1 << 9) - 1);
    pub const NUMBER: Self = Self::INT.or(Self::FLOAT);
    pub const SCALAR: Self = Self::NUMBER.or(Self::BOOL).or(Self::STRING);
    pub const ENTITY: Self = Self::NODE.or(Self::EDGE);
    /// What has properties.
    pub const KEYED: Self = Self::ENTITY.or(Self::MAP);

    /// In the order of the bits.
    const NAMES: [&str; 9] =
        ["a boolean", "an integer", "a float", "a string", "a list", "a map", "a node", "an edge", "a path"];

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The error for `taker`, which takes these types and was given another.
    pub fn mismatch(self, taker: &str, found: Self) -> Error {
        Error::invalid(format!("{taker} takes {self}, not {found}"))
    }
}

impl fmt::Display for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::ANY {
            return f.write_str("null");
        }
        let bits = (0..Self::NAMES.len()).filter(|bit| self.overlaps(Self(1 << bit)));
        f.write_str(&bits.map(|bit| Self::NAMES[bit]).collect::<Vec<_>>().join(" or "))
    }
}
