//! The `search` tool.

use clewdb_storage::NodeRef;

use super::time::NOTE_DEPTH;
use super::{Call, Observation, Toolbox};
use crate::Result;
use crate::documents::notes;
use crate::operators::{self, Page, Selection};
use crate::text::display::{counted, quoted};

const DEFAULT_HITS: usize = 5;
const MAX_HITS: usize = 30;

impl Toolbox<'_> {
    pub(super) fn search(&self, call: &Call) -> Result<Observation> {
        let query = call.text("query");
        let limit = call.count("limit").unwrap_or(DEFAULT_HITS).clamp(1, MAX_HITS);
        let mut selection = Selection::of_labels(self.scope.view, self.node_kinds(call.texts("node_types"))?);
        self.keep_to_period(call, &mut selection)?;
        let terms = operators::search_terms(self.scope, query)?;
        let has_notes = notes::may_exist(self.scope.view)?;
        // One more than the limit tells whether there are more, and bounds may hide any number.
        let mut depth = if has_notes { NOTE_DEPTH } else { limit + 1 };
        let namesakes = self.namesakes(query, &selection)?;
        let hits = loop {
            selection.page = Page { limit: Some(depth), offset: 0 };
            let mut found = operators::search(self.scope, query, &selection)?.nodes();
            if has_notes {
                found = self.later_notes_first(&found, &terms)?;
            }
            let mut hits = Vec::new();
            for &node in namesakes.iter().chain(&found) {
                if hits.len() <= limit && !hits.contains(&node) && self.admits(node)? {
                    hits.push(node);
                }
            }
            if hits.len() > limit || found.len() < depth {
                break hits;
            }
            depth = depth.saturating_mul(8);
        };
        let mut lines = self.lines(0);
        let mut shown = Vec::new();
        for &node in hits.iter().take(limit) {
            if !lines.push(&self.line(node, &terms)?) {
                break;
            }
            shown.push((node, Vec::new()));
        }
        let query = quoted(query, 100);
        let heading = match lines.count {
            0 if selection.kinds.is_some() => format!("No node of those types matches {query}."),
            0 => format!("No node matches {query}. Try other words."),
            count if count < hits.len() => format!("The best {count} for {query}; more match:"),
            count => format!("{} for {query}, and no more:", counted(count, "node")),
        };
        Ok(Observation { text: lines.under(heading), shown })
    }

    /// The nodes whose id or name is `query`. BM25 often puts them below longer names that repeat its words.
    fn namesakes(&self, query: &str, selection: &Selection) -> Result<Vec<NodeRef>> {
        let kinds = selection.kinds.as_deref();
        let wanted = query.trim().to_lowercase();
        let mut nodes = Vec::new();
        for node in self.candidates(query.trim(), kinds)? {
            let head = self.scope.view.head(node)?;
            let is_named = [head.id, head.name].iter().any(|name| name.to_lowercase() == wanted);
            if !is_named || kinds.is_some_and(|kinds| !kinds.contains(&head.kind)) {
                continue;
            }
            if selection.filter.as_ref().map_or(Ok(true), |filter| filter.accepts(self.scope.view, node))? {
                nodes.push(node);
            }
        }
        Ok(nodes)
    }
}
