//! Tells which files are RDF, and parses them.

use std::cell::Cell;
use std::io::{self, BufRead, Read};
use std::path::Path;

use oxrdf::Quad;
use oxrdfio::{JsonLdProfileSet, LoadedDocument, RdfFormat, RdfParseError, RdfParser};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::counter::RowCounter;
use super::input::Input;
use super::layout::Holds;
use crate::formats::decode::unwrapped;
use crate::formats::{Format, Place, ReadOptions, Text, json, rereadable, xml};
use crate::{Code, Error, Result};

const MAX_DEPTH: usize = 128;
/// A few dozen levels of JSON-LD can fill a thread's own stack.
const PARSER_STACK: usize = 32 << 20;
const JSON_LD: RdfFormat = RdfFormat::JsonLd { profile: JsonLdProfileSet::empty() };
const NOT_IN_IRIS: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');
/// What schema.org's context comes to, but for which of its properties take IRIs and dates.
const SCHEMA_ORG_CONTEXT: &str = r#"{"@context": {
    "@vocab": "http://schema.org/", "schema": "http://schema.org/", "id": "@id", "type": "@type"}}"#;

/// The syntax of the file, if it is RDF.
pub(super) fn of(input: &Input, options: &ReadOptions) -> Result<Option<RdfFormat>> {
    if input.holds != Holds::Either {
        return Ok(None);
    }
    let help = "save it as a file, or load it with IMPORT NODES FROM or EDGES FROM";
    rereadable(&input.path).map_err(|error| error.with_help(help))?;
    let named = options.format_of(&input.path).or_else(|| Format::of_magic(&input.path));
    match named {
        // `.owl` says nothing of the syntax, and JSON-LD is often named `.json`.
        None | Some(Format::Json | Format::Rdf(RdfFormat::RdfXml)) => {}
        Some(Format::Rdf(syntax)) => return Ok(Some(syntax)),
        Some(_) => return Ok(None),
    }
    let text = Text::open(&input.path, options)?;
    if is_json_ld(text.rest()) {
        return Ok(Some(JSON_LD));
    }
    Ok(match (named, Format::of_text(text.rest())) {
        (Some(Format::Json), _) => None,
        (_, Format::Rdf(syntax)) | (Some(Format::Rdf(syntax)), _) => Some(syntax),
        _ => None,
    })
}

fn is_json_ld(start: &str) -> bool {
    let members = json::members(start.trim_start().trim_start_matches('['));
    let has = |name: &str| members.iter().any(|member| member.name == name);
    // OBO's JSON may have a context too.
    (has("@context") || has("@graph") || has("@id")) && !has("graphs") && !has("nodes")
}

