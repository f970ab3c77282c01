//! The interpretations of a question with their features, which `benches/typed_weights.py` fits the weights on.

use clewdb_storage::Scored;
use serde_json::{Value as Json, json};

use super::context::Context;
use super::{DEPTH, Kinds, candidates, mentions, ranking, routes, statement};
use crate::Result;
use crate::embed::Query;
use crate::explore::Question;
use crate::rank::Features;
use crate::rank::typed::TypedWeights;
use crate::scope::Scope;

/// How many interpretations are given, and how many nodes of each.
const INTERPRETATIONS: usize = 120;
const NODES: usize = 25;

/// Each has its statement, its features that are not zero, and its first nodes with their shares.
pub(crate) fn interpretations(scope: Scope<'_>, weights: &TypedWeights, text: &str) -> Result<Json> {
    let view = scope.view;
    let question = Question::put_to(scope, text)?;
    let present = Vec::from_iter(view.node_kinds().map(|(kind, _)| kind));
    let present =
        Vec::from_iter(present.into_iter().filter(|&kind| view.node_count(kind).is_ok_and(|n| n > 0)));
    let query = Query::if_possible(scope, text, None)?;
    let kinds = Kinds { present: &present, extracted: &[], wanted: &present };
    let context = Context::new(scope, &question, query.as_ref(), kinds, weights)?;
    let mentions = mentions::find(&context)?;
    let (routes, _) = routes::walk(&context, &mentions, DEPTH)?;
    let mut all = Vec::new();
    for (at, one) in candidates::all(&context, &routes, DEPTH)?.0.iter().take(INTERPRETATIONS).enumerate() {
        let mut features = Vec::new();
        add(&one.features, &mut features);
        for route in one.all_routes() {
            add(&route.features, &mut features);
            add(&route.mention.features, &mut features);
        }
        let shares = ranking::shares(&context, one, at < ranking::LEADERS)?;
        let mut scored =
            Vec::from_iter(one.nodes.iter().zip(shares).map(|(&node, score)| Scored { node, score }));
        view.rank(&mut scored, NODES)?;
        let mut nodes = Vec::new();
        for hit in scored {
            nodes.push((view.head(hit.node)?.id, hit.score));
        }
        all.push(
            json!({"statement": statement::write(&context, one)?, "features": features, "nodes": nodes}),
        );
    }
    Ok(all.into())
}

fn add<F: Features>(features: &F, named: &mut Vec<(&'static str, f32)>) {
    let values = features.values();
    let pairs = F::NAMES.iter().copied().zip(values.as_ref().iter().copied());
    named.extend(pairs.filter(|&(_, value)| value != 0.0));
}
