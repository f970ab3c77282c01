//! The passages chosen so far, and the features of each further one given those.

use clewdb_storage::NodeKind;
use foldhash::HashMap;

use super::links::{Graph, Link, LinkKind, Name};
use super::pool::Pool;
use crate::Result;
use crate::explore::Question;
use crate::rank::chain::ChainFeatures;
use crate::rank::passage::Passage;
use crate::rank::terms::TermSet;

/// Below this, the logarithm of a likelihood tells nothing more.
const MIN_EVIDENCE: f32 = -14.0;

/// One way to choose a passage next: for itself, or through one link.
pub(crate) struct Candidate {
    pub place: usize,
    pub features: ChainFeatures,
    pub(super) link: Option<Link>,
}

/// A chosen passage.
pub(super) struct Step {
    pub place: usize,
    /// How likely it was to be the right choice.
    pub trust: f32,
    pub link: Option<Link>,
}

/// What is known of a passage whatever the chain.
struct Facts {
    evidence: f32,
    by_term: Vec<f32>,
    /// The names in the question that it is about or mentions.
    namings: Vec<Naming>,
    is_chosen: bool,
}

struct Naming {
    name: usize,
    is_subject: bool,
    certainty: f32,
    earliness: f32,
}

pub(crate) struct Chain<'a> {
    pub pool: Pool<'a>,
    graph: Graph<'a>,
    names: Vec<Name<'a>>,
    /// By place.
    facts: Vec<Facts>,
    /// By place, the links of the passages that have been followed.
    links: HashMap<usize, Vec<Link>>,
    /// The best passages at the start. Their links count even while they are not chosen.
    leaders: Vec<usize>,
    pub(super) steps: Vec<Step>,
    /// What the chosen passages hold: terms, the best BM25 for each, named values and, by name, being about it.
    held: TermSet,
    best_by_term: Vec<f32>,
    held_values: TermSet,
    named: Vec<f32>,
}

impl<'a> Chain<'a> {
    pub(super) fn new(mut pool: Pool<'a>, question: &'a Question<'_>, chunk: NodeKind) -> Result<Self> {
        let mut graph = Graph::new(pool.reader.scope.view, question, chunk)?;
        let names = graph.names(question, &mut pool)?;
        let mut chain = Self {
            best_by_term: vec![0.0; pool.reader.matches.terms.searched.len()],
            named: vec![0.0; names.len()],
            pool,
            graph,
            names,
            facts: Vec::new(),
            links: HashMap::default(),
            leaders: Vec::new(),
            steps: Vec::new(),
            held: TermSet::default(),
            held_values: TermSet::default(),
        };
        chain.add_facts();
        let mut leaders: Vec<_> = (0..chain.facts.len()).collect();
        leaders.sort_by(|&a, &b| chain.promise(b).total_cmp(&chain.promise(a)));
        leaders.truncate(chain.pool.reader.scope.settings.explore.explore_beam);
        for &leader in &leaders {
            chain.follow(leader)?;
        }
        chain.leaders = leaders;
        Ok(chain)
    }

    /// A guess at how likely a passage is to be part of the answer, before any is chosen.
    fn promise(&self, place: usize) -> f32 {
        self.facts[place].evidence.exp().sqrt().max(self.certainty_of_naming(place))
    }

    fn certainty_of_naming(&self, place: usize) -> f32 {
        self.naming(place).map_or(0.0, |(_, certainty)| certainty)
    }

    /// The words of the question that name a passage's subject, and how surely.
    pub(super) fn naming(&self, place: usize) -> Option<(&'a str, f32)> {
        let subjects = self.facts[place].namings.iter().filter(|naming| naming.is_subject);
        let surest = subjects.max_by(|a, b| a.certainty.total_cmp(&b.certainty))?;
        Some((self.names[surest.name].written, surest.certainty))
    }

    /// Notes the facts of the passages that have joined the pool.
    fn add_facts(&mut self) {
        for place in self.facts.len()..self.pool.nodes.len() {
            let node = self.pool.nodes[place];
            let passage = &self.pool.passages[place];
            let mut namings = Vec::new();
            for (number, name) in self.names.iter().enumerate() {
                let subject = name.entity.is_subject_of(node);
                if subject > 0.0 || name.entity.is_mentioned_in(node) {
                    namings.push(Naming {
                        name: number,
                        is_subject: subject > 0.0,
                        certainty: name.certainty * if subject > 0.0 { subject } else { name.entity.rarity },
                        earliness: earliness(passage, passage.sentence_with(name.written)),
                    });
                }
            }
            let by_term = self.pool.reader.matches.by_term(node);
            self.facts.push(Facts { evidence: passage.evidence(), by_term, namings, is_chosen: false });
        }
    }

