//! The evidence that every answerer starts from: a quotation for each pick, and whether the answer rests on it.
//!
//! A passage gives its best sentences, and those that name the entity through which it is linked to another. A typed
//! node is quoted by the edges that led to it.

use std::ops::Range;

use clewdb_storage::{Edge, EdgeRef, Node, View};

use super::quote::{Quotation, Selection};
use super::section;
use crate::base::schema;
use crate::documents::metadata::DATE;
use crate::documents::notes;
use crate::explore::Pick;
use crate::rank::passage::Passage;
use crate::rank::terms::TermSet;
use crate::scope::Scope;
use crate::settings::QuotationUnit;
use crate::text::display::clip;
use crate::text::outline::spell_path;
use crate::{Result, Value};

/// How many of a node's properties are shown, and how much of each.
const MAX_PROPERTIES: usize = 16;
const MAX_VALUE: usize = 120;

/// How likely a later passage must be to hold a part of the answer, to be cited.
const MIN_PROBABILITY: f32 = 0.06;
/// Where that is not known, the share of the first pick's worth that a later one needs.
const MIN_PASSAGE_GAIN: f32 = 0.45;
const MIN_NODE_GAIN: f32 = 0.9;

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
    /// The edges that led to it, without their properties.
    pub edges: Vec<Edge>,
    /// The id of the chunk or other node.
    pub node: String,
    /// Where the sentences lie in the text of the document.
    pub bytes: Option<Range<usize>>,
    /// Their page, from 1, in a document that has pages.
    pub page: Option<usize>,
    /// The headings or definitions that they stand under, as in "Handbook > Leave".
    pub section: Option<String>,
    /// The anchor of that section, in a web page or in Markdown.
    pub anchor: Option<String>,
    /// The line that they start on, from 1, in a text file.
    pub line: Option<usize>,
    /// Why their document is out of date, if it is: "rejected", or "superseded by …".
    pub status: Option<String>,
    /// The date of their document, if that is a note.
    pub date: Option<String>,
    /// Whether the answer rests on it. The rest was only read.
    pub cited: bool,
}

/// The evidence of each pick. The text is empty for a passage that only repeats earlier ones.
pub(super) fn of_picks(scope: Scope<'_>, picks: &[Pick]) -> Result<Vec<Evidence>> {
    let view = scope.view;
    let cited = cited(view, picks)?;
    let mut evidence = Vec::new();
    let mut quoted = TermSet::default();
    let mut has_whole_section = false;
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
                selection.add_for_uncovered_terms(quoted);
            }
            if scope.settings.answer.quotation == QuotationUnit::Paragraphs {
                selection.widen_to_paragraphs();
            }
            quotation = selection.quote();
            quoted |= quotation.terms;
        }
        if node.kind != schema::CHUNK {
            let mut statements =
                pick.via.iter().map(|&edge| state(view, edge)).collect::<Result<Vec<_>>>()?;
            statements.extend(describe(&node, pick, &quotation.text));
            quotation.text = if statements.is_empty() { node.name.clone() } else { statements.join(" ") };
        }
        let cited = cited[at] && !quotation.text.is_empty();
        let mut item = Evidence::new(&node, pick.passage.as_deref(), quotation, pick.why(view)?, cited);
        if notes::date_of(view, pick.node)?.is_some() {
            item.date = node.properties.get(DATE).map(ToString::to_string);
        }
        for edge in &pick.via {
            let (source, target) = (view.head(edge.source)?.id, view.head(edge.target)?.id);
            item.edges.push(Edge::new(source, view.edge_kind_name(edge.kind), target));
        }
        if evidence.iter().any(|earlier| item.lies_in(earlier)) {
            (item.text, item.cited) = (String::new(), false);
        } else if at == 0
            && let Some(passage) = pick.passage.as_deref()
        {
            has_whole_section = item.widen_to_section(view, passage)?;
        } else if has_whole_section {
            item.cited = false;
        }
        evidence.push(item);
    }
    Ok(evidence)
}

impl Evidence {
    fn lies_in(&self, other: &Self) -> bool {
        let is_inside = |(inner, outer): (&Range<usize>, &Range<usize>)| {
            outer.start <= inner.start && inner.end <= outer.end
        };
        self.document == other.document
            && self.bytes.as_ref().zip(other.bytes.as_ref()).is_some_and(is_inside)
    }

    /// Quotes all of a section that the question names, and says whether there is one.
    fn widen_to_section(&mut self, view: &View, passage: &Passage) -> Result<bool> {
        if let Some((document, bytes)) = self.document.as_deref().zip(self.bytes.clone())
            && let Some(whole) = section::named(view, passage, document, bytes)?
        {
            (self.text, self.bytes) = (whole.text, Some(whole.bytes));
            (self.section, self.anchor, self.line) = (Some(whole.path), whole.anchor, whole.line);
            return Ok(true);
        }
        Ok(false)
    }

