use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{
    ByteArray, ByteArrayType, DataType, FixedLenByteArrayType, Int64Type, Int96, Int96Type,
};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use serde_json::{Value, json};

use crate::formats::ReadOptions;
use crate::formats::reader::tests::read_with;

/// A file with one column. If that is repeated, all values are in one row.
fn file<T: DataType>(column: &str, values: &[T::T], properties: WriterPropertiesBuilder) -> Vec<u8> {
    let schema = parse_message_type(&format!("message table {{ {column}; }}")).unwrap();
    let mut writer =
        SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties.build())).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut leaf = group.next_column().unwrap().unwrap();
    let definitions = vec![1; values.len()];
    let repetitions: Vec<i16> = (0..values.len()).map(|at| i16::from(at > 0)).collect();
    leaf.typed::<T>().write_batch(values, Some(&definitions), Some(&repetitions)).unwrap();
    leaf.close().unwrap();
    group.close().unwrap();
    writer.into_inner().unwrap()
}

fn rows(file: Vec<u8>) -> Value {
    read_with("t.parquet", file, &ReadOptions::default()).unwrap()
}

#[test]
fn a_file_is_known_by_its_content_and_may_be_packed_with_brotli() {
    let brotli = WriterProperties::builder().set_compression(Compression::BROTLI(Default::default()));
    let file = file::<Int64Type>("required int64 n", &[7], brotli);
    assert_eq!(read_with("t.parquet.gzip", file, &ReadOptions::default()).unwrap(), json!([{"n": 7}]));
}

#[test]
fn a_time_has_a_zone_only_if_the_file_gives_one() {
    for (kind, count, expected) in [
        ("MILLIS,true", 1_500, "1970-01-01 00:00:01.500 +00:00"),
        ("MICROS,false", 1_500_000, "1970-01-01 00:00:01.500000"),
        ("NANOS,false", 1_500_000_001, "1970-01-01 00:00:01.500000001"),
    ] {
        let column = format!("required int64 at (TIMESTAMP({kind}))");
        assert_eq!(
            rows(file::<Int64Type>(&column, &[count], WriterProperties::builder()))[0]["at"],
            expected
        );
    }
}

#[test]
fn a_time_from_spark_keeps_its_microseconds() {
    let julian_day_of_1970 = 2_440_588;
    let moment = Int96::from(vec![1_234_567_000, 0, julian_day_of_1970]);
    let file = file::<Int96Type>("optional int96 at", &[moment], WriterProperties::builder());
    assert_eq!(rows(file)[0]["at"], "1970-01-01 00:00:01.234567 +00:00");
}

#[test]
fn a_uuid_has_its_hyphens() {
    let bytes = Vec::from_iter(0..16u8).into();
    let column = "required fixed_len_byte_array(16) id (UUID)";
    let file = file::<FixedLenByteArrayType>(column, &[bytes], WriterProperties::builder());
    assert_eq!(rows(file)[0]["id"], "00010203-0405-0607-0809-0a0b0c0d0e0f");
}

#[test]
fn an_index_that_pandas_stored_as_a_range_is_a_column() {
    let index =
        json!({"index_columns": [{"kind": "range", "name": "no", "start": 10, "stop": 20, "step": 5}]});
    let metadata = vec![KeyValue::new("pandas".to_owned(), index.to_string())];
    let properties = WriterProperties::builder().set_key_value_metadata(Some(metadata));
    let file = file::<Int64Type>("required int64 n", &[1, 2], properties);
    assert_eq!(rows(file), json!([{"n": 1, "no": 10}, {"n": 2, "no": 15}]));
}

#[test]
fn a_list_that_repeats_a_long_value_is_held_to_the_limit_on_a_record() {
    let options = ReadOptions { record_limit: 1 << 20, ..ReadOptions::default() };
    let read = |count| {
        let values = vec![ByteArray::from(vec![b'a'; 100_000]); count];
        let file =
            file::<ByteArrayType>("repeated binary list (STRING)", &values, WriterProperties::builder());
        read_with("t.parquet", file, &options)
    };
    assert_eq!(read(10).unwrap()[0]["list"].as_array().unwrap().len(), 10);
    let error = read(11).unwrap_err().to_string();
    assert!(error.contains("t.parquet") && error.contains("longer than 1 MiB"), "{error}");
}
