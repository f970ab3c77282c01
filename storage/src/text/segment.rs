//! A segment: the postings of some nodes, and their heads as columns, in one immutable file.
//!
//! Its *documents* are its nodes, numbered from zero in node order. So ascending nodes are ascending documents, and
//! a list of neighbours can leapfrog with postings.

use tantivy::directory::OwnedBytes;

use super::analyzer::Language;
use super::postings::{Postings, Section};
use super::property_words;
use crate::disk::values::{self, SegmentContents, Totals};
use crate::{Error, Head, NodeKind, NodeRef, Result};

/// What scoring needs to know of a document, in one read.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    /// In terms. Longer documents count as this type's largest value.
    pub length: u16,
    pub kind: NodeKind,
}

impl Shape {
    #[inline]
    pub fn parse([l0, l1, k0, k1]: [u8; 4]) -> Self {
        Self { length: u16::from_le_bytes([l0, l1]), kind: NodeKind(u16::from_le_bytes([k0, k1])) }
    }
}

/// The columns of a segment in the making.
#[derive(Default)]
pub(crate) struct Columns {
    nodes: Vec<u8>,
    shapes: Vec<u8>,
    /// Where each document's id and name end in `heads`.
    ends: Vec<u8>,
    heads: Vec<u8>,
    totals: Vec<Totals>,
}

impl Columns {
    pub fn push(&mut self, node: NodeRef, head: Head<'_>, length: u16) {
        self.nodes.extend(node.0.to_le_bytes());
        self.shapes.extend([length.to_le_bytes(), head.kind.0.to_le_bytes()].as_flattened());
        for part in [head.id, head.name] {
            self.heads.extend(part.as_bytes());
            self.ends.extend((self.heads.len() as u32).to_le_bytes());
        }
        let kind = usize::from(head.kind.0);
        self.totals.resize(self.totals.len().max(kind + 1), Totals::default());
        self.totals[kind].nodes += 1;
        self.totals[kind].length += u64::from(length);
    }

    pub fn head_bytes(&self) -> usize {
        self.heads.len()
    }

    /// The segment's file: the sections, their table of contents, and its length in four bytes.
    pub fn into_file(self, postings: &[Section]) -> Vec<u8> {
        let columns =
            [("nodes", &self.nodes), ("shapes", &self.shapes), ("ends", &self.ends), ("heads", &self.heads)];
        let columns = columns.into_iter().map(|(name, bytes)| (name, bytes.as_slice()));
        let (mut file, mut sections) = (Vec::new(), Vec::new());
        for (name, bytes) in
            columns.chain(postings.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice())))
        {
            file.extend(bytes);
            sections.push((name.to_owned(), bytes.len() as u64));
        }
        let contents = values::encode(&SegmentContents { sections, totals: self.totals });
        file.extend(&contents);
        file.extend((contents.len() as u32).to_le_bytes());
        file
    }
}

pub(crate) struct Segment {
    /// The whole file.
    pub(crate) bytes: OwnedBytes,
    pub(crate) postings: Postings,
    /// By node type, dead documents included.
    pub(crate) totals: Vec<Totals>,
    /// How many of its texts are in each language, dead documents included.
    pub(crate) languages: Vec<(Language, u32)>,
    pub(crate) property_words: property_words::Cache,
    nodes: OwnedBytes,
    shapes: OwnedBytes,
    ends: OwnedBytes,
    heads: OwnedBytes,
    first: NodeRef,
    last: NodeRef,
}

#[inline]
fn number(column: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(column.as_chunks().0[at])
}

