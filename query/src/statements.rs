//! Builds statements.

use clewdb_grammar::Rule;

use crate::clauses::{Written, task};
use crate::pipelines::{pipeline, reading_pipeline, step, steps};
use crate::terms::{assignments, name, term, terms};
use crate::tree::{Children, Tree};
use crate::{Arg, EdgeKey, Error, Result, Show, Statement, Step, Tune, cypher};

const ON_QUESTIONS: &str = r#"ON "questions.jsonl""#;
const FROM_QUESTIONS: &str = r#"FROM "questions.jsonl""#;

pub(crate) fn statement(tree: Tree<'_>) -> Result<Statement> {
    let mut parts = tree.children();
    let first = parts.expect()?;
    Ok(match first.rule() {
        Rule::pipeline => Statement::Pipeline(pipeline(first)?),
        Rule::EXPLAIN => Statement::Explain(reading_pipeline(parts.expect()?, "after EXPLAIN")?),
        Rule::cypher_index => {
            Statement::Index(cypher::parse_index_command(first.text(), first.span().start)?)
        }
        Rule::SCHEMA => Statement::Schema,
        Rule::PUT => put(parts)?,
        Rule::DELETE => match parts.expect()?.rule() {
            Rule::NODE => Statement::DeleteNodes { ids: terms(parts)? },
            Rule::STUDY => Statement::DeleteStudy(term(parts.expect()?)?),
            _ => Statement::DeleteEdge(edge(&mut parts)?),
        },
        Rule::BEGIN => Statement::Begin,
        Rule::COMMIT => Statement::Commit,
        Rule::ROLLBACK => Statement::Rollback,
        Rule::SET => Statement::Set(assignments(parts)?),
        Rule::RESET => Statement::Reset(name(&parts.expect()?)?),
        Rule::SHOW => {
            let source = Statement::Show(shown(&mut parts)?);
            listing(source, parts)?
        }
        Rule::FORGET => {
            let arguments: Vec<_> = std::iter::from_fn(|| parts.before_clauses()).collect();
            let with = Written::new(first.spanned(Rule::FORGET), parts)?.with()?;
            match arguments.as_slice() {
                [keyword, source] if keyword.rule() == Rule::SOURCE => {
                    Statement::ForgetSource { source: term(source.clone())?, with }
                }
                [keyword, patterns @ ..] if keyword.rule() == Rule::MATCHING => {
                    Statement::ForgetMatching { patterns: terms(patterns.iter().cloned())?, with }
                }
                _ => Statement::Forget { documents: terms(arguments.into_iter())?, with },
            }
        }
        Rule::EXTRACT if let Some(keyword) = parts.before_clauses() => {
            let documents = terms(std::iter::from_fn(|| parts.before_clauses()))?;
            let with = Written::new(keyword.spanned(Rule::DOCUMENTS), parts)?.with()?;
            Statement::ExtractDocuments { documents, with }
        }
        Rule::ASK => ask(&first, parts)?,
        Rule::EVAL | Rule::COMPARE | Rule::TUNE | Rule::APPLY => {
            let subject = parts.expect()?;
            let (steps, clauses): (Vec<_>, Vec<_>) = parts.partition(|part| part.rule() == Rule::step);
            let written = Written::new(first.spanned(first.rule()), clauses.into_iter())?;
            listing(with_subject(first.rule(), subject, written)?, steps.into_iter())?
        }
        keyword => of_clauses(&first, Written::new(first.spanned(keyword), parts)?)?,
    })
}

fn shown(parts: &mut Children<'_>) -> Result<Show> {
    Ok(match parts.expect()?.rule() {
        Rule::SETTINGS => Show::Settings,
        Rule::INDEXES => Show::Indexes,
        Rule::STATS => Show::Stats,
        Rule::SOURCES => Show::Sources,
        Rule::DOCUMENTS => Show::Documents,
        Rule::STUDIES => Show::Studies,
        Rule::OUTLINE => Show::Outline(after_keyword(parts)?),
        Rule::SECTION => Show::Section { name: term(parts.expect()?)?, document: after_keyword(parts)? },
        _ => Show::Trials(term(parts.expect()?)?),
    })
}

/// `source` with the steps that follow it, if any do.
fn listing<'a>(source: Statement, parts: impl Iterator<Item = Tree<'a>>) -> Result<Statement> {
    let steps = steps(parts)?;
    match steps.last() {
        None => Ok(source),
        Some(last) if last.value.only_reads() || matches!(last.value, Step::Export { .. }) => {
            Ok(Statement::Listing { source: Box::new(source), steps })
        }
        Some(last) => Err(Error::syntax("the rows of SHOW and EVAL cannot be changed", last.span.clone())
            .with_help("UPDATE, DELETE and FORGET follow a source of nodes, such as NODES TYPE document")),
    }
}

fn after_keyword(parts: &mut Children<'_>) -> Result<Arg> {
    parts.expect()?;
    term(parts.expect()?)
}

