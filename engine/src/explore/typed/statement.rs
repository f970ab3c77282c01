//! Writes an interpretation as a statement that gives its nodes: a pipeline where one can say it, and else Cypher.

use clewdb_storage::{Direction, NodeRef, Run, View};
use serde_json::Value as Json;

use super::conditions::Test;
use super::context::Context;
use super::interpretation::Interpretation;
use super::measures::{Bound, Measure};
use super::mentions::{Match, Mention};
use super::routes::Route;
use crate::Result;

pub(super) fn write(context: &Context<'_>, one: &Interpretation<'_>) -> Result<String> {
    let view = context.scope.view;
    let mut terms = one.open_terms.clone();
    if !one.is_search {
        let is_held =
            |&term: &usize| one.nodes.iter().any(|&node| context.holders.holds(term, one.kind, node));
        terms.retain(is_held);
    } else if terms.is_empty() {
        terms = context.terms_in(0..context.question.words.len());
    }
    let words = Vec::from_iter(terms.iter().map(|&term| context.question.spelling(term))).join(" ");
    if one.is_search {
        let ranking = if context.meaning.is_some() { " WITH ranking = hybrid" } else { "" };
        return Ok(format!(
            "SEARCH {} TYPE {}{ranking}",
            string(&words),
            name(view.node_kind_name(one.kind))
        ));
    }
    let is_on_node = |bound: &Bound| matches!(bound.measure, Measure::Property(_) | Measure::Date(_));
    let mut text = if one.bounds.iter().all(is_on_node) { pipeline(view, one)? } else { cypher(view, one)? };
    if !words.is_empty() && one.merits.is_none() && one.nodes.len() > 1 {
        text += &format!(" | RANK BY {}", string(&words));
    }
    Ok(text)
}

fn pipeline(view: &View, one: &Interpretation<'_>) -> Result<String> {
    let mut sides = Vec::new();
    for route in &one.routes {
        sides.push(("INTERSECT", route_pipeline(view, route)?));
    }
    if sides.is_empty() {
        sides.push(("", format!("NODES TYPE {}", name(view.node_kind_name(one.kind)))));
    }
    for route in &one.negated {
        sides.push(("EXCEPT", route_pipeline(view, route)?));
    }
    let mut text = if sides.len() == 1 { sides[0].1.clone() } else { format!("({})", sides[0].1) };
    for (operation, side) in &sides[1..] {
        text += &format!(" {operation} ({side})");
    }
    for bound in &one.bounds {
        if let Measure::Property(property) | Measure::Date(property) = &bound.measure {
            let field = field(property);
            text += &format!(" | WHERE {}", test(&field, bound));
            if bound.test.number().is_none() {
                text += &format!(" | ORDER BY {field}{}", order(bound));
            }
        }
    }
    Ok(text)
}

fn route_pipeline(view: &View, route: &Route<'_>) -> Result<String> {
    let Mention { kind, nodes, by, .. } = route.mention;
    let mut text = match by {
        Match::Value(value) => {
            let test = if value.is_item { "CONTAINS" } else { "=" };
            let kind = name(view.node_kind_name(*kind));
            format!("NODES TYPE {kind} WHERE {} {test} {}", field(&value.property), string(&value.value))
        }
        _ => format!("NODES {}", ids(view, nodes)?),
    };
    for layer in &route.layers {
        let Run { direction, kind, neighbor_kind } = layer.run;
        let way = if direction == Direction::Out { "OUT" } else { "IN" };
        let (edge_type, node_type) = (view.edge_kind_name(kind), view.node_kind_name(neighbor_kind));
        text += &format!(" | NEIGHBORS {way} VIA {} TYPE {}", name(edge_type), name(node_type));
        if layer.skips_start {
            text += &format!(" WHERE id NOT IN [{}]", ids(view, nodes)?);
        }
    }
    Ok(text)
}

