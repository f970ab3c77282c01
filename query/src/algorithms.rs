//! Builds the sources that look at the whole graph: the algorithms, and NEAREST.

use clewdb_grammar::Rule;

use crate::clauses::Written;
use crate::terms::term;
use crate::tree::{Children, Tree};
use crate::{Algorithm, Clauses, Direction, Error, Near, Result, Source, Step};

pub(crate) const SOURCES: &[Rule] =
    &[Rule::NEAREST, Rule::PAGERANK, Rule::COMPONENTS, Rule::COMMUNITIES, Rule::TOPICS];

pub(crate) fn source<'a>(keyword: &Tree<'a>, mut parts: Children<'a>) -> Result<Source> {
    let argument = parts.before_clauses();
    let mut written = Written::new(keyword.spanned(keyword.rule()), parts)?;
    let algorithm = match keyword.rule() {
        Rule::NEAREST => return nearest(argument, written),
        Rule::PAGERANK => {
            let algorithm = Algorithm::PageRank { from: written.list(Rule::FROM)? };
            return Ok(Source::Algorithm { algorithm, clauses: pagerank_clauses(written)? });
        }
        Rule::COMPONENTS => Algorithm::Components { is_strong: argument.is_some() },
        Rule::COMMUNITIES => Algorithm::Communities,
        _ => Algorithm::Topics,
    };
    Ok(Source::Algorithm { algorithm, clauses: written.shared()? })
}

fn nearest(vector: Option<Tree<'_>>, mut written: Written<'_>) -> Result<Source> {
    let near = match (vector, written.optional(Rule::TO)?) {
        (Some(vector), None) => Near::Vector(term(vector)?),
        (None, Some(id)) => Near::Node(id),
        (None, None) => return Err(written.needs(r#"a vector such as [0.1, 0.7], or TO "id""#)),
        (Some(_), Some(id)) => {
            return Err(
                Error::syntax("NEAREST takes a vector or TO, not both", id.span).with_help("keep one")
            );
        }
    };
    Ok(Source::Nearest { near, by: written.optional(Rule::BY)?, clauses: written.shared()? })
}

pub(crate) fn pagerank_step<'a>(keyword: &Tree<'a>, parts: Children<'a>) -> Result<Step> {
    let written = Written::new(keyword.spanned(Rule::PAGERANK), parts)?;
    if let Some(span) = written.place(Rule::FROM) {
        let error = Error::syntax("PAGERANK does not take FROM after a |", span);
        return Err(error.with_help("as a step it starts from the incoming rows"));
    }
    Ok(Step::PageRank(Box::new(pagerank_clauses(written)?)))
}

/// Unlike other walks, PageRank follows edges only the way they point unless it is told.
fn pagerank_clauses(mut written: Written<'_>) -> Result<Clauses> {
    let way = written.one_of(&[Rule::OUT, Rule::IN, Rule::BOTH], "keep one")?;
    let mut clauses = written.shared()?;
    if way.is_none() {
        clauses.direction = Some(Direction::Out);
    }
    Ok(clauses)
}
