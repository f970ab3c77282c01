//! Turns settings into a score: the questions, their split, the space, and the graphs to ask them on.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Instant;

use clewdb_storage::{Store, digest};

use super::fingerprint;
use super::graphs::TrialGraphs;
use super::relevant_settings::{self, StudySubject};
use super::space::{Dimension, Space};
use super::stored_study::{Plan, Score, StudyStore};
use crate::Role;
use crate::evaluate::cost::Sizes;
use crate::evaluate::interval::mean;
use crate::evaluate::metrics::{DEPTH, Metric};
use crate::evaluate::{self, EvalSpec, Outcome, Question};
use crate::extract::Runtime;
use crate::extract::origin;
use crate::models::{Model, Usage};
use crate::scope::Scope;
use crate::settings::{Answerer, Setting, Settings};
use crate::{Error, Properties, Result, rank};

/// The term of a plan whose space was written out.
pub(super) const OVER: &str = "OVER";
/// The term that names the chat models.
pub(super) const MODELS: &str = "the model";

pub(crate) struct Experiment {
    pub spec: EvalSpec,
    pub metric: Metric,
    pub start: Settings,
    pub train: Vec<Question>,
    /// Only [`super::holdout`] asks these.
    pub(super) held: Vec<Question>,
    space: Space,
    is_usual: bool,
    subject: StudySubject,
    graphs: TrialGraphs,
}

impl Experiment {
    /// It has no space yet.
    pub fn new(
        graphs: TrialGraphs,
        start: Settings,
        spec: EvalSpec,
        metric: Metric,
        train: Vec<Question>,
        held: Vec<Question>,
    ) -> Result<Self> {
        let subject = StudySubject::new(graphs.view(), &spec, metric, &train)?;
        Ok(Self { spec, metric, start, train, held, space: Space::new(), is_usual: false, subject, graphs })
    }

    /// Takes the dimensions that were written, each with its place, or else the usual ones. Those stay as they
    /// were when the `study` began, whatever a later release adds to them.
    pub fn search_over(
        &mut self,
        study: &str,
        written: &[(Dimension, Range<usize>)],
        runtime: Runtime<'_>,
    ) -> Result<()> {
        for (dimension, span) in written {
            let added =
                relevant_settings::of_setting(dimension).and_then(|dimension| self.space.try_add(dimension));
            added.map_err(|error| error.at(span.clone()))?;
        }
        for (dimension, span) in written {
            self.subject
                .require(&dimension.name, &self.start, &self.space)
                .map_err(|error| error.at(span.clone()))?;
        }
        self.is_usual = written.is_empty();
        if self.is_usual {
            self.space = match StudyStore::binding_plan(self.graphs.view(), study)? {
                Some(plan) if !plan.terms.contains_key(OVER) => Space(plan.space),
                _ => self.subject.usual_space(
                    &self.start,
                    Model::new(runtime.caller(&self.start), Role::Extraction).is_ok(),
                )?,
            };
        }
        if !self.graphs.is_uniform
            && self
                .space
                .0
                .iter()
                .any(|dimension| Setting::named(&dimension.name).is_ok_and(origin::affects_extraction))
        {
            runtime.job.warn("the documents were extracted under different settings; a trial that rebuilds gives them all the same");
        }
        if !self.metric.needs_ask() {
            self.start.answer.answerer = Answerer::Evidence;
        }
        if let Some(depth) = self.metric.depth() {
            // ASK then retrieves as deep as EXPLORE does.
            self.start.answer.top_k = depth.max(DEPTH);
            // No trial may return more text than the starting settings can.
            if self.start.evaluation.recall_budget == 0 && self.space.domain("chunk_size").is_some() {
                self.start.evaluation.recall_budget = depth.saturating_mul(self.start.extraction.chunk_size);
            }
        }
        Ok(())
    }

