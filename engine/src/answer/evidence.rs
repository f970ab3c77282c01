//! The answerer that needs no model: it quotes.
//!
//! From each passage it takes the sentences that match what earlier ones have left open, and the sentence that
//! names the entity through which the next passage was found. A typed node is quoted by the edges that led to it.

use std::ops::Range;

use clewdb_storage::{EdgeRef, Node, View, analyzer};

use crate::Result;
use crate::explore::{Pick, Question, akin};
use crate::extract::builtin::words::Words;
use crate::extract::graph::schema;
use crate::extract::sentence::{is_heading, sentences};

/// The most sentences that one passage gives for their words.
const MOST_SENTENCES: usize = 2;
/// The share of the first pick's worth that a later one needs to be part of the answer, and not only of the evidence.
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

/// The answer and its evidence, one for each pick.
pub(super) fn answer(
    view: &View,
    question: &Question<'_>,
    picks: &[Pick],
) -> Result<(String, Vec<Evidence>)> {
    let (mut parts, mut evidence) = (Vec::<String>::new(), Vec::new());
    let mut open = vec![true; question.terms.len()];
    let mut answering = true;
    for pick in picks {
        let node = view.node(pick.node)?;
        let is_chunk = node.kind == schema::CHUNK;
        let bridges = if is_chunk { bridges(view, pick, picks)? } else { Vec::new() };
        let chosen = choose(&node, question, &mut open, &bridges);
        let quoted = quote(&node.text, &chosen);
        let text = match is_chunk {
            true => quoted,
            false => {
                let mut said = pick.via.iter().map(|&edge| state(view, edge)).collect::<Result<Vec<_>>>()?;
                said.extend((!quoted.is_empty()).then(|| format!("{}: {quoted}", node.name)));
                if said.is_empty() { node.name.clone() } else { said.join(" ") }
            }
        };
        // The first two passages are a pair, however little the second adds, if a link joins them.
        let paired = is_chunk && evidence.len() == 1 && !pick.via.is_empty();
        // A node that only a longer way reaches is no further answer of the same kind.
        let adds = if !is_chunk {
            pick.via.len() <= picks[0].via.len().max(1)
        } else {
            pick.votes.is_some() || pick.named.is_some() || !pick.via.is_empty() || !pick.words.is_empty()
        };
        answering &= evidence.is_empty()
            || paired
            || (adds && pick.worth >= if is_chunk { PASSAGE_ANSWERS } else { NODE_ANSWERS });
        if answering && !parts.contains(&text) {
            parts.push(text.clone());
        }
        let property = |name: &str| node.properties.get(name).filter(|_| is_chunk);
        let offset = property(schema::BYTE_START).and_then(|start| usize::try_from(start.as_i64()?).ok());
        let span = chosen.first().zip(chosen.last()).map(|(first, last)| first.start..last.end);
        evidence.push(Evidence {
            document: property(schema::DOCUMENT)
                .map(ToString::to_string)
                .or((node.kind == schema::DOCUMENT).then(|| node.id.clone())),
            text,
            link: pick.why(view)?,
            bytes: offset.zip(span).map(|(offset, span)| offset + span.start..offset + span.end),
            page: property(schema::PAGE).and_then(|page| page.as_i64()?.try_into().ok()),
            node: node.id,
            cited: answering,
        });
    }
    Ok((parts.join(" "), evidence))
}

/// The keys of the entities that `pick` mentions and that link it to another pick.
fn bridges<'a>(view: &'a View, pick: &Pick, picks: &[Pick]) -> Result<Vec<&'a str>> {
    let mentions = view.edge_kind(schema::MENTIONS);
    let mut keys = Vec::new();
    for edge in picks.iter().flat_map(|other| &other.via) {
        if edge.source == pick.node && Some(edge.kind) == mentions {
            keys.extend(schema::entity_key(view.head(edge.target)?.id));
        }
    }
    Ok(keys)
}

/// The sentences of `node` to quote, in order. The terms that they match are no longer `open`.
fn choose(node: &Node, question: &Question<'_>, open: &mut [bool], bridges: &[&str]) -> Vec<Range<usize>> {
    let text = &node.text;
    let mut all: Vec<_> = sentences(text).collect();
    if all.iter().any(|range| !is_heading(&text[range.clone()])) {
        all.retain(|range| !is_heading(&text[range.clone()]));
    }
    let holds = |text: &str| {
        let mut held = vec![false; question.terms.len()];
        analyzer::words(text, |word| {
            let own = analyzer::term(&text[word]);
            question.terms.iter().zip(&mut held).for_each(|(term, held)| *held |= akin(term, &own));
        });
        held
    };
    let held: Vec<_> = all.iter().map(|range| holds(&text[range.clone()])).collect();
    // Every sentence speaks of the passage's subject, whether or not it repeats the name.
    let (in_name, mut quoted) = (holds(&node.name), vec![false; open.len()]);
    let mut chosen = Vec::new();
    for bridge in bridges.iter().take(MOST_SENTENCES) {
        let names = |range: &Range<usize>| {
            let words = Words::new(&text[range.clone()]);
            (0..words.len()).any(|start| {
                (start + 1..=words.len())
                    .map(|end| words.key(start..end))
                    .find(|key| key.len() >= bridge.len())
                    == Some(bridge)
            })
        };
        chosen.extend(all.iter().position(names));
    }
    for round in 0..MOST_SENTENCES {
        let worth = |at: usize| -> f32 {
            let weigh = |term: usize| {
                let spread = held.iter().filter(|held| held[term]).count() as f32;
                let weight = if in_name[term] {
                    0.1
                } else if open[term] {
                    1.0
                } else {
                    0.3
                };
                weight * (0.5 + 0.5 / spread)
            };
            (0..open.len()).filter(|&term| held[at][term] && !quoted[term]).map(weigh).sum()
        };
        let best = (0..all.len()).rev().map(|at| (at, worth(at))).max_by(|a, b| a.1.total_cmp(&b.1));
        // With no word to go by, the opening says most.
        let Some(at) =
            best.and_then(|(at, worth)| if worth > 0.2 { Some(at) } else { (round == 0).then_some(0) })
        else {
            break;
        };
        quoted.iter_mut().zip(&held[at]).for_each(|(quoted, held)| *quoted |= held);
        chosen.push(at);
    }
    open.iter_mut().zip(quoted).for_each(|(open, quoted)| *open &= !quoted);
    // "She was born in Leeds" needs the sentence that says who she is.
    let name = Words::new(&node.name);
    let names_subject = |at: usize| {
        let words = Words::new(&text[all[at].clone()]);
        (0..words.len())
            .any(|at| words[at].is_proper() && (0..name.len()).any(|own| name.word(own) == words.word(at)))
    };
    if chosen.iter().min().is_some_and(|&first| !names_subject(first)) && names_subject(0) {
        chosen.push(0);
    }
    chosen.sort_unstable();
    chosen.dedup();
    chosen.into_iter().map(|at| all[at].clone()).collect()
}

fn quote(text: &str, sentences: &[Range<usize>]) -> String {
    let (mut words, mut end) = (Vec::new(), None);
    for sentence in sentences {
        words.extend(end.filter(|&end| !text[end..sentence.start].trim().is_empty()).map(|_| "…"));
        words.extend(text[sentence.clone()].split_whitespace());
        end = Some(sentence.end);
    }
    words.join(" ")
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
