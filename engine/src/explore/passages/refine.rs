//! What models in the process say of the best sentences and passages of one question.

use std::sync::LazyLock;

use clewdb_storage::NodeRef;
use xxhash_rust::xxh3::xxh3_128;

use crate::Result;
use crate::base::parallel;
use crate::embed::Query;
use crate::models::{Download, Memo, local};
use crate::rank::passage::Passage;
use crate::scope::Scope;
use crate::settings::unless_auto;
use crate::text::address::without_addresses;

/// How many passages the cross-encoder reads.
const DEPTH: usize = 30;
/// How many sentences are embedded for a question. A stored vector for each would double the time to embed a folder.
const SENTENCES: usize = 40;

/// Sets `closeness` for the best sentences of `passages`.
pub(super) fn embed_sentences(query: &Query<'_>, passages: &mut [Passage]) -> Result<()> {
    let mut best = Vec::new();
    for (place, passage) in passages.iter().enumerate() {
        best.extend(passage.scores.iter().enumerate().map(|(at, &score)| (score, place, at)));
    }
    best.sort_by(|a, b| b.0.total_cmp(&a.0));
    best.truncate(SENTENCES);
    let wording = |&(_, place, at): &(f32, usize, usize)| {
        let passage = &passages[place];
        let sentence = &passage.sentences[at];
        let above = sentence.lead.or(sentence.heading).map_or("", |above| passage.sentence(above));
        without_addresses(&format!("{above}\n{}", passage.sentence(at)))
    };
    let cosines = query.similarities_of(&Vec::from_iter(best.iter().map(wording)))?;
    let mean = cosines.iter().sum::<f32>() / cosines.len() as f32;
    let spread = cosines.iter().map(|cosine| cosine - mean).fold(0.1, f32::max);
    for ((_, place, at), cosine) in best.into_iter().zip(cosines) {
        passages[place].closeness[at] = Some((cosine - mean) / spread);
    }
    Ok(())
}

/// Sets `reranked` in the best of `passages`, which are those of `nodes`. The others count as the worst of them.
pub(super) fn rerank(
    scope: Scope<'_>,
    question: &str,
    nodes: &[NodeRef],
    passages: &mut [Passage],
) -> Result<()> {
    // The trials of a study mostly read the same passages.
    static SCORES: LazyLock<Memo<f32>> = LazyLock::new(Memo::default);
    let model = unless_auto(&scope.settings.explore.reranker_model);
    let (network, _) =
        local::open(model.as_deref().unwrap_or(local::RERANKER), None, Download::Allowed, scope.job)?;
    let mut best: Vec<_> = (0..passages.len()).collect();
    best.sort_by(|&a, &b| passages[b].evidence().total_cmp(&passages[a].evidence()));
    best.truncate(DEPTH);
    let scores = parallel::map(&best, parallel::cores(), |&place| {
        let passage = &passages[place];
        let heading = passage.carried_heading.as_ref().map_or("", |heading| &heading.text);
        let text = without_addresses(&format!(
            "{}\n{heading}\n{}",
            scope.view.head(nodes[place])?.name,
            passage.text
        ));
        let key = xxh3_128(format!("{} {question}{text}", question.len()).as_bytes()) ^ network.fingerprint;
        if let Some(score) = SCORES.get(key) {
            return Ok(score);
        }
        let score = network.relevance(question, &text, scope.job)?;
        SCORES.put(key, score);
        Ok(score)
    })?;
    let worst = scores.iter().copied().fold(f32::MAX, f32::min);
    for (place, score) in best.into_iter().zip(scores) {
        passages[place].reranked = score - worst;
    }
    Ok(())
}
