//! Builds pipelines: a source, and its steps.

use std::ops::Range;

use clewdb_grammar::Rule;

use crate::algorithms;
use crate::clauses::Written;
use crate::conditions::condition;
use crate::terms::{field, name, term, terms};
use crate::tree::{Children, Tree};
use crate::{
    Arg, Clauses, Column, Error, MAX_STEPS, Pipeline, Result, SetOperation, SortKey, Source, Spanned, Step,
    cypher,
};

pub(crate) fn pipeline(tree: Tree<'_>) -> Result<Pipeline> {
    let mut parts = tree.children();
    let first = parts.expect()?;
    let source = Spanned { span: first.span(), value: source(first)? };
    let steps = steps(parts)?;
    if let (Source::Cypher { query, .. }, Some(step)) = (&source.value, steps.first())
        && !query.only_reads()
    {
        return Err(follows_write(step.span.clone()));
    }
    Ok(Pipeline { source, steps })
}

fn follows_write(span: Range<usize>) -> Error {
    Error::syntax("no step can follow a write or an EXPORT", span)
        .with_help("move it earlier, or start another statement")
}

pub(crate) fn steps<'a>(parts: impl Iterator<Item = Tree<'a>>) -> Result<Vec<Spanned<Step>>> {
    let mut steps: Vec<Spanned<Step>> = Vec::new();
    for part in parts {
        let span = part.span();
        if steps.len() == MAX_STEPS {
            let message = format!("the pipeline has more steps than the limit of {MAX_STEPS}");
            return Err(Error::limit(message, span).with_help("split it into several statements"));
        }
        if steps.last().is_some_and(|last| !last.value.only_reads()) {
            return Err(follows_write(span));
        }
        steps.push(Spanned { value: step(part)?, span });
    }
    Ok(steps)
}

/// A pipeline in a `place` where it must change nothing.
pub(crate) fn reading_pipeline(tree: Tree<'_>, place: &str) -> Result<Pipeline> {
    let pipeline = pipeline(tree)?;
    if pipeline.only_reads() {
        return Ok(pipeline);
    }
    let span = pipeline.steps.last().map_or(pipeline.source.span, |last| last.span.clone());
    Err(Error::syntax(format!("a pipeline {place} can only read"), span)
        .with_help("a write or an EXPORT stands at the end of a statement of its own"))
}

