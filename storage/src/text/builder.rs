//! Inverts nodes into segments.
//!
//! Postings are appended in document order, which keeps writes
//! local, and grouped by term at the end with one counting sort.

use tantivy::directory::OwnedBytes;

use super::analyzer::{self, Languages, Token};
use super::index::Stored;
use super::postings;
use super::segment::{Columns, Segment};
use super::vocabulary::Vocabulary;
use crate::disk::folder::Folder;
use crate::files;
use crate::{Head, NodeRef, Result};

/// A segment ends at this [size](Segment::size), which bounds the memory that building it takes.
pub(super) const FULL_SIZE: u64 = if cfg!(test) { 300 } else { 20 << 20 };
const MOST_HEAD_BYTES: usize = 256 << 20;

/// A term of the name counts as this many of the text.
const NAME_WEIGHT: u32 = 2;

#[derive(Default)]
pub(super) struct Builder {
    vocabulary: Vocabulary,
    postings: Postings,
    /// Where each document's postings end.
    ends: Vec<u32>,
    columns: Columns,
    size: u64,
}

#[derive(Default)]
struct Postings {
    /// (term, frequency), in document order.
    all: Vec<(u32, u32)>,
    /// Where those of the latest document start.
    start: u32,
    /// By term, one past the place of its latest posting.
    latest: Vec<u32>,
}

impl Postings {
    #[inline]
    fn count(&mut self, term: u32, weight: u32) {
        if term as usize >= self.latest.len() {
            self.latest.resize(term as usize + 1, 0);
        }
        let latest = &mut self.latest[term as usize];
        if *latest > self.start {
            self.all[*latest as usize - 1].1 += weight;
        } else {
            self.all.push((term, weight));
            *latest = self.all.len() as u32;
        }
    }
}

impl Builder {
    /// Nodes must come in ascending order.
    pub fn add(&mut self, node: NodeRef, head: Head<'_>, text: &str) {
        let Self { vocabulary, postings, .. } = self;
        postings.start = postings.all.len() as u32;
        let (fields, mut length) = ([(head.name, NAME_WEIGHT), (text, 1)], 0);
        for (text, weight) in fields {
            analyzer::tokens(text, |bytes, token| {
                vocabulary.terms_of(text, bytes, token, |term| postings.count(term, weight));
                if token == Token::Word {
                    length += u64::from(weight);
                }
            });
        }
        // A name is too short to tell a language by its words.
        for language in (Languages::by_script(head.name) | Languages::of(text)).iter() {
            postings.count(vocabulary.number(language.tag()), 1);
            for (text, weight) in fields {
                analyzer::words(text, |word| {
                    vocabulary.stems_of(language, &text[word], |term| postings.count(term, weight));
                });
            }
        }
        self.ends.push(self.postings.all.len() as u32);
        self.columns.push(node, head, u16::try_from(length).unwrap_or(u16::MAX));
        self.size += 1 + length;
    }

    pub fn is_full(&self) -> bool {
        self.size >= FULL_SIZE || self.columns.head_bytes() >= MOST_HEAD_BYTES
    }

    fn into_file(self) -> Result<Vec<u8>> {
        let Self { vocabulary, postings: Postings { all: postings, .. }, ends, columns, .. } = self;
        // `places[term]` is where the term's next posting goes, and in the end where its list stops.
        let mut places = vec![0; vocabulary.terms.len() + 1];
        for &(term, _) in &postings {
            places[term as usize + 1] += 1;
        }
        for term in 1..places.len() {
            places[term] += places[term - 1];
        }
        let (mut inverted, mut start) = (vec![(0, 0); postings.len()], 0);
        for (doc, end) in (0..).zip(ends) {
            for &(term, frequency) in &postings[start..end as usize] {
                inverted[places[term as usize]] = (doc, frequency);
                places[term as usize] += 1;
            }
            start = end as usize;
        }
        drop(postings);
        let mut terms: Vec<_> =
            vocabulary.terms.iter().map(|(term, &number)| (term.as_str(), number as usize)).collect();
        terms.sort_unstable();
        let list = |number: usize| {
            &inverted[number.checked_sub(1).map_or(0, |before| places[before])..places[number]]
        };
        Ok(columns.into_file(&postings::write(terms.into_iter().map(|(term, number)| (term, list(number))))?))
    }

    /// A segment that lives only in memory, unless no node was added.
    pub fn finish(self) -> Result<Option<Segment>> {
        if self.ends.is_empty() {
            Ok(None)
        } else {
            Segment::open(OwnedBytes::new(self.into_file()?)).map(Some)
        }
    }
}

/// Builds as many segments as its nodes need. They are unused until a manifest names them.
pub(crate) struct SegmentWriter<'a> {
    folder: &'a Folder,
    builder: Builder,
    written: Vec<Stored>,
}

impl<'a> SegmentWriter<'a> {
    pub fn new(folder: &'a Folder) -> Self {
        Self { folder, builder: Builder::default(), written: Vec::new() }
    }

    /// Nodes must come in ascending order.
    pub fn add(&mut self, node: NodeRef, head: Head<'_>, text: &str) -> Result<()> {
        self.builder.add(node, head, text);
        if self.builder.is_full() { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let builder = std::mem::take(&mut self.builder);
        if !builder.ends.is_empty() {
            let (file, bytes) = files::new(self.folder, builder.into_file()?);
            self.written.push(Stored {
                file,
                segment: Segment::open(bytes)?.into(),
                dead: Vec::new().into(),
            });
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Stored>> {
        self.flush()?;
        Ok(self.written)
    }
}
