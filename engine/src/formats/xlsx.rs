//! Reads the sheets of an Excel workbook as tables. Its cells have types of their own, which they keep, except
//! for a number that was typed as text among real ones.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use calamine::{CellErrorType, DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use clewdb_storage::Value;

use super::cell::{Cast, TOTAL_ROW, Tally, is_total};
use super::header::{self, EARLY_ROWS, EarlyRow, Recognise};
use super::record::Fields;
use super::{Place, ReadOptions, as_text, json, number};
use crate::text::unicode::composed;
use crate::{Code, Error, Result};

/// A workbook is held in memory, and may unpack to this many times the limit on a record.
const RECORDS_IN_MEMORY: usize = 4;
/// Excel's last column is XFD.
const MAX_COLUMNS: u32 = 16_384;

/// The cells of a row that hold anything, each with its column.
struct Row {
    number: u64,
    cells: Vec<(usize, Value)>,
}

struct Sheet {
    name: String,
    /// How messages name it: `fleet.xlsx[Nodes]`.
    label: PathBuf,
    header: Vec<String>,
    columns: Vec<String>,
    casts: Vec<Option<Cast>>,
    rows: VecDeque<Row>,
}

pub(super) struct Workbook {
    sheets: VecDeque<Sheet>,
    fields: Fields,
    row: u64,
    pub notes: Vec<String>,
}

impl Workbook {
    pub fn open(path: &Path, options: &ReadOptions, recognise: Recognise) -> Result<Self> {
        let mut notes = Vec::new();
        let mut sheets = VecDeque::new();
        let tables = read_sheets(path, RECORDS_IN_MEMORY * options.record_limit, &mut notes)?;
        let header_of = |rows: &[EarlyRow]| header::best_row(rows, options, recognise).map(|(_, at)| at);
        let early: Vec<Vec<EarlyRow>> = tables.iter().map(|(_, rows)| early_rows(rows, options)).collect();
        let has_known_header = early.iter().any(|rows| header_of(rows).is_some());
        for ((name, rows), early) in tables.into_iter().zip(early) {
            let label = PathBuf::from(format!("{}[{name}]", path.display()));
            let place = Place::file(&label);
            let (header, rows_before_data) = match header_of(&early) {
                Some(at) => (early[at].names(), at + 1),
                None if options.header_line == Some(0) => {
                    (header::numbered(early.iter().map(|row| row.cells.len()).max().unwrap_or(0)), 0)
                }
                None if has_known_header => {
                    notes.push(format!("{place}: passed over this sheet, which has no known header"));
                    continue;
                }
                // The caller will say which columns it misses.
                None => (early[0].names(), 1),
            };
            if rows_before_data > 1 && options.header_line.is_none() {
                notes.push(format!(
                    "{place}: passed over {} title rows above the table",
                    rows_before_data - 1
                ));
            }
            let (columns, casts) = header::columns(&header, place)?;
            let rows = rows.into_iter().skip(rows_before_data).collect();
            let mut sheet = Sheet { name: name.trim().to_lowercase(), label, header, columns, casts, rows };
            sheet.read_typed_numbers(&mut notes);
            let last = sheet.rows.back().and_then(|row| row.cells.first());
            if last.is_some_and(|(column, cell)| *column == 0 && cell.as_str().is_some_and(is_total)) {
                notes.push(format!("{}: {TOTAL_ROW}", Place::file(&sheet.label)));
            }
            sheets.push_back(sheet);
        }
        Ok(Self { sheets, fields: Fields::default(), row: 0, notes })
    }

    /// The next row and its place. The error is a fault of that row alone.
    pub fn next(&mut self) -> Option<Result<(&mut Fields, Place<'_>)>> {
        while self.sheets.front()?.rows.is_empty() {
            self.sheets.pop_front();
            self.row = 0;
        }
        let sheet = self.sheets.front_mut()?;
        if self.row == 0 {
            self.fields.enter_sheet(&sheet.name, &sheet.header);
        }
        let row = sheet.rows.pop_front()?;
        self.row = row.number;
        let place = Place::row(&sheet.label, row.number);
        let values = match sheet.values(row) {
            Ok(values) => values,
            Err(fault) => return Some(Err(place.error(fault))),
        };
        self.fields.set(sheet.columns.iter().cloned().zip(values));
        Some(Ok((&mut self.fields, place)))
    }
}

