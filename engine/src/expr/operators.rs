//! What the operators do to values.

use std::cmp::Ordering;

use clewdb_query::cypher::Operator;
use regex::Regex;

use super::text_functions::text_of;
use super::{Context, Datum, Entries, Graph, Types};
use crate::{Error, Result};

pub(super) fn overflow() -> Error {
    Error::invalid("the result does not fit in an integer of 64 bits").with_help("compute it with toFloat")
}

/// The truth of a comparison; none if the operator is something else.
#[inline]
pub(super) fn comparison(left: &Datum, operator: Operator, right: &Datum) -> Option<Option<bool>> {
    let texts = || left.as_str().zip(right.as_str());
    Some(match operator {
        Operator::Equal => left.equals(right),
        Operator::NotEqual => left.equals(right).map(|is_equal| !is_equal),
        Operator::Less => left.compares(right, Ordering::is_lt),
        Operator::LessOrEqual => left.compares(right, Ordering::is_le),
        Operator::Greater => left.compares(right, Ordering::is_gt),
        Operator::GreaterOrEqual => left.compares(right, Ordering::is_ge),
        Operator::StartsWith => texts().map(|(text, part)| text.starts_with(part)),
        Operator::EndsWith => texts().map(|(text, part)| text.ends_with(part)),
        Operator::Contains => texts().map(|(text, part)| text.contains(part)),
        _ => return None,
    })
}

pub(super) fn apply(context: &Context<'_>, left: &Datum, operator: Operator, right: &Datum) -> Result<Datum> {
    if let Some(truth) = comparison(left, operator, right) {
        return Ok(truth.into());
    }
    match (left, operator, right) {
        (_, Operator::In, Datum::List(_)) => Ok(right.holds(left).into()),
        (_, _, Datum::Null) => Ok(Datum::Null),
        (_, Operator::In, _) => Err(Types::LIST.mismatch("IN", right.types())),
        (Datum::Null, ..) => Ok(Datum::Null),
        (Datum::String(text), Operator::Matches, Datum::String(pattern)) => {
            Ok(Datum::Bool(regex(pattern)?.is_match(text)))
        }
        (_, Operator::Matches, _) => Ok(Datum::Null),
        (Datum::List(_), Operator::Add, _) | (_, Operator::Add, Datum::List(_)) => {
            context.checked([left.items(), right.items()].concat().into())
        }
        (Datum::String(_), Operator::Add, _) | (_, Operator::Add, Datum::String(_)) => {
            match text_of(left).zip(text_of(right)) {
                Some((left, right)) => context.checked([left, right].concat().into()),
                None => Err(Error::invalid(format!("cannot add {} and {}", left.types(), right.types()))),
            }
        }
        (Datum::Int(left), _, Datum::Int(right)) if operator != Operator::Power => {
            integers(*left, operator, *right)
        }
        _ => Ok(floats(number(left)?, operator, number(right)?)),
    }
}

/// A pattern that must match the whole text.
pub(super) fn regex(pattern: &str) -> Result<Regex> {
    Regex::new(&format!("^(?:{pattern})$")).map_err(|cause| {
        let reason = cause.to_string().lines().last().unwrap_or_default().replace("error: ", "");
        Error::invalid(format!("{pattern:?} is not a regular expression: {reason}"))
    })
}

fn number(operand: &Datum) -> Result<f64> {
    operand.as_f64().ok_or_else(|| Types::NUMBER.mismatch("arithmetic", operand.types()))
}

fn integers(left: i64, operator: Operator, right: i64) -> Result<Datum> {
    let result = match operator {
        Operator::Add => left.checked_add(right),
        Operator::Subtract => left.checked_sub(right),
        Operator::Multiply => left.checked_mul(right),
        _ if right == 0 => {
            return Err(Error::invalid("an integer cannot be divided by zero")
                .with_help("test the divisor with CASE"));
        }
        Operator::Divide => left.checked_div(right),
        _ => Some(left.wrapping_rem(right)),
    };
    result.map(Datum::Int).ok_or_else(overflow)
}

fn floats(left: f64, operator: Operator, right: f64) -> Datum {
    Datum::Float(match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Divide => left / right,
        Operator::Remainder => left % right,
        _ => left.powf(right),
    })
}

pub(super) fn negate(operand: &Datum) -> Result<Datum> {
    match *operand {
        Datum::Null => Ok(Datum::Null),
        Datum::Int(number) => number.checked_neg().map(Datum::Int).ok_or_else(overflow),
        _ => Ok(Datum::Float(-number(operand)?)),
    }
}

/// The entries of a map, or the properties of a node or an edge.
pub(super) fn entries(graph: &Graph<'_>, owner: &Datum) -> Result<Entries> {
    match owner {
        Datum::Map(entries) => Ok(Entries::clone(entries)),
        Datum::Node(_) | Datum::Edge(_) => Ok(graph
            .properties(owner)?
            .iter()
            .map(|(key, value)| (key.as_str().into(), value.into()))
            .collect()),
        other => Err(Types::KEYED.mismatch("this place", other.types())),
    }
}

/// `whole[index]`. A negative index counts from the end.
pub(super) fn subscript(graph: &Graph<'_>, whole: &Datum, index: &Datum) -> Result<Datum> {
    let found = match (whole, index) {
        (Datum::Null, _) | (_, Datum::Null) => None,
        (Datum::List(items), Datum::Int(at)) => {
            let at = if *at < 0 { at + items.len() as i64 } else { *at };
            usize::try_from(at).ok().and_then(|at| items.get(at)).cloned()
        }
        (Datum::List(_), _) => return Err(Types::INT.mismatch("a list's [ ]", index.types())),
        (Datum::Map(entries), Datum::String(key)) => entries.get(key).cloned(),
        (Datum::Node(_) | Datum::Edge(_), Datum::String(key)) => {
            graph.properties(whole)?.get(&**key).map(Datum::from)
        }
        (Datum::Map(_) | Datum::Node(_) | Datum::Edge(_), _) => {
            return Err(Types::STRING.mismatch("a map's [ ]", index.types()));
        }
        _ => return Err(Types::LIST.or(Types::KEYED).mismatch("[ ]", whole.types())),
    };
    Ok(found.unwrap_or_default())
}

/// `list[from..to]`.
pub(super) fn slice(list: &Datum, from: Option<Datum>, to: Option<Datum>) -> Result<Datum> {
    if list.is_null() || from.iter().chain(&to).any(Datum::is_null) {
        return Ok(Datum::Null);
    }
    let Datum::List(items) = list else { return Err(Types::LIST.mismatch("a slice", list.types())) };
    let len = items.len() as i64;
    let place = |bound: Option<Datum>, default: i64| match bound.unwrap_or(Datum::Int(default)) {
        Datum::Int(at) => Ok((if at < 0 { at + len } else { at }).clamp(0, len) as usize),
        other => Err(Types::INT.mismatch("a slice's bound", other.types())),
    };
    Ok(items.get(place(from, 0)?..place(to, len)?).unwrap_or_default().to_vec().into())
}
