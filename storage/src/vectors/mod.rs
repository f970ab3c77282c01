//! At most one vector for each node, all from one model, in immutable [`segment`]s that are scanned whole.
//!
//! A vector is labelled with the [`Content`] that it was made from. The commit that changes a node's name or text
//! also kills its vector, and one that arrives too late for its content is not taken, so none is ever stale.

mod segment;
mod vector;

use std::sync::Arc;

use tantivy::directory::OwnedBytes;

use self::segment::{Row, Segment};
pub use self::vector::{Content, Vector};
use crate::check::ensure;
use crate::disk::keys;
use crate::disk::keyspace::Keyspace;
use crate::disk::values::{self, FileId, VectorManifest};
use crate::{Error, NodeKind, NodeRef, NodeSet, Result, Scored, Transaction, View};

/// A segment of this many bytes is merged no further.
const FULL: usize = if cfg!(test) { 400 } else { 64 << 20 };
/// A scan takes one more thread for every so many bytes.
const BYTES_PER_THREAD: u64 = if cfg!(test) { 100 } else { 16 << 20 };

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
    space: Option<Arc<Space>>,
    segments: Vec<Segment>,
    /// Whether this differs from the manifest on disk.
    changed: bool,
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
        match self.space.as_deref() {
            _ if !self.changed => {}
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

    fn find(&self, node: NodeRef) -> Option<Row<'_>> {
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
    fn rebuilt(&self, view: &View, new: &[Row<'_>], mut merges: impl FnMut(&Segment) -> bool) -> Self {
        let mut segments = self.segments.clone();
        segments.sort_by_key(Segment::live_len);
        let (merged, mut kept): (Vec<_>, Vec<_>) = segments.into_iter().partition(|segment| merges(segment));
        let mut rows: Vec<_> = merged.iter().flat_map(Segment::live).chain(new.iter().copied()).collect();
        rows.sort_by_key(|row| row.node);
        rows.dedup_by_key(|row| row.node);
        for rows in rows.chunks(rows.first().map_or(1, |row| FULL.div_ceil(row.vector.len()))) {
            kept.push(Segment::new(&view.keyspace.rocks().folder, rows));
        }
        Self { space: self.space.clone(), segments: kept, changed: true }
    }

    /// The same vectors with no dead one, in as few segments as can be.
    pub fn compacted(&self, view: &View) -> Self {
        self.rebuilt(view, &[], |segment| !segment.dead.is_empty() || segment.file.len < FULL as u64)
    }

    /// Every live vector must be the only one of a node, and made from what that node now says.
    pub fn verify(&self, view: &View) -> Result<()> {
        let mut seen = NodeSet::new(view);
        for segment in &self.segments {
            let is_sound = segment.rows(0..segment.len).map(|row| row.node).is_sorted_by(|a, b| a < b)
                && segment.live().count() == segment.live_len();
            ensure(is_sound, || "a file of vectors is misfiled".into())?;
            for row in segment.live() {
                let (head, label) = (view.head(row.node)?, view.vector_label(row.node)?);
                ensure(seen.insert(row.node) && label == Some((row.kind, row.content)), || {
                    format!("the vector of the node {:?} does not match its text", head.id)
                })?;
            }
        }
        Ok(())
    }
}

impl View {
    /// The model of this graph's vectors, if it has had any.
    pub fn vector_space(&self) -> Option<&Space> {
        self.vectors.space.as_deref()
    }

    /// A node's vector.
    pub fn vector(&self, node: NodeRef) -> Option<Vector> {
        self.vectors.find(node).map(|row| Vector(row.vector.into()))
    }

    /// The stored vectors whose content is `wanted`, including dead ones that have not been cleared away yet.
    pub fn vectors_by_content(
        &self,
        wanted: impl Fn(Content) -> bool,
    ) -> impl Iterator<Item = (Content, Vector)> {
        let rows = self.vectors.segments.iter().flat_map(|segment| segment.rows(0..segment.len));
        rows.filter(move |row| wanted(row.content)).map(|row| (row.content, Vector(row.vector.into())))
    }

    /// The ascending nodes of these types that have no vector. It costs nothing if every node has one.
    pub fn nodes_without_vector(&self, kinds: Option<&[NodeKind]>) -> Result<Vec<NodeRef>> {
        let count = |kinds: Option<&[NodeKind]>| {
            let wanted = self.node_kinds().filter(|(kind, _)| kinds.is_none_or(|kinds| kinds.contains(kind)));
            wanted.map(|(kind, _)| self.node_count(kind)).sum::<Result<u64>>()
        };
        let segments = &self.vectors.segments;
        let rows = || {
            let live = segments.iter().flat_map(Segment::live);
            live.filter(|row| kinds.is_none_or(|kinds| kinds.contains(&row.kind)))
        };
        if segments.iter().map(Segment::live_len).sum::<usize>() as u64 == count(None)?
            || rows().count() as u64 == count(kinds)?
        {
            return Ok(Vec::new());
        }
        let mut with = NodeSet::new(self);
        rows().for_each(|row| _ = with.insert(row.node));
        Ok(self.nodes(kinds)?.into_iter().filter(|&node| !with.contains(node)).collect())
    }

    /// The cosine of `query` with the vector of each node of these types, in no order.
    pub fn similarities(&self, query: &Vector, kinds: Option<&[NodeKind]>) -> Vec<Scored> {
        let segments = &self.vectors.segments;
        let threads = match self.vectors.files().map(|(file, _)| file.len).sum::<u64>() / BYTES_PER_THREAD {
            0 | 1 => 1,
            wanted => std::thread::available_parallelism().map_or(1, usize::from).min(wanted as usize),
        };
        let rows = segments.iter().map(|segment| segment.len).sum::<usize>();
        let share = |thread: usize, capacity: usize| {
            let mut scores = Vec::with_capacity(capacity);
            for segment in segments {
                let places = segment.len * thread / threads..segment.len * (thread + 1) / threads;
                segment.scan(places, &query.0, kinds, &mut scores);
            }
            scores
        };
        std::thread::scope(|scope| {
            let others: Vec<_> =
                (1..threads).map(|thread| scope.spawn(move || share(thread, rows / threads + 64))).collect();
            let mut scores = share(0, rows);
            for other in others {
                scores.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            scores
        })
    }

    fn vector_label(&self, node: NodeRef) -> Result<Option<(NodeKind, Content)>> {
        self.keyspace.get(&keys::node(node), |bytes| {
            let record: values::Record<'_> = values::decode(bytes)?;
            Ok((record.kind(), Content::new(record.name, record.text)))
        })
    }
}

impl Transaction {
    /// Gives vectors to nodes that have none and still have that content. Returns how many that was.
    pub fn put_vectors(&mut self, space: &Space, vectors: &[(NodeRef, Content, Vector)]) -> Result<usize> {
        let (view, old) = (&self.view, &self.view.vectors);
        if old
            .space
            .as_ref()
            .is_some_and(|own| (own.fingerprint, own.width) != (space.fingerprint, space.width))
            || vectors.iter().any(|(.., vector)| vector.width() != space.width as usize)
        {
            return Err(Error::Limit("a database holds the vectors of one model, all of one width".into()));
        }
        let mut rows = Vec::with_capacity(vectors.len());
        for &(node, content, ref vector) in vectors.iter().filter(|(node, ..)| old.find(*node).is_none()) {
            let label = view.vector_label(node)?.filter(|(_, now)| *now == content);
            rows.extend(label.map(|(kind, _)| Row { node, kind, content, vector: &vector.0 }));
        }
        // Each segment is then over twice the size of the next, so they are few and a vector is copied few times.
        let mut merged = rows.len();
        let vectors = old.rebuilt(view, &rows, |segment| {
            let is_small = segment.live_len() <= 2 * merged && segment.file.len < FULL as u64;
            let merges = is_small || segment.dead.len() > segment.len / 4;
            merged += if merges { segment.live_len() } else { 0 };
            merges
        });
        self.view.vectors = Vectors { space: Some(space.clone().into()), ..vectors };
        Ok(rows.len())
    }

    /// Removes all vectors and the record of their model.
    pub fn drop_vectors(&mut self) {
        self.view.vectors = Vectors { changed: true, ..Vectors::default() };
    }
}

#[cfg(test)]
mod tests;