impl Sheet {
    /// In a column of numbers, reads text such as `12` as a number and `n/a` as missing. Other spellings stay, with a
    /// note: people type `1.10` as text so that it keeps its digits.
    fn read_typed_numbers(&mut self, notes: &mut Vec<String>) {
        let mut tallies = vec![(Tally::default(), false); self.columns.len()];
        for (column, value) in self.rows.iter().flat_map(|row| &row.cells) {
            if let (Some((tally, has_number)), Some(None)) =
                (tallies.get_mut(*column), self.casts.get(*column))
            {
                tally.add(&as_text(value).unwrap_or_default());
                *has_number |= value.as_f64().is_some();
            }
        }
        let is_numeric =
            Vec::from_iter(tallies.iter().map(|(tally, has_number)| *has_number && tally.is_numeric()));
        let mut is_noted = vec![false; self.columns.len()];
        for row in &mut self.rows {
            for (column, value) in
                row.cells.iter_mut().filter(|(column, _)| is_numeric.get(*column) == Some(&true))
            {
                let Some(text) = value.as_str() else { continue };
                let read = Cast::Number('.').apply(text.into()).ok().filter(|read| read.as_str().is_none());
                match read.filter(|read| read.is_null() || read.to_string() == text) {
                    Some(read) => *value = read,
                    None if std::mem::replace(&mut is_noted[*column], true) => {}
                    None => notes.push(format!(
                        "{}: column {:?} holds numbers, but {text:?} and its like stay text",
                        Place::row(&self.label, row.number),
                        self.columns[*column]
                    )),
                }
            }
        }
    }

    fn values(&self, row: Row) -> std::result::Result<Vec<Value>, String> {
        let mut values = vec![Value::Null; self.columns.len()];
        for (column, value) in row.cells {
            values[column] = match self.casts.get(column) {
                None => return Err(format!("column {} has a value, and no name in the header", column + 1)),
                Some(None) => value,
                Some(Some(cast)) => cast
                    .apply(as_text(&value).unwrap_or_default())
                    .map_err(|fault| format!("in column {:?}, {fault}", self.columns[column]))?,
            };
        }
        Ok(values)
    }
}

fn early_rows(rows: &[Row], options: &ReadOptions) -> Vec<EarlyRow> {
    let mut early = Vec::<EarlyRow>::new();
    for row in rows {
        if early.len() >= EARLY_ROWS && Some(row.number) > options.header_line {
            break;
        }
        let mut cells = Vec::new();
        for (column, value) in &row.cells {
            cells.resize(cells.len().max(column + 1), String::new());
            cells[*column] = value.to_string();
        }
        let follows_blank = early.last().is_some_and(|above| above.line + 1 < row.number);
        early.push(EarlyRow { line: row.number, cells, follows_blank, ..EarlyRow::default() });
    }
    early
}

