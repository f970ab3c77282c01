//! The part that each sentence plays: a heading, a row of a table, a message and so on, and what it stands under.
//!
//! It goes by the few marks of Markdown that every reader writes, and by the habits of plain text.

use std::ops::Range;

use super::sentence::{is_heading, list_mark, sentences, speaker};

/// The most bytes in a label.
const MAX_LABEL_LENGTH: usize = 100;
/// A message up to this long counts as one sentence, since its parts mean little alone.
const SHORT_MESSAGE: usize = 320;

const FENCE: &str = "```";

/// The kind of block that a sentence is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Prose,
    Heading,
    /// A short paragraph with no stop, such as the term of a definition.
    Label,
    Item,
    Message,
    Row,
    Code,
}

#[derive(Clone, Debug)]
pub(crate) struct Sentence {
    pub bytes: Range<usize>,
    pub kind: Kind,
    /// The first sentence of its paragraph, list item or message.
    pub block: usize,
    /// The heading or label that it stands under.
    pub heading: Option<usize>,
    /// The header of its table, the item that its own is nested in, or the lead-in of its list or code.
    pub lead: Option<usize>,
}

impl Sentence {
    /// Whether it names what follows, and says nothing alone.
    pub fn is_title(&self) -> bool {
        matches!(self.kind, Kind::Heading | Kind::Label)
    }
}

/// Whether the sentence at `bytes` is a paragraph of its own that names the next one.
pub(crate) fn is_label(text: &str, bytes: &Range<usize>) -> bool {
    let before = &text[..bytes.start];
    let sentence = &text[bytes.clone()];
    let after = &text[bytes.end..];
    let has_blank_line = |gap: &str| gap.matches('\n').nth(1).is_some();
    sentence.len() <= MAX_LABEL_LENGTH
        && (before.is_empty() || has_blank_line(&before[before.trim_end().len()..]))
        && has_blank_line(&after[..after.len() - after.trim_start().len()])
        && !sentence.contains('\n')
        && !sentence
            .trim_end_matches(['"', '”', ')', '*', '_'])
            .ends_with(['.', '!', '?', ':', ';', ',', '。', '！', '？'])
        && !sentence.starts_with('|')
        && !sentence.starts_with(FENCE)
        && list_mark(sentence).is_none()
        && speaker(sentence).is_none()
}

/// The name that opens a message, with its colon.
pub(crate) fn speaker_of(message: &str) -> Option<&str> {
    let message = &message[list_mark(message).unwrap_or(0)..];
    speaker(message).map(|length| &message[..length])
}

/// The sentences of `text` that have a letter or a digit, in order.
pub(crate) fn parse(text: &str, starts_in_code: bool) -> Vec<Sentence> {
    let mut parser = Parser { text, in_code: starts_in_code, ..Parser::default() };
    for bytes in sentences(text) {
        parser.add(bytes);
    }
    parser.sentences
}

/// A piece of source code, which is read and quoted whole.
pub(crate) fn source_code(text: &str) -> Vec<Sentence> {
    vec![Sentence { bytes: 0..text.len(), kind: Kind::Code, block: 0, heading: None, lead: None }]
}

#[derive(Default)]
struct Parser<'a> {
    text: &'a str,
    sentences: Vec<Sentence>,
    /// Where the sentence before ended.
    end: usize,
    in_code: bool,
    heading: Option<usize>,
    /// The latest sentence of prose, if it ends in a colon.
    lead_in: Option<usize>,
    /// The list items that are open, outermost first: the indent of each, and its first sentence.
    items: Vec<(usize, usize)>,
}