fn source(tree: Tree<'_>) -> Result<Source> {
    let mut parts = tree.children();
    let first = parts.expect()?;
    if first.rule() == Rule::pipeline {
        return set(first, parts);
    } else if algorithms::SOURCES.contains(&first.rule()) {
        return algorithms::source(&first, parts);
    }
    if first.rule() == Rule::cypher {
        let query = cypher::parse_query(first.text(), first.span().start)?;
        return Ok(Source::Cypher { query, clauses: Clauses::default() });
    }
    let mut arguments = Vec::from_iter(std::iter::from_fn(|| parts.before_clauses()));
    let is_phrase = arguments.extract_if(.., |argument| argument.rule() == Rule::PHRASE).count() > 0;
    let mut arguments = terms(arguments.into_iter())?;
    let mut written = Written::new(first.spanned(first.rule()), parts)?;
    let clauses = written.shared()?;
    let mut text = || arguments.pop().ok_or_else(|| written.needs("a text"));
    Ok(match first.rule() {
        Rule::SEARCH => Source::Search { text: text()?, is_phrase, clauses },
        Rule::EXPLORE => Source::Explore { question: text()?, clauses },
        Rule::NODES => Source::Nodes { ids: arguments, clauses },
        Rule::NEIGHBORS => Source::Neighbors {
            of: written.required_list(Rule::OF, r#"OF "id", or rows from a |"#)?,
            clauses,
        },
        Rule::EDGES => Source::Edges { of: written.list(Rule::OF)?, clauses },
        Rule::PATH => Source::Path {
            from: written.required(Rule::FROM, r#"FROM "id""#)?,
            to: written.required(Rule::TO, r#"TO "id""#)?,
            clauses,
        },
        _ => return first.unexpected(),
    })
}

fn set<'a>(first: Tree<'a>, mut parts: Children<'a>) -> Result<Source> {
    let owner = first.spanned(Rule::open_round);
    let first = Box::new(reading_pipeline(first, "in brackets")?);
    let mut rest = Vec::new();
    while let Some(keyword) = parts.before_clauses() {
        let operation = match keyword.rule() {
            Rule::INTERSECT => SetOperation::Intersect,
            Rule::UNION => SetOperation::Union,
            _ => SetOperation::Except,
        };
        rest.push((operation, reading_pipeline(parts.expect()?, "in brackets")?));
    }
    Ok(Source::Set { first, rest, clauses: Written::new(owner, parts)?.shared()? })
}

pub(crate) fn step(tree: Tree<'_>) -> Result<Step> {
    let mut parts = tree.children();
    let keyword = parts.expect()?;
    Ok(match keyword.rule() {
        Rule::NEIGHBORS => {
            let mut written = Written::new(keyword.spanned(Rule::NEIGHBORS), parts)?;
            if let Some(span) = written.place(Rule::OF) {
                let error = Error::syntax("NEIGHBORS does not take OF after a |", span);
                return Err(error.with_help("as a step it starts from the incoming rows"));
            }
            Step::Neighbors(Box::new(written.shared()?))
        }
        Rule::PAGERANK => algorithms::pagerank_step(&keyword, parts)?,
        Rule::EXPORT => {
            let mut written = Written::new(keyword.spanned(Rule::EXPORT), parts)?;
            Step::Export { to: written.required(Rule::TO, r#"TO "file""#)?, with: written.with()? }
        }
        Rule::WHERE => Step::Where(condition(parts.expect()?)?),
        Rule::RANK => Step::RankBy(term(parts.expect()?)?),
        Rule::ORDER => Step::OrderBy(parts.map(sort_key).collect::<Result<_>>()?),
        Rule::LIMIT | Rule::OFFSET => {
            let first = Some(term(parts.expect()?)?);
            let second = parts.nth(1).map(term).transpose()?;
            let (limit, offset) =
                if keyword.rule() == Rule::LIMIT { (first, second) } else { (second, first) };
            Step::Limit { limit, offset }
        }
        Rule::COUNT => Step::Count { by: parts.next().map(field).transpose()? },
        Rule::RETURN => Step::Return(parts.map(column).collect::<Result<_>>()?),
        Rule::UPDATE => Step::Update(changes(parts.expect()?)?),
        Rule::FORGET => Step::Forget { with: Written::new(keyword.spanned(Rule::FORGET), parts)?.with()? },
        Rule::DELETE => Step::Delete,
        Rule::cypher => Step::Cypher(cypher::parse_query(keyword.text(), keyword.span().start)?),
        _ => return keyword.unexpected(),
    })
}

/// The map of an `UPDATE`. A bare word there looks like a field, so it may not pass for text, except as a type.
fn changes(tree: Tree<'_>) -> Result<Arg> {
    for entry in tree.clone().children() {
        let mut parts = entry.children();
        let key = name(&parts.expect()?)?;
        if let Some(value) = parts.expect()?.children().take_if(Rule::name)
            && key.value != "type"
        {
            let word = name(&value)?.value;
            return Err(Error::syntax(
                format!("UPDATE takes values, and {word} is a bare word"),
                value.span(),
            )
            .with_help(format!("write {word:?} for that text, or ({word}) for the value of that field")));
        }
    }
    term(tree)
}

fn sort_key(tree: Tree<'_>) -> Result<SortKey> {
    let mut parts = tree.children();
    Ok(SortKey { field: field(parts.expect()?)?, descending: parts.any(|part| part.rule() == Rule::DESC) })
}

fn column(tree: Tree<'_>) -> Result<Column> {
    let mut parts = tree.children();
    let first = parts.expect()?;
    if first.rule() == Rule::star {
        return Ok(Column::All);
    }
    let alias = parts.nth(1).map(|alias| name(&alias)).transpose()?;
    Ok(Column::Field { field: field(first)?, alias: alias.map(|alias| alias.value) })
}
