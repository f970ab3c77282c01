//! The features of a sentence. A "cover" is the weight of the question's terms in some text, as a share of the most
//! that any chunk has.

use super::passage::Passage;
use super::terms::TermSet;
use crate::text::structure::Kind;

features! {
    /// What the words of a sentence, and those around it, say for it.
    WordFeatures {
        /// Its cover; the same, discounted for length as BM25 does; and by the terms' topic weights.
        cover,
        density,
        topic_cover,
        /// Its cover with each term weighted by its rarity in the document, and in the chunk.
        local_cover,
        distinct_cover,
        /// The cover of its terms that are names, that are in pairs, that are adjacent, and that it has in another form.
        name_cover,
        pair_cover,
        phrase_cover,
        related_cover,
        /// The weight of its rarest term, and the share of its words that are terms.
        rarest,
        precision,
        /// What these add to its cover: what it stands under, and the title and properties.
        above_adds,
        implied_adds,
        /// The further cover from the sentence before, the one after, its block and its chunk.
        previous_adds,
        next_adds,
        block_adds,
        chunk_adds,
        /// The cover that the chunk lacks, from the chunks beside it, those up to three away, and the document.
        neighbors_add,
        nearby_adds,
        document_adds,
        /// The local cover of the sentence before, and the same if that is a question.
        previous_cover,
        answers_question,
        /// The cover of what it stands under, of the adjacent terms there, and the share of its words that are terms.
        above_cover,
        above_phrase_cover,
        above_precision,
        /// The cover of the question's identifiers and codes in it, and in what it stands under.
        compound_cover,
        above_compound_cover,
        /// How far its cover is below that of the chunk's best sentence.
        behind_best,

        chunk_bm25,
        chunk_topic_cover,
        chunk_local_cover,
        chunk_pair_cover,
        chunk_phrase_cover,
        /// The cover of the question's names that neither the chunk nor its title and properties have.
        names_missing,
        before_bm25,
        after_bm25,
        document_bm25,
        document_best_bm25,
        title_cover,
        title_precision,
        title_pair_cover,
        /// Of the title of its section: the cover, that of adjacent terms, and the share of its words that are terms.
        section_cover,
        section_phrase_cover,
        section_precision,
        /// What the titles of all its sections add to the chunk, and whether the chunk opens the innermost.
        sections_add,
        starts_section,
        /// The logarithm of how many documents link to its own.
        backlinks,
        property_cover,
        /// The cover of the values of its properties that the question names in full.
        named_value_cover,

        /// The logarithm of its number of words, and whether they are under five.
        length,
        is_short,
        /// The share of its bytes that are neither letters nor spaces.
        symbols,
        is_title,
        is_item,
        is_row,
        is_code,
        is_question,
        is_lead_in,
        opens_block,
        opens_section,
        /// 1 in the first chunk of a document, and less further down.
        earliness,
        /// Whether it has a number, and a number or a name where the question asks for one.
        has_number,
        has_wanted,

        /// Other features, times how far the question is longer than a usual one. A long question is mostly several,
        /// each with a sentence of its own, so what surrounds the sentence counts for less.
        long_document_bm25,
        long_neighbors_bm25,
        long_rarest,
        long_precision,
    }
}

features! {
    /// What vectors add. Those of chunks are stored, so every sentence can take the nearness of its chunk.
    MeaningFeatures {
        /// The score by words.
        words,
        nearness,
        /// These are small where all chunks are about as near, as in a chat or one contract, and words then decide.
        margin,
        z_score,
        before_nearness,
        after_nearness,
        document_nearness,
        /// These let the words of the sentence count for more than those around it, which the vector has seen too.
        cover,
        chunk_bm25,
    }
}

features! {
    /// What the vectors of the best sentences add.
    SentenceVectorFeatures {
        /// The score so far.
        earlier,
        is_embedded,
        closeness,
        /// These say much the same as `closeness`, and so may count for less.
        nearness,
        cover,
    }
}

features! {
    /// What a cross-encoder adds.
    RerankerFeatures {
        /// The score so far.
        earlier,
        reranked,
        chunk_bm25,
    }
}

