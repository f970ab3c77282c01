//! The answerer that asks a language model.
//!
//! The model reads the picks as numbered sources and names those that it used. The numbers are taken out of its
//! answer, and mark the evidence as cited.

use super::evidence::{self, Evidence};
use crate::explore::{Pick, Question};
use crate::extract::graph::schema;
use crate::models::{BYTES_PER_TOKEN, Message, Model, Prompt, Reply};
use crate::operators::{Scope, snippet};
use crate::settings::QaPrompt;
use crate::tools::text::{clip, json, quoted};
use crate::{Code, Error, Result};

/// The least of a source, in bytes, that is worth sending.
const SHORTEST: usize = 200;
/// The most bytes of one edge, or of a node's properties.
const LONGEST_FACT: usize = 600;
const SHORTENED: &str =
    "long sources were shortened to fit the model's context; lower top_k, or raise context_tokens";

/// The answer and its evidence, one for each pick.
pub(super) fn answer(scope: Scope<'_>, question: &str, picks: &[Pick]) -> Result<(String, Vec<Evidence>)> {
    let model = Model::new(scope.job, scope.settings, "answerer = llm")?;
    if picks.is_empty() {
        return Ok(Default::default());
    }
    let reply = ask(scope, model, question, picks)?;
    let (text, cited) = split_citations(&reply.text, picks.len());
    let help = if reply.is_cut { "raise the setting reply_tokens" } else { "try another qa_prompt or model" };
    if text.is_empty() {
        return Err(Error::new(Code::Model, format!("{} gave no answer", model.name())).with_help(help));
    } else if reply.is_cut {
        scope.job.warn_once(format!("the answer was cut off; {help}"));
    }
    // With the answer's words, the quoted sentences are those that bear it out.
    let (_, mut evidence) =
        evidence::answer(scope.view, &Question::new(&format!("{question} {text}")), picks)?;
    for (number, evidence) in (1..).zip(&mut evidence) {
        evidence.cited = cited.is_empty() || cited.contains(&number);
    }
    Ok((text, evidence))
}

/// Long sources are shortened to fit `context_tokens`, and further if the server finds them too long.
fn ask(scope: Scope<'_>, model: Model<'_>, question: &str, picks: &[Pick]) -> Result<Reply> {
    let (view, settings) = (scope.view, scope.settings);
    let style = match &settings.qa_prompt {
        QaPrompt::Conversational => include_str!("conversational.txt"),
        QaPrompt::Brief => include_str!("brief.txt"),
        QaPrompt::Terse => include_str!("terse.txt"),
        QaPrompt::Own(text) => text,
    };
    let (rules, terms) = ([include_str!("rules.txt"), style].concat(), Question::new(question).terms);
    let nodes = picks.iter().map(|pick| view.node(pick.node)).collect::<Result<Vec<_>, _>>()?;
    let lengths = Vec::from_iter(nodes.iter().map(|node| node.text.len()));
    let mut room = (settings.context_tokens * BYTES_PER_TOKEN).saturating_sub(rules.len() + question.len());
    loop {
        let (most, mut sources) = (share(&lengths, room).max(SHORTEST), String::new());
        for ((number, pick), node) in (1..).zip(picks).zip(&nodes) {
            sources += &format!("[{number}] {}", quoted(&node.name, SHORTEST));
            if node.text.len() > most {
                sources += &format!(": {}", quoted(&snippet::around(&node.text, &terms, most), usize::MAX));
            } else if !node.text.is_empty() {
                sources += &format!(": {}", quoted(&node.text, most));
            }
            if node.kind != schema::CHUNK && !node.properties.is_empty() {
                sources += &format!("\n    {}", clip(&json(&node.properties.clone().into()), LONGEST_FACT));
            }
            for fact in evidence::facts(view, pick)? {
                sources += &format!("\n    {}", quoted(&fact, LONGEST_FACT));
            }
            sources += "\n";
        }
        let messages =
            vec![Message::system(&*rules), Message::user(format!("{sources}\nQuestion: {question}"))];
        let seed = settings.seed as u64;
        match model.chat(&Prompt { messages, max_tokens: settings.reply_tokens, seed, ..Prompt::default() }) {
            Err(error) if error.code() == Code::ContextOverflow && most > SHORTEST => {
                room = lengths.iter().map(|&length| length.min(most)).sum::<usize>() / 2;
            }
            replied => {
                if lengths.iter().any(|&length| length > most) {
                    scope.job.warn_once(SHORTENED.to_owned());
                }
                return replied;
            }
        }
    }
}

/// The greatest length to which texts of these `lengths` can be cut so that all fit `room`.
fn share(lengths: &[usize], mut room: usize) -> usize {
    let mut lengths = lengths.to_vec();
    lengths.sort_unstable();
    for (at, length) in lengths.iter().enumerate() {
        let even = room / (lengths.len() - at);
        if *length > even {
            return even;
        }
        room -= length;
    }
    lengths.last().copied().unwrap_or(0)
}

/// Parts a reply into the answer and the sources that it cites, in a closing "Sources: 1, 3" or in marks like "[1]".
fn split_citations(reply: &str, sources: usize) -> (String, Vec<usize>) {
    // Any other word shows that the text is a part of the answer.
    let numbers = |list: &str| {
        let words =
            list.split(|c: char| !c.is_alphanumeric()).filter(|word| !["", "and", "none"].contains(word));
        words.map(|word| word.parse().ok()).collect::<Option<Vec<usize>>>()
    };
    let (lower, is_source) = (reply.to_ascii_lowercase(), |number: &usize| (1..=sources).contains(number));
    let closing = ["sources:", "source:", "sources**:"].iter().find_map(|mark| {
        let at = lower.rfind(mark)?;
        Some((reply[..at].trim_end_matches(['*', '(', '[', '_']), numbers(&lower[at + mark.len()..])?))
    });
    let (body, mut cited) = closing.unwrap_or((reply, Vec::new()));
    let mut parts = body.split('[');
    let (mut text, mut follows_mark) = (parts.next().unwrap_or_default().to_owned(), false);
    for part in parts {
        let mark = part.split_once(']').and_then(|(list, rest)| Some((numbers(list)?, rest)));
        let stands_apart = std::mem::take(&mut follows_mark) || text.ends_with([' ', '.', ',']);
        match mark.filter(|(marked, _)| stands_apart && !marked.is_empty() && marked.iter().all(is_source)) {
            Some((marked, rest)) => {
                text.truncate(text.trim_end().len());
                text += rest;
                cited.extend(marked);
                follows_mark = rest.is_empty();
            }
            None => text.extend(["[", part]),
        }
    }
    cited.retain(is_source);
    (text.trim().to_owned(), cited)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_sources_are_citations_and_anything_else_is_the_answer() {
        for reply in [
            "Paris\nSources: 1, 3",
            "Paris (sources: [1] and [3], [9])",
            "Paris\n\n**Sources:** 1 3.",
            "Paris [1][3]",
            "Paris [1, 3]",
        ] {
            assert_eq!(split_citations(reply, 5), ("Paris".to_owned(), vec![1, 3]), "{reply}");
        }
        assert_eq!(split_citations("Not known.\nSources: none", 5), ("Not known.".to_owned(), vec![]));
        let river = "It has two sources: rivers[1] and the Brigach [sic] [1902].";
        assert_eq!(split_citations(river, 5), (river.to_owned(), vec![]));
    }

    #[test]
    fn short_texts_leave_their_room_to_long_ones() {
        assert_eq!(share(&[10, 500, 900], 610), 300);
        assert_eq!(share(&[10, 500], 610), 500);
    }
}
