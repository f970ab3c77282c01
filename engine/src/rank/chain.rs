//! The features of a passage as the next one in a chain. `explore::passages` fills them in, as it knows the graph.
//!
//! A term is "open" until a chosen passage holds it. A link's strength is the rarity of its entity.

features! {
    ChainFeatures {
        /// How likely it is that one of its sentences is evidence: as a logarithm, as it is, and as a logarithm
        /// below that of the best passage that is not yet chosen.
        evidence,
        likelihood,
        behind_best,
        bm25,
        /// The BM25 that it adds, term by term, to the best of the chosen passages.
        gain,
        /// The cover of the open terms that it has: all, in its best sentence for them, in its title, and of names.
        open_cover,
        open_sentence_cover,
        open_title_cover,
        open_name_cover,
        /// The cover of the open terms that it has in another form.
        open_related_cover,
        /// The cover of its properties that the question names, and that no chosen passage has.
        open_value_cover,
        /// Whether it has a number or a name that the question asks for, in a sentence with an open term.
        has_wanted,
        earliness,
        /// How many chosen passages are from its document, each counting less, and whether one is next to it.
        same_document,
        adjacent,

        /// How surely the question names its subject, and the same for a name that no chosen passage is about.
        named,
        newly_named,
        /// How surely the question names something that it mentions: at all, that is open, and near its start.
        mentions_name,
        mentions_new_name,
        opens_with_name,

        /// Whether it is reached through a link. The rest of this group is the link's strength, times something.
        is_linked,
        /// Whether the link is of each kind.
        forward,
        backward,
        shared,
        same_subject,
        /// Of the passage that it comes from: being the first, being the latest, the trust in it, how surely the
        /// question names it, and having been reached through a link itself.
        from_first,
        from_latest,
        link_trust,
        link_from_named,
        link_from_linked,
        /// Of the sentence that holds the link there: how likely it is to be that passage's evidence, its cover, and
        /// the cover of the words just before the entity.
        link_sentence,
        link_sentence_cover,
        link_nearby_cover,
        /// Whether the question has the entity itself, so that matching has found its passages already.
        link_is_asked,
        /// Whether no passage has been reached from that one yet, and none through this entity.
        link_is_first_out,
        link_is_unused,
        /// How early in this passage the entity stands, and what the sentence with it adds to the other passage.
        link_earliness,
        link_open_cover,
        /// The BM25 that this passage adds to the other.
        link_gain,

        /// The strongest link from one of the best passages that is not chosen, but may well be: to this one's
        /// subject, and any other.
        leader_forward,
        leader_other,
        /// If it is one of those, the most that a passage which it links to would add to it.
        prospect,

        /// Whether it would be the first, and the logarithm of how many are chosen.
        is_first,
        step,
        /// The share of the question that is open, and the likelihood of the chosen passages together.
        open_share,
        chosen_likelihood,
        /// How surely the question names the subject of any passage.
        question_names,
        question_length,

        /// Once it is chosen, the logarithm of how likely it was to be the right choice.
        trust,
    }
}
