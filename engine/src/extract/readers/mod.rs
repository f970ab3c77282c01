//! Turns the files that are not plain text into text: PDF, HTML and DOCX here, images and recordings by a model.

mod docx;
mod html;
pub(super) mod media;
#[cfg(feature = "pdf")]
mod pdf;
mod prose;

use std::io::Read;
use std::path::Path;

use crossbeam::channel::{self, RecvTimeoutError};

use crate::formats::{Format, Place, ReadOptions, Text, extension};
use crate::job::{Job, PULSE};
use crate::{Code, Error, Result};

/// What a reader makes of a file.
#[derive(Clone, Debug, Default)]
pub(super) struct Converted {
    pub title: Option<String>,
    /// With Markdown's headings, lists and tables, and a form feed after each page.
    pub text: String,
    /// What was guessed or passed over.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reader {
    Pdf,
    Docx,
    Html,
}

impl Reader {
    /// The reader that the setting `format`, or else the file's name, calls for.
    pub fn of(path: &Path, options: &ReadOptions) -> Option<Self> {
        let goes_by_name = options.format.is_none() || options.format_is_fallback;
        match extension(path).as_str() {
            "xhtml" if goes_by_name => Some(Self::Html),
            "pdf" if goes_by_name => Some(Self::Pdf),
            "docx" | "docm" if goes_by_name => Some(Self::Docx),
            _ => (options.format_of(path) == Some(Format::Html)).then_some(Self::Html),
        }
    }

    /// The inner error is the file's fault. The parsers are other people's, so each file gets a thread that may
    /// panic, and that a statement which is stopped need not wait for.
    pub fn read(self, path: &Path, options: &ReadOptions, job: &Job) -> Result<Result<Converted>> {
        let (sender, receiver) = channel::bounded(1);
        let (own_path, options) = (path.to_owned(), options.clone());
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

    fn convert(self, path: &Path, options: &ReadOptions) -> Result<Converted> {
        let place = Place::file(path);
        let limit = options.record_limit.min(options.decompressed_limit.try_into().unwrap_or(usize::MAX));
        Ok(match self {
            Self::Html => {
                let mut input = Text::open(path, options)?;
                let page = html::read(&input.read_all()?);
                Converted { notes: Vec::from_iter(input.note()), ..page }
            }
            Self::Docx => docx::read(&bytes(path, limit)?, limit, place)?,
            #[cfg(feature = "pdf")]
            Self::Pdf => pdf::read(&bytes(path, limit)?, limit, place)?,
            #[cfg(not(feature = "pdf"))]
            Self::Pdf => {
                return Err(place
                    .error("this build reads no PDF")
                    .with_help("build clewdb with the feature \"pdf\""));
            }
        })
    }
}

/// A whole file of at most `limit` bytes, unpacked if it is gzipped.
fn bytes(path: &Path, limit: usize) -> Result<Vec<u8>> {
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
