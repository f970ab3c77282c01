//! `ASK`, and the export of its evidence.

use std::path::PathBuf;

use clewdb_query::{Arg, Assignment, Clauses};
use clewdb_storage::{NodeSet, View};

use super::Execution;
use crate::formats::ReadOptions;
use crate::formats::export::{Destination, Subgraph};
use crate::models::Models;
use crate::operators::{Rows, Scope};
use crate::settings::Answerer;
use crate::{Answer, Result, answer};

impl Execution<'_> {
    pub fn ask(
        &self,
        question: &Arg,
        clauses: &Clauses,
        export: Option<&(Arg, Vec<Assignment>)>,
    ) -> Result<Answer> {
        let settings = self.binder.settings(self.session.outside_transaction("ASK")?.1, &clauses.with)?;
        // The reader may have to be downloaded.
        let may_last =
            settings.answerer == Answerer::Reader || self.job.models.as_deref().is_some_and(Models::is_any);
        self.session.read(
            self.job,
            |_| may_last,
            |scope| {
                let selection = self.binder.selection(scope.view, clauses, &Rows::default())?;
                let ask = || {
                    answer::ask(
                        Scope { settings: &settings, ..scope },
                        &self.binder.string(question)?,
                        selection,
                    )
                };
                let Some((to, with)) = export else { return ask() };
                // A wrong format is found before a model is paid.
                let path = PathBuf::from(self.binder.string(to)?);
                let format = ReadOptions::new(&self.binder.settings(settings.clone(), with)?)?.format;
                let file =
                    Destination::new(&path, format, self.job).map_err(|error| error.at(to.span.clone()))?;
                let answer = ask()?;
                match file.needs_graph() {
                    true => drop(file.graph(&evidence_graph(scope.view, &answer)?)?),
                    false => file.rows(&answer.clone().into_output())?,
                }
                Ok(answer)
            },
        )
    }
}

/// What was read, its documents, the nodes through which it was found, and all edges among those.
fn evidence_graph<'a>(view: &'a View, answer: &Answer) -> Result<Subgraph<'a>> {
    let mut nodes = answer.read.clone();
    nodes.extend(answer.links.iter().flat_map(|edge| [edge.source, edge.target]));
    for document in answer.evidence.iter().flat_map(|evidence| &evidence.document) {
        nodes.extend(view.find(document)?);
    }
    let mut seen = NodeSet::new(view);
    nodes.retain(|&node| seen.insert(node));
    Ok(Subgraph { view, nodes, edges: None })
}
