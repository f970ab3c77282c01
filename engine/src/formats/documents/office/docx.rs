//! The text of a Word document: its body as it reads with all changes accepted, and then its notes, page headers
//! and footers.

use foldhash::{HashMap, HashSet};
use quick_xml::events::BytesStart;

use super::numbering::Numbering;
use super::{Package, Step, attribute, number, symbol};
use crate::Result;
use crate::formats::Place;
use crate::formats::documents::prose::Prose;
use crate::formats::documents::{Converted, html};

/// Together the parts that are read may unpack to `limit` bytes.
pub(in crate::formats::documents) fn read(bytes: &[u8], limit: usize, place: Place<'_>) -> Result<Converted> {
    let mut package = Package::open(bytes, limit, "DOCX", place)?;
    let names = package.part_names();
    let main = names.iter().find(|name| ["word/document.xml", "word/document2.xml"].contains(&name.as_str()));
    let main = main.ok_or_else(|| package.damaged())?;
    let mut body = Body {
        styles: styles(&mut package)?,
        numbering: Numbering::read(&mut package)?,
        pages: embedded_pages(&mut package, main)?,
        ..Body::default()
    };
    for name in [main, "word/footnotes.xml", "word/endnotes.xml"] {
        package.walk(name, &mut |step| body.take(step))?;
    }
    let Converted { title: heading, mut text, .. } = body.prose.into_converted();
    // Each section may repeat the same header, for its first, odd and even pages.
    let mut seen = HashSet::default();
    let is_margin = |name: &&String| {
        name.ends_with(".xml") && (name.starts_with("word/header") || name.starts_with("word/footer"))
    };
    for name in names.iter().filter(is_margin) {
        let mut margin = Body::default();
        package.walk(name, &mut |step| margin.take(step))?;
        let words = margin.prose.into_converted().text;
        let is_page_number = words.len() <= 4 && !words.contains(char::is_alphabetic);
        if !is_page_number && seen.insert(words.clone()) {
            text.extend(["\n\n", &words]);
        }
    }
    let mut converted = package.converted(heading, text)?;
    if body.unread_parts > 0 {
        converted.notes.push(format!("{place}: {} embedded documents were not read", body.unread_parts));
    }
    Ok(converted)
}

/// How a paragraph is set, by its style or by itself.
#[derive(Clone, Default)]
struct Layout {
    heading: Option<usize>,
    /// The id of its list, and how deep in that it is.
    list: Option<String>,
    depth: usize,
}

impl Layout {
    fn set(&mut self, name: &str, element: &BytesStart<'_>) {
        match name {
            "numId" => self.list = Some(attribute(element, "val")).filter(|list| list != "0"),
            "ilvl" => self.depth = number(element, "val").unwrap_or(0),
            _ => {}
        }
    }
}

/// By id. That is in the user's language, and a style's name is not.
fn styles(package: &mut Package<'_>) -> Result<HashMap<String, Layout>> {
    let (mut styles, mut id) = (HashMap::<_, Layout>::default(), String::new());
    package.walk("word/styles.xml", &mut |step| match step {
        Step::Open("style", element) => id = attribute(element, "styleId"),
        Step::Open("name", element) => {
            styles.entry(id.clone()).or_default().heading = heading_level(&attribute(element, "val"));
        }
        Step::Open(name @ ("numId" | "ilvl"), element) => {
            styles.entry(id.clone()).or_default().set(name, element)
        }
        _ => {}
    })?;
    Ok(styles)
}

fn heading_level(style: &str) -> Option<usize> {
    match style.to_lowercase().as_str() {
        "title" => Some(1),
        style => style.strip_prefix("heading")?.trim().parse().ok(),
    }
}

/// The text of the web pages that report generators put into a document, by their ids.
fn embedded_pages(package: &mut Package<'_>, main: &str) -> Result<HashMap<String, String>> {
    let mut pages = HashMap::default();
    for (id, name) in package.related(main)? {
        if (name.ends_with("html") || name.ends_with(".htm"))
            && let Some(page) = package.text(&name)?
        {
            pages.insert(id, html::read(&page, package.place)?.text);
        }
    }
    Ok(pages)
}

