//! The functions that make one value of many rows. They pass over nulls.

use super::operators::overflow;
use super::{Datum, Types};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Aggregate {
    Count,
    Sum,
    Average,
    Min,
    Max,
    Collect,
    SampleDeviation,
    PopulationDeviation,
    ContinuousPercentile,
    DiscretePercentile,
}

pub(super) const NAMES: [(&str, Aggregate); 10] = [
    ("count", Aggregate::Count),
    ("sum", Aggregate::Sum),
    ("avg", Aggregate::Average),
    ("min", Aggregate::Min),
    ("max", Aggregate::Max),
    ("collect", Aggregate::Collect),
    ("stDev", Aggregate::SampleDeviation),
    ("stDevP", Aggregate::PopulationDeviation),
    ("percentileCont", Aggregate::ContinuousPercentile),
    ("percentileDisc", Aggregate::DiscretePercentile),
];

/// What an aggregate has seen of one group.
#[derive(Default)]
pub(crate) struct State {
    pub count: i64,
    /// The sum, the least or the greatest so far; or which percentile is wanted.
    value: Datum,
    /// Boxed, as most aggregates keep none and there may be millions of groups.
    values: Option<Box<Values>>,
}

#[derive(Default)]
struct Values(Vec<Datum>);

impl Aggregate {
    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, aggregate)| *aggregate)
    }

    pub fn argument_count(self) -> usize {
        if matches!(self, Self::ContinuousPercentile | Self::DiscretePercentile) { 2 } else { 1 }
    }

    pub fn gives(self) -> Types {
        match self {
            Self::Count => Types::INT,
            Self::Collect => Types::LIST,
            Self::Min | Self::Max => Types::ANY,
            _ => Types::NUMBER,
        }
    }

    /// Whether it keeps every value.
    pub fn keeps_values(self) -> bool {
        !matches!(self, Self::Count | Self::Sum | Self::Average | Self::Min | Self::Max)
    }

    /// Adds a value that is not null. `percentile` is the second argument.
    #[inline]
    pub fn add(self, state: &mut State, value: Datum, percentile: Option<Datum>) -> Result<()> {
        state.count += 1;
        match self {
            Self::Count => {}
            Self::Min | Self::Max => {
                if state.value.is_null() || (value < state.value) == (self == Self::Min) {
                    state.value = value;
                }
            }
            _ if self != Self::Collect && value.as_f64().is_none() => {
                return Err(Types::NUMBER
                    .mismatch("this aggregate", value.types())
                    .with_help("convert it with toFloat or toInteger"));
            }
            Self::Sum | Self::Average => {
                state.value = match (&state.value, &value) {
                    (Datum::Null, _) => value,
                    (Datum::Int(sum), Datum::Int(more)) if self == Self::Sum => {
                        Datum::Int(sum.checked_add(*more).ok_or_else(overflow)?)
                    }
                    (sum, more) => Datum::Float(float(sum) + float(more)),
                }
            }
            _ => {
                if let Some(percentile) = percentile {
                    if !percentile.as_f64().is_some_and(|share| (0.0..=1.0).contains(&share)) {
                        return Err(Error::invalid("a percentile is a number from 0 to 1"));
                    }
                    state.value = percentile;
                }
                state.values.get_or_insert_default().0.push(value);
            }
        }
        Ok(())
    }

    pub fn finish(self, State { count, value, values }: State) -> Datum {
        let mut values = values.map(|values| values.0).unwrap_or_default();
        match self {
            Self::Count => Datum::Int(count),
            Self::Sum if count == 0 => Datum::Int(0),
            Self::Collect => values.into(),
            Self::SampleDeviation => deviation(&values, count - 1),
            Self::PopulationDeviation => deviation(&values, count),
            _ if count == 0 => Datum::Null,
            Self::Sum | Self::Min | Self::Max => value,
            Self::Average => Datum::Float(float(&value) / count as f64),
            Self::DiscretePercentile => {
                values.sort();
                values.swap_remove(((float(&value) * count as f64).ceil() as usize).saturating_sub(1))
            }
            Self::ContinuousPercentile => {
                values.sort();
                let place = float(&value) * (count - 1) as f64;
                let below = float(&values[place.floor() as usize]);
                Datum::Float(below + place.fract() * (float(&values[place.ceil() as usize]) - below))
            }
        }
    }
}

fn float(number: &Datum) -> f64 {
    number.as_f64().unwrap_or_default()
}

fn deviation(values: &[Datum], divisor: i64) -> Datum {
    let mean = values.iter().map(float).sum::<f64>() / values.len() as f64;
    let squares: f64 = values.iter().map(|value| (float(value) - mean).powi(2)).sum();
    Datum::Float(if divisor > 0 { (squares / divisor as f64).sqrt() } else { 0.0 })
}
