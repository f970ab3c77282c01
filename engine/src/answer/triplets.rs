//! The retriever `triplets`: the edges whose source, relation and target together are most like the question.
//!
//! An edge that came from a document is read through the chunk that states it, so that the answer can cite it.

use clewdb_storage::{EdgeRef, Hop, NodeRef, View, analyzer};
use foldhash::{HashMap, HashSet};

use super::retrieve::{Likeness, pick};
use crate::base::schema;
use crate::explore::{Pick, Question, akin};
use crate::operators::{Selection, ranking};
use crate::scope::Scope;
use crate::{Result, Value};

/// How many of the best nodes have their edges scored, and how many of those edges are scored by their relation. Both
/// numbers are beyond the number asked for.
const SEEDS: usize = 100;
const FINALISTS: usize = 50;
/// What a relation counts for, with no vectors, if the question has all its words. An end counts up to 1.
const SPELLED_OUT: f32 = 0.5;

struct Triplet {
    edge: EdgeRef,
    score: f32,
    /// What is read for it.
    node: NodeRef,
    relation: String,
}

/// The nodes to read for the best edges, each with its edges. The page counts edges.
pub(super) fn retrieve(
    scope: Scope<'_>,
    question: &Question<'_>,
    selection: &Selection,
) -> Result<Vec<Pick>> {
    let view = scope.view;
    let count = selection.page.end();
    let Likeness { scores, query } = Likeness::new(scope, question, None)?;
    let likeness: HashMap<_, _> = scores.iter().map(|hit| (hit.node, hit.score)).collect();
    let like = |node: NodeRef| likeness.get(&node).copied().unwrap_or(0.0);
    let mut seeds = count.saturating_add(SEEDS);
    let mut triplets = loop {
        let mut edges = Vec::new();
        for edge in edges_of(scope, ranking::best(view, &scores, None, seeds)?.iter().map(|hit| hit.node))? {
            let names =
                (view.head(edge.source)?.id, view.edge_kind_name(edge.kind), view.head(edge.target)?.id);
            edges.push((like(edge.source) + like(edge.target), names, edge));
        }
        edges.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let read = edges
            .into_iter()
            .filter_map(|(score, _, edge)| Triplet::new(view, edge, score, &like, selection).transpose());
        let triplets = read.take(count.saturating_add(FINALISTS)).collect::<Result<Vec<_>>>()?;
        // A condition may refuse every edge of the best nodes.
        if triplets.len() >= count || seeds >= scores.len() {
            break triplets;
        }
        seeds = seeds.saturating_mul(8);
    };
    let relations: Vec<_> = triplets.iter().map(|triplet| triplet.relation.clone()).collect();
    let fits = match &query {
        Some(query) => query.similarities_of(&relations)?,
        None => relations.iter().map(|relation| SPELLED_OUT * share_asked(relation, question)).collect(),
    };
    for (triplet, fit) in triplets.iter_mut().zip(fits) {
        triplet.score += fit.max(0.0);
    }
    triplets.sort_by(|a, b| b.score.total_cmp(&a.score));
    selection.page.cut(&mut triplets);
    let mut picks = Vec::<Pick>::new();
    for Triplet { edge, score, node, .. } in triplets {
        match picks.iter_mut().find(|pick| pick.node == node) {
            Some(pick) => pick.via.push(edge),
            None => picks.push(Pick { via: vec![edge], ..pick(scope, question, node, score)? }),
        }
    }
    Ok(picks)
}

/// The distinct edges of `nodes`, but for those that only lay out a document.
fn edges_of(scope: Scope<'_>, nodes: impl Iterator<Item = NodeRef>) -> Result<HashSet<EdgeRef>> {
    let view = scope.view;
    let mut edges = HashSet::default();
    let chunk = view.node_kind(schema::CHUNK);
    let layout = [schema::PART_OF, schema::NEXT].map(|name| view.edge_kind(name));
    for node in nodes {
        scope.job.check()?;
        for edge in view.edges(node, Hop::default())? {
            if !layout.contains(&Some(edge.kind)) || Some(view.head(edge.source)?.kind) != chunk {
                edges.insert(edge);
            }
        }
    }
    Ok(edges)
}

impl Triplet {
    /// None if `selection` refuses everything that could be read for the edge.
    fn new(
        view: &View,
        edge: EdgeRef,
        score: f32,
        like: &impl Fn(NodeRef) -> f32,
        selection: &Selection,
    ) -> Result<Option<Self>> {
        let properties = view.edge_properties(edge)?;
        let kind = view.edge_kind_name(edge.kind);
        let list = |name: &str| properties.get(name).and_then(Value::as_list).unwrap_or_default();
        let mut readings = Vec::new();
        for (at, id) in list(schema::SUPPORT).iter().enumerate() {
            let phrase = list(schema::PHRASES).get(at).and_then(Value::as_str);
            readings.extend(
                view.find(id.as_str().unwrap_or_default())?.map(|chunk| (chunk, phrase.unwrap_or(kind))),
            );
        }
        readings.sort_by(|a, b| like(b.0).total_cmp(&like(a.0)));
        if readings.is_empty() {
            let mut ends = vec![edge.source, edge.target];
            // The end that is less like the question is the one that tells something new.
            ends.sort_by(|&a, &b| like(a).total_cmp(&like(b)));
            let chunk = view.node_kind(schema::CHUNK);
            let is_chunk = |&node: &NodeRef| view.head(node).is_ok_and(|head| Some(head.kind) == chunk);
            if ends.iter().any(is_chunk) && selection.kinds.is_none() {
                ends.retain(is_chunk);
            }
            readings.extend(ends.into_iter().map(|end| (end, kind)));
        }
        for (node, relation) in readings {
            let kind = view.head(node)?.kind;
            if selection.kinds.as_ref().is_none_or(|kinds| kinds.contains(&kind))
                && selection.filter.as_ref().map_or(Ok(true), |filter| filter.accepts(view, node))?
            {
                return Ok(Some(Self { edge, score, node, relation: relation.replace('_', " ") }));
            }
        }
        Ok(None)
    }
}

/// The share of a relation's words that the question has.
fn share_asked(relation: &str, question: &Question<'_>) -> f32 {
    let terms = analyzer::query_terms(relation);
    let asked = terms.iter().filter(|edge_term| question.stems().any(|term| akin(term, edge_term)));
    asked.count() as f32 / terms.len().max(1) as f32
}
