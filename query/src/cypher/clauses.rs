//! Builds queries and their clauses.

use clewdb_grammar::cypher::Rule;

use super::operators::expression;
use super::patterns::{node, pattern, patterns};
use super::*;
use crate::{Error, Spanned};

pub(super) fn query(tree: Tree<'_>) -> Result<Query> {
    let mut sides = Vec::new();
    let mut clauses: Vec<Spanned<Clause>> = Vec::new();
    let mut is_union_all = None;
    for part in tree.children() {
        let span = part.span();
        if part.rule() == Rule::union {
            let is_all = part.children().any(|word| word.rule() == Rule::ALL);
            if *is_union_all.get_or_insert(is_all) != is_all {
                return Err(Error::syntax("a query cannot mix UNION and UNION ALL", span)
                    .with_help("use one throughout"));
            }
            sides.push(std::mem::take(&mut clauses));
        } else if clauses.last().is_some_and(|last| matches!(last.value, Clause::Return(_))) {
            return Err(Error::syntax("no clause can follow RETURN", span)
                .with_help("use WITH to pass rows on, or end the statement with ;"));
        } else {
            clauses.push(Spanned { value: clause(part)?, span });
        }
    }
    sides.push(clauses);
    Ok(Query { sides, is_union_all: is_union_all == Some(true) })
}

fn clause(tree: Tree<'_>) -> Result<Clause> {
    let mut parts = tree.children();
    let is_optional = parts.take_if(Rule::OPTIONAL).is_some();
    let detaches = parts.take_if(Rule::DETACH).is_some();
    let keyword = parts.expect()?;
    Ok(match keyword.rule() {
        Rule::MATCH => matching(is_optional, parts)?,
        Rule::RETURN => Clause::Return(projection(parts)?.into()),
        Rule::WITH => Clause::With(projection(parts)?.into()),
        Rule::UNWIND => {
            Clause::Unwind { list: expression(parts.expect()?)?, variable: name(&parts.expect()?)? }
        }
        Rule::CREATE => Clause::Create(patterns(&mut parts)?),
        Rule::MERGE => merge(parts)?,
        Rule::SET | Rule::REMOVE => Clause::Set(parts.map(change).collect::<Result<_>>()?),
        Rule::DELETE => Clause::Delete { detaches, targets: parts.map(expression).collect::<Result<_>>()? },
        _ => return Err(unsupported(&keyword)),
    })
}

pub(super) fn matching(is_optional: bool, mut parts: Children<'_>) -> Result<Clause> {
    let patterns = patterns(&mut parts)?;
    Ok(Clause::Match { is_optional, patterns, condition: parts.next().map(inner_expression).transpose()? })
}

