//! At most one vector for each node, all from one model, in immutable [`segment`]s that are scanned whole.
//!
//! A vector is labelled with the [`Content`] that it was made from. The commit that changes a node's name or text
//! also kills its vector, and one that arrives too late for its content is not taken, so none is ever stale.

pub(crate) mod segment;
mod vector;

use std::sync::Arc;

use tantivy::directory::OwnedBytes;

use self::segment::{Row, Segment};
pub(crate) use self::vector::cosine;
pub use self::vector::{Content, Vector};
use crate::disk::keys;
use crate::disk::keyspace::Keyspace;
use crate::disk::values::{self, FileId, VectorManifest};
use crate::error::ensure;
use crate::{NodeKind, NodeRef, Result};

/// A segment of this many bytes is merged no further.
pub(crate) const FULL: usize = if cfg!(test) { 400 } else { 64 << 20 };

/// The model that vectors come from. Only those of one space can be compared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Space {
    /// The model's name.
    pub model: String,
    /// Tells it from all other models, whatever they are named.
    pub fingerprint: u128,
    /// The parts of each vector.
    pub width: u32,
}

#[derive(Clone, Default)]
pub(crate) struct Vectors {
    pub space: Option<Arc<Space>>,
    pub segments: Vec<Segment>,
    /// Whether this differs from the manifest on disk.
    pub changed: bool,
}

impl Vectors {
    pub fn load(keyspace: &Keyspace, earlier: Option<&Self>) -> Result<Self> {
        let Some(VectorManifest { model, fingerprint, width, segments }) =
            keyspace.get(keys::VECTORS, |bytes| values::decode(bytes))?
        else {
            return Ok(Self::default());
        };
        ensure(width > 0, || "the vectors have no width".into())?;
        let open = earlier.map_or(&[][..], |earlier| &earlier.segments);
        let segments = segments.iter().map(|entry| Segment::open(keyspace, entry, width, open));
        let space = Some(Space { model, fingerprint, width }.into());
        Ok(Self { space, segments: segments.collect::<Result<_>>()?, changed: false })
    }

    /// Writes the manifest, if it has changed.
    pub fn save(&mut self, keyspace: &mut Keyspace) {
        if !self.changed {
            return;
        }
        match self.space.as_deref() {
            None => keyspace.delete(keys::VECTORS),
            Some(&Space { ref model, fingerprint, width }) => {
                let segments = self.segments.iter().map(Segment::entry).collect();
                let manifest = VectorManifest { model: model.clone(), fingerprint, width, segments };
                keyspace.put(keys::VECTORS, values::encode(&manifest));
            }
        }
        self.changed = false;
    }

    pub fn files(&self) -> impl Iterator<Item = (FileId, &OwnedBytes)> {
        self.segments.iter().map(|segment| (segment.file, &segment.bytes))
    }

    pub fn find(&self, node: NodeRef) -> Option<Row<'_>> {
        self.segments.iter().find_map(|segment| segment.find(node))
    }

    /// Kills the vector of `node`, unless its new type, name and text are the old ones. A deleted node has none.
    pub fn rewrite(&mut self, node: NodeRef, new: Option<(NodeKind, &str, &str)>) {
        let label = || new.map(|(kind, name, text)| (kind, Content::new(name, text)));
        for segment in &mut self.segments {
            if segment.find(node).is_some_and(|row| Some((row.kind, row.content)) != label()) {
                Arc::make_mut(&mut segment.dead).insert(node);
                self.changed = true;
            }
        }
    }

    /// The same vectors and `new` ones, which are stored together with those of the segments that `merges`.
    pub fn rebuilt(
        &self,
        keyspace: &Keyspace,
        new: &[Row<'_>],
        mut merges: impl FnMut(&Segment) -> bool,
    ) -> Self {
        let mut segments = self.segments.clone();
        segments.sort_by_key(Segment::live_len);
        let (merged, mut kept): (Vec<_>, Vec<_>) = segments.into_iter().partition(|segment| merges(segment));
        let mut rows: Vec<_> = merged.iter().flat_map(Segment::live).chain(new.iter().copied()).collect();
        rows.sort_by_key(|row| row.node);
        rows.dedup_by_key(|row| row.node);
        for rows in rows.chunks(rows.first().map_or(1, |row| FULL.div_ceil(row.vector.len()))) {
            kept.push(Segment::new(&keyspace.rocks().folder, rows));
        }
        Self { space: self.space.clone(), segments: kept, changed: true }
    }

    /// The same vectors with no dead one, in as few segments as can be.
    pub fn compacted(&self, keyspace: &Keyspace) -> Self {
        self.rebuilt(keyspace, &[], |segment| !segment.dead.is_empty() || segment.file.len < FULL as u64)
    }
}