fn put(mut parts: Children<'_>) -> Result<Statement> {
    let kind = parts.expect()?;
    let owner = kind.spanned(kind.rule());
    if kind.rule() == Rule::EDGE {
        let edge = edge(&mut parts)?;
        return Ok(Statement::PutEdge { edge, map: Written::new(owner, parts)?.optional(Rule::map)? });
    }
    let id = term(parts.expect()?)?;
    let mut written = Written::new(owner, parts)?;
    Ok(Statement::PutNode { id, labels: written.list(Rule::TYPE)?, map: written.optional(Rule::map)? })
}

fn ask(keyword: &Tree<'_>, mut parts: Children<'_>) -> Result<Statement> {
    let question = term(parts.expect()?)?;
    let mut rest = Vec::from_iter(parts);
    let export = rest.pop_if(|last| last.rule() == Rule::step).map(|last| match (last.span(), step(last)?) {
        (_, Step::Export { to, with }) => Ok((to, with)),
        (span, _) => Err(Error::syntax("only EXPORT can follow ASK", span)
            .with_help("EXPLORE gives the same nodes, and takes any step")),
    });
    let clauses = Written::new(keyword.spanned(Rule::ASK), rest.into_iter())?.shared()?;
    Ok(Statement::Ask { question, clauses, export: export.transpose()? })
}

fn edge(parts: &mut Children<'_>) -> Result<EdgeKey> {
    let mut next = || term(parts.expect()?);
    Ok(EdgeKey { source: next()?, edge_type: next()?, target: next()? })
}

/// The statements that are a keyword, one more word or value, and clauses.
fn with_subject(keyword: Rule, subject: Tree<'_>, mut written: Written<'_>) -> Result<Statement> {
    Ok(match keyword {
        Rule::EVAL => Statement::Eval {
            task: task(subject.rule()),
            on: written.required(Rule::ON, ON_QUESTIONS)?,
            split: written.optional(Rule::SPLIT)?,
            by: written.optional(Rule::BY)?,
            report: written.optional(Rule::REPORT)?,
            clauses: written.shared()?,
        },
        Rule::COMPARE => Statement::Compare {
            before: term(subject)?,
            after: written.required(Rule::TO, r#"TO "file""#)?,
            with: written.with()?,
        },
        Rule::TUNE => Statement::Tune(Box::new(Tune {
            study: term(subject)?,
            task: written.one_of(&[Rule::SEARCH, Rule::EXPLORE, Rule::ASK], "a study tunes one")?.map(task),
            on: written.required(Rule::ON, ON_QUESTIONS)?,
            maximize: written.optional(Rule::MAXIMIZE)?,
            split: written.optional(Rule::SPLIT)?,
            over: written.dimensions()?,
            trials: written.optional(Rule::TRIALS)?,
            holdout: written.optional(Rule::HOLDOUT)?,
            report: written.optional(Rule::REPORT)?,
            clauses: written.shared()?,
        })),
        _ => Statement::Apply { study: term(subject)?, with: written.with()? },
    })
}

/// The statements that are a keyword and clauses.
fn of_clauses(keyword: &Tree<'_>, mut written: Written<'_>) -> Result<Statement> {
    Ok(match keyword.rule() {
        Rule::IMPORT => {
            let graphs = written.list(Rule::FROM)?;
            let nodes = written.list(Rule::NODES)?;
            let edges = written.list(Rule::EDGES)?;
            if graphs.is_empty() && nodes.is_empty() && edges.is_empty() {
                return Err(written.needs(r#"FROM "file", NODES FROM "file" or EDGES FROM "file""#));
            }
            Statement::Import { graphs, nodes, edges, with: written.with()? }
        }
        Rule::EXPORT => {
            Statement::Export { to: written.required(Rule::TO, r#"TO "file""#)?, with: written.with()? }
        }
        Rule::EXTRACT => {
            written.one_of(&[Rule::FROM, Rule::TEXT], "write a statement for each")?;
            let map = written.optional(Rule::map)?;
            let with = written.with()?;
            if let Some(text) = written.optional(Rule::TEXT)? {
                let id = written.required(Rule::AS, r#"an id for the text, such as AS "note-7""#)?;
                return Ok(Statement::ExtractText { text, id, map, with });
            }
            let paths = written.required_list(Rule::FROM, r#"FROM "path", or TEXT "…" AS "id""#)?;
            Statement::Extract { paths, source: written.optional(Rule::AS)?, map, with }
        }
        Rule::DISTILL => Statement::Distill {
            from: written.required_list(Rule::FROM, FROM_QUESTIONS)?,
            to: written.required(Rule::TO, r#"TO "trajectories.jsonl""#)?,
            split: written.optional(Rule::SPLIT)?,
            clauses: written.shared()?,
        },
        Rule::LEARN => Statement::Learn {
            from: written.required_list(Rule::FROM, FROM_QUESTIONS)?,
            holdout: written.optional(Rule::HOLDOUT)?,
            split: written.optional(Rule::SPLIT)?,
            clauses: written.shared()?,
        },
        Rule::CHECK => Statement::Check { with: written.with()? },
        Rule::BACKUP => {
            Statement::Backup { to: written.required(Rule::TO, r#"TO "folder""#)?, with: written.with()? }
        }
        Rule::COMPACT => Statement::Compact { with: written.with()? },
        _ => return keyword.unexpected(),
    })
}
