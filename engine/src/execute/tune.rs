//! `TUNE` and `APPLY`.

use std::ops::Range;
use std::path::Path;

use clewdb_query::{self as ast, Arg, Assignment, Task, Tune};

use super::{Execution, questions};
use crate::evaluate::cost;
use crate::evaluate::metrics::Metric;
use crate::tune::space::{Dimension, Domain, Scale};
use crate::tune::{self, Experiment, StudyStore, TrialGraphs};
use crate::{Error, Output, Result};

const TRIALS: usize = 50;

impl Execution<'_> {
    pub(super) fn tune(&self, statement: &Tune) -> Result<Output> {
        let (store, _) = self.session.outside_transaction("TUNE")?;
        let report = self.report_path(statement.report.as_ref())?;
        let trials =
            statement.trials.as_ref().map_or(Ok(TRIALS), |trials| match self.binder.count(trials)? {
                0 => Err(Error::invalid("a study needs at least one trial").at(trials.span.clone())),
                count => Ok(count),
            })?;
        let (name, experiment) = self.experiment(statement)?;
        if experiment.start.run.dry_run {
            let study = StudyStore::open(&store.dry_run(), &name, experiment.plan(self.runtime())?)?;
            let (new_trials, usage) = experiment.cost(&study, store, trials, self.runtime())?;
            self.job.warn(cost::WARNING);
            return Ok(cost::output("trials", new_trials, usage));
        }
        let stored_study = self.stored_study(statement, &name, &experiment)?;
        let findings = tune::run(store, &stored_study, &experiment, trials, self.runtime())?;
        if let Some(path) = report {
            findings.report()?.write(&path)?;
        }
        Ok(findings.into_output())
    }

    /// Starts or resumes the study that `statement` describes, and runs no trial.
    pub fn open_study(&self, statement: &Tune) -> Result<(StudyStore, Experiment)> {
        self.may_use_files("TUNE")?;
        let (name, experiment) = self.experiment(statement)?;
        if experiment.start.run.dry_run {
            return Err(super::no_dry_run("a study"));
        }
        Ok((self.stored_study(statement, &name, &experiment)?, experiment))
    }

    fn stored_study(&self, statement: &Tune, name: &str, experiment: &Experiment) -> Result<StudyStore> {
        StudyStore::open(&self.session.store, name, experiment.plan(self.runtime())?)
            .map_err(|error| error.at(statement.study.span.clone()))
    }

    /// The study's name, and its experiment.
    fn experiment(&self, statement: &Tune) -> Result<(String, Experiment)> {
        let Tune { study, task, on, maximize, split, over, holdout, clauses, .. } = statement;
        let binder = self.binder;
        let (store, stored) = self.session.outside_transaction("TUNE")?;
        let graphs = TrialGraphs::new(store, stored)?;
        let start = binder.settings(graphs.built.clone(), &clauses.with)?;
        let scope = self.runtime().scope(graphs.view(), &start);
        let (mut spec, page) = self.spec(scope, Task::Explore, clauses)?;
        let all = questions::read(scope, Path::new(&binder.string(on)?))?;
        let mut train = self.chosen(scope, &all, split.as_ref(), page)?;
        let placed = |error: Error| error.at(maximize.as_ref().unwrap_or(on).span.clone());
        let metric = match maximize {
            Some(name) => Metric::named(&binder.string(name)?).map_err(placed)?,
            None => {
                let mut usual = [Metric::DEFAULT_EVIDENCE, Metric::Mrr].into_iter();
                usual
                    .find(|metric| train.iter().any(|question| metric.applies_to(question)))
                    .unwrap_or(Metric::F1)
            }
        };
        // A retriever is a part of ASK, so to search among them is to ask for it.
        let asks = metric.depth().is_none()
            || over.iter().any(|dimension| dimension.setting.value.eq_ignore_ascii_case("retriever"));
        spec.task = task.unwrap_or(if asks { Task::Ask } else { Task::Explore });
        spec.require(scope, metric, &train).map_err(placed)?;
        let held = self.hold_out(scope, &all, &mut train, holdout.as_ref(), metric)?;

        let mut experiment = Experiment::new(graphs, start, spec, metric, train, held)?;
        let name = binder.string(study)?;
        experiment.search_over(
            &name,
            &over.iter().map(|dimension| self.dimension(dimension)).collect::<Result<Vec<_>>>()?,
            self.runtime(),
        )?;
        Ok((name, experiment))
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
