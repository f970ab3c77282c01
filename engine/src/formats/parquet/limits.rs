//! Refuses a Parquet file that unpacks to too much. The parquet crate builds a whole row before anything can measure it.

use std::path::Path;

use parquet::column::reader::ColumnReader;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, RowGroupReader};

use super::{Reader, guarded};
use crate::formats::json::MAX_VALUES;
use crate::formats::{Place, ReadOptions};
use crate::{Code, Error, Result};

pub(super) fn check(reader: &Reader, path: &Path, options: &ReadOptions) -> Result<()> {
    let groups = reader.metadata().row_groups();
    let unpacked =
        groups.iter().map(|group| group.total_byte_size().unsigned_abs()).fold(0, u64::saturating_add);
    if unpacked > options.decompressed_limit {
        let message = format!("{} unpacks to more than max_decompressed_mb", path.display());
        return Err(Error::new(Code::Limit, message).with_help("raise that setting"));
    }
    for (group_number, group) in groups.iter().enumerate() {
        let rows = group.num_rows().unsigned_abs().max(1);
        for (leaf, column) in group.columns().iter().enumerate() {
            let values = column.num_values().unsigned_abs();
            let name = column.column_path();
            if values / rows > MAX_VALUES as u64 {
                let message =
                    format!("{}: a list in {name} has more than {MAX_VALUES} values", path.display());
                return Err(Error::new(Code::Limit, message).with_help("split it into several rows"));
            }
            // A list may repeat one long value of the column's dictionary, at no cost in the file.
            let most_bytes = values.saturating_mul(column.uncompressed_size().unsigned_abs());
            if column.column_descr().max_rep_level() == 0 || most_bytes <= options.record_limit as u64 {
                continue;
            }
            let longest =
                guarded(Place::file(path), || longest_row(&*reader.get_row_group(group_number)?, leaf))?;
            if longest > options.record_limit {
                let limit = options.record_limit >> 20;
                let message = format!("{}: a list in {name} is longer than {limit} MiB", path.display());
                return Err(Error::new(Code::Limit, message).with_help("split it, or raise max_record_mb"));
            }
        }
    }
    Ok(())
}

/// The most bytes of text that one row has in this column. Values share the dictionary's memory here.
fn longest_row(group: &dyn RowGroupReader, leaf: usize) -> Result<usize, ParquetError> {
    let ColumnReader::ByteArrayColumnReader(mut column) = group.get_column_reader(leaf)? else {
        return Ok(0);
    };
    let mut definitions = Vec::new();
    let mut repetitions = Vec::new();
    let mut values = Vec::new();
    let mut longest = 0;
    loop {
        let (_, _, levels) =
            column.read_records(1, Some(&mut definitions), Some(&mut repetitions), &mut values)?;
        if levels == 0 {
            return Ok(longest);
        }
        longest = longest.max(values.drain(..).map(|value| value.len()).sum());
        definitions.clear();
        repetitions.clear();
    }
}
