//! The typed forms of `DISTILL` and `LEARN`.

use std::path::Path;

use clewdb_query::{Arg, Statement};

use super::Database;
use super::request::{Request, clauses, path};
use crate::{Output, Result};

impl Database {
    /// `DISTILL`: runs the policy on the questions in a file, and writes its trajectories to `to`, or goes on
    /// where an earlier call stopped.
    pub fn distill(&self, from: impl AsRef<Path>, to: impl AsRef<Path>) -> Distill<'_> {
        Distill { request: Request::new(self), from: vec![path(from)], to: path(to), split: None }
    }

    /// `LEARN`: trains and stores the policy `learned`, from a file of questions with answers or of trajectories.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let db = clewdb::Database::open(folder.path().join("kb"))?;
    /// # let questions = folder.path().join("questions.jsonl");
    /// db.query("PUT NODE 'salbutamol'; PUT NODE 'asthma'; PUT EDGE 'salbutamol' treats 'asthma'", &[])?;
    /// std::fs::write(&questions, r#"{"question": "What helps with asthma?", "answer_ids": ["salbutamol"]}"#)?;
    /// db.learn(&questions).run()?;
    /// assert_eq!(db.explore("What helps asthma?").with("policy", "learned").run()?[0].id, "salbutamol");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn learn(&self, from: impl AsRef<Path>) -> Learn<'_> {
        Learn { request: Request::new(self), from: vec![path(from)], split: None }
    }
}

/// A call of [`Database::distill`]. Its limit counts questions.
#[derive(Debug)]
#[must_use = "call `run`"]
pub struct Distill<'a> {
    request: Request<'a>,
    from: Vec<Arg>,
    to: Arg,
    split: Option<Arg>,
}

impl Distill<'_> {
    clauses!(also, split, types, limit, with);

    /// Runs the teacher, and gives one row of counts.
    pub fn run(self) -> Result<Output> {
        let Self { request, from, to, split } = self;
        request.statement(|clauses| Statement::Distill { from, to, split, clauses })
    }
}

/// A call of [`Database::learn`]. Its limit counts questions.
#[derive(Debug)]
#[must_use = "call `run`"]
pub struct Learn<'a> {
    request: Request<'a>,
    from: Vec<Arg>,
    split: Option<Arg>,
}

impl Learn<'_> {
    clauses!(also, split, types, limit, with);

    /// Learns, and gives a row for each chain of hops.
    pub fn run(self) -> Result<Output> {
        let Self { request, from, split } = self;
        request.statement(|clauses| Statement::Learn { holdout: None, from, split, clauses })
    }
}