    fn follow(&mut self, place: usize) -> Result<()> {
        if !self.links.contains_key(&place) {
            self.links.insert(place, self.graph.follow(&mut self.pool, place)?);
            self.add_facts();
        }
        Ok(())
    }

    /// Takes account of a change to a passage's scores.
    pub(super) fn rescore(&mut self, place: usize) {
        self.facts[place].evidence = self.pool.passages[place].evidence();
    }

    pub(super) fn push(&mut self, place: usize, link: Option<Link>, trust: f32) {
        let passage = &self.pool.passages[place];
        let facts = &mut self.facts[place];
        facts.is_chosen = true;
        for (best, score) in self.best_by_term.iter_mut().zip(&facts.by_term) {
            raise(best, *score);
        }
        for naming in facts.namings.iter().filter(|naming| naming.is_subject) {
            raise(&mut self.named[naming.name], naming.certainty);
        }
        self.steps.push(Step { place, trust, link });
        self.held |= passage.own.terms | passage.document.named_values;
        self.held_values |= passage.document.named_values;
    }

    /// Every way to go on. Those of one passage stand together, the one with no link first.
    pub fn candidates(&mut self) -> Result<Vec<Candidate>> {
        self.pool.reader.scope.job.check()?;
        if let Some(latest) = self.steps.last()
            && self.steps.len() < self.pool.reader.scope.settings.explore.explore_depth
        {
            self.follow(latest.place)?;
        }
        let shared = self.of_chain();
        let mut all: Vec<_> = (0..self.facts.len()).map(|place| self.of_passage(&shared, place)).collect();
        self.add_leaders(&mut all);
        let mut links: Vec<_> =
            self.steps.iter().filter_map(|step| self.links.get(&step.place)).flatten().collect();
        links.sort_by_key(|link| link.to);
        let mut candidates = Vec::with_capacity(all.len() + links.len());
        for (place, features) in all.iter().enumerate().filter(|&(place, _)| !self.facts[place].is_chosen) {
            candidates.push(Candidate { place, features: features.clone(), link: None });
            let later = &links[links.partition_point(|link| link.to < place)..];
            for &link in later.iter().take_while(|link| link.to == place) {
                candidates.push(Candidate {
                    place,
                    features: self.with_link(features, link),
                    link: Some(*link),
                });
            }
        }
        Ok(candidates)
    }

    /// The features that all candidates share.
    fn of_chain(&self) -> ChainFeatures {
        let terms = &self.pool.reader.matches.terms;
        let unchosen = self.facts.iter().filter(|facts| !facts.is_chosen);
        ChainFeatures {
            behind_best: unchosen.map(|facts| facts.evidence).fold(MIN_EVIDENCE, f32::max),
            is_first: f32::from(self.steps.is_empty()),
            step: (self.steps.len().min(8) as f32).ln_1p(),
            open_share: terms.share(terms.all() - terms.unknown - self.held),
            chosen_likelihood: self
                .steps
                .iter()
                .map(|step| self.facts[step.place].evidence.exp())
                .sum::<f32>()
                .min(1.0),
            question_names: self
                .leaders
                .iter()
                .map(|&place| self.certainty_of_naming(place))
                .fold(0.0, f32::max),
            question_length: (terms.searched.len() as f32).ln_1p(),
            ..ChainFeatures::default()
        }
    }

