//! EVAL: asks each question as the statement SEARCH or EXPLORE would.

use std::path::PathBuf;

use clewdb_query::{Arg, Clauses, Source, Spanned, Task, Term};

use super::{Execution, Runner};
use crate::evaluate::{self, Question, Retriever, questions};
use crate::extract::graph::schema::CHUNK;
use crate::formats::ReadOptions;
use crate::operators::{Rows, Scope};
use crate::{Error, Output, Result};

impl Execution<'_> {
    pub(super) fn eval(
        &self,
        task: Task,
        on: &Arg,
        split: Option<&Arg>,
        clauses: &Clauses,
    ) -> Result<Output> {
        let binder = self.binder;
        let settings = binder.settings(self.session.outside_transaction("EVAL")?.1, &clauses.with)?;
        self.read(|scope| {
            let scope = Scope { settings: &settings, ..scope };
            // An unknown type is the statement's fault, not each question's.
            let page = binder
                .selection(scope.view, clauses, &Rows { terms: Some(Vec::new()), ..Rows::default() })?
                .page;
            let options = ReadOptions::new(&settings)?;
            let (mut questions, notes) = questions::read(&PathBuf::from(binder.string(on)?), &options)?;
            notes.into_iter().for_each(|note| scope.job.warn(note));
            if let Some(split) = split {
                questions = questions::choose(&questions, &PathBuf::from(binder.string(split)?), &options)?;
            }
            page.cut(&mut questions);
            if questions.is_empty() {
                return Err(Error::invalid("LIMIT leaves no question to ask"));
            }
            let rank = |question: &Question, depth: usize| {
                let written = |value| Spanned { value, span: on.span.clone() };
                let limit = Some(written(Term::Int(depth.try_into().unwrap_or(i64::MAX))));
                let mut clauses = Clauses { limit, offset: None, with: Vec::new(), ..clauses.clone() };
                if question.of_documents && clauses.types.is_empty() && scope.view.node_kind(CHUNK).is_some()
                {
                    clauses.types.push(written(Term::String(CHUNK.to_owned())));
                }
                let text = written(Term::String(question.text.clone()));
                let source = if task == Task::Search {
                    Source::Search { text, clauses }
                } else {
                    Source::Explore { question: text, clauses }
                };
                Ok(Runner::new(scope, binder).source(&source)?.nodes())
            };
            let outcomes = evaluate::run(
                scope,
                &questions,
                &Retriever { rank: &rank, is_endless: task == Task::Search },
            )?;
            Ok(evaluate::report(scope, &questions, &outcomes))
        })
    }
}
