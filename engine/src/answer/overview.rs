//! Questions about the whole collection, such as "What are the main themes?". No passage holds their answer, so it
//! is made of the collection's topics.

use clewdb_storage::{Direction, Hop, NodeRef};

use super::{Answer, evidence, llm};
use crate::Result;
use crate::algorithms::topics::{self, Topic};
use crate::base::schema;
use crate::explore::{Exploration, Pick, Question, passages};
use crate::operators::{Selection, ranking};
use crate::scope::Scope;
use crate::settings::Answerer;
use crate::text::display::counted;
use crate::text::lexicon::Class;

/// Fewer documents than this are grouped by their chunks.
const MIN_DOCUMENTS: usize = 6;

/// The words that such a question is made of, beside function words.
const SUBJECTS: &str = "themes topics subjects ideas areas categories";
const ONE_SUBJECT: &str = "theme topic subject idea matter points";
const SUMMARIES: &str = "overview summary summarize summarise gist";
const COLLECTIONS: &str = "collection corpus database dataset data folder archive library everything knowledge base \
    document documents docs file files text texts notes articles papers pages material content contents";
const QUALIFIERS: &str =
    "main major key top common recurring overall central broad general important biggest whole entire";
const COVERING: &str =
    "about cover covers covered discuss discusses discussed contain contains talk deal appear come";
const OTHERS: &str = "give list show tell describe provide write brief briefly short high level kind kinds sort sorts \
    up s us will frequently";

/// Whether `question` asks what the collection is about, and names no subject of its own.
pub(super) fn is_about_the_whole(question: &Question<'_>) -> bool {
    let words = &question.words;
    let is_in = |list: &str, at: usize| list.split_whitespace().any(|word| word == words.word(at));
    let has = |list: &str| (0..words.len()).any(|at| is_in(list, at));
    let lists = [SUBJECTS, ONE_SUBJECT, SUMMARIES, COLLECTIONS, QUALIFIERS, COVERING, OTHERS];
    let is_general = |at: usize| {
        words[at].class == Class::Function
            || lists.iter().any(|list| is_in(list, at))
            || (at > 0 && is_in(QUALIFIERS, at - 1) && words.word(at).parse::<u8>().is_ok())
    };
    if !(0..words.len()).all(is_general) || has("how why who when where") {
        return false;
    }
    // "What is a topic?" and "What are themes?" ask for a definition.
    let points_here = has("the this these my our here there all everything");
    (has(SUBJECTS) && (points_here || has(QUALIFIERS) || has(COVERING)))
        || (has(ONE_SUBJECT) && has(QUALIFIERS) && points_here)
        || (has(SUMMARIES) && (points_here || !has("what")))
        || (has(COLLECTIONS) && has("what") && points_here && (has(COVERING) || has("in")))
}

/// The topics as an answer, with a typical passage of each of the largest as evidence. None if there are no documents.
pub(super) fn answer(
    scope: Scope<'_>,
    question: &Question<'_>,
    selection: &Selection,
) -> Result<Option<Answer>> {
    let view = scope.view;
    let mut members = topics::members(scope, selection, schema::DOCUMENT)?;
    if members.len() < MIN_DOCUMENTS {
        members = topics::members(scope, selection, schema::CHUNK)?;
    }
    let Some(&first) = members.first() else { return Ok(None) };
    let noun = match view.node_kind_name(view.head(first)?.kind) {
        schema::DOCUMENT => "document",
        schema::CHUNK => "passage",
        _ => "node",
    };
    let total = counted(members.len(), noun);
    let topics = topics::find(scope, members)?;
    let describe = |topic: &Topic| {
        format!("{} ({}{})", topic.label, counted(topic.members.len(), noun), topic.span_in_words())
    };

    // A model is shown every topic, as it has no other way to learn of them.
    let has_model = scope.settings.answer.answerer == Answerer::Llm;
    let quoted = if has_model { usize::MAX } else { selection.page.end() };
    let mut picks = Vec::new();
    for topic in topics.iter().filter(|topic| !topic.is_remainder).take(quoted) {
        let mut pick = Pick::new(typical_passage(scope, topic, selection)?, topic.members.len() as f32);
        pick.topic = Some(describe(topic));
        let label = Question::put_to(scope, &topic.label)?;
        passages::read(scope, &*scope.weights()?, &label, std::slice::from_mut(&mut pick))?;
        picks.push(pick);
    }
    let mut evidence = Vec::new();
    for pick in &picks {
        evidence.extend(evidence::of_picks(scope, std::slice::from_ref(pick))?);
    }
    let text = if has_model && !picks.is_empty() {
        llm::answer(scope, question, &picks, &mut evidence)?
    } else {
        let lines: String = topics.iter().map(|topic| format!("\n- {}", describe(topic))).collect();
        format!("{} in {total}:{lines}", counted(topics.len(), "topic"))
    };
    evidence.retain(|item| !item.text.is_empty());
    let Exploration { picks, trace, effort } =
        Exploration::of_picks(view, vec![("retriever", "topics".into())], picks)?;
    let read = picks.iter().map(|pick| pick.node).collect();
    Ok(Some(Answer { text, evidence, trace, warnings: Vec::new(), read, links: Vec::new(), effort }))
}

/// The chunk of a topic's most typical document that best matches its label, or that member itself if it has none.
fn typical_passage(scope: Scope<'_>, topic: &Topic, selection: &Selection) -> Result<NodeRef> {
    let view = scope.view;
    let member = topic.members[0];
    let part_of = Vec::from_iter(view.edge_kind(schema::PART_OF));
    let chunk = Vec::from_iter(view.node_kind(schema::CHUNK));
    let hop = Hop { direction: Some(Direction::In), edge_kinds: Some(&part_of), node_kinds: Some(&chunk) };
    let chunks = view.neighbors(member, hop)?;
    let matches = ranking::matches(scope, &topic.label, &chunks)?;
    let best = ranking::best(view, &matches, selection.filter.as_ref(), 1)?;
    Ok(best.first().map_or(member, |hit| hit.node))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_about_the_whole_names_no_subject() {
        for question in [
            "What are the main themes?",
            "what is this collection about",
            "What topics do these articles cover?",
            "Summarize my notes.",
            "Give me an overview",
            "What's in this folder?",
            "What are the top 5 themes in the data?",
            "What is the main topic of these documents?",
        ] {
            assert!(is_about_the_whole(&Question::new(question)), "{question}");
        }
        for question in [
            "What are the main themes of The Ninth Ferry?",
            "What is a topic?",
            "What are themes?",
            "How do I list all topics?",
            "Summarize the ferry handbook.",
            "What is a summary?",
            "What is the database?",
            "Who wrote these notes?",
            "",
        ] {
            assert!(!is_about_the_whole(&Question::new(question)), "{question}");
        }
    }
}
