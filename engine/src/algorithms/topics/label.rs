//! Names each topic by the phrases that its documents use much, and others little.

use foldhash::HashMap;

use super::corpus::{Corpus, Joint, Text, Word};
use crate::Result;
use crate::algorithms::graph::NONE;
use crate::job::Job;

const MAX_WORDS: usize = 3;
/// How many phrases make a label, and among how many of the best they are sought.
const PHRASES: usize = 4;
const SHORTLIST: usize = 60;
/// The least share of a topic's documents that must have a phrase.
const MIN_COVERAGE: f64 = 0.05;
/// Several words say more than one, and are used less.
const PHRASE_BONUS: f64 = 1.5;
/// A phrase gives way to a longer one that has this share of its use: "Premier" to "Premier League".
const MOSTLY: f64 = 0.6;

/// The terms of a phrase, filled up with [`NONE`].
type Key = [u32; MAX_WORDS];

fn terms(key: &Key) -> &[u32] {
    &key[..key.iter().take_while(|&&term| term != NONE).count()]
}

/// How a topic uses a phrase.
#[derive(Clone, Copy, Default)]
struct Usage {
    documents: u32,
    /// Each document adds 1, and a little more for each repeat.
    weight: f64,
}

/// The label of each group of texts; empty if it has no words.
pub(super) fn labels(corpus: &Corpus, groups: &[Vec<usize>], job: &Job) -> Result<Vec<String>> {
    let usages = groups.iter().map(|group| usages(corpus, group, job)).collect::<Result<Vec<_>>>()?;
    let holders = holders(corpus, usages.iter().flat_map(HashMap::keys), job)?;
    let mut labels = Vec::new();
    for (group, usages) in groups.iter().zip(usages) {
        let score = |key: &Key, usage: Usage| {
            let everywhere = f64::from(holders[key]);
            let exclusiveness = f64::from(usage.documents) / everywhere;
            let rarity = 1.0 - everywhere / (corpus.texts.len() + 1) as f64;
            usage.weight * exclusiveness * rarity * if terms(key).len() > 1 { PHRASE_BONUS } else { 1.0 }
        };
        let mut best =
            Vec::from_iter(usages.into_iter().map(|(key, usage)| (score(&key, usage), key, usage)));
        best.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let shortlist = Vec::from_iter(best.into_iter().take(SHORTLIST).map(|(_, key, usage)| (key, usage)));
        labels.push(spell(corpus, group, &choose(corpus, &shortlist)).join(", "));
    }
    Ok(labels)
}

/// Shows `visit` each run of up to [`MAX_WORDS`] words that stand side by side.
fn phrases<'a>(text: &'a Text, mut visit: impl FnMut(Key, &'a [Word])) {
    for start in 0..text.words.len() {
        let mut key = [NONE; MAX_WORDS];
        for (at, word) in text.words[start..].iter().take(MAX_WORDS).enumerate() {
            if at > 0 && word.joint == Joint::Break {
                break;
            }
            key[at] = word.term;
            visit(key, &text.words[start..=start + at]);
        }
    }
}

/// The phrases that enough of a group's texts have.
fn usages(corpus: &Corpus, group: &[usize], job: &Job) -> Result<HashMap<Key, Usage>> {
    let mut usages = HashMap::<Key, Usage>::default();
    for &text in group {
        job.check()?;
        let mut counts = HashMap::<Key, u32>::default();
        phrases(&corpus.texts[text], |key, _| *counts.entry(key).or_default() += 1);
        for (key, count) in counts {
            let usage = usages.entry(key).or_default();
            usage.documents += 1;
            usage.weight += 1.0 + libm::log(count.into());
        }
    }
    let least = (group.len() as f64 * MIN_COVERAGE).max(group.len().min(2) as f64);
    Ok(usages.into_iter().filter(|(_, usage)| f64::from(usage.documents) >= least).collect())
}

/// How many texts of the whole corpus have each of these phrases.
fn holders<'a>(corpus: &Corpus, keys: impl Iterator<Item = &'a Key>, job: &Job) -> Result<HashMap<Key, u32>> {
    // With each count stands the last text that added to it.
    let mut counts = HashMap::from_iter(keys.map(|&key| (key, (0, usize::MAX))));
    for (at, text) in corpus.texts.iter().enumerate() {
        job.check()?;
        phrases(text, |key, _| {
            if let Some((count, last)) = counts.get_mut(&key) {
                *count += u32::from(std::mem::replace(last, at) != at);
            }
        });
    }
    Ok(counts.into_iter().map(|(key, (count, _))| (key, count)).collect())
}

/// The best phrases of `shortlist` that do not repeat each other.
fn choose(corpus: &Corpus, shortlist: &[(Key, Usage)]) -> Vec<Key> {
    let mut chosen = Vec::new();
    for mut phrase in shortlist {
        let is_new = |key: &Key| {
            let used = || chosen.iter().flat_map(terms);
            terms(key).iter().all(|&term| !used().any(|&other| is_same_word(corpus, term, other)))
        };
        if chosen.len() == PHRASES || !is_new(&phrase.0) {
            continue;
        }
        while let Some(longer) = shortlist.iter().find(|other| extends(other, phrase) && is_new(&other.0)) {
            phrase = longer;
        }
        chosen.push(phrase.0);
    }
    chosen
}

fn extends((long, long_usage): &(Key, Usage), (short, short_usage): &(Key, Usage)) -> bool {
    let (long, short) = (terms(long), terms(short));
    long.len() > short.len()
        && long.windows(short.len()).any(|part| part == short)
        && long_usage.weight >= MOSTLY * short_usage.weight
}

/// Stemming leaves "Israel" and "Israeli" apart.
fn is_same_word(corpus: &Corpus, a: u32, b: u32) -> bool {
    let [a, b] = [a, b].map(|term| corpus.stems[term as usize].as_str());
    a == b || (a.len().min(b.len()) >= 5 && (a.starts_with(b) || b.starts_with(a)))
}

/// Each phrase as the group most often writes it.
fn spell(corpus: &Corpus, group: &[usize], keys: &[Key]) -> Vec<String> {
    let mut counts = vec![HashMap::<String, u32>::default(); keys.len()];
    for &text in group {
        phrases(&corpus.texts[text], |key, words| {
            if let Some(at) = keys.iter().position(|wanted| *wanted == key) {
                *counts[at].entry(corpus.spell(words)).or_default() += 1;
            }
        });
    }
    let commonest =
        |counts: HashMap<String, u32>| counts.into_iter().map(|(written, count)| (count, written)).max();
    counts.into_iter().filter_map(commonest).map(|(_, written)| written).collect()
}
