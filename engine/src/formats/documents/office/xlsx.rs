//! The text of an Excel workbook. Each row names its columns, so that it can be found and quoted alone.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::Package;
use crate::Result;
use crate::formats::Place;
use crate::formats::documents::{Converted, too_large};
use crate::formats::xlsx::spell_moment;

/// The cells that hold anything, by column.
type Row = BTreeMap<u32, Cell>;

struct Cell {
    text: String,
    is_text: bool,
}

pub(in crate::formats::documents) fn read(bytes: &[u8], limit: usize, place: Place<'_>) -> Result<Converted> {
    let mut package = Package::open(bytes, limit, "XLSX", place)?;
    let mut converted = package.converted(None, String::new())?;
    // The library unpacks without a bound, so the parts are measured first.
    for name in package.part_names().iter().filter(|name| !name.starts_with("xl/media/")) {
        package.text(name)?;
    }
    let damaged = |cause: XlsxError| place.error(format!("this XLSX file is damaged: {cause}"));
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    for sheet in sheets {
        if sheet.visible != SheetVisible::Visible {
            converted.notes.push(format!("{place}: the hidden sheet {:?} was left out", sheet.name));
            continue;
        }
        // Cell by cell, since two cells that lie far apart would make a dense range of many gigabytes.
        let mut cells = workbook.worksheet_cells_reader(&sheet.name).map_err(damaged)?;
        let (mut rows, mut size) = (BTreeMap::<u32, Row>::new(), 0);
        while let Some(cell) = cells.next_cell().map_err(damaged)? {
            let (row, column) = cell.get_position();
            let Some(cell) = Cell::of(cell.get_value()) else { continue };
            size += cell.text.len();
            if size > limit {
                return Err(too_large(place));
            }
            rows.entry(row).or_default().insert(column, cell);
        }
        let rows = Vec::from_iter(rows.into_values());
        if !rows.is_empty() {
            converted.text += &format!("# {}\n\n", sheet.name);
            for line in lines(&rows) {
                converted.text += &line;
                if converted.text.len() > limit {
                    return Err(too_large(place));
                }
            }
            converted.text.push('\n');
        }
    }
    Ok(converted)
}

/// The header is the first row of several texts that is as wide as the next one. What stands above it is a title.
fn lines(rows: &[Row]) -> impl Iterator<Item = String> {
    let header = rows.windows(2).position(|pair| pair[0].len() >= 2 && 2 * pair[0].len() > pair[1].len());
    let header = header.filter(|&at| is_header(&rows[at]));
    rows.iter().enumerate().filter(move |&(at, _)| Some(at) != header).map(move |(at, row)| {
        let names = header.filter(|&header| header < at).map(|header| &rows[header]);
        let named = row.iter().map(|(column, cell)| match names.and_then(|names| names.get(column)) {
            Some(name) => format!("{}: {}", name.text, cell.text),
            None => cell.text.clone(),
        });
        format!("- {}\n", Vec::from_iter(named).join("; "))
    })
}

/// Whether most of a row is names: texts, or years and days that follow each other.
fn is_header(row: &Row) -> bool {
    let others = Vec::from_iter(row.values().filter(|cell| !cell.is_text).map(|cell| cell.text.as_str()));
    let is_period = |text: &&str| {
        let year = text.split('-').next().and_then(|year| year.parse::<u32>().ok());
        year.is_some_and(|year| (1900..=2100).contains(&year))
    };
    let are_periods = others.len() >= 2 && others.iter().all(is_period) && others.is_sorted_by(|a, b| a < b);
    are_periods || row.values().next().is_some_and(|first| first.is_text) && 2 * others.len() < row.len()
}

impl Cell {
    fn of(value: &DataRef<'_>) -> Option<Self> {
        let text = match value {
            DataRef::Empty => return None,
            DataRef::Int(number) => number.to_string(),
            // Excel shows 15 digits, so its 0.1 + 0.2 is 0.3.
            DataRef::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
            DataRef::Bool(truth) => truth.to_string(),
            DataRef::Error(error) => error.to_string(),
            DataRef::DateTime(moment) => spell_moment(moment),
            DataRef::SharedString(text) => (*text).to_owned(),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        };
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        let is_text = matches!(value, DataRef::String(_) | DataRef::SharedString(_));
        (!text.is_empty()).then_some(Self { text, is_text })
    }
}

#[cfg(test)]
mod tests {
    use super::super::zipped;
    use super::*;

    #[test]
    fn each_row_names_its_columns_and_a_date_is_a_date() {
        let text =
            |place: &str, text: &str| format!(r#"<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>"#);
        let rows = [
            text("A1", "Our boats"),
            text("A3", "Vessel") + &text("B3", "Built") + &text("C3", "Draught"),
            text("A4", "Petrel")
                + r#"<c r="B4" s="1"><v>45352</v></c><c r="C4"><v>0.30000000000000004</v></c>"#,
            text("XFD1048576", "Far"),
        ];
        let sheet =
            format!("<worksheet><sheetData><row>{}</row></sheetData></worksheet>", rows.join("</row><row>"));
        let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
        let relation = |kind: String, target: &str| {
            format!(
                r#"<Relationships><Relationship Id="a" Type="{kind}" Target="{target}"/></Relationships>"#
            )
        };
        let file = zipped(&[
            ("_rels/.rels", &relation(format!("{kind}/officeDocument"), "xl/workbook.xml")),
            (
                "xl/workbook.xml",
                r#"<workbook><sheets><sheet name="Fleet" sheetId="1" r:id="a"/></sheets></workbook>"#,
            ),
            ("xl/_rels/workbook.xml.rels", &relation(format!("{kind}/worksheet"), "worksheets/1.xml")),
            (
                "xl/styles.xml",
                r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#,
            ),
            ("xl/worksheets/1.xml", &sheet),
        ]);
        assert_eq!(
            read(&file, 1 << 20, Place::file("a.xlsx".as_ref())).unwrap().text,
            "# Fleet\n\n- Our boats\n- Vessel: Petrel; Built: 2024-03-01; Draught: 0.3\n- Far\n\n"
        );
    }
}
