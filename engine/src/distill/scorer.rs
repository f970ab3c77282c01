//! LEARN on documents: corrects the shipped weights for one collection and its questions.

use std::collections::BTreeMap;
use std::sync::Arc;

use clewdb_storage::Transaction;
use foldhash::HashMap;

use super::examples::{self, Labels};
use crate::base::stored::{SCORER, SCORER_HASH_ROW, SCORER_ROW};
use crate::base::{parallel, schema};
use crate::embed::Query;
use crate::evaluate::comparison::Difference;
use crate::evaluate::gold::GoldFinder;
use crate::evaluate::metrics::{DEPTH, Metric};
use crate::evaluate::{EvalSpec, Question, Task};
use crate::explore::{self, passages::Search};
use crate::operators::lookup;
use crate::rank::descent::{self, Example, Schedule};
use crate::rank::{Features, Scorer, Weights};
use crate::scope::Scope;
use crate::settings::{Answerer, Embeddings, Policy, Retriever};
use crate::{Output, Result};

/// How many questions' worth of the usual rate a word starts with.
const PRIOR_QUESTIONS: f32 = 4.0;
/// By how much the share of answerable questions that are declined may rise.
const MORE_DECLINED: f64 = 0.02;

/// The fitted weights, and what they change on the held-out questions.
pub(crate) struct Fitted {
    weights: Arc<Weights>,
    trained_on: usize,
    evidence: Difference,
    answered: Difference,
}

pub(crate) fn fit(scope: Scope<'_>, train: &[Question], held: &[Question]) -> Result<Fitted> {
    // It is the built-in ranker that learns, whatever else the database is set to use.
    let mut settings = scope.settings.clone();
    settings.explore.policy = Policy::Builtin;
    settings.answer.retriever = Retriever::Explore;
    settings.answer.answerer = Answerer::Evidence;
    settings.answer.top_k = DEPTH;
    let scope = Scope { settings: &settings, ..scope };

    let mut weights = Weights::clone(Weights::shipped());
    weights.terms = term_weights(&each_search(scope, &weights, train, term_outcomes)?);
    if settings.embedding.embeddings != Embeddings::Off {
        // How far vectors can be trusted differs most between collections, so it is corrected first.
        let of_meaning = each_search(scope, &weights, train, examples::meaning_corrections)?;
        weights.meaning.add(&correction(of_meaning, train.len()));
    }
    let of_words = each_search(scope, &weights, train, examples::word_corrections)?;
    weights.words.add(&correction(of_words, train.len()));
    let of_chains = each_search(scope, &weights, train, examples::chain_corrections)?;
    weights.chain.add(&correction(of_chains, train.len()));
    let weights = Arc::new(weights);

    let spec = EvalSpec { task: Task::Ask, types: None, filter: None };
    let metrics = [Metric::DEFAULT_EVIDENCE, Metric::Answered];
    let before = spec.run(scope, held, &metrics)?;
    let after =
        spec.run(Scope { models: &scope.models.with_weights(weights.clone()), ..scope }, held, &metrics)?;
    let [evidence, answered] = [0, 1].map(|at| {
        let pairs = before.iter().zip(&after).map(|(before, after)| [before.scores[at], after.scores[at]]);
        Difference::of(metrics[at].name(), pairs, settings.run.seed)
    });
    Ok(Fitted { weights, trained_on: train.len(), evidence, answered })
}

/// What `describe` makes of the search for each question.
fn each_search<T: Send>(
    scope: Scope<'_>,
    weights: &Weights,
    questions: &[Question],
    describe: fn(Search<'_>, &Labels<'_>) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    let chunk = lookup::node_kind(scope.view, schema::CHUNK)?;
    let finder = GoldFinder::new(scope.view);
    let described = parallel::map(questions, parallel::cores(), |labelled| {
        scope.job.progress("fitting the scorer", 0, None)?;
        let question = explore::Question::put_to(scope, &labelled.text)?;
        let query = Query::if_possible(scope, question.text, Some(&[chunk]))?;
        let search = Search::new(scope, weights, &question, query.as_ref(), chunk, None)?;
        describe(search, &Labels { view: scope.view, weights, gold: &finder.find(labelled)?.texts })
    })?;
    Ok(described.into_iter().flatten().collect())
}

/// Each stem of a question, and whether a passage with its evidence has it.
fn term_outcomes(search: Search<'_>, labels: &Labels<'_>) -> Result<Vec<(String, bool)>> {
    let mut outcomes = Vec::new();
    for (place, passage) in search.chain.pool.passages.iter().enumerate() {
        if labels.of_passage(&search, place)?.is_empty() {
            continue;
        }
        if outcomes.is_empty() {
            outcomes.extend(passage.terms.searched.iter().map(|term| (term.stem.clone(), false)));
        }
        for term in (passage.own.terms | passage.implied()).iter() {
            outcomes[term].1 = true;
        }
    }
    Ok(outcomes)
}

/// Robertson and Spärck Jones's weight is the idf plus the log-odds that the evidence has the word. So a word that
/// people ask with, and the documents do not answer with, loses weight.
fn term_weights(outcomes: &[(String, bool)]) -> BTreeMap<String, f32> {
    let mut counts = HashMap::<&str, (f32, f32)>::default();
    for (stem, is_held) in outcomes {
        let (asked, held) = counts.entry(stem).or_default();
        *asked += 1.0;
        *held += f32::from(*is_held);
    }
    let usual = (outcomes.iter().filter(|(_, is_held)| *is_held).count() as f32 + 1.0)
        / (outcomes.len() as f32 + 2.0);
    let log_odds = |rate: f32| (rate / (1.0 - rate)).ln();
    counts.retain(|_, (asked, _)| *asked >= 2.0);
    let weight = |(asked, held): (f32, f32)| {
        log_odds((held + PRIOR_QUESTIONS * usual) / (asked + PRIOR_QUESTIONS)) - log_odds(usual)
    };
    counts.into_iter().map(|(stem, count)| (stem.to_owned(), weight(count))).collect()
}

/// The fewer the questions, the less the shipped weights move.
fn correction<F: Features>(examples: Vec<Example>, questions: usize) -> Scorer<F> {
    let decay = 0.01 + 20.0 / questions as f32;
    descent::fit(&[(1.0, examples)], Schedule { steps: 400, hidden_units: false, decay, without: &[] })
}

impl Fitted {
    /// Stores the weights if they gain on the hold-out.
    pub fn store(self, transaction: &mut Transaction) -> Output {
        let Self { weights, trained_on, evidence, answered } = self;
        let gains = evidence.gain.mean > 0.0 && evidence.won > evidence.lost;
        let is_kept = gains && answered.gain.mean >= -MORE_DECLINED;
        if is_kept {
            let json = serde_json::json!(*weights).to_string();
            SCORER.put(transaction, SCORER_HASH_ROW, &format!("{:016x}", clewdb_storage::digest(&json)));
            SCORER.put(transaction, SCORER_ROW, &json);
        }
        let verdict = match (is_kept, gains) {
            (true, _) => "The new weights gain on the held-out questions, and are now in use.",
            (false, true) => {
                "The new weights would decline more questions that have an answer, so nothing was changed."
            }
            (false, false) => {
                "The new weights do not gain on the held-out questions, so nothing was changed."
            }
        };
        Difference::table([evidence, answered])
            .with("trained_on", trained_on)
            .with("kept", is_kept)
            .with("verdict", verdict)
    }
}
