//! Reads the rows of a Parquet file.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use clewdb_storage::Value;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::{Type, TypePtr};

use super::record::{Fields, as_text};
use super::{Place, ReadOptions, json, number};
use crate::{Code, Error, Result};

pub(super) struct ParquetRows {
    pub path: PathBuf,
    pub fields: Fields,
    pub row: u64,
    rows: RowIter<'static>,
    columns: Vec<TypePtr>,
}

impl ParquetRows {
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        let file = File::open(path).map_err(|cause| Error::io("read", path, cause))?;
        let reader = guarded(Place::file(path), || SerializedFileReader::new(file))?;
        let unpacked =
            reader.metadata().row_groups().iter().map(|group| group.total_byte_size().unsigned_abs());
        if unpacked.fold(0, u64::saturating_add) > options.decompressed_limit {
            let message = format!("{} unpacks to more than max_decompressed_mb", path.display());
            return Err(Error::new(Code::Limit, message).with_help("raise that setting"));
        }
        let schema = reader.metadata().file_metadata().schema_descr();
        if let Some(leaf) =
            schema.columns().iter().find(|leaf| leaf.converted_type() == ConvertedType::INTERVAL)
        {
            return Err(Place::file(path)
                .error(format!("column {:?} holds intervals", leaf.name()))
                .with_help("write it as text"));
        }
        let columns = schema.root_schema().get_fields().to_vec();
        let rows = RowIter::from_file_into(Box::new(reader));
        Ok(Self { path: path.to_owned(), fields: Fields::default(), row: 0, rows, columns })
    }

    pub fn advance(&mut self) -> Result<bool> {
        self.row += 1;
        let row = guarded(Place::row(&self.path, self.row), || self.rows.next().transpose())?;
        let Some(row) = row else { return Ok(false) };
        let cells = row.into_columns().into_iter().zip(&self.columns);
        self.fields.set(cells.map(|((name, field), column)| (name, convert(&field, column))));
        Ok(true)
    }
}

/// The parquet crate panics on some damaged files, which must be an error like any other.
fn guarded<T>(place: Place, read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(ParquetError::General("it is damaged".into())));
    outcome.map_err(|cause| place.error(format!("cannot be read as Parquet ({cause})")))
}

/// A count of nanoseconds as the parquet crate would show microseconds, and then the last three digits.
fn nanos(as_micros: fn(i64) -> Field, count: i64) -> Value {
    let mut text = as_micros(count.div_euclid(1000)).to_string();
    if let rest @ 1.. = count.rem_euclid(1000) {
        text.insert_str(text.find(" +").unwrap_or(text.len()), &format!("{rest:03}"));
    }
    text.into()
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

/// The parquet crate gives JSON as a string, and nanoseconds, which pandas writes, as a number. `column` tells them.
fn convert(field: &Field, column: &Type) -> Value {
    let info = column.get_basic_info();
    match field {
        Field::Str(text) if info.converted_type() == ConvertedType::JSON => {
            json::value(text).unwrap_or_else(|_| text.as_str().into())
        }
        Field::Long(count) => match info.logical_type_ref() {
            Some(LogicalType::Timestamp(kind)) if kind.unit == TimeUnit::NANOS => {
                nanos(Field::TimestampMicros, *count)
            }
            Some(LogicalType::Time(kind)) if kind.unit == TimeUnit::NANOS => nanos(Field::TimeMicros, *count),
            _ => Value::Int(*count),
        },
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
            Err(_) => bytes.data().iter().map(|byte| format!("{byte:02x}")).collect::<String>().into(),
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
            let [keys, values] = [0, 1].map(|at| child(child(column, 0), at));
            let name = |key| as_text(&convert(key, keys)).unwrap_or_default().into_owned();
            Value::Map(map.entries().iter().map(|(key, field)| (name(key), convert(field, values))).collect())
        }
        Field::Date(days) => date(field, (*days).into()),
        Field::TimestampMillis(millis) => date(field, millis / 86_400_000),
        Field::TimestampMicros(micros) => date(field, micros / 86_400_000_000),
        Field::TimeMillis(_) | Field::TimeMicros(_) => field.to_string().into(),
    }
}

/// DuckDB writes an infinite date as the largest number, and the parquet crate panics beyond 260,000 years.
fn date(field: &Field, days: i64) -> Value {
    match days {
        95_000_000.. => "infinity".into(),
        ..=-95_000_000 => "-infinity".into(),
        _ => field.to_string().into(),
    }
}
