//! From statements to operators. Nothing below this module sees a statement's text or its parameters.

mod ask;
mod cypher;
mod distill;
mod doctor;
mod embed;
mod eval;
mod export;
mod files;
mod forget;
mod limit;
mod notes;
mod questions;
mod restricted;
mod session;
mod show;
mod tools;
mod transfer;
mod tune;
mod unused;
mod upkeep;
mod write;

use clewdb_query::{Pipeline, Statement, Step};

pub(crate) use self::limit::no_dry_run;
pub(crate) use self::session::Session;
use crate::agents;
use crate::extract::{Extractor, Runtime};
use crate::job::Job;
use crate::models::ModelAccess;
use crate::operators::require_known;
use crate::operators::schema::Schema;
use crate::plan::write::Write;
use crate::plan::{Binder, Runner};
use crate::scope::Scope;
use crate::{Output, Result};

const DRY_RUN_WARNING: &str = "dry_run is on, so nothing was changed";

/// One statement, as it runs.
pub(crate) struct Execution<'a> {
    pub session: &'a Session,
    pub job: &'a Job,
    pub models: &'a ModelAccess,
    pub extractor: Option<&'a dyn Extractor>,
    pub binder: Binder<'a>,
    /// Whether its writes only count.
    pub is_dry_run: bool,
}

impl<'a> Execution<'a> {
    pub fn runtime(&self) -> Runtime<'a> {
        Runtime { job: self.job, models: self.models, extractor: self.extractor }
    }

    /// What runs a pipeline, with any policy.
    pub fn runner<'b>(&self, scope: Scope<'b>) -> Runner<'b>
    where
        'a: 'b,
    {
        Runner::new(scope, self.binder, agents::explore_by_policy)
    }

    /// Runs `statement`, whose spans point into `text`.
    pub fn run(&self, statement: &Statement, text: &str) -> Result<Output> {
        self.check_restricted(statement)?;
        self.start_clock(statement)?;
        self.warn_of_unused_settings(statement);
        if !self.must_only_count(statement)? {
            return self.dispatch(statement, text);
        }
        // Inside BEGIN only a `Write` can run, which is counted and not applied.
        let dry_session = self.session.dry_run();
        let session = if self.session.in_transaction() { self.session } else { &dry_session };
        let output = Execution { session, is_dry_run: true, ..*self }.dispatch(statement, text)?;
        self.job.warn(DRY_RUN_WARNING);
        Ok(output)
    }

    pub fn read<T>(&self, read: impl FnOnce(Scope<'_>) -> Result<T>) -> Result<T> {
        self.session.read(self.runtime(), read)
    }

    fn dispatch(&self, statement: &Statement, text: &str) -> Result<Output> {
        let session = self.session;
        let done = |()| Output::default();
        match statement {
            Statement::Pipeline(pipeline) => self.pipeline(pipeline),
            Statement::Explain(pipeline) => self.read(|scope| self.runner(scope).explain(pipeline, text)),
            Statement::Schema => self
                .read(|scope| Ok(Schema::of(scope.view)?.into_output(&scope.settings.explore.descriptions))),
            Statement::Index(command) => self.index(command),
            Statement::PutNode { id, labels, map } => self.put_node(id, labels, map.as_ref()),
            Statement::PutEdge { edge, map } => self.put_edge(edge, map.as_ref()),
            Statement::DeleteNodes { ids } => self.write(|scope| {
                Ok(Write::DeleteNodes(self.binder.nodes(scope.view, ids)?.unwrap_or_default()))
            }),
            Statement::DeleteEdge(edge) => self.delete_edge(edge),
            Statement::Ask { question, clauses, export } => {
                Ok(self.ask(question, clauses, export.as_ref())?.into_output())
            }
            Statement::Begin => session.begin().map(done),
            Statement::Commit => session.commit(self.job).map(|()| self.embed_written()).map(done),
            Statement::Rollback => session.rollback().map(done),
            Statement::Set(assignments) => self.set(assignments),
            Statement::Reset(name) => self.reset(name),
            Statement::Show(shown) => self.show(shown, false),
            Statement::Listing { source, steps } => self.listing(source, steps, text),
            Statement::Import { graphs, nodes, edges, with } => self.import([graphs, nodes, edges], with),
            Statement::Export { to, with } => self.export(None, to, with),
            Statement::Extract { paths, source, map, with } => {
                self.extract(paths, source.as_ref(), map.as_ref(), with)
            }
            Statement::ExtractText { text, id, map, with } => self.extract_text(text, id, map.as_ref(), with),
            Statement::ExtractDocuments { documents, with } => self.extract_documents(documents, with),
            Statement::Forget { documents, with } => self.forget(documents, with),
            Statement::ForgetMatching { patterns, with } => self.forget_matching(patterns, with),
            Statement::ForgetSource { source, with } => self.forget_source(source, with),
            Statement::Eval { task, on, split, by, report, clauses } => {
                self.eval(*task, on, split.as_ref(), by.as_ref(), report.as_ref(), clauses)
            }
            Statement::Compare { before, after, with } => self.compare(before, after, with),
            Statement::Tune(statement) => self.tune(statement),
            Statement::Apply { study, with } => self.apply(study, with),
            Statement::DeleteStudy(study) => self.delete_study(study).map(done),
            Statement::Distill { from, to, split, clauses } => {
                self.distill(from, to, split.as_ref(), clauses)
            }
            Statement::Learn { from, holdout, split, clauses } => {
                self.learn(from, split.as_ref(), holdout.as_ref(), clauses)
            }
            Statement::Check { .. } => self.check(),
            Statement::Backup { to, .. } => self.backup(self.binder.string(to)?.as_ref()),
            Statement::Compact { with } => self.compact(with),
        }
    }

    fn pipeline(&self, pipeline: &Pipeline) -> Result<Output> {
        if let Some(query) = pipeline.writing_query() {
            return self.cypher_write(pipeline, query);
        }
        match pipeline.steps.last().map(|step| &step.value) {
            Some(Step::Update(map)) => self.write(|scope| {
                let rows = self.runner(scope).rows(pipeline)?;
                let (fixed, computed) = self.binder.changes(map, &rows)?;
                let write = Write::update(scope, &rows, &fixed, &computed)
                    .map_err(|error| error.at(map.span.clone()))?;
                computed.iter().try_for_each(|column| require_known(scope, &column.field))?;
                Ok(write)
            }),
            Some(Step::Delete) => self.write(|scope| Write::delete(&self.runner(scope).rows(pipeline)?)),
            Some(Step::Forget { with }) => self.forget_rows(pipeline, with),
            Some(Step::Export { to, with }) => self.export(Some(pipeline), to, with),
            _ => self.read(|scope| self.runner(scope).rows(pipeline)?.into_output(scope)),
        }
    }
}
