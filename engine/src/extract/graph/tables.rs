//! The facts of chunks, to and from their [rows](crate::base::stored).

use clewdb_storage::{Transaction, View};

use super::Reading;
use crate::Result;
use crate::base::schema;
use crate::base::stored::{CHUNKS, ChunkRow};
use crate::documents::Stored;
use crate::extract::facts::{Detail, Facts, Name, Relation};

/// All that a chunk has put into the graph.
#[derive(Default)]
pub(super) struct Contribution {
    pub facts: Facts,
    /// The titles that its text spells out and that are not among its facts.
    pub titles: Vec<Name>,
}

/// A stored document's chunks and their facts. None if a user has taken away a chunk or its place in the text.
pub(crate) fn reading(view: &View, stored: &Stored) -> Result<Option<Reading>> {
    let mut chunks = Vec::with_capacity(stored.chunks);
    for id in (0..stored.chunks).map(|index| schema::chunk_id(&stored.document.id, index)) {
        let Some((node, row)) = view.find(&id)?.zip(Contribution::of(view, &id)?) else { return Ok(None) };
        let properties = view.node(node)?.properties;
        let offset = |name| usize::try_from(properties.get(name)?.as_i64()?).ok();
        let Some((start, end)) = offset(schema::BYTE_START).zip(offset(schema::BYTE_END)) else {
            return Ok(None);
        };
        let follows = chunks.last().is_none_or(|(last, _): &(std::ops::Range<usize>, _)| last.end <= start);
        if !follows || stored.document.text.get(start..end).is_none() {
            return Ok(None);
        }
        chunks.push((start..end, row.facts));
    }
    Ok(Some(Reading { recipe: stored.recipe, chunks, failed: stored.failed, former_id: None }))
}

impl From<ChunkRow> for Contribution {
    fn from(row: ChunkRow) -> Self {
        let names =
            |names: Vec<_>| names.into_iter().map(|[key, spelling]: [_; 2]| Name { key, spelling }).collect();
        let relation = |[source, phrase, target]: [_; 3]| Relation { source, phrase, target };
        let detail = |[key, kind, description]: [_; 3]| Detail { key, kind, description };
        Self {
            facts: Facts {
                about: names(row.about),
                mentions: names(row.mentions),
                relations: row.relations.into_iter().map(relation).collect(),
                details: row.details.into_iter().map(detail).collect(),
                summary: row.summary,
            },
            titles: names(row.titles),
        }
    }
}

impl Contribution {
    /// The stored facts of the chunk `id`. A chunk that was made by hand or imported has none.
    pub fn of(view: &View, id: &str) -> Result<Option<Self>> {
        Ok(CHUNKS.get(view, id)?.map(Self::from))
    }

    pub fn put(&self, tx: &mut Transaction, id: &str) {
        let Facts { about, mentions, relations, details, summary } = &self.facts;
        let names = |names: &[Name]| {
            names.iter().map(|name| [&name.key, &name.spelling].map(String::clone)).collect()
        };
        let relation =
            |relation: &Relation| [&relation.source, &relation.phrase, &relation.target].map(String::clone);
        let detail = |detail: &Detail| [&detail.key, &detail.kind, &detail.description].map(String::clone);
        let row = ChunkRow {
            about: names(about),
            mentions: names(mentions),
            relations: relations.iter().map(relation).collect(),
            details: details.iter().map(detail).collect(),
            summary: summary.clone(),
            titles: names(&self.titles),
        };
        CHUNKS.put(tx, id, &row);
    }
}