fn unsupported(clause: &Tree<'_>) -> Error {
    let word = clause.text().split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    let (what, help) = match word.to_ascii_uppercase().as_str() {
        "CALL" => (
            "procedures and CALL are",
            "SCHEMA lists the types, SEARCH … | MATCH … searches text, and COUNT { … } or COLLECT { … } runs a subquery",
        ),
        "FOREACH" => ("FOREACH is", "use UNWIND"),
        "LOAD" => ("LOAD CSV is", r#"use IMPORT FROM "file.csv""#),
        "CONSTRAINT" => ("constraints are", "a node's id is always unique, and CREATE INDEX makes an index"),
        _ => ("USE is", "a database holds one graph"),
    };
    let start = clause.span().start;
    Error::unsupported(format!("{what} not supported"), start..start + word.len()).with_help(help)
}

fn projection(mut clause: Children<'_>) -> Result<Projection> {
    let mut projection = Projection::default();
    for part in clause.expect()?.children().chain(clause) {
        match part.rule() {
            Rule::DISTINCT => projection.is_distinct = true,
            Rule::star => projection.has_star = true,
            Rule::item => projection.items.push(item(part)?),
            Rule::order => projection.order = part.children().skip(1).map(sort_key).collect::<Result<_>>()?,
            Rule::skip => projection.skip = Some(inner_expression(part)?),
            Rule::limit => projection.limit = Some(inner_expression(part)?),
            _ => projection.condition = Some(inner_expression(part)?),
        }
    }
    Ok(projection)
}

fn item(tree: Tree<'_>) -> Result<Item> {
    let mut parts = tree.children();
    let first = parts.expect()?;
    let mut written = written(&first);
    let value = expression(first)?;
    if let ExprKind::Variable(variable) = &*value.kind {
        written.text.clone_from(variable);
    }
    let alias = parts.next().map(|alias| name(&alias)).transpose()?;
    Ok(Item { value, has_alias: alias.is_some(), name: alias.unwrap_or(written) })
}

pub(super) fn written(tree: &Tree<'_>) -> Name {
    let span = tree.span();
    Name { text: tree.text()[..span.len()].to_owned(), span }
}

fn sort_key(tree: Tree<'_>) -> Result<(Expr, bool)> {
    let mut parts = tree.children();
    Ok((expression(parts.expect()?)?, parts.take_if(Rule::DESC).is_some()))
}

fn merge(mut parts: Children<'_>) -> Result<Clause> {
    let pattern = pattern(parts.expect()?)?;
    let mut on_create = Vec::new();
    let mut on_match = Vec::new();
    for action in parts {
        let mut parts = action.children();
        let changes = if parts.expect()?.rule() == Rule::CREATE { &mut on_create } else { &mut on_match };
        for part in parts.skip(1) {
            changes.push(change(part)?);
        }
    }
    Ok(Clause::Merge { pattern, on_create, on_match })
}

/// An item of `SET` or of `REMOVE`.
fn change(tree: Tree<'_>) -> Result<Change> {
    let sets = tree.rule() == Rule::change;
    let span = tree.span();
    let mut parts = tree.children();
    let target = expression(parts.expect()?)?;
    let labels = parts.take_all(Rule::label).map(inner_name).collect::<Result<Vec<_>>>()?;
    if !labels.is_empty() {
        return Ok(Change::Labels { target, labels, adds: sets });
    }
    let keeps_others = parts.next().is_some_and(|sign| sign.rule() == Rule::plus_equals);
    let value = match parts.next() {
        Some(value) => expression(value)?,
        None => Expr::new(ExprKind::Null, span.clone()),
    };
    match *target.kind {
        ExprKind::Property(target, key) if !keeps_others => Ok(Change::Property { target, key, value }),
        ExprKind::Property(..) => Err(Error::syntax("+= adds a map to a node or an edge", span)
            .with_help("for a number, write n.x = n.x + 1")),
        _ if sets => Ok(Change::Properties { target, map: value, keeps_others }),
        _ => Err(Error::syntax("REMOVE takes a property or a label", span)
            .with_help("DELETE removes a node or an edge")),
    }
}

pub(super) fn index_command(tree: Tree<'_>) -> Result<IndexCommand> {
    let mut parts = tree.children();
    let creates = parts.expect()?.rule() == Rule::CREATE;
    let kind = parts.expect()?;
    if kind.rule() == Rule::constraint {
        return Err(unsupported(&kind));
    }
    if !creates {
        return Ok(IndexCommand::Drop { name: name(&parts.expect()?)?, if_exists: parts.next().is_some() });
    }
    let index_name = parts.take_if(Rule::name).map(|part| name(&part)).transpose()?;
    let if_not_exists = parts.take_if(Rule::IF).is_some();
    parts.skip_to(Rule::node);
    let node = node(parts.expect()?)?;
    let keys = parts.map(expression).collect::<Result<Vec<_>>>()?;
    if let ([label], [key], Some(variable), None) =
        (&node.labels.concat()[..], &keys[..], &node.variable, &node.properties)
        && let ExprKind::Property(owner, property) = &*key.kind
        && *owner.kind == ExprKind::Variable(variable.text.clone())
    {
        return Ok(IndexCommand::Create {
            name: index_name,
            label: label.clone(),
            property: property.clone(),
            if_not_exists,
        });
    }
    Err(Error::unsupported("an index has one label and one property", node.written.span)
        .with_help("write it as CREATE INDEX FOR (n:person) ON (n.email)"))
}
