//! The tools that need what lies above `tools`: the policies and the answerers.

use clewdb_query::Clauses;
use serde_json::Value as Json;

use super::{Binder, Execution};
use crate::agents;
use crate::explore::Question;
use crate::operators::{Page, Rows, Selection};
use crate::text::display::{counted, quoted};
use crate::tools::{Call, Tool, Toolbox};
use crate::{Error, Result, answer};

/// How many nodes the `explore` tool gives by default, and the most that it and `ask` read.
const EXPLORED: usize = 10;
const MAX_ROWS: usize = 100;

impl Execution<'_> {
    /// One call from an agent outside Clew.
    pub fn call_tool(&self, name: &str, arguments: &Result<Json, String>) -> Result<String> {
        self.read(|scope| {
            let observation = Toolbox::for_clients(scope).run(name, arguments, |tools, call| {
                let run = if call.tool == Tool::Ask { ask } else { explore };
                Ok(run(tools, call.text("question"), selection(tools, call)?)?.into())
            })?;
            Ok(observation.text)
        })
    }
}

/// The `filter`, the period and the `limit` of a call.
fn selection(tools: &Toolbox<'_>, call: &Call) -> Result<Selection> {
    let limit = call.count("limit");
    if limit.is_some_and(|limit| !(1..=MAX_ROWS).contains(&limit)) {
        return Err(Error::invalid(format!("limit takes a number from 1 to {MAX_ROWS}")));
    }
    let mut clauses = Clauses::default();
    if let [filter] = call.texts("filter") {
        clauses.condition = Some(clewdb_query::parse_condition(filter)?);
    }
    let mut selection = Binder::FOR_TOOLS.selection(tools.scope.view, &clauses, &Rows::default())?;
    tools.keep_to_period(call, &mut selection)?;
    Ok(Selection { page: Page { limit, offset: 0 }, ..selection })
}

fn explore(tools: &Toolbox<'_>, question: &str, mut selection: Selection) -> Result<String> {
    selection.page.limit.get_or_insert(EXPLORED);
    let question = Question::put_to(tools.scope, question)?;
    let mut lines = tools.lines(0);
    for pick in agents::explore_by_policy(tools.scope, &question, &selection)?.picks {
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
        line.extend(evidence.date.iter().map(|date| format!(" date={}", quoted(date, 60))));
        line.extend(evidence.section.iter().map(|section| format!(" section={}", quoted(section, 200))));
        line.extend(evidence.status.iter().map(|status| format!(" out_of_date={}", quoted(status, 200))));
        line.extend(evidence.bytes.iter().map(|bytes| format!(" bytes={bytes:?}")));
        line += &format!(" why={}", quoted(&evidence.link, 300));
        lines.push(&format!("{line} text={}", quoted(&evidence.text, 2000)))
    });
    Ok(lines.under(heading))
}
