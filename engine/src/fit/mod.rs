//! Fits the weights in `rank/weights.json` on questions with gold evidence. `make weights` runs it.
//!
//! Each scorer is fitted on the candidates that the ones before it produce, through the code that serves questions.

mod report;
pub mod typed;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::base::parallel;
use crate::base::schema;
use crate::distill::examples;
use crate::embed::Query;
use crate::evaluate::evidence::GoldText;
use crate::explore::Question;
use crate::explore::passages::Search;
use crate::operators::lookup;
use crate::rank::decline::{self, DeclineFeatures, NearnessFeatures};
use crate::rank::descent::{self, Example, Schedule};
use crate::rank::passage::Passage;
use crate::rank::{Features, Scorer, Weights};
use crate::scope::Scope;
use crate::settings::{Embeddings, Reranker};
use crate::{Database, Error, Options, Result};

/// How often the chain's scorer is fitted again, on the chains that it has produced.
const CHAIN_ROUNDS: usize = 2;
/// The share of answerable questions that the worst set may have declined.
const WRONGLY_DECLINED: f32 = 0.03;
/// How many questions of other sets each set is asked, as ones that it cannot answer.
const FOREIGN_QUESTIONS: usize = 60;
/// How many questions of a set are asked with models, which are slow and have few weights to fit.
const QUESTIONS_WITH_MODELS: usize = 200;

/// What to fit, and on what.
#[derive(Deserialize)]
pub struct Plan {
    sets: Vec<Set>,
    /// The scorers to fit. The others keep the weights that [`fit`] is given.
    scorers: Vec<String>,
    /// Features to leave out.
    without: Vec<String>,
    reranker_model: String,
}

#[derive(Deserialize)]
struct Set {
    name: String,
    /// Sets of one subject may answer each other's questions.
    subject: String,
    /// By scorer, how much the set counts. One that is not listed is not fitted on it.
    shares: BTreeMap<String, f32>,
    has_vectors: bool,
    /// The questions to fit on, and the questions to report on.
    train: Vec<Labelled>,
    test: Vec<Labelled>,
}

#[derive(Clone, Deserialize)]
struct Labelled {
    database: PathBuf,
    question: String,
    /// Empty if the documents do not hold the answer.
    evidence: Vec<GoldText>,
}

/// The models that a question is asked with.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Words,
    Vectors,
    Reranked,
}

struct Fitter<'a> {
    plan: &'a Plan,
    databases: BTreeMap<&'a PathBuf, Database>,
    weights: Weights,
}

/// Fits the scorers of `plan`, starting from the weights `earlier`. Gives the new weights and a table of their results.
pub fn fit(plan: &Plan, earlier: &str) -> Result<(serde_json::Value, String)> {
    let weights =
        serde_json::from_str(earlier).map_err(|cause| Error::invalid(format!("bad weights: {cause}")))?;
    let mut fitter = Fitter { plan, databases: BTreeMap::new(), weights };
    for labelled in plan.sets.iter().flat_map(|set| set.train.iter().chain(&set.test)) {
        if !fitter.databases.contains_key(&labelled.database) {
            fitter
                .databases
                .insert(&labelled.database, Options::new().read_only(true).open(&labelled.database)?);
        }
    }
    for scorer in &plan.scorers {
        fitter.fit(scorer)?;
    }
    Ok((serde_json::json!(fitter.weights), fitter.report()?))
}

impl Set {
    fn train(&self, mode: Mode) -> &[Labelled] {
        let most = if mode == Mode::Words { usize::MAX } else { QUESTIONS_WITH_MODELS };
        &self.train[..self.train.len().min(most)]
    }

    fn modes(&self) -> &'static [Mode] {
        if self.has_vectors { &[Mode::Words, Mode::Vectors] } else { &[Mode::Words] }
    }
}