/// The answers are `n`, and the edge by which the first route arrives is `e`. Each step has a MATCH of its own, as one
/// pattern may not use an edge twice.
fn cypher(view: &View, one: &Interpretation<'_>) -> Result<String> {
    let mut clauses = Vec::new();
    let label = |kind| name(view.node_kind_name(kind));
    if one.routes.is_empty() {
        clauses.push(format!("MATCH (n:{})", label(one.kind)));
    }
    let reads_edge = one.bounds.iter().any(|bound| matches!(bound.measure, Measure::EdgeProperty(_)));
    for (letter, route) in ('a'..).zip(&one.routes) {
        let hops = route.layers.len();
        let node = |after: usize| if after == hops { "n".to_owned() } else { format!("{letter}{after}") };
        let start = node(0);
        clauses.push(format!(
            "MATCH ({start}:{}) WHERE {}",
            label(route.mention.kind),
            is_named(view, route, &start)?
        ));
        for (at, layer) in route.layers.iter().enumerate() {
            let edge = if reads_edge && letter == 'a' && at + 1 == hops { "e" } else { "" };
            clauses.push(format!("MATCH ({}){}", node(at), step(view, layer.run, edge, &node(at + 1))));
            if layer.skips_start {
                clauses.push(format!(
                    "WHERE NOT {}.id IN [{}]",
                    node(at + 1),
                    ids(view, &route.mention.nodes)?
                ));
            }
        }
    }
    let mut kept = if reads_edge { "n, e" } else { "n" }.to_owned();
    let mut tests = Vec::new();
    for route in &one.negated {
        tests.push(match route.last() {
            Some(run) => {
                let (start, is_named) = (label(route.mention.kind), is_named(view, route, "x")?);
                format!("COUNT {{ MATCH (x:{start}){} WHERE {is_named} }} = 0", step(view, run, "", "n"))
            }
            None => format!("NOT n.id IN [{}]", ids(view, &route.mention.nodes)?),
        });
    }
    let mut result = "RETURN DISTINCT n".to_owned();
    for (at, bound) in one.bounds.iter().enumerate() {
        let value = match &bound.measure {
            Measure::Property(property) | Measure::Date(property) => format!("n.{}", name(property)),
            Measure::EdgeProperty(property) => format!("e.{}", name(property)),
            Measure::Count(run) => format!("COUNT {{ (n){} }}", step(view, *run, "", "")),
            Measure::Neighbor(run) => {
                clauses.push(format!("MATCH (n){}", step(view, *run, "", &format!("v{at}"))));
                kept += &format!(", v{at}");
                format!("toFloat(v{at}.name)")
            }
        };
        if bound.test.number().is_some() || !matches!(bound.measure, Measure::Count(_)) {
            tests.push(test(&value, bound));
        }
        if bound.test.number().is_none() {
            let best = if bound.test == Test::Greatest { "max" } else { "min" };
            result = format!("WITH n, {best}({value}) AS value RETURN n ORDER BY value{}", order(bound));
        }
    }
    if !tests.is_empty() {
        clauses.push(format!("WITH DISTINCT {kept} WHERE {}", tests.join(" AND ")));
    }
    clauses.push(result);
    Ok(clauses.join(" "))
}

/// The Cypher condition that `variable` is one of the nodes that a route starts from.
fn is_named(view: &View, route: &Route<'_>, variable: &str) -> Result<String> {
    Ok(match &route.mention.by {
        Match::Value(value) if !is_field(&value.property) => {
            let (property, text) = (format!("{variable}.{}", name(&value.property)), string(&value.value));
            if value.is_item { format!("{text} IN {property}") } else { format!("{property} = {text}") }
        }
        _ => format!("{variable}.id IN [{}]", ids(view, &route.mention.nodes)?),
    })
}

fn step(view: &View, run: Run, edge: &str, node: &str) -> String {
    let edge = format!("[{edge}:{}]", name(view.edge_kind_name(run.kind)));
    let node = format!("({node}:{})", name(view.node_kind_name(run.neighbor_kind)));
    if run.direction == Direction::Out { format!("-{edge}->{node}") } else { format!("<-{edge}-{node}") }
}

/// A bound as a condition on `value`, which both languages write alike.
fn test(value: &str, bound: &Bound) -> String {
    let is_date = matches!(bound.measure, Measure::Date(_));
    match bound.test {
        Test::Greatest | Test::Least => format!("{value} IS NOT NULL"),
        Test::Above(year) if is_date => format!("{value} >= \"{}\"", year + 1.0),
        Test::AtLeast(year) if is_date => format!("{value} >= \"{year}\""),
        Test::Below(year) if is_date => format!("{value} < \"{year}\""),
        Test::AtMost(year) if is_date => format!("{value} < \"{}\"", year + 1.0),
        Test::Equal(year) if is_date => format!("{value} >= \"{year}\" AND {value} < \"{}\"", year + 1.0),
        Test::Above(number) => format!("{value} > {}", literal(number)),
        Test::AtLeast(number) => format!("{value} >= {}", literal(number)),
        Test::Below(number) => format!("{value} < {}", literal(number)),
        Test::AtMost(number) => format!("{value} <= {}", literal(number)),
        Test::Equal(number) => format!("{value} = {}", literal(number)),
    }
}

/// Whole numbers that are too large for an integer get an exponent.
fn literal(number: f64) -> String {
    if number.abs() < 1e15 { number.to_string() } else { format!("{number:e}") }
}

fn order(bound: &Bound) -> &'static str {
    if bound.test == Test::Greatest { " DESC" } else { "" }
}

fn ids(view: &View, nodes: &[NodeRef]) -> Result<String> {
    let mut ids = Vec::new();
    for &node in nodes {
        ids.push(string(view.head(node)?.id));
    }
    ids.sort();
    Ok(ids.join(", "))
}

fn string(text: &str) -> String {
    Json::from(text).to_string()
}

/// The name of a type or property, in backticks unless it is a plain word.
fn name(text: &str) -> String {
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !["null", "true", "false", "not"].contains(&text.to_ascii_lowercase().as_str());
    if is_word { text.to_owned() } else { format!("`{}`", text.replace('`', "``")) }
}

/// Whether a pipeline would take this name of a property for one of a row's own fields.
fn is_field(property: &str) -> bool {
    const FIELDS: [&str; 14] = [
        "degree",
        "edge",
        "edges",
        "id",
        "labels",
        "name",
        "node",
        "properties",
        "reached",
        "score",
        "snippet",
        "source",
        "text",
        "type",
    ];
    FIELDS.contains(&property.to_ascii_lowercase().as_str())
}

fn field(property: &str) -> String {
    if is_field(property) { format!("properties.{}", name(property)) } else { name(property) }
}
