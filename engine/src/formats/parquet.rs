//! Reads the rows of a Parquet file.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use clewdb_storage::Value;
use parquet::basic::ConvertedType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;

use super::record::{Fields, as_text};
use super::{Place, ReadOptions, json};
use crate::{Code, Error, Result};

pub(super) struct ParquetRows {
    pub path: PathBuf,
    pub fields: Fields,
    pub row: u64,
    rows: RowIter<'static>,
    /// The columns that hold JSON as text.
    json: Vec<String>,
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
        let columns = reader.metadata().file_metadata().schema_descr().columns();
        let of_type = |kind| {
            columns.iter().filter(move |column| column.converted_type() == kind).map(|column| column.name())
        };
        if let Some(name) = of_type(ConvertedType::INTERVAL).next() {
            return Err(Place::file(path)
                .error(format!("column {name:?} holds intervals"))
                .with_help("write it as text"));
        }
        let json = of_type(ConvertedType::JSON).map(str::to_owned).collect();
        let rows = RowIter::from_file_into(Box::new(reader));
        Ok(Self { path: path.to_owned(), fields: Fields::default(), row: 0, rows, json })
    }

    pub fn advance(&mut self) -> Result<bool> {
        self.row += 1;
        let row = guarded(Place::row(&self.path, self.row), || self.rows.next().transpose())?;
        let Some(row) = row else { return Ok(false) };
        self.fields.set(row.into_columns().into_iter().map(|(name, field)| match field {
            Field::Str(text) if self.json.contains(&name) => {
                (name, json::value(&text).unwrap_or_else(|_| text.into()))
            }
            Field::Str(text) => (name, text.into()),
            field => (name, convert(&field)),
        }));
        Ok(true)
    }
}

/// The parquet crate panics on some damaged files, which must be an error like any other.
fn guarded<T>(place: Place, read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(ParquetError::General("it is damaged".into())));
    outcome.map_err(|cause| place.error(format!("cannot be read as Parquet ({cause})")))
}

fn convert(field: &Field) -> Value {
    match field {
        Field::Null => Value::Null,
        Field::Bool(truth) => Value::Bool(*truth),
        Field::Byte(number) => Value::Int((*number).into()),
        Field::Short(number) => Value::Int((*number).into()),
        Field::Int(number) => Value::Int((*number).into()),
        Field::Long(number) => Value::Int(*number),
        Field::UByte(number) => Value::Int((*number).into()),
        Field::UShort(number) => Value::Int((*number).into()),
        Field::UInt(number) => Value::Int((*number).into()),
        Field::ULong(number) => i64::try_from(*number).map_or_else(|_| number.to_string().into(), Value::Int),
        Field::Double(number) => json::float(*number),
        // By way of its digits, a 32-bit 0.1 stays 0.1.
        Field::Float16(_) | Field::Float(_) | Field::Decimal(_) => {
            field.to_string().parse().map_or(Value::Null, json::float)
        }
        Field::Str(text) => text.as_str().into(),
        Field::Bytes(bytes) => match bytes.as_utf8() {
            Ok(text) => text.into(),
            Err(_) => bytes.data().iter().map(|byte| format!("{byte:02x}")).collect::<String>().into(),
        },
        Field::Group(row) => {
            Value::Map(row.get_column_iter().map(|(name, field)| (name.clone(), convert(field))).collect())
        }
        Field::ListInternal(list) => Value::List(list.elements().iter().map(convert).collect()),
        Field::MapInternal(map) => {
            let name = |key| as_text(&convert(key)).unwrap_or_default().into_owned();
            Value::Map(map.entries().iter().map(|(key, field)| (name(key), convert(field))).collect())
        }
        date_or_time => date_or_time.to_string().into(),
    }
}
