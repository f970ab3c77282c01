//! The evidence that every answerer starts from: a quotation for each pick, and whether the answer rests on it.
//!
//! A passage gives its best sentences, and those that name the entity through which it is linked to another. A typed
//! node is quoted by the edges that led to it.

use std::ops::Range;

use clewdb_storage::{EdgeRef, Node, View};

use super::quote::{Quotation, Selection};
use crate::Result;
use crate::explore::Pick;
use crate::extract::graph::schema;
use crate::rank::terms::TermSet;

/// How likely a later passage must be to hold a part of the answer, to be cited.
const LEAST_CHANCE: f32 = 0.06;
/// Where that is not known, the share of the first pick's worth that a later one needs.
const PASSAGE_ANSWERS: f32 = 0.45;
const NODE_ANSWERS: f32 = 0.9;

/// What one node gives to an [`Answer`](super::Answer).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evidence {
    /// The id of the document that it comes from, if it comes from one.
    pub document: Option<String>,
    /// The sentences, with "…" where some between them are left out.
    pub text: String,
    /// What led to it.
    pub link: String,
    /// The id of the chunk or other node.
    pub node: String,
    /// Where the sentences lie in the text of the document.
    pub bytes: Option<Range<usize>>,
    /// Their page, from 1, in a document that has pages.
    pub page: Option<usize>,
    /// Whether the answer rests on it. The rest was only read.
    pub cited: bool,
}

/// The evidence of each pick. The text is empty for a passage that only repeats earlier ones.
pub(super) fn of_picks(view: &View, picks: &[Pick]) -> Result<Vec<Evidence>> {
    let cited = cited(view, picks)?;
    let mut evidence = Vec::new();
    let mut quoted = TermSet::default();
    for (at, pick) in picks.iter().enumerate() {
        let node = view.node(pick.node)?;
        let mut quotation = Quotation::default();
        if let Some(passage) = &pick.passage {
            let mut selection = Selection::best(passage);
            let linked = picks.iter().zip(&cited).filter(|&(other, &cited)| cited || other.node == pick.node);
            for edge in linked.flat_map(|(other, _)| &other.via) {
                if edge.source == pick.node && view.edge_kind_name(edge.kind) == schema::MENTIONS {
                    selection.add_name(view.head(edge.target)?.name);
                }
            }
            if !pick.via.is_empty() {
                selection.add_open(quoted);
            }
            quotation = selection.quote();
            quoted |= quotation.terms;
        }
        if node.kind != schema::CHUNK {
            let mut said = pick.via.iter().map(|&edge| state(view, edge)).collect::<Result<Vec<_>>>()?;
            if !quotation.text.is_empty() {
                said.push(format!("{}: {}", node.name, quotation.text));
            }
            quotation.text = if said.is_empty() { node.name.clone() } else { said.join(" ") };
        }
        let cited = cited[at] && !quotation.text.is_empty();
        evidence.push(Evidence::new(&node, quotation, pick.why(view)?, cited));
    }
    Ok(evidence)
}

impl Evidence {
    pub(super) fn new(node: &Node, quotation: Quotation, link: String, cited: bool) -> Self {
        let property = |name: &str| node.properties.get(name).filter(|_| node.kind == schema::CHUNK);
        let number = |name: &str| usize::try_from(property(name)?.as_i64()?).ok();
        let own_id = (node.kind == schema::DOCUMENT).then(|| node.id.clone());
        let offset = number(schema::BYTE_START);
        Self {
            document: property(schema::DOCUMENT).map(ToString::to_string).or(own_id),
            text: quotation.text,
            link,
            node: node.id.clone(),
            bytes: offset
                .zip(quotation.bytes)
                .map(|(offset, bytes)| offset + bytes.start..offset + bytes.end),
            page: number(schema::PAGE),
            cited,
        }
    }
}

/// The cited quotations, one after the other.
pub(super) fn joined(evidence: &[Evidence]) -> String {
    let mut parts = Vec::new();
    for one in evidence.iter().filter(|one| one.cited) {
        if !parts.contains(&one.text.as_str()) {
            parts.push(&one.text);
        }
    }
    parts.join(" ")
}

/// For each pick, whether it is part of the answer.
fn cited(view: &View, picks: &[Pick]) -> Result<Vec<bool>> {
    let mut cited = Vec::<bool>::new();
    for (at, pick) in picks.iter().enumerate() {
        let is_chunk = view.node_kind_name(view.head(pick.node)?.kind) == schema::CHUNK;
        cited.push(match pick.chance {
            _ if at == 0 => true,
            Some(chance) => chance >= LEAST_CHANCE,
            None if !cited[at - 1] => false,
            None if is_chunk => {
                let has_reason = pick.votes.is_some() || !pick.via.is_empty() || !pick.words.is_empty();
                has_reason && pick.worth >= PASSAGE_ANSWERS
            }
            // A node that only a longer way reaches is no further answer of the same kind.
            None => pick.via.len() <= picks[0].via.len().max(1) && pick.worth >= NODE_ANSWERS,
        });
    }
    // A chain is cited whole.
    for at in (0..picks.len()).rev() {
        if cited[at]
            && picks[at].chance.is_some()
            && let Some(edge) = picks[at].via.first()
            && let Some(earlier) = picks[..at].iter().position(|other| other.node == edge.source)
        {
            cited[earlier] = true;
        }
    }
    Ok(cited)
}

/// The edges that led to a pick, as sentences. Those of a chunk say nothing that its text does not.
pub(super) fn facts(view: &View, pick: &Pick) -> Result<Vec<String>> {
    let (chunk, mut facts) = (view.node_kind(schema::CHUNK), Vec::new());
    for &edge in &pick.via {
        if [view.head(edge.source)?, view.head(edge.target)?].iter().all(|end| Some(end.kind) != chunk) {
            facts.push(state(view, edge)?);
        }
    }
    Ok(facts)
}

/// An edge as a sentence.
fn state(view: &View, edge: EdgeRef) -> Result<String> {
    let relation = view.edge_kind_name(edge.kind).replace('_', " ");
    Ok(format!("{} {relation} {}.", view.head(edge.source)?.name, view.head(edge.target)?.name))
}
