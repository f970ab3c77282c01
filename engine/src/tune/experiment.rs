//! Turns settings into a score: the questions, their split, the space, and the graphs to ask them on.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Instant;

use clewdb_storage::digest;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::bearing::{self, Situation};
use super::fingerprint;
use super::lab::Lab;
use super::ledger::{Ledger, Plan, Score};
use super::space::{Dimension, Space};
use crate::evaluate::interval::mean;
use crate::evaluate::metrics::{DEPTH, Metric};
use crate::evaluate::{self, Exam, Outcome, Question};
use crate::extract::origin;
use crate::job::Job;
use crate::models::Model;
use crate::operators::Scope;
use crate::settings::{Answerer, Setting, Settings};
use crate::{Error, Properties, Result, rank};

/// The term of a plan whose space was written out.
const OVER: &str = "OVER";

pub(crate) struct Experiment {
    pub exam: Exam,
    pub metric: Metric,
    pub start: Settings,
    pub train: Vec<Question>,
    /// Only [`super::holdout`] asks these.
    pub(super) held: Vec<Question>,
    space: Space,
    is_usual: bool,
    situation: Situation,
    lab: Lab,
}

impl Experiment {
    /// It has every question to train on, and no space yet.
    pub fn new(
        lab: Lab,
        start: Settings,
        exam: Exam,
        metric: Metric,
        questions: Vec<Question>,
    ) -> Result<Self> {
        let situation = Situation::new(lab.view(), &exam, metric, &questions)?;
        Ok(Self {
            exam,
            metric,
            start,
            train: questions,
            held: Vec::new(),
            space: Space::new(),
            is_usual: false,
            situation,
            lab,
        })
    }

    /// Sets `share` of the questions aside. Which ones follows from their texts and the seed, and not from their order.
    pub fn hold_out(&mut self, share: f64) -> Result<()> {
        let count = self.train.len();
        let held = ((share * count as f64).round() as usize).max(usize::from(share > 0.0));
        if !(0.0..1.0).contains(&share) {
            return Err(Error::invalid(format!("HOLDOUT {share} is no share of the questions"))
                .with_help("write one from 0 to below 1, such as 0.33"));
        } else if held >= count {
            return Err(Error::invalid(format!(
                "holding out {held} of {count} questions leaves none to tune on"
            ))
            .with_help("give more questions, or a smaller HOLDOUT"));
        }
        self.train.sort_by_cached_key(|one| {
            (xxh3_64_with_seed(one.text.as_bytes(), self.start.seed as u64), one.id.clone())
        });
        // A question that is in the file twice must not be on both sides.
        let twins = self.train[..held].last().map_or(0, |last| {
            self.train[held..count - 1].iter().take_while(|one| one.text == last.text).count()
        });
        self.held = self.train.drain(..held + twins).collect();
        Ok(())
    }

    /// Takes the dimensions that were written, each with its place, or else the usual ones. Those stay as they
    /// were when the `study` began, whatever a later release adds to them.
    pub fn search_over(
        &mut self,
        study: &str,
        written: &[(Dimension, Range<usize>)],
        job: &Job,
    ) -> Result<()> {
        for (dimension, span) in written {
            let added = bearing::of_setting(dimension).and_then(|dimension| self.space.try_add(dimension));
            added.map_err(|error| error.at(span.clone()))?;
        }
        for (dimension, span) in written {
            self.situation
                .require(&dimension.name, &self.start, &self.space)
                .map_err(|error| error.at(span.clone()))?;
        }
        self.is_usual = written.is_empty();
        if self.is_usual {
            self.space = match Ledger::binding_plan(self.lab.view(), study)? {
                Some(plan) if !plan.terms.contains_key(OVER) => Space(plan.space),
                _ => self.situation.usual_space(&self.start, Model::new(job, &self.start, "").is_ok())?,
            };
        }
        if !self.lab.is_uniform
            && self.space.0.iter().any(|one| Setting::named(&one.name).is_ok_and(origin::shapes_facts))
        {
            job.warn("the documents were extracted under different settings; a trial that rebuilds gives them all the same");
        }
        if let Some(depth) = self.metric.depth() {
            // ASK then only retrieves, and as deep as EXPLORE does.
            (self.start.top_k, self.start.answerer) = (depth.max(DEPTH), Answerer::Evidence);
            // No trial may return more text than the starting settings can.
            if self.start.recall_budget == 0 && self.space.domain("chunk_size").is_some() {
                self.start.recall_budget = depth.saturating_mul(self.start.chunk_size);
            }
        }
        Ok(())
    }

