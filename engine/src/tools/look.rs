//! The tools `search`, `read` and `query`.

use clewdb_storage::{Hop, NodeRef, analyzer};

use super::nodes::json;
use super::text::{clip, counted, quoted};
use super::{Call, Observation, Toolbox};
use crate::operators::{self, Page, RowKind, Rows, Selection};
use crate::{Code, Error, Result};

const DEFAULT_HITS: usize = 5;
const MOST_HITS: usize = 30;
/// The most rows of a pipeline that are shown.
const MOST_ROWS: usize = 100;

impl Toolbox<'_> {
    pub(super) fn search(&self, call: &Call) -> Result<Observation> {
        let (query, limit) =
            (call.text("query"), call.count("limit").unwrap_or(DEFAULT_HITS).clamp(1, MOST_HITS));
        let mut selection =
            Selection { kinds: self.node_kinds(call.texts("node_types"))?, ..Selection::default() };
        // One more than the limit tells whether there are more, and bounds may hide any number.
        let mut depth = limit + 1;
        let hits = loop {
            selection.page = Page { limit: Some(depth), offset: 0 };
            let (found, mut hits) = (operators::search(self.scope, query, &selection)?.nodes(), Vec::new());
            for &node in &found {
                hits.extend((hits.len() <= limit && self.admits(node)?).then_some(node));
            }
            if hits.len() > limit || found.len() < depth {
                break hits;
            }
            depth = depth.saturating_mul(8);
        };
        let (mut lines, mut shown, terms) = (self.lines(0), Vec::new(), analyzer::query_terms(query));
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

    /// A wrong id among good ones costs only its own line.
    pub(super) fn read(&self, ids: &[String]) -> Result<Observation> {
        let (mut lines, mut shown) = (self.lines(0), Vec::new());
        for id in ids {
            let (node, entry) = match self.node(id) {
                Ok(node) => (Some(node), self.whole(node)?),
                Err(error) if error.code() == Code::UnknownNode && ids.len() > 1 => {
                    (None, format!("Error: {error}"))
                }
                Err(error) => return Err(error),
            };
            if !lines.push(&entry) {
                break;
            }
            shown.extend(node.map(|node| (node, Vec::new())));
        }
        let heading = match lines.count {
            count if count < ids.len() => {
                format!("The first {count} of {}; ask again for the rest:", ids.len())
            }
            _ => format!("{}:", counted(shown.len(), "node")),
        };
        Ok(Observation { text: lines.under(heading), shown })
    }

    fn whole(&self, node: NodeRef) -> Result<String> {
        let (mut entry, record) = (self.head(node)?, self.scope.view.node(node)?);
        if self.is_pooled(node)? {
            return Ok(entry);
        }
        if !record.properties.is_empty() {
            entry += &format!(" properties={}", clip(&json(&record.properties.into()), self.size / 3));
        }
        let census = self.census(node, Hop::default())?;
        // Escapes make a text longer, and the heading needs room too.
        let room = self.size.saturating_sub(entry.len() + census.len()) * 7 / 8;
        if !record.text.is_empty() {
            entry += &format!(" text={}", quoted(&record.text, room));
        }
        if record.text.len() > room {
            entry += &format!(" (the first {room} of {} bytes)", record.text.len());
        }
        Ok(entry + &census)
    }

    pub(super) fn query(&self, statement: &str) -> Result<Observation> {
        let run =
            self.scope.job.run_query.ok_or_else(|| Error::new(Code::Unsupported, "query cannot run here"))?;
        let mut rows = run(self.scope, statement).map_err(|error| {
            let Some(place) =
                error.span().and_then(|span| statement.get(span)).filter(|place| !place.is_empty())
            else {
                return error;
            };
            let placed = Error::new(error.code(), format!("{}, at `{}`", error.message(), clip(place, 60)));
            error.help().iter().fold(placed, |placed, help| placed.with_help(*help))
        })?;
        let total = rows.total.unwrap_or(0).max(rows.rows.len());
        let (mut lines, mut shown, passed) = (self.lines(0), Vec::new(), rows.rows.len());
        rows.rows.truncate(MOST_ROWS);
        let mut columns = String::new();
        if rows.kind == RowKind::Nodes && rows.columns.is_none() {
            for (row, node) in rows.rows.iter().zip(rows.nodes()) {
                if !lines.push(&self.row(&rows, node, row.reached, &row.edges)?) {
                    break;
                }
                shown.push((node, row.edges.clone()));
            }
        } else {
            shown.extend(rows.rows.iter().filter_map(|row| Some((row.item.node()?, row.edges.clone()))));
            let table = rows.into_output(self.scope)?;
            columns = format!(" of {}", clip(&json(&table.columns().to_vec().into()), 200));
            table.rows().all(|row| lines.push(&json(&row.values().to_vec().into())));
            shown.truncate(lines.count);
        }
        let heading = match (counted(total, "row") + &columns, lines.count) {
            (all, 0) => format!("{all}."),
            (all, count) if count < passed => {
                format!("{all}, showing {count}; `| OFFSET {count}` gives the next:")
            }
            (all, count) if count < total => format!("{all}, showing {count}:"),
            (all, _) => format!("{all}:"),
        };
        Ok(Observation { text: lines.under(heading), shown })
    }

    /// A node of a pipeline's result, with one of the edges that led to it.
    fn row(
        &self,
        rows: &Rows,
        node: NodeRef,
        reached: u32,
        edges: &[clewdb_storage::EdgeRef],
    ) -> Result<String> {
        let mut line = self.line(node, rows.terms.as_deref().unwrap_or_default())?;
        if reached > 1 {
            line += &format!(" reached={reached}");
        }
        if let Some(&edge) = edges.first() {
            let from = self.scope.view.head(if edge.target == node { edge.source } else { edge.target })?.id;
            line += &format!(" (from {} {})", quoted(from, 100), self.arrow(edge, node)?);
        }
        Ok(line)
    }
}
