//! The `query` tool.

use clewdb_query::Statement;

use super::{Observation, Toolbox};
use crate::explore;
use crate::models::ModelAccess;
use crate::operators::{RowKind, Rows};
use crate::plan::{Binder, Runner, assignments};
use crate::scope::Scope;
use crate::settings::{Embeddings, Policy, Ranking};
use crate::text::display::{clip, counted, json, quoted};
use crate::{Code, Error, Result};

/// The most rows of a pipeline that are shown.
const MAX_ROWS: usize = 100;

/// The `query` tool: one pipeline, with no write, no file and no model.
fn run_query(scope: Scope<'_>, text: &str) -> Result<Rows> {
    let refuse = |code, message: &str| {
        Err(Error::new(code, message).with_help("give one pipeline that reads, such as NODES TYPE t | COUNT"))
    };
    let statement = match clewdb_query::parse_next(text, 0) {
        Ok(Some(statement)) => statement,
        Err(error) if !text[..error.span.start].trim().is_empty() => return Err(error.into()),
        // The parser would offer every statement, and most are of no use here.
        _ => {
            return refuse(
                Code::Syntax,
                "a pipeline begins with SEARCH, NODES, NEIGHBORS, EDGES, PATH, MATCH or (",
            );
        }
    };
    if !matches!(clewdb_query::parse_next(text, statement.span.end), Ok(None)) {
        return refuse(Code::InvalidArgument, "query takes one statement at a time");
    }
    match &statement.value {
        // Settings name files and models, and set the limits.
        Statement::Pipeline(pipeline) if !assignments(pipeline).is_empty() => {
            refuse(Code::InvalidArgument, "query takes no WITH")
        }
        Statement::Pipeline(pipeline) if pipeline.only_reads() => {
            let mut settings = scope.settings.clone();
            settings.explore.policy = Policy::Builtin;
            settings.algorithms.topic_summaries = false;
            if settings.embedding.embeddings == Embeddings::Api {
                (settings.embedding.embeddings, settings.search.ranking) =
                    (Embeddings::Off, Ranking::Lexical);
            }
            Runner::new(
                Scope { settings: &settings, models: &ModelAccess::default(), ..scope },
                Binder::FOR_TOOLS,
                explore::without_model,
            )
            .rows(pipeline)
        }
        _ => refuse(Code::ReadOnly, "query runs only pipelines that read: no writes, files or models"),
    }
}

impl Toolbox<'_> {
    pub(super) fn query(&self, statement: &str) -> Result<Observation> {
        let mut rows = run_query(self.scope, statement).map_err(|error| self.placed(error, statement))?;
        let passed = rows.rows.len();
        let total = rows.total.unwrap_or(0).max(rows.rows.len());
        rows.rows.truncate(MAX_ROWS);
        let mut shown =
            Vec::from_iter(rows.rows.iter().filter_map(|row| Some((row.item.node()?, row.edges.clone()))));
        let mut lines = self.lines(0);
        let mut all = counted(total, "row");
        if rows.kind == RowKind::Nodes && rows.columns.is_none() {
            self.node_lines(&rows)?.iter().all(|line| lines.push(line));
        } else {
            let table = rows.into_output(self.scope)?;
            all += &format!(" of {}", clip(&json(&table.columns().to_vec().into()), 200));
            table.rows().all(|row| lines.push(&json(&row.values().to_vec().into())));
        }
        shown.truncate(lines.count);
        let heading = match lines.count {
            0 => format!("{all}."),
            count if count < passed => format!("{all}, showing {count}; `| OFFSET {count}` gives the next:"),
            count if count < total => format!("{all}, showing {count}:"),
            _ => format!("{all}:"),
        };
        Ok(Observation { text: lines.under(heading), shown })
    }

    /// Each node with one of the edges that led to it, under the node that this edge comes from.
    fn node_lines(&self, rows: &Rows) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        let mut above = None;
        for (row, node) in rows.rows.iter().zip(rows.nodes()) {
            let mut line = self.line(node, rows.terms.as_deref().unwrap_or_default())?;
            if row.reached > 1 {
                line += &format!(" reached={}", row.reached);
            }
            if let Some(&edge) = row.numbered_edges(self.scope.view)?.first() {
                line = format!("{} {line}", self.arrow(edge, node)?);
                let from = if edge.pair.target == node { edge.pair.source } else { edge.pair.target };
                if above.replace(from) != Some(from) {
                    line = format!("From {}:\n{line}", quoted(self.scope.view.head(from)?.id, 100));
                }
            }
            lines.push(line);
        }
        Ok(lines)
    }

    /// A model sees no caret, so the error quotes its place. A wrong id gets the help that the other tools give.
    fn placed(&self, error: Error, statement: &str) -> Error {
        let place = error.span().and_then(|span| statement.get(span)).unwrap_or_default();
        if error.code() == Code::UnknownNode
            && let Ok(id) = serde_json::from_str::<String>(place)
        {
            return self.node(&id).err().unwrap_or(error);
        } else if place.is_empty() {
            return error;
        }
        let placed = Error::new(error.code(), format!("{}, at `{}`", error.message(), clip(place, 60)));
        error.help().iter().fold(placed, |placed, help| placed.with_help(*help))
    }
}
