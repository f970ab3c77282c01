//! Turns Parquet's fields into values.

use clewdb_storage::Value;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::record::Field;
use parquet::schema::types::Type;

use crate::formats::{as_text, json, number};

/// A count of nanoseconds as the parquet crate would show microseconds, and then the last three digits.
pub(super) fn nanos(as_micros: fn(i64) -> Field, micros: i64, rest: i64) -> String {
    let mut text = as_micros(micros).to_string();
    if rest > 0 {
        text.insert_str(text.find(" +").unwrap_or(text.len()), &format!("{rest:03}"));
    }
    text
}

/// A count of `unit` since 1970. The parquet crate shows each as UTC, also one that has no zone.
fn timestamp(count: i64, unit: &TimeUnit, is_utc: bool) -> Value {
    let text = match unit {
        TimeUnit::MILLIS => date(&Field::TimestampMillis(count), count / 86_400_000),
        TimeUnit::MICROS => date(&Field::TimestampMicros(count), count / 86_400_000_000),
        TimeUnit::NANOS => nanos(Field::TimestampMicros, count.div_euclid(1000), count.rem_euclid(1000)),
    };
    if is_utc { text.into() } else { text.trim_end_matches(" +00:00").into() }
}

/// A count of `unit` since midnight.
fn time(count: i64, unit: &TimeUnit) -> Value {
    match unit {
        TimeUnit::MILLIS => Field::TimeMillis(count as i32).to_string().into(),
        TimeUnit::MICROS => Field::TimeMicros(count).to_string().into(),
        TimeUnit::NANOS => nanos(Field::TimeMicros, count.div_euclid(1000), count.rem_euclid(1000)).into(),
    }
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn uuid(bytes: &[u8]) -> String {
    [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hexadecimal(&bytes[part])).join("-")
}

/// The type of a group's field, by its place. A primitive type stands for itself.
fn child(group: &Type, at: usize) -> &Type {
    if group.is_group() { group.get_fields().get(at).map_or(group, |field| field) } else { group }
}

/// The type of a list's items. Older writers leave out the level between the two.
fn item_type(list: &Type) -> &Type {
    if list.get_basic_info().converted_type() != ConvertedType::LIST {
        return list;
    }
    let repeated = child(list, 0);
    let is_item = !repeated.is_group()
        || repeated.get_fields().len() > 1
        || repeated.name() == "array"
        || repeated.name().ends_with("_tuple");
    if is_item { repeated } else { child(repeated, 0) }
}

/// The parquet crate gives JSON as a string, a UUID as bytes, and some times as numbers. `column` tells them.
pub(super) fn convert(field: &Field, column: &Type) -> Value {
    let info = column.get_basic_info();
    match (field, info.logical_type_ref()) {
        (
            Field::Long(count) | Field::TimestampMillis(count) | Field::TimestampMicros(count),
            Some(LogicalType::Timestamp(kind)),
        ) => return timestamp(*count, &kind.unit, kind.is_adjusted_to_u_t_c),
        (Field::Long(count), Some(LogicalType::Time(kind))) => return time(*count, &kind.unit),
        (Field::Int(count), Some(LogicalType::Time(kind))) => return time((*count).into(), &kind.unit),
        (Field::Bytes(bytes), Some(LogicalType::Uuid)) if bytes.len() == 16 => {
            return uuid(bytes.data()).into();
        }
        _ => {}
    }
    match field {
        Field::Str(text) if info.converted_type() == ConvertedType::JSON => {
            json::value(text).unwrap_or_else(|_| text.as_str().into())
        }
        Field::Long(number) => Value::Int(*number),
        Field::Null => Value::Null,
        Field::Bool(truth) => Value::Bool(*truth),
        Field::Byte(number) => Value::Int((*number).into()),
        Field::Short(number) => Value::Int((*number).into()),
        Field::Int(number) => Value::Int((*number).into()),
        Field::UByte(number) => Value::Int((*number).into()),
        Field::UShort(number) => Value::Int((*number).into()),
        Field::UInt(number) => Value::Int((*number).into()),
        Field::ULong(number) => i64::try_from(*number).map_or_else(|_| number.to_string().into(), Value::Int),
        Field::Double(number) => json::float(*number),
        Field::Decimal(_) => {
            // With no places, as Oracle and Snowflake write their integers, it ends in a point.
            let digits = field.to_string();
            let digits = digits.trim_end_matches('.');
            number::exact(digits).unwrap_or_else(|| digits.into())
        }
        // By way of its digits, a 32-bit 0.1 stays 0.1.
        Field::Float16(_) | Field::Float(_) => field.to_string().parse().map_or(Value::Null, json::float),
        Field::Str(text) => text.as_str().into(),
        Field::Bytes(bytes) => match bytes.as_utf8() {
            Ok(text) => text.into(),
            Err(_) => hexadecimal(bytes.data()).into(),
        },
        Field::Group(row) => {
            let fields = row.get_column_iter().enumerate();
            Value::Map(
                fields.map(|(at, (name, field))| (name.clone(), convert(field, child(column, at)))).collect(),
            )
        }
        Field::ListInternal(list) => {
            Value::List(list.elements().iter().map(|item| convert(item, item_type(column))).collect())
        }
        Field::MapInternal(map) => {
            let keys = child(child(column, 0), 0);
            let values = child(child(column, 0), 1);
            let name = |key| as_text(&convert(key, keys)).unwrap_or_default().into_owned();
            Value::Map(map.entries().iter().map(|(key, field)| (name(key), convert(field, values))).collect())
        }
        Field::Date(days) => date(field, (*days).into()).into(),
        Field::TimestampMillis(millis) => timestamp(*millis, &TimeUnit::MILLIS, true),
        Field::TimestampMicros(micros) => timestamp(*micros, &TimeUnit::MICROS, true),
        Field::TimeMillis(_) | Field::TimeMicros(_) => field.to_string().into(),
    }
}

/// DuckDB writes an infinite date as the largest number, and the parquet crate panics beyond 260,000 years.
fn date(field: &Field, days: i64) -> String {
    match days {
        95_000_000.. => "infinity".into(),
        ..=-95_000_000 => "-infinity".into(),
        _ => field.to_string(),
    }
}
