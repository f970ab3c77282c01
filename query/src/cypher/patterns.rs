//! Builds patterns.

use clewdb_grammar::cypher::Rule;

use super::clauses::written;
use super::expressions::operand;
use super::*;
use crate::{Direction, Error};

/// The patterns that come next among `parts`.
pub(super) fn patterns(parts: &mut Children<'_>) -> Result<Vec<Pattern>> {
    parts.take_all(Rule::pattern).map(pattern).collect()
}

pub(super) fn pattern(tree: Tree<'_>) -> Result<Pattern> {
    let span = tree.span();
    let mut pattern = Pattern { variable: None, shortest: None, nodes: Vec::new(), edges: Vec::new() };
    for part in tree.children() {
        match part.rule() {
            Rule::name => pattern.variable = Some(name(&part)?),
            Rule::shortest if part.text().eq_ignore_ascii_case("shortestPath") => {
                pattern.shortest = Some(Shortest::One)
            }
            Rule::shortest => pattern.shortest = Some(Shortest::All),
            Rule::node => pattern.nodes.push(node(part)?),
            Rule::edge => pattern.edges.push(edge(part)?),
            _ => {}
        }
    }
    let is_one_step =
        matches!(&pattern.edges[..], [edge] if edge.length.is_none_or(|(fewest, _)| fewest <= 1));
    if pattern.shortest.is_some() && !is_one_step {
        return Err(Error::syntax("a shortest path joins two nodes, and its least length is 0 or 1", span)
            .with_help("write it as shortestPath((a)-[*]-(b))"));
    }
    Ok(pattern)
}

pub(super) fn node(tree: Tree<'_>) -> Result<NodePattern> {
    let mut node =
        NodePattern { variable: None, labels: Vec::new(), properties: None, written: written(&tree) };
    for part in tree.children() {
        match part.rule() {
            Rule::name => node.variable = Some(name(&part)?),
            Rule::or_label if let Some(choices) = node.labels.last_mut() => choices.push(inner_name(part)?),
            Rule::label => node.labels.push(vec![inner_name(part)?]),
            _ => node.properties = Some(operand(part)?),
        }
    }
    Ok(node)
}

fn edge(tree: Tree<'_>) -> Result<EdgePattern> {
    let written = written(&tree);
    let mut edge = EdgePattern {
        variable: None,
        types: Vec::new(),
        direction: None,
        length: None,
        properties: None,
        written,
    };
    for part in tree.children() {
        match part.rule() {
            Rule::left_arrow => edge.direction = Some(Direction::In),
            // With a head at each end it points either way.
            Rule::right_arrow => edge.direction = edge.direction.xor(Some(Direction::Out)),
            Rule::name => edge.variable = Some(name(&part)?),
            Rule::label | Rule::or_label => edge.types.push(inner_name(part)?),
            Rule::length => edge.length = Some(length(part)?),
            _ => edge.properties = Some(operand(part)?),
        }
    }
    Ok(edge)
}

fn length(tree: Tree<'_>) -> Result<(usize, usize)> {
    let count = |number: Tree<'_>| {
        number.text().parse().map_err(|_| Error::syntax("a path's length is a whole number", number.span()))
    };
    let mut parts = tree.children();
    parts.expect()?;
    let fewest = parts.take_if(Rule::number).map(count).transpose()?;
    let most = match parts.take_if(Rule::dots) {
        Some(_) => parts.next().map(count).transpose()?,
        None => fewest,
    };
    Ok((fewest.unwrap_or(1), most.unwrap_or(usize::MAX)))
}
