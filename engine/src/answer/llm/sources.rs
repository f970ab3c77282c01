//! A pick, as a language model is shown it.

use clewdb_storage::{Node, View, analyzer};

use crate::Result;
use crate::answer::evidence;
use crate::base::schema;
use crate::explore::{Pick, Question};
use crate::rank::passage::Passage;
use crate::text::display::{clip, json, quoted};

/// The least of a source, in bytes, that is worth sending.
pub(super) const MIN_SOURCE_BYTES: usize = 200;
/// The most bytes of one edge or property, and the room for all properties where a source is shortened.
const MAX_FACT_LENGTH: usize = 600;

pub(super) struct Source<'a> {
    node: Node,
    passage: Option<&'a Passage>,
    /// Each as a member of a JSON object, those with most words of the question first.
    properties: Vec<String>,
    facts: Vec<String>,
}

impl<'a> Source<'a> {
    pub fn new(view: &View, question: &Question<'_>, pick: &'a Pick) -> Result<Self> {
        let node = view.node(pick.node)?;
        let mut properties = Vec::new();
        for (name, value) in &node.properties {
            if node.kind != schema::CHUNK || !schema::PLACE.contains(&name.as_str()) {
                properties.push(format!(
                    "{}:{}",
                    quoted(name, MIN_SOURCE_BYTES),
                    clip(&json(value), MAX_FACT_LENGTH)
                ));
            }
        }
        properties.sort_by_cached_key(|property| {
            let asked = analyzer::query_terms(property).into_iter().filter(|term| question.has_stem(term));
            std::cmp::Reverse(asked.count())
        });
        Ok(Self { node, passage: pick.passage.as_deref(), properties, facts: evidence::facts(view, pick)? })
    }

    /// The bytes that it needs to be shown whole.
    pub fn len(&self) -> usize {
        self.node.text.len() + self.properties.iter().map(String::len).sum::<usize>()
    }

    /// The terms of all that it shows.
    pub fn terms(&self) -> Vec<String> {
        let shown =
            [self.node.name.clone(), self.text(usize::MAX), self.properties.join(" "), self.facts.join(" ")];
        analyzer::query_terms(&shown.join(" "))
    }

    /// Its text and properties take about `room` bytes at most.
    pub fn show(&self, room: usize) -> String {
        let mut shown = quoted(&self.node.name, MIN_SOURCE_BYTES);
        if let Some(outdated) = self.passage.and_then(|passage| passage.document.outdated.as_ref()) {
            shown += &format!(" (out of date: {})", quoted(&outdated.mark, MIN_SOURCE_BYTES));
        }
        let text = self.text(room);
        if !text.is_empty() {
            shown += &format!(": {}", quoted(&text, usize::MAX));
        }
        let mut left = room.saturating_sub(text.len()).max(MAX_FACT_LENGTH);
        let mut properties = Vec::new();
        for property in &self.properties {
            if left > 0 {
                properties.push(property.as_str());
            }
            left = left.saturating_sub(property.len());
        }
        if !properties.is_empty() {
            shown += &format!("\n    {{{}}}", properties.join(","));
        }
        for fact in &self.facts {
            shown += &format!("\n    {}", quoted(fact, MAX_FACT_LENGTH));
        }
        shown
    }

    /// The whole text under its heading or, if that is too long, as many of its best sentences as fit.
    fn text(&self, room: usize) -> String {
        let Some(passage) = self.passage else { return clip(&self.node.text, room).to_string() };
        let carried = passage.carried_heading.iter().chain(&passage.carried_header);
        let above: String = carried.map(|carried| format!("{}\n…\n", carried.text)).collect();
        if passage.text.len() <= room {
            return above + &passage.text;
        }
        let mut best: Vec<_> = (0..passage.sentences.len()).collect();
        best.sort_by(|&a, &b| passage.scores[b].total_cmp(&passage.scores[a]));
        let mut used = 0;
        best.retain(|&at| {
            let is_first = used == 0;
            used += passage.sentence(at).len() + " … ".len();
            is_first || used <= room
        });
        best.sort_unstable();
        let sentences: Vec<_> =
            best.into_iter().map(|at| clip(passage.sentence(at), room).to_string()).collect();
        above + &sentences.join(" … ")
    }
}
