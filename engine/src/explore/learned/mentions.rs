//! The runs of a question that may name a node, and what the two classifiers see of each.
//!
//! The spelling of a feature is the key of its stored weights, and so a part of the disk format.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use clewdb_storage::{Direction, Hop, NodeRef, View, analyzer};

use crate::Result;
use crate::base::schema;
use crate::explore::Question;
use crate::explore::typed::anchors::{self, BY_KEY};
use crate::scope::Scope;
use crate::text::words::Shape;

/// The most mentions of one question, and the most nodes that one of them stands for.
const MAX_MENTIONS: usize = 16;
const NAMESAKES: usize = 32;
/// Below this probability a mention is only a common word that some node bears as its name.
const POSSIBLE: f32 = 0.02;

#[derive(Clone)]
pub(crate) struct Mention {
    pub run: Range<usize>,
    /// The nodes that it may mean, in groups from the closest spelling to the loosest.
    pub groups: Vec<Vec<NodeRef>>,
    sure: f32,
}

impl Mention {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.run.start < other.run.end && other.run.start < self.run.end
    }
}

/// All the mentions of a question, overlapping ones too. Those that look most like a name come first.
pub(crate) fn mentions(scope: Scope<'_>, question: &Question<'_>) -> Result<Vec<Mention>> {
    let view = scope.view;
    let words = &question.words;
    // A document's parts bear its title, and so does the entity that leads to them all.
    let has_chunks = view.node_kind(schema::CHUNK).is_some();
    let is_part = |name| has_chunks && [schema::CHUNK, schema::DOCUMENT, schema::SUMMARY].contains(&name);
    let kinds = Vec::from_iter(view.node_kinds().filter(|(_, name)| !is_part(name)).map(|(kind, _)| kind));
    // A name may start or end with a small word, and the classifier learns which are no topics.
    let tells = |at: usize| words[at].shape == Shape::Capital || !analyzer::is_stop_word(words.word(at));
    let runs = question.all_runs().filter(|run| run.clone().any(tells));
    let mut mentions = Vec::new();
    for (run, nodes) in anchors::names(scope, question, runs, &kinds)? {
        let is_lower = run.clone().all(|at| words[at].shape != Shape::Capital);
        let mut ranked = Vec::new();
        for &(node, sure) in &nodes {
            // Punctuation tells "Them!" from "Them". Lower case tells nothing.
            let name = view.head(node)?.name;
            let spelled = if !is_lower && question.text.contains(name) { name.len() } else { 0 };
            let closeness = (if is_lower { sure.min(BY_KEY) } else { sure }.to_bits(), spelled);
            ranked.push((Reverse(closeness), Reverse(sure.to_bits()), node));
        }
        ranked.sort_unstable();
        let mut seen = BTreeSet::new();
        ranked.retain(|&(.., node)| seen.len() < NAMESAKES && seen.insert(node));
        let groups =
            ranked.chunk_by(|a, b| a.0 == b.0).map(|group| group.iter().map(|&(.., node)| node).collect());
        let sure = nodes.iter().map(|&(_, sure)| sure).fold(0.0, f32::max);
        mentions.push(Mention { run, groups: groups.collect(), sure });
    }
    mentions.sort_by_key(|Mention { run, .. }| {
        (Reverse((question.reads_as_name(run), words.written(run.clone()).len())), run.start)
    });
    mentions.truncate(MAX_MENTIONS);
    Ok(mentions)
}

/// What tells whether `mentions[at]` is a topic, or only words that happen to name a node.
pub(super) fn topic_features(question: &Question<'_>, mentions: &[Mention], at: usize) -> Vec<String> {
    let words = &question.words;
    let mention = &mentions[at];
    let run = &mention.run;
    let rivals = || mentions.iter().filter(|other| other.run != mention.run);
    let is_inside = rivals().any(|other| other.run.start <= run.start && run.end <= other.run.end);
    let place = if is_inside { "inside" } else { "whole" };
    let is_capital = |at: usize| words.get(at).is_some_and(|word| word.shape == Shape::Capital);
    let before = run.start.checked_sub(1);
    let after = run.end;
    vec![
        "topic".to_owned(),
        format!("topic {place}"),
        format!("topic {place} first {}", at == 0),
        format!("topic {place} sure {}", mention.sure),
        format!("topic {place} words {}", run.len().min(4)),
        format!("topic {place} name {}", question.reads_as_name(run)),
        format!("topic {place} small {}", run.clone().all(|at| analyzer::is_stop_word(words.word(at)))),
        format!("topic crossed {}", mentions[..at].iter().any(|other| other.overlaps(mention))),
        format!("topic beside {}", before.is_some_and(|at| at > 0 && is_capital(at)) || is_capital(after)),
        format!("topic is {}", words.key(run.clone())),
        format!("topic opens {}", words.word(run.start)),
        format!("topic closes {}", words.word(run.end - 1)),
        format!("topic follows {}", before.map_or("", |at| words.word(at))),
        format!("topic precedes {}", words.word(after)),
    ]
}

/// The topics, likeliest first: the mentions that are likelier than not and do not overlap, or else the likeliest if
/// that is [`POSSIBLE`].
pub(super) fn topics<'a>(mentions: &'a [Mention], chances: &[f32]) -> Vec<&'a Mention> {
    let mut ranked = Vec::from_iter(mentions.iter().zip(chances));
    ranked.sort_by(|a, b| b.1.total_cmp(a.1));
    let mut topics = Vec::<&Mention>::new();
    for (mention, &chance) in ranked {
        if chance > if topics.is_empty() { POSSIBLE } else { 0.5 }
            && !topics.iter().any(|topic| topic.overlaps(mention))
        {
            topics.push(mention);
        }
    }
    topics
}

/// The feature of one term, or of two in a row.
pub(super) fn word_feature(terms: &str) -> String {
    format!("word {terms}")
}

/// What tells which chain leads on from `mention`: the wording with all `topics` masked, and what kind of node it names.
pub(super) fn chain_features(
    view: &View,
    question: &Question<'_>,
    mention: &Mention,
    topics: &[&Mention],
) -> Result<Vec<String>> {
    let mut features = BTreeSet::from(["chain".to_owned()]);
    let mut last = "^".to_owned();
    for at in 0..question.words.len() {
        let others = topics.iter().copied().filter(|topic| !topic.overlaps(mention));
        let term = match [mention].into_iter().chain(others).find(|topic| topic.run.contains(&at)) {
            Some(topic) if at > topic.run.start => continue,
            Some(topic) => if topic.run == mention.run { "@" } else { "#" }.to_owned(),
            None => analyzer::term(question.words.word(at)),
        };
        let side = if at < mention.run.start { "before" } else { "after" };
        features.extend([
            word_feature(&term),
            word_feature(&format!("{last} {term}")),
            format!("{side} {term}"),
        ]);
        last = term;
    }
    features.insert(word_feature(&format!("{last} $")));
    // In a graph without node types, only its edges say what a node is.
    for &node in &mention.groups[0] {
        features.insert(format!("type {}", view.node_kind_name(view.head(node)?.kind)));
        view.runs(node, Hop::default(), |run, _| {
            let way = if run.direction == Direction::In { "in" } else { "out" };
            features.insert(format!("{way} {}", view.edge_kind_name(run.kind)));
        })?;
    }
    Ok(features.into_iter().collect())
}
