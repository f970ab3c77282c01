//! NEAREST: the nodes whose vectors are most like a given one. Every vector is compared, so the result is exact.

use clewdb_storage::{NodeRef, Scored, Vector};

use super::sources::fetch_until_full;
use super::{Rows, Scope, Selection, ranking};
use crate::text::display::{clip, json};
use crate::{Code, Error, Result, Value};

/// What the vectors are compared with.
pub(crate) enum Target {
    Vector(Vector),
    /// The vector of this node, which is left out of the result.
    Node(NodeRef),
}

impl Target {
    pub fn of_value(value: &Value) -> Result<Self> {
        let Some(vector) = Vector::of_value(value) else {
            let error =
                Error::invalid(format!("expected a list of numbers, found {}", clip(&json(value), 60)));
            return Err(error.with_help("NEAREST takes a vector, NEAREST TO a node's id, and SEARCH a text"));
        };
        Ok(Self::Vector(vector))
    }
}

/// Ranks by the vectors in `property`, or with none by those that the embedding model has made.
pub(crate) fn nearest(
    scope: Scope<'_>,
    target: Target,
    property: Option<&str>,
    selection: &Selection,
) -> Result<Rows> {
    let (query, own) = match target {
        Target::Vector(vector) => (vector, None),
        Target::Node(node) => (vector_of(scope, node, property)?, Some(node)),
    };
    if query.similarity(&query) == 0.0 {
        let error =
            Error::invalid("the vector holds only zeros, so nothing is nearer to it than anything else");
        return Err(error.with_help("check the model that made it"));
    }
    let mut scored = match property {
        Some(property) => by_property(scope, &query, property, selection)?,
        None => by_model(scope, &query, selection)?,
    };
    scored.retain(|hit| Some(hit.node) != own);
    let rows = Rows { terms: Some(Vec::new()), ..Rows::default() };
    fetch_until_full(scope, rows, selection, |depth| ranking::best(scope.view, &scored, None, depth))
}

fn vector_of(scope: Scope<'_>, node: NodeRef, property: Option<&str>) -> Result<Vector> {
    let stored = scope.view.node(node)?;
    let missing = |place: &str| Error::invalid(format!("the node {:?} has no vector{place}", stored.id));
    match property {
        Some(name) => stored.properties.get(name).and_then(Vector::of_value).ok_or_else(|| {
            let names = stored.properties.keys().map(String::as_str).filter(|other| *other != name);
            missing(&format!(" in {name}")).suggest(name, names, "a vector is a list of numbers")
        }),
        None => scope.view.vector(node).ok_or_else(|| {
            missing(" from an embedding model")
                .with_help("name the property that holds yours, as in BY embedding")
        }),
    }
}

fn by_model(scope: Scope<'_>, query: &Vector, selection: &Selection) -> Result<Vec<Scored>> {
    let help = "name the property that holds your own vectors, as in BY embedding";
    let Some(space) = scope.view.vector_space() else {
        return Err(
            Error::new(Code::NoModel, "no embedding model has given the nodes vectors").with_help(help)
        );
    };
    if space.width as usize != query.width() {
        let message = format!(
            "the vector has {} numbers, and the embedding model's have {}",
            query.width(),
            space.width
        );
        return Err(Error::new(Code::VectorMismatch, message).with_help(help));
    }
    Ok(scope.view.similarities(query, selection.kinds.as_deref()))
}

fn by_property(
    scope: Scope<'_>,
    query: &Vector,
    property: &str,
    selection: &Selection,
) -> Result<Vec<Scored>> {
    let view = scope.view;
    let kinds = selection.kinds.as_deref();
    let found = scope.job.stoppable(|go_on| view.property_similarities(property, query, kinds, go_on))?;
    for node in found.unfit {
        scope.job.check()?;
        // The condition may be what tells vectors of several widths apart. It sees these rows with a score of 0.
        let rows = Rows { terms: Some(Vec::new()), ..Rows::default() };
        if selection.filter.as_ref().map_or(Ok(true), |filter| filter.keeps(view, &rows, &mut node.into()))? {
            return Err(unfit(scope, node, property, query.width())?);
        }
    }
    if found.scores.is_empty() && view.node_bound() > 0 {
        scope.job.warn_once(format!("no node has a vector in a property {property:?}"));
    }
    Ok(found.scores)
}

fn unfit(scope: Scope<'_>, node: NodeRef, property: &str, width: usize) -> Result<Error> {
    let node = scope.view.node(node)?;
    let fault = match node.properties.get(property).and_then(Vector::of_value) {
        Some(vector) => {
            format!("has {} numbers, and the vector to compare it with has {width}", vector.width())
        }
        None => "is no list of numbers".to_owned(),
    };
    let error = Error::new(Code::VectorMismatch, format!("the {property} of the node {:?} {fault}", node.id));
    Ok(error.with_help("correct it, or leave such nodes out with TYPE or WHERE"))
}