impl Fitter<'_> {
    fn fit(&mut self, scorer: &str) -> Result<()> {
        let without = &self.plan.without;
        let network = Schedule { steps: 4000, hidden_units: true, decay: 0.003, without };
        let linear = Schedule { steps: 1500, hidden_units: false, decay: 0.01, without };
        match scorer {
            "words" => {
                self.weights.words =
                    descent::fit(&self.collect(scorer, Mode::Words, examples::words)?, linear);
            }
            "meaning" => {
                let examples = self.collect(scorer, Mode::Vectors, examples::meaning)?;
                self.weights.meaning = descent::fit(&examples, linear);
            }
            "sentence_vectors" => {
                self.weights.sentence_vectors = Default::default();
                let examples = self.collect("meaning", Mode::Vectors, examples::sentence_vectors)?;
                self.weights.sentence_vectors = descent::fit(&examples, linear);
            }
            "reranker" => {
                self.weights.reranker = Default::default();
                let examples = self.collect(scorer, Mode::Reranked, examples::reranker)?;
                self.weights.reranker = descent::fit(&examples, linear);
            }
            "chain" => {
                self.weights.chain = Default::default();
                for _ in 0..CHAIN_ROUNDS {
                    let examples = self.collect(scorer, Mode::Words, examples::chain)?;
                    self.weights.chain = descent::fit(&examples, Schedule { steps: 8000, ..network });
                }
            }
            "cite" => {
                let examples = self.collect(scorer, Mode::Words, examples::cite)?;
                self.weights.cite = descent::fit(&examples, network);
            }
            "decline" => {
                self.weights.decline =
                    self.fit_decline(Mode::Words, network, |_, best| DeclineFeatures::new(best))?;
            }
            "decline_with_vectors" => {
                self.weights.decline_with_vectors =
                    self.fit_decline(Mode::Vectors, linear, NearnessFeatures::new)?;
            }
            _ => return Err(Error::invalid(format!("there is no scorer {scorer:?}"))),
        }
        Ok(())
    }

    /// The sets that `scorer` is fitted on in this `mode`, with their shares.
    fn sets(&self, scorer: &str, mode: Mode) -> Vec<(&Set, f32)> {
        let mut sets = Vec::new();
        for set in &self.plan.sets {
            if (set.has_vectors || mode != Mode::Vectors)
                && let Some(&share) = set.shares.get(scorer)
            {
                sets.push((set, share));
            }
        }
        sets
    }

    fn collect(
        &self,
        scorer: &str,
        mode: Mode,
        make: fn(Search<'_>, &examples::Labels<'_>) -> Result<Vec<Example>>,
    ) -> Result<Vec<(f32, Vec<Example>)>> {
        let mut all = Vec::new();
        for (set, share) in self.sets(scorer, mode) {
            let examples = self.ask(set, set.train(mode), mode, |scope, _, search, labelled| {
                make(
                    search,
                    &examples::Labels { view: scope.view, weights: &self.weights, gold: &labelled.evidence },
                )
            })?;
            all.push((share, examples.into_iter().flatten().collect()));
        }
        Ok(all)
    }

    /// Few sets have questions that they cannot answer, so each is also asked those of other subjects.
    fn fit_decline<F: Features + Send>(
        &self,
        mode: Mode,
        schedule: Schedule<'_>,
        describe: fn(&Weights, &[&Passage]) -> Option<F>,
    ) -> Result<Scorer<F>> {
        let mut examples = Vec::new();
        let mut answerable = Vec::new();
        for (set, share) in self.sets("decline", mode) {
            let features = |questions: &[Labelled]| -> Result<Vec<_>> {
                let all = self.ask(set, questions, mode, |_, _, mut search, _| {
                    for _ in 0..decline::PASSAGES {
                        search.advance()?;
                    }
                    Ok(describe(&self.weights, &search.chosen()))
                })?;
                Ok(all.into_iter().flatten().collect())
            };
            let (unanswerable, with_answer): (Vec<_>, Vec<_>) =
                set.train(mode).iter().cloned().partition(|question| question.evidence.is_empty());
            let with_answer = features(&with_answer)?;
            let unanswerable = features(&unanswerable)?;
            let labelled =
                |all: &[F], truth| Vec::from_iter(all.iter().map(|row| Example::yes_or_no(row, truth)));
            examples.push((share, labelled(&with_answer, false)));
            examples
                .push((share * (unanswerable.len() as f32 / 40.0).min(1.0), labelled(&unanswerable, true)));
            examples.push((share * 0.3, labelled(&features(&self.foreign_questions(set))?, true)));
            answerable.push(with_answer);
        }
        let mut scorer = descent::fit(&examples, schedule);
        let mut threshold = f32::MIN;
        for with_answer in answerable.iter().filter(|with_answer| !with_answer.is_empty()) {
            let mut scores: Vec<_> = with_answer.iter().map(|features| scorer.score(features)).collect();
            scores.sort_by(|a, b| b.total_cmp(a));
            threshold = threshold.max(scores[(WRONGLY_DECLINED * scores.len() as f32) as usize] + 0.01);
        }
        scorer.shift(if answerable.is_empty() { 0.0 } else { -threshold });
        Ok(scorer)
    }

    fn foreign_questions(&self, set: &Set) -> Vec<Labelled> {
        let others = self
            .plan
            .sets
            .iter()
            .filter(|other| other.subject != set.subject && other.shares.contains_key("decline"));
        let others: Vec<_> = others.collect();
        let mut random = fastrand::Rng::with_seed(0);
        let mut draw = || {
            let other = random.choice(&others)?;
            let question = random.choice(&other.train)?.question.clone();
            Some(Labelled {
                database: random.choice(&set.train)?.database.clone(),
                question,
                evidence: Vec::new(),
            })
        };
        (0..FOREIGN_QUESTIONS).filter_map(|_| draw()).collect()
    }

    /// Starts a search for each question under today's weights, and hands it to `each`.
    fn ask<T: Send>(
        &self,
        set: &Set,
        questions: &[Labelled],
        mode: Mode,
        each: impl Fn(Scope<'_>, &Question<'_>, Search<'_>, &Labelled) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        parallel::map(questions, parallel::cores(), |labelled| {
            let run = |scope: Scope<'_>| {
                let mut settings = scope.settings.clone();
                settings.explore.reranker_model.clone_from(&self.plan.reranker_model);
                if mode == Mode::Words || !set.has_vectors {
                    settings.embedding.embeddings = Embeddings::Off;
                }
                if mode == Mode::Reranked {
                    settings.explore.reranker = Reranker::Local;
                }
                let scope = Scope { settings: &settings, ..scope };
                let question = Question::put_to(scope, &labelled.question)?;
                let chunk = lookup::node_kind(scope.view, schema::CHUNK)?;
                let query = Query::if_possible(scope, question.text, Some(&[chunk]))?;
                let search = Search::new(scope, &self.weights, &question, query.as_ref(), chunk, None)?;
                each(scope, &question, search, labelled)
            };
            Ok(self.databases[&labelled.database].execute(&[], |execution| execution.read(run))?.0)
        })
    }
}
