//! The nodes that words of a question may mean: by name, id, alias or the value of a property, whole or in part.

use std::collections::BTreeMap;
use std::ops::Range;

use clewdb_storage::{NodeKind, NodeRef, PropertyValue, analyzer};

use super::anchors::{self, BY_KEY, BY_STEMS};
use super::context::Context;
use super::cues::SURE;
use super::holders::common;
use super::measures::is_time;
use super::phrasing::is_capital;
use super::vocabulary::stem;
use crate::Result;
use crate::explore::Question;
use crate::rank::typed::NameFeatures;
use crate::text::words::{Gap, Shape, Words};

/// How many mentions are kept, for each route of `explore_beam`.
const MENTIONS_PER_BEAM: usize = 3;
/// Words that more nodes of a type hold than this name none of them in part or as an alias. They still rank them.
const MAX_HOLDERS: usize = 60;
/// The same for words that only stand somewhere in a text.
const MAX_IN_TEXT: usize = 3;
/// The most words of an alias or a part of a name.
const MAX_WORDS: usize = 8;
/// Of the nodes that words name in part, those are kept whose share is at least this much of the best.
const NEAR_BEST: f32 = 0.6;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Match {
    Name,
    OtherCase,
    Stems,
    /// One item of a list in the text, as in "Also called: A, B", or a name in the setting `aliases`.
    Alias,
    Value(PropertyValue),
    Part,
    Text,
}

#[derive(Clone)]
pub(super) struct Mention {
    pub run: Range<usize>,
    pub kind: NodeKind,
    /// Ascending.
    pub nodes: Vec<NodeRef>,
    pub by: Match,
    /// The terms next to it that its nodes hold: "helicase" in "the WRN helicase".
    pub context: Vec<usize>,
    /// The words that name a property of its first node, each with that property.
    pub properties: Vec<(usize, String)>,
    /// Whether that node has a year or a date, which may answer a "when".
    pub is_dated: bool,
    #[cfg_attr(not(feature = "fit"), expect(dead_code, reason = "only fitting reads them"))]
    pub features: NameFeatures,
    pub score: f32,
}

impl Match {
    fn is_partial(&self) -> bool {
        matches!(self, Self::Part | Self::Text)
    }
}

impl Mention {
    pub fn is_partial(&self) -> bool {
        self.by.is_partial()
    }

    pub fn overlaps(&self, run: &Range<usize>) -> bool {
        self.run.start < run.end && run.start < self.run.end
    }
}

/// By the start and end of a run, each node with the share of its name that the run spells.
type Found = BTreeMap<(usize, usize, NodeKind, Match), Vec<(NodeRef, f32)>>;

/// The likeliest mentions, best first. They may overlap.
pub(super) fn find(context: &Context<'_>) -> Result<Vec<Mention>> {
    let mut found = Found::new();
    add_names(context, &mut found)?;
    let words = &context.question.words;
    for start in (0..words.len()).filter(|&at| context.phrasing.is_content[at]) {
        context.scope.job.check()?;
        for kind in context.schema.kinds() {
            add_partial(context, start, kind, &mut found)?;
        }
    }
    add_alternatives(words, &mut found);
    let whole = Vec::from_iter(found.keys().filter(|key| !key.3.is_partial()).map(|key| key.0..key.1));
    let mut mentions = Vec::new();
    for ((start, end, kind, by), shares) in found {
        let is_compared = context.conditions.iter().any(|condition| condition.owns(&(start..end)));
        if !is_compared {
            mentions.push(describe(context, start..end, kind, by, shares, &whole)?);
        }
    }
    mentions.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut kept = Vec::<Mention>::new();
    for mut mention in mentions {
        let is_repeat = kept.iter().any(|other| other.run == mention.run && other.nodes == mention.nodes);
        if !is_repeat && kept.len() < MENTIONS_PER_BEAM * context.scope.settings.explore.explore_beam.max(3) {
            note_properties(context, &mut mention)?;
            kept.push(mention);
        }
    }
    Ok(kept)
}

fn note_properties(context: &Context<'_>, mention: &mut Mention) -> Result<()> {
    let words = &context.question.words;
    let is_free = |&word: &usize| {
        context.phrasing.is_content[word]
            && !mention.run.contains(&word)
            && context.cue_at(word).is_none_or(|cue| cue.best_fit() < SURE)
    };
    let free = Vec::from_iter((0..words.len()).filter(is_free).map(|word| (word, stem(words.word(word)))));
    for (name, value) in context.scope.view.node_properties(mention.nodes[0])? {
        mention.is_dated |= is_time(&value);
        let terms = context.vocabulary.terms(&name);
        let naming = free.iter().filter(|(_, stem)| terms.fit_abbreviated(stem) >= SURE);
        mention.properties.extend(naming.map(|&(word, _)| (word, name.clone())));
    }
    Ok(())
}