/// How a run of text is set.
#[derive(Default)]
struct Run {
    is_hidden: bool,
    is_raised: bool,
    is_struck: bool,
    is_symbol: bool,
}

#[derive(Default)]
struct Body {
    prose: Prose,
    styles: HashMap<String, Layout>,
    numbering: Numbering,
    pages: HashMap<String, String>,
    unread_parts: usize,
    layout: Layout,
    run: Run,
    in_text: bool,
    /// How many elements are open whose content stands elsewhere too, or no longer holds.
    muted: usize,
}

/// `rt` is the reading that is printed above a word.
const MUTED: [&str; 7] = ["Fallback", "moveFrom", "del", "pPrChange", "rPrChange", "tcPrChange", "rt"];

impl Body {
    fn take(&mut self, step: Step<'_>) {
        match step {
            Step::Open(name, _) if MUTED.contains(&name) => self.muted += 1,
            Step::Close(name) if MUTED.contains(&name) => self.muted -= 1,
            _ if self.muted > 0 => {}
            Step::Open(name, element) => self.open(name, element),
            Step::Close(name) => self.close(name),
            Step::Text(text) if self.in_text => self.write(text),
            Step::Text(_) => {}
        }
    }

    fn open(&mut self, name: &str, element: &BytesStart<'_>) {
        let value = || attribute(element, "val");
        let is_on = || !["0", "false", "off"].contains(&value().as_str());
        match name {
            "r" => self.run = Run::default(),
            "vanish" => self.run.is_hidden = is_on(),
            "strike" | "dstrike" => self.run.is_struck |= is_on(),
            "vertAlign" => self.run.is_raised = value() == "superscript",
            "rFonts" => self.run.is_symbol = attribute(element, "ascii") == "Symbol",
            "t" => self.in_text = !self.run.is_hidden,
            "sym" if !self.run.is_hidden => {
                let code = u32::from_str_radix(&attribute(element, "char"), 16).unwrap_or_default();
                self.prose.words(&symbol::character(&attribute(element, "font"), code).to_string());
            }
            "pStyle" => {
                let by_id = || Layout { heading: heading_level(&value()), ..Layout::default() };
                self.layout = self.styles.get(&value()).cloned().unwrap_or_else(by_id);
            }
            "numId" | "ilvl" => self.layout.set(name, element),
            "br" | "cr" if self.layout.heading.is_none() => self.prose.line(),
            "tab" | "br" | "cr" => self.prose.words(" "),
            "noBreakHyphen" => self.prose.words("-"),
            "tc" => self.prose.open_cell(),
            "gridSpan" => self.prose.span(number(element, "val").unwrap_or(1), 1),
            "vMerge" if value() != "restart" => self.prose.repeat_cell_above(),
            "txbxContent" => self.end_paragraph(),
            "altChunk" => match self.pages.remove(&attribute(element, "id")) {
                Some(page) => {
                    self.prose.verbatim(&page);
                    self.prose.end_block();
                }
                None => self.unread_parts += 1,
            },
            _ => self.prose.words(formula_marks(name).0),
        }
    }

    fn close(&mut self, name: &str) {
        match name {
            "t" => self.in_text = false,
            "pPr" => self.open_paragraph(),
            "p" => self.end_paragraph(),
            "tc" => self.prose.close_cell(),
            "tr" => self.prose.end_row(),
            "tbl" => self.prose.end_table(),
            _ => self.prose.words(formula_marks(name).1),
        }
    }

    fn write(&mut self, text: &str) {
        if self.run.is_symbol {
            self.prose.words(&String::from_iter(text.chars().map(|c| symbol::character("Symbol", c.into()))));
        } else if self.run.is_struck && !text.trim().is_empty() {
            self.prose.words(&format!("~~{text}~~"));
        } else if self.run.is_raised {
            self.prose.raised(text);
        } else {
            self.prose.words(text);
        }
    }

