//! `SHOW STUDIES` and `SHOW TRIALS`.

use clewdb_storage::View;

use super::experiment::MODELS;
use super::holdout::Holdout;
use super::stored_study::{self, Entry, State};
use super::{Space, StudyStore, finished};
use crate::evaluate::interval::mean;
use crate::evaluate::summary::rounded;
use crate::{Output, Result, Value};

pub(crate) fn studies(view: &View) -> Result<Output> {
    let row = |study: StudyStore| {
        let entries = study.entries(view)?;
        let best = stored_study::best(&entries);
        let (trial, score) = best.map(|(entry, score)| (entry.number, rounded(score.mean))).unzip();
        let holdout = best.map_or(Ok(None), |(entry, _)| Holdout::stored(view, &study, entry))?;
        let [before, after] =
            [0, 1].map(|side| holdout.as_ref().map(|holdout| rounded(mean(&holdout.scores(0)[side]))));
        Ok(vec![
            study.name.into(),
            study.plan.metric.into(),
            finished(&entries).into(),
            trial.into(),
            score.into(),
            before.into(),
            after.into(),
            Space(study.plan.space).to_string().into(),
        ])
    };
    let columns = ["name", "metric", "trials", "best_trial", "train", "baseline", "holdout", "over"];
    Ok(Output::table(columns, StudyStore::all(view)?.into_iter().map(row).collect::<Result<_>>()?))
}

/// Without `is_whole`, the columns that are too wide for a terminal are left out.
pub(crate) fn trials(view: &View, name: &str, is_whole: bool) -> Result<Output> {
    let study = StudyStore::find(view, name)?;
    let row = |entry: &Entry| {
        let (state, error) = match &entry.state {
            State::Running => ("running", None),
            State::Scored(_) => ("done", None),
            State::Failed(why) => ("failed", Some(why.as_str())),
        };
        let score = entry.score();
        vec![
            entry.number.into(),
            state.into(),
            entry.mean().into(),
            score.map(|score| score.failed).into(),
            score.and_then(|score| score.seconds).map(rounded).into(),
            Value::Map(study.values(entry)),
            error.into(),
            study.plan.terms.get(MODELS).cloned().into(),
            study.settings(entry).into(),
            score.map(|score| score.each.clone()).into(),
        ]
    };
    let columns = [
        "trial",
        "state",
        "score",
        "failed_questions",
        "seconds",
        "settings",
        "error",
        "models",
        "all_settings",
        "question_scores",
    ];
    let width = if is_whole { columns.len() } else { columns.len() - 2 };
    let rows =
        study.entries(view)?.iter().map(|entry| row(entry).into_iter().take(width).collect()).collect();
    Ok(Output::table(columns.into_iter().take(width), rows))
}
