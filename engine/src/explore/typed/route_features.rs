//! How well a route fits the question's words and the graph's schema.

use clewdb_storage::{Direction, EdgeKind, Run};

use super::context::Context;
use super::cues::{Cue, SURE, Step};
use super::phrasing::direction_by_preposition;
use super::routes::{Route, Use, is_reverse};
use super::vocabulary::{Voice, stem};
use crate::explore::akin;

/// How far apart two words may be that stand for one step, as in "actors starring in".
const TOGETHER: usize = 2;

impl Route<'_> {
    /// Gives each step the words that stand for its edge type and its node type.
    pub fn match_cues(&mut self, context: &Context<'_>) {
        let kept = self.kept_for_last_step(context);
        for cue in context.cues.iter().filter(|cue| !self.mention.run.contains(&cue.word)) {
            let fit = cue.node_fit(self.mention.kind);
            // In "the gene BRCA1", the type only describes the name.
            let describes =
                if kept.contains(&cue.word) { self.layers.is_empty() } else { self.distance(cue.word) == 1 };
            if fit > 0.0 && describes {
                self.uses.push(Use { word: cue.word, fit, is_node: true });
            }
        }
        let mut reach = 0;
        for hop in 0..self.layers.len() {
            let uses = self.words_for_step(context, hop, &kept);
            self.describe_wording(context, hop, &uses);
            if let Some(nearest) = uses.iter().map(|used| self.distance(used.word)).min() {
                let is_kept = uses.iter().any(|used| kept.contains(&used.word));
                self.features.out_of_order += f32::from(nearest < reach && !is_kept);
                reach = nearest;
            }
            self.uses.extend(uses);
        }
    }

    fn distance(&self, word: usize) -> usize {
        word.abs_diff(self.mention.run.start).min(word.abs_diff(self.mention.run.end - 1))
    }

    /// The words that say what is asked for, if they fit the last step: both of "released in which year".
    fn kept_for_last_step(&self, context: &Context<'_>) -> Vec<usize> {
        let fits = |cue: &&Cue| {
            cue.node_fit(self.kind()) > 0.0 || self.last().is_some_and(|run| cue.edge_fit(run.kind) > 0.0)
        };
        let Some(asked) = context.asked(|word| self.mention.run.contains(&word)).filter(fits) else {
            return Vec::new();
        };
        let stem_of = |cue: &Cue| stem(context.question.words.word(cue.word));
        let near =
            context.cues.iter().filter(|cue| cue.word.abs_diff(asked.word) <= TOGETHER + 1).filter(fits);
        // The same word again is another step: "directors of films directed by".
        let is_other = |cue: &&Cue| {
            cue.best_fit() == 1.0 && asked.best_fit() == 1.0 && !akin(&stem_of(cue), &stem_of(asked))
        };
        near.filter(is_other).map(|cue| cue.word).chain([asked.word]).collect()
    }

    fn words_for_step(&self, context: &Context<'_>, hop: usize, kept: &[usize]) -> Vec<Use> {
        let run = self.layers[hop].run;
        let is_last = hop + 1 == self.layers.len();
        let mut uses = Vec::new();
        for is_node in [true, false] {
            let fit =
                |cue: &Cue| if is_node { cue.node_fit(run.neighbor_kind) } else { cue.edge_fit(run.kind) };
            let free = context.cues.iter().filter(|cue| fit(cue) > 0.0 && self.is_free(cue));
            let fitting = Vec::from_iter(free.filter(|cue| is_last || !kept.contains(&cue.word)));
            // A question nests outward from the name, so the nearest word belongs to the earliest step.
            let order = |cue: &&&Cue| (!kept.contains(&cue.word), fit(cue) < SURE, self.distance(cue.word));
            let Some(first) = fitting.iter().min_by_key(order) else { continue };
            for cue in &fitting {
                if cue.word.abs_diff(first.word) <= TOGETHER || kept.contains(&cue.word) {
                    uses.push(Use { word: cue.word, fit: fit(cue), is_node });
                }
            }
        }
        uses
    }

    /// Adds what the words `uses` say of one step.
    fn describe_wording(&mut self, context: &Context<'_>, hop: usize, uses: &[Use]) {
        let run = self.layers[hop].run;
        let from = if hop == 0 { self.mention.kind } else { self.layers[hop - 1].run.neighbor_kind };
        let is_within = from == run.neighbor_kind;
        let goes_back = hop > 0 && is_reverse(self.layers[hop - 1].run, run);
        let is_asked_back = goes_back && self.may_return(context);
        let edge_word = uses.iter().find(|used| !used.is_node).map(|used| used.word);
        let is_against = hop == 0
            && is_within
            && edge_word
                .and_then(|word| self.direction_by_voice(context, run.kind, word))
                .is_some_and(|way| way != run.direction);
        let features = &mut self.features;
        if is_asked_back {
            features.back_asked = 1.0;
        } else {
            let uncued = 1.0 - (uses.iter().map(|used| used.fit).fold(0.0, f32::max) / SURE).min(1.0);
            features.back += f32::from(goes_back);
            *(if hop == 0 { &mut features.uncued_first } else { &mut features.uncued_later }) += uncued;
        }
        features.against_wording += f32::from(is_against);
        features.within_type += f32::from(is_within && context.schema.sizes.len() > 1);
        if edge_word.is_none() && !goes_back {
            let terms = &context.schema.edge_types[&run.kind].terms.0;
            features.unspoken += f32::from(terms.iter().any(|&(_, weight)| weight == 1.0));
            let is_rival = |other: Run| {
                other.neighbor_kind == run.neighbor_kind && (!is_within || other.direction == run.direction)
            };
            let steps = context.schema.steps(from);
            let is_spoken = |kind: EdgeKind| {
                context
                    .cues
                    .iter()
                    .any(|cue| !self.mention.run.contains(&cue.word) && cue.edge_fit(kind) >= SURE)
            };
            let has_spoken_rival = steps.iter().any(|step| is_rival(step.run) && is_spoken(step.run.kind));
            features.rival_spoken += f32::from(has_spoken_rival && !is_spoken(run.kind));
            let share = edges_where(steps, |other| other == run) / edges_where(steps, is_rival);
            features.edge_share += share.ln().max(-5.0);
        }
        if hop == 0
            && let Some(way) = direction_by_preposition(&context.question.words, self.mention.run.start)
        {
            let feature =
                if is_within { &mut features.preposition } else { &mut features.preposition_across };
            *feature = if way == run.direction { 1.0 } else { -1.0 };
        }
    }

    /// Sets the features that depend on no word.
    pub fn describe_shape(&mut self, context: &Context<'_>) {
        let schema = &context.schema;
        let hops = self.layers.len();
        let (start, end) = (self.mention.kind, self.kind());
        let is_one_step_away = schema.steps(start).iter().any(|step| step.run.neighbor_kind == end);
        self.features.stays = f32::from(hops == 0);
        self.features.second_hop = f32::from(hops >= 2);
        self.features.third_hop = f32::from(hops >= 3);
        self.features.detour = f32::from(hops > 1 && end != start && is_one_step_away);
        self.features.fan_out = (self.ends().len() as f32 / self.mention.nodes.len() as f32).ln().max(0.0);
        if let Some(last) = self.last() {
            let from = if hops == 1 { start } else { self.layers[hops - 2].run.neighbor_kind };
            let edges = edges_where(schema.steps(from), |run| run == last);
            self.features.typical = (edges / schema.sizes[&end] as f32).ln().clamp(-3.0, 3.0);
        }
    }

    /// The way that edges of `kind` point from the name, by where their `word` stands: "X owns", "owned by X".
    fn direction_by_voice(&self, context: &Context<'_>, kind: EdgeKind, word: usize) -> Option<Direction> {
        let words = &context.question.words;
        let name = &self.mention.run;
        let is_before = word < name.start;
        let is_owner = if is_before { words.word(word + 1) == "of" } else { words.word(name.end) == "s" };
        let is_agent = is_before == (words.word(word + 1) == "by");
        let is_source = match context.schema.edge_types[&kind].voice {
            Voice::Noun | Voice::Passive if is_owner => true,
            Voice::Active | Voice::Of if is_owner => false,
            Voice::Active => is_agent,
            Voice::Passive => !is_agent,
            Voice::Of => !is_before,
            Voice::Noun => return None,
        };
        Some(if is_source { Direction::Out } else { Direction::In })
    }
}

/// How many edges the steps that pass `test` have; at least 1.
fn edges_where(steps: &[Step], test: impl Fn(Run) -> bool) -> f32 {
    steps.iter().filter(|step| test(step.run)).map(|step| step.edges as f32).sum::<f32>().max(1.0)
}
