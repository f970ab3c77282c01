//! `SHOW`, and the steps that may follow it or `EVAL`.

use clewdb_query::{Arg, Show, Spanned, Statement, Step};
use clewdb_storage::View;

use super::{Execution, cypher, export};
use crate::Role;
use crate::base::stored::SOURCES;
use crate::documents::sections::Sections;
use crate::extract::{catalog, sources};
use crate::operators::Rows;
use crate::operators::schema::Schema;
use crate::scope::Scope;
use crate::settings::embedding_model;
use crate::{Output, Result, Value, tune};

impl Execution<'_> {
    /// `has_steps` says that its rows go on to steps, and not straight to a reader.
    pub(super) fn show(&self, shown: &Show, has_steps: bool) -> Result<Output> {
        self.read(|scope| match shown {
            Show::Settings => scope.settings.show(scope.view),
            Show::Stats => self.stats(scope),
            Show::Indexes => Ok(cypher::show_indexes(scope.view)),
            Show::Sources => catalog::show_sources(scope.view, scope.job),
            Show::Documents => catalog::show(scope.view, scope.job),
            Show::Outline(document) => Ok(self.sections(scope.view, document)?.show_outline()),
            Show::Section { name, document } => {
                let shown = self.sections(scope.view, document)?.show(&self.binder.string(name)?);
                shown.map_err(|error| error.at(name.span.clone()))
            }
            Show::Studies => tune::show::studies(scope.view),
            Show::Trials(study) => tune::show::trials(scope.view, &self.binder.string(study)?, has_steps)
                .map_err(|error| error.at(study.span.clone())),
        })
    }

    /// Takes the rows that `source` gives through `steps`.
    pub(super) fn listing(&self, source: &Statement, steps: &[Spanned<Step>], text: &str) -> Result<Output> {
        // An EVAL may be costly, so a file that cannot be written is refused before it.
        let file = match steps.last().map(|step| &step.value) {
            Some(Step::Export { to, with }) => Some(self.read(|scope| self.destination(scope, to, with))?),
            _ => None,
        };
        let mut listed = match source {
            Statement::Show(shown) => self.show(shown, true)?,
            _ => self.dispatch(source, text)?,
        };
        let (columns, records) = listed.take_table();
        self.read(|scope| {
            let rows = self.runner(scope).steps(Rows::of_records("listings", columns, records), steps)?;
            match file {
                Some(file) => export::write_rows(file, scope, rows),
                None => Ok(listed.with_table_of(rows.into_output(scope)?)),
            }
        })
    }

    fn sections(&self, view: &View, document: &Arg) -> Result<Sections> {
        Sections::of(view, &self.binder.string(document)?).map_err(|error| error.at(document.span.clone()))
    }

    fn stats(&self, scope: Scope<'_>) -> Result<Output> {
        let view = scope.view;
        let schema = Schema::of(view)?;
        let nodes: usize = schema.nodes.iter().map(|nodes| nodes.count).sum();
        let edges: usize = schema.edges.iter().map(|edges| edges.count).sum();
        let documents = SOURCES.scan(view, "").try_fold(0usize, |count, row| row.map(|_| count + 1))?;
        let stats: [(&str, Value); 8] = [
            ("nodes", nodes.into()),
            ("edges", edges.into()),
            ("documents", documents.into()),
            ("sources", sources::all(view)?.len().into()),
            ("disk_bytes", (self.session.store.disk_size()? as usize).into()),
            ("format", (view.format() as usize).into()),
            ("embedding_model", view.vector_space().map(embedding_model).into()),
            ("chat_model", scope.models.chat_model_name(Role::Answers).into()),
        ];
        let (names, values): (Vec<_>, Vec<_>) = stats.into_iter().unzip();
        Ok(Output::table(names, vec![values]))
    }
}
