//! ASK: retrieves for the question, and makes an answer of what it finds.

mod evidence;
mod llm;
mod overview;
mod quote;
mod reader;
mod retrieve;
mod section;
mod triplets;

use clewdb_storage::{EdgeRef, NodeRef, View};

pub use self::evidence::Evidence;
use crate::base::schema;
use crate::explore::{self, Effort, Exploration, Pick, Question, passages};
use crate::operators::Selection;
use crate::rank::{Weights, decline};
use crate::scope::Scope;
use crate::settings::Answerer;
use crate::{Output, Properties, Result, Value};

/// What [`Database::ask`](crate::Database::ask) returns.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// The answer in words. If the documents do not hold one it says so, and no evidence is cited.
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
    selection.page.limit.get_or_insert(scope.settings.answer.top_k);
    let question = Question::put_to(scope, question)?;
    if overview::is_about_the_whole(&question)
        && let Some(answer) = overview::answer(scope, &question, &selection)?
    {
        return Ok(answer);
    }
    from_picks(scope, &*scope.weights()?, &question, retrieve::run(scope, &question, &selection)?)
}

/// Makes an answer of what a retriever found.
pub(crate) fn from_picks(
    scope: Scope<'_>,
    weights: &Weights,
    question: &Question<'_>,
    Exploration { mut picks, trace, effort }: Exploration,
) -> Result<Answer> {
    passages::read(scope, weights, question, &mut picks)?;
    let mut evidence = evidence::of_picks(scope, &picks)?;
    let text = if scope.settings.answer.answerer == Answerer::Llm {
        // A language model is the better judge of whether the evidence holds the answer.
        llm::answer(scope, question, &picks, &mut evidence)?
    } else if let Some(refusal) = refusal(scope.view, weights, &picks)? {
        for item in evidence.iter_mut() {
            item.cited = false;
        }
        refusal
    } else if scope.settings.answer.answerer == Answerer::Reader {
        reader::answer(scope, question, &picks, &mut evidence)?
    } else {
        evidence::joined(&evidence)
    };
    evidence.retain(|item| !item.text.is_empty());
    let text =
        if evidence.is_empty() { "Nothing in the database matches the question.".to_owned() } else { text };
    let read = picks.iter().map(|pick| pick.node).collect();
    let links = picks.into_iter().flat_map(|pick| pick.via).collect();
    Ok(Answer { text, evidence, trace, warnings: Vec::new(), read, links, effort })
}

/// What to say if the best passages show that the documents do not hold the answer.
fn refusal(view: &View, weights: &Weights, picks: &[Pick]) -> Result<Option<String>> {
    let mut passages = Vec::new();
    for pick in picks {
        // Agents and the edges of typed nodes find what the question's words do not.
        if pick.votes.is_none() && view.node_kind_name(view.head(pick.node)?.kind) == schema::CHUNK {
            passages.extend(pick.passage.as_deref());
        } else if passages.is_empty() {
            return Ok(None);
        }
    }
    let declines = picks.first().and_then(|first| first.declines);
    if !declines.unwrap_or_else(|| decline::declines(weights, &passages)) {
        return Ok(None);
    }
    let mut refusal = "No answer was found in the documents.".to_owned();
    let unknown = decline::unknown_words(&passages);
    if !unknown.is_empty() {
        refusal += &format!(" They do not mention {}.", unknown.join(", "));
    }
    Ok(Some(refusal))
}

impl Answer {
    pub(crate) fn into_output(self) -> Output {
        let row = |Evidence {
                       document,
                       text,
                       link,
                       node,
                       bytes,
                       page,
                       cited,
                       section,
                       anchor,
                       line,
                       status,
                       date,
                       ..
                   }| {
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
                section.into(),
                anchor.into(),
                line.into(),
                status.into(),
                date.into(),
            ]
        };
        let columns = [
            "document",
            "text",
            "link",
            "id",
            "byte_start",
            "byte_end",
            "page",
            "cited",
            "section",
            "anchor",
            "line",
            "status",
            "date",
        ];
        let edges = edges_by_node(&self.evidence);
        Output::table(columns, self.evidence.into_iter().map(row).collect())
            .with("answer", self.text)
            .with("edges", edges)
            .with("trace", self.trace)
    }
}

/// For each node of the evidence that edges led to, those edges.
fn edges_by_node(evidence: &[Evidence]) -> Properties {
    let mut by_node = Properties::new();
    for item in evidence.iter().filter(|item| !item.edges.is_empty()) {
        let edges = item.edges.iter().map(|edge| {
            let fields = [("source", &edge.source), ("type", &edge.kind), ("target", &edge.target)];
            explore::map(fields.map(|(name, text)| (name, text.as_str().into())))
        });
        by_node.insert(item.node.clone(), Vec::from_iter(edges).into());
    }
    by_node
}
