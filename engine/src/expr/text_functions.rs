//! The functions that read or make text. They count in characters.

use std::borrow::Cow;

use super::operators::overflow;
use super::{Context, Datum};
use crate::{Error, Result};

/// The text of a string, a number or a boolean.
pub(super) fn text_of(value: &Datum) -> Option<Cow<'_, str>> {
    Some(match value {
        Datum::String(text) => Cow::Borrowed(&**text),
        Datum::Bool(truth) => truth.to_string().into(),
        Datum::Int(number) => number.to_string().into(),
        Datum::Float(number) => format!("{number:?}").into(),
        _ => return None,
    })
}

pub(super) fn to_string(value: &Datum) -> Datum {
    text_of(value).map_or(Datum::Null, |text| text.as_ref().into())
}

pub(super) fn to_float(value: &Datum) -> Datum {
    // Rust would also read words such as "inf" and "nan".
    let parsed = || value.as_str()?.trim().parse().ok().filter(|number: &f64| number.is_finite());
    value.as_f64().or_else(parsed).map_or(Datum::Null, Datum::Float)
}

pub(super) fn to_integer(value: &Datum) -> Result<Datum> {
    match value {
        Datum::Int(_) => Ok(value.clone()),
        Datum::Bool(truth) => Ok(Datum::Int((*truth).into())),
        Datum::String(text) if let Ok(number) = text.trim().parse() => Ok(Datum::Int(number)),
        _ => match to_float(value) {
            Datum::Float(number) if number.is_nan() => Ok(Datum::Null),
            Datum::Float(number) => i64::try_from(number as i128).map(Datum::Int).map_err(|_| overflow()),
            _ => Ok(Datum::Null),
        },
    }
}

pub(super) fn to_boolean(value: &Datum) -> Datum {
    match value {
        Datum::Bool(_) => value.clone(),
        Datum::Int(number) => Datum::Bool(*number != 0),
        Datum::String(text) => text.trim().to_ascii_lowercase().parse::<bool>().ok().into(),
        _ => Datum::Null,
    }
}

fn count(number: &Datum) -> Result<usize> {
    match *number {
        Datum::Int(number) if number >= 0 => Ok(number as usize),
        _ => Err(Error::invalid("a place or a length in a text cannot be negative")),
    }
}

pub(super) fn substring(text: &str, start: &Datum, length: Option<&Datum>) -> Result<Datum> {
    let length = length.map_or(Ok(usize::MAX), count)?;
    Ok(text.chars().skip(count(start)?).take(length).collect::<String>().into())
}

pub(super) fn right(text: &str, length: &Datum) -> Result<Datum> {
    substring(text, &text.chars().count().saturating_sub(count(length)?).into(), None)
}

pub(super) fn replace(context: &Context<'_>, text: &str, old: &str, new: &str) -> Result<Datum> {
    context.check_room(text.matches(old).count().saturating_mul(new.len()))?;
    Ok(text.replace(old, new).into())
}

pub(super) fn split(context: &Context<'_>, text: &str, separator: &str) -> Result<Datum> {
    context.check_room(text.matches(separator).count() * 2 * size_of::<Datum>())?;
    Ok(text
        .split(separator)
        .filter(|part| !separator.is_empty() || !part.is_empty())
        .map(Datum::from)
        .collect())
}

/// One of version 4.
pub(super) fn random_uuid() -> String {
    let digits = format!("{:032x}", fastrand::u128(..));
    let variant = fastrand::u8(8..12);
    format!(
        "{}-{}-4{}-{variant:x}{}-{}",
        &digits[..8],
        &digits[8..12],
        &digits[13..16],
        &digits[17..20],
        &digits[20..]
    )
}
