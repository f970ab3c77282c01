//! `TUNE` and `APPLY`.

use std::ops::Range;

use clewdb_query::{self as ast, Arg, Assignment, Task, Tune};

use super::Execution;
use crate::evaluate::metrics::Metric;
use crate::tune::space::{Dimension, Domain, Scale};
use crate::tune::{self, Experiment, StudyStore, TrialGraphs};
use crate::{Error, Output, Result};

const TRIALS: usize = 50;
const HOLDOUT: f64 = 0.33;

impl Execution<'_> {
    pub(super) fn tune(&self, statement: &Tune) -> Result<Output> {
        let (store, _) = self.session.outside_transaction("TUNE")?;
        let report = self.report_path(statement.report.as_ref())?;
        let trials =
            statement.trials.as_ref().map_or(Ok(TRIALS), |trials| match self.binder.count(trials)? {
                0 => Err(Error::invalid("a study needs at least one trial").at(trials.span.clone())),
                count => Ok(count),
            })?;
        let (stored_study, experiment) = self.open_study(statement)?;
        let findings = tune::run(store, &stored_study, &experiment, trials, self.runtime())?;
        if let Some(path) = report {
            findings.report()?.write(&path)?;
        }
        Ok(findings.into_output())
    }

    /// Starts or resumes the study that `statement` describes, and runs no trial.
    pub fn open_study(&self, statement: &Tune) -> Result<(StudyStore, Experiment)> {
        let Tune { study, task, on, maximize, split, over, holdout, clauses, .. } = statement;
        let binder = self.binder;
        let (store, stored) = self.session.outside_transaction("TUNE")?;
        let graphs = TrialGraphs::new(store, stored)?;
        let start = binder.settings(graphs.built.clone(), &clauses.with)?;
        if start.run.dry_run {
            return Err(super::no_dry_run("a study"));
        }
        let metric =
            Metric::named(&binder.string(maximize)?).map_err(|error| error.at(maximize.span.clone()))?;
        // A retriever is a part of ASK, so to search among them is to ask for it.
        let asks = metric.depth().is_none()
            || over.iter().any(|one| one.setting.value.eq_ignore_ascii_case("retriever"));
        let task = task.unwrap_or(if asks { Task::Ask } else { Task::Explore });
        let scope = self.runtime().scope(graphs.view(), &start);
        let (spec, questions) = self.spec(scope, task, on, split.as_ref(), clauses)?;
        spec.require(scope, metric, &questions).map_err(|error| error.at(maximize.span.clone()))?;

        let mut experiment = Experiment::new(graphs, start, spec, metric, questions)?;
        match holdout {
            Some(share) => {
                experiment.hold_out(binder.number(share)?).map_err(|error| error.at(share.span.clone()))?
            }
            None => experiment.hold_out(HOLDOUT)?,
        }
        let name = binder.string(study)?;
        experiment.search_over(
            &name,
            &over.iter().map(|one| self.dimension(one)).collect::<Result<Vec<_>>>()?,
            self.runtime(),
        )?;
        let stored_study = StudyStore::open(store, &name, experiment.plan(self.runtime())?);
        Ok((stored_study.map_err(|error| error.at(study.span.clone()))?, experiment))
    }

    fn dimension(
        &self,
        ast::Dimension { setting, domain }: &ast::Dimension,
    ) -> Result<(Dimension, Range<usize>)> {
        let (domain, last) = match domain {
            ast::Domain::Range { low, high, log } => {
                let scale = Scale {
                    low: self.binder.number(low)?,
                    high: self.binder.number(high)?,
                    is_whole: false,
                    is_log: *log,
                };
                (Domain::Numbers(scale), high)
            }
            ast::Domain::Choices(choices) => {
                let value = self.binder.value(choices)?;
                let values = value.as_list().unwrap_or(std::slice::from_ref(&value));
                (Domain::Choices(values.iter().map(Into::into).collect()), choices)
            }
        };
        Ok((Dimension { name: setting.value.clone(), domain }, setting.span.start..last.span.end))
    }

    pub(super) fn delete_study(&self, study: &Arg) -> Result<()> {
        let (store, _) = self.session.outside_transaction("DELETE STUDY")?;
        StudyStore::remove(store, &self.binder.string(study)?).map_err(|error| error.at(study.span.clone()))
    }

    pub(super) fn apply(&self, study: &Arg, with: &[Assignment]) -> Result<Output> {
        let (store, stored) = self.session.outside_transaction("APPLY")?;
        let graphs = TrialGraphs::new(store, stored.clone())?;
        let stored_study = StudyStore::find(graphs.view(), &self.binder.string(study)?)
            .map_err(|error| error.at(study.span.clone()))?;
        let running = self.binder.settings(graphs.built.clone(), with)?;
        tune::apply(store, &graphs, &stored_study, &stored, running, self.runtime())
    }
}
