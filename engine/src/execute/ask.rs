//! `ASK`.

use clewdb_query::{Arg, Clauses};

use super::Execution;
use crate::operators::{Rows, Scope};
use crate::{Answer, Result, answer};

impl Execution<'_> {
    pub fn ask(&self, question: &Arg, clauses: &Clauses) -> Result<Answer> {
        self.session.outside_transaction("ASK")?;
        self.read(|scope| {
            let settings = &self.binder.settings(scope.settings.clone(), &clauses.with)?;
            let selection = self.binder.selection(scope.view, clauses, &Rows::default())?;
            answer::ask(Scope { settings, ..scope }, &self.binder.string(question)?, selection)
        })
    }
}
