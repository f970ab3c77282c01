//! Tells whether a sentence says again what another has said.

use clewdb_storage::analyzer;

/// The share of their words that two sentences must have in common.
const ALIKE: f32 = 0.85;

const NEGATIONS: [&str; 6] = ["no", "not", "never", "cannot", "t", "without"];

/// The distinct words of a sentence, in lower case and sorted.
pub(crate) struct Wording {
    words: Vec<String>,
    /// Its numbers, names and negations. A sentence that differs in one of them says something else.
    telling: Vec<String>,
}

impl Wording {
    pub fn new(sentence: &str) -> Self {
        let mut wording = Self { words: Vec::new(), telling: Vec::new() };
        analyzer::words(sentence, |bytes| {
            let written = &sentence[bytes];
            let word = analyzer::fold(written);
            let is_plain = !written.contains(|c: char| c.is_numeric() || c.is_uppercase());
            if NEGATIONS.contains(&word.as_str()) || !(is_plain || analyzer::is_stop_word(&word)) {
                wording.telling.push(word.clone());
            }
            wording.words.push(word);
        });
        wording.words.sort_unstable();
        wording.words.dedup();
        wording
    }

    pub fn repeats(&self, other: &Self) -> bool {
        let length = self.words.len() as f32;
        let other_length = other.words.len() as f32;
        if length.min(other_length) < ALIKE * length.max(other_length) {
            return false;
        }
        let shared = self.words.iter().filter(|word| other.has(word)).count();
        shared as f32 >= ALIKE * length.max(other_length)
            && self.telling.iter().all(|word| other.has(word))
            && other.telling.iter().all(|word| self.has(word))
    }

    fn has(&self, word: &String) -> bool {
        self.words.binary_search(word).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_with_another_number_name_or_negation_is_no_repeat() {
        let first = "The night ferry to Skerrow leaves the north pier at 9 on every day of the week.";
        let repeats =
            |from: &str, to: &str| Wording::new(&first.replace(from, to)).repeats(&Wording::new(first));
        assert!(repeats("every", "each") && repeats("night ferry", "NIGHT FERRY,"));
        assert!(!repeats("9", "10") && !repeats("Skerrow", "Ulvik") && !repeats("leaves", "never leaves"));
    }
}
