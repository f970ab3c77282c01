//! The graph's part: the entities that a question names, and those that link one passage to another.

use std::rc::Rc;

use clewdb_storage::{Direction, EdgeKind, EdgeRef, Hop, NodeKind, NodeRef, Scored, View};
use foldhash::{HashMap, HashSet};

use super::document_nodes;
use super::pool::Pool;
use crate::Result;
use crate::base::schema;
use crate::explore::Question;
use crate::rank::terms::{TermSet, Wanted};
use crate::text::words::Words;

/// How many chunks are read for the names in the question, and for the links of one passage.
const READ_FOR_NAMES: usize = 16;
const READ_FOR_LINKS: usize = 12;
/// An entity with more chunks than this says too little to have any of them read.
const HUB: usize = 1000;
/// Of an entity that more chunks are about, it is not asked which bear it as their title.
const MAX_SUBJECTS: usize = 64;
/// The most links from one passage to another.
const PARALLEL_LINKS: usize = 2;
/// What a name counts for if it is in lower case where others have capitals, or lies inside a longer name.
const UNMARKED: f32 = 0.27;
const NESTED: f32 = 0.15;
/// What a second name counts for, where some document has that name as its title.
const ALIAS: f32 = 0.7;
/// A name that `n` documents are about counts `n` to the minus this for each.
const AMBIGUITY: f32 = 0.25;

/// The chunks of one entity, each list in node order.
pub(super) struct Entity {
    about: Vec<NodeRef>,
    /// For each of those, how sure it is that this is the one meant.
    certainty: Vec<f32>,
    mentions: Vec<NodeRef>,
    /// From 1 for what one chunk has, to 0 for what all have.
    pub rarity: f32,
}

impl Entity {
    /// How surely `chunk` is about it; 0 if it is not.
    pub fn is_subject_of(&self, chunk: NodeRef) -> f32 {
        self.about.binary_search(&chunk).map_or(0.0, |at| self.certainty[at])
    }

    pub fn is_mentioned_in(&self, chunk: NodeRef) -> bool {
        self.mentions.binary_search(&chunk).is_ok()
    }

    fn chunks(&self) -> impl Iterator<Item = NodeRef> {
        self.about.iter().chain(&self.mentions).copied()
    }

    fn len(&self) -> usize {
        self.about.len() + self.mentions.len()
    }
}

/// Words of the question that name an entity.
pub(super) struct Name<'a> {
    pub written: &'a str,
    pub terms: TermSet,
    pub entity: Rc<Entity>,
    /// How sure it is that the words are meant as that name.
    pub certainty: f32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LinkKind {
    /// To a passage about what this one mentions. A user's own edge between chunks counts as that too.
    Forward,
    /// To one that mentions what this one is about.
    Backward,
    /// To one that mentions what this one mentions.
    Shared,
    /// To one that is about the same.
    SameSubject,
}

/// A way from one passage to another.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub from: usize,
    pub to: usize,
    pub kind: LinkKind,
    pub strength: f32,
    /// From the first chunk to an entity and from the second to the same, or twice the edge between them.
    pub edges: [EdgeRef; 2],
    /// Whether the question has all the words of the entity.
    pub is_asked: bool,
    /// The sentence that names the entity in each passage, if it is mentioned and not the subject.
    pub from_sentence: Option<usize>,
    pub to_sentence: Option<usize>,
    /// The terms in the words just before the entity, as "directed" in "directed by Ada Vane".
    pub nearby_terms: TermSet,
}

/// An entity of the passage that is being followed.
struct Lead<'a> {
    edge: EdgeRef,
    name: &'a str,
    entity: Rc<Entity>,
    is_subject: bool,
    is_asked: bool,
}

pub(super) struct Graph<'a> {
    view: &'a View,
    chunk: NodeKind,
    about: Option<EdgeKind>,
    mentions: Option<EdgeKind>,
    chunks: f32,
    asked: HashSet<&'a str>,
    entities: HashMap<NodeRef, Rc<Entity>>,
}

impl<'a> Graph<'a> {
    pub fn new(view: &'a View, question: &'a Question<'_>, chunk: NodeKind) -> Result<Self> {
        Ok(Self {
            view,
            chunk,
            about: view.edge_kind(schema::ABOUT),
            mentions: view.edge_kind(schema::MENTIONS),
            chunks: view.node_count(chunk)? as f32 + 1.0,
            asked: (0..question.words.len()).map(|at| question.words.word(at)).collect(),
            entities: HashMap::default(),
        })
    }

