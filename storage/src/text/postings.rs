//! tantivy's term dictionary and compressed postings, without its writer, locks or merges.
//!
//! Clew inverts text itself and tracks deletions itself, so a segment is written once and only ever read.

use std::io;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use tantivy::directory::error::{DeleteError, OpenReadError, OpenWriteError};
use tantivy::directory::{
    FileHandle, OwnedBytes, RamDirectory, TerminatingWrite, WatchCallback, WatchHandle, WritePtr,
};
use tantivy::fastfield::FastFieldsWriter;
use tantivy::fieldnorm::FieldNormsSerializer;
use tantivy::index::SegmentComponent;
use tantivy::postings::{BlockSegmentPostings, InvertedIndexSerializer, TermInfo};
use tantivy::schema::{Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::store::{Compressor, StoreWriter};
use tantivy::{Directory, Index, IndexSettings, InvertedIndexReader, SegmentReader};

use crate::{Error, Result};

/// The most postings in one block.
pub(crate) const BLOCK: usize = 128;

const BODY: Field = Field::from_field_id(0);

/// A part of a segment's file. tantivy's parts are named by their extensions.
pub(crate) type Section = (String, OwnedBytes);

fn only_segment(directory: impl Directory, docs: u32) -> tantivy::Result<tantivy::Segment> {
    let indexing =
        TextFieldIndexing::default().set_index_option(IndexRecordOption::WithFreqs).set_fieldnorms(false);
    let mut schema = Schema::builder();
    schema.add_text_field("body", TextOptions::default().set_indexing_options(indexing));
    let settings = IndexSettings { docstore_compression: Compressor::None, ..IndexSettings::default() };
    Ok(Index::create(directory, schema.build(), settings)?.new_segment().with_max_doc(docs))
}

/// Encodes each term's ascending (document, frequency) pairs. The terms come in byte order.
pub(crate) fn write<'a>(
    terms: impl Iterator<Item = (&'a str, &'a [(u32, u32)])>,
) -> tantivy::Result<Vec<Section>> {
    use SegmentComponent::{Positions, Postings, Terms};
    // Writing these takes megabytes of zeroed memory, which is much of the cost of a small segment.
    static EMPTY: LazyLock<tantivy::Result<Vec<Section>>> = LazyLock::new(empty_sections);
    let directory = RamDirectory::create();
    let segment = only_segment(directory.clone(), 0)?;
    let mut serializer = InvertedIndexSerializer::open(&segment)?;
    let mut field = serializer.new_field(BODY, 0, None)?;
    for (term, postings) in terms {
        field.new_term(term.as_bytes(), postings.len() as u32, true)?;
        for &(doc, frequency) in postings {
            field.write_doc(doc, frequency, &[]);
        }
        field.close_term()?;
    }
    field.close()?;
    serializer.close()?;
    Ok([sections(&directory, &segment, [Terms, Postings, Positions])?, EMPTY.clone()?].concat())
}

/// tantivy opens a segment only if these are there, though empty.
fn empty_sections() -> tantivy::Result<Vec<Section>> {
    use SegmentComponent::{FastFields, FieldNorms, Store};
    let directory = RamDirectory::create();
    let segment = only_segment(directory.clone(), 0)?;
    StoreWriter::new(segment.open_write(Store)?, Compressor::None, 1, false)?.close()?;
    FieldNormsSerializer::from_write(segment.open_write(FieldNorms)?)?.close()?;
    let mut fast = segment.open_write(FastFields)?;
    FastFieldsWriter::from_schema_and_tokenizer_manager(&segment.schema(), Default::default())?
        .serialize(&mut fast, None)?;
    fast.terminate()?;
    sections(&directory, &segment, [Store, FieldNorms, FastFields])
}

fn sections(
    directory: &RamDirectory,
    segment: &tantivy::Segment,
    components: [SegmentComponent; 3],
) -> tantivy::Result<Vec<Section>> {
    let section = |component| {
        let path = segment.relative_path(component);
        Ok((extension(&path).to_owned(), directory.open_read(&path)?.read_bytes()?))
    };
    components.into_iter().map(section).collect()
}

