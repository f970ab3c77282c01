//! Opens any file of records, by its extension or else by its content.

use std::path::Path;

use super::decode::Text;
use super::element::ElementReader;
use super::gexf::Gexf;
use super::graphml::GraphMl;
use super::header::Recognise;
use super::json::JsonRecords;
use super::obo::Obo;
#[cfg(feature = "parquet")]
use super::parquet::ParquetRows;
use super::record::Fields;
use super::table::Table;
#[cfg(feature = "office")]
use super::xlsx::Workbook;
use super::{Format, Place, ReadOptions, Record};
use crate::Result;

/// The records of one file, read as they are asked for.
pub(crate) struct Records(Reader);

enum Reader {
    Table(Table),
    Json(JsonRecords),
    #[cfg(feature = "office")]
    Xlsx(Workbook),
    #[cfg(feature = "parquet")]
    Parquet(Box<ParquetRows>),
    Elements {
        format: &'static str,
        reader: Box<dyn ElementReader>,
        fields: Fields,
    },
}

impl Reader {
    fn elements(format: &'static str, reader: impl ElementReader + 'static) -> Self {
        Self::Elements { format, reader: Box::new(reader), fields: Fields::default() }
    }
}

impl Records {
    /// `recognise` tells a table's header from the rows above it.
    pub fn open(path: &Path, options: &ReadOptions, recognise: Recognise) -> Result<Self> {
        let format = options.format_of(path).or_else(|| Format::of_magic(path));
        match format {
            #[cfg(feature = "parquet")]
            Some(Format::Parquet) => {
                return Ok(Self(Reader::Parquet(Box::new(ParquetRows::open(path, options)?))));
            }
            #[cfg(not(feature = "parquet"))]
            Some(Format::Parquet) => return Err(super::left_out(path, "parquet")),
            #[cfg(not(feature = "office"))]
            Some(Format::Xlsx) => return Err(super::left_out(path, "office")),
            #[cfg(feature = "office")]
            Some(Format::Xlsx) => return Ok(Self(Reader::Xlsx(Workbook::open(path, options, recognise)?))),
            _ => {}
        }
        let text = Text::open(path, options)?;
        Ok(Self(match format.unwrap_or_else(|| Format::of_text(text.rest())) {
            Format::Table => Reader::Table(Table::open(text, options, recognise)?),
            Format::Json => Reader::Json(JsonRecords::open(text, options, true)?),
            Format::JsonLines => Reader::Json(JsonRecords::open(text, options, false)?),
            Format::GraphMl => Reader::elements("GraphML", GraphMl::open(text)),
            Format::Gexf => Reader::elements("GEXF", Gexf::open(text)),
            Format::Obo => Reader::elements("OBO", Obo::open(text)?),
            _ => {
                let help =
                    "give CSV, TSV, XLSX, JSON, JSON Lines or Parquet; IMPORT FROM loads a whole graph";
                return Err(Place::file(path).error("this kind of file holds no records").with_help(help));
            }
        }))
    }

    /// The next record. The inner error is a fault of that record alone, and reading may go on past it.
    pub fn next(&mut self) -> Result<Option<Result<Record<'_>>>> {
        Ok(match &mut self.0 {
            Reader::Table(table) => table.advance()?.map(|row| row.map(|()| Record::Row(table))),
            Reader::Json(json) => json.advance()?.map(|row| row.map(|()| json.current())),
            #[cfg(feature = "office")]
            Reader::Xlsx(workbook) => {
                workbook.next().map(|row| row.map(|(fields, place)| Record::Fields(fields, place)))
            }
            #[cfg(feature = "parquet")]
            Reader::Parquet(rows) => rows.next()?.map(Ok),
            Reader::Elements { reader, fields, .. } => reader.next()?.map(|element| {
                fields.set_element(element?);
                Ok(Record::Fields(fields, reader.place()))
            }),
        })
    }

    pub(super) fn table(&self) -> Option<&Table> {
        if let Reader::Table(table) = &self.0 { Some(table) } else { None }
    }

    /// The columns, if all records have the same.
    pub(super) fn columns(&self) -> Option<&[String]> {
        match &self.0 {
            Reader::Table(table) => Some(&table.columns),
            #[cfg(feature = "parquet")]
            Reader::Parquet(rows) => Some(&rows.columns),
            _ => None,
        }
    }

    /// The format, for people.
    pub fn describe(&self) -> String {
        match &self.0 {
            Reader::Table(table) => table.describe(),
            Reader::Json(_) => "JSON".to_owned(),
            #[cfg(feature = "office")]
            Reader::Xlsx(_) => "XLSX".to_owned(),
            #[cfg(feature = "parquet")]
            Reader::Parquet(_) => "Parquet".to_owned(),
            Reader::Elements { format, .. } => (*format).to_owned(),
        }
    }

    /// What was guessed or passed over so far. The user should hear of each.
    pub fn notes(&self) -> Vec<String> {
        match &self.0 {
            Reader::Table(table) => table.notes(),
            Reader::Json(json) => json.notes.clone(),
            #[cfg(feature = "office")]
            Reader::Xlsx(workbook) => workbook.notes.clone(),
            #[cfg(feature = "parquet")]
            Reader::Parquet(_) => Vec::new(),
            Reader::Elements { reader, .. } => reader.notes(),
        }
    }
}

#[cfg(test)]
pub(super) mod tests {
    use serde_json::json;

    use super::*;
    use crate::formats::find_column;

