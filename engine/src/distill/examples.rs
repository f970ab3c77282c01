//! What each scorer learns from one question.

use clewdb_storage::View;

use crate::Result;
use crate::base::schema;
use crate::evaluate::evidence::GoldText;
use crate::explore::passages::Search;
use crate::rank::chain::ChainFeatures;
use crate::rank::descent::Example;
use crate::rank::passage::Passage;
use crate::rank::sentence::MeaningFeatures;
#[cfg(feature = "fit")]
use crate::rank::sentence::{RerankerFeatures, SentenceVectorFeatures};
use crate::rank::{Features, Weights};

/// How many steps of each chain are learned from.
const STEPS: usize = 6;

pub(crate) struct Labels<'a> {
    pub view: &'a View,
    pub weights: &'a Weights,
    pub gold: &'a [GoldText],
}

impl Labels<'_> {
    /// For each sentence of the passage at `place`, the pieces of gold evidence that it holds.
    fn of_sentences(&self, search: &Search<'_>, place: usize) -> Result<Vec<Vec<usize>>> {
        let pool = &search.chain.pool;
        let (document, _) = schema::place_of(self.view.head(pool.nodes[place])?.id);
        let passage = &pool.passages[place];
        let mut pieces = vec![Vec::new(); passage.sentences.len()];
        for (piece, gold) in self.gold.iter().enumerate() {
            for at in gold.sentences(document, passage) {
                pieces[at].push(piece);
            }
        }
        Ok(pieces)
    }

    pub fn of_passage(&self, search: &Search<'_>, place: usize) -> Result<Vec<usize>> {
        let mut pieces = self.of_sentences(search, place)?.concat();
        pieces.sort_unstable();
        pieces.dedup();
        Ok(pieces)
    }

    /// One choice among the sentences of the best matches. `describe` gives the features and the offset of each.
    fn sentences<F: Features>(
        &self,
        search: &Search<'_>,
        describe: impl Fn(&Passage, usize) -> (F, f32),
    ) -> Result<Vec<Example>> {
        let pool = &search.chain.pool;
        let mut example = Example::among(self.gold.len());
        // What links have brought in depends on the very weights that are being fitted.
        for (place, passage) in pool.passages[..pool.matched].iter().enumerate() {
            for (at, pieces) in self.of_sentences(search, place)?.into_iter().enumerate() {
                let (features, offset) = describe(passage, at);
                example.add(&features, offset, &pieces);
            }
        }
        Ok(example.if_solvable().into_iter().collect())
    }
}

#[cfg(feature = "fit")]
pub(crate) fn words(search: Search<'_>, labels: &Labels<'_>) -> Result<Vec<Example>> {
    labels.sentences(&search, |passage, at| (passage.features[at].clone(), 0.0))
}

/// What the words of a sentence should add to the score that it has.
pub(super) fn word_corrections(search: Search<'_>, labels: &Labels<'_>) -> Result<Vec<Example>> {
    labels.sentences(&search, |passage, at| (passage.features[at].clone(), passage.scores[at]))
}

#[cfg(feature = "fit")]
pub(crate) fn meaning(search: Search<'_>, labels: &Labels<'_>) -> Result<Vec<Example>> {
    labels.sentences(&search, |passage, at| {
        let words = labels.weights.words.score(&passage.features[at]);
        (MeaningFeatures::new(passage, &passage.features[at], words), words)
    })
}

/// What the vectors of the chunks should add to the score that a sentence has.
pub(super) fn meaning_corrections(search: Search<'_>, labels: &Labels<'_>) -> Result<Vec<Example>> {
    labels.sentences(&search, |passage, at| {
        let words = labels.weights.words.score(&passage.features[at]);
        (MeaningFeatures::new(passage, &passage.features[at], words), passage.scores[at])
    })
}

#[cfg(feature = "fit")]
pub(crate) fn sentence_vectors(search: Search<'_>, labels: &Labels<'_>) -> Result<Vec<Example>> {
    labels.sentences(&search, |passage, at| (SentenceVectorFeatures::new(passage, at), passage.scores[at]))
}

#[cfg(feature = "fit")]
pub(crate) fn reranker(search: Search<'_>, labels: &Labels<'_>) -> Result<Vec<Example>> {
    labels.sentences(&search, |passage, at| (RerankerFeatures::new(passage, at), passage.scores[at]))
}

/// At each step of the search's own chain, the choice of a passage with evidence that the chain still lacks.
#[cfg(feature = "fit")]
pub(crate) fn chain(search: Search<'_>, labels: &Labels<'_>) -> Result<Vec<Example>> {
    chain_steps(search, labels, |features| features.evidence)
}

pub(super) fn chain_corrections(search: Search<'_>, labels: &Labels<'_>) -> Result<Vec<Example>> {
    chain_steps(search, labels, |features| features.evidence + labels.weights.chain.score(features))
}

fn chain_steps(
    mut search: Search<'_>,
    labels: &Labels<'_>,
    offset: impl Fn(&ChainFeatures) -> f32,
) -> Result<Vec<Example>> {
    let mut examples = Vec::new();
    let mut by_place = Vec::new();
    let mut found = Vec::new();
    for _ in 0..STEPS {
        let candidates = search.chain.candidates()?;
        for place in by_place.len()..search.chain.pool.nodes.len() {
            by_place.push(labels.of_passage(&search, place)?);
        }
        let mut example = Example::among(labels.gold.len());
        for candidate in &candidates {
            let mut pieces = by_place[candidate.place].clone();
            pieces.retain(|piece| !found.contains(piece));
            example.add(&candidate.features, offset(&candidate.features), &pieces);
        }
        examples.extend(example.if_solvable());
        let Some(chosen) = search.advance()? else { break };
        found.extend_from_slice(&by_place[chosen.place]);
        if (0..labels.gold.len()).all(|piece| found.contains(&piece)) {
            break;
        }
    }
    Ok(examples)
}

/// For each passage after the first, whether it has evidence that those before it lack.
#[cfg(feature = "fit")]
pub(crate) fn cite(mut search: Search<'_>, labels: &Labels<'_>) -> Result<Vec<Example>> {
    let mut examples = Vec::new();
    let mut found = Vec::new();
    for step in 0..STEPS {
        let Some(chosen) = search.advance()? else { break };
        let pieces = labels.of_passage(&search, chosen.place)?;
        if step > 0 && !labels.gold.is_empty() {
            examples.push(Example::yes_or_no(
                &chosen.features,
                pieces.iter().any(|piece| !found.contains(piece)),
            ));
        }
        found.extend(pieces);
    }
    Ok(examples)
}
