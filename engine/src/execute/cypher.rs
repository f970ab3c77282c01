//! The statements in Cypher that write: queries, and the commands for indexes.

use clewdb_query::Pipeline;
use clewdb_query::cypher::{IndexCommand, Name, Query};
use clewdb_storage::View;

use super::{Execution, no_dry_run};
use crate::plan::write::Changes;
use crate::{Code, Error, Output, Result};

impl Execution<'_> {
    /// Runs `pipeline`, which ends with `query`.
    pub(super) fn cypher_write(&self, pipeline: &Pipeline, query: &Query) -> Result<Output> {
        if self.is_dry_run && self.session.in_transaction() {
            return Err(no_dry_run("inside a transaction, Cypher"));
        }
        let (mut rows, [nodes, edges]) = self.session.write(
            self.runtime(),
            |scope| self.runner(scope).prepare_write(pipeline, query),
            |transaction, prepared| prepared.write(transaction, self.job),
        )?;
        if self.is_dry_run {
            return Ok(Output::counts([("nodes", nodes), ("edges", edges)]));
        }
        self.embed_written();
        let (columns, records) = rows.take_records();
        Ok(Output::table(columns, records).with("changes", Changes { nodes, edges }))
    }

    pub(super) fn index(&self, command: &IndexCommand) -> Result<Output> {
        let job = self.job;
        match command {
            IndexCommand::Create { name, label, property, if_not_exists } => self.session.write(
                self.runtime(),
                |scope| new_index_name(scope.view, name.as_ref(), label, property, *if_not_exists),
                |transaction, name| match name {
                    Some(name) => job.stoppable(|go_on| {
                        transaction.create_index(&name, &label.text, &property.text, go_on)
                    }),
                    None => Ok(()),
                },
            )?,
            IndexCommand::Drop { name, if_exists } => self.session.write(
                self.runtime(),
                |scope| match scope.view.indexes().iter().find(|index| index.name == name.text) {
                    None if !if_exists => {
                        let known = scope.view.indexes().iter().map(|index| index.name.as_str());
                        let error = Error::invalid(format!("there is no index {:?}", name.text));
                        Err(error
                            .suggest(&name.text, known, "SHOW INDEXES lists them all")
                            .at(name.span.clone()))
                    }
                    found => Ok(found.cloned()),
                },
                |transaction, index| match index {
                    Some(index) => job.stoppable(|go_on| transaction.drop_index(&index, go_on)),
                    None => Ok(()),
                },
            )?,
        }
        Ok(Output::default())
    }
}

/// The name of the index to create; none if there is nothing to do.
fn new_index_name(
    view: &View,
    name: Option<&Name>,
    label: &Name,
    property: &Name,
    if_not_exists: bool,
) -> Result<Option<String>> {
    let refusal = match property.text.as_str() {
        // Scripts written for other databases index their ids.
        "id" if if_not_exists => return Ok(None),
        "id" => Some("a node is always found at once by its id"),
        "text" => Some("SEARCH has an index of every text"),
        _ => None,
    };
    if let Some(reason) = refusal {
        return Err(Error::invalid(format!("{} needs no index", property.text))
            .with_help(reason)
            .at(property.span.clone()));
    } else if label.text.is_empty() {
        return Err(Error::invalid("a label cannot be empty").at(label.span.clone()));
    }
    let name = name.map_or_else(|| format!("{}_{}", label.text, property.text), |name| name.text.clone());
    let same = view.node_kind(&label.text).and_then(|label| view.index_on(label, &property.text));
    match same.or(view.indexes().iter().find(|index| index.name == name)) {
        None => Ok(Some(name)),
        Some(_) if if_not_exists && same.is_some() => Ok(None),
        Some(index) => {
            let on = format!("{}.{}", view.node_kind_name(index.label), index.property);
            Err(Error::new(Code::Conflict, format!("there is already an index {:?}, on {on}", index.name))
                .with_help(if same.is_some() {
                    "write IF NOT EXISTS after INDEX"
                } else {
                    "give this one another name"
                }))
        }
    }
}

/// `SHOW INDEXES`.
pub(super) fn show_indexes(view: &View) -> Output {
    let rows = view
        .indexes()
        .iter()
        .map(|index| [&index.name, view.node_kind_name(index.label), &index.property].map(Into::into).into());
    Output::table(["name", "label", "property"], rows.collect())
}
