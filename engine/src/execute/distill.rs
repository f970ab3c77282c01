//! `DISTILL` and `LEARN`.

use std::path::{Path, PathBuf};

use clewdb_query::{Arg, Clauses};

use super::Execution;
use crate::distill::{self, lessons};
use crate::evaluate::{Question, questions};
use crate::explore::learned;
use crate::formats::ReadOptions;
use crate::operators::{Page, Rows, Selection};
use crate::scope::Scope;
use crate::{Error, Output, Result};

/// How many nodes a teacher is asked for, as by an EXPLORE without LIMIT.
const TAUGHT: Page = Page { limit: Some(10), offset: 0 };

impl Execution<'_> {
    pub(super) fn distill(
        &self,
        from: &[Arg],
        to: &Arg,
        split: Option<&Arg>,
        clauses: &Clauses,
    ) -> Result<Output> {
        let settings = self.binder.settings(self.session.outside_transaction("DISTILL")?.1, &clauses.with)?;
        let to = PathBuf::from(self.binder.string(to)?);
        self.read(|scope| {
            let scope = Scope { settings: &settings, ..scope };
            let selection = self.binder.selection(scope.view, clauses, &Rows::default())?;
            let questions = self.questions(scope, from, split, selection.page, |_, _| Ok(None))?;
            distill::distill(scope, &questions, &to, &Selection { page: TAUGHT, ..selection })
        })
    }

    pub(super) fn learn(&self, from: &[Arg], split: Option<&Arg>, clauses: &Clauses) -> Result<Output> {
        let (store, settings) = self.session.outside_transaction("LEARN")?;
        if store.is_read_only() {
            return Err(clewdb_storage::Error::ReadOnly.into());
        }
        let settings = self.binder.settings(settings, &clauses.with)?;
        let policy = self.read(|scope| {
            let scope = Scope { settings: &settings, ..scope };
            let mut votes = lessons::Votes::default();
            let Selection { kinds, page, .. } =
                self.binder.selection(scope.view, clauses, &Rows::default())?;
            let questions = self.questions(scope, from, split, page, |path, options| {
                let taught = votes.read(path, options)?;
                if let Some(split) = split.filter(|_| taught.is_some()) {
                    let error = Error::invalid("trajectories have no ids for SPLIT to choose by");
                    return Err(error.with_help("give it to DISTILL instead").at(split.span.clone()));
                }
                Ok(taught)
            })?;
            learned::learn(scope, &lessons::lessons(scope, &questions, &votes, kinds.as_deref())?)
        })?;
        self.session.write(self.runtime(), |_| Ok(policy), |transaction, policy| policy.store(transaction))
    }

    /// The questions of all the files, as `SPLIT` and `LIMIT` choose. `special` reads the files that are its to read.
    fn questions(
        &self,
        scope: Scope<'_>,
        from: &[Arg],
        split: Option<&Arg>,
        page: Page,
        mut special: impl FnMut(&Path, &ReadOptions) -> Result<Option<Vec<Question>>>,
    ) -> Result<Vec<Question>> {
        let options = ReadOptions::new(&scope.settings.files)?;
        let mut all = Vec::new();
        for path in self.paths(from)? {
            let (questions, notes) = match special(&path, &options)? {
                Some(questions) => (questions, Vec::new()),
                None => questions::read(&path, &options)?,
            };
            for note in notes {
                scope.job.warn(note);
            }
            all.extend(questions);
        }
        if let Some(split) = split {
            all = questions::choose(&all, Path::new(&self.binder.string(split)?), &options)?;
        }
        page.cut(&mut all);
        if all.is_empty() {
            return Err(Error::invalid("no question is left").with_help("name a file, and raise LIMIT"));
        }
        Ok(all)
    }
}