    fn open_paragraph(&mut self) {
        let Layout { heading, list, depth } = &self.layout;
        let number = list.as_ref().and_then(|list| self.numbering.next(list, *depth));
        if let Some(level) = heading {
            self.prose.heading(*level);
            self.prose.words(&number.map(|number| number + " ").unwrap_or_default());
        } else if list.is_some() {
            self.prose.item(number.as_deref());
        }
    }

    fn end_paragraph(&mut self) {
        self.layout = Layout::default();
        self.prose.end_block();
    }
}

/// What stands before and after a part of a formula, so that ¼ is not read as 14.
fn formula_marks(element: &str) -> (&'static str, &'static str) {
    match element {
        "num" => ("(", ")/"),
        "den" | "d" => ("(", ")"),
        "sup" => ("^(", ")"),
        "sub" => ("_(", ")"),
        "rad" => ("√(", ")"),
        "deg" => ("", " "),
        _ => ("", ""),
    }
}

#[cfg(test)]
mod tests {
    use super::super::zipped;
    use super::*;

    fn convert(body: &str, limit: usize) -> Result<Converted> {
        convert_parts(&[("word/document.xml", body)], limit)
    }

    fn convert_parts(parts: &[(&str, &str)], limit: usize) -> Result<Converted> {
        let styles =
            r#"<w:styles><w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style></w:styles>"#;
        let file = zipped(&[&[("word/styles.xml", styles)], parts].concat());
        read(&file, limit, Place::file("a.docx".as_ref()))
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
    fn formatting_that_changes_a_value_is_kept() {
        let run = |format: &str, text: &str| format!("<w:r><w:rPr>{format}</w:rPr><w:t>{text}</w:t></w:r>");
        let cell =
            |format: &str, text: &str| format!("<w:tc><w:tcPr>{format}</w:tcPr>{}</w:tc>", run("", text));
        for (body, text) in [
            (run("", "10") + &run(r#"<w:vertAlign w:val="superscript"/>"#, "6"), "10^6"),
            (run("<w:vanish/>", "Draft ") + &run(r#"<w:vanish w:val="0"/>"#, "Final"), "Final"),
            (run("<w:strike/>", "40") + &run("", "30"), "~~40~~30"),
            (r#"<w:sym w:font="Symbol" w:char="F06D"/>"#.to_owned() + &run("", "g"), "μg"),
            (format!("<m:f><m:num>{}</m:num><m:den>{}</m:den></m:f>", run("", "1"), run("", "4")), "(1)/(4)"),
            (
                format!(
                    "<w:tr>{}{}</w:tr><w:tr>{}{}</w:tr>",
                    cell(r#"<w:gridSpan w:val="2"/>"#, "North"),
                    cell("", "1"),
                    cell(r#"<w:gridSpan w:val="2"/><w:vMerge/>"#, ""),
                    cell("", "2")
                ),
                "| North | | 1\n| North | | 2",
            ),
        ] {
            assert_eq!(convert(&body, 1 << 20).unwrap().text, text);
        }
    }

    #[test]
    fn clauses_have_the_numbers_that_word_shows() {
        let level = |depth, start, style, pattern| {
            format!(
                r#"<w:lvl w:ilvl="{depth}"><w:start w:val="{start}"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{pattern}"/></w:lvl>"#
            )
        };
        let numbering = format!(
            r#"<w:abstractNum w:abstractNumId="0">{}{}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>"#,
            level(0, 4, "decimal", "%1."),
            level(1, 1, "lowerLetter", "%1(%2)")
        );
        let clause = |depth| {
            format!(r#"<w:p><w:pPr><w:ilvl w:val="{depth}"/><w:numId w:val="1"/></w:pPr><w:t>x</w:t></w:p>"#)
        };
        let body = [0, 1, 1, 0, 1].map(clause).concat();
        let converted =
            convert_parts(&[("word/numbering.xml", &numbering), ("word/document.xml", &body)], 1 << 20);
        assert_eq!(converted.unwrap().text, "4. x\n\n- 4(a) x\n\n- 4(b) x\n\n5. x\n\n- 5(a) x");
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
