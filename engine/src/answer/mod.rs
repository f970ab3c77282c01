//! ASK: retrieves for the question, and makes an answer of what it finds.

mod evidence;
mod llm;
mod reader;
mod retrieve;
mod triplets;

use clewdb_storage::{EdgeRef, NodeRef};

pub use self::evidence::Evidence;
use crate::explore::{Effort, Exploration, Question};
use crate::operators::{Scope, Selection};
use crate::settings::Answerer;
use crate::{Output, Result, Value};

/// What [`Database::ask`](crate::Database::ask) returns.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// The answer in words. With no evidence, it says that nothing matches.
    pub text: String,
    /// What it rests on, in the order of the chain.
    pub evidence: Vec<Evidence>,
    /// The steps that found the evidence, for each agent.
    pub trace: Value,
    /// What the user should know, although there is an answer.
    pub warnings: Vec<String>,
    /// What the retriever found, in its order. EVAL scores it.
    pub(crate) read: Vec<NodeRef>,
    /// The edges that led there.
    pub(crate) links: Vec<EdgeRef>,
    pub(crate) effort: Effort,
}

/// `ASK`. Unless `selection` has a limit, it reads `top_k` nodes.
pub(crate) fn ask(scope: Scope<'_>, question: &str, mut selection: Selection) -> Result<Answer> {
    selection.page.limit.get_or_insert(scope.settings.top_k);
    let question = Question::new(question);
    let Exploration { picks, trace, effort } = retrieve::run(scope, &question, &selection)?;
    let (text, evidence) = match scope.settings.answerer {
        Answerer::Evidence => evidence::answer(scope.view, &question, &picks)?,
        Answerer::Reader => reader::answer(scope, &question, &picks)?,
        Answerer::Llm => llm::answer(scope, question.text, &picks)?,
    };
    let text =
        if evidence.is_empty() { "Nothing in the database matches the question.".to_owned() } else { text };
    let read = picks.iter().map(|pick| pick.node).collect();
    let links = picks.into_iter().flat_map(|pick| pick.via).collect();
    Ok(Answer { text, evidence, trace, warnings: Vec::new(), read, links, effort })
}

impl Answer {
    pub(crate) fn into_output(self) -> Output {
        let row = |Evidence { document, text, link, node, bytes, page, cited }| {
            let (start, end) = bytes.map(|bytes: std::ops::Range<usize>| (bytes.start, bytes.end)).unzip();
            vec![
                Value::from(document),
                Value::from(text),
                Value::from(link),
                Value::from(node),
                start.into(),
                end.into(),
                page.into(),
                cited.into(),
            ]
        };
        let columns = ["document", "text", "link", "id", "byte_start", "byte_end", "page", "cited"];
        Output::table(columns, self.evidence.into_iter().map(row).collect())
            .with("answer", self.text)
            .with("trace", self.trace)
    }
}
