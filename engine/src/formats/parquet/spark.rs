//! Reads the timestamps that Spark writes as 96-bit integers, which the parquet crate's rows cut to milliseconds.

use clewdb_storage::Value;
use parquet::basic::Type;
use parquet::column::reader::{ColumnReaderImpl, get_typed_column_reader};
use parquet::data_type::Int96Type;
use parquet::errors::ParquetError;
use parquet::file::reader::FileReader;
use parquet::record::Field;

use super::{Reader, value};

/// Reads those columns a second time, in step with the rows.
pub(super) struct Timestamps {
    reader: Reader,
    /// For each such column outside any list or struct, its number among the leaves and among a row's values.
    columns: Vec<(usize, usize)>,
    readers: Vec<ColumnReaderImpl<Int96Type>>,
    next_group: usize,
    rows_left: i64,
}

impl Timestamps {
    pub fn new(reader: Reader) -> Self {
        let schema = reader.metadata().file_metadata().schema_descr();
        let mut columns = Vec::new();
        for (number, leaf) in schema.columns().iter().enumerate() {
            if leaf.physical_type() == Type::INT96
                && leaf.path().parts().len() == 1
                && leaf.max_rep_level() == 0
            {
                columns.push((number, schema.get_column_root_idx(number)));
            }
        }
        Self { reader, columns, readers: Vec::new(), next_group: 0, rows_left: 0 }
    }

    /// Gives the timestamps among the next row's values the digits that they have lost.
    pub fn refine(&mut self, values: &mut [Value]) -> Result<(), ParquetError> {
        if self.columns.is_empty() {
            return Ok(());
        }
        while self.rows_left <= 0 {
            let group = self.reader.get_row_group(self.next_group)?;
            self.readers.clear();
            for &(leaf, _) in &self.columns {
                self.readers.push(get_typed_column_reader(group.get_column_reader(leaf)?));
            }
            self.rows_left = group.metadata().num_rows();
            self.next_group += 1;
        }
        self.rows_left -= 1;
        for (reader, &(_, column)) in self.readers.iter_mut().zip(&self.columns) {
            let mut read = Vec::new();
            reader.read_records(1, Some(&mut Vec::new()), None, &mut read)?;
            let Some(moment) = read.first() else { continue };
            // The first two of its three words count the nanoseconds of the day.
            let nanos = i64::from(moment.data()[1]) << 32 | i64::from(moment.data()[0]);
            if nanos % 1_000_000 != 0 {
                values[column] =
                    value::nanos(Field::TimestampMicros, moment.to_micros(), nanos % 1000).into();
            }
        }
        Ok(())
    }
}
