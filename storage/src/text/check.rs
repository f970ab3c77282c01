//! Verifies the text index against one built afresh from the records.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::builder::Builder;
use super::corpus::Corpus;
use crate::disk::values::Record;
use crate::error::ensure;
use crate::{NodeRef, Result};

/// The sum of the hashes of every live posting and length.
fn fingerprint(corpus: &Corpus) -> Result<u64> {
    let mut sum = 0u64;
    for part in &corpus.parts {
        let mut add = |seed: u64, doc: u32, count: u32| {
            if part.is_live(doc) {
                let bytes = [part.segment.node(doc).0.to_le_bytes(), count.to_le_bytes()];
                sum = sum.wrapping_add(xxh3_64_with_seed(bytes.as_flattened(), seed));
            }
        };
        (0..part.segment.docs()).for_each(|doc| add(0, doc, part.segment.shape(doc).length.into()));
        part.segment.postings.each(|term, list| {
            let seed = xxh3_64(term);
            list.blocks(|docs, counts| {
                docs.iter().zip(counts).for_each(|(&doc, &count)| add(seed, doc, count))
            });
        })?;
    }
    Ok(sum)
}

/// What the index should hold, given the records so far.
#[derive(Default)]
pub(crate) struct Expected {
    builder: Builder,
    fingerprint: u64,
}

impl Expected {
    pub fn add(&mut self, node: NodeRef, record: &Record<'_>) -> Result<()> {
        self.builder.add(node, record.head(), record.text);
        if self.builder.is_full() { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let built = Corpus::new(Vec::new(), std::mem::take(&mut self.builder).finish()?);
        self.fingerprint = self.fingerprint.wrapping_add(fingerprint(&built)?);
        Ok(())
    }

    pub fn verify(mut self, corpus: &Corpus) -> Result<()> {
        self.flush()?;
        ensure(fingerprint(corpus)? == self.fingerprint, || {
            "the text index does not match the nodes' text".into()
        })
    }
}
