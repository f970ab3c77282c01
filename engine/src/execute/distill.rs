//! `DISTILL` and `LEARN`.

use std::path::PathBuf;

use clewdb_query::{Arg, Clauses};
use clewdb_storage::Transaction;

use super::{Execution, questions};
use crate::base::schema;
use crate::distill::{self, lessons, scorer};
use crate::evaluate::metrics::Metric;
use crate::explore::learned;
use crate::formats::ReadOptions;
use crate::operators::{Page, Rows, Selection};
use crate::scope::Scope;
use crate::{Code, Error, Output, Result};

/// How many nodes a teacher is asked for, as by an EXPLORE without LIMIT.
const TAUGHT: Page = Page { limit: Some(10), offset: 0 };

/// With fewer questions, a hold-out could not tell a gain from luck.
const FEWEST_FOR_SCORER: usize = 30;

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
            let mut all = Vec::new();
            for path in self.paths(from)? {
                all.extend(questions::read(scope, &path)?);
            }
            let questions = self.chosen(scope, &all, split, selection.page)?;
            distill::distill(scope, &questions, &to, &Selection { page: TAUGHT, ..selection })
        })
    }

    pub(super) fn learn(
        &self,
        from: &[Arg],
        split: Option<&Arg>,
        holdout: Option<&Arg>,
        clauses: &Clauses,
    ) -> Result<Output> {
        let (store, settings) = self.session.outside_transaction("LEARN")?;
        if store.is_read_only() {
            return Err(clewdb_storage::Error::ReadOnly.into());
        }
        let settings = self.binder.settings(settings, &clauses.with)?;
        let view = store.view()?;
        let scope = self.runtime().scope(&view, &settings);
        let Selection { kinds, page, .. } = self.binder.selection(&view, clauses, &Rows::default())?;
        let mut votes = lessons::Votes::default();
        let mut all = Vec::new();
        for path in self.paths(from)? {
            all.extend(match (votes.read(&path, &ReadOptions::new(&settings.files)?)?, split) {
                (Some(_), Some(split)) => {
                    let error = Error::invalid("trajectories have no ids for SPLIT to choose by");
                    return Err(error.with_help("give it to DISTILL instead").at(split.span.clone()));
                }
                (Some(taught), None) => taught,
                (None, _) => questions::read(scope, &path)?,
            });
        }
        let mut questions = self.chosen(scope, &all, split, page)?;
        let learn_policy = |scope: Scope<'_>| {
            learned::learn(scope, &lessons::lessons(scope, &questions, &votes, kinds.as_deref())?)
        };
        let has_passages = view.node_kind(schema::CHUNK).is_some()
            && kinds.is_none()
            && questions.iter().any(|question| question.of_documents);
        if has_passages && (holdout.is_some() || questions.len() >= FEWEST_FOR_SCORER) {
            // Evidence in documents need not lie at the end of any chain.
            let policy = match learn_policy(Scope { job: &self.job.without_warnings(), ..scope }) {
                Err(error) if error.code() == Code::BadInput => None,
                policy => Some(policy?),
            };
            let held = self.hold_out(scope, &all, &mut questions, holdout, Metric::DEFAULT_EVIDENCE)?;
            if held.is_empty() {
                return Err(Error::invalid("LEARN keeps new weights only if held-out questions gain")
                    .with_help("raise HOLDOUT"));
            }
            let fitted = scorer::fit(scope, &questions, &held)?;
            let store = |transaction: &mut Transaction, ()| {
                if let Some(policy) = policy {
                    policy.store(transaction)?;
                }
                Ok(fitted.store(transaction))
            };
            return self.session.write(self.runtime(), |_| Ok(()), store);
        }
        if let Some(holdout) = holdout {
            let error = Error::invalid("HOLDOUT is for questions whose gold is in documents");
            return Err(error
                .with_help("give the training questions as the SPLIT, and EVAL the others")
                .at(holdout.span.clone()));
        }
        if has_passages {
            self.job
                .warn(format!("fitting the scorer of passages takes at least {FEWEST_FOR_SCORER} questions"));
        }
        let policy = learn_policy(scope);
        self.session.write(self.runtime(), |_| policy, |transaction, policy| policy.store(transaction))
    }
}
