//! Starts a statement's clock. `time_limit` bounds the whole statement, wherever in it `WITH` gives one.

use clewdb_query::{Assignment, Pipeline, Source, Statement, Step};

use super::Execution;
use crate::Result;
use crate::settings::Settings;

/// Every assignment after a `WITH` in `pipeline`.
pub(super) fn assignments(pipeline: &Pipeline) -> Vec<&Assignment> {
    let (Source::Search { clauses, .. }
    | Source::Nodes { clauses, .. }
    | Source::Neighbors { clauses, .. }
    | Source::Edges { clauses, .. }
    | Source::Path { clauses, .. }
    | Source::Explore { clauses, .. }
    | Source::Set { clauses, .. }) = &pipeline.source.value;
    let mut all = Vec::from_iter(&clauses.with);
    if let Source::Set { first, rest, .. } = &pipeline.source.value {
        all.extend(rest.iter().map(|(_, side)| side).chain([&**first]).flat_map(assignments));
    }
    for step in &pipeline.steps {
        match &step.value {
            Step::Neighbors(clauses) => all.extend(&clauses.with),
            Step::Export { with, .. } => all.extend(with),
            _ => {}
        }
    }
    all
}

impl Execution<'_> {
    pub(super) fn start_clock(&self, statement: &Statement) -> Result<()> {
        use Statement::*;
        let with = match statement {
            // The stored limit is applied with the other settings, which saves quick statements a lookup.
            Pipeline(pipeline) | Explain(pipeline) => return self.limit_time(assignments(pipeline)),
            Import { with, .. } | Export { with, .. } | Extract { with, .. } | ExtractText { with, .. } => {
                with
            }
            ExtractDocuments { with, .. } => with,
            Forget { with, .. } | ForgetSource { with, .. } | Apply { with, .. } => with,
            Check { with } | Backup { with, .. } | Compact { with } => with,
            Ask { clauses, .. } | Eval { clauses, .. } | Distill { clauses, .. } | Learn { clauses, .. } => {
                &clauses.with
            }
            Tune(tune) => &tune.clauses.with,
            // The rest take no time, and a limit must never stop its own RESET.
            _ => {
                self.job.limit_time(0.0);
                return Ok(());
            }
        };
        self.limit_time(with)?;
        if let Ok((_, stored)) = self.session.outside_transaction("") {
            self.job.limit_time(stored.time_limit);
        }
        Ok(())
    }

    fn limit_time<'a>(&self, with: impl IntoIterator<Item = &'a Assignment>) -> Result<()> {
        if let Some(limit) = with.into_iter().find(|one| one.name.value.eq_ignore_ascii_case("time_limit")) {
            self.job.limit_time(
                self.binder.settings(Settings::default(), std::slice::from_ref(limit))?.time_limit,
            );
        }
        Ok(())
    }
}
