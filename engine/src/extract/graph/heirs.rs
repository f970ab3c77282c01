//! Finds the chunks of a new version of a document that hold the text of each old chunk.

use std::collections::{BTreeMap, VecDeque};

use foldhash::{HashMap, HashSet};

use crate::text::sentence::{is_heading, sentences};

/// How many chunks, from where an edited chunk would stand, are compared with it.
const REACH: usize = 4;

/// What a new chunk has in common with the old ones.
#[derive(Default)]
struct Overlap {
    length: usize,
    /// By old chunk, the bytes of the sentences that both have.
    shared: BTreeMap<usize, usize>,
    /// Whether it holds a section, or the end of one, that has no old sentence.
    has_new_section: bool,
}

impl Overlap {
    /// `holders` has the old chunks of each sentence that no earlier new chunk has taken.
    fn of(text: &str, holders: &mut HashMap<String, VecDeque<usize>>) -> Self {
        let mut overlap = Self::default();
        let all: Vec<&str> = sentences(text).map(|range| &text[range]).collect();
        for section in all.chunk_by(|_, next| !is_heading(next)) {
            let mut is_new = section.iter().any(|sentence| !is_heading(sentence));
            for sentence in section.iter().map(|sentence| unwrapped(sentence)) {
                overlap.length += sentence.len();
                if let Some(holder) = holders.get_mut(&sentence).and_then(VecDeque::pop_front) {
                    *overlap.shared.entry(holder).or_default() += sentence.len();
                    is_new = false;
                }
            }
            overlap.has_new_section |= is_new;
        }
        overlap
    }

    fn is_mostly_new(&self) -> bool {
        2 * self.shared.values().sum::<usize>() < self.length
    }
}

/// For each `old` chunk, the places of the `new` chunks that carry on its text: several if it was split, none if its
/// text is gone. Two chunks match if half of the smaller one is sentences that both have.
pub(super) fn heirs(old: &[&str], new: &[&str]) -> Vec<Vec<usize>> {
    let mut holders = HashMap::<String, VecDeque<usize>>::default();
    let mut old_lengths = vec![0; old.len()];
    for (place, text) in old.iter().enumerate() {
        for sentence in sentences(text).map(|range| unwrapped(&text[range])) {
            old_lengths[place] += sentence.len();
            holders.entry(sentence).or_default().push_back(place);
        }
    }
    let overlaps: Vec<Overlap> = new.iter().map(|text| Overlap::of(text, &mut holders)).collect();
    let mut sharers = vec![Vec::new(); old.len()];
    for (place, overlap) in overlaps.iter().enumerate() {
        for &holder in overlap.shared.keys() {
            sharers[holder].push(place);
        }
    }
    let mut heirs = Vec::with_capacity(old.len());
    for (holder, mut places) in sharers.into_iter().enumerate() {
        let matches = |&place: &usize| {
            2 * overlaps[place].shared[&holder] >= overlaps[place].length.min(old_lengths[holder])
        };
        if !places.iter().any(matches) {
            places.clear();
        }
        // What was said of the old text does not hold for a new section, so such a chunk is the last resort.
        prefer(&mut places, |&place| !overlaps[place].has_new_section);
        prefer(&mut places, matches);
        heirs.push(places);
    }

    // A chunk whose sentences were edited is known by its words, near the heir of the chunk before it.
    let mut next = 0;
    for (text, heirs) in old.iter().zip(&mut heirs) {
        if heirs.is_empty() {
            let nearby = (next..new.len()).take(REACH).filter(|&place| overlaps[place].is_mostly_new());
            heirs.extend(most_alike(text, nearby.map(|place| (place, new[place]))));
        }
        if let Some(last) = heirs.last() {
            next = last + 1;
        }
    }
    heirs
}

/// Keeps only the `places` that are preferred, if any is.
fn prefer(places: &mut Vec<usize>, is_preferred: impl Fn(&usize) -> bool) {
    if places.iter().any(&is_preferred) {
        places.retain(is_preferred);
    }
}

/// A sentence, however its lines are wrapped.
fn unwrapped(sentence: &str) -> String {
    sentence.split_whitespace().collect()
}

/// The first of the candidates with the largest share of words in common, if that is more than half.
fn most_alike<'a>(text: &str, candidates: impl Iterator<Item = (usize, &'a str)>) -> Option<usize> {
    let text_words = words(text);
    let mut best = None;
    let mut best_share = 0.5;
    for (place, candidate) in candidates {
        let other = words(candidate);
        let share =
            2.0 * text_words.intersection(&other).count() as f64 / (text_words.len() + other.len()) as f64;
        if share > best_share {
            (best, best_share) = (Some(place), share);
        }
    }
    best
}

/// In a script without spaces, each character counts as a word.
fn words(text: &str) -> HashSet<&str> {
    let runs = text.split(|c: char| !c.is_alphanumeric());
    runs.flat_map(|run| run.split_inclusive(|c| c >= '\u{e00}')).collect()
}

#[cfg(test)]
mod tests {
    use super::heirs;

    const MILL: &str = "The mill grinds rye.";
    const QUAY: &str = "Boats moor at the quay.";
    const DOGS: &str = "No dogs are allowed.";

    #[test]
    fn text_is_followed_where_it_moves_is_split_or_is_joined() {
        assert_eq!(heirs(&[MILL, QUAY], &[DOGS, QUAY, "The mill\ngrinds rye."]), [[2], [1]]);
        let both = format!("{MILL} {QUAY}");
        assert_eq!(heirs(&[&both], &[MILL, DOGS, QUAY]), [[0, 2]]);
        assert_eq!(heirs(&[MILL, QUAY], &[DOGS, &both]), [[1], [1]]);
    }

    #[test]
    fn a_chunk_that_also_holds_a_new_section_is_an_heir_only_if_there_is_no_other() {
        let old = format!("# Quay\n{QUAY} {MILL}");
        let mixed = format!("{DOGS}\n# Quay\n{QUAY}");
        assert_eq!(heirs(&[&old], &[&mixed, MILL]), [[1]]);
        assert_eq!(heirs(&[&old], &[&format!("{mixed} {MILL}")]), [[0]]);
    }

    #[test]
    fn an_edited_chunk_has_an_heir_and_a_replaced_one_has_none() {
        assert_eq!(
            heirs(&[MILL, QUAY], &[DOGS, "The mill grinds oats.", "Nets dry here."]),
            [vec![1], vec![]]
        );
    }
}