    pub(super) fn new(
        node: &Node,
        passage: Option<&Passage>,
        quotation: Quotation,
        link: String,
        cited: bool,
    ) -> Self {
        let property = |name: &str| if node.kind == schema::CHUNK { node.properties.get(name) } else { None };
        let number = |name: &str| usize::try_from(property(name)?.as_i64()?).ok();
        let own_id = (node.kind == schema::DOCUMENT).then(|| node.id.clone());
        let offset = number(schema::BYTE_START);
        Self {
            document: property(schema::DOCUMENT).map(ToString::to_string).or(own_id),
            text: quotation.text,
            link,
            edges: Vec::new(),
            node: node.id.clone(),
            bytes: offset
                .zip(quotation.bytes)
                .map(|(offset, bytes)| offset + bytes.start..offset + bytes.end),
            page: number(schema::PAGE),
            section: passage.map(|passage| spell_path(&passage.place.path)).filter(|path| !path.is_empty()),
            anchor: passage.and_then(|passage| passage.place.anchor.clone()),
            line: quotation.line,
            status: passage.and_then(|passage| Some(passage.document.outdated.as_ref()?.mark.clone())),
            date: None,
            cited,
        }
    }
}

/// The cited quotations, one after the other. A note says its date, and one that is out of date says so.
pub(super) fn joined(evidence: &[Evidence]) -> String {
    let mut parts = Vec::new();
    for item in evidence.iter().filter(|item| item.cited) {
        let mark: String = item.date.iter().chain(&item.status).map(|mark| format!("[{mark}] ")).collect();
        let part = mark + &item.text;
        if !parts.contains(&part) {
            parts.push(part);
        }
    }
    parts.join(if parts.iter().any(|part| part.contains('\n')) { "\n\n" } else { " " })
}

/// For each pick, whether it is part of the answer.
fn cited(view: &View, picks: &[Pick]) -> Result<Vec<bool>> {
    let mut cited = Vec::<bool>::new();
    for (at, pick) in picks.iter().enumerate() {
        let is_chunk = view.node_kind_name(view.head(pick.node)?.kind) == schema::CHUNK;
        if at == 0 {
            cited.push(true);
            continue;
        }
        cited.push(match pick.chance {
            Some(chance) => chance >= MIN_PROBABILITY,
            None if !cited[at - 1] => false,
            None if is_chunk => {
                let has_reason = pick.votes.is_some() || !pick.via.is_empty() || !pick.words.is_empty();
                has_reason && pick.worth >= MIN_PASSAGE_GAIN
            }
            // A node further away than the first pick is not cited.
            None => pick.via.len() <= picks[0].via.len().max(1) && pick.worth >= MIN_NODE_GAIN,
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
    let chunk = view.node_kind(schema::CHUNK);
    let mut facts = Vec::from_iter(
        pick.topic.iter().map(|topic| format!("This is typical of the collection's topic {topic}.")),
    );
    for &edge in &pick.via {
        if [view.head(edge.source)?, view.head(edge.target)?].iter().all(|end| Some(end.kind) != chunk) {
            facts.push(state(view, edge)?);
        }
    }
    Ok(facts)
}

/// A node in words: its name, the properties that matter to the question, and the `quoted` part of its text.
fn describe(node: &Node, pick: &Pick, quoted: &str) -> Option<String> {
    // Where no edge and no property is asked about, any property may be the answer.
    let shows_all = pick.via.is_empty()
        && pick.properties.is_empty()
        && !schema::NODE_TYPES.contains(&node.kind.as_str());
    let shown = node.properties.iter().filter(|(name, _)| shows_all || pick.properties.contains(name));
    let mut facts = Vec::from_iter(
        shown
            .take(MAX_PROPERTIES + 1)
            .map(|(name, value)| format!("{name}: {}", clip(&value.to_string(), MAX_VALUE))),
    );
    if let Some(further) = facts.get_mut(MAX_PROPERTIES) {
        "…".clone_into(further);
    }
    // An imported node without a text has its strings as one, and those mean little without their names.
    let strings = Vec::from_iter(node.properties.values().filter_map(Value::as_str));
    let is_of_properties =
        quoted.split_whitespace().all(|word| strings.iter().any(|string| string.contains(word)));
    match (facts.is_empty(), is_of_properties) {
        (true, true) => None,
        (true, false) => Some(format!("{}: {quoted}", node.name)),
        (false, true) => Some(format!("{} ({}).", node.name, facts.join(", "))),
        (false, false) => Some(format!("{} ({}): {quoted}", node.name, facts.join(", "))),
    }
}

/// An edge as a sentence, and its description if it has one.
fn state(view: &View, edge: EdgeRef) -> Result<String> {
    let relation = view.edge_kind_name(edge.kind).replace('_', " ");
    let sentence = format!("{} {relation} {}.", view.head(edge.source)?.name, view.head(edge.target)?.name);
    Ok(match view.edge_properties(edge)?.get("description").and_then(|text| text.as_str()) {
        Some(description) => format!("{sentence} {description}"),
        None => sentence,
    })
}
