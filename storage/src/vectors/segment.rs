//! One stored file of vectors, in node order: all the vectors, then a label for each.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use tantivy::directory::OwnedBytes;

use super::vector::{Content, cosine};
use crate::disk::folder::Folder;
use crate::disk::keyspace::Keyspace;
use crate::disk::values::{self, FileId, ManifestEntry};
use crate::error::ensure;
use crate::files;
use crate::{NodeKind, NodeRef, Result, Scored};

/// The bytes of a node, its type and its content.
const LABEL: usize = 4 + 2 + 16;

#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub node: NodeRef,
    pub kind: NodeKind,
    pub content: Content,
    pub vector: &'a [u8],
}

#[derive(Clone)]
pub(crate) struct Segment {
    pub file: FileId,
    pub bytes: OwnedBytes,
    /// The bytes of one vector.
    stride: usize,
    pub len: usize,
    /// The nodes that were deleted or rewritten since.
    pub dead: Arc<BTreeSet<NodeRef>>,
}

impl Segment {
    /// The `rows` ascend and are not none.
    pub fn new(folder: &Folder, rows: &[Row<'_>]) -> Self {
        let stride = rows[0].vector.len();
        let mut bytes = Vec::with_capacity(rows.len() * (stride + LABEL));
        rows.iter().for_each(|row| bytes.extend(row.vector));
        for Row { node, kind, content, .. } in rows {
            bytes.extend(node.0.to_le_bytes());
            bytes.extend(kind.0.to_le_bytes());
            bytes.extend(content.0.to_le_bytes());
        }
        let (file, bytes) = files::new(folder, bytes);
        Self { file, bytes, stride, len: rows.len(), dead: Arc::default() }
    }

    /// Shares the mapping of any of the `open` segments that has the same file.
    pub fn open(keyspace: &Keyspace, entry: &ManifestEntry, width: u32, open: &[Self]) -> Result<Self> {
        let (file, stride) = (entry.file, 2 * width as usize);
        let known = open.iter().find(|segment| segment.file == file);
        let bytes = known.map_or_else(|| files::open(keyspace, file), |known| Ok(known.bytes.clone()))?;
        let (len, dead) = (bytes.len() / (stride + LABEL), BTreeSet::from_iter(values::unpack(&entry.dead)?));
        ensure(len * (stride + LABEL) == bytes.len() && dead.len() <= len, || {
            "a file of vectors has the wrong length".into()
        })?;
        Ok(Self { file, bytes, stride, len, dead: dead.into() })
    }

    pub fn entry(&self) -> ManifestEntry {
        ManifestEntry { file: self.file, dead: values::pack(self.dead.iter().copied()) }
    }

    fn labels(&self) -> &[[u8; LABEL]] {
        self.bytes[self.len * self.stride..].as_chunks().0
    }

    /// The rows at `places`, dead ones too.
    #[inline]
    pub fn rows(&self, places: Range<usize>) -> impl Iterator<Item = Row<'_>> {
        let vectors = self.bytes[places.start * self.stride..].chunks_exact(self.stride);
        self.labels()[places].iter().zip(vectors).map(|(&[n0, n1, n2, n3, k0, k1, content @ ..], vector)| {
            Row {
                node: NodeRef(u32::from_le_bytes([n0, n1, n2, n3])),
                kind: NodeKind(u16::from_le_bytes([k0, k1])),
                content: Content(u128::from_le_bytes(content)),
                vector,
            }
        })
    }

    pub fn live(&self) -> impl Iterator<Item = Row<'_>> {
        self.rows(0..self.len).filter(|row| !self.dead.contains(&row.node))
    }

    pub fn live_len(&self) -> usize {
        self.len - self.dead.len()
    }

    /// The live row of `node`.
    pub fn find(&self, node: NodeRef) -> Option<Row<'_>> {
        let number = |&[n0, n1, n2, n3, ..]: &[u8; LABEL]| u32::from_le_bytes([n0, n1, n2, n3]);
        let place = self.labels().binary_search_by_key(&node.0, number).ok()?;
        self.rows(place..place + 1).find(|_| !self.dead.contains(&node))
    }

    /// Scores the live rows at `places` that have one of `kinds`.
    pub fn scan(
        &self,
        places: Range<usize>,
        query: &[u8],
        kinds: Option<&[NodeKind]>,
        out: &mut Vec<Scored>,
    ) {
        for Row { node, kind, vector, .. } in self.rows(places) {
            if kinds.is_none_or(|kinds| kinds.contains(&kind)) && !self.dead.contains(&node) {
                out.push(Scored { node, score: cosine(query, vector) });
            }
        }
    }
}
