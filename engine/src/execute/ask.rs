//! `ASK`, and the export of its evidence.

use clewdb_query::{Arg, Assignment, Clauses};

use super::Execution;
use super::export::graph_of_evidence;
use crate::operators::Rows;
use crate::scope::Scope;
use crate::{Answer, Result, answer};

impl Execution<'_> {
    pub fn ask(
        &self,
        question: &Arg,
        clauses: &Clauses,
        export: Option<&(Arg, Vec<Assignment>)>,
    ) -> Result<Answer> {
        let settings = self.binder.settings(self.session.outside_transaction("ASK")?.1, &clauses.with)?;
        self.read(|scope| {
            let scope = Scope { settings: &settings, ..scope };
            let selection = self.binder.selection(scope.view, clauses, &Rows::default())?;
            let filter = selection.filter.clone().filter(|_| clauses.condition.is_some());
            // A wrong format is found before a model is paid.
            let file = export.map(|(to, with)| self.destination(scope, to, with)).transpose()?;
            let answer = answer::ask(scope, &self.binder.string(question)?, selection)?;
            if let Some(filter) = &filter {
                filter.report_unknown(scope)?;
            }
            match file {
                Some(file) if file.needs_graph() => {
                    file.graph(&graph_of_evidence(scope.view, &answer, filter.as_ref())?)?;
                }
                Some(file) => file.rows(&answer.clone().into_output())?,
                None => {}
            }
            Ok(answer)
        })
    }
}
