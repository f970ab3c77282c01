//! Whether a text holds a piece of gold evidence. It goes by runs of letters and digits, so that markup, spacing and
//! the ends of sentences do not matter.

use clewdb_storage::View;
use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::rank::passage::Passage;
use crate::{Result, documents};

const RUN: usize = 24;
/// The letters of a short paragraph.
const PARAGRAPH: usize = 250;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct GoldText {
    /// Empty for any.
    pub document: String,
    /// None for the whole document.
    pub text: Option<String>,
}

pub(crate) fn letters(text: &str) -> String {
    text.nfkc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A text that is shorter than a run is one itself.
fn runs(letters: &str) -> Vec<&str> {
    let bounds: Vec<_> = letters.char_indices().map(|(at, _)| at).chain([letters.len()]).collect();
    bounds.windows((RUN + 1).min(bounds.len())).map(|run| &letters[run[0]..run[run.len() - 1]]).collect()
}

/// Whether `text` has half the runs of `part`. Both are as [`letters`] gives them.
pub(crate) fn holds_half(text: &str, part: &str) -> bool {
    let runs = runs(part);
    2 * runs.iter().filter(|&run| text.contains(run)).count() >= runs.len()
}

impl GoldText {
    pub fn is_in(&self, document: &str) -> bool {
        self.document.is_empty() || self.document == document
    }

    /// The numbers of the sentences that are this evidence or a part of it, in a passage of `document`.
    pub fn sentences(&self, document: &str, passage: &Passage) -> Vec<usize> {
        if !self.is_in(document) {
            return Vec::new();
        }
        let mut all: Vec<_> = (0..passage.sentences.len()).collect();
        if let Some(text) = &self.text
            && !all.is_empty()
        {
            let gold = letters(text);
            let gold_runs = HashSet::from_iter(runs(&gold));
            all.retain(|&at| {
                let sentence = letters(passage.sentence(at));
                let shared = runs(&sentence).iter().filter(|&run| gold_runs.contains(run)).count();
                sentence.contains(&gold) || 2 * shared >= gold_runs.len().min(runs(&sentence).len())
            });
        }
        all
    }
}

/// The share of `gold` that a reader sees in the first `budget` characters of the `shown` documents' ids and texts.
/// A whole document counts once half of it, or a paragraph's length of it, is seen.
pub(super) fn share_shown(
    view: &View,
    gold: &[GoldText],
    shown: &[(String, String)],
    mut budget: usize,
) -> Result<f64> {
    let mut seen = Vec::new();
    for (document, text) in shown {
        let text: String = text.chars().take(budget).collect();
        budget -= text.chars().count();
        seen.push((document, letters(&text)));
    }
    let mut found = 0;
    for piece in gold {
        let text: String = seen
            .iter()
            .filter(|(document, _)| piece.is_in(document))
            .map(|(_, text)| text.as_str())
            .collect();
        let is_found = match &piece.text {
            _ if text.is_empty() => false,
            Some(part) => holds_half(&text, &letters(part)),
            None if text.chars().count() >= PARAGRAPH => true,
            None => documents::stored(view, &piece.document)?
                .is_none_or(|whole| 2 * text.len() >= letters(&whole.document.text).len()),
        };
        found += usize::from(is_found);
    }
    Ok(found as f64 / gold.len().max(1) as f64)
}
