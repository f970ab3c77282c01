//! Reports a `WITH` that cannot affect its statement.

use clewdb_query::{Algorithm, Pipeline, Source, Statement, Step, Task};

use super::Execution;
use super::limit::overrides;
use crate::settings::{Part, Setting};

impl Execution<'_> {
    pub(super) fn warn_of_unused_settings(&self, statement: &Statement) {
        for assignment in overrides(statement) {
            // The binder reports a name that is no setting.
            if let Ok(setting) = Setting::named(&assignment.name.value)
                && !uses(statement, setting.part)
            {
                let name = setting.name();
                self.job.warn_once(format!("{name} cannot affect this statement, so leave it out of WITH"));
            }
        }
    }
}

/// Whether `statement` can read the settings of `part`, under any values of the others.
fn uses(statement: &Statement, part: Part) -> bool {
    if part == Part::Limits {
        return true;
    }
    match statement {
        Statement::Pipeline(pipeline) | Statement::Explain(pipeline) => pipeline_uses(pipeline, part),
        Statement::Listing { source, .. } => part == Part::Files || uses(source, part),
        Statement::Ask { export, .. } => {
            task_uses(Task::Ask, part) || (export.is_some() && part == Part::Files)
        }
        Statement::Eval { task, .. } => {
            task_uses(*task, part) || matches!(part, Part::Scoring | Part::Seed | Part::Files)
        }
        Statement::Distill { .. } | Statement::Learn { .. } => {
            task_uses(Task::Explore, part) || matches!(part, Part::Scoring | Part::Files | Part::Commit)
        }
        Statement::Extract { .. } | Statement::ExtractText { .. } | Statement::ExtractDocuments { .. } => {
            matches!(part, Part::Facts | Part::Aliases | Part::Files | Part::Seed) || write_uses(part)
        }
        Statement::Compare { .. } => matches!(part, Part::Files | Part::Seed),
        Statement::Import { .. } => part == Part::Files || write_uses(part),
        Statement::Export { .. } => part == Part::Files,
        Statement::Forget { .. } | Statement::ForgetMatching { .. } | Statement::ForgetSource { .. } => {
            part == Part::Commit
        }
        Statement::Compact { .. } => write_uses(part),
        Statement::Check { .. } | Statement::Backup { .. } => false,
        // TUNE and APPLY run the whole pipeline, and the others take no WITH.
        _ => true,
    }
}

/// Which nodes a write gives vectors to depends on what will search them.
fn write_uses(part: Part) -> bool {
    matches!(part, Part::Commit | Part::Vectors | Part::Ranking | Part::Retriever)
}

fn task_uses(task: Task, part: Part) -> bool {
    match part {
        Part::Aliases | Part::Vectors | Part::Ranking | Part::Bm25 => true,
        Part::Policy
        | Part::BuiltinPolicy
        | Part::Descriptions
        | Part::PassageRanking
        | Part::Agents
        | Part::ChatSize
        | Part::Seed => task != Task::Search,
        Part::Retriever | Part::Evidence | Part::Answer | Part::Algorithms => task == Task::Ask,
        Part::Facts | Part::Scoring | Part::Tuning | Part::Limits | Part::Files | Part::Commit => false,
    }
}

fn pipeline_uses(pipeline: &Pipeline, part: Part) -> bool {
    let by_source = match &pipeline.source.value {
        Source::Explore { .. } => task_uses(Task::Explore, part),
        Source::Set { first, rest, .. } => {
            pipeline_uses(first, part) || rest.iter().any(|(_, side)| pipeline_uses(side, part))
        }
        Source::Search { .. } => task_uses(Task::Search, part),
        Source::Neighbors { clauses, .. } => clauses.rank_by.is_some() && task_uses(Task::Search, part),
        Source::Algorithm { algorithm, .. } => match algorithm {
            Algorithm::PageRank { .. } => part == Part::Algorithms,
            Algorithm::Components { .. } => false,
            Algorithm::Communities => matches!(part, Part::Algorithms | Part::Seed),
            Algorithm::Topics => matches!(part, Part::Algorithms | Part::Seed | Part::ChatSize),
        },
        Source::Cypher { .. }
        | Source::Nodes { .. }
        | Source::Edges { .. }
        | Source::Path { .. }
        | Source::Nearest { .. } => false,
    };
    by_source
        || pipeline.steps.iter().any(|step| match &step.value {
            Step::Neighbors(clauses) => clauses.rank_by.is_some() && task_uses(Task::Search, part),
            Step::PageRank(_) => part == Part::Algorithms,
            Step::Export { .. } => part == Part::Files,
            Step::Forget { .. } => part == Part::Commit,
            _ => false,
        })
}
