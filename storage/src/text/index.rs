//! Which segments make up one commit's index, and the nodes that have changed since they were built.
//!
//! Storing a segment costs milliseconds, so a small write only marks its nodes *dirty*. A search indexes those in
//! memory. When they are many they are *folded* into a stored segment, along with any segments that are due to be
//! merged. Merging indexes the nodes' records anew, which keeps every segment in node order.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use tantivy::directory::OwnedBytes;

use super::builder::{Builder, FULL_SIZE, SegmentWriter};
use super::corpus::Corpus;
use super::segment::Segment;
use crate::disk::keys;
use crate::disk::keyspace::Keyspace;
use crate::disk::values::{self, FileId, ManifestEntry, Record};
use crate::files;
use crate::{Head, NodeKind, NodeRef, Result};

/// The dirty nodes are folded at this number, or this many bytes, so that indexing them takes about a millisecond.
const MOST_DIRTY: usize = if cfg!(test) { 4 } else { 128 };
const MOST_DIRTY_BYTES: usize = 64 << 10;

/// This many segments of like size are merged, so a node is indexed once for each fourfold growth of the graph.
const MERGED_AT: u64 = 4;

/// A segment that the manifest lists.
#[derive(Clone)]
pub(crate) struct Stored {
    pub(crate) file: FileId,
    pub(crate) segment: Arc<Segment>,
    /// The ascending nodes that were deleted or written again, dirty ones aside.
    pub(crate) dead: Arc<[NodeRef]>,
}

impl Stored {
    /// Marks as dead those of the ascending `nodes` that the segment holds.
    pub(crate) fn without(&self, nodes: &[NodeRef]) -> Self {
        let held = nodes[self.segment.span(nodes)].iter().filter(|&&node| self.segment.doc(node).is_some());
        let mut dead: Vec<_> = held.copied().collect();
        if dead.is_empty() {
            return self.clone();
        }
        dead.extend(self.dead.iter());
        dead.sort();
        dead.dedup();
        Self { dead: dead.into(), ..self.clone() }
    }

    fn live(&self) -> impl Iterator<Item = NodeRef> {
        (0..self.segment.docs())
            .map(|doc| self.segment.node(doc))
            .filter(|node| self.dead.binary_search(node).is_err())
    }

    fn is_worn(&self) -> bool {
        self.dead.len() as u32 > self.segment.docs() / 4
    }
}

/// The searchable part of a dirty node.
struct Fresh {
    kind: NodeKind,
    id: String,
    name: String,
    text: String,
}

impl Fresh {
    fn new(record: &Record<'_>) -> Arc<Self> {
        Arc::new(Self {
            kind: record.kind(),
            id: record.id.into(),
            name: record.name.into(),
            text: record.text.into(),
        })
    }

