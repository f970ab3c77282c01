//! The text of a Word document: its body as it reads with all changes accepted, and then its notes, page headers
//! and footers.

use std::io::Cursor;

use foldhash::{HashMap, HashSet};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, escape};
use zip::ZipArchive;

use super::prose::Prose;
use super::{Converted, within};
use crate::Result;
use crate::formats::Place;

/// One step through a part's XML, with names stripped of their prefixes.
enum Step<'a> {
    Open(&'a str, &'a BytesStart<'a>),
    Close(&'a str),
    Text(&'a str),
}

/// Together the parts that are read may unpack to `limit` bytes.
pub(super) fn read(bytes: &[u8], mut limit: usize, place: Place<'_>) -> Result<Converted> {
    let not_docx = || place.error("this is not a DOCX file, or it is damaged or locked with a password");
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| not_docx())?;
    let is_margin = |name: &String| {
        name.ends_with(".xml") && (name.starts_with("word/header") || name.starts_with("word/footer"))
    };
    let mut margins: Vec<String> =
        archive.file_names().flatten().map(String::from).filter(is_margin).collect();
    margins.sort();
    let mut walk_part = |name: &str, step: &mut dyn FnMut(Step<'_>)| -> Result<bool> {
        let part = match archive.by_name(name) {
            Err(zip::result::ZipError::FileNotFound) => return Ok(false),
            part => within(part.map_err(|_| not_docx())?, limit, place)?,
        };
        limit -= part.len();
        let (xml, ..) = encoding_rs::UTF_8.decode(&part);
        walk(&xml, step).map_err(|cause| place.error(format!("{name} in it is damaged: {cause}")))?;
        Ok(true)
    };

    // A style's id is in the user's language, and its name is not.
    let (mut styles, mut id) = (HashMap::default(), String::new());
    walk_part("word/styles.xml", &mut |step| match step {
        Step::Open("style", element) => id = attribute(element, "styleId"),
        Step::Open("name", element) => drop(styles.insert(id.clone(), attribute(element, "val"))),
        _ => {}
    })?;
    let (mut title, mut in_title) = (String::new(), false);
    walk_part("docProps/core.xml", &mut |step| match step {
        Step::Open(name, _) => in_title = name == "title",
        Step::Text(text) if in_title => title.push_str(text),
        _ => in_title = false,
    })?;

    let mut body = Body { styles, ..Body::default() };
    let mut take = |step: Step<'_>| body.take(step);
    if !walk_part("word/document.xml", &mut take)? && !walk_part("word/document2.xml", &mut take)? {
        return Err(not_docx());
    }
    walk_part("word/footnotes.xml", &mut take)?;
    walk_part("word/endnotes.xml", &mut take)?;
    let (heading, mut text) = body.prose.finish();
    // Each section may repeat the same header, for its first, odd and even pages.
    let mut seen = HashSet::default();
    for name in margins {
        let mut margin = Body::default();
        walk_part(&name, &mut |step| margin.take(step))?;
        let (_, words) = margin.prose.finish();
        let is_page_number = words.len() <= 4 && !words.contains(char::is_alphabetic);
        if !is_page_number && seen.insert(words.clone()) {
            text.extend(["\n\n", &words]);
        }
    }
    let title = Some(title.trim().to_owned()).filter(|title| !title.is_empty()).or(heading);
    Ok(Converted { title, text, notes: Vec::new() })
}

#[derive(Default)]
struct Body {
    prose: Prose,
    styles: HashMap<String, String>,
    in_text: bool,
    /// Whether the open paragraph is a heading, which may be numbered like a list.
    is_heading: bool,
    /// How many elements are open whose content stands elsewhere too, or no longer holds.
    muted: usize,
}

impl Body {
    fn take(&mut self, step: Step<'_>) {
        match step {
            Step::Open("Fallback" | "moveFrom" | "del" | "pPrChange", _) => self.muted += 1,
            Step::Close("Fallback" | "moveFrom" | "del" | "pPrChange") => self.muted -= 1,
            _ if self.muted > 0 => {}
            Step::Open("t", _) => self.in_text = true,
            Step::Close("t") => self.in_text = false,
            Step::Text(text) if self.in_text => self.prose.words(text),
            Step::Open("pStyle", element) => {
                let id = attribute(element, "val");
                let style = self.styles.get(&id).unwrap_or(&id).to_lowercase();
                let level = style.strip_prefix("heading").and_then(|level| level.trim().parse().ok());
                if let Some(level) = level.or((style == "title").then_some(1)) {
                    self.is_heading = true;
                    self.prose.heading(level);
                }
            }
            Step::Open("numId", element) if !self.is_heading && attribute(element, "val") != "0" => {
                self.prose.item()
            }
            Step::Open("br" | "cr", _) if !self.is_heading => self.prose.line(),
            Step::Open("tab" | "br" | "cr", _) => self.prose.words(" "),
            Step::Open("noBreakHyphen", _) => self.prose.words("-"),
            Step::Open("tc", _) => self.prose.open_cell(),
            Step::Close("tc") => self.prose.close_cell(),
            Step::Close("tr") => self.prose.end_line(),
            Step::Open("txbxContent", _) | Step::Close("p" | "tbl") => {
                self.is_heading = false;
                self.prose.end_block();
            }
            _ => {}
        }
    }
}

fn attribute(element: &BytesStart<'_>, name: &str) -> String {
    let found = element.attributes().flatten().find(|own| own.key.local_name().as_ref() == name);
    found.map(|own| own.value.into_owned()).unwrap_or_default()
}

fn walk(xml: &str, step: &mut dyn FnMut(Step<'_>)) -> Result<(), Box<dyn std::error::Error>> {
    let (mut reader, mut depth) = (Reader::from_str(xml), 0);
    reader.config_mut().expand_empty_elements = true;
    loop {
        match reader.read_event()? {
            Event::Start(element) => {
                depth += 1;
                step(Step::Open(element.local_name().as_ref(), &element));
            }
            Event::End(element) => {
                depth -= 1;
                step(Step::Close(element.local_name().as_ref()));
            }
            Event::Text(text) => step(Step::Text(&text.xml10_content())),
            Event::CData(text) => step(Step::Text(&text.xml10_content())),
            Event::GeneralRef(name) => step(Step::Text(&escape::unescape(&format!("&{};", &*name))?)),
            Event::Eof if depth > 0 => return Err("it ends before its elements do".into()),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn convert(body: &str, limit: usize) -> Result<Converted> {
        convert_parts(&[("word/document.xml", body)], limit)
    }

    fn convert_parts(parts: &[(&str, &str)], limit: usize) -> Result<Converted> {
        let styles =
            r#"<w:styles><w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style></w:styles>"#;
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for &(name, xml) in [("word/styles.xml", styles)].iter().chain(parts) {
            archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            archive.write_all(xml.as_bytes()).unwrap();
        }
        read(archive.finish().unwrap().get_ref(), limit, Place::file("a.docx".as_ref()))
    }

    #[test]
    fn a_body_reads_as_it_does_with_its_changes_accepted() {
        let body = r#"<w:body><w:p><w:pPr><w:pStyle w:val="berschrift1"/></w:pPr><w:t>Tide M</w:t><w:t>ill</w:t></w:p>
            <w:p><w:t>Rye &amp; </w:t><w:moveFrom><w:t>wheat</w:t></w:moveFrom><w:ins><w:t>oats</w:t></w:ins></w:p>
            <w:tbl><w:tr><w:tc><w:p><w:t>1902</w:t></w:p></w:tc><w:tc><w:p><w:t>40</w:t></w:p></w:tc></w:tr></w:tbl></w:body>"#;
        let Converted { title, text, .. } = convert(body, 1 << 20).unwrap();
        assert_eq!(
            (title.unwrap().as_str(), text.as_str()),
            ("Tide Mill", "# Tide Mill\n\nRye & oats\n\n| 1902 | 40")
        );
    }

    #[test]
    fn a_page_header_is_read_once_and_a_page_number_not_at_all() {
        let parts = [
            ("word/document.xml", "<w:p><w:t>The rent is due.</w:t></w:p>"),
            ("word/header1.xml", "<w:p><w:t>Lease 5120</w:t></w:p>"),
            ("word/header2.xml", "<w:p><w:t>Lease 5120</w:t></w:p>"),
            ("word/footer1.xml", "<w:p><w:t>2</w:t></w:p>"),
        ];
        assert_eq!(convert_parts(&parts, 1 << 20).unwrap().text, "The rent is due.\n\nLease 5120");
    }

    #[test]
    fn a_small_file_cannot_unpack_past_the_limit() {
        assert_eq!(convert(&" ".repeat(1 << 20), 1 << 16).unwrap_err().code(), crate::Code::Limit);
    }
}
