//! Explores a graph of typed nodes: find those that the question names, and walk out from each.
//!
//! A node scores by how much of the question it explains. Each name has a share of the question by the rarity of
//! its words, and passes it to the nodes that its routes reach, so a node that several names reach collects several
//! shares. The words that name nothing are matched against the node's own text.

pub(super) mod anchors;
mod cues;
mod routes;

use clewdb_storage::{NodeKind, NodeRef, Scored};
use foldhash::HashMap;

use self::routes::{Route, Walker};
use super::{Pick, Question};
use crate::Result;
use crate::base::schema;
use crate::embed::Query;
use crate::operators::{Filter, ranking};
use crate::scope::Scope;

/// What a named node is worth itself: little if the question asks something of it, and most if it only names it.
const ASKED_OF: f32 = 0.6;
const ONLY_NAMED: f32 = 1.3;
/// How much more a node counts for having the type that is asked for.
const ASKED_KIND: f32 = 1.5;
/// What a node's text counts for: for all the question's words, and for those that name nothing.
const ALL_WORDS: f32 = 0.2;
const OTHER_WORDS: f32 = 1.0;
/// What nearness in meaning counts for. Edges say more than the short texts of such nodes.
const MEANING: f32 = 0.18;

#[derive(Clone, Copy)]
pub(super) struct Kinds<'a> {
    /// The types that some node has.
    pub present: &'a [NodeKind],
    /// The types that extraction made.
    pub extracted: &'a [NodeKind],
    /// The types to return.
    pub wanted: &'a [NodeKind],
}

/// The routes from each node that a name may mean, and the best that they give each node.
struct Reach {
    name: String,
    walks: Vec<Vec<Route>>,
    /// The worth, and the walk, route and end that give it.
    best: HashMap<NodeRef, (f32, [u32; 3])>,
}