    fn entity(&mut self, node: NodeRef) -> Result<Rc<Entity>> {
        if let Some(known) = self.entities.get(&node) {
            return Ok(known.clone());
        }
        let mut about = Vec::new();
        let mut mentions = Vec::new();
        let hop = Hop { direction: Some(Direction::In), node_kinds: Some(&[self.chunk]), ..Hop::default() };
        self.view.runs(node, hop, |run, chunks| match Some(run.kind) {
            kind if kind == self.about => about.extend_from_slice(chunks),
            kind if kind == self.mentions => mentions.extend_from_slice(chunks),
            _ => {}
        })?;
        // The many chunks of one long document count as few.
        let frequency = mentions.len() + about.len().min(2 + about.len().isqrt());
        let rarity = (1.0 - (frequency.saturating_sub(1).max(1) as f32).ln() / self.chunks.ln()).max(0.0);
        let certainty = self.certainty(node, &about)?;
        Ok(self.entities.entry(node).or_insert(Entity { about, certainty, mentions, rarity }.into()).clone())
    }

    /// For each chunk that is about an entity, how sure it is that a mention of the entity means that chunk's document.
    fn certainty(&self, entity: NodeRef, about: &[NodeRef]) -> Result<Vec<f32>> {
        let among = |documents: usize| (documents as f32).powf(-AMBIGUITY);
        if !(2..=MAX_SUBJECTS).contains(&about.len()) {
            return Ok(vec![among(about.len()); about.len()]);
        }
        let key = schema::entity_key(self.view.head(entity)?.id);
        let mut is_titled: HashMap<&str, bool> = HashMap::default();
        let mut documents = Vec::new();
        for &chunk in about {
            let head = self.view.head(chunk)?;
            let (document, _) = schema::place_of(head.id);
            is_titled
                .entry(document)
                .or_insert_with(|| Some(Words::new(head.name).into_key().as_str()) == key);
            documents.push(document);
        }
        let titled = is_titled.values().filter(|&&is_titled| is_titled).count();
        let untitled = among(is_titled.len()) * if titled > 0 { ALIAS } else { 1.0 };
        Ok(documents
            .iter()
            .map(|document| if is_titled[document] { among(titled) } else { untitled })
            .collect())
    }

