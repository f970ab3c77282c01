//! The features of a question and the passages found for it, which tell whether the documents hold the answer.

use super::Weights;
use super::passage::Passage;
use super::terms::TermSet;

/// How many of the best passages are looked at, whatever the LIMIT.
pub(crate) const PASSAGES: usize = 5;
/// The most words that are reported as unknown.
const MAX_UNKNOWN: usize = 5;

features! {
    /// A "share" is of the weight of all the question's terms, those that no document holds too.
    DeclineFeatures {
        /// The greatest share in one sentence with what it rests on, in one passage, and in one document.
        sentence_share,
        passage_share,
        document_share,
        /// The share in all the passages together, and the share that stands in pairs as in the question.
        joint_share,
        pair_share,
        /// The greatest weight in one sentence, as the logarithm of how many times it would single out one chunk.
        sentence_weight,
        /// The share of terms that no document holds in any form.
        unknown_share,
        /// The share of names that none of the passages has, and of those that no document has.
        missing_name_share,
        unknown_name_share,
        /// Of the names of several words, the share that no passage spells out.
        broken_names,
        /// The weight of the rarest term that none of the passages has, beside that of a term in one chunk.
        rarest_missing,
        /// The likelihood of the best sentence, as a logarithm.
        likelihood,
        question_length,
    }
}

features! {
    /// The same decision in a database with vectors.
    NearnessFeatures {
        /// The score by words.
        words,
        /// The cosine of the nearest passage's vector with the question's.
        cosine,
    }
}

impl NearnessFeatures {
    /// None if no passage has a vector.
    pub fn new(weights: &Weights, passages: &[&Passage]) -> Option<Self> {
        let cosines = passages.iter().take(PASSAGES).filter_map(|passage| passage.own.cosine);
        let cosine = cosines.reduce(f32::max)?;
        Some(Self { words: weights.decline.score(&DeclineFeatures::new(passages)?), cosine })
    }
}

impl DeclineFeatures {
    /// None if there are no passages.
    pub fn new(passages: &[&Passage]) -> Option<Self> {
        let passages = &passages[..passages.len().min(PASSAGES)];
        let terms = &passages.first()?.terms;
        let mut features = Self { likelihood: f32::MIN, ..Self::default() };
        let (mut joint, mut paired, mut adjacent) = <(TermSet, TermSet, TermSet)>::default();
        let mut sentence_weight: f32 = 0.0;
        for passage in passages {
            let mut held = passage.implied() | passage.own.terms;
            for (at, found) in passage.found.iter().enumerate() {
                let sentence_terms = passage.terms_of(at) | found.related;
                features.sentence_share = features.sentence_share.max(terms.share(sentence_terms));
                features.likelihood = features.likelihood.max(passage.scores[at]);
                sentence_weight = sentence_weight.max(sentence_terms.sum(&terms.weights));
                held |= sentence_terms;
                paired |= found.paired;
                adjacent |= found.adjacent;
            }
            features.passage_share = features.passage_share.max(terms.share(held));
            features.document_share = features.document_share.max(terms.share(held | passage.document.terms));
            joint |= held;
            paired |= passage.document.title.paired;
            adjacent |= passage.document.title.adjacent | passage.document.named_values;
        }
        let mut long_names = TermSet::default();
        for term in terms.names.iter() {
            let next = terms.neighbors[term] & terms.names;
            if !next.is_empty() {
                long_names |= TermSet::of(term) | next;
            }
        }
        let missing = terms.all() - joint;
        let rarest = terms.texts.ln_1p();
        Some(Self {
            joint_share: terms.share(joint),
            pair_share: terms.share(paired),
            sentence_weight: (sentence_weight / rarest).min(4.0).ln_1p(),
            unknown_share: terms.share(missing & terms.unknown),
            missing_name_share: terms.share(missing & terms.names),
            unknown_name_share: terms.share(missing & terms.names & terms.unknown),
            broken_names: terms.share(long_names - adjacent),
            rarest_missing: missing
                .iter()
                .map(|term| terms.weights[term] / rarest)
                .fold(0.0, f32::max)
                .min(1.2),
            likelihood: features.likelihood.max(-8.0),
            question_length: (terms.searched.len() as f32).ln_1p(),
            ..features
        })
    }
}

/// Whether the best `passages` for a question show that the documents do not hold its answer.
pub(crate) fn declines(weights: &Weights, passages: &[&Passage]) -> bool {
    match NearnessFeatures::new(weights, passages) {
        Some(features) => weights.decline_with_vectors.score(&features) > 0.0,
        None => DeclineFeatures::new(passages).is_some_and(|features| weights.decline.score(&features) > 0.0),
    }
}

/// The question's names and numbers that no document holds, as it writes them.
pub(crate) fn unknown_words<'a>(passages: &[&'a Passage]) -> Vec<&'a str> {
    let Some(first) = passages.first() else { return Vec::new() };
    let implied: TermSet = passages.iter().map(|passage| passage.implied()).collect();
    let unknown = (first.terms.unknown & first.terms.names) - implied;
    unknown.iter().take(MAX_UNKNOWN).map(|term| first.terms.spellings[term].as_str()).collect()
}
