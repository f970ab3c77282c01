//! Holds a load's nodes until they are written, outside memory once they are many.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use tempfile::TempPath;

use super::Pulse;
use super::sorter::MEMORY;
use crate::disk::values::{self, Record};
use crate::disk::{index_keys, keys};
use crate::text::builder::SegmentWriter;
use crate::text::index::Stored;
use crate::transaction::Encoded;
use crate::{NodeKind, NodeRef, Result, View, labels};

/// Where the latest version of a node lies in the log: its record, and then its extra labels.
#[derive(Clone, Copy)]
struct Entry {
    start: u64,
    record_len: u32,
    labels_len: u32,
}

/// Every version of every node, in the order given. Unlike a sorter it can give a node back, to be merged with a
/// later row.
pub(super) struct NodeLog {
    folder: PathBuf,
    /// The start of the log, once it has outgrown memory.
    file: Option<File>,
    file_len: u64,
    /// The rest of it.
    tail: Vec<u8>,
    first_new: u32,
    new: Vec<Entry>,
    replaced: BTreeMap<NodeRef, Entry>,
}

/// What writing the nodes gives.
#[derive(Default)]
pub(super) struct WrittenNodes {
    pub files: Vec<TempPath>,
    pub segments: Vec<Stored>,
    /// By extra label and type.
    pub label_counts: BTreeMap<(NodeKind, NodeKind), i64>,
}

impl NodeLog {
    pub fn new(view: &View) -> Self {
        Self {
            folder: view.keyspace.rocks().folder.scratch(),
            file: None,
            file_len: 0,
            tail: Vec::new(),
            first_new: view.first_new_node,
            new: Vec::new(),
            replaced: BTreeMap::new(),
        }
    }

    /// New nodes must come in the order of their numbers.
    pub fn put(&mut self, node: NodeRef, encoded: &Encoded) -> Result<()> {
        let labels =
            if encoded.extra_labels.is_empty() { Vec::new() } else { labels::encode(&encoded.extra_labels) };
        let entry = Entry {
            start: self.file_len + self.tail.len() as u64,
            record_len: encoded.record.len() as u32,
            labels_len: labels.len() as u32,
        };
        self.tail.extend_from_slice(&encoded.record);
        self.tail.extend_from_slice(&labels);
        match node.0.checked_sub(self.first_new) {
            Some(new) if (new as usize) < self.new.len() => self.new[new as usize] = entry,
            Some(_) => self.new.push(entry),
            None => _ = self.replaced.insert(node, entry),
        }
        if self.tail.len() >= MEMORY { self.spill() } else { Ok(()) }
    }

    fn spill(&mut self) -> Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(&self.folder)?),
        };
        file.seek(SeekFrom::End(0))?;
        file.write_all(&self.tail)?;
        self.file_len += self.tail.len() as u64;
        self.tail.clear();
        Ok(())
    }

    /// Shows `read` the record and extra labels of a node, if the log has it.
    pub fn get<T>(
        &self,
        node: NodeRef,
        read: impl FnOnce(&[u8], &[NodeKind]) -> Result<T>,
    ) -> Result<Option<T>> {
        let entry = match node.0.checked_sub(self.first_new) {
            Some(new) => self.new.get(new as usize),
            None => self.replaced.get(&node),
        };
        let Some(&Entry { start, record_len, labels_len }) = entry else { return Ok(None) };
        let len = record_len as usize + labels_len as usize;
        let mut buffer = Vec::new();
        let bytes = if start < self.file_len
            && let Some(mut file) = self.file.as_ref()
        {
            buffer.resize(len, 0);
            file.seek(SeekFrom::Start(start))?;
            file.read_exact(&mut buffer)?;
            &buffer
        } else {
            &self.tail[(start - self.file_len) as usize..][..len]
        };
        let (record, labels) = bytes.split_at(record_len as usize);
        let labels = if labels.is_empty() { Vec::new() } else { labels::decode(labels)? };
        read(record, &labels).map(Some)
    }

    /// The nodes that the graph had before, ascending.
    pub fn replaced(&self) -> Vec<NodeRef> {
        self.replaced.keys().copied().collect()
    }

    /// Writes the records, their text index, their labels and their keys in property indexes.
    pub fn write(self, view: &View, pulse: &Pulse) -> Result<WrittenNodes> {
        let rocks = view.keyspace.rocks();
        let mut records = rocks.sorted_file();
        let mut segments = SegmentWriter::new(&rocks.folder);
        let mut label_file = rocks.sorted_file();
        // Whether each label is now on each node, where that is or was so.
        let mut labelled = BTreeMap::new();
        let mut label_counts = BTreeMap::<_, i64>::new();
        let mut indexed = BTreeMap::new();
        let new = (self.first_new..).take(self.new.len()).map(NodeRef);
        for node in self.replaced.keys().copied().chain(new) {
            let old_labels = if node.0 < self.first_new { view.extra_labels(node)? } else { Vec::new() };
            for &label in &old_labels {
                labelled.insert((label, node), false);
                *label_counts.entry((label, view.head(node)?.kind)).or_default() -= 1;
            }
            if node.0 < self.first_new && !view.indexes().is_empty() {
                indexed.extend(view.index_keys(view.indexes(), node)?.into_iter().map(|key| (key, false)));
            }
            self.get(node, |bytes, extra_labels| {
                let record = values::decode::<Record<'_>>(bytes)?;
                indexed.extend(
                    index_keys::of_node(view.indexes(), node, &record, extra_labels)?
                        .into_iter()
                        .map(|key| (key, true)),
                );
                records.set(&keys::node(node), Some(bytes))?;
                segments.add(node, record.head(), record.text)?;
                for &label in extra_labels {
                    labelled.insert((label, node), true);
                    *label_counts.entry((label, record.kind())).or_default() += 1;
                }
                if !extra_labels.is_empty() {
                    label_file.set(&keys::node_labels(node), Some(&labels::encode(extra_labels)))?;
                } else if !old_labels.is_empty() {
                    label_file.set(&keys::node_labels(node), None)?;
                }
                Ok(())
            })?;
            pulse.advance(1)?;
        }
        for ((label, node), is_on) in labelled {
            label_file.set(&keys::labelled_node(label, node), is_on.then_some(&[]))?;
        }
        for (key, is_in) in indexed {
            label_file.set(&key, is_in.then_some(&[]))?;
        }
        let files = [records.finish()?, label_file.finish()?].into_iter().flatten().collect();
        Ok(WrittenNodes { files, segments: segments.finish()?, label_counts })
    }
}
