//! `EVAL` and `COMPARE`.

use std::path::{Path, PathBuf};

use clewdb_query::{Arg, Assignment, Clauses, Task};

use super::{Execution, questions};
use crate::evaluate::cost::{self, Sizes};
use crate::evaluate::summary::{Summary, rounded};
use crate::evaluate::{EvalSpec, comparison};
use crate::formats::ReadOptions;
use crate::operators::{Page, Rows, Selection};
use crate::report::Report;
use crate::scope::Scope;
use crate::{Error, Output, Result};

impl Execution<'_> {
    pub(super) fn eval(
        &self,
        task: Task,
        on: &Arg,
        split: Option<&Arg>,
        by: Option<&Arg>,
        report: Option<&Arg>,
        clauses: &Clauses,
    ) -> Result<Output> {
        let settings = self.binder.settings(self.session.outside_transaction("EVAL")?.1, &clauses.with)?;
        let report = self.report_path(report)?;
        let is_by_question =
            match by.map(|by| self.binder.string(by)).transpose()?.map(|word| word.to_lowercase()).as_deref()
            {
                None | Some("type") => false,
                Some("question") => true,
                Some(_) => return Err(Error::invalid("EVAL gives its rows BY type or BY question")),
            };
        self.read(|scope| {
            let scope = Scope { settings: &settings, ..scope };
            let (spec, page) = self.spec(scope, task, clauses)?;
            let all = questions::read(scope, Path::new(&self.binder.string(on)?))?;
            let questions = self.chosen(scope, &all, split, page)?;
            let metrics = spec.metrics(scope, &questions)?;
            if settings.run.dry_run {
                self.job.warn(cost::WARNING);
                let usage = Sizes::of(scope.view)?.ask(&settings, task, &questions, &metrics);
                return Ok(cost::output("questions", questions.len(), usage));
            }
            let outcomes = spec.run(scope, &questions, &metrics)?;
            let mut summary = Summary::new(
                &metrics,
                &questions,
                &outcomes,
                self.models.meter.spent().tokens(),
                settings.run.seed,
            );
            summary.cost.extend(
                self.models
                    .tool_calls
                    .valid_share()
                    .map(|share| ("valid_calls".to_owned(), rounded(share).into())),
            );
            if let Some(path) = report {
                let file = PathBuf::from(self.binder.string(on)?);
                summary
                    .report(task, &file.file_name().unwrap_or_default().to_string_lossy(), &settings)?
                    .write(&path)?;
            }
            let rows = if is_by_question { Some(summary.by_question(scope)?) } else { None };
            let output = summary.into_output(self.job);
            Ok(match rows {
                Some(rows) => output.with_table_of(rows),
                None => output,
            })
        })
    }

    pub(super) fn compare(&self, before: &Arg, after: &Arg, with: &[Assignment]) -> Result<Output> {
        let settings = self.binder.settings(self.session.current_settings()?, with)?;
        let files = [self.binder.string(before)?, self.binder.string(after)?];
        comparison::compare(
            files.each_ref().map(Path::new),
            &ReadOptions::new(&settings.files)?,
            settings.run.seed,
            self.job,
        )
    }

    pub(super) fn report_path(&self, report: Option<&Arg>) -> Result<Option<PathBuf>> {
        let Some(report) = report else { return Ok(None) };
        let path = PathBuf::from(self.binder.string(report)?);
        Report::check(&path).map_err(|error| error.at(report.span.clone()))?;
        Ok(Some(path))
    }

    /// How to ask, and how many questions.
    pub(super) fn spec(&self, scope: Scope<'_>, task: Task, clauses: &Clauses) -> Result<(EvalSpec, Page)> {
        let binder = self.binder;
        let view = scope.view;
        let shape = Rows { terms: Some(Vec::new()), ..Rows::default() };
        let Selection { kinds, filter, page } = binder.selection(view, clauses, &shape)?;
        let types =
            kinds.map(|kinds| kinds.iter().map(|&kind| view.node_kind_name(kind).to_owned()).collect());
        Ok((EvalSpec { task, types, filter }, page))
    }
}