/// The names and rows of the visible sheets that hold anything.
fn read_sheets(path: &Path, limit: usize, notes: &mut Vec<String>) -> Result<Vec<(String, Vec<Row>)>> {
    let open = || File::open(path).map(BufReader::new).map_err(|cause| Error::io("read", path, cause));
    // The library unpacks without a bound, so the parts are measured first.
    if unpacked_size(open()?, limit as u64).map_err(|cause| damaged(path, cause))? > limit as u64 {
        return Err(too_large(path, limit));
    }
    let mut workbook = Xlsx::new(open()?).map_err(|cause| damaged(path, cause))?;
    let mut sheets = Vec::new();
    let mut text_size = 0;
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.typ != SheetType::WorkSheet {
            continue;
        }
        if sheet.visible != SheetVisible::Visible {
            notes.push(format!("{}: passed over the hidden sheet {:?}", path.display(), sheet.name));
            continue;
        }
        let mut cells = workbook.worksheet_cells_reader(&sheet.name).map_err(|cause| damaged(path, cause))?;
        let mut rows = Vec::<Row>::new();
        while let Some(cell) = cells.next_cell().map_err(|cause| damaged(path, cause))? {
            let (row, column) = cell.get_position();
            if column >= MAX_COLUMNS {
                return Err(damaged(path, "a cell lies beyond the last column"));
            }
            let value = value(cell.get_value());
            // A shared string is stored once, and takes room in each cell.
            text_size += value.as_str().map_or(0, str::len);
            if text_size > limit {
                return Err(too_large(path, limit));
            }
            if value.is_null() {
                continue;
            }
            let number = u64::from(row) + 1;
            match rows.last_mut() {
                Some(last) if last.number == number => last.cells.push((column as usize, value)),
                _ => rows.push(Row { number, cells: vec![(column as usize, value)] }),
            }
        }
        if !rows.is_empty() {
            sheets.push((sheet.name, rows));
        }
    }
    Ok(sheets)
}

/// Stops counting once it is past `limit`.
fn unpacked_size(file: BufReader<File>, limit: u64) -> io::Result<u64> {
    let mut archive = zip::ZipArchive::new(file)?;
    let mut size = 0;
    for index in 0..archive.len() {
        size += io::copy(&mut archive.by_index(index)?.take(limit + 1 - size), &mut io::sink())?;
    }
    Ok(size)
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    let error = Place::file(path).error(format!("cannot be read as XLSX ({cause})"));
    error.with_help("save it as an Excel workbook without a password, or as CSV")
}

fn too_large(path: &Path, limit: usize) -> Error {
    Error::new(Code::Limit, format!("{} unpacks to more than {} MiB", path.display(), limit >> 20))
        .with_help("save its sheets as CSV, or raise max_record_mb")
}

fn value(cell: &DataRef) -> Value {
    let text = |text: &str| match text.trim() {
        "" => Value::Null,
        text => composed(text).into_owned().into(),
    };
    match cell {
        DataRef::Empty | DataRef::Error(CellErrorType::NA) => Value::Null,
        DataRef::Int(number) => Value::Int(*number),
        // Excel has only floats. One without a fraction prints without a point.
        DataRef::Float(float) => number::exact(&float.to_string()).unwrap_or(json::float(*float)),
        DataRef::Bool(truth) => Value::Bool(*truth),
        DataRef::Error(error) => error.to_string().into(),
        DataRef::DateTime(moment) => spell_moment(moment).into(),
        DataRef::SharedString(shared) => text(shared),
        DataRef::String(string) | DataRef::DateTimeIso(string) | DataRef::DurationIso(string) => text(string),
    }
}

