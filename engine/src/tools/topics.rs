//! What the documents are about, for the `schema` tool.

use super::Toolbox;
use crate::Result;
use crate::algorithms::topics;
use crate::base::schema;
use crate::operators::Selection;
use crate::text::display::{Lines, counted, quoted};

/// Of a larger collection, documents are sampled that have about this many chunks, so that the call stays quick.
const MAX_CHUNKS: u64 = 10_000;

impl Toolbox<'_> {
    /// The `schema` tool: the types, and then the topics if there are documents.
    pub(super) fn schema(&self) -> Result<String> {
        let view = self.scope.view;
        let documents = topics::members(self.scope, &Selection::default(), schema::DOCUMENT)?;
        if documents.is_empty() || self.bounds.is_some() {
            return self.overview(self.size);
        }
        let chunks = view.node_kind(schema::CHUNK).map_or(Ok(0), |chunk| view.node_count(chunk))?;
        let step = chunks.max(documents.len() as u64).div_ceil(MAX_CHUNKS) as usize;
        let sample = Vec::from_iter(documents.iter().copied().step_by(step));
        let mut of = counted(documents.len(), "document");
        if step > 1 {
            of = format!("a sample of {} of the {of}", sample.len());
        }
        let topics = topics::find(self.scope, sample)?;

        let types = self.overview(self.size / 2)?;
        let mut lines = Lines::new(self.size.saturating_sub(types.len() + 200));
        for topic in &topics {
            let example = quoted(view.head(topic.members[0])?.id, 200);
            let label = quoted(&topic.label, 200);
            if !lines.push(&format!(
                "{label} ({}{}), as in {example}",
                topic.members.len(),
                topic.span_in_words()
            )) {
                break;
            }
        }
        let heading = match lines.count {
            shown if shown < topics.len() => format!("The {shown} largest of {} topics", topics.len()),
            _ => "The topics".to_owned(),
        };
        Ok(format!("{types}\n{}", lines.under(format!("{heading} of {of}, with counts:"))))
    }
}
