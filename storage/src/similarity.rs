//! Reading, comparing and writing the vectors of a graph's nodes.

use crate::disk::{keys, values};
use crate::error::ensure;
use crate::vectors::segment::{Row, Segment};
use crate::vectors::{FULL, Vectors};
use crate::{Content, Error, NodeKind, NodeRef, NodeSet, Result, Scored, Space, Transaction, Vector, View};

/// A scan takes one more thread for every so many bytes.
const BYTES_PER_THREAD: u64 = if cfg!(test) { 100 } else { 16 << 20 };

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
            wanted => crate::cores().min(wanted as usize),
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

    /// Every live vector must be the only one of a node, and made from what that node now says.
    pub(crate) fn verify_vectors(&self) -> Result<()> {
        let mut seen = NodeSet::new(self);
        for segment in &self.vectors.segments {
            let is_sound = segment.rows(0..segment.len).map(|row| row.node).is_sorted_by(|a, b| a < b)
                && segment.live().count() == segment.live_len();
            ensure(is_sound, || "a file of vectors is misfiled".into())?;
            for row in segment.live() {
                let (head, label) = (self.head(row.node)?, self.vector_label(row.node)?);
                ensure(seen.insert(row.node) && label == Some((row.kind, row.content)), || {
                    format!("the vector of the node {:?} does not match its text", head.id)
                })?;
            }
        }
        Ok(())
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
            .is_some_and(|stored| (stored.fingerprint, stored.width) != (space.fingerprint, space.width))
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
        let vectors = old.rebuilt(&view.keyspace, &rows, |segment| {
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
