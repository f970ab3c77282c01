//! `time_limit` and `dry_run`, which hold for a whole statement, wherever in it `WITH` gives them.

use clewdb_query::{Assignment, Statement, Step};

use super::Execution;
use crate::plan::{assignments, assignments_of_steps};
use crate::settings::Settings;
use crate::{Error, Result};

/// Every assignment after a `WITH` in `statement`.
pub(super) fn overrides(statement: &Statement) -> Vec<&Assignment> {
    use Statement::*;
    let with = match statement {
        Pipeline(pipeline) | Explain(pipeline) => return assignments(pipeline),
        Ask { clauses, export: Some((_, with)), .. } => return clauses.with.iter().chain(with).collect(),
        Import { with, .. } | Export { with, .. } | Apply { with, .. } => with,
        Extract { with, .. } | ExtractText { with, .. } | ExtractDocuments { with, .. } => with,
        Forget { with, .. } | ForgetMatching { with, .. } | ForgetSource { with, .. } => with,
        Check { with } | Backup { with, .. } | Compact { with } | Compare { with, .. } => with,
        Ask { clauses, .. } | Eval { clauses, .. } | Distill { clauses, .. } | Learn { clauses, .. } => {
            &clauses.with
        }
        Tune(tune) => &tune.clauses.with,
        Listing { source, steps } => return [overrides(source), assignments_of_steps(steps)].concat(),
        Schema | Index(_) | Show(_) | DeleteStudy(_) | Begin | Commit | Rollback | Set(_) | Reset(_) => {
            return Vec::new();
        }
        PutNode { .. } | PutEdge { .. } | DeleteNodes { .. } | DeleteEdge(_) => return Vec::new(),
    };
    with.iter().collect()
}

/// What a statement does under `dry_run`.
enum DryRun {
    /// It changes no data, so it runs as ever.
    RunsAsUsual,
    /// It gives its counts, and its commits store nothing.
    Counts,
    /// What it writes is its whole result, or lies outside any commit.
    Refused(&'static str),
}

pub(crate) fn no_dry_run(what: &str) -> Error {
    Error::invalid(format!("{what} has no dry run, and dry_run is on"))
        .with_help("nothing was written; to run it, turn dry_run off")
}

fn under_dry_run(statement: &Statement) -> DryRun {
    use Statement::*;
    match statement {
        Pipeline(pipeline) => match pipeline.steps.last().map(|step| &step.value) {
            Some(Step::Export { .. }) => DryRun::Refused("EXPORT"),
            _ if pipeline.only_reads() => DryRun::RunsAsUsual,
            _ => DryRun::Counts,
        },
        PutNode { .. } | PutEdge { .. } | DeleteNodes { .. } | DeleteEdge(_) => DryRun::Counts,
        Extract { .. } | ExtractText { .. } | ExtractDocuments { .. } => DryRun::Counts,
        Forget { .. } | ForgetMatching { .. } | ForgetSource { .. } => DryRun::Counts,
        Import { .. } | Learn { .. } => DryRun::Counts,
        Export { .. } | Ask { export: Some(_), .. } => DryRun::Refused("EXPORT"),
        Listing { source, steps } => match steps.last().map(|step| &step.value) {
            Some(Step::Export { .. }) => DryRun::Refused("EXPORT"),
            _ => under_dry_run(source),
        },
        // These two estimate their cost.
        Eval { .. } | Tune(_) => DryRun::RunsAsUsual,
        Index(_) => DryRun::Refused("a command for an index"),
        DeleteStudy(_) => DryRun::Refused("DELETE STUDY"),
        Apply { .. } => DryRun::Refused("APPLY"),
        Distill { .. } => DryRun::Refused("DISTILL"),
        Backup { .. } => DryRun::Refused("BACKUP"),
        Compact { .. } => DryRun::Refused("COMPACT"),
        Explain(_) | Ask { .. } | Compare { .. } | Check { .. } | Schema | Show(_) => DryRun::RunsAsUsual,
        // A stored `dry_run` must not prevent its own RESET.
        Begin | Commit | Rollback | Set(_) | Reset(_) => DryRun::RunsAsUsual,
    }
}

impl Execution<'_> {
    pub(super) fn start_clock(&self, statement: &Statement) -> Result<()> {
        use Statement::*;
        // These take no time, and a limit must never stop its own RESET.
        if matches!(
            statement,
            Schema | Show(_) | Begin | Rollback | Set(_) | Reset(_) | PutNode { .. } | PutEdge { .. }
        ) {
            self.job.limit_time(0.0);
            return Ok(());
        }
        self.limit_time(overrides(statement))?;
        // A pipeline gets the stored limit with its other settings, which saves quick statements a lookup.
        if !matches!(statement, Pipeline(_) | Explain(_)) {
            self.job.limit_time(self.session.current_settings()?.run.time_limit);
        }
        Ok(())
    }

    /// Starts the clock, if `with` has a `time_limit`.
    pub fn limit_time<'a>(&self, with: impl IntoIterator<Item = &'a Assignment>) -> Result<()> {
        let limits = self.each_value("time_limit", with, |settings| settings.run.time_limit)?;
        let Some(&(mut limit)) = limits.first() else { return Ok(()) };
        if self.binder.is_restricted {
            // It may shorten the database's limit, but not lengthen it.
            let stored = self.session.current_settings()?.run.time_limit;
            if stored > 0.0 && (limit == 0.0 || limit > stored) {
                limit = stored;
            }
        }
        self.job.limit_time(limit);
        Ok(())
    }

    /// Whether `statement` would write, and must only count. It fails if it cannot do that.
    pub fn must_only_count(&self, statement: &Statement) -> Result<bool> {
        let behaviour = under_dry_run(statement);
        if matches!(behaviour, DryRun::RunsAsUsual) {
            return Ok(false);
        }
        let given = self.each_value("dry_run", overrides(statement), |settings| settings.run.dry_run)?;
        let is_dry_run = if given.is_empty() {
            self.session.current_settings()?.run.dry_run
        } else {
            given.contains(&true)
        };
        match behaviour {
            DryRun::Refused(name) if is_dry_run => Err(no_dry_run(name)),
            _ => Ok(is_dry_run),
        }
    }

    /// The values that `with` gives the setting `name`.
    fn each_value<'a, T>(
        &self,
        name: &str,
        with: impl IntoIterator<Item = &'a Assignment>,
        read: fn(&Settings) -> T,
    ) -> Result<Vec<T>> {
        let mut values = Vec::new();
        for assignment in with.into_iter().filter(|one| one.name.value.eq_ignore_ascii_case(name)) {
            values.push(read(&self.binder.settings(Settings::default(), std::slice::from_ref(assignment))?));
        }
        Ok(values)
    }
}
