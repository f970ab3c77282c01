//! DISTILL, which writes down how a policy explores, and the [`lessons`] that LEARN takes from such files and from
//! questions with answers.

pub(crate) mod examples;
mod file;
pub(crate) mod lessons;
pub(crate) mod scorer;

use std::path::Path;

use foldhash::HashSet;

use self::file::Trajectories;
use crate::agents::teacher;
use crate::base::parallel;
use crate::evaluate::Question;
use crate::operators::Selection;
use crate::scope::Scope;
use crate::settings::Policy;
use crate::{Code, Error, Output, Result};

/// Every tenth question is held out. A hash of its text decides, so the split is the same in every run and set.
const VALIDATION: u64 = 10;
/// How many questions a policy without a model takes between two writes.
const BATCH: usize = 64;

pub(crate) fn distill(
    scope: Scope<'_>,
    questions: &[Question],
    to: &Path,
    selection: &Selection,
) -> Result<Output> {
    let Scope { settings, job, .. } = scope;
    if let Some(empty) = questions.iter().find(|question| question.text.is_empty()) {
        let error = Error::new(Code::BadInput, format!("{}: the question has no text", empty.place));
        return Err(error.with_help("put it in a field named question or query"));
    }
    let opening = |question: &str| teacher::opening(scope, question, selection);
    let validation = file::validation_path(to)?;
    let mut files = [Trajectories::open(to, opening)?, Trajectories::open(&validation, opening)?];
    let mut seen = HashSet::default();
    let mut open = Vec::from_iter(questions.iter().filter(|question| seen.insert(&question.text)));
    let all = open.len();
    open.retain(|question| !files.iter().any(|file| file.has(&question.text)));

    // Few questions are begun at once with a model, since a budget or a kill loses those that are not whole.
    let waits = settings.models.concurrency.div_ceil(settings.agent.agents);
    let (size, threads) =
        if settings.explore.policy == Policy::Llm { (waits, waits) } else { (BATCH, parallel::cores()) };
    let resumed = all - open.len();
    let mut written = [0, 0];
    let mut failures = Vec::new();
    let mut done = resumed;
    for batch in open.chunks(size) {
        let taught = parallel::map(batch, threads, |question| {
            let progress = job.progress("distilling questions", done as u64, Some(all as u64));
            Ok(progress.and_then(|()| teacher::teach(scope, &question.text, selection)))
        })?;
        let mut stop = None;
        for (question, runs) in batch.iter().zip(taught) {
            let Ok(runs) = runs.map_err(|error| stop = stop.take().or(Some(error))) else { continue };
            let side =
                usize::from(xxhash_rust::xxh3::xxh3_64(question.text.as_bytes()).is_multiple_of(VALIDATION));
            files[side].append(runs.iter().flatten().flatten())?;
            written[side] += runs.iter().flatten().count();
            failures.extend(runs.into_iter().filter_map(|run| Some((question, run.err()?))));
            done += 1;
        }
        files.iter().try_for_each(Trajectories::sync)?;
        if let Some(error) = stop {
            return Err(stopped(error, done, all));
        }
    }
    if let Some((question, error)) = failures.first() {
        if resumed == 0 && written == [0, 0] {
            return Err(error.clone());
        }
        job.warn(format!(
            "{} of the runs failed and are left out, such as on {}: {error}",
            failures.len(),
            question.place
        ));
    }
    let counts = [
        ("questions", all),
        ("resumed", resumed),
        ("training", written[0]),
        ("validation", written[1]),
        ("failed", failures.len()),
    ];
    Ok(Output::counts(counts))
}

fn stopped(error: Error, done: usize, all: usize) -> Error {
    if done == 0 && error.code() != Code::Budget {
        return error;
    }
    let remedy = error.help().map(|help| format!("{help}; ")).unwrap_or_default();
    Error::new(error.code(), format!("{}, after {done} of {all} questions", error.message()))
        .with_help(format!("{remedy}the same statement goes on from there"))
}