impl Parser<'_> {
    fn add(&mut self, mut bytes: Range<usize>) {
        let gap = &self.text[self.end..bytes.start];
        self.end = bytes.end;
        let is_fence = self.text[bytes.clone()].starts_with(FENCE);
        if is_fence {
            let (_, rest) = self.text[bytes.clone()].split_once('\n').unwrap_or_default();
            self.in_code = !self.in_code;
            bytes.start = bytes.end - rest.trim_start().len();
        }
        if !self.text[bytes.clone()].contains(char::is_alphanumeric) {
            return;
        }
        let line_breaks = if is_fence || self.sentences.is_empty() { 2 } else { gap.matches('\n').count() };
        match self.opens(&bytes, line_breaks) {
            Some(kind) => self.open_block(bytes, kind, gap.rsplit('\n').next().map_or(0, str::len)),
            None => self.continue_block(bytes),
        }
    }

    /// The kind of block that a sentence opens, if it opens one.
    fn opens(&self, bytes: &Range<usize>, line_breaks: usize) -> Option<Kind> {
        let sentence = &self.text[bytes.clone()];
        if line_breaks == 0 {
            None
        } else if self.in_code {
            Some(Kind::Code)
        } else if is_heading(sentence) {
            Some(Kind::Heading)
        } else if sentence.starts_with('|') {
            Some(Kind::Row)
        } else if speaker_of(sentence).is_some() {
            Some(Kind::Message)
        } else if list_mark(sentence).is_some() {
            Some(Kind::Item)
        } else if is_label(self.text, bytes) {
            Some(Kind::Label)
        } else {
            let follows_line =
                self.sentences.last().is_some_and(|last| matches!(last.kind, Kind::Heading | Kind::Row));
            (line_breaks > 1 || follows_line).then_some(Kind::Prose)
        }
    }

    fn open_block(&mut self, bytes: Range<usize>, kind: Kind, indent: usize) {
        let block = self.sentences.len();
        let last = self.sentences.last();
        if let Some(last) = last.filter(|last| last.kind == Kind::Prose) {
            self.lead_in = self.text[last.bytes.clone()].ends_with(':').then(|| block - 1);
        }
        let mut lead = self.lead_in;
        if kind == Kind::Row {
            lead = last.filter(|last| last.kind == Kind::Row).map(|last| last.lead.unwrap_or(last.block));
        } else if list_mark(&self.text[bytes.clone()]).is_some() {
            self.items.retain(|&(outer, _)| outer < indent);
            lead = self.items.last().map(|&(_, item)| item).or(lead);
            self.items.push((indent, block));
        } else if kind != Kind::Code {
            self.items.clear();
            self.lead_in = None;
            // Prose after a list or code has left its lead-in behind.
            lead = lead.filter(|&lead| lead + 1 == block);
        }
        let mut sentence = Sentence { bytes, kind, block, heading: self.heading, lead };
        if sentence.is_title() {
            self.heading = Some(block);
            sentence.heading = None;
        }
        self.sentences.push(sentence);
    }

    fn continue_block(&mut self, bytes: Range<usize>) {
        let Some(last) = self.sentences.last_mut() else { return };
        if last.kind == Kind::Message && bytes.end - last.bytes.start <= SHORT_MESSAGE {
            last.bytes.end = bytes.end;
        } else {
            let next = Sentence { bytes, ..last.clone() };
            self.sentences.push(next);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Each sentence with its kind, and its lead or else its heading.
    fn outline(text: &str) -> Vec<(Kind, &str, &str)> {
        let sentences = parse(text, false);
        let text_of = |sentence: &Sentence| &text[sentence.bytes.clone()];
        let above =
            |sentence: &Sentence| sentence.lead.or(sentence.heading).map_or("", |at| text_of(&sentences[at]));
        sentences.iter().map(|sentence| (sentence.kind, text_of(sentence), above(sentence))).collect()
    }

    #[test]
    fn a_definition_stands_under_its_term() {
        assert_eq!(
            outline("# Gates\n\ndelay (integer)\n\nHow long it waits. The default is 9."),
            [
                (Kind::Heading, "# Gates", ""),
                (Kind::Label, "delay (integer)", ""),
                (Kind::Prose, "How long it waits.", "delay (integer)"),
                (Kind::Prose, "The default is 9.", "delay (integer)"),
            ]
        );
    }

    #[test]
    fn rows_items_and_code_know_what_leads_to_them() {
        assert_eq!(
            outline(
                "Pack:\n- food\n  - rye\n- rope\n\nRun:\n\n```sh\nsail\n# fast\n```\n\n| Boat\n|---\n| Tern\n| Gull"
            ),
            [
                (Kind::Prose, "Pack:", ""),
                (Kind::Item, "- food", "Pack:"),
                (Kind::Item, "- rye", "- food"),
                (Kind::Item, "- rope", "Pack:"),
                (Kind::Prose, "Run:", ""),
                (Kind::Code, "sail", "Run:"),
                (Kind::Code, "# fast", "Run:"),
                (Kind::Row, "| Boat", ""),
                (Kind::Row, "| Tern", "| Boat"),
                (Kind::Row, "| Gull", "| Boat"),
            ]
        );
    }

    #[test]
    fn a_short_message_is_one_sentence() {
        assert_eq!(
            outline("Ada: Hello. Who is that?\n* Ivo: My dog."),
            [(Kind::Message, "Ada: Hello. Who is that?", ""), (Kind::Message, "* Ivo: My dog.", "")]
        );
    }

    proptest! {
        #[test]
        fn sentences_are_in_order_and_refer_only_to_earlier_ones(text in "(a|Ada: |é|\\. |:|- |  |\n|\n\n|# |\\||```){0,40}") {
            let sentences = parse(&text, false);
            prop_assert!(sentences.is_sorted_by(|a, b| a.bytes.end <= b.bytes.start));
            for (at, sentence) in sentences.iter().enumerate() {
                prop_assert!(sentence.block <= at && sentence.heading < Some(at) && sentence.lead < Some(at));
            }
        }
    }
}