    /// The entities that the question names. The best chunks that are about them join the `pool`.
    pub fn names(&mut self, question: &'a Question<'_>, pool: &mut Pool<'_>) -> Result<Vec<Name<'a>>> {
        let terms = pool.reader.matches.terms.clone();
        let ranked: HashMap<&str, TermSet> = terms
            .searched
            .iter()
            .enumerate()
            .map(|(term, searched)| (searched.stem.as_str(), TermSet::of(term)))
            .collect();
        let mut found = Vec::new();
        let mut tried = HashSet::default();
        for run in question.runs() {
            let name_terms: Option<TermSet> = question
                .terms_in(&run)
                .map(|term| ranked.get(question.terms[term].stem.as_str()).copied())
                .collect();
            let Some(name_terms) = name_terms
                .filter(|name_terms| !name_terms.is_empty() && tried.insert(question.words.key(run.clone())))
            else {
                continue;
            };
            pool.reader.scope.job.check()?;
            if let Some(node) = self.view.find(&schema::entity_id(question.words.key(run.clone())))? {
                found.push((run, name_terms, self.entity(node)?));
            }
        }
        let mut names = Vec::new();
        let mut subjects = Vec::new();
        for (run, name_terms, entity) in &found {
            let is_nested = found
                .iter()
                .any(|(other, ..)| other != run && other.start <= run.start && run.end <= other.end);
            // A name of common words may be there by chance.
            let mut certainty = (name_terms.sum(&terms.weights) / (0.87 * self.chunks.ln())).min(1.0);
            certainty *= if is_nested { NESTED } else { 1.0 };
            certainty *= if question.reads_as_name(run) { 1.0 } else { UNMARKED };
            if entity.len() <= HUB {
                for (&node, sure) in entity.about.iter().zip(&entity.certainty) {
                    subjects.push(Scored {
                        node,
                        score: certainty * sure * (0.5 + pool.reader.matches.of(node).bm25),
                    });
                }
            }
            names.push(Name {
                written: question.words.written(run.clone()),
                terms: *name_terms,
                entity: entity.clone(),
                certainty,
            });
        }
        self.read_best(pool, subjects, READ_FOR_NAMES)?;
        // A definition may have a name as common as `new`, which the words of the question do not single out.
        if terms.wanted == Wanted::Definition {
            for identifier in &terms.identifiers {
                if let Some(node) = self.view.find(&schema::entity_id(&Words::new(identifier).into_key()))? {
                    for &chunk in self.entity(node)?.about.iter().take(MAX_SUBJECTS) {
                        pool.admit(chunk)?;
                    }
                }
            }
        }
        Ok(names)
    }

    /// Reads the best `count` of the `wanted` chunks that are new to the pool.
    fn read_best(&self, pool: &mut Pool<'_>, mut wanted: Vec<Scored>, count: usize) -> Result<()> {
        wanted.retain(|chunk| pool.is_new(chunk.node));
        // Some are listed twice, and some may be refused.
        self.view.rank(&mut wanted, 4 * count)?;
        let full = pool.passages.len() + count;
        for chunk in wanted {
            if pool.passages.len() < full {
                pool.admit(chunk.node)?;
            }
        }
        Ok(())
    }

    /// The links from the passage at `from`. The most promising chunks that they lead to join the `pool`.
    pub fn follow(&mut self, pool: &mut Pool<'_>, from: usize) -> Result<Vec<Link>> {
        let (leads, chunk_edges) = self.leads(pool.nodes[from])?;
        let other_end = |edge: &EdgeRef, pool: &Pool<'_>| {
            if edge.source == pool.nodes[from] { edge.target } else { edge.source }
        };
        let mut wanted = promising(pool, from, &leads);
        wanted.extend(chunk_edges.iter().map(|edge| Scored { node: other_end(edge, pool), score: 1.0 }));
        self.read_best(pool, wanted, READ_FOR_LINKS)?;

        let mut links = Vec::new();
        for edge in chunk_edges.iter().filter(|edge| self.view.edge_kind_name(edge.kind) != schema::NEXT) {
            links.extend(pool.place(other_end(edge, pool)).map(|to| Link {
                from,
                to,
                kind: LinkKind::Forward,
                strength: 1.0,
                edges: [*edge; 2],
                is_asked: false,
                from_sentence: None,
                to_sentence: None,
                nearby_terms: TermSet::default(),
            }));
        }
        for lead in &leads {
            self.add_links(pool, from, lead, &mut links);
        }
        self.add_written_links(pool, from, &mut links)?;
        let worth = |link: &Link| promise(link.kind, link.strength, link.is_asked);
        links.sort_by(|a, b| a.to.cmp(&b.to).then(worth(b).total_cmp(&worth(a))));
        let strongest =
            links.chunk_by(|a, b| a.to == b.to).flat_map(|links| links.iter().take(PARALLEL_LINKS));
        Ok(strongest.copied().collect())
    }

    /// Adds the links that a passage's author wrote in it. Each leads to the chunk of its document that matches best.
    fn add_written_links(&self, pool: &mut Pool<'_>, from: usize, links: &mut Vec<Link>) -> Result<()> {
        let (document, _) = schema::place_of(self.view.head(pool.nodes[from])?.id);
        let written = document_nodes::links_in(self.view, document, &pool.passages[from].text)?;
        // An index links to everything, and says little of each.
        let strength = (written.len() as f32).powf(-AMBIGUITY);
        for (edge, at) in written.into_iter().take(READ_FOR_LINKS) {
            let target = self.view.head(edge.target)?.id;
            let best = pool.reader.matches.best_chunk_of(target);
            let Some(chunk) = best.or(self.view.find(&schema::chunk_id(target, 0))?) else { continue };
            pool.admit(chunk)?;
            let (Some(to), Some(part_of)) = (pool.place(chunk), self.view.edge_kind(schema::PART_OF)) else {
                continue;
            };
            let source = &pool.passages[from];
            let from_sentence = source.sentences.iter().position(|sentence| sentence.bytes.contains(&at));
            links.push(Link {
                from,
                to,
                kind: LinkKind::Forward,
                strength,
                edges: [EdgeRef { source: pool.nodes[from], kind: part_of, target: edge.source }, edge],
                is_asked: false,
                from_sentence,
                to_sentence: None,
                nearby_terms: from_sentence.map(|at| source.found[at].terms).unwrap_or_default(),
            });
        }
        Ok(())
    }

