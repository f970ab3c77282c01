//! The tools that need what lies above `tools`: the language, the policies and the answerers.

use clewdb_query::{Clauses, Statement};
use serde_json::Value as Json;

use super::limit::assignments;
use super::{Binder, Execution, Runner};
use crate::explore::{self, Question};
use crate::operators::{Page, Rows, Scope, Selection};
use crate::settings::{Embeddings, Policy, Ranking, Settings};
use crate::tools::text::{counted, quoted};
use crate::tools::{Call, Tool, Toolbox};
use crate::{Code, Error, Result, answer};

/// How many nodes the `explore` tool gives unless told, and the most that it and `ask` read.
const EXPLORED: usize = 10;
const MOST_ROWS: usize = 100;

/// The `query` tool: one pipeline, with no write, no file and no model.
pub(crate) fn run_query(scope: Scope<'_>, text: &str) -> Result<Rows> {
    let refuse = |code, message: &str| {
        Err(Error::new(code, message).with_help("give one pipeline that reads, such as NODES TYPE t | COUNT"))
    };
    let statement = match clewdb_query::parse_next(text, 0) {
        Ok(Some(statement)) => statement,
        Err(error) if !text[..error.span.start].trim().is_empty() => return Err(error.into()),
        // The parser would offer every statement, and most are of no use here.
        _ => {
            return refuse(Code::Syntax, "a pipeline begins with SEARCH, NODES, NEIGHBORS, EDGES, PATH or (");
        }
    };
    match &statement.value {
        _ if !matches!(clewdb_query::parse_next(text, statement.span.end), Ok(None)) => {
            refuse(Code::InvalidArgument, "query takes one statement at a time")
        }
        // Settings name files and models, and set the limits.
        Statement::Pipeline(pipeline) if !assignments(pipeline).is_empty() => {
            refuse(Code::InvalidArgument, "query takes no WITH")
        }
        Statement::Pipeline(pipeline) if pipeline.only_reads() => {
            let mut settings = Settings { policy: Policy::Builtin, ..scope.settings.clone() };
            if settings.embeddings == Embeddings::Api {
                (settings.embeddings, settings.ranking) = (Embeddings::Off, Ranking::Lexical);
            }
            Runner::new(Scope { settings: &settings, ..scope }, Binder(&[])).rows(pipeline)
        }
        _ => refuse(Code::ReadOnly, "query runs only pipelines that read: no writes, files or models"),
    }
}

impl Execution<'_> {
    /// One call from an agent outside Clew.
    pub fn call_tool(&self, name: &str, arguments: &Result<Json, String>) -> Result<String> {
        self.read_calling(super::Calls::Maybe, |scope| {
            let observation = Toolbox::for_clients(scope).run(name, arguments, |tools, call| {
                let run = if call.tool == Tool::Ask { ask } else { explore };
                Ok(run(tools, call.text("question"), selection(tools.scope, call)?)?.into())
            })?;
            Ok(observation.text)
        })
    }
}

/// The `filter` and `limit` of a call.
fn selection(scope: Scope<'_>, call: &Call) -> Result<Selection> {
    let limit = call.count("limit");
    if limit.is_some_and(|limit| !(1..=MOST_ROWS).contains(&limit)) {
        return Err(Error::invalid(format!("limit takes a number from 1 to {MOST_ROWS}")));
    }
    let mut clauses = Clauses::default();
    if let [filter] = call.texts("filter") {
        clauses.condition = Some(clewdb_query::parse_condition(filter)?);
    }
    let selection = Binder(&[]).selection(scope.view, &clauses, &Rows::default())?;
    Ok(Selection { page: Page { limit, offset: 0 }, ..selection })
}

fn explore(tools: &Toolbox<'_>, question: &str, mut selection: Selection) -> Result<String> {
    selection.page.limit.get_or_insert(EXPLORED);
    let (question, mut lines) = (Question::put_to(tools.scope, question)?, tools.lines(0));
    for pick in explore::run(tools.scope, &question, &selection)?.picks {
        let why = quoted(&pick.why(tools.scope.view)?, 300);
        if !lines.push(&format!("{} why={why}", tools.line(pick.node, &question.terms)?)) {
            break;
        }
    }
    let heading = match lines.count {
        0 => "Nothing in the graph matches the question.".to_owned(),
        count => format!("{}, best first:", counted(count, "node")),
    };
    Ok(lines.under(heading))
}

fn ask(tools: &Toolbox<'_>, question: &str, selection: Selection) -> Result<String> {
    let answer = answer::ask(tools.scope, question, selection)?;
    let heading = format!("answer={}", quoted(&answer.text, 3000));
    let mut lines = tools.lines(heading.len());
    answer.evidence.iter().all(|evidence| {
        let mut line = format!(
            "{} id={}",
            if evidence.cited { "Cited:" } else { "Also read:" },
            quoted(&evidence.node, usize::MAX)
        );
        line.extend(evidence.document.iter().map(|id| format!(" document={}", quoted(id, usize::MAX))));
        line.extend(evidence.section.iter().map(|section| format!(" section={}", quoted(section, 200))));
        line.extend(evidence.status.iter().map(|status| format!(" out_of_date={}", quoted(status, 200))));
        line.extend(evidence.bytes.iter().map(|bytes| format!(" bytes={bytes:?}")));
        line += &format!(" why={}", quoted(&evidence.link, 300));
        lines.push(&format!("{line} text={}", quoted(&evidence.text, 2000)))
    });
    Ok(lines.under(heading))
}