/// The best `count` nodes of the wanted kinds that pass `filter`.
pub(super) fn explore(
    scope: Scope<'_>,
    question: &Question<'_>,
    query: Option<&Query<'_>>,
    kinds: Kinds<'_>,
    filter: Option<&Filter>,
    count: usize,
) -> Result<Vec<Pick>> {
    let Scope { view, settings, .. } = scope;
    let entity = view.node_kind(schema::ENTITY);
    let mut nameable = kinds.present.to_vec();
    nameable.retain(|kind| Some(*kind) == entity || !kinds.extracted.contains(kind));
    let mut cues = cues::cues(view, question, &nameable);
    let (names, mut idfs) = anchors::names(scope, question, question.runs(), &nameable)?;
    let anchors = anchors::choose(scope, question, names, &cues);
    cues.retain(|cue| !anchors.iter().any(|anchor| anchor.run.contains(&cue.word)));
    let asked = cues::asked(question, &cues);

    let mut other_terms: Vec<_> = (0..question.terms.len()).collect();
    for run in
        anchors.iter().map(|anchor| anchor.run.clone()).chain(cues.iter().map(|cue| cue.word..cue.word + 1))
    {
        for term in question.terms_in(&run) {
            other_terms.retain(|&other| other != term);
        }
    }
    // An id, or a name of stop words, has no rare term but names its node as surely as any.
    let rarest = (1.0 + f32::max(view.node_bound() as f32, 1.0)).ln();
    let weigh = |run: &_| {
        question.terms_in(run).map(|term| idfs[term]).sum::<f32>().clamp(0.5 * rarest, 1.2 * rarest)
    };
    let weights: Vec<f32> = anchors.iter().map(|anchor| weigh(&anchor.run)).collect();
    // A word that no node holds is part of the question that none explains.
    idfs.iter_mut().filter(|idf| **idf == 0.0).for_each(|idf| *idf = 0.5 * rarest);
    let whole =
        (weights.iter().sum::<f32>() + other_terms.iter().map(|&term| idfs[term]).sum::<f32>()).max(1.0);

    let walker = Walker { scope, cues: &cues, asked, extracted: kinds.extracted, entity };
    let staying =
        if cues.is_empty() && other_terms.is_empty() && anchors.len() == 1 { ONLY_NAMED } else { ASKED_OF };
    let (mut reaches, mut scores) = (Vec::new(), HashMap::<NodeRef, f32>::default());
    for (anchor, weight) in anchors.iter().zip(weights) {
        let name = question.words.written(anchor.run.clone()).to_owned();
        let mut reach = Reach { name, walks: Vec::new(), best: HashMap::default() };
        for &(start, sure) in &anchor.nodes {
            let mut routes = walker.routes(start, &anchor.run)?;
            routes[0].worth = staying;
            reach.add(routes, sure * weight / whole);
        }
        for (&node, (worth, _)) in reach.best.iter() {
            *scores.entry(node).or_default() += worth;
        }
        reaches.push(reach);
    }

    let other_words: Vec<_> = other_terms.iter().map(|&term| question.terms[term].clone()).collect();
    let texts = [(&question.terms, ALL_WORDS), (&other_words, OTHER_WORDS)];
    let mut scorers = Vec::new();
    for (terms, weight) in texts {
        scorers.push((view.scorer(terms, settings.search.bm25())?, weight / whole));
    }
    let asked_kinds = asked.map_or(&[][..], |asked| &cues[asked].node_kinds);
    let mut near = query.map_or(Ok(Vec::new()), |query| query.similarities(Some(kinds.wanted)))?;
    near.retain(|hit| hit.score > 0.0);
    let meaning = |node| query.map_or(0.0, |query| MEANING * query.similarity(node).max(0.0));
    let mut depth = count.max(100);
    let mut passed = loop {
        let mut nodes = scores.keys().copied().collect::<Vec<_>>();
        let mut more = false;
        for (scorer, _) in &scorers {
            let top = scorer.top(depth, Some(kinds.wanted))?;
            more |= top.len() >= depth;
            nodes.extend(top.iter().map(|hit| hit.node));
        }
        more |= near.len() > depth;
        nodes.extend(ranking::best(view, &near, None, depth)?.iter().map(|hit| hit.node));
        nodes.sort_unstable();
        nodes.dedup();
        let by_text = [scorers[0].0.scores(&nodes)?, scorers[1].0.scores(&nodes)?];
        let mut ranked = Vec::with_capacity(nodes.len());
        for (at, node) in nodes.into_iter().enumerate() {
            let kind = view.head(node)?.kind;
            let text = by_text[0][at] * scorers[0].1 + by_text[1][at] * scorers[1].1;
            let fit = if asked_kinds.contains(&kind) { ASKED_KIND } else { 1.0 };
            let score = fit * (scores.get(&node).unwrap_or(&0.0) + text + meaning(node));
            if kinds.wanted.contains(&kind) {
                ranked.push(Scored { node, score });
            }
        }
        view.rank(&mut ranked, if filter.is_some() { usize::MAX } else { count })?;
        let mut passed = Vec::new();
        for hit in ranked {
            if passed.len() < count && filter.map_or(Ok(true), |filter| filter.accepts(view, hit.node))? {
                passed.push(Pick::new(hit.node, hit.score));
            }
        }
        if passed.len() >= count || !more {
            break passed;
        }
        depth = depth.saturating_mul(8);
    };

    let first = passed.first().map_or(1.0, |pick| pick.score);
    for pick in &mut passed {
        pick.worth = pick.score / first;
        for reach in reaches.iter() {
            reach.explain(pick);
        }
    }
    for (&term, word) in other_terms.iter().zip(other_words) {
        let scorer = view.scorer(&[word], settings.search.bm25())?;
        for pick in &mut passed {
            if scorer.scores(&[pick.node])?[0] > 0.0 {
                pick.words.push(question.spelling(term));
            }
        }
    }
    Ok(passed)
}

impl Reach {
    fn add(&mut self, routes: Vec<Route>, share: f32) {
        for (at, route) in (0..).zip(&routes) {
            for (place, end) in (0..).zip(&route.ends) {
                // More ways to a node break a tie.
                let worth = share * route.worth * (1.0 - 0.01 / end.ways as f32);
                let best = self.best.entry(end.node).or_default();
                if worth > best.0 {
                    *best = (worth, [self.walks.len() as u32, at, place]);
                }
            }
        }
        self.walks.push(routes);
    }

    fn explain(&self, pick: &mut Pick) {
        match self.best.get(&pick.node).map(|(_, at)| at.map(|part| part as usize)) {
            Some([_, 0, _]) => pick.named = Some(self.name.clone()),
            Some([walk, route, place]) => {
                // The ways from two names may end in the same edges.
                let mut edges = routes::edges(&self.walks[walk], route, place);
                edges.retain(|edge| !pick.via.contains(edge));
                pick.via.extend(edges);
            }
            None => {}
        }
    }
}
