//! What to quote from a passage: its best sentences, and what a reader needs to understand them.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::rank::passage::Passage;
use crate::rank::terms::{TermSet, Wanted};
use crate::text::structure::{Kind, speaker_of};

/// A sentence that opens with one of these says nothing without the one that names its subject.
const PRONOUNS: [&str; 10] = ["He", "She", "It", "They", "His", "Her", "Its", "Their", "Both", "These"];

#[derive(Default)]
pub(super) struct Quotation {
    pub text: String,
    /// From its first sentence to its last, in the passage.
    pub bytes: Option<Range<usize>>,
    /// The line of its file that it starts on.
    pub line: Option<usize>,
    /// The question's terms that it has or rests on.
    pub terms: TermSet,
}

/// The sentences of one passage that are to be quoted.
pub(super) struct Selection<'a> {
    passage: &'a Passage,
    chosen: BTreeSet<usize>,
}

impl<'a> Selection<'a> {
    /// The best sentences, but for those that an earlier passage has said.
    pub fn best(passage: &'a Passage) -> Self {
        let best = passage.evidence_sentences().into_iter().filter(|&at| !passage.repeated[at]);
        Self { passage, chosen: best.collect() }
    }

    /// The sentences that touch `bytes`.
    pub fn around(passage: &'a Passage, bytes: &Range<usize>) -> Self {
        let touches = |&at: &usize| {
            let sentence = &passage.sentences[at].bytes;
            sentence.start < bytes.end && bytes.start < sentence.end
        };
        Self { passage, chosen: (0..passage.sentences.len()).filter(touches).collect() }
    }

    pub fn add_name(&mut self, name: &str) {
        self.chosen.extend(self.passage.sentence_with(name));
    }

    /// Adds the sentence that has most of the question beyond what is `known`, if any has some.
    pub fn add_for_uncovered_terms(&mut self, known: TermSet) {
        let Passage { terms, found, .. } = self.passage;
        let known = known | self.passage.implied();
        let adds = |at: usize| terms.cover((found[at].terms | found[at].related) - known);
        let best = (0..found.len()).rev().max_by(|&a, &b| adds(a).total_cmp(&adds(b)));
        self.chosen.extend(best.filter(|&best| self.chosen.iter().all(|&at| adds(at) < adds(best))));
    }

    pub fn widen_to_paragraphs(&mut self) {
        let sentences = &self.passage.sentences;
        let blocks = BTreeSet::from_iter(self.chosen.iter().map(|&at| sentences[at].block));
        self.chosen.extend((0..sentences.len()).filter(|&at| blocks.contains(&sentences[at].block)));
    }

    fn held(&self) -> TermSet {
        self.chosen.iter().map(|&at| self.passage.found[at].terms).collect()
    }

    /// A heading, a lead-in or a question is followed by what it is there for.
    fn add_continuations(&mut self) {
        let passage = self.passage;
        for mut at in self.chosen.clone() {
            while at + 1 < passage.sentences.len()
                && (passage.sentences[at].is_title() || passage.sentence(at).ends_with([':', '?']))
            {
                at += 1;
                self.chosen.insert(at);
                if !passage.sentences[at].is_title() {
                    break;
                }
            }
        }
    }

    /// Where a number is asked for and none is chosen, the next one in the same paragraph is likely to be it.
    fn add_number(&mut self) {
        let Passage { terms, found, sentences, .. } = self.passage;
        if terms.wanted != Wanted::Number || self.chosen.iter().any(|&at| found[at].numbers > 0) {
            return;
        }
        let is_next = |&at: &usize| {
            let mut before = self.chosen.range(sentences[at].block..at);
            found[at].numbers > 0 && before.next().is_some()
        };
        self.chosen.extend((0..sentences.len()).find(is_next));
    }

    /// Adds what the chosen sentences are about, where they do not say it themselves.
    fn add_subjects(&mut self) {
        let passage = self.passage;
        for at in self.chosen.clone() {
            let sentence = &passage.sentences[at];
            let adds_terms = |above: usize, held: TermSet| !(passage.found[above].terms - held).is_empty();
            let opening = passage.sentence(at).split(' ').next().unwrap_or_default();
            if PRONOUNS.contains(&opening) && self.chosen.range(sentence.block..at).next().is_none() {
                self.chosen.insert(sentence.block);
            }
            if let Some(lead) = sentence.lead
                && passage.header_of(at).is_none()
                && (matches!(sentence.kind, Kind::Row | Kind::Code) || adds_terms(lead, self.held()))
            {
                self.chosen.insert(lead);
            }
            if let Some(heading) = sentence.heading
                && (passage.sentences[heading].kind == Kind::Label || adds_terms(heading, self.held()))
            {
                self.chosen.insert(heading);
            }
        }
    }

    pub fn quote(mut self) -> Quotation {
        self.add_continuations();
        self.add_number();
        self.add_subjects();
        let passage = self.passage;
        let (Some(&first), Some(&last)) = (self.chosen.first(), self.chosen.last()) else {
            return Quotation::default();
        };
        let mut parts = Vec::new();
        let stands_under_carried =
            passage.sentences[first].heading.is_none() && !passage.sentences[first].is_title();
        if stands_under_carried
            && let Some(heading) = &passage.carried_heading
            && !(heading.terms - self.held() - passage.implied()).is_empty()
        {
            parts.extend([title(&heading.text), "…".to_owned()]);
        }
        if let Some(header) = passage.header_of(first) {
            parts.extend([header.text.clone(), "…".to_owned()]);
        }
        let mut text = one_line(&parts.join(" "));
        let mut previous: Option<usize> = None;
        for &at in &self.chosen {
            let sentence = &passage.sentences[at];
            let is_new_block = previous.is_none_or(|previous| previous < sentence.block);
            let is_code = |at: usize| passage.sentences[at].kind == Kind::Code;
            let separator = if is_code(at) || previous.is_some_and(is_code) { "\n" } else { " " };
            let mut add = |part: &str| text.extend([if text.is_empty() { "" } else { separator }, part]);
            if let Some(previous) =
                previous.filter(|&previous| previous + 1 == at && is_code(previous) && is_code(at))
            {
                text += &passage.text[passage.sentences[previous].bytes.end..sentence.bytes.end];
            } else {
                if sentence.kind == Kind::Message && is_new_block && sentence.block < at {
                    speaker_of(passage.sentence(sentence.block))
                        .inspect(|speaker| add(&format!("{speaker} …")));
                } else if previous.is_some_and(|previous| previous + 1 < at) {
                    add("…");
                }
                let written = passage.sentence(at);
                match sentence.kind {
                    Kind::Code => add(written),
                    _ if sentence.is_title() && at < last => add(&one_line(&title(written))),
                    _ => add(&one_line(written)),
                }
            }
            previous = Some(at);
        }
        let lines_before = passage.text[..passage.sentences[first].bytes.start].matches('\n').count();
        Quotation {
            text,
            line: passage.place.line.map(|line| line as usize + lines_before),
            bytes: Some(passage.sentences[first].bytes.start..passage.sentences[last].bytes.end),
            terms: self.chosen.iter().map(|&at| passage.terms_of(at)).collect(),
        }
    }
}

fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// A heading or label, as it stands before what it names.
fn title(text: &str) -> String {
    let text = text.trim_start_matches('#');
    if text.ends_with(['?', ':', '.']) { text.to_owned() } else { format!("{text}:") }
}