    /// Its terms are stored and compared as they are, so their wording is part of the disk format.
    pub fn plan(&self, job: &Job) -> Result<Plan> {
        let Self { exam, start, space, .. } = self;
        let listed = |questions: &[Question]| {
            let said = Vec::from_iter(questions.iter().map(|one| (&one.text, &one.gold, &one.answers)));
            format!("{} (checksum {:08x})", questions.len(), digest(&said) as u32)
        };
        let passing = exam.filter.as_ref().map(|filter| fingerprint::of_filter(self.lab.view(), filter, job));
        let may_call = self.metric == Metric::Correctness || self.situation.may_call_a_model(start, space);
        let model = Model::new(job, start, "").ok().filter(|_| may_call);
        let learned =
            self.situation.may_use_learned(start, space).then(|| fingerprint::of_policy(self.lab.view()));
        let terms = [
            ("the task", Some(evaluate::name(exam.task).to_owned())),
            ("the training set", Some(listed(&self.train))),
            ("the hold-out", Some(listed(&self.held))),
            ("the graph", Some(fingerprint::of_graph(self.lab.view(), job)?)),
            ("the model", model.map(|model| model.name().to_owned())),
            ("the learned policy", learned.transpose()?.flatten()),
            // The scores of two rankers do not compare.
            ("the ranker", self.situation.uses_ranker().then(|| format!("{:08x}", rank::checksum()))),
            ("TYPE", exam.types.as_ref().map(|types| types.join(", "))),
            ("WHERE", passing.transpose()?),
            (OVER, (!self.is_usual).then(|| "written".to_owned())),
            ("recall_budget", Some(start.recall_budget.to_string())),
        ];
        let bearing = self.situation.bearing(start, space);
        Ok(Plan {
            metric: Some(self.metric.name()),
            start: bearing
                .map(|setting| (setting.name().to_owned(), (&setting.value(start)).into()))
                .collect(),
            terms: BTreeMap::from_iter(
                terms.into_iter().filter_map(|(name, said)| Some((name.to_owned(), said?))),
            ),
            ..Plan::new(space.clone(), start)
        })
    }

    /// The settings of a trial. A value that the others make idle is left as it starts, so that trials which
    /// differ in nothing else are equal.
    pub fn settings(&self, values: &Properties) -> Result<Settings> {
        let mut settings = self.start.clone();
        for (name, value) in values {
            Setting::named(name)?.assign(&mut settings, value)?;
        }
        let whole = settings.clone();
        for setting in Setting::all().iter().filter(|setting| !self.situation.bears(setting, &whole)) {
            setting.assign(&mut settings, &setting.value(&self.start))?;
        }
        Ok(settings)
    }

    /// One whole trial on the training questions. It fails if all of them do.
    pub fn score(&self, job: &Job, settings: &Settings) -> Result<Score> {
        let started = Instant::now();
        let outcomes =
            self.in_graph(job, settings, |scope| self.exam.run(scope, &self.train, &[self.metric]))?;
        let failures =
            Vec::from_iter(outcomes.iter().filter_map(|outcome: &Outcome| outcome.failure.as_ref()));
        if failures.len() == outcomes.len() {
            let first = failures[0];
            return Err(Error::new(
                first.code(),
                format!("every question failed, the first because {first}"),
            ));
        }
        let each = Vec::from_iter(outcomes.iter().map(|outcome| outcome.scores[0]));
        evaluate::summary::failures(job, &self.train, &outcomes);
        Ok(Score {
            mean: mean(&each),
            each,
            failed: failures.len(),
            seconds: Some(started.elapsed().as_secs_f64()),
        })
    }

    /// Runs `read` on the graph that `settings` build.
    pub(super) fn in_graph<T>(
        &self,
        job: &Job,
        settings: &Settings,
        read: impl FnOnce(Scope<'_>) -> Result<T>,
    ) -> Result<T> {
        read(Scope { view: &self.lab.graph(settings, job)?.view, settings, job })
    }

    /// What scoring the hold-out twice may cost, in trials, with room for a graph to be built again.
    pub(super) fn holdout_in_trials(&self) -> f64 {
        if self.held.is_empty() { 0.0 } else { 1.0 + 2.0 * self.held.len() as f64 / self.train.len() as f64 }
    }
}