impl WordFeatures {
    /// The features of each sentence of `passage`.
    pub fn of(passage: &Passage) -> Vec<Self> {
        let shared = Self::of_chunk(passage);
        let terms = &passage.terms;
        let mut holders = vec![0.0_f32; terms.weights.len()];
        let mut blocks = vec![TermSet::default(); passage.found.len()];
        for (sentence, found) in passage.sentences.iter().zip(&passage.found) {
            for term in found.terms.iter() {
                holders[term] += 1.0;
            }
            blocks[sentence.block] |= found.terms;
        }
        let distinct: Vec<_> =
            terms.weights.iter().zip(holders).map(|(weight, count)| weight / count.max(1.0)).collect();
        let best = passage.found.iter().map(|found| terms.cover(found.terms)).fold(0.0, f32::max);
        let held = passage.held();
        let of_sentence = |at: usize| {
            let mut features = shared.clone();
            features.add_matches(passage, at);
            features.add_surroundings(passage, at, blocks[passage.sentences[at].block], held);
            features.add_shape(passage, at);
            features.distinct_cover = passage.found[at].terms.sum(&distinct) / terms.best_cover;
            features.behind_best = best - features.cover;
            features
        };
        (0..passage.sentences.len()).map(of_sentence).collect()
    }

    /// The features that all sentences of a chunk share.
    fn of_chunk(passage: &Passage) -> Self {
        let Passage { terms, document, own, before, after, .. } = passage;
        let section = passage.sections.last().copied().unwrap_or_default();
        let known = own.terms | passage.implied() | passage.section_terms();
        let beside = known | before.terms | after.terms;
        Self {
            neighbors_add: terms.cover(beside - known),
            nearby_adds: terms.cover(passage.nearby - beside),
            document_adds: terms.cover(document.terms - passage.nearby - beside),
            chunk_bm25: own.bm25,
            chunk_topic_cover: known.sum(&terms.topic_weights) / terms.best_cover,
            chunk_local_cover: own.terms.sum(&document.local_weights) / terms.best_cover,
            chunk_pair_cover: terms.cover(passage.found.iter().map(|found| found.paired).collect()),
            chunk_phrase_cover: terms.cover(passage.found.iter().map(|found| found.adjacent).collect()),
            names_missing: terms.cover(terms.names - terms.unknown - known).min(1.5),
            before_bm25: before.bm25,
            after_bm25: after.bm25,
            document_bm25: document.bm25,
            document_best_bm25: document.best_bm25,
            title_cover: terms.cover(document.title.terms),
            title_precision: document.title.matches as f32 / (document.title.words as f32 + 1.0),
            title_pair_cover: terms.cover(document.title.paired),
            section_cover: terms.cover(section.terms),
            section_phrase_cover: terms.cover(section.adjacent),
            section_precision: section.matches as f32 / (section.words as f32 + 0.5),
            sections_add: terms.cover(known - own.terms - passage.implied()),
            starts_section: f32::from(passage.place.opens_section),
            backlinks: (document.backlinks.min(50) as f32).ln_1p(),
            property_cover: terms.cover(document.properties - document.title.terms).min(1.0),
            named_value_cover: terms.cover(document.named_values).min(1.0),
            earliness: 1.0 / (passage.position as f32 + 1.0),
            long_document_bm25: excess_length(passage) * document.best_bm25,
            long_neighbors_bm25: excess_length(passage) * (before.bm25 + after.bm25),
            ..Self::default()
        }
    }

    fn add_matches(&mut self, passage: &Passage, at: usize) {
        let terms = &passage.terms;
        let found = &passage.found[at];
        self.cover = terms.cover(found.terms);
        self.density = self.cover / (0.6 + 0.02 * found.words as f32);
        self.topic_cover = found.terms.sum(&terms.topic_weights) / terms.best_cover;
        self.local_cover = found.terms.sum(&passage.document.local_weights) / terms.best_cover;
        self.name_cover = terms.cover(found.terms & terms.names);
        self.pair_cover = terms.cover(found.paired);
        self.phrase_cover = terms.cover(found.adjacent);
        self.compound_cover = terms.cover(found.terms & terms.compounds);
        self.related_cover = terms.cover(found.related).min(1.5);
        self.rarest = found.terms.iter().map(|term| terms.cover(TermSet::of(term))).fold(0.0, f32::max);
        self.precision = found.terms.len() as f32 / (found.words as f32 + 5.0);
        self.long_rarest = excess_length(passage) * self.rarest;
        self.long_precision = excess_length(passage) * self.precision;
    }