fn add_names(context: &Context<'_>, found: &mut Found) -> Result<()> {
    let Context { scope, question, phrasing, .. } = context;
    let words = &question.words;
    let kinds = context.schema.kinds();
    let tells = |at: usize| phrasing.is_content[at] || is_capital(words, at);
    let runs = || question.runs().filter(|run| run.clone().any(tells) || run.len() > 1);
    let mut add = |run: &Range<usize>, node: NodeRef, by: Match| -> Result<()> {
        found.entry((run.start, run.end, scope.view.head(node)?.kind, by)).or_default().push((node, 1.0));
        Ok(())
    };
    for (run, nodes) in anchors::names(*scope, question, runs(), &kinds)? {
        let is_lower = run.clone().all(|at| !is_capital(words, at));
        for (node, sure) in nodes {
            let by = match sure {
                BY_STEMS => Match::Stems,
                BY_KEY if !is_lower => Match::OtherCase,
                _ => Match::Name,
            };
            add(&run, node, by)?;
        }
    }
    for (alias, meant) in &scope.settings.extraction.aliases {
        for (said, other) in [(alias, meant), (meant, alias)] {
            let key = Words::new(said).into_key();
            let Some(run) = runs().find(|run| words.key(run.clone()) == key) else { continue };
            let other = Question::new(other);
            let whole = other.all_runs().filter(|run| run.len() == other.words.len());
            for (node, _) in anchors::names(*scope, &other, whole, &kinds)?.into_values().flatten() {
                add(&run, node, Match::Alias)?;
            }
        }
    }
    Ok(())
}

/// Adds what the runs from `start` mean among the nodes of one type that hold all their words.
fn add_partial(context: &Context<'_>, start: usize, kind: NodeKind, found: &mut Found) -> Result<()> {
    let Context { question, holders, phrasing, .. } = context;
    let words = &question.words;
    for end in start + 1..=words.len().min(start + MAX_WORDS) {
        if end > start + 1 && words.gap(end - 1) == Gap::Sentence {
            break;
        }
        let mut terms = context.terms_in(start..end);
        terms.sort_by_key(|&term| holders.nodes(term, kind).len());
        let Some((&rarest, others)) = terms.split_first().filter(|_| phrasing.is_content[end - 1]) else {
            continue;
        };
        let names_type = |at: usize| context.cue_at(at).is_some_and(|cue| cue.node_fit(kind) == 1.0);
        if (start..end).all(|at| !phrasing.is_content[at] || names_type(at)) {
            continue;
        }
        let mut nodes = holders.nodes(rarest, kind).to_vec();
        for &term in others {
            nodes = common(&nodes, holders.nodes(term, kind));
        }
        if nodes.is_empty() {
            break;
        }
        let mut add = |by: Match, node: NodeRef, share: f32| {
            found.entry((start, end, kind, by)).or_default().push((node, share));
        };
        let written = words.written(start..end);
        let stems = Vec::from_iter(terms.iter().map(|&term| question.terms[term].stem.as_str()));
        let is_rare = nodes.len() <= MAX_HOLDERS;
        let mut valued = Vec::new();
        for one in holders.values[rarest].iter().filter(|one| one.kind == kind) {
            let text = &one.value.value;
            let is_near = is_rare && nodes.binary_search(&one.nodes[0]).is_ok();
            let share = if is_near || text.len() <= written.len() + 2 { share_of(text, &stems) } else { 0.0 };
            if share == 1.0 || (share > 0.0 && is_rare) {
                let by = if share == 1.0 { Match::Value(one.value.clone()) } else { Match::Part };
                one.nodes.iter().for_each(|&node| add(by.clone(), node, share));
                valued.extend(&one.nodes);
            }
        }
        if !is_rare || (end == start + 1 && words[start].shape == Shape::Number) {
            continue;
        }
        for &node in nodes.iter().filter(|node| !valued.contains(node)) {
            let name = context.scope.view.head(node)?.name;
            let share = share_of(name, &stems);
            if share > 0.0 && Words::new(name).into_key() == words.key(start..end) {
                continue;
            }
            if is_list_item(&context.scope.view.node(node)?.text, written) {
                add(Match::Alias, node, 1.0);
            } else if share > 0.0 {
                add(Match::Part, node, share);
            } else if nodes.len() <= MAX_IN_TEXT {
                add(Match::Text, node, 1.0);
            }
        }
    }
    Ok(())
}

/// The share of a name's terms that `stems` are; zero unless it has them all.
fn share_of(name: &str, stems: &[&str]) -> f32 {
    // Stemming is slow, and it leaves the first two letters of most words.
    let lower = name.to_ascii_lowercase();
    if name.is_ascii() && !stems.iter().all(|stem| lower.contains(stem.get(..2).unwrap_or_default())) {
        return 0.0;
    }
    let own = analyzer::query_terms(name);
    let has_all = stems.iter().all(|stem| own.iter().any(|term| term == stem));
    if has_all { stems.len() as f32 / own.len() as f32 } else { 0.0 }
}

