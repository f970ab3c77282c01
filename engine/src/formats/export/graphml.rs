//! Writes GraphML. It has no lists or maps, so they are JSON in a string, marked `clew:type="json"`.

use std::io::{self, Write};

use clewdb_storage::Value;

use super::sheet::{Kind, Sheet};

pub(super) const NODE_FIELDS: [&str; 4] = ["id", "type", "name", "text"];
pub(super) const EDGE_FIELDS: [&str; 3] = ["source", "target", "type"];

/// XML has no spelling for most control characters, and the reader drops what looks like indentation.
pub(super) fn carries(text: &str) -> bool {
    !text.contains(is_forbidden) && !text.trim_start_matches(' ').starts_with('\n')
}

fn is_forbidden(c: char) -> bool {
    c < ' ' && !matches!(c, '\t' | '\n' | '\r') || matches!(c, '\u{FFFE}' | '\u{FFFF}')
}

/// An element, and how many of its sheet's first columns are XML attributes rather than data.
#[derive(Clone, Copy)]
pub(super) struct Element(&'static str, usize);

pub(super) const NODE: Element = Element("node", 1);
pub(super) const EDGE: Element = Element("edge", 2);

pub(super) fn open(out: &mut dyn Write, nodes: &Sheet, edges: &Sheet) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:clew="urn:clew">"#)?;
    for (Element(tag, attributes), sheet) in [(NODE, nodes), (EDGE, edges)] {
        for (at, column) in sheet.columns.iter().enumerate().skip(attributes) {
            let kind = match column.kind() {
                Kind::Bool => r#""boolean""#,
                Kind::Int => r#""long""#,
                Kind::Float => r#""double""#,
                Kind::String => r#""string""#,
                Kind::Json => r#""string" clew:type="json""#,
            };
            let name = attribute(&column.name)?;
            writeln!(out, r#"  <key id="{tag}{at}" for="{tag}" attr.name="{name}" attr.type={kind}/>"#)?;
        }
    }
    writeln!(out, r#"  <graph edgedefault="directed">"#)
}

pub(super) fn element(
    out: &mut dyn Write,
    element: Element,
    sheet: &Sheet,
    cells: &[Value],
) -> io::Result<()> {
    let Element(tag, attributes) = element;
    write!(out, "    <{tag}")?;
    for (column, id) in sheet.columns.iter().zip(cells).take(attributes) {
        write!(out, r#" {}="{}""#, column.name, attribute(id.as_str().unwrap_or_default())?)?;
    }
    write!(out, ">")?;
    for (at, (column, value)) in sheet.columns.iter().zip(cells).enumerate().skip(attributes) {
        if !value.is_null() {
            // These two can only be left in JSON, which has its own way to spell them.
            let text = column.spell(value).replace('\u{FFFE}', "\\ufffe").replace('\u{FFFF}', "\\uffff");
            write!(out, r#"<data key="{tag}{at}">{}</data>"#, escape(&text))?;
        }
    }
    writeln!(out, "</{tag}>")
}

pub(super) fn close(out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "  </graph>\n</graphml>")
}

fn escape(text: &str) -> String {
    quick_xml::escape::escape(text).replace('\r', "&#13;")
}

fn attribute(text: &str) -> io::Result<String> {
    if text.contains(is_forbidden) {
        return Err(io::Error::other(format!(
            "XML cannot spell the id {text:?}; export to JSON Lines instead"
        )));
    }
    Ok(escape(text).replace('\n', "&#10;").replace('\t', "&#9;"))
}
