//! A file as UTF-8 text, a block at a time. It is unpacked if it is gzipped, and decoded by its byte-order mark or the
//! setting `encoding`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Place, ReadOptions};
use crate::{Code, Error, Result};

const BLOCK: usize = 128 << 10;

/// A sliding view of a file's text. Parsers look at [`rest`](Self::rest), ask for
/// [`more`](Self::more) when a record is cut off, and [`advance`](Self::advance) past what they took.
pub(crate) struct Text {
    path: PathBuf,
    input: Box<dyn Read + Send>,
    /// The start of a character that the last block ended in.
    raw: Vec<u8>,
    /// How many more bytes may come out of gzip.
    allowance: u64,
    /// What the setting names, unless that is UTF-8.
    encoding: Option<&'static Encoding>,
    text: String,
    at: usize,
    line: u64,
    ended: bool,
    record_limit: usize,
    /// The bytes of this record that a parser has pulled.
    pulled: usize,
}

impl Text {
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        let failed = |cause| Error::io("read", path, cause);
        let mut file = File::open(path).map_err(failed)?;
        let mut magic = Vec::new();
        (&mut file).take(2).read_to_end(&mut magic).map_err(failed)?;
        let gzip = magic == [0x1F, 0x8B];
        let input = io::Cursor::new(magic).chain(file);
        let input: Box<dyn Read + Send> =
            if gzip { Box::new(flate2::read::MultiGzDecoder::new(input)) } else { Box::new(input) };
        let encoding = options.encoding.filter(|&encoding| encoding != UTF_8);
        let input = DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .bom_override(true)
            .strip_bom(true)
            .utf8_passthru(encoding.is_none())
            .build(input);
        let mut text = Self {
            path: path.to_owned(),
            input: Box::new(input),
            raw: Vec::new(),
            allowance: if gzip { options.decompressed_limit } else { u64::MAX },
            encoding,
            text: String::new(),
            at: 0,
            line: 1,
            ended: false,
            record_limit: options.record_limit,
            pulled: 0,
        };
        text.read_block()?;
        if text.raw.contains(&0) {
            let error = Place::file(path).error("this is a binary file, not text");
            return Err(error
                .with_help("if it is UTF-16 without a byte-order mark, add WITH encoding = \"utf-16le\""));
        }
        text.take_block()?;
        Ok(text)
    }

    /// The text that is at hand, from the current position on.
    pub fn rest(&self) -> &str {
        &self.text[self.at..]
    }

    /// Whether [`rest`](Self::rest) reaches the end of the file.
    pub fn ended(&self) -> bool {
        self.ended
    }

    /// The current position.
    pub fn place(&self) -> Place<'_> {
        Place::line(&self.path, self.line)
    }

    /// Moves past `length` bytes, and returns where they began.
    pub fn advance(&mut self, length: usize) -> u64 {
        self.advance_lines(length, line_breaks(&self.rest()[..length]))
    }

    /// [`advance`](Self::advance), for a caller that has counted the line breaks.
    pub fn advance_lines(&mut self, length: usize, lines: u64) -> u64 {
        self.at += length;
        self.line += lines;
        self.line - lines
    }

    /// The `length` bytes that were last moved past.
    pub fn behind(&self, length: usize) -> &str {
        &self.text[self.at - length..self.at]
    }

    /// At least doubles the text at hand, so that parsing a long record again and again stays linear.
    /// Returns false at the end of the file.
    pub fn more(&mut self) -> Result<bool> {
        if self.ended {
            return Ok(false);
        }
        self.text.drain(..std::mem::take(&mut self.at));
        let had = self.text.len();
        if had > self.record_limit {
            return Err(self.too_long());
        }
        while !self.ended && self.text.len() <= (2 * had).min(self.record_limit) {
            self.read_block()?;
            self.take_block()?;
        }
        Ok(true)
    }

    /// The next line with its line break, which is LF, CRLF or CR. It is empty at the end of the file.
    pub fn next_line(&mut self) -> Result<&str> {
        let length = loop {
            let rest = self.rest();
            match rest.find(['\n', '\r']) {
                Some(at) if rest[at..].starts_with("\r\n") => break at + 2,
                // A CR at the very end may be the first half of a CRLF.
                Some(at) if &rest[at..] != "\r" => break at + 1,
                _ if self.ended => break rest.len(),
                _ => _ = self.more()?,
            }
        };
        self.pulled += length;
        if self.pulled > self.record_limit {
            return Err(self.too_long());
        }
        self.advance(length);
        Ok(self.behind(length))
    }

    /// All the remaining text.
    pub fn read_all(&mut self) -> Result<String> {
        while self.more()? {}
        if self.rest().len() > self.record_limit {
            return Err(self.too_long());
        }
        self.text.drain(..std::mem::take(&mut self.at));
        Ok(std::mem::take(&mut self.text))
    }

    /// A parser that pulls bytes calls it for each record, so that the limit holds for it too.
    pub fn start_record(&mut self) {
        self.pulled = 0;
    }

    fn too_long(&self) -> Error {
        let message = format!("{}: a record is longer than {} MiB", self.place(), self.record_limit >> 20);
        Error::new(Code::Limit, message)
            .with_help("look for an unclosed quote or bracket, or raise max_record_mb")
    }

    fn read_block(&mut self) -> Result<()> {
        self.raw.reserve(BLOCK);
        let read = (&mut self.input).take(BLOCK as u64).read_to_end(&mut self.raw);
        let read = read.map_err(|cause| Error::io("read", &self.path, cause))?;
        self.ended = read < BLOCK;
        self.allowance = self.allowance.checked_sub(read as u64).ok_or_else(|| {
            Error::new(
                Code::Limit,
                format!("{} unpacks to more than max_decompressed_mb", self.path.display()),
            )
            .with_help("raise that setting, or unpack the file first")
        })?;
        Ok(())
    }

    /// Moves the block that was read to the text.
    fn take_block(&mut self) -> Result<()> {
        let (mut valid, mut is_faulty) = match str::from_utf8(&self.raw) {
            Ok(all) => (all, false),
            // A block may end inside a character, which waits for the next block.
            Err(fault) => (
                self.raw.utf8_chunks().next().map_or("", |chunk| chunk.valid()),
                fault.error_len().is_some() || self.ended,
            ),
        };
        // The library puts this character where bytes are not of the encoding that it was given.
        if let Some(at) = self.encoding.and_then(|_| valid.find(char::REPLACEMENT_CHARACTER)) {
            (valid, is_faulty) = (&valid[..at], true);
        }
        self.text.push_str(valid);
        self.raw.drain(..valid.len());
        if !is_faulty {
            return Ok(());
        }
        let message = format!("the text is not valid {} here", self.encoding.unwrap_or(UTF_8).name());
        Err(Place::line(&self.path, self.line + line_breaks(self.rest()))
            .error(message)
            .with_help("save the file as UTF-8, or name its encoding: WITH encoding = \"windows-1252\""))
    }
}

