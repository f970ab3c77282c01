//! Writes rows as Parquet, a group of rows at a time.

use std::io::Write;
use std::sync::Arc;

use clewdb_storage::Value;
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use super::sheet::{Column, Kind};

/// About how much memory one group of rows takes.
const GROUP_BYTES: usize = 64 << 20;

pub(super) struct ParquetWriter<'a, W: Write + Send> {
    file: SerializedFileWriter<W>,
    columns: &'a [Column],
    group: Vec<Vec<Value>>,
    bytes: usize,
}

impl<'a, W: Write + Send> ParquetWriter<'a, W> {
    pub fn new(out: W, columns: &'a [Column]) -> Result<Self> {
        let fields = columns.iter().map(|column| {
            let (physical, logical) = match column.kind() {
                Kind::Bool => (Physical::BOOLEAN, None),
                Kind::Int => (Physical::INT64, None),
                Kind::Float => (Physical::DOUBLE, None),
                Kind::String => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
                Kind::Json => (Physical::BYTE_ARRAY, Some(LogicalType::Json)),
            };
            let field = Type::primitive_type_builder(&column.name, physical);
            field.with_repetition(Repetition::OPTIONAL).with_logical_type(logical).build().map(Arc::new)
        });
        let schema =
            Type::group_type_builder("schema").with_fields(fields.collect::<Result<_>>()?).build()?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let file = SerializedFileWriter::new(out, schema.into(), properties.into())?;
        Ok(Self { file, columns, group: Vec::new(), bytes: 0 })
    }

    pub fn row(&mut self, cells: Vec<Value>) -> Result<()> {
        self.bytes +=
            cells.iter().map(|cell| size_of::<Value>() + cell.as_str().map_or(0, str::len)).sum::<usize>();
        self.group.push(cells);
        if self.bytes >= GROUP_BYTES { self.write_group() } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<()> {
        if !self.group.is_empty() {
            self.write_group()?;
        }
        self.file.close().map(drop)
    }

    fn write_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for (at, column) in self.columns.iter().enumerate() {
            let Some(writer) = group.next_column()? else { break };
            let cells = self.group.iter().map(|row| &row[at]);
            match column.kind() {
                Kind::Bool => write::<BoolType>(writer, cells.map(Value::as_bool)),
                Kind::Int => write::<Int64Type>(writer, cells.map(Value::as_i64)),
                Kind::Float => write::<DoubleType>(writer, cells.map(Value::as_f64)),
                Kind::String | Kind::Json => write::<ByteArrayType>(
                    writer,
                    cells.map(|cell| (!cell.is_null()).then(|| ByteArray::from(&*column.spell(cell)))),
                ),
            }?;
        }
        group.close()?;
        self.group.clear();
        self.bytes = 0;
        Ok(())
    }
}

fn write<T: DataType>(
    mut writer: SerializedColumnWriter,
    cells: impl Iterator<Item = Option<T::T>>,
) -> Result<()> {
    let mut present = Vec::new();
    let mut values = Vec::new();
    for cell in cells {
        present.push(i16::from(cell.is_some()));
        values.extend(cell);
    }
    writer.typed::<T>().write_batch(&values, Some(&present), None)?;
    writer.close()
}
