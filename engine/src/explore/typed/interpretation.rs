//! One way to read a question: the nodes that some routes all reach, and the features that say how likely it is.

use std::rc::Rc;

use clewdb_storage::{Direction, NodeKind, NodeRef, analyzer};

use super::conditions::Test;
use super::context::Context;
use super::cues::{Cue, SURE};
use super::holders::sample;
use super::measures::{Bound, number_of};
use super::mentions::Mention;
use super::phrasing::only_names;
use super::routes::{Route, Use, credit};
use super::vocabulary::Voice;
use crate::Result;
use crate::rank::typed::InterpretationFeatures;

/// How many answers are looked at to tell what their names are like.
const SAMPLE: usize = 4;

#[derive(Clone)]
pub(super) struct Interpretation<'a> {
    /// Without any, the nodes are those that a search finds, or all of their type.
    pub routes: Vec<&'a Route<'a>>,
    /// The routes whose nodes are left out.
    pub negated: Vec<&'a Route<'a>>,
    pub is_search: bool,
    pub kind: NodeKind,
    /// Ascending.
    pub nodes: Rc<[NodeRef]>,
    pub bounds: Vec<Bound>,
    /// For a superlative, how good each node is by it.
    pub merits: Option<Rc<[f64]>>,
    /// The terms that nothing else accounts for, which rank the nodes.
    pub open_terms: Vec<usize>,
    pub features: InterpretationFeatures,
    pub score: f32,
}

impl<'a> Interpretation<'a> {
    /// One that is not yet scored.
    pub fn new(routes: Vec<&'a Route<'a>>, kind: NodeKind, nodes: Rc<[NodeRef]>) -> Self {
        Self {
            routes,
            negated: Vec::new(),
            is_search: false,
            kind,
            nodes,
            bounds: Vec::new(),
            merits: None,
            open_terms: Vec::new(),
            features: InterpretationFeatures::default(),
            score: 0.0,
        }
    }

    pub fn all_routes(&self) -> impl Iterator<Item = &'a Route<'a>> {
        self.routes.iter().chain(&self.negated).copied()
    }