fn extension(path: &Path) -> &str {
    path.extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}

pub(crate) struct Postings(Arc<InvertedIndexReader>);

impl Postings {
    pub fn open(sections: &[Section], docs: u32) -> Result<Self> {
        let segment = only_segment(Sections(sections.to_vec()), docs)?;
        Ok(Self(SegmentReader::open(&segment)?.inverted_index(BODY)?))
    }

    pub fn find(&self, term: &str) -> Result<Option<TermInfo>> {
        self.0.terms().get(term).map_err(Error::corrupt)
    }

    /// The terms of at least `least_bytes` that start with `prefix`.
    pub fn starting_with(&self, prefix: &str, least_bytes: usize) -> Result<Vec<TermInfo>> {
        let mut terms = self.0.terms().range().ge(prefix).into_stream().map_err(Error::corrupt)?;
        let mut found = Vec::new();
        while let Some((term, info)) = terms.next().filter(|(term, _)| term.starts_with(prefix.as_bytes())) {
            if term.len() >= least_bytes {
                found.push(info.clone());
            }
        }
        Ok(found)
    }

    /// Shows `visit` every term.
    pub fn each(&self, mut visit: impl FnMut(&[u8], List)) -> Result<()> {
        let mut terms = self.0.terms().stream().map_err(Error::corrupt)?;
        while let Some((term, info)) = terms.next() {
            visit(term, self.list(info)?);
        }
        Ok(())
    }

    pub fn list(&self, term: &TermInfo) -> Result<List> {
        self.0
            .read_block_postings_from_terminfo(term, IndexRecordOption::WithFreqs)
            .map(List)
            .map_err(Error::corrupt)
    }
}

/// The documents that hold one term.
pub(crate) struct List(BlockSegmentPostings);

impl List {
    /// Shows `visit` the documents and their frequencies, a block at a time.
    pub fn blocks(mut self, mut visit: impl FnMut(&[u32], &[u32])) {
        while !self.0.docs().is_empty() {
            visit(self.0.docs(), self.0.freqs());
            self.0.advance();
        }
    }

    /// Shows `visit` the position and frequency of each of the ascending `docs` that is in the list. The two
    /// leapfrog, so the cost follows the shorter.
    #[inline]
    pub fn among(mut self, docs: &[u32], mut visit: impl FnMut(usize, u32)) {
        let mut at = 0;
        while let Some(&wanted) = docs.get(at) {
            let slot = self.0.seek(wanted);
            let Some(&found) = self.0.docs().get(slot) else { return };
            if found == wanted {
                visit(at, self.0.freq(slot));
                at += 1;
            } else {
                at += gallop(&docs[at..], found);
            }
        }
    }
}

/// How many of the ascending `docs` are below `target`, where that is likely to be few.
#[inline]
fn gallop(docs: &[u32], target: u32) -> usize {
    let mut reach = 1;
    while docs.get(reach).is_some_and(|&doc| doc < target) {
        reach *= 2;
    }
    reach / 2 + docs[reach / 2..reach.min(docs.len())].partition_point(|&doc| doc < target)
}

/// Serves a segment's sections as tantivy's files. What tantivy writes about the index as a whole is dropped.
#[derive(Clone, Debug)]
struct Sections(Vec<Section>);

impl Directory for Sections {
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        match self.0.iter().find(|(name, _)| name == extension(path)) {
            Some((_, bytes)) => Ok(Arc::new(bytes.clone())),
            None => Err(OpenReadError::FileDoesNotExist(path.to_owned())),
        }
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        Ok(self.get_file_handle(path).is_ok())
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        Err(OpenReadError::FileDoesNotExist(path.to_owned()))
    }

    fn atomic_write(&self, _: &Path, _: &[u8]) -> io::Result<()> {
        Ok(())
    }

    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        Err(OpenWriteError::FileAlreadyExists(path.to_owned()))
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        Err(DeleteError::FileDoesNotExist(path.to_owned()))
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }
}
