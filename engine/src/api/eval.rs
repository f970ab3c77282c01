//! The typed form of `EVAL`.

use std::path::Path;

use clewdb_query::{self as ast, Arg, Statement};

use super::Database;
use super::request::{Request, clauses, path};
use crate::{Output, Result};

/// What an evaluation or a study runs for each question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Task {
    /// `SEARCH`.
    Search,
    /// `EXPLORE`.
    Explore,
    /// `ASK`. Its answer is scored, and what it read for that.
    Ask,
}

impl Task {
    pub(super) fn parsed(self) -> ast::Task {
        match self {
            Self::Search => ast::Task::Search,
            Self::Explore => ast::Task::Explore,
            Self::Ask => ast::Task::Ask,
        }
    }
}

impl Database {
    /// `EVAL`: scores a task on a file of questions. The output has the field `metrics`.
    pub fn eval(&self, task: Task, questions: impl AsRef<Path>) -> Eval<'_> {
        Eval { request: Request::new(self), task, on: path(questions), split: None, report: None }
    }
}

/// A call of [`Database::eval`]. Its limit counts questions.
#[derive(Debug)]
#[must_use = "call `run`"]
pub struct Eval<'a> {
    request: Request<'a>,
    task: Task,
    on: Arg,
    split: Option<Arg>,
    report: Option<Arg>,
}

impl Eval<'_> {
    clauses!(split, types, filter, limit, with);

    /// Also writes the results to this HTML file.
    pub fn report(self, report: impl AsRef<Path>) -> Self {
        Self { report: Some(path(report)), ..self }
    }

    /// Asks the questions, and gives a row for all of them and one for each type.
    pub fn run(self) -> Result<Output> {
        let Self { request, task, on, split, report } = self;
        request.statement(|clauses| Statement::Eval {
            task: task.parsed(),
            on,
            split,
            by: None,
            report,
            clauses,
        })
    }
}
