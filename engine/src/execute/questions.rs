//! The questions of EVAL, TUNE, LEARN and DISTILL: their files, `SPLIT`, `LIMIT` and `HOLDOUT`.

use std::path::Path;

use clewdb_query::Arg;
use foldhash::HashSet;

use super::Execution;
use crate::evaluate::metrics::Metric;
use crate::evaluate::{Question, questions, split};
use crate::formats::ReadOptions;
use crate::operators::Page;
use crate::scope::Scope;
use crate::{Error, Result, Value};

const HOLDOUT: f64 = 0.33;

pub(super) fn read(scope: Scope<'_>, path: &Path) -> Result<Vec<Question>> {
    let (questions, notes) = questions::read(path, &ReadOptions::new(&scope.settings.files)?)?;
    for note in notes {
        scope.job.warn(note);
    }
    Ok(questions)
}

impl Execution<'_> {
    /// Those of `all` that `SPLIT` and `LIMIT` choose.
    pub(super) fn chosen(
        &self,
        scope: Scope<'_>,
        all: &[Question],
        file: Option<&Arg>,
        page: Page,
    ) -> Result<Vec<Question>> {
        let mut chosen = match file {
            Some(file) => split::choose(
                all,
                Path::new(&self.binder.string(file)?),
                &ReadOptions::new(&scope.settings.files)?,
            )?,
            None => all.to_vec(),
        };
        page.cut(&mut chosen);
        if chosen.is_empty() {
            return Err(Error::invalid("LIMIT leaves no question to ask"));
        }
        Ok(chosen)
    }

    /// The held-out questions: a share of `train`, or those of `all` that a file names. They leave `train`, and so do
    /// those that `metric` does not apply to.
    pub(super) fn hold_out(
        &self,
        scope: Scope<'_>,
        all: &[Question],
        train: &mut Vec<Question>,
        holdout: Option<&Arg>,
        metric: Metric,
    ) -> Result<Vec<Question>> {
        let unmeasured = train.extract_if(.., |question| !metric.applies_to(question)).count();
        if unmeasured > 0 {
            scope.job.warn(format!(
                "{unmeasured} questions have nothing that {} measures, and are left out",
                metric.name()
            ));
        }
        let seed = scope.settings.run.seed;
        let Some(holdout) = holdout else { return split::hold_out(train, HOLDOUT, seed) };
        let placed = |error: Error| error.at(holdout.span.clone());
        if !matches!(self.binder.value(holdout)?, Value::String(_)) {
            return split::hold_out(train, self.binder.number(holdout)?, seed).map_err(placed);
        }
        let mut held = self.chosen(scope, all, Some(holdout), Page::default())?;
        held.retain(|question| metric.applies_to(question));
        let texts: HashSet<&str> = held.iter().map(|question| question.text.as_str()).collect();
        train.retain(|question| !texts.contains(question.text.as_str()));
        if train.is_empty() || held.is_empty() {
            let error = Error::invalid(format!(
                "the split leaves {} questions to train on and {} to hold out",
                train.len(),
                held.len()
            ));
            return Err(placed(
                error.with_help(format!("each side needs some that {} can measure", metric.name())),
            ));
        }
        Ok(held)
    }
}