    fn add_surroundings(&mut self, passage: &Passage, at: usize, block: TermSet, chunk: TermSet) {
        let terms = &passage.terms;
        let sentence = &passage.sentences[at];
        let sentence_terms = passage.found[at].terms;
        let above = passage.above(at);
        let known = sentence_terms | above | passage.implied();
        self.above_cover = terms.cover(above);
        self.above_compound_cover = terms.cover(above & terms.compounds);
        self.above_adds = terms.cover(above - sentence_terms);
        self.implied_adds = terms.cover(known - sentence_terms - above).min(1.5);
        self.block_adds = terms.cover(block - known);
        self.chunk_adds = terms.cover(chunk - known);
        if let Some(next) = passage.found.get(at + 1) {
            self.next_adds = terms.cover(next.terms - known);
        }
        if let Some(previous) = at.checked_sub(1) {
            let held = passage.found[previous].terms;
            self.previous_adds = terms.cover(held - known);
            self.previous_cover = held.sum(&passage.document.local_weights) / terms.best_cover;
            self.answers_question =
                self.previous_cover * f32::from(passage.sentence(previous).ends_with('?'));
            self.opens_section = f32::from(passage.sentences[previous].is_title() && !sentence.is_title());
        }
        if let Some(found) = sentence.lead.or(sentence.heading).map(|above| &passage.found[above]) {
            self.above_phrase_cover = terms.cover(found.adjacent);
            self.above_precision = found.matches as f32 / (found.words as f32 + 1.0);
        }
    }

    fn add_shape(&mut self, passage: &Passage, at: usize) {
        let sentence = &passage.sentences[at];
        let found = &passage.found[at];
        let text = passage.sentence(at);
        let symbols =
            text.bytes().filter(|byte| byte.is_ascii_punctuation() || byte.is_ascii_digit()).count();
        self.length = (found.words.min(80) as f32).ln_1p();
        self.is_short = f32::from(found.words < 5);
        self.symbols = symbols as f32 / text.len() as f32;
        self.is_title = f32::from(sentence.is_title());
        self.is_item = f32::from(sentence.kind == Kind::Item);
        self.is_row = f32::from(sentence.kind == Kind::Row);
        self.is_code = f32::from(sentence.kind == Kind::Code);
        self.is_question = f32::from(sentence.kind != Kind::Message && text.ends_with('?'));
        self.is_lead_in = f32::from(text.ends_with(':'));
        self.opens_block = f32::from(sentence.block == at);
        self.has_number = f32::from(found.numbers > 0);
        self.has_wanted = f32::from(passage.terms.wanted.is_in(found));
    }
}

/// 0 for a question of up to 11 terms, and 1 from 32 on.
fn excess_length(passage: &Passage) -> f32 {
    ((passage.terms.searched.len() as f32).ln_1p() - 2.5).clamp(0.0, 1.0)
}

impl MeaningFeatures {
    /// For a sentence of `passage` with these `features`, which gave it the score `words`.
    pub fn new(passage: &Passage, features: &WordFeatures, words: f32) -> Self {
        Self {
            words,
            nearness: passage.own.nearness,
            margin: passage.own.margin,
            z_score: passage.own.z_score,
            before_nearness: passage.before.nearness,
            after_nearness: passage.after.nearness,
            document_nearness: passage.document.best_nearness,
            cover: features.cover,
            chunk_bm25: features.chunk_bm25,
        }
    }
}

impl SentenceVectorFeatures {
    pub fn new(passage: &Passage, at: usize) -> Self {
        Self {
            earlier: passage.scores[at],
            is_embedded: f32::from(passage.closeness[at].is_some()),
            closeness: passage.closeness[at].unwrap_or(0.0),
            nearness: passage.own.nearness,
            cover: passage.features[at].cover,
        }
    }
}

impl RerankerFeatures {
    pub fn new(passage: &Passage, at: usize) -> Self {
        Self { earlier: passage.scores[at], reranked: passage.reranked, chunk_bm25: passage.own.bm25 }
    }
}