/// Calls `take` for each statement of the file.
pub(super) fn parse(
    path: &Path,
    syntax: RdfFormat,
    options: &ReadOptions,
    counter: &mut RowCounter,
    mut take: impl FnMut(Quad) -> Result<()>,
) -> Result<()> {
    if syntax == RdfFormat::RdfXml {
        // The parser expands entities without a bound.
        xml::check_entities(Text::open(path, options)?, options.record_limit, || counter.count())?;
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let base = format!("file:///{}", utf8_percent_encode(&name, NOT_IN_IRIS));
    // JSON-LD drops each member that its context does not name, unless an outer one gives a vocabulary.
    let (before, after) = match syntax {
        RdfFormat::JsonLd { .. } => (format!(r#"{{"@context": {{"@vocab": "{base}#"}}, "@graph": "#), "}"),
        _ => (String::new(), ""),
    };
    let parser = RdfParser::from_format(syntax).with_base_iri(base);
    let parser = parser.map_err(|cause| Place::file(path).error(cause))?;
    let mut text = Text::open(path, options)?;
    let has_parsed = Cell::new(false);
    let lines = ByLine { text: &mut text, has_parsed: &has_parsed, depth: Depth::new(syntax) };
    let input = before.as_bytes().chain(lines).chain(after.as_bytes());
    let fault = stacker::grow(PARSER_STACK, || {
        for quad in parser.for_reader(input).with_document_loader(known_context) {
            match quad {
                Ok(quad) => take(quad)?,
                Err(cause) => return Ok(Some(cause)),
            }
            has_parsed.set(true);
            counter.count()?;
        }
        Ok::<_, Error>(None)
    })?;
    match fault {
        None => Ok(()),
        Some(RdfParseError::Io(cause)) => {
            Err(unwrapped(&cause).unwrap_or_else(|| Error::io("read", path, cause)))
        }
        Some(RdfParseError::Syntax(cause)) => {
            let line = cause.location().map_or(text.place().number(), |at| at.start.line + 1);
            Err(Place::line(path, line).error(format!("this is not valid {}: {cause}", syntax.name())))
        }
    }
}

/// An import never reaches the network.
fn known_context(url: &str) -> std::result::Result<LoadedDocument, Box<dyn std::error::Error + Send + Sync>> {
    if url.split('/').nth(2).is_some_and(|host| matches!(host, "schema.org" | "www.schema.org")) {
        return Ok(LoadedDocument {
            url: url.to_owned(),
            content: SCHEMA_ORG_CONTEXT.into(),
            format: JSON_LD,
        });
    }
    Err("IMPORT fetches no context, so put its content in place of its address".into())
}

/// Hands the XML parser a line at a time, so that the text's position is the place of its errors.
struct ByLine<'a> {
    text: &'a mut Text,
    /// Whether a triple has ended since the last line.
    has_parsed: &'a Cell<bool>,
    depth: Depth,
}

impl Read for ByLine<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.has_parsed.take() {
            self.text.start_record();
            self.depth.end_triple();
        }
        let ahead = self.text.fill_buf()?;
        let most = ahead.len().min(into.len());
        let line = ahead[..most].iter().skip(1).position(|&byte| byte == b'\n').map_or(most, |at| at + 1);
        let length = self.text.read(&mut into[..line])?;
        if !self.depth.allows(&into[..length]) {
            let message = format!("{}: the file is nested more than {MAX_DEPTH} deep", self.text.place());
            return Err(io::Error::other(
                Error::new(Code::Limit, message).with_help("convert it to N-Triples"),
            ));
        }
        Ok(length)
    }
}

/// Follows the nesting of JSON, or of triples within triples. The parsers recurse on both without a bound.
enum Depth {
    Json { depth: usize, is_in_string: bool, is_escaped: bool },
    Triples { depth: usize, last_bytes: [u8; 3] },
}

impl Depth {
    fn new(syntax: RdfFormat) -> Self {
        match syntax {
            RdfFormat::JsonLd { .. } => Self::Json { depth: 0, is_in_string: false, is_escaped: false },
            _ => Self::Triples { depth: 0, last_bytes: [0; 3] },
        }
    }

    /// Brackets that are still open here stood in a literal.
    fn end_triple(&mut self) {
        if let Self::Triples { depth, .. } = self {
            *depth = 0;
        }
    }

    fn allows(&mut self, bytes: &[u8]) -> bool {
        bytes.iter().all(|&byte| self.after(byte) <= MAX_DEPTH)
    }

    fn after(&mut self, byte: u8) -> usize {
        match self {
            Self::Json { depth, is_in_string, is_escaped } => {
                match byte {
                    _ if *is_escaped => *is_escaped = false,
                    b'\\' => *is_escaped = true,
                    b'"' => *is_in_string = !*is_in_string,
                    _ if *is_in_string => {}
                    b'{' | b'[' => *depth += 1,
                    b'}' | b']' => *depth = depth.saturating_sub(1),
                    _ => {}
                }
                *depth
            }
            Self::Triples { depth, last_bytes } => {
                *last_bytes = [last_bytes[1], last_bytes[2], byte];
                match &*last_bytes {
                    b"<<(" => *depth += 1,
                    b")>>" => *depth = depth.saturating_sub(1),
                    _ => {}
                }
                *depth
            }
        }
    }
}
