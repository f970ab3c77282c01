//! `EVAL`, and the questions and exam that `TUNE` shares with it.

use std::path::{Path, PathBuf};

use clewdb_query::{Arg, Clauses, Task};

use super::Execution;
use crate::evaluate::summary::{Summary, rounded};
use crate::evaluate::{EvalSpec, Question, questions};
use crate::formats::ReadOptions;
use crate::operators::{Rows, Selection};
use crate::report::Report;
use crate::scope::Scope;
use crate::{Error, Output, Result};

impl Execution<'_> {
    pub(super) fn eval(
        &self,
        task: Task,
        on: &Arg,
        split: Option<&Arg>,
        report: Option<&Arg>,
        clauses: &Clauses,
    ) -> Result<Output> {
        let settings = self.binder.settings(self.session.outside_transaction("EVAL")?.1, &clauses.with)?;
        let report = self.report_path(report)?;
        self.read(|scope| {
            let scope = Scope { settings: &settings, ..scope };
            let (spec, questions) = self.spec(scope, task, on, split, clauses)?;
            let metrics = spec.metrics(scope, &questions)?;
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
            Ok(summary.into_output(self.job))
        })
    }

    pub(super) fn report_path(&self, report: Option<&Arg>) -> Result<Option<PathBuf>> {
        let Some(report) = report else { return Ok(None) };
        let path = PathBuf::from(self.binder.string(report)?);
        Report::check(&path).map_err(|error| error.at(report.span.clone()))?;
        Ok(Some(path))
    }

    pub(super) fn spec(
        &self,
        scope: Scope<'_>,
        task: Task,
        on: &Arg,
        split: Option<&Arg>,
        clauses: &Clauses,
    ) -> Result<(EvalSpec, Vec<Question>)> {
        let binder = self.binder;
        let view = scope.view;
        let shape = Rows { terms: Some(Vec::new()), ..Rows::default() };
        let Selection { kinds, filter, page } = binder.selection(view, clauses, &shape)?;
        let types =
            kinds.map(|kinds| kinds.iter().map(|&kind| view.node_kind_name(kind).to_owned()).collect());
        let options = ReadOptions::new(&scope.settings.files)?;
        let (mut questions, notes) = questions::read(Path::new(&binder.string(on)?), &options)?;
        for note in notes {
            scope.job.warn(note);
        }
        if let Some(split) = split {
            questions = questions::choose(&questions, Path::new(&binder.string(split)?), &options)?;
        }
        page.cut(&mut questions);
        if questions.is_empty() {
            return Err(Error::invalid("LIMIT leaves no question to ask"));
        }
        Ok((EvalSpec { task, types, filter }, questions))
    }
}