    /// Its terms are stored and compared as they are, so their wording is part of the disk format.
    pub fn plan(&self, runtime: Runtime<'_>) -> Result<Plan> {
        let Self { spec, start, space, .. } = self;
        let listed = |questions: &[Question]| {
            let mut checksum = digest(&Vec::from_iter(
                questions.iter().map(|question| (&question.text, &question.gold, &question.answers)),
            ));
            for question in
                questions.iter().filter(|question| !question.evidence.is_empty() || question.grades.is_some())
            {
                checksum = digest(&(checksum, &question.evidence, &question.grades));
            }
            format!("{} (checksum {:08x})", questions.len(), checksum as u32)
        };
        let passing = spec
            .filter
            .as_ref()
            .map(|filter| fingerprint::of_filter(self.graphs.view(), filter, runtime.job));
        let may_call = self.metric == Metric::Correctness || self.subject.may_call_a_model(start, space);
        let mut models = Vec::new();
        for role in [Role::Answers, Role::Extraction, Role::Agents, Role::Judge] {
            if may_call
                && let Some(name) = runtime.models.chat_model_name(role)
                && !models.contains(&name)
            {
                models.push(name);
            }
        }
        let ranker = runtime
            .scope(self.graphs.view(), start)
            .learned_weights_hash()?
            .unwrap_or_else(|| format!("{:08x}", rank::checksum()));
        let learned =
            self.subject.may_use_learned(start, space).then(|| fingerprint::of_policy(self.graphs.view()));
        let terms = [
            ("the task", Some(evaluate::name(spec.task).to_owned())),
            ("the training set", Some(listed(&self.train))),
            ("the hold-out", Some(listed(&self.held))),
            ("the graph", Some(fingerprint::of_graph(self.graphs.view(), runtime.job)?)),
            (MODELS, (!models.is_empty()).then(|| models.join(", "))),
            ("the learned policy", learned.transpose()?.flatten()),
            // The scores of two rankers do not compare.
            ("the ranker", self.subject.uses_ranker().then_some(ranker)),
            ("TYPE", spec.types.as_ref().map(|types| types.join(", "))),
            ("WHERE", passing.transpose()?),
            (OVER, (!self.is_usual).then(|| "written".to_owned())),
            ("recall_budget", Some(start.evaluation.recall_budget.to_string())),
        ];
        let relevant_settings = self.subject.relevant_settings(start, space);
        Ok(Plan {
            metric: Some(self.metric.name()),
            start: relevant_settings
                .map(|setting| (setting.name().to_owned(), (&setting.value(start)).into()))
                .collect(),
            terms: BTreeMap::from_iter(
                terms.into_iter().filter_map(|(name, words)| Some((name.to_owned(), words?))),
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
        for setting in Setting::all().iter().filter(|setting| !self.subject.is_relevant(setting, &whole)) {
            setting.assign(&mut settings, &setting.value(&self.start))?;
        }
        Ok(settings)
    }

    /// One whole trial on the training questions. It fails if all of them do.
    pub fn score(&self, runtime: Runtime<'_>, settings: &Settings) -> Result<Score> {
        let started = Instant::now();
        let outcomes =
            self.in_graph(runtime, settings, |scope| self.spec.run(scope, &self.train, &[self.metric]))?;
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
        evaluate::summary::failures(runtime.job, &self.train, &outcomes);
        Ok(Score {
            mean: mean(&each),
            each,
            failed: failures.len(),
            seconds: Some(started.elapsed().as_secs_f64()),
        })
    }

    /// How many trials `study` lacks, and what they and the hold-out would cost, were they drawn at random.
    pub fn cost(
        &self,
        study: &StudyStore,
        store: &Store,
        trials: usize,
        runtime: Runtime<'_>,
    ) -> Result<(usize, Usage)> {
        let sizes = Sizes::of(self.graphs.view())?;
        let has_model = runtime.models.chat_model_name(Role::Extraction).is_some();
        let lacking = trials.saturating_sub(study.entries(self.graphs.view())?.len());
        let mut built = vec![origin::values(&self.graphs.built)];
        let mut usage = Usage::default();
        for entry in study.ask(store.dry_run().begin()?, lacking, 0)? {
            let settings = self.settings(&study.values(&entry))?;
            if !built.contains(&origin::values(&settings)) {
                built.push(origin::values(&settings));
                usage += sizes.build(&settings, has_model);
            }
            usage += sizes.ask(&settings, self.spec.task, &self.train, &[self.metric]);
        }
        for _ in ["starting", "best"] {
            usage += sizes.ask(&self.start, self.spec.task, &self.held, &[self.metric]);
        }
        Ok((lacking, usage))
    }

    /// Runs `read` on the graph that `settings` build.
    pub(super) fn in_graph<T>(
        &self,
        runtime: Runtime<'_>,
        settings: &Settings,
        read: impl FnOnce(Scope<'_>) -> Result<T>,
    ) -> Result<T> {
        read(runtime.scope(&self.graphs.graph(settings, runtime)?.view, settings))
    }

    /// What scoring the hold-out twice may cost, in trials, with room for a graph to be built again.
    pub(super) fn holdout_in_trials(&self) -> f64 {
        if self.held.is_empty() { 0.0 } else { 1.0 + 2.0 * self.held.len() as f64 / self.train.len() as f64 }
    }
}
