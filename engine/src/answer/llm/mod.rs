//! The answerer that asks a language model.
//!
//! The model reads the picks as numbered sources and names those that it used. The numbers are taken out of its
//! answer, and mark the evidence as cited.

mod sources;

use clewdb_storage::analyzer;

use self::sources::{MIN_SOURCE_BYTES, Source};
use super::evidence::{self, Evidence};
use crate::Role;
use crate::explore::{Pick, Question, passages};
use crate::models::{BYTES_PER_TOKEN, Message, Model, Prompt, Reply};
use crate::scope::Scope;
use crate::settings::QaPrompt;
use crate::{Code, Error, Result};

const SHORTENED: &str =
    "long sources were shortened to fit the model's context; lower top_k, or raise context_tokens";
/// The share of an answer's own words that the sources must have, to bear it out.
const BORNE_OUT: f32 = 0.5;

/// The answer. It quotes the `evidence`, which is by pick, anew for it, and cites what the answer rests on.
pub(super) fn answer(
    scope: Scope<'_>,
    question: &Question<'_>,
    picks: &[Pick],
    evidence: &mut Vec<Evidence>,
) -> Result<String> {
    let model = Model::new(scope.caller(), Role::Answers)?;
    if picks.is_empty() {
        return Ok(String::new());
    }
    let sources =
        picks.iter().map(|pick| Source::new(scope.view, question, pick)).collect::<Result<Vec<_>>>()?;
    let has_notes = evidence.iter().filter(|item| item.date.is_some()).count() > 1;
    let reply = ask(scope, model, question.text, &sources, has_notes)?;
    let (text, named) = split_citations(&reply.text, picks.len());
    let help = if reply.is_cut { "raise the setting reply_tokens" } else { "try another qa_prompt or model" };
    if text.is_empty() {
        return Err(Error::new(Code::Model, format!("{} gave no answer", model.name())).with_help(help));
    } else if reply.is_cut {
        scope.job.warn_once(format!("the answer was cut off; {help}"));
    }
    let cited = named.unwrap_or_else(|| supporting_sources(question, &text, &sources));
    // With the answer's words, the quoted sentences are those that bear it out.
    let mut picks = Vec::from_iter(picks.iter().map(|pick| Pick { passage: None, ..pick.clone() }));
    passages::read(
        scope,
        &*scope.weights()?,
        &Question::put_to(scope, &format!("{} {text}", question.text))?,
        &mut picks,
    )?;
    for ((number, old), new) in (1..).zip(evidence).zip(evidence::of_picks(scope, &picks)?) {
        if cited.contains(&number) {
            *old = new;
        }
        old.cited = cited.contains(&number);
    }
    Ok(text)
}

/// For a model that names no source: the fewest that have the words which its answer adds to the question.
fn supporting_sources(question: &Question<'_>, answer: &str, sources: &[Source<'_>]) -> Vec<usize> {
    let mut open = analyzer::query_terms(answer);
    open.retain(|term| !question.has_stem(term));
    let added = open.len();
    let held: Vec<_> = sources.iter().map(Source::terms).collect();
    let mut cited = Vec::new();
    loop {
        let count = |at: usize| open.iter().filter(|term| held[at].contains(term)).count();
        let Some(best) = (0..held.len()).rev().max_by_key(|&at| count(at)).filter(|&at| count(at) > 0) else {
            break;
        };
        open.retain(|term| !held[best].contains(term));
        cited.push(best + 1);
    }
    if ((added - open.len()) as f32) < BORNE_OUT * added as f32 { Vec::new() } else { cited }
}

/// Long sources are shortened to fit `context_tokens`, and further if the server finds them too long.
fn ask(
    scope: Scope<'_>,
    model: Model<'_>,
    question: &str,
    sources: &[Source<'_>],
    has_notes: bool,
) -> Result<Reply> {
    let settings = scope.settings;
    let style = match &settings.answer.qa_prompt {
        QaPrompt::Conversational => include_str!("conversational.txt"),
        QaPrompt::Brief => include_str!("brief.txt"),
        QaPrompt::Terse => include_str!("terse.txt"),
        QaPrompt::Own(text) => text,
    };
    let rules =
        [include_str!("rules.txt"), if has_notes { include_str!("notes.txt") } else { "" }, style].concat();
    let lengths = Vec::from_iter(sources.iter().map(Source::len));
    let mut room =
        (settings.agent.context_tokens * BYTES_PER_TOKEN).saturating_sub(rules.len() + question.len());
    loop {
        let most = share(&lengths, room).max(MIN_SOURCE_BYTES);
        let shown: String = (1..)
            .zip(sources)
            .map(|(number, source)| format!("[{number}] {}\n", source.show(most)))
            .collect();
        let messages =
            vec![Message::system(&*rules), Message::user(format!("{shown}\nQuestion: {question}"))];
        let seed = settings.run.seed as u64;
        match model.chat(&Prompt {
            messages,
            max_tokens: settings.agent.reply_tokens,
            seed,
            ..Prompt::default()
        }) {
            Err(error) if error.code() == Code::ContextOverflow && most > MIN_SOURCE_BYTES => {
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
/// None if it has neither.
fn split_citations(reply: &str, sources: usize) -> (String, Option<Vec<usize>>) {
    // Any other word shows that the text is a part of the answer.
    let numbers = |list: &str| {
        let words =
            list.split(|c: char| !c.is_alphanumeric()).filter(|word| !["", "and", "none"].contains(word));
        words.map(|word| word.parse().ok()).collect::<Option<Vec<usize>>>()
    };
    let lower = reply.to_ascii_lowercase();
    let is_source = |number: &usize| (1..=sources).contains(number);
    let closing = ["sources:", "source:", "sources**:"].iter().find_map(|mark| {
        let at = lower.rfind(mark)?;
        Some((reply[..at].trim_end_matches(['*', '(', '[', '_']), numbers(&lower[at + mark.len()..])?))
    });
    let has_closing = closing.is_some();
    let (body, mut cited) = closing.unwrap_or((reply, Vec::new()));
    let mut parts = body.split('[');
    let mut text = parts.next().unwrap_or_default().to_owned();
    let mut follows_mark = false;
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
    (text.trim().to_owned(), (has_closing || !cited.is_empty()).then_some(cited))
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
            assert_eq!(split_citations(reply, 5), ("Paris".to_owned(), Some(vec![1, 3])), "{reply}");
        }
        assert_eq!(split_citations("Not known.\nSources: none", 5), ("Not known.".to_owned(), Some(vec![])));
        let river = "It has two sources: rivers[1] and the Brigach [sic] [1902].";
        assert_eq!(split_citations(river, 5), (river.to_owned(), None));
    }

    #[test]
    fn short_texts_leave_their_room_to_long_ones() {
        assert_eq!(share(&[10, 500, 900], 610), 300);
        assert_eq!(share(&[10, 500], 610), 500);
    }
}
