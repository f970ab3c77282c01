//! The typed forms of `EXPLORE` and `ASK`.

use std::path::Path;

use clewdb_query::{Arg, Assignment, Source, Statement};

use super::request::{Request, clauses, path, string};
use super::{Database, Hits};
use crate::{Answer, Result};

impl Database {
    /// `EXPLORE`: the nodes that together answer a question, ten by default. Each hit has the edges that led to it.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let db = clewdb::Database::open(folder.path())?;
    /// db.query("PUT NODE 'salbutamol' TYPE drug; PUT NODE 'asthma'; PUT EDGE 'salbutamol' treats 'asthma'", &[])?;
    /// let hits = db.explore("Which drug treats asthma?").limit(1).run()?;
    /// assert_eq!((hits[0].id.as_str(), hits[0].edges[0].kind.as_str()), ("salbutamol", "treats"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn explore(&self, question: impl Into<String>) -> Explore<'_> {
        Explore { request: Request::new(self), question: string(question) }
    }

    /// `ASK`: an answer, with the evidence for it.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let db = clewdb::Database::open(folder.path())?;
    /// db.query("PUT NODE 'salbutamol' TYPE drug; PUT NODE 'asthma'; PUT EDGE 'salbutamol' treats 'asthma'", &[])?;
    /// assert_eq!(db.ask("Which drug treats asthma?").run()?.text, "salbutamol treats asthma.");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn ask(&self, question: impl Into<String>) -> Ask<'_> {
        Ask { request: Request::new(self), question: string(question), export: None }
    }
}

/// A call of [`Database::explore`].
#[derive(Debug)]
#[must_use = "call `run`"]
pub struct Explore<'a> {
    request: Request<'a>,
    question: Arg,
}

impl Explore<'_> {
    clauses!(types, filter, limit, offset, with);

    /// Explores.
    pub fn run(self) -> Result<Hits> {
        self.request.hits(|clauses| Source::Explore { question: self.question, clauses })
    }
}

/// A call of [`Database::ask`].
#[derive(Debug)]
#[must_use = "call `run`"]
pub struct Ask<'a> {
    request: Request<'a>,
    question: Arg,
    export: Option<(Arg, Vec<Assignment>)>,
}

impl Ask<'_> {
    clauses!(types, filter, limit, with);

    /// Also writes the evidence to a file: as a drawing to `.html`, a graph to `.graphml`, and otherwise as rows.
    pub fn export_to(self, file: impl AsRef<Path>) -> Self {
        Self { export: Some((path(file), Vec::new())), ..self }
    }

    /// Answers.
    pub fn run(self) -> Result<Answer> {
        let Self { request, question, export } = self;
        let (answer, warnings) = request.execute(|execution, clauses| {
            let statement = Statement::Ask {
                question: question.clone(),
                clauses: clauses.clone(),
                export: export.clone(),
            };
            // It fails for an export that `dry_run` forbids.
            execution.must_only_count(&statement)?;
            execution.ask(&question, &clauses, export.as_ref())
        })?;
        Ok(Answer { warnings, ..answer })
    }
}
