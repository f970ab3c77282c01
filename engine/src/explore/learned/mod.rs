//! The `learned` policy: which chain of typed hops a wording calls for, kept in the database as two small classifiers.
//!
//! One picks the question's topics among its [`mentions`]. The other reads the wording round each topic and picks a
//! [`chain`]. The result is the nodes at which most of those chains end. LEARN finds the chains that [`explain`] known
//! answers, and [`train`]s both on them.

mod chain;
mod classifier;
mod explain;
pub(crate) mod mentions;
mod train;
mod walk;

use clewdb_storage::{NodeRef, analyzer};

use self::classifier::Weights;
use self::mentions::Mention;
pub(crate) use self::train::{Lesson, check, learn};
use self::walk::Leg;
use super::{Effort, Exploration, Pick, Question, map};
use crate::base::schema;
use crate::base::stored::{CHAINS, CHAINS_ROW, HopRow, WEIGHTS};
use crate::operators::Selection;
use crate::scope::Scope;
use crate::text::display::quoted;
use crate::{Error, Result, Value};

/// The least probability at which a chain is followed.
const SURE: f32 = 0.3;

/// Why a question is left to the built-in policy.
type Doubt = &'static str;

pub(super) fn explore(
    scope: Scope<'_>,
    question: &Question<'_>,
    selection: &Selection,
) -> Result<Exploration> {
    let Some(chains) = CHAINS.get(scope.view, CHAINS_ROW)? else {
        let error = Error::invalid("policy = learned needs a policy, and this database has learned none");
        return Err(error.with_help("run LEARN FROM \"questions.jsonl\" first, or use policy = builtin"));
    };
    let doubt = match follow(scope, question, &chains, selection)? {
        Ok(exploration) => return Ok(exploration),
        Err(doubt) => doubt,
    };
    scope
        .job
        .warn_once(format!("the learned policy is unsure, and left a question to the built-in one: {doubt}"));
    let picks = super::builtin(scope, question, selection)?.picks;
    let steps = super::choices(scope.view, &picks)?.into();
    let agent =
        [("agent", 1_usize.into()), ("policy", "builtin".into()), ("unsure", doubt.into()), ("steps", steps)];
    Ok(Exploration { picks, trace: vec![map(agent)].into(), effort: Effort::default() })
}

/// The nodes whose name or id is all of `text`.
pub(crate) fn named(scope: Scope<'_>, text: &str) -> Result<Vec<NodeRef>> {
    let text = Question::new(text);
    let whole =
        mentions::mentions(scope, &text)?.into_iter().find(|mention| mention.run.len() == text.words.len());
    Ok(whole.map(|mut whole| whole.groups.swap_remove(0)).unwrap_or_default())
}

fn chances(
    classes: usize,
    features: &[String],
    weights: impl Fn(&str) -> Result<Option<Weights>>,
) -> Result<Vec<f32>> {
    let weights = features.iter().map(|feature| weights(feature)).collect::<Result<Vec<_>>>()?;
    Ok(classifier::chances(classes, weights.iter().flatten()))
}

fn topics<'a>(
    question: &Question<'_>,
    mentions: &'a [Mention],
    weights: impl Fn(&str) -> Result<Option<Weights>>,
) -> Result<Vec<&'a Mention>> {
    let chance = |at| Ok(chances(2, &mentions::topic_features(question, mentions, at), &weights)?[1]);
    Ok(mentions::topics(mentions, &(0..mentions.len()).map(chance).collect::<Result<Vec<_>>>()?))
}

fn follow(
    scope: Scope<'_>,
    question: &Question<'_>,
    chains: &[Vec<HopRow>],
    selection: &Selection,
) -> Result<Result<Exploration, Doubt>> {
    let view = scope.view;
    let words = &question.words;
    let weights = |feature: &str| Ok(WEIGHTS.get(view, feature)?);
    let mentions = mentions::mentions(scope, question)?;
    let topics = topics(question, &mentions, weights)?;
    if topics.is_empty() {
        return Ok(Err("it names no node"));
    }
    let mut known = 0;
    let mut unknown = Vec::new();
    for at in (0..words.len()).filter(|at| !topics.iter().any(|topic| topic.run.contains(at))) {
        let term = analyzer::term(words.word(at));
        if !analyzer::is_stop_word(words.word(at)) {
            match weights(&mentions::word_feature(&term))? {
                Some(_) => known += 1,
                None => unknown.push(term),
            }
        }
    }
    if unknown.len() >= known.max(1) {
        return Ok(Err("its wording is new"));
    }

    let mut legs = Vec::new();
    let mut doubt = "no chain fits its wording";
    for topic in &topics {
        let features = mentions::chain_features(view, question, topic, &topics)?;
        let mut likely = Vec::from_iter(chains.iter().zip(chances(chains.len() + 1, &features, weights)?));
        likely.retain(|(_, chance)| *chance >= SURE);
        likely.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (hops, chance) in likely {
            doubt = "the chain for its wording leads to no node that is wanted";
            if let Some(leg) = Leg::walk(scope, topic, hops, selection)? {
                legs.push((quoted(words.written(topic.run.clone()), 200), hops, chance, leg));
                break;
            }
        }
    }
    if legs.is_empty() {
        return Ok(Err(doubt));
    }

    let confidence = legs.iter().map(|(_, _, chance, _)| *chance).fold(1.0, f32::min);
    let all = Vec::from_iter(legs.iter().map(|(.., leg)| leg));
    let mut picks = Vec::new();
    let mut steps = Vec::new();
    for node in walk::best_ends(scope, &all, &unknown, selection)? {
        let mut pick = Pick { worth: 1.0, ..Pick::new(node, confidence) };
        for (name, hops, _, leg) in legs.iter().filter(|(.., leg)| leg.reaches(node)) {
            pick.via.extend(leg.route(node));
            pick.named = pick.named.or(hops.is_empty().then(|| name.clone()));
        }
        picks.push(pick);
    }
    complete(scope, question, selection, &mut picks)?;
    for (name, hops, _, leg) in &legs {
        let statements = [format!("SEARCH {name}")].into_iter().chain(hops.iter().map(HopRow::step));
        let step = |(step, rows): (String, usize)| map([("step", step.into()), ("rows", rows.into())]);
        steps.extend(statements.zip(leg.sizes()).map(step));
    }
    steps.extend(super::choices(view, &picks)?);
    let trace: Value =
        vec![map([("agent", 1_usize.into()), ("policy", "learned".into()), ("steps", steps.into())])].into();
    Ok(Ok(Exploration { picks, trace, effort: Effort::default() }))
}

/// Passages answer as a set, of which a chain finds only its end. The built-in policy's picks fill the page.
fn complete(
    scope: Scope<'_>,
    question: &Question<'_>,
    selection: &Selection,
    picks: &mut Vec<Pick>,
) -> Result<()> {
    let Some(&Pick { node, score, .. }) = picks.last() else { return Ok(()) };
    if scope.view.node_kind(schema::CHUNK) == Some(scope.view.head(node)?.kind) {
        let mut more = super::builtin(scope, question, selection)?.picks;
        more.retain(|other| picks.iter().all(|pick| pick.node != other.node));
        picks.extend(more.into_iter().map(|pick| Pick { score: pick.score.min(score), ..pick }));
        picks.truncate(selection.page.end());
    }
    Ok(())
}
