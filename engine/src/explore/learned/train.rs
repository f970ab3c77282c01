//! From lessons to a policy, and the rows that store it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use clewdb_storage::{NodeRef, Transaction, View};

use super::chain::{Chain, spelled};
use super::classifier::{self, Example, Weights};
use super::explain::{Role, RouteFinder};
use super::mentions::{self, Mention};
use crate::base::parallel;
use crate::base::stored::{CHAINS, CHAINS_ROW, HopRow, WEIGHTS};
use crate::explore::Question;
use crate::scope::Scope;
use crate::{Code, Error, Output, Result};

/// The most chains that a policy knows.
const MAX_CHAINS: usize = 256;

/// A question, and what should be found for it.
pub(crate) struct Lesson {
    pub question: String,
    /// For each answer, the nodes that count as it, and its weight.
    pub answers: Vec<(Vec<NodeRef>, f32)>,
    /// Its file and line.
    pub place: String,
}

struct Case<'a> {
    lesson: &'a Lesson,
    question: Question<'a>,
    mentions: Vec<Mention>,
    /// One for each mention.
    roles: Vec<Role>,
}

impl Case<'_> {
    fn topics(&self) -> impl Iterator<Item = (&Mention, &Role)> {
        self.mentions.iter().zip(&self.roles).filter(|(_, role)| role.is_topic)
    }

    /// Its mentions as written and, since people often type names so, in lower case. A further name that `has_chain`
    /// and would do no harm may be a topic or not, and is left out.
    fn topic_examples(&self, scope: Scope<'_>, has_chain: impl Fn(&Role) -> bool) -> Result<Vec<Example>> {
        let text = self.question.text.to_lowercase();
        let lower = Question::new(&text);
        let mut examples = Vec::new();
        let differs = text != self.question.text && lower.words.len() == self.question.words.len();
        let in_lower = if differs { mentions::mentions(scope, &lower)? } else { Vec::new() };
        for (question, mentions) in [(&self.question, &self.mentions), (&lower, &in_lower)] {
            for (at, mention) in mentions.iter().enumerate() {
                let role = self
                    .mentions
                    .iter()
                    .position(|known| known.run == mention.run)
                    .map(|place| &self.roles[place]);
                if let Some(role) = role.filter(|role| role.is_topic || !has_chain(role)) {
                    let features = mentions::topic_features(question, mentions, at);
                    examples.push(Example { features, right: vec![role.is_topic.into()] });
                }
            }
        }
        Ok(examples)
    }
}

/// A policy that is yet to be stored.
pub(crate) struct Learned {
    chains: Vec<Vec<HopRow>>,
    weights: BTreeMap<String, Weights>,
    /// A row for each chain.
    summary: Output,
}

pub(crate) fn learn(scope: Scope<'_>, lessons: &[Lesson]) -> Result<Learned> {
    let view = scope.view;
    let routes_of_graph = RouteFinder::new(scope);
    let done = AtomicU64::new(0);
    let cases = parallel::map(&Vec::from_iter(lessons), parallel::cores(), |&lesson| {
        scope.job.progress("finding chains", done.fetch_add(1, Relaxed), Some(lessons.len() as u64))?;
        let question = Question::new(&lesson.question);
        let mentions = mentions::mentions(scope, &question)?;
        Ok(Case { roles: routes_of_graph.explain(lesson, &mentions)?, lesson, question, mentions })
    })?;
    let (chains, uses): (Vec<_>, Vec<_>) = cover(&cases).into_iter().unzip();
    let known =
        |role: &Role| Vec::from_iter((0..chains.len()).filter(|&at| role.chains.contains(chains[at])));
    let is_explained = |case: &Case| case.topics().any(|(_, role)| !known(role).is_empty());
    let unexplained = Vec::from_iter(cases.iter().filter(|case| !is_explained(case)));
    if let Some(first) = unexplained.first() {
        let fault = format!(
            "for {} of {} questions, from {} on, no chain of up to three hops leads from a name in the question to its answers",
            unexplained.len(),
            cases.len(),
            first.lesson.place
        );
        if chains.is_empty() {
            let help = "check that the questions belong to this graph; nothing was changed";
            return Err(Error::new(Code::BadInput, fault).with_help(help));
        }
        scope.job.warn(format!("{fault}; the built-in policy will take such questions"));
    }

    let mut examples = Vec::new();
    for case in cases.iter().filter(|case| is_explained(case)) {
        examples.extend(case.topic_examples(scope, |role| !known(role).is_empty())?);
    }
    let mut weights = classifier::fit(scope, &examples, &[vec![0], vec![1]])?;

    examples.clear();
    for case @ Case { question, mentions, .. } in &cases {
        let topics = super::topics(question, mentions, |feature| Ok(weights.get(feature).cloned()))?;
        let mut taught = Vec::from_iter(case.topics().map(|(mention, role)| (mention, known(role))));
        taught.retain(|(_, right)| !right.is_empty());
        if taught.is_empty() {
            // The class after the last chain stands for none.
            taught.extend(topics.first().map(|&topic| (topic, vec![chains.len()])));
        }
        for (mention, right) in taught {
            examples.push(Example {
                features: mentions::chain_features(view, question, mention, &topics)?,
                right,
            });
        }
    }
    weights.extend(classifier::fit(scope, &examples, &parts(&chains))?);

    let stored = |chain: &&Chain| Vec::from_iter(chain.iter().map(|&run| HopRow::new(view, run)));
    let chains = Vec::from_iter(chains.iter().map(stored));
    let row = |(hops, (count, example)): (&Vec<_>, (usize, &str))| {
        vec![spelled(hops).into(), count.into(), example.into()]
    };
    let summary = Output::table(["chain", "uses", "example"], chains.iter().zip(uses).map(row).collect())
        .with("questions", cases.len())
        .with("unexplained", unexplained.len());
    Ok(Learned { chains, weights, summary })
}

