//! The retrievers: what ASK reads for a question.

use clewdb_storage::{NodeKind, NodeRef, Scored};

use super::triplets;
use crate::Result;
use crate::agents;
use crate::base::schema;
use crate::embed::Query;
use crate::explore::{self, Exploration, Pick, Question};
use crate::operators::{Selection, ranking};
use crate::scope::Scope;
use crate::settings::{Ranking, Retriever};

pub(super) fn run(scope: Scope<'_>, question: &Question<'_>, selection: &Selection) -> Result<Exploration> {
    let (name, mut picks) = match scope.settings.answer.retriever {
        Retriever::Explore => return agents::explore_by_policy(scope, question, selection),
        Retriever::Chunks => ("chunks", chunks(scope, question, selection)?),
        Retriever::Triplets => ("triplets", triplets::retrieve(scope, question, selection)?),
    };
    let first = picks.first().map_or(1.0, |pick| pick.score);
    for pick in picks.iter_mut() {
        pick.worth = pick.score / first;
    }
    Exploration::of_picks(scope.view, vec![("retriever", name.into())], picks)
}

/// The chunks most like the question or, in a graph that has none, the nodes.
fn chunks(scope: Scope<'_>, question: &Question<'_>, selection: &Selection) -> Result<Vec<Pick>> {
    let view = scope.view;
    let chunk =
        view.node_kind(schema::CHUNK).filter(|&chunk| view.node_count(chunk).is_ok_and(|count| count > 0));
    let kinds = selection.kinds.as_deref().or(chunk.as_ref().map(std::slice::from_ref));
    let wants_chunks = kinds.is_some_and(|kinds| kinds == chunk.as_slice());
    let summary = if wants_chunks { view.node_kind(schema::SUMMARY) } else { None };
    let both = chunk.zip(summary).map(<[_; 2]>::from);
    let mut likeness = Likeness::new(scope, question, both.as_ref().map(|both| &both[..]).or(kinds))?;
    if both.is_some() {
        let is_summary = |hit: &mut Scored| view.head(hit.node).is_ok_and(|head| Some(head.kind) == summary);
        let found = likeness.scores.extract_if(.., is_summary).collect();
        explore::summaries::credit(view, &mut likeness.scores, |_| Ok(found))?;
    }
    let mut best = ranking::best(view, &likeness.scores, selection.filter.as_ref(), selection.page.end())?;
    selection.page.cut(&mut best);
    best.into_iter().map(|hit| pick(scope, question, hit.node, hit.score)).collect()
}

/// A pick, with the words of the question that its node holds.
pub(super) fn pick(scope: Scope<'_>, question: &Question<'_>, node: NodeRef, score: f32) -> Result<Pick> {
    let mut pick = Pick::new(node, score);
    for (at, term) in question.terms.iter().enumerate() {
        let scorer = scope.view.scorer(std::slice::from_ref(term), scope.settings.search.bm25())?;
        if scorer.scores(&[node])?[0] > 0.0 {
            pick.words.push(question.spelling(at));
        }
    }
    Ok(pick)
}

/// How like the question nodes are, up to 1: by their vectors where there are some, and else by their words.
/// `ranking = hybrid` asks for both.
pub(super) struct Likeness<'a> {
    /// The scores that are above zero.
    pub scores: Vec<Scored>,
    pub query: Option<Query<'a>>,
}

impl<'a> Likeness<'a> {
    pub fn new(scope: Scope<'a>, question: &Question<'_>, kinds: Option<&[NodeKind]>) -> Result<Self> {
        let query = Query::if_possible(scope, question.text, kinds)?;
        let text = question.text;
        let mut scores = match &query {
            Some(query) if scope.settings.search.ranking != Ranking::Hybrid => query.similarities(kinds)?,
            _ => ranking::matches(scope, text, &scope.view.nodes(kinds)?)?,
        };
        scores.retain(|hit| hit.score > 0.0);
        let best = scores.iter().map(|hit| hit.score).fold(1.0, f32::max);
        for hit in scores.iter_mut() {
            hit.score /= best;
        }
        Ok(Self { scores, query })
    }
}