    fn head(&self) -> Head<'_> {
        Head { id: &self.id, kind: self.kind, name: &self.name }
    }

    fn bytes(&self) -> usize {
        self.name.len() + self.text.len()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Index {
    stored: Vec<Stored>,
    /// Whether `stored` differs from the manifest on disk.
    changed: bool,
    /// A deleted node has no value.
    dirty: BTreeMap<NodeRef, Option<Arc<Fresh>>>,
    corpus: OnceLock<Arc<Corpus>>,
}

impl Index {
    pub fn load(keyspace: &Keyspace, dirty: &[NodeRef], earlier: Option<&Self>) -> Result<Self> {
        let mut index = Self::default();
        let manifest: Option<Vec<ManifestEntry>> =
            keyspace.get(keys::MANIFEST, |bytes| values::decode(bytes))?;
        for ManifestEntry { file, dead } in manifest.unwrap_or_default() {
            let segment =
                match earlier.and_then(|earlier| earlier.stored.iter().find(|stored| stored.file == file)) {
                    Some(stored) => stored.segment.clone(),
                    None => Segment::open(files::open(keyspace, file)?)?.into(),
                };
            index.stored.push(Stored { file, segment, dead: values::unpack(&dead)?.into() });
        }
        for &node in dirty {
            index.dirty.insert(
                node,
                keyspace.get(&keys::node(node), |bytes| Ok(Fresh::new(&values::decode(bytes)?)))?,
            );
        }
        Ok(index)
    }

    /// The index of a format whose terms were made differently. Every node is dirty, so the next commit stores it.
    pub fn of_records(keyspace: &Keyspace) -> Result<Self> {
        let mut index = Self { changed: true, ..Self::default() };
        let mut records = keyspace.cursor(&[keys::NODES], &[keys::NODES]);
        while let Some((key, record)) = records.next()? {
            index.put(keys::parse_node(key)?, &values::decode(record)?);
        }
        Ok(index)
    }

    pub fn put(&mut self, node: NodeRef, record: &Record<'_>) {
        self.dirty.insert(node, Some(Fresh::new(record)));
        self.corpus.take();
    }

    pub fn delete(&mut self, node: NodeRef) {
        self.dirty.insert(node, None);
        self.corpus.take();
    }

    pub fn dirty(&self) -> impl Iterator<Item = NodeRef> {
        self.dirty.keys().copied()
    }

    pub fn files(&self) -> impl Iterator<Item = (FileId, &OwnedBytes)> {
        self.stored.iter().map(|stored| (stored.file, &stored.segment.bytes))
    }

    fn fresh(&self) -> impl Iterator<Item = (NodeRef, &Fresh)> {
        self.dirty.iter().filter_map(|(&node, fresh)| Some((node, fresh.as_deref()?)))
    }

    pub fn head(&self, node: NodeRef) -> Result<Option<Head<'_>>> {
        if let Some(fresh) = self.dirty.get(&node) {
            return Ok(fresh.as_deref().map(Fresh::head));
        }
        for Stored { segment, dead, .. } in &self.stored {
            if let Some(doc) = segment.doc(node)
                && dead.binary_search(&node).is_err()
            {
                return segment.head(doc).map(Some);
            }
        }
        Ok(None)
    }

    /// What is live, worked out at the first search after a write.
    pub fn corpus(&self) -> Result<&Corpus> {
        if let Some(corpus) = self.corpus.get() {
            return Ok(corpus);
        }
        let mut tail = Builder::default();
        self.fresh().for_each(|(node, fresh)| tail.add(node, fresh.head(), &fresh.text));
        let corpus = Corpus::new(self.without(&self.dirty().collect::<Vec<_>>()), tail.finish()?);
        Ok(self.corpus.get_or_init(|| Arc::new(corpus)))
    }

    fn without(&self, nodes: &[NodeRef]) -> Vec<Stored> {
        self.stored.iter().map(|stored| stored.without(nodes)).collect()
    }

    pub fn is_due(&self) -> bool {
        self.dirty.len() >= MOST_DIRTY
            || self.fresh().map(|(_, fresh)| fresh.bytes()).sum::<usize>() >= MOST_DIRTY_BYTES
    }

    /// The same index with no dirty node. `check` may stop it.
    pub fn folded(&self, keyspace: &Keyspace, check: impl FnMut() -> Result<()>) -> Result<Self> {
        // A term takes about six bytes of text.
        let size = self.fresh().map(|(_, fresh)| 1 + fresh.bytes() as u64 / 6).sum();
        self.rebuilt(keyspace, |segments| choose_merges(segments, size), check)
    }

    /// The same index with no dirty or dead node, in as few segments as can be. `check` may stop it.
    pub fn compacted(&self, keyspace: &Keyspace, check: impl FnMut() -> Result<()>) -> Result<Self> {
        let can_shrink = |stored: &Stored| !stored.dead.is_empty() || stored.segment.size() < FULL_SIZE / 2;
        self.rebuilt(keyspace, |segments| segments.into_iter().partition(can_shrink), check)
    }

    /// `choose` splits the segments into those to build again, with the dirty nodes, and those to keep.
    fn rebuilt(
        &self,
        keyspace: &Keyspace,
        choose: impl FnOnce(Vec<Stored>) -> (Vec<Stored>, Vec<Stored>),
        mut check: impl FnMut() -> Result<()>,
    ) -> Result<Self> {
        let (merged, mut kept) = choose(self.without(&self.dirty().collect::<Vec<_>>()));
        let mut nodes: Vec<_> =
            merged.iter().flat_map(Stored::live).chain(self.fresh().map(|(node, _)| node)).collect();
        nodes.sort();
        let mut writer = SegmentWriter::new(&keyspace.rocks().folder);
        for node in nodes {
            check()?;
            match self.dirty.get(&node) {
                Some(Some(fresh)) => writer.add(node, fresh.head(), &fresh.text)?,
                _ => keyspace.record(node, |record| writer.add(node, record.head(), record.text))?,
            }
        }
        kept.extend(writer.finish()?);
        Ok(Self { stored: kept, changed: true, ..Self::default() })
    }

    /// Adds a bulk load's segments to a folded index. They hold new versions of the ascending `replaced`.
    pub fn extend(&mut self, segments: Vec<Stored>, replaced: &[NodeRef]) {
        *self =
            Self { stored: [self.without(replaced), segments].concat(), changed: true, ..Self::default() };
    }

    /// The manifest to commit, if it has changed.
    pub fn take_new_manifest(&mut self) -> Option<Vec<ManifestEntry>> {
        let entry = |stored: &Stored| ManifestEntry {
            file: stored.file,
            dead: values::pack(stored.dead.iter().copied()),
        };
        std::mem::take(&mut self.changed).then(|| self.stored.iter().map(entry).collect())
    }
}

/// Splits off the segments to rebuild together with new nodes of this `size`: worn ones, and crowded tiers.
fn choose_merges(segments: Vec<Stored>, mut size: u64) -> (Vec<Stored>, Vec<Stored>) {
    // Tier 0 holds segments that are at least half full, and each further one those a quarter as large.
    let tier = |size: u64| (2 * FULL_SIZE / size.max(1)).checked_ilog(MERGED_AT).unwrap_or(0).min(6);
    let (mut merged, mut kept): (Vec<_>, Vec<_>) = segments.into_iter().partition(Stored::is_worn);
    size += merged.iter().map(|stored| stored.segment.size()).sum::<u64>();
    for level in (1..=6).rev() {
        let in_tier = |stored: &Stored| tier(stored.segment.size()) == level;
        if kept.iter().filter(|stored| in_tier(stored)).count() as u64 + u64::from(tier(size) == level)
            >= MERGED_AT
        {
            merged.extend(
                kept.extract_if(.., |stored| in_tier(stored)).inspect(|stored| size += stored.segment.size()),
            );
        }
    }
    (merged, kept)
}
