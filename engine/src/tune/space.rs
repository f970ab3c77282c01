//! A search space: named dimensions, each of whole numbers, floats or choices.
//!
//! The sampler sees only coordinates: a number's place from 0 to 1 along its scale, or the index of a choice.

use std::fmt;
use std::ops::RangeInclusive;

use clewdb_storage::StoredValue;

use crate::{Error, Result, Value};

/// The values that a study may try. It is checked when a study takes it.
///
/// ```
/// let space = clewdb::Space::new()
///     .log_int("chunk_size", 200..=2000)
///     .float("bm25_b", 0.0..=1.0)
///     .choice("retriever", ["chunks", "triplets"]);
/// assert_eq!(
///     space.to_string(),
///     "chunk_size IN 200..2000 LOG, bm25_b IN 0.0..1.0, retriever IN [\"chunks\", \"triplets\"]"
/// );
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Space(pub(crate) Vec<Dimension>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Dimension {
    pub name: String,
    pub domain: Domain,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Domain {
    Numbers(Scale),
    Choices(Vec<StoredValue>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scale {
    pub low: f64,
    pub high: f64,
    pub is_whole: bool,
    pub is_log: bool,
}

impl Space {
    /// A space with no dimension.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn with(mut self, name: &str, domain: Domain) -> Self {
        self.0.push(Dimension { name: name.to_owned(), domain });
        self
    }

    fn numbers(self, name: &str, (low, high): (f64, f64), is_whole: bool, is_log: bool) -> Self {
        self.with(name, Domain::Numbers(Scale { low, high, is_whole, is_log }))
    }

    /// Adds whole numbers.
    pub fn int(self, name: &str, range: RangeInclusive<i64>) -> Self {
        self.numbers(name, (*range.start() as f64, *range.end() as f64), true, false)
    }

    /// Adds whole numbers on a log scale.
    pub fn log_int(self, name: &str, range: RangeInclusive<i64>) -> Self {
        self.numbers(name, (*range.start() as f64, *range.end() as f64), true, true)
    }

    /// Adds floats.
    pub fn float(self, name: &str, range: RangeInclusive<f64>) -> Self {
        self.numbers(name, range.into_inner(), false, false)
    }

    /// Adds floats on a log scale.
    pub fn log_float(self, name: &str, range: RangeInclusive<f64>) -> Self {
        self.numbers(name, range.into_inner(), false, true)
    }

    /// Adds values that have no order.
    pub fn choice(self, name: &str, values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        self.with(name, Domain::Choices(values.into_iter().map(|value| (&value.into()).into()).collect()))
    }

    /// Adds `dimension`, unless it is empty or its name is taken.
    pub(crate) fn try_add(&mut self, dimension: Dimension) -> Result<()> {
        let remedy = match &dimension.domain {
            _ if self.domain(&dimension.name).is_some() => "name each setting once",
            Domain::Choices(choices) if choices.is_empty() => "list at least one value",
            Domain::Choices(choices) if (1..choices.len()).any(|at| choices[..at].contains(&choices[at])) => {
                "list each value once"
            }
            Domain::Numbers(Scale { low, high, .. }) if !(low < high && (high - low).is_finite()) => {
                "write two different numbers, the smaller first"
            }
            Domain::Numbers(Scale { low, is_log: true, .. }) if *low <= 0.0 => {
                "a log scale must start above 0"
            }
            _ => {
                self.0.push(dimension);
                return Ok(());
            }
        };
        Err(Error::invalid(format!("cannot search {dimension}")).with_help(remedy))
    }

    pub(crate) fn domain(&self, name: &str) -> Option<&Domain> {
        self.0.iter().find(|dimension| dimension.name == name).map(|dimension| &dimension.domain)
    }
}

impl Domain {
    /// None for a value that lies outside.
    pub fn coordinate(&self, value: &Value) -> Option<f64> {
        match self {
            Self::Numbers(scale) => value
                .as_f64()
                .filter(|number| (scale.low..=scale.high).contains(number))
                .map(|n| scale.place(n)),
            Self::Choices(choices) => {
                choices.iter().position(|choice| *choice == value.into()).map(|at| at as f64)
            }
        }
    }

    pub fn value(&self, coordinate: f64) -> Value {
        match self {
            Self::Numbers(scale) if scale.is_whole => Value::Int(scale.number(coordinate) as i64),
            Self::Numbers(scale) => scale.number(coordinate).into(),
            Self::Choices(choices) => choices[coordinate as usize].clone().into(),
        }
    }
}

impl Scale {
    pub fn warp(self, number: f64) -> f64 {
        if self.is_log { libm::log(number) } else { number }
    }

    /// A whole number owns the half unit on each side, so the first and the last are as likely as the others.
    fn ends(self) -> (f64, f64) {
        let margin = if self.is_whole { 0.5 } else { 0.0 };
        (self.warp(self.low - margin), self.warp(self.high + margin))
    }

    pub fn place(self, number: f64) -> f64 {
        let (start, end) = self.ends();
        (self.warp(number) - start) / (end - start)
    }

    /// A float keeps about four digits, as people read and type it.
    pub fn number(self, place: f64) -> f64 {
        let (start, end) = self.ends();
        let warped = start + place * (end - start);
        let exact = if self.is_log { libm::exp(warped) } else { warped };
        let width = self.high - self.low;
        let size = if self.is_log { exact.min(width) } else { width };
        let decimals = if self.is_whole { 0 } else { (3.0 - libm::log10(size).floor()) as usize };
        format!("{exact:.decimals$}").parse().unwrap_or(exact).clamp(self.low, self.high)
    }
}

/// As after `OVER`.
impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.0.iter().map(ToString::to_string)).join(", "))
    }
}

impl fmt::Display for Dimension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} IN ", self.name)?;
        match &self.domain {
            Domain::Choices(choices) => write!(f, "{}", Value::from(choices.clone())),
            Domain::Numbers(Scale { low, high, is_whole, is_log }) => {
                if *is_whole { write!(f, "{low}..{high}") } else { write!(f, "{low:?}..{high:?}") }?;
                f.write_str(if *is_log { " LOG" } else { "" })
            }
        }
    }
}
