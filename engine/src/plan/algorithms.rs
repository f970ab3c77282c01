//! Binds the clauses of PAGERANK, COMPONENTS, COMMUNITIES, TOPICS, NEAREST and a weighted PATH, and runs them.

use clewdb_query::{Algorithm, Arg, Clauses, Near};
use clewdb_storage::NodeRef;

use super::Binder;
use crate::algorithms::{self, Links, topics};
use crate::operators::{self, Property, Rows, Selection, Target};
use crate::scope::Scope;
use crate::{Error, Result};

impl Binder<'_> {
    /// `VIA`, the direction, `HOPS` and `WEIGHT`.
    pub(super) fn links(self, scope: Scope<'_>, clauses: &Clauses) -> Result<Links> {
        let weight = clauses.weight.as_ref().map(|name| self.string(name)).transpose()?;
        Ok(Links {
            walk: self.walk(scope.view, clauses, usize::MAX)?,
            weight: weight.map(|name| Property::in_any_case(&[&name])),
        })
    }

    pub(super) fn algorithm(
        self,
        scope: Scope<'_>,
        algorithm: &Algorithm,
        clauses: &Clauses,
        selection: &Selection,
    ) -> Result<Rows> {
        let links = self.links(scope, clauses)?;
        match algorithm {
            Algorithm::PageRank { from } => {
                let seeds = self.nodes(scope.view, from)?;
                let seeds = seeds.map(|nodes| Vec::from_iter(nodes.into_iter().map(|node| (node, 1.0))));
                self.pagerank(scope, seeds.as_deref(), clauses, selection)
            }
            Algorithm::Components { is_strong } => {
                refuse_results_in_condition(clauses, &["component", "size"])?;
                algorithms::components(scope, selection, &links, *is_strong)
            }
            Algorithm::Communities => {
                refuse_results_in_condition(clauses, &["community", "size"])?;
                algorithms::communities(scope, selection, &links)
            }
            Algorithm::Topics => {
                refuse_results_in_condition(clauses, &["label", "size", "first_date", "last_date"])?;
                topics::rows(scope, selection)
            }
        }
    }

    pub(super) fn pagerank(
        self,
        scope: Scope<'_>,
        seeds: Option<&[(NodeRef, f64)]>,
        clauses: &Clauses,
        selection: &Selection,
    ) -> Result<Rows> {
        refuse_results_in_condition(clauses, &["score"])?;
        algorithms::pagerank(scope, selection, &self.links(scope, clauses)?, seeds)
    }

    pub(super) fn nearest(
        self,
        scope: Scope<'_>,
        near: &Near,
        by: Option<&Arg>,
        selection: &Selection,
    ) -> Result<Rows> {
        let target = match near {
            Near::Vector(vector) => {
                Target::of_value(&self.value(vector)?).map_err(|error| error.at(vector.span.clone()))?
            }
            Near::Node(id) => Target::Node(self.node(scope.view, id)?),
        };
        let property = by.map(|name| self.string(name)).transpose()?;
        operators::nearest(scope, target, property.as_deref(), selection)
    }
}

/// Where `| PAGERANK` starts: at the incoming nodes, by their scores if some have one above zero.
pub(super) fn seeds(rows: &Rows) -> Result<Vec<(NodeRef, f64)>> {
    let is_ranked = rows.rows.iter().any(|row| row.score > 0.0);
    let weights = rows.rows.iter().map(|row| if is_ranked { f64::from(row.score.max(0.0)) } else { 1.0 });
    Ok(rows.nodes_for("PAGERANK")?.into_iter().zip(weights).collect())
}

/// An algorithm's own `WHERE` runs before it, and would take the name of a result for a property that nothing has.
fn refuse_results_in_condition(clauses: &Clauses, results: &[&str]) -> Result<()> {
    let Some(name) = results.iter().find(|name| clauses.reads_field(name)) else { return Ok(()) };
    Err(Error::invalid(format!("this WHERE chooses the nodes that take part, before there is a {name}"))
        .with_help(format!(
            "put | before it to choose among the results, or write properties.{name} for the property"
        )))
}
