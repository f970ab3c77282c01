//! The forms of `FORGET` that find their documents: by a pattern, or among a pipeline's rows.

use std::collections::BTreeSet;

use clewdb_query::{Arg, Assignment, Pipeline, Spanned, Term};
use clewdb_storage::{NodeRef, View};
use globset::Glob;

use super::Execution;
use crate::base::schema;
use crate::documents;
use crate::{Code, Error, Output, Result, Value};

impl Execution<'_> {
    /// `FORGET MATCHING`. Each pattern must match a document, so that a slip does not pass for an erasure.
    pub(super) fn forget_matching(&self, patterns: &[Arg], with: &[Assignment]) -> Result<Output> {
        self.session.outside_transaction("FORGET")?;
        let matches = self.read(|scope| {
            let mut ids = Vec::new();
            for stored in documents::all_stored(scope.view) {
                self.job.check()?;
                ids.push(stored?.document.id);
            }
            self.binder.each(patterns, |pattern| matching(&ids, pattern))
        })?;
        self.forget_ids(matches.into_iter().flatten().collect(), with)
    }

    /// `pipeline | FORGET`.
    pub(super) fn forget_rows(&self, pipeline: &Pipeline, with: &[Assignment]) -> Result<Output> {
        self.session.outside_transaction("FORGET")?;
        let ids = self.read(|scope| {
            let nodes = self.runner(scope).rows(pipeline)?.nodes_for("FORGET")?;
            nodes.into_iter().map(|node| document_of(scope.view, node)).collect()
        })?;
        self.forget_ids(ids, with)
    }

    fn forget_ids(&self, ids: BTreeSet<String>, with: &[Assignment]) -> Result<Output> {
        let args: Vec<_> =
            ids.iter().map(|id| Spanned { value: Term::String(id.clone()), span: 0..0 }).collect();
        Ok(self.forget(&args, with)?.with("documents", Vec::from_iter(ids)))
    }
}

fn matching(ids: &[String], pattern: &str) -> Result<Vec<String>> {
    let glob = Glob::new(pattern).map_err(|cause| {
        Error::invalid(format!("{pattern:?} is no pattern: {}", cause.kind()))
            .with_help("* stands for any text and ? for one character, as in \"drafts/*\"")
    })?;
    let matcher = glob.compile_matcher();
    let found: Vec<_> = ids.iter().filter(|id| matcher.is_match(id)).cloned().collect();
    if found.is_empty() {
        return Err(Error::new(Code::UnknownDocument, format!("no document's id matches {pattern:?}"))
            .with_help("SHOW DOCUMENTS lists them all"));
    }
    Ok(found)
}

/// The id of the document that a node is, or is a chunk or a summary of.
fn document_of(view: &View, node: NodeRef) -> Result<String> {
    let node = view.node(node)?;
    let whole = node.properties.get(schema::DOCUMENT).and_then(Value::as_str);
    let id = match whole {
        Some(id) if [schema::CHUNK, schema::SUMMARY].contains(&node.kind.as_str()) => id,
        _ => &node.id,
    };
    if documents::stored(view, id)?.is_some() {
        return Ok(id.to_owned());
    }
    let message = format!("the {} {:?} is no document, nor a part of one", node.kind, node.id);
    Err(Error::new(Code::UnknownDocument, message)
        .with_help("keep to documents and chunks, as with TYPE chunk; DELETE removes other nodes"))
}