    /// The mention whose own nodes are the answer, if it goes nowhere from them.
    pub fn named_answer(&self) -> Option<&'a Mention> {
        match self.routes[..] {
            [route] if route.layers.is_empty() => Some(route.mention),
            _ => None,
        }
    }

    /// Whether a word is part of one of its names.
    pub fn names(&self, word: usize) -> bool {
        self.all_routes().any(|route| route.mention.run.contains(&word))
    }

    /// Whether a word is part of one of its names or conditions.
    fn takes(&self, context: &Context<'_>, word: usize) -> bool {
        let in_bound = |bound: &Bound| {
            context.conditions[bound.condition].run.contains(&word) || bound.subject == Some(word)
        };
        self.names(word) || self.bounds.iter().any(in_bound)
    }

    pub fn scored(mut self, context: &Context<'_>) -> Result<Self> {
        let mut features = InterpretationFeatures::default();
        let asked = context.asked(|word| self.takes(context, word));
        let mut uses = Vec::from_iter(self.all_routes().flat_map(|route| route.uses.iter().copied()));
        if let Some(cue) = asked.filter(|cue| cue.node_fit(self.kind) > 0.0) {
            uses.push(Use { word: cue.word, fit: cue.node_fit(self.kind), is_node: true });
        }
        if let Some(named) = self.named_answer() {
            uses.extend(named.properties.iter().map(|&(word, _)| Use { word, fit: 1.0, is_node: true }));
        }
        uses.retain(|used| !self.takes(context, used.word));
        credit(&uses, &mut features);
        self.open_terms = self.open_terms(context, &uses);
        self.describe_asked(context, asked, &uses, &mut features);
        self.describe_answers(context, &mut features)?;
        self.describe_routes(context, &mut features);
        self.describe_text(context, &mut features)?;
        for bound in &self.bounds {
            let is_bare = matches!(bound.test, Test::Equal(_));
            *(if is_bare { &mut features.equalities } else { &mut features.conditions }) += bound.fit;
        }
        let of_routes: f32 = self.all_routes().map(|route| route.score).sum();
        self.score = of_routes + context.weights.interpretation.score(&features);
        self.features = features;
        Ok(self)
    }

    fn open_terms(&self, context: &Context<'_>, uses: &[Use]) -> Vec<usize> {
        let mut is_open = context.phrasing.is_content_term.clone();
        let mut close = |run| context.terms_in(run).into_iter().for_each(|term| is_open[term] = false);
        self.all_routes().for_each(|route| close(route.mention.run.clone()));
        uses.iter().filter(|used| used.fit >= SURE).for_each(|used| close(used.word..used.word + 1));
        for bound in &self.bounds {
            close(context.conditions[bound.condition].run.clone());
            bound.subject.into_iter().for_each(|word| close(word..word + 1));
        }
        for route in self.all_routes() {
            route.mention.context.iter().for_each(|&term| is_open[term] = false);
        }
        (0..is_open.len()).filter(|&term| is_open[term]).collect()
    }

    /// How the answers fit the words that say what is asked for.
    fn describe_asked(
        &self,
        context: &Context<'_>,
        asked: Option<&Cue>,
        uses: &[Use],
        features: &mut InterpretationFeatures,
    ) {
        let Context { phrasing, schema, holders, .. } = context;
        let lasts = Vec::from_iter(self.routes.iter().filter_map(|route| route.last()));
        let is_inward = !lasts.is_empty() && lasts.iter().all(|run| run.direction == Direction::In);
        features.who_inward = f32::from(phrasing.asks_who && is_inward);
        let sureness = asked.map_or(0.0, |cue| (cue.best_fit() / SURE).min(1.0));
        if let Some(cue) = asked {
            features.asked_type = cue.node_fit(self.kind);
            for run in lasts.iter().filter(|run| cue.edge_fit(run.kind) > 0.0) {
                features.asked_edge = cue.edge_fit(run.kind);
                let names_target = matches!(schema.edge_types[&run.kind].voice, Voice::Noun | Voice::Passive);
                let agrees = names_target == (run.direction == Direction::Out);
                features.asked_end = if agrees { sureness } else { -sureness };
            }
            let is_used = uses.iter().any(|used| used.word == cue.word);
            features.asked_midway =
                sureness * f32::from(is_used && features.asked_type + features.asked_edge == 0.0);
            features.asked_other = sureness * f32::from(features.asked_type + features.asked_edge == 0.0);
        }
        let is_named =
            context.cues.iter().any(|cue| cue.node_fit(self.kind) >= SURE && !self.names(cue.word));
        if !is_named && self.routes.iter().all(|route| !route.layers.is_empty()) {
            features.type_share =
                (schema.sizes[&self.kind] as f32 / schema.sizes.values().sum::<u64>() as f32).ln();
        }
        let Some(noun) = phrasing.head.clone().rfind(|&word| !self.takes(context, word)) else { return };
        let unknown = if phrasing.asks_who { 0.0 } else { 1.0 - sureness };
        let names_type = |used: &Use| {
            used.is_node
                && used.fit >= SURE
                && context.cue_at(used.word).is_some_and(|cue| cue.node_fit(self.kind) > 0.0)
        };
        features.unknown_head_named_type = unknown * f32::from(uses.iter().any(names_type));
        features.unknown_head_inward = unknown * f32::from(is_inward);
        if let Some(&term) = context.terms_in(noun..noun + 1).first().filter(|_| schema.sizes.len() > 1) {
            let share = |kind: NodeKind| holders.nodes(term, kind).len() as f32 / schema.sizes[&kind] as f32;
            let highest = schema.sizes.keys().map(|&kind| share(kind)).fold(0.002, f32::max);
            features.head_in_type = unknown * (share(self.kind) / highest).sqrt();
        }
    }

    fn describe_answers(&self, context: &Context<'_>, features: &mut InterpretationFeatures) -> Result<()> {
        let Context { phrasing, scope, .. } = context;
        if !self.routes.is_empty() {
            features.size = (self.nodes.len().max(1) as f32).ln();
            features.plural_size = f32::from(phrasing.asks_several) * features.size.min(2.0);
        }
        if phrasing.asks_when && self.named_answer().is_some_and(|named| named.is_dated) {
            // It is asked for as surely as if the question said "year".
            features.node_cues += 1.0;
            features.when_number = 1.0;
            return Ok(());
        }
        let sampled = Vec::from_iter(sample(&self.nodes, SAMPLE));
        for &node in &sampled {
            let share = 1.0 / sampled.len() as f32;
            let name = scope.view.head(node)?.name;
            let is_proper = |word: &str| word.starts_with(char::is_uppercase) && word != "The";
            if phrasing.asks_who
                && (2..=3).contains(&name.split(' ').count())
                && name.split(' ').all(is_proper)
            {
                features.who_proper += share;
            }
            // Where the type says what the nodes are, a number is only an id.
            if number_of(scope.view, node)?.is_some()
                && (phrasing.asks_number || context.schema.sizes.len() == 1)
            {
                *(if phrasing.asks_number {
                    &mut features.when_number
                } else {
                    &mut features.unasked_number
                }) += share;
            }
        }
        Ok(())
    }

    fn describe_routes(&self, context: &Context<'_>, features: &mut InterpretationFeatures) {
        let Context { phrasing, question, .. } = context;
        let open_words = self.open_terms.len().min(4) as f32;
        let later_hops = |route: &&Route<'_>| route.layers.len().saturating_sub(1) as f32;
        features.negated = self.negated.len() as f32;
        features.open_words_hops =
            open_words.min(2.0) * self.routes.iter().map(later_hops).fold(0.0, f32::max);
        let has_type = |route: &&Route<'_>| route.mention.kind == self.kind && !route.layers.is_empty();
        features.same_type = f32::from(context.schema.sizes.len() > 1 && self.routes.iter().any(has_type));
        let has_returning = phrasing.returning.iter().any(|&word| !self.names(word));
        let returns = self.routes.iter().any(|route| route.features.back_asked > 0.0);
        features.others_without_return = f32::from(has_returning && !returns && self.routes.len() < 2);
        match self.routes[..] {
            [] if self.is_search => {}
            [] => (features.whole_type, features.whole_type_open_words) = (1.0, open_words),
            [route] if route.layers.is_empty() => {
                features.only_named =
                    f32::from(self.open_terms.is_empty() && only_names(&question.words, &route.mention.run));
                features.named_with_open_words = open_words;
            }
            [_] => {}
            _ => features.joined_hops = self.routes.iter().map(later_hops).sum(),
        }
        if self.routes.len() < 2 {
            return;
        }
        for (at, route) in self.routes.iter().enumerate() {
            let name = &route.mention.run;
            if route.layers.is_empty() {
                features.joined_stay += 1.0;
                features.joined_stay_in_head += f32::from(route.mention.overlaps(&phrasing.head));
            }
            let is_same_edge =
                |other: &&Route<'_>| other.last().map(|run| run.kind) == route.last().map(|run| run.kind);
            let has_same_edge = self.routes[..at].iter().any(is_same_edge);
            features.joined_same_edge += f32::from(has_same_edge);
            let follows_and = name.start > 0 && question.words.word(name.start - 1) == "and";
            if follows_and && self.routes.iter().any(|other| other.mention.run.end < name.start) {
                features.joined_by_and += f32::from(has_same_edge);
                features.joined_by_and_across += f32::from(!has_same_edge);
            }
        }
        features.redundant =
            f32::from(self.routes.iter().any(|route| route.ends().len() == self.nodes.len()));
    }

    /// How the best node's own words match the open terms.
    fn describe_text(&self, context: &Context<'_>, features: &mut InterpretationFeatures) -> Result<()> {
        let holders = &context.holders;
        features.search = f32::from(self.is_search);
        let scores = holders.scores(&self.open_terms, self.kind, &self.nodes);
        let best = scores.iter().copied().zip(self.nodes.iter()).max_by(|a, b| a.0.total_cmp(&b.0));
        let Some((score, &node)) = best.filter(|&(score, _)| score > 0.0) else { return Ok(()) };
        let mut held = self.open_terms.clone();
        held.retain(|&term| holders.holds(term, self.kind, node));
        let cover = holders.rarity_of(held.iter().copied());
        if self.is_search {
            features.search_score = score.min(4.0);
            features.search_cover = cover.min(3.0);
            features.search_share = cover / holders.rarity_of(self.open_terms.iter().copied());
            features.search_words = held.len().min(6) as f32;
            let name = analyzer::query_terms(context.scope.view.head(node)?.name);
            let said = name.iter().filter(|stem| context.question.has_stem(stem)).count();
            features.search_name_share = said as f32 / name.len().max(1) as f32;
        } else if !self.routes.is_empty() {
            let head = context.terms_in(context.phrasing.head.clone());
            features.text_score = score.min(4.0);
            features.text_cover = cover.min(3.0);
            features.text_surprise = (cover - features.size / holders.highest_idf).clamp(0.0, 3.0);
            features.text_in_head = holders.rarity_of(held.into_iter().filter(|term| head.contains(term)));
        }
        Ok(())
    }
}
