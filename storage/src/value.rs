//! The values that properties, parameters and result cells hold.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// Named values, in name order.
pub type Properties = BTreeMap<String, Value>;

/// A property, a parameter or a cell of a result. With serde it reads and writes as plain JSON would.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Value {
    /// No value.
    #[default]
    Null,
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A number with a fraction.
    Float(f64),
    /// Text.
    String(String),
    /// Values in order.
    List(Vec<Value>),
    /// Values by name.
    Map(Properties),
}

impl Value {
    /// Whether this is [`Value::Null`].
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The truth value, if this is one.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(truth) = self { Some(*truth) } else { None }
    }

    /// The whole number, if this is one.
    pub fn as_i64(&self) -> Option<i64> {
        if let Self::Int(number) = self { Some(*number) } else { None }
    }

    /// The number, if this is an integer or a float.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            _ => None,
        }
    }

    /// The text, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The items, if this is a list.
    pub fn as_list(&self) -> Option<&[Value]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    /// The entries, if this is a map.
    pub fn as_map(&self) -> Option<&Properties> {
        if let Self::Map(entries) = self { Some(entries) } else { None }
    }

    /// The order of `ORDER BY`: booleans, numbers, strings, lists, maps, then null. `1` equals `1.0`.
    pub fn total_cmp(&self, other: &Self) -> Ordering {
        fn first_difference(mut orders: impl Iterator<Item = Ordering>) -> Ordering {
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        }
        // Adding zero turns -0.0 into 0.0.
        let floats = |a: f64, b: f64| (a + 0.0).total_cmp(&(b + 0.0));
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => floats(*a, *b),
            // Past 2^53 several integers round to one float, so a tie is settled as integers.
            (Self::Int(a), Self::Float(b)) => floats(*a as f64, *b).then(i128::from(*a).cmp(&(*b as i128))),
            (Self::Float(_), Self::Int(_)) => other.total_cmp(self).reverse(),
            (Self::String(a), Self::String(b)) => a.cmp(b),
            (Self::List(a), Self::List(b)) => {
                first_difference(a.iter().zip(b).map(|(a, b)| a.total_cmp(b))).then(a.len().cmp(&b.len()))
            }
            (Self::Map(a), Self::Map(b)) => {
                first_difference(a.iter().zip(b).map(|(a, b)| a.0.cmp(b.0).then(a.1.total_cmp(b.1))))
                    .then(a.len().cmp(&b.len()))
            }
            _ => self.rank().cmp(&other.rank()),
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Bool(_) => 0,
            Self::Int(_) | Self::Float(_) => 1,
            Self::String(_) => 2,
            Self::List(_) => 3,
            Self::Map(_) => 4,
            Self::Null => 5,
        }
    }

    fn fmt_nested(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::String(text) = self { write!(f, "{text:?}") } else { write!(f, "{self}") }
    }
}

/// `value["name"]` is null unless the value is a map with that entry.
impl std::ops::Index<&str> for Value {
    type Output = Self;

    fn index(&self, name: &str) -> &Self {
        self.as_map().and_then(|entries| entries.get(name)).unwrap_or(&Self::Null)
    }
}

/// For people: a string stands bare, unless it is inside a list or a map.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Int(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::String(text) => f.write_str(text),
            Self::List(items) => {
                f.write_str("[")?;
                for (at, item) in items.iter().enumerate() {
                    f.write_str(if at == 0 { "" } else { ", " })?;
                    item.fmt_nested(f)?;
                }
                f.write_str("]")
            }
            Self::Map(entries) => {
                f.write_str("{")?;
                for (at, (name, item)) in entries.iter().enumerate() {
                    write!(f, "{}{name}: ", if at == 0 { "" } else { ", " })?;
                    item.fmt_nested(f)?;
                }
                f.write_str("}")
            }
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from!(bool => Bool, i32 => Int, u32 => Int, i64 => Int, f64 => Float, &str => String, String => String);
value_from!(Properties => Map);

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        i64::try_from(count).map_or(Self::Float(count as f64), Self::Int)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