/// For parsers that pull bytes. They see one of our errors wrapped in an [`io::Error`].
impl io::BufRead for Text {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.pulled > self.record_limit {
            return Err(io::Error::other(self.too_long()));
        }
        if self.at == self.text.len() {
            self.more().map_err(io::Error::other)?;
        }
        Ok(&self.text.as_bytes()[self.at..])
    }

    fn consume(&mut self, length: usize) {
        self.pulled += length;
        let taken = &self.text.as_bytes()[self.at..][..length];
        self.advance_lines(length, memchr::memchr_iter(b'\n', taken).count() as u64);
    }
}

impl Read for Text {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let length = io::BufRead::fill_buf(self)?.read(into)?;
        io::BufRead::consume(self, length);
        Ok(length)
    }
}

/// The error that a [`Text`] gave to a parser.
pub(super) fn unwrapped(error: &io::Error) -> Option<Error> {
    error.get_ref()?.downcast_ref::<Error>().cloned()
}

/// Counts LF, CRLF and lone CR.
pub(super) fn line_breaks(text: &str) -> u64 {
    let bytes = text.as_bytes();
    let ends_line = |&at: &usize| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n');
    memchr::memchr2_iter(b'\n', b'\r', bytes).filter(ends_line).count() as u64
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use encoding_rs::{GBK, WINDOWS_1252};

    use super::*;

    fn read_with(bytes: &[u8], options: &ReadOptions) -> Result<String> {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(bytes).unwrap();
        Text::open(file.path(), options)?.read_all()
    }

    fn read(bytes: &[u8]) -> Result<String> {
        read_with(bytes, &ReadOptions::default())
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(bytes).unwrap();
        packer.finish().unwrap()
    }

    #[test]
    fn unicode_reads_by_its_mark_whatever_the_setting_and_packed() {
        let text = "id,名\n1,Café ☕\n";
        let marked = format!("\u{FEFF}{text}");
        let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [marked.as_bytes(), &little, &big, &gzip(&little)] {
            assert_eq!(read(bytes).unwrap(), text);
            assert_eq!(
                read_with(bytes, &ReadOptions { encoding: Some(GBK), ..ReadOptions::default() }).unwrap(),
                text
            );
        }
    }

    #[test]
    fn another_encoding_is_read_when_it_is_named() {
        for (encoding, text) in [(WINDOWS_1252, "Crème brûlée – 5 €"), (GBK, "北京")] {
            let bytes = encoding.encode(text).0;
            let options = ReadOptions { encoding: Some(encoding), ..ReadOptions::default() };
            assert_eq!(read_with(&bytes, &options).unwrap(), text);
            assert!(read(&bytes).unwrap_err().to_string().contains("WITH encoding"));
        }
    }

    #[test]
    fn characters_survive_the_ends_of_blocks() {
        let text = "é天".repeat(BLOCK);
        assert_eq!(read(text.as_bytes()).unwrap(), text);
    }

    #[test]
    fn mixed_encodings_fail_at_their_line() {
        let error = read(b"caf\xC3\xA9\nplain\ncaf\xE9\n").unwrap_err();
        assert!(error.to_string().contains("line 3") && error.to_string().contains("encoding"), "{error}");
    }

    #[test]
    fn binary_and_cut_off_files_are_refused() {
        assert!(read(b"\x89PNG\r\n\x1A\n\0\0\0\rIHDR").unwrap_err().message().contains("binary"));
        assert!(read(&[0; 64]).unwrap_err().message().contains("binary"));
        assert_eq!(read(&gzip(b"some text")[..15]).unwrap_err().code(), Code::Io);
    }

    #[test]
    fn limits_name_their_setting() {
        let big = vec![b'a'; 3 << 20];
        let options = ReadOptions { decompressed_limit: 1 << 20, ..ReadOptions::default() };
        assert!(read_with(&gzip(&big), &options).unwrap_err().to_string().contains("max_decompressed_mb"));
        let options = ReadOptions { record_limit: 1 << 20, ..ReadOptions::default() };
        assert!(read_with(&big, &options).unwrap_err().to_string().contains("max_record_mb"));
    }
}