    /// The records of a file with this content, as JSON objects.
    pub fn read_with(
        name: &str,
        content: impl AsRef<[u8]>,
        options: &ReadOptions,
    ) -> Result<serde_json::Value> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(name);
        std::fs::write(&path, content).unwrap();
        let known =
            |names: &[String]| ["id", "name"].iter().filter_map(|name| find_column(names, &[name])).count();
        let mut records = Records::open(&path, options, &known)?;
        let mut rows = Vec::new();
        while let Some(record) = records.next()? {
            let mut record = record?;
            let mut row = serde_json::Map::new();
            for (at, name) in record.columns().to_vec().into_iter().enumerate() {
                let value = if name == "id" { json!(record.text(at)?) } else { json!(record.take(at)?) };
                row.insert(name, value);
            }
            rows.push(row);
        }
        Ok(json!(rows))
    }

    fn read(name: &str, content: &str) -> Result<serde_json::Value> {
        read_with(name, content, &ReadOptions::default())
    }

    fn clean() -> serde_json::Value {
        json!([{"id": "007", "name": "Café, Ltd", "size": 1234.5}, {"id": "7", "name": "B", "size": 2}])
    }

    #[test]
    fn tables_as_people_save_them_give_the_clean_rows() {
        for content in [
            "id,name,size\n007,\"Café, Ltd\",1234.5\n7,B,2\n",
            "id,name,size\r007,\"Cafe\u{301}, Ltd\",\"1,234.5\"\r7,B,2",
            " ID , Name ,SIZE\r\n007, \"Café, Ltd\" , 1234.5\r\n\r\n,,\r\n  \r\n7, B ,2\r\n",
            "sep=;\nid;name;size;\n007;Café, Ltd;1.234,5;\n7;B;2;\n",
            "Shops,,\nName,May export,\n,,\n# id, then more\nid,name,size\n007,\"Café, Ltd\",1234.5\n# end\n7,B,2\n",
            "#id\tname\tsize\n007\tCafé, Ltd\t1234.5\n7\tB\t2\n",
            "id\tname\tsize\n007\tCafé, Ltd\t1234.5\nid\tname\tsize\n7\tB\t2\n",
            "```csv\n\"id\"|\"name\"|\"size\"\n\"007\"|\"Café, Ltd\"|\"1234.5\"\n\"7\"|\"B\"|\"2\"\n```\n",
        ] {
            assert_eq!(read("t.csv", content).unwrap(), clean(), "{content}");
        }
    }

    #[test]
    fn json_gives_the_same_records_however_they_are_wrapped() {
        let a = r#"{"id": "007", "name": "Café, Ltd", "size": 1234.5}"#;
        let b = r#"{"id": 7, "name": "B", "size": 2}"#;
        for content in [
            format!("{a}\n{b}"),
            format!("// export\r\n{a},\r\n\r\n{b},\r\n"),
            format!("[\n{a},\n{b}\n]"),
            format!(r#"{{"graph": {{"a": NaN}}, "nodes": [{a}], "links": [{b}], "directed": true}}"#),
        ] {
            assert_eq!(read("t.json", &content).unwrap(), clean(), "{content}");
        }
        let python = read("t.jsonl", r#"{"a": NaN, "b": "NaN", "c": [-Infinity]}"#).unwrap();
        assert_eq!(python, json!([{"a": null, "b": "NaN", "c": [null]}]));
    }

    #[test]
    fn a_column_with_one_leading_zero_stays_text() {
        let rows = read("t.csv", "id,zip,ok,n\na,10001,TRUE,n/a\nb,08123,false,3\n").unwrap();
        assert_eq!(rows[0], json!({"id": "a", "zip": "10001", "ok": true, "n": null}));
    }

    #[test]
    fn an_ambiguous_comma_names_the_option_that_settles_it() {
        let content = "id;size\na;1,234\n";
        let error = read("t.csv", content).unwrap_err().to_string();
        assert!(error.contains("line 2") && error.contains("1,234") && error.contains("decimal"), "{error}");
        let options = ReadOptions { decimal: Some(','), ..ReadOptions::default() };
        assert_eq!(read_with("t.csv", content, &options).unwrap()[0]["size"], 1.234);
    }

    #[test]
    fn faults_name_their_line() {
        for (name, content, expected) in [
            ("t.csv", "id,name\r\n1,\"two\r\nlines\"\r\n\r\n2,a,b\r\n", "line 5: the row has 3 cells"),
            ("t.csv", "id,name\n1,a\n2,\"open\n3,c\n", "line 3: a quote opens a cell and is never closed"),
            ("t.csv", "id,age:int\n1,old\n", "line 2: in column \"age\", \"old\" is not a whole number"),
            ("t.csv", "id,name,name\n", "two columns are named \"name\""),
            ("t.jsonl", "{\"id\": 1}\n\n{\"id\": 2\n{\"id\": 3}\n", "line 3: this is not valid JSON"),
            ("t.json", "[\n{\"id\": 1},\n{\"id\":\n oops}]", "line 4: this is not valid JSON"),
            ("t.json", "[{\"id\": 1},", "ends before its brackets"),
            ("t.graphml", "<graphml>\n<graph>\n<node id='a'>", "line 3: this is not well-formed XML"),
        ] {
            let error = read(name, content).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn records_longer_than_a_block_are_whole() {
        let name = "é\n".repeat(600_000);
        let expected = json!([{"id": "a", "name": name}, {"id": "b", "name": name}]);
        assert_eq!(read("t.csv", &format!("id,name\na,\"{name}\"\nb,\"{name}\"")).unwrap(), expected);
        assert_eq!(read("t.json", &json!({"data": expected}).to_string()).unwrap(), expected);
    }
}
