//! Reads the rows of a Parquet file.

mod limits;
mod spark;
#[cfg(test)]
mod tests;
mod value;

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use clewdb_storage::Value;
use parquet::basic::ConvertedType;
use parquet::errors::ParquetError;
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::reader::RowIter;
use parquet::schema::types::TypePtr;

use self::spark::Timestamps;
use super::record::Fields;
use super::{Place, ReadOptions, Record};
use crate::{Error, Result};

type Reader = SerializedFileReader<File>;

pub(super) struct ParquetRows {
    path: PathBuf,
    /// The file's own columns, its index and its partition.
    pub columns: Vec<String>,
    types: Vec<TypePtr>,
    rows: RowIter<'static>,
    timestamps: Timestamps,
    index: Option<RangeIndex>,
    partition: Vec<Value>,
    fields: Fields,
    row: u64,
}

/// An index of evenly spaced integers, which pandas stores as metadata and not as a column.
#[derive(serde::Deserialize)]
struct RangeIndex {
    name: String,
    start: i64,
    stop: i64,
    step: i64,
}

impl ParquetRows {
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        let reader = open(path)?;
        limits::check(&reader, path, options)?;
        let metadata = reader.metadata().file_metadata();
        let schema = metadata.schema_descr();
        if let Some(leaf) =
            schema.columns().iter().find(|leaf| leaf.converted_type() == ConvertedType::INTERVAL)
        {
            let error = Place::file(path).error(format!("column {:?} holds intervals", leaf.name()));
            return Err(error.with_help("write it as text"));
        }
        let types = schema.root_schema().get_fields().to_vec();
        let mut columns: Vec<String> = types.iter().map(|column| column.name().to_owned()).collect();
        let index = RangeIndex::of(metadata).filter(|index| !columns.contains(&index.name));
        if let Some(index) = &index {
            columns.push(index.name.clone());
        }
        let (partition_columns, partition): (Vec<_>, Vec<_>) =
            options.partition_beside(&columns).into_iter().unzip();
        columns.extend(partition_columns);
        Ok(Self {
            path: path.to_owned(),
            columns,
            types,
            timestamps: Timestamps::new(open(path)?),
            rows: RowIter::from_file_into(Box::new(reader)),
            index,
            partition,
            fields: Fields::default(),
            row: 0,
        })
    }

    pub fn next(&mut self) -> Result<Option<Record<'_>>> {
        self.row += 1;
        let place = Place::row(&self.path, self.row);
        let Some(row) = guarded(place, || self.rows.next().transpose())? else { return Ok(None) };
        let fields = row.get_column_iter().zip(&self.types);
        let mut values: Vec<Value> =
            fields.map(|((_, field), column)| value::convert(field, column)).collect();
        guarded(place, || self.timestamps.refine(&mut values))?;
        if let Some(index) = &mut self.index {
            values.push(Value::Int(index.start));
            index.start = index.start.saturating_add(index.step);
        }
        values.extend_from_slice(&self.partition);
        self.fields.set(self.columns.iter().cloned().zip(values));
        Ok(Some(Record::Fields(&mut self.fields, place)))
    }
}

impl RangeIndex {
    /// Nothing for an index without a name, which only counts the rows, or one that was copied from a longer table.
    fn of(metadata: &FileMetaData) -> Option<Self> {
        let entry = metadata.key_value_metadata()?.iter().find(|entry| entry.key == "pandas")?;
        let mut pandas: serde_json::Value = serde_json::from_str(entry.value.as_ref()?).ok()?;
        let index: Self = serde_json::from_value(pandas.pointer_mut("/index_columns/0")?.take()).ok()?;
        let length = index.stop.abs_diff(index.start).div_ceil(index.step.unsigned_abs().max(1));
        (length == metadata.num_rows().unsigned_abs()).then_some(index)
    }
}

fn open(path: &Path) -> Result<Reader> {
    let file = File::open(path).map_err(|cause| Error::io("read", path, cause))?;
    guarded(Place::file(path), || SerializedFileReader::new(file))
}

/// The parquet crate panics on some damaged files, which must be an error like any other.
fn guarded<T>(place: Place, read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(ParquetError::General("it is damaged".into())));
    outcome.map_err(|cause| place.error(format!("cannot be read as Parquet ({cause})")))
}
