//! The readers of documents. Each gives text with Markdown's headings, lists and tables, and what else it knows.

mod asciidoc;
#[cfg(feature = "code")]
pub(crate) mod code;
mod counter;
mod grid;
#[cfg(feature = "html")]
mod html;
mod latex;
#[cfg(feature = "mail")]
mod mail;
pub(crate) mod markdown;
mod notebook;
#[cfg(feature = "office")]
mod office;
#[cfg(feature = "pdf")]
mod pdf;
mod prose;
mod rst;
mod rtf;
mod subtitles;
mod yaml;

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use clewdb_storage::Properties;
use crossbeam::channel::{self, RecvTimeoutError};

use crate::documents::links::Link;
use crate::formats::{Format, Place, ReadOptions, Text, extension};
use crate::job::{Job, PULSE};
use crate::text::outline::Layout;
use crate::text::unicode::tidy;
use crate::{Code, Error, Result};

/// What a reader makes of a file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Converted {
    pub title: Option<String>,
    /// With Markdown's headings, lists and tables, and a form feed after each page.
    pub text: String,
    pub properties: Properties,
    pub links: BTreeSet<Link>,
    pub layout: Layout,
    /// Its place, from 1, in a file that holds several documents.
    pub number: Option<usize>,
    /// What was guessed or passed over.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reader {
    Pdf,
    Docx,
    Pptx,
    Xlsx,
    Html,
    Mail,
    Mailbox,
    Notebook,
    Subtitles,
    Rst,
    AsciiDoc,
    Latex,
    Rtf,
}

/// Whether a file of this name is read as another text than it holds, so that newer rules may change that text.
pub(crate) fn converts(name: &str) -> bool {
    let path = Path::new(name);
    Reader::named(path).is_some() || Format::of(path) == Some(Format::Markdown)
}

impl Reader {
    /// The reader that the setting `format`, or else the file's name, calls for.
    pub fn of(path: &Path, options: &ReadOptions) -> Option<Self> {
        let by_name =
            if options.format.is_none() || options.format_is_fallback { Self::named(path) } else { None };
        by_name.or((options.format_of(path) == Some(Format::Html)).then_some(Self::Html))
    }

    fn named(path: &Path) -> Option<Self> {
        Some(match extension(path).as_str() {
            "pdf" => Self::Pdf,
            "docx" | "docm" => Self::Docx,
            "pptx" | "pptm" => Self::Pptx,
            "xlsx" | "xlsm" => Self::Xlsx,
            "html" | "htm" | "xhtml" => Self::Html,
            "eml" => Self::Mail,
            "mbox" => Self::Mailbox,
            "ipynb" => Self::Notebook,
            "vtt" | "srt" => Self::Subtitles,
            "rst" => Self::Rst,
            "adoc" | "asciidoc" => Self::AsciiDoc,
            "tex" | "latex" => Self::Latex,
            "rtf" => Self::Rtf,
            _ => return None,
        })
    }

    /// The inner error is the file's fault. The parsers are other people's, so each file gets a thread that may
    /// panic, and that a statement which is stopped need not wait for.
    pub fn read(self, path: &Path, options: &ReadOptions, job: &Job) -> Result<Result<Vec<Converted>>> {
        let (sender, receiver) = channel::bounded(1);
        let own_path = path.to_owned();
        let options = options.clone();
        std::thread::Builder::new()
            .name("clew-reader".to_owned())
            .stack_size(16 << 20)
            .spawn(move || sender.send(self.convert(&own_path, &options)).is_ok())
            .map_err(|cause| Error::io("read", path, cause))?;
        loop {
            match receiver.recv_timeout(PULSE) {
                Ok(converted) => return Ok(converted),
                Err(RecvTimeoutError::Timeout) => job.check()?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Ok(Err(Place::file(path).error("the file is damaged: its parser gave up")));
                }
            }
        }
    }

    fn convert(self, path: &Path, options: &ReadOptions) -> Result<Vec<Converted>> {
        let place = Place::file(path);
        let limit = options.record_limit.min(options.decompressed_limit.try_into().unwrap_or(usize::MAX));
        let of_text =
            |read: &dyn Fn(&str) -> Result<Converted>| read(&tidy(Text::open(path, options)?.read_all()?));
        let converted = match self {
            #[cfg(feature = "html")]
            Self::Html => of_text(&|text| html::read(text, place))?,
            Self::Notebook => of_text(&|text| notebook::read(text, place))?,
            Self::Subtitles => of_text(&|text| Ok(subtitles::read(text)))?,
            Self::Rst => of_text(&|text| Ok(rst::read(text)))?,
            Self::AsciiDoc => of_text(&|text| Ok(asciidoc::read(text)))?,
            Self::Latex => of_text(&|text| Ok(latex::read(text)))?,
            Self::Rtf => rtf::read(&bytes(path, limit)?, place)?,
            #[cfg(feature = "mail")]
            Self::Mail => mail::read(&bytes(path, limit)?, place)?,
            #[cfg(feature = "mail")]
            Self::Mailbox => return mail::read_mailbox(&bytes(path, limit)?, place),
            #[cfg(feature = "office")]
            Self::Docx => office::docx::read(&bytes(path, limit)?, limit, place)?,
            #[cfg(feature = "office")]
            Self::Pptx => office::pptx::read(&bytes(path, limit)?, limit, place)?,
            #[cfg(feature = "office")]
            Self::Xlsx => office::xlsx::read(&bytes(path, limit)?, limit, place)?,
            #[cfg(feature = "pdf")]
            Self::Pdf => pdf::read(bytes(path, limit)?, limit, place)?,
            #[cfg(not(feature = "html"))]
            Self::Html => return Err(super::left_out(path, "html")),
            #[cfg(not(feature = "mail"))]
            Self::Mail | Self::Mailbox => return Err(super::left_out(path, "mail")),
            #[cfg(not(feature = "office"))]
            Self::Docx | Self::Pptx | Self::Xlsx => return Err(super::left_out(path, "office")),
            #[cfg(not(feature = "pdf"))]
            Self::Pdf => return Err(super::left_out(path, "pdf")),
        };
        Ok(vec![converted])
    }
}

/// A whole file of at most `limit` bytes, unpacked if it is gzipped.
pub(crate) fn bytes(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let file = std::fs::File::open(path).map_err(|cause| Error::io("read", path, cause))?;
    let place = Place::file(path);
    let bytes = within(file, limit, place)?;
    match bytes.as_slice() {
        [] => Err(place.error("the file is empty")),
        packed @ [0x1F, 0x8B, ..] => within(flate2::read::MultiGzDecoder::new(packed), limit, place),
        _ => Ok(bytes),
    }
}

fn within(input: impl Read, limit: usize, place: Place<'_>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| place.error(format!("the file cannot be read: {cause}")))?;
    if bytes.len() > limit { Err(too_large(place)) } else { Ok(bytes) }
}

fn too_large(place: Place<'_>) -> Error {
    Error::new(Code::Limit, format!("{place}: the document, unpacked, is larger than the limit"))
        .with_help("raise the setting max_record_mb")
}