    /// The entities of a chunk, and its edges to other chunks.
    fn leads(&mut self, chunk: NodeRef) -> Result<(Vec<Lead<'a>>, Vec<EdgeRef>)> {
        let mut leads = Vec::new();
        let mut chunk_edges = Vec::new();
        let mut edges = self.view.edges(chunk, Hop::default())?;
        // Equal links go to the first, so the order must not depend on when nodes were made.
        edges.sort_by_cached_key(|edge| self.view.head(edge.target).map(|head| head.id).ok());
        for edge in edges {
            let head = self.view.head(edge.far_end(chunk))?;
            if head.kind == self.chunk {
                chunk_edges.push(edge);
            } else if edge.source == chunk && [self.about, self.mentions].contains(&Some(edge.kind)) {
                let key = schema::entity_key(head.id).unwrap_or(head.id);
                leads.push(Lead {
                    edge,
                    name: head.name,
                    entity: self.entity(edge.target)?,
                    is_subject: Some(edge.kind) == self.about,
                    is_asked: key.split(' ').all(|word| self.asked.contains(word)),
                });
            }
        }
        Ok((leads, chunk_edges))
    }

    /// Adds the links through one entity to the passages of the pool.
    fn add_links(&self, pool: &mut Pool<'_>, from: usize, lead: &Lead<'_>, links: &mut Vec<Link>) {
        let nearby_terms =
            if lead.is_subject { TermSet::default() } else { pool.terms_before(from, lead.name) };
        let entity = &lead.entity;
        let source = &pool.passages[from];
        let targets: Vec<usize> = if entity.len() < pool.nodes.len() {
            entity.chunks().filter_map(|chunk| pool.place(chunk)).collect()
        } else {
            let has = |chunk: NodeRef| entity.is_subject_of(chunk) > 0.0 || entity.is_mentioned_in(chunk);
            (0..pool.nodes.len()).filter(|&place| has(pool.nodes[place])).collect()
        };
        let from_sentence = if lead.is_subject { None } else { source.sentence_with(lead.name) };
        for to in targets.into_iter().filter(|&to| to != from) {
            let target = &pool.passages[to];
            let (kind, strength) = lead.link_to(pool.nodes[to]);
            let is_about = matches!(kind, LinkKind::Forward | LinkKind::SameSubject);
            if kind == LinkKind::SameSubject && source.document.number == target.document.number {
                continue;
            }
            let Some(edge_kind) = (if is_about { self.about } else { self.mentions }) else { continue };
            let edges =
                [lead.edge, EdgeRef { source: pool.nodes[to], kind: edge_kind, target: lead.edge.target }];
            let to_sentence = if is_about { None } else { target.sentence_with(lead.name) };
            links.push(Link {
                from,
                to,
                kind,
                strength,
                edges,
                is_asked: lead.is_asked,
                from_sentence,
                to_sentence,
                nearby_terms,
            });
        }
    }
}

impl Lead<'_> {
    /// The kind and strength of the link to one of the entity's chunks.
    fn link_to(&self, chunk: NodeRef) -> (LinkKind, f32) {
        let rarity = self.entity.rarity;
        let certainty = self.entity.is_subject_of(chunk);
        match (self.is_subject, certainty > 0.0) {
            (false, true) => (LinkKind::Forward, rarity * certainty),
            (true, true) => (LinkKind::SameSubject, rarity * certainty),
            (true, false) => (LinkKind::Backward, rarity),
            (false, false) => (LinkKind::Shared, rarity),
        }
    }
}

/// The chunks that `leads` go to, by a guess at their worth. It only decides which are read.
fn promising(pool: &Pool<'_>, from: usize, leads: &[Lead<'_>]) -> Vec<Scored> {
    let matches = &pool.reader.matches;
    let held = pool.passages[from].own.terms;
    let mut wanted = Vec::new();
    for lead in leads.iter().filter(|lead| lead.entity.len() <= HUB) {
        for node in lead.entity.chunks() {
            let (kind, strength) = lead.link_to(node);
            let matched = matches.of(node);
            let adds = matches.terms.cover(matched.terms - held) + 0.3 * (matched.bm25 + matched.nearness);
            wanted.push(Scored { node, score: promise(kind, strength, lead.is_asked) * (0.25 + adds) });
        }
    }
    wanted
}

/// A guess at the worth of a link. Two texts share a name by chance far more often than one names the other's subject.
fn promise(kind: LinkKind, strength: f32, is_asked: bool) -> f32 {
    let by_kind = if kind == LinkKind::Forward { 1.0 } else { 0.5 * strength };
    strength * by_kind * if is_asked { 0.4 } else { 1.0 }
}