/// Few chains that serve all topics: again and again the one that serves most of those left. Each comes with how
/// many those were, and with the question that leaves the least doubt of it.
fn cover<'a>(cases: &'a [Case<'_>]) -> Vec<(&'a Chain, (usize, &'a str))> {
    let topics = |case: &'a Case| case.topics().map(|(_, role)| (&role.chains, case.question.text));
    let mut open = Vec::from_iter(cases.iter().flat_map(topics));
    let mut chosen = Vec::new();
    open.sort_by_key(|(chains, _)| chains.len());
    while chosen.len() < MAX_CHAINS {
        let mut uses = BTreeMap::<&Chain, (usize, &str)>::new();
        for &(chains, question) in &open {
            for chain in chains.iter() {
                uses.entry(chain).or_insert((0, question)).0 += 1;
            }
        }
        let Some(best) = uses.into_iter().min_by_key(|(chain, (count, _))| (Reverse(*count), chain.len()))
        else {
            break;
        };
        open.retain(|(chains, _)| !chains.contains(best.0));
        chosen.push(best);
    }
    chosen
}

/// The parts of each chain, and then of the class for none. A rare chain so profits from what is known of its hops.
fn parts(chains: &[&Chain]) -> Vec<Vec<usize>> {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    enum Part<T> {
        Length(usize),
        First(T),
        Last(T),
    }
    let mut numbers = BTreeMap::new();
    let mut classes = Vec::from_iter((0..=chains.len()).map(|at| vec![at]));
    for (chain, class) in chains.iter().zip(&mut classes) {
        for part in [Part::Length(chain.len()), Part::First(chain.first()), Part::Last(chain.last())] {
            let next = chains.len() + 1 + numbers.len();
            class.push(*numbers.entry(part).or_insert(next));
        }
    }
    classes
}

impl Learned {
    /// Replaces the stored policy, and says what was learned.
    pub fn store(self, transaction: &mut Transaction) -> Result<Output> {
        let old = WEIGHTS.scan(transaction.view(), "").collect::<Result<Vec<_>, _>>()?;
        for (feature, _) in old.iter() {
            WEIGHTS.delete(transaction, feature);
        }
        for (feature, weights) in self.weights.iter() {
            WEIGHTS.put(transaction, feature, weights);
        }
        CHAINS.put(transaction, CHAINS_ROW, &self.chains);
        Ok(self.summary)
    }
}

/// The policy's part of `CHECK`.
pub(crate) fn check(view: &View) -> Result<()> {
    let classes = CHAINS.get(view, CHAINS_ROW)?.map_or(0, |chains| chains.len() + 1);
    for row in WEIGHTS.scan(view, "") {
        let (feature, weights) = row?;
        if weights.iter().any(|&(class, weight)| usize::from(class) >= classes || !weight.is_finite()) {
            let message = format!("the learned policy's weights for {feature:?} do not fit its chains");
            return Err(Error::new(Code::Corrupt, message).with_help("LEARN replaces it"));
        }
    }
    Ok(())
}
