//! From a pipeline as it is written to operators: [`Binder`] gives its names and values their meaning, and
//! [`Runner`] runs its source and steps. [`write`] plans and applies changes.

mod algorithms;
mod bind;
mod computed;
mod runner;
pub(crate) mod write;

use clewdb_query::{Assignment, Pipeline, Source, Spanned, Step};

pub(crate) use self::bind::Binder;
pub(crate) use self::runner::Runner;

/// Every assignment after a `WITH` in `pipeline`.
pub(crate) fn assignments(pipeline: &Pipeline) -> Vec<&Assignment> {
    let mut all = Vec::from_iter(&pipeline.source.value.clauses().with);
    if let Source::Set { first, rest, .. } = &pipeline.source.value {
        all.extend(rest.iter().map(|(_, side)| side).chain([&**first]).flat_map(assignments));
    }
    all.extend(assignments_of_steps(&pipeline.steps));
    all
}

pub(crate) fn assignments_of_steps(steps: &[Spanned<Step>]) -> Vec<&Assignment> {
    let of_step = steps.iter().map(|step| match &step.value {
        Step::Neighbors(clauses) | Step::PageRank(clauses) => &clauses.with[..],
        Step::Export { with, .. } | Step::Forget { with } => with,
        _ => &[],
    });
    of_step.flatten().collect()
}