/// Whether `phrase`, or its singular, stands in `text` with punctuation on both sides.
fn is_list_item(text: &str, phrase: &str) -> bool {
    let plain = |text: &str| text.trim().trim_end_matches(['s', '.']).to_lowercase().replace('-', " ");
    let phrase = plain(phrase);
    let mut items = text.split([';', ',', ':', '(', ')', '|', '\n']).flat_map(|item| item.split(". "));
    items.any(|item| item.len() <= phrase.len() + 4 && plain(item) == phrase)
}

/// Adds "A or B" as one mention of the nodes of both.
fn add_alternatives(words: &Words<'_>, found: &mut Found) {
    let mut either = Vec::new();
    let is_whole = |by: &Match| matches!(by, Match::Name | Match::Alias | Match::Value(_));
    for ((start, end, kind, by), first) in found.iter().filter(|(key, _)| words.word(key.1) == "or") {
        for ((_, last, other_kind, other_by), second) in found.iter().filter(|(key, _)| key.0 == end + 1) {
            if kind == other_kind && is_whole(by) && is_whole(other_by) {
                either.push(((*start, *last, *kind, Match::Name), [&first[..], second].concat()));
            }
        }
    }
    for (key, nodes) in either {
        found.entry(key).or_default().extend(nodes);
    }
}

fn describe(
    context: &Context<'_>,
    run: Range<usize>,
    kind: NodeKind,
    by: Match,
    shares: Vec<(NodeRef, f32)>,
    whole: &[Range<usize>],
) -> Result<Mention> {
    let Context { question, holders, phrasing, .. } = context;
    let words = &question.words;
    let best_share = shares.iter().map(|&(_, share)| share).fold(0.0, f32::max);
    let near_best = shares.iter().filter(|&&(_, share)| share >= NEAR_BEST * best_share);
    let mut nodes = Vec::from_iter(near_best.map(|&(node, _)| node));
    nodes.sort_unstable();
    nodes.dedup();

    let terms = context.terms_in(run.clone());
    let count = |test: &dyn Fn(usize) -> bool| run.clone().filter(|&at| test(at)).count().min(4) as f32;
    let capitals = count(&|at| is_capital(words, at));
    let content = count(&|at| phrasing.is_content[at]);
    let is_plain = run.clone().all(|at| words[at].shape == Shape::Lower);
    let stored = match &by {
        Match::Value(value) => &value.value,
        _ => context.scope.view.head(nodes[0])?.name,
    };
    let is_value = matches!(by, Match::Value(_));
    let is_code = run.len() == 1 && stored.len() <= 4 && stored.bytes().all(|byte| byte.is_ascii_uppercase());
    let joins_capitals = |at: usize| {
        at > 0 && is_capital(words, at - 1) && is_capital(words, at) && words.gap(at) == Gap::Space
    };
    let beside = [run.start.saturating_sub(1)..run.start, run.end..words.len().min(run.end + 1)];
    let beside = beside.into_iter().filter(|word| context.cue_at(word.start).is_none());
    let mut near_terms = Vec::from_iter(beside.flat_map(|word| context.terms_in(word)));
    near_terms.retain(|&term| !by.is_partial() && nodes.iter().all(|&node| holders.holds(term, kind, node)));
    let rarities = Vec::from_iter(terms.iter().map(|&term| holders.rarities[term]));
    let features = NameFeatures {
        name: 1.0,
        rarity: rarities.iter().sum::<f32>().min(2.5),
        rarest: rarities.iter().copied().fold(0.0, f32::max),
        words: content,
        capitals,
        unmarked: f32::from(phrasing.is_cased && is_plain),
        one_plain_word: f32::from(is_plain && content <= 1.0),
        other_case: f32::from(by == Match::OtherCase),
        proper: f32::from(stored.contains(char::is_uppercase)),
        code_in_lower_case: f32::from(is_code && is_plain),
        number: f32::from(run.len() == 1 && words[run.start].shape == Shape::Number),
        by_stems: f32::from(
            by == Match::Stems || (is_value && Words::new(stored).into_key() != words.key(run.clone())),
        ),
        by_alias: f32::from(by == Match::Alias),
        by_value: f32::from(is_value),
        by_part: f32::from(by == Match::Part),
        by_text: f32::from(by == Match::Text),
        unsaid: 1.0 - best_share,
        nodes: (nodes.len() as f32).ln().min(3.0),
        inside_longer: f32::from(
            whole.iter().any(|other| other.start <= run.start && run.end <= other.end && *other != run),
        ),
        whole_elsewhere: f32::from(by.is_partial() && whole.contains(&run)),
        splits_capitals: f32::from(joins_capitals(run.start) || joins_capitals(run.end)),
        cue_words: count(&|at| {
            !is_capital(words, at) && context.cue_at(at).is_some_and(|cue| cue.best_fit() >= SURE)
        }),
        ends_head: f32::from(run.end == phrasing.head.end && run.start >= phrasing.head.start && is_plain),
        context: holders.rarity_of(near_terms.iter().copied()),
    };
    let score = context.weights.name.score(&features);
    Ok(Mention {
        run,
        kind,
        nodes,
        by,
        context: near_terms,
        properties: Vec::new(),
        is_dated: false,
        features,
        score,
    })
}
