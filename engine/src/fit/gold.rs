//! Whether a text holds a piece of gold evidence. It goes by runs of letters and digits, so that markup, spacing and
//! the ends of sentences do not matter.

use foldhash::HashSet;
use serde::Deserialize;

use crate::rank::passage::Passage;

const RUN: usize = 24;

#[derive(Clone, Deserialize)]
pub(super) struct Gold {
    pub document: String,
    /// None for the whole document.
    pub text: Option<String>,
}

pub(super) fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A text that is shorter than a run is one itself.
fn runs(letters: &str) -> Vec<&str> {
    let bounds: Vec<_> = letters.char_indices().map(|(at, _)| at).chain([letters.len()]).collect();
    bounds.windows((RUN + 1).min(bounds.len())).map(|run| &letters[run[0]..run[run.len() - 1]]).collect()
}

/// Whether `text` has half the runs of `part`. Both are as [`letters`] gives them.
pub(super) fn holds_half(text: &str, part: &str) -> bool {
    let runs = runs(part);
    2 * runs.iter().filter(|&run| text.contains(run)).count() >= runs.len()
}

impl Gold {
    /// The numbers of the sentences that are this evidence or a part of it, in a passage of `document`.
    pub fn sentences(&self, document: &str, passage: &Passage) -> Vec<usize> {
        if self.document != document {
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