/// A date, a time of day or a duration, in ISO 8601's order.
pub(super) fn spell_moment(moment: &ExcelDateTime) -> String {
    let days = moment.as_f64();
    if moment.is_duration() || days < 1.0 {
        let sign = if days < 0.0 { "-" } else { "" };
        let seconds = (days.abs() * 86_400.0).round() as u64;
        return format!("{sign}{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let date = format!("{year}-{month:02}-{day:02}");
    match (hour, minute, second, milli) {
        (0, 0, 0, 0) => date,
        (.., 0) => format!("{date} {hour:02}:{minute:02}:{second:02}"),
        _ => format!("{date} {hour:02}:{minute:02}:{second:02}.{milli:03}"),
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Write};

    use serde_json::{Value as Json, json};

    use super::*;
    use crate::formats::reader::tests::read_with;

    /// A workbook with these sheets, each a list of rows. `{"day": n}` is a date.
    fn workbook(sheets: &[(&str, Json)]) -> Vec<u8> {
        let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
        let relation = |id: &str, kind: &str, target: &str| {
            format!(r#"<Relationship Id="{id}" Type="{kinds}/{kind}" Target="{target}"/>"#)
        };
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let mut add = |name: &str, content: String| {
            archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            archive.write_all(content.as_bytes()).unwrap();
        };
        let mut listed = String::new();
        let mut relations = String::new();
        for (name, rows) in sheets {
            listed += &format!(r#"<sheet name="{name}" r:id="{name}"/>"#);
            relations += &relation(name, "worksheet", &format!("worksheets/{name}.xml"));
            let rows: String = rows.as_array().unwrap().iter().map(row).collect();
            add(
                &format!("xl/worksheets/{name}.xml"),
                format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
            );
        }
        let root = relation("root", "officeDocument", "xl/workbook.xml");
        add("_rels/.rels", format!("<Relationships>{root}</Relationships>"));
        add("xl/workbook.xml", format!("<workbook><sheets>{listed}</sheets></workbook>"));
        add("xl/_rels/workbook.xml.rels", format!("<Relationships>{relations}</Relationships>"));
        let styles = r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#;
        add("xl/styles.xml", styles.to_owned());
        archive.finish().unwrap().into_inner()
    }

    fn row(cells: &Json) -> String {
        let cell = |cell: &Json| match cell {
            Json::Null => "<c/>".to_owned(),
            Json::String(text) => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
            Json::Object(date) => format!(r#"<c s="1"><v>{}</v></c>"#, date["day"]),
            number => format!("<c><v>{number}</v></c>"),
        };
        format!("<row>{}</row>", cells.as_array().unwrap().iter().map(cell).collect::<String>())
    }

    #[test]
    fn cells_keep_their_types_below_any_title_and_a_sheet_of_notes_gives_no_rows() {
        let boats = json!([["Fleet"], [], ["Id", "Zip", "Built", "Tons"], [7, "123", {"day": 45352}, 2.5], ["007", null, null, 3]]);
        let file = workbook(&[
            ("About", json!([["Our boats"]])),
            ("Boats", boats),
            ("Ports", json!([["id", "n:int"], ["u", "4"]])),
        ]);
        assert_eq!(
            read_with("a.xlsx", file, &ReadOptions::default()).unwrap(),
            json!([
                {"id": "7", "zip": "123", "built": "2024-03-01", "tons": 2.5},
                {"id": "007", "zip": null, "built": null, "tons": 3},
                {"id": "u", "n": 4},
            ])
        );
    }

    #[test]
    fn text_among_numbers_is_a_number_only_if_that_keeps_its_spelling() {
        let sheet =
            json!([["id", "tons"], ["a", 3], ["b", "12"], ["c", "n/a"], ["d", "1.10"], ["Total", 15]]);
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.xlsx");
        std::fs::write(&path, workbook(&[("Boats", sheet)])).unwrap();
        let db = crate::Database::open(folder.path().join("db")).unwrap();
        let imported = db.query("IMPORT FROM $path", &[("path", path.to_str().unwrap().into())]).unwrap();
        let notes = imported.warnings().join("\n");
        assert!(notes.contains(r#"row 5: column "tons" holds numbers, but "1.10""#), "{notes}");
        assert!(notes.contains(TOTAL_ROW), "{notes}");
        let tons = db.query("NODES 'a', 'b', 'c', 'd' | RETURN tons", &[]).unwrap();
        assert_eq!(
            json!(Vec::from_iter(tons.rows().map(|row| row["tons"].clone()))),
            json!([3, 12, null, "1.10"])
        );
    }

    #[test]
    fn a_value_beside_the_table_is_an_error_with_its_sheet_and_row() {
        let file = workbook(&[("Boats", json!([["id", "name"], ["a", "A"], ["b", "B", "sunk"]]))]);
        let error = read_with("a.xlsx", file, &ReadOptions::default()).unwrap_err().to_string();
        assert!(error.contains("a.xlsx[Boats], row 3: column 3 has a value"), "{error}");
    }

    #[test]
    fn a_workbook_that_unpacks_to_too_much_is_refused() {
        let file = workbook(&[("Boats", json!([["id"], ["a".repeat(9000)]]))]);
        let options = ReadOptions { record_limit: 2000, ..ReadOptions::default() };
        assert_eq!(read_with("a.xlsx", file, &options).unwrap_err().code(), Code::Limit);
    }
}