    fn of_passage(&self, shared: &ChainFeatures, place: usize) -> ChainFeatures {
        let passage = &self.pool.passages[place];
        let facts = &self.facts[place];
        let terms = &passage.terms;
        let open = |set: TermSet| terms.cover(set - self.held).min(1.5);
        let evidence = facts.evidence.clamp(MIN_EVIDENCE, 0.0);
        let mut features = ChainFeatures {
            evidence,
            likelihood: evidence.exp(),
            behind_best: shared.behind_best - evidence,
            bm25: passage.own.bm25,
            gain: gain(&facts.by_term, &self.best_by_term),
            open_cover: open(passage.own.terms),
            open_title_cover: open(passage.document.title.terms),
            open_name_cover: open(passage.own.terms & terms.names),
            open_value_cover: terms.cover(passage.document.named_values - self.held_values).min(1.0),
            earliness: earliness(passage, None),
            ..shared.clone()
        };
        for found in
            passage.found.iter().filter(|found| !((found.terms | found.related) - self.held).is_empty())
        {
            raise(&mut features.open_sentence_cover, open(found.terms));
            raise(&mut features.open_related_cover, open(found.related - passage.own.terms));
            raise(&mut features.has_wanted, f32::from(terms.wanted.is_in(found)));
        }
        for naming in &facts.namings {
            let is_new = (1.0 - self.named[naming.name] / naming.certainty.max(f32::EPSILON)).max(0.0);
            if naming.is_subject {
                raise(&mut features.named, naming.certainty);
                raise(&mut features.newly_named, naming.certainty * is_new);
            } else {
                let is_open = !(self.names[naming.name].terms - self.held).is_empty();
                raise(&mut features.mentions_name, naming.certainty);
                raise(&mut features.mentions_new_name, naming.certainty * f32::from(is_open));
                raise(&mut features.opens_with_name, naming.certainty * naming.earliness * is_new);
            }
        }
        for step in &self.steps {
            let chosen = &self.pool.passages[step.place];
            if chosen.document.number == passage.document.number {
                features.same_document += 1.0 / (1.0 + 2.0 * features.same_document);
                raise(&mut features.adjacent, f32::from(chosen.position.abs_diff(passage.position) == 1));
            }
        }
        features
    }

    /// Credits the links of the leaders that are not chosen, to both their ends.
    fn add_leaders(&self, all: &mut [ChainFeatures]) {
        for &leader in self.leaders.iter().filter(|&&leader| !self.facts[leader].is_chosen) {
            let promise = self.promise(leader);
            for link in
                self.links[&leader].iter().filter(|link| !link.is_asked && !self.facts[link.to].is_chosen)
            {
                let features = &mut all[link.to];
                let credit = if link.kind == LinkKind::Forward {
                    &mut features.leader_forward
                } else {
                    &mut features.leader_other
                };
                raise(credit, promise * link.strength);
                let adds = gain(&self.facts[link.to].by_term, &self.facts[leader].by_term);
                raise(&mut all[leader].prospect, link.strength * adds);
            }
        }
    }

    fn with_link(&self, unlinked: &ChainFeatures, link: &Link) -> ChainFeatures {
        let source = &self.pool.passages[link.from];
        let target = &self.pool.passages[link.to];
        let terms = &source.terms;
        let step = self.steps.iter().position(|step| step.place == link.from).unwrap_or_default();
        let taken = || self.steps.iter().filter_map(|step| step.link);
        let times = |factor: f32| link.strength * factor;
        let when = |holds: bool| link.strength * f32::from(holds);
        let mut features = ChainFeatures {
            is_linked: 1.0,
            forward: when(link.kind == LinkKind::Forward),
            backward: when(link.kind == LinkKind::Backward),
            shared: when(link.kind == LinkKind::Shared),
            same_subject: when(link.kind == LinkKind::SameSubject),
            from_first: when(step == 0),
            from_latest: when(step + 1 == self.steps.len()),
            link_trust: times(self.steps[step].trust),
            link_from_named: times(self.certainty_of_naming(link.from)),
            link_from_linked: when(self.steps[step].link.is_some()),
            link_is_asked: when(link.is_asked),
            link_is_first_out: when(taken().all(|taken| taken.from != link.from)),
            link_is_unused: when(taken().all(|taken| taken.edges[0].target != link.edges[0].target)),
            link_earliness: times(earliness(target, link.to_sentence)),
            link_gain: times(gain(&self.facts[link.to].by_term, &self.facts[link.from].by_term)),
            ..unlinked.clone()
        };
        if let Some(at) = link.from_sentence {
            features.link_sentence = times((source.scores[at] - self.facts[link.from].evidence).exp());
            features.link_sentence_cover =
                times(terms.cover(source.found[at].terms - source.document.title.terms));
            features.link_nearby_cover = times(terms.cover(link.nearby_terms - source.document.title.terms));
        }
        if let Some(at) = link.to_sentence {
            features.link_open_cover = times(terms.cover(target.found[at].terms - source.own.terms));
        }
        features
    }
}

fn raise(feature: &mut f32, value: f32) {
    *feature = feature.max(value);
}

/// What `offered` adds to `had`, term by term.
fn gain(offered: &[f32], had: &[f32]) -> f32 {
    offered.iter().zip(had).map(|(score, had)| (score - had).max(0.0)).sum()
}

/// 1 at the start of a document, and less for each chunk and, if one is given, each sentence further down.
fn earliness(passage: &Passage, sentence: Option<usize>) -> f32 {
    1.0 / (1.0 + passage.position as f32 + 0.3 * sentence.unwrap_or(0) as f32)
}
