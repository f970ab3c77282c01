//! The chunks that a search may choose from: the best matches, those that the question names, and those that are
//! linked to a chunk already chosen. `WHERE` is checked here, so no other chunk is ever followed or returned.

use std::ops::Range;
use std::rc::Rc;

use clewdb_storage::{Direction, EdgeKind, EdgeRef, Hop, NodeKind, NodeRef};
use foldhash::{HashMap, HashSet};

use super::matches::Matches;
use crate::Result;
use crate::embed::Query;
use crate::explore::Question;
use crate::extract::builtin::words::Words;
use crate::extract::graph::schema;
use crate::operators::{Filter, Scope};

/// How many of the best matches are candidates from the start.
const POOL: usize = 40;
/// And how many of the chunks whose vectors are nearest.
const NEAREST: usize = 20;
/// An entity with more chunks than this links only to those among the best matches.
const HUB: usize = 80;
/// What a name counts for if it is in lower case where others have capitals, or lies inside a longer name.
const UNMARKED: f32 = 0.27;
const NESTED: f32 = 0.15;
/// What a second name counts for, where some chunk has that name as its first.
const ALIAS: f32 = 0.7;
/// A name that `n` chunks are about counts `n` to the minus this for each.
const AMBIGUITY: f32 = 0.25;
/// What a link counts for if the question itself names its entity: matching has found those chunks already.
const ALREADY_ASKED: f32 = 0.4;

pub(super) struct Candidate {
    pub node: NodeRef,
    /// Its BM25 score. This and all others are shares of the best match's.
    pub total: f32,
    /// Its vector's cosine with the question's, or zero.
    pub near: f32,
    /// The runs of the question's words that name it or something in it, and what each is worth.
    pub names: Vec<Naming>,
    /// By term; filled when first needed.
    scores: Vec<f32>,
}

pub(super) struct Naming {
    pub run: Range<usize>,
    pub worth: f32,
    /// Whether the chunk is about the name, and does not just mention it.
    pub about: bool,
}

/// A way from one chunk to a candidate.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub to: usize,
    pub strength: f32,
    /// From the first chunk to an entity and from the second to the same, or twice the edge between them.
    pub edges: [EdgeRef; 2],
}

/// The chunks of one entity.
struct Uses {
    /// With how sure it is that each is the chunk meant.
    about: Vec<(usize, f32)>,
    mentions: Vec<usize>,
    /// How many chunks it has in all, counting those of one long document as few.
    frequency: usize,
}

pub(super) struct Candidates<'a> {
    scope: Scope<'a>,
    filter: Option<&'a Filter>,
    chunk: NodeKind,
    about: Option<EdgeKind>,
    mentions: Option<EdgeKind>,
    chunks: f32,
    asked: HashSet<&'a str>,
    pub matches: Matches<'a>,
    /// The BM25 scores of the first and the last of the pool.
    pub best: f32,
    floor: f32,
    pub all: Vec<Candidate>,
    /// None for a chunk that the filter refuses.
    places: HashMap<NodeRef, Option<usize>>,
    uses: HashMap<NodeRef, Rc<Uses>>,
    links: HashMap<usize, Rc<[Link]>>,
}

impl<'a> Candidates<'a> {
    pub fn new(
        scope: Scope<'a>,
        question: &'a Question<'_>,
        query: Option<&'a Query<'a>>,
        chunk: NodeKind,
        filter: Option<&'a Filter>,
    ) -> Result<Self> {
        let (view, matches) = (scope.view, Matches::new(scope, question, query, chunk)?);
        let pool = matches.best(view, filter, POOL)?;
        let nearest = matches.nearest(view, filter, NEAREST)?;
        let mut this = Self {
            scope,
            filter,
            chunk,
            about: view.edge_kind(schema::ABOUT),
            mentions: view.edge_kind(schema::MENTIONS),
            chunks: view.node_count(chunk)? as f32 + 1.0,
            asked: (0..question.words.len()).map(|at| question.words.word(at)).collect(),
            matches,
            best: pool.first().map_or(1.0, |hit| hit.score),
            floor: pool.last().map_or(f32::MAX, |hit| hit.score),
            all: Vec::new(),
            places: HashMap::default(),
            uses: HashMap::default(),
            links: HashMap::default(),
        };
        for hit in pool.iter().chain(&nearest) {
            this.admit(hit.node)?;
        }
        this.find_names(question)?;
        Ok(this)
    }

    /// The chunk's place among the candidates, if it may be one.
    fn admit(&mut self, node: NodeRef) -> Result<Option<usize>> {
        if let Some(&place) = self.places.get(&node) {
            return Ok(place);
        }
        let passes = self.filter.map_or(Ok(true), |filter| filter.accepts(self.scope.view, node))?;
        let place = passes.then_some(self.all.len());
        if passes {
            let total = self.matches.total(node) / self.best;
            let near = self.matches.nearness(node);
            self.all.push(Candidate { node, total, near, names: Vec::new(), scores: Vec::new() });
        }
        self.places.insert(node, place);
        Ok(place)
    }

    /// What each term of the question adds to a candidate.
    pub fn scores(&mut self, place: usize) -> &[f32] {
        let Candidate { node, scores, .. } = &mut self.all[place];
        if scores.is_empty() {
            scores.extend(self.matches.by_term(*node).map(|score| score / self.best));
        }
        scores
    }

    /// From 1 for what one chunk has, to 0 for what all have.
    fn rarity(&self, frequency: usize) -> f32 {
        (1.0 - (frequency.max(1) as f32).ln() / self.chunks.ln()).max(0.0)
    }