impl Segment {
    pub(crate) fn open(bytes: OwnedBytes) -> Result<Self> {
        let mut file = bytes.clone();
        let malformed = || Error::corrupt("malformed segment of the text index");
        let (rest, len) = file.split_last_chunk().ok_or_else(malformed)?;
        let start = rest.len().checked_sub(u32::from_le_bytes(*len) as usize).ok_or_else(malformed)?;
        let contents: SegmentContents = values::decode(&rest[start..])?;
        let mut sections = Vec::new();
        for (name, len) in contents.sections {
            let len = usize::try_from(len).ok().filter(|&len| len <= file.len()).ok_or_else(malformed)?;
            let (section, rest) = file.split(len);
            sections.push((name, section));
            file = rest;
        }
        let column =
            |wanted| sections.iter().find(|(name, _)| name == wanted).map(|(_, bytes)| bytes.clone());
        let [Some(nodes), Some(shapes), Some(ends), Some(heads)] =
            ["nodes", "shapes", "ends", "heads"].map(column)
        else {
            return Err(malformed());
        };
        let docs = nodes.len() / 4;
        if docs == 0 || shapes.len() != 4 * docs || ends.len() != 8 * docs {
            return Err(malformed());
        }
        let (first, last) = (NodeRef(number(&nodes, 0)), NodeRef(number(&nodes, docs - 1)));
        let postings = Postings::open(&sections, docs as u32)?;
        let mut languages = Vec::new();
        for language in Language::all() {
            if let Some(texts) = postings.find(&language.tag())? {
                languages.push((language, texts.doc_freq));
            }
        }
        Ok(Self {
            bytes,
            property_words: property_words::Cache::default(),
            postings,
            totals: contents.totals,
            languages,
            nodes,
            shapes,
            ends,
            heads,
            first,
            last,
        })
    }

    pub(crate) fn docs(&self) -> u32 {
        (self.nodes.len() / 4) as u32
    }

    /// About the work that it takes to build the segment again.
    pub(crate) fn size(&self) -> u64 {
        self.totals.iter().map(|totals| totals.nodes + totals.length).sum()
    }

    /// Whether the nodes are consecutive, as after any load, so that no lookup is needed.
    fn is_dense(&self) -> bool {
        self.last.0 - self.first.0 + 1 == self.docs()
    }

    #[inline]
    pub(crate) fn node(&self, doc: u32) -> NodeRef {
        NodeRef(if self.is_dense() { self.first.0 + doc } else { number(&self.nodes, doc as usize) })
    }

    #[inline]
    pub(crate) fn doc(&self, node: NodeRef) -> Option<u32> {
        if node < self.first || node > self.last {
            return None;
        }
        // The document is at most as far from either end as the node is.
        let highest = (node.0 - self.first.0).min(self.docs() - 1);
        let lowest = (self.docs() - 1).saturating_sub(self.last.0 - node.0);
        if self.is_dense() {
            return Some(lowest);
        }
        let window = &self.nodes.as_chunks().0[lowest as usize..=highest as usize];
        window
            .binary_search_by_key(&node.0, |&bytes| u32::from_le_bytes(bytes))
            .ok()
            .map(|at| lowest + at as u32)
    }

    /// The positions in ascending `nodes` of those that the segment could hold.
    pub(crate) fn span(&self, nodes: &[NodeRef]) -> std::ops::Range<usize> {
        nodes.partition_point(|&node| node < self.first)..nodes.partition_point(|&node| node <= self.last)
    }

    /// By document, for [`Shape::parse`].
    pub(crate) fn shapes(&self) -> &[[u8; 4]] {
        self.shapes.as_chunks().0
    }

    #[inline]
    pub(crate) fn shape(&self, doc: u32) -> Shape {
        Shape::parse(self.shapes()[doc as usize])
    }

    pub(crate) fn head(&self, doc: u32) -> Result<Head<'_>> {
        let at = 2 * doc as usize;
        let start = if doc == 0 { 0 } else { number(&self.ends, at - 1) as usize };
        let (middle, end) = (number(&self.ends, at) as usize, number(&self.ends, at + 1) as usize);
        let both = self.heads.get(start..end).and_then(|bytes| str::from_utf8(bytes).ok());
        let parts = both.and_then(|both| both.split_at_checked(middle.checked_sub(start)?));
        let (id, name) = parts.ok_or_else(|| Error::corrupt("malformed node in the text index"))?;
        Ok(Head { id, kind: self.shape(doc).kind, name })
    }
}