    fn find_names(&mut self, question: &Question<'_>) -> Result<()> {
        let (settings, mut found) = (self.scope.settings, Vec::new());
        for run in question.runs().filter(|run| question.terms_in(run).next().is_some()) {
            if let Some(entity) = self.scope.view.find(&schema::entity_id(question.words.key(run.clone())))? {
                found.push((run, self.uses(entity)?));
            }
        }
        for (run, uses) in &found {
            let holds =
                |other: &Range<usize>| other != run && other.start <= run.start && run.end <= other.end;
            let nested = if found.iter().any(|(other, _)| holds(other)) { NESTED } else { 1.0 };
            let trust = nested * if question.reads_as_name(run) { 1.0 } else { UNMARKED };
            // A name of common words may be there by chance.
            let idf: f32 = question.terms_in(run).map(|term| self.matches.idf(term)).sum();
            let named = settings.explore_named as f32 * (idf / (0.87 * self.chunks.ln())).min(1.0);
            for &(place, sure) in &uses.about {
                self.all[place].names.push(Naming {
                    run: run.clone(),
                    worth: trust * named * sure,
                    about: true,
                });
            }
            // BM25 has counted each word already; this counts that they stand together.
            let worth = trust * settings.explore_phrase as f32 * self.rarity(uses.frequency);
            for &place in uses.mentions.iter().filter(|_| run.len() > 1) {
                self.all[place].names.push(Naming { run: run.clone(), worth, about: false });
            }
        }
        Ok(())
    }

    fn uses(&mut self, entity: NodeRef) -> Result<Rc<Uses>> {
        if let Some(uses) = self.uses.get(&entity) {
            return Ok(uses.clone());
        }
        let (view, mut about, mut mentions) = (self.scope.view, Vec::new(), Vec::new());
        let hop = Hop { direction: Some(Direction::In), node_kinds: Some(&[self.chunk]), ..Hop::default() };
        view.runs(entity, hop, |run, chunks| match Some(run.kind) {
            kind if kind == self.about => about.extend_from_slice(chunks),
            kind if kind == self.mentions => mentions.extend_from_slice(chunks),
            _ => {}
        })?;
        let (subjects, frequency) = (about.len(), mentions.len() + about.len().min(2 + about.len().isqrt()));
        let (about, mentions) = (self.admit_all(about)?, self.admit_all(mentions)?);
        let mut is_first_name = vec![true; about.len()];
        if subjects > 1 {
            let key = schema::entity_key(view.head(entity)?.id);
            for (&place, first) in about.iter().zip(&mut is_first_name) {
                *first = Some(Words::new(view.head(self.all[place].node)?.name).into_key().as_str()) == key;
            }
        }
        let firsts = is_first_name.iter().filter(|&&first| first).count();
        let sure = |first: bool| match first {
            true => (firsts as f32).powf(-AMBIGUITY),
            false => (subjects as f32).powf(-AMBIGUITY) * if firsts > 0 { ALIAS } else { 1.0 },
        };
        let about = about.into_iter().zip(is_first_name.into_iter().map(sure)).collect();
        let uses = Rc::new(Uses { about, mentions, frequency });
        self.uses.insert(entity, uses.clone());
        Ok(uses)
    }

    fn admit_all(&mut self, mut chunks: Vec<NodeRef>) -> Result<Vec<usize>> {
        if chunks.len() > HUB {
            chunks.retain(|&chunk| self.matches.total(chunk) >= self.floor);
        }
        chunks.into_iter().filter_map(|chunk| self.admit(chunk).transpose()).collect()
    }

    /// Every link from a candidate to another.
    pub fn links(&mut self, place: usize) -> Result<Rc<[Link]>> {
        if let Some(links) = self.links.get(&place) {
            return Ok(links.clone());
        }
        let (Scope { view, settings, .. }, from) = (self.scope, self.all[place].node);
        let (next, mut links) = (view.edge_kind(schema::NEXT), Vec::new());
        let mut edges = view.edges(from, Hop::default())?;
        // Equal links go to the first, so the order must not depend on when nodes were made.
        edges.sort_by_cached_key(|edge| view.head(edge.target).map(|head| head.id).ok());
        for edge in edges {
            let other = if edge.source == from { edge.target } else { edge.source };
            let head = view.head(other)?;
            if head.kind == self.chunk {
                // Any other edge between chunks is a user's, and as good as a mention.
                let weight =
                    if Some(edge.kind) == next { settings.explore_next } else { settings.explore_forward };
                links.extend(self.admit(other)?.map(|to| Link {
                    to,
                    strength: weight as f32,
                    edges: [edge; 2],
                }));
                continue;
            }
            let (to_subject, to_mention) = match Some(edge.kind) {
                _ if edge.source != from => continue,
                kind if kind == self.about => (settings.explore_same, settings.explore_backward),
                kind if kind == self.mentions => (settings.explore_forward, settings.explore_shared),
                _ => continue,
            };
            let uses = self.uses(other)?;
            let key = schema::entity_key(head.id).unwrap_or(head.id);
            let asked = key.split(' ').all(|word| self.asked.contains(word));
            let rarity = self.rarity(uses.frequency.saturating_sub(1));
            let strength = rarity * if asked { ALREADY_ASKED } else { 1.0 };
            let about = uses.about.iter().map(|&(to, sure)| (to, self.about, to_subject as f32 * sure));
            // Two texts share a common name by chance far more often than one names the other's subject.
            let mentions = uses.mentions.iter().map(|&to| (to, self.mentions, to_mention as f32 * rarity));
            for (to, kind, weight) in about.chain(mentions).filter(|&(to, ..)| to != place) {
                let back =
                    EdgeRef { source: self.all[to].node, kind: kind.unwrap_or(edge.kind), target: other };
                links.push(Link { to, strength: strength * weight, edges: [edge, back] });
            }
        }
        Ok(self.links.entry(place).or_insert(links.into()).clone())
    }
}
