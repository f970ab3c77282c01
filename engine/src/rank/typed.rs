//! The features of one way to read a question on a typed graph. None depends on a particular word or type.
//!
//! An interpretation's score is the sum of its own, its names' and its routes'. `benches/typed_weights.py` fits
//! `typed_weights.json`. A word's rarity is its idf, as a share of the highest that the graph can have.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::Scorer;

features!(
    /// Some words of the question, taken to mean some nodes.
    NameFeatures {
        /// Always 1: what a further name costs.
        name,
        /// The sum over its words, and the greatest.
        rarity,
        rarest,
        words,
        /// Its words that have a capital inside a sentence.
        capitals,
        /// It has no capital, though other words have.
        unmarked,
        one_plain_word,
        /// The nodes write it in another case.
        other_case,
        /// The nodes' name has a capital.
        proper,
        /// A short code in capitals, which the question writes in lower case.
        code_in_lower_case,
        number,
        /// How it matches, unless by the whole name.
        by_stems,
        by_alias,
        by_value,
        by_part,
        by_text,
        /// The share of the name or value that the question leaves out.
        unsaid,
        /// The logarithm of how many nodes it means.
        nodes,
        /// A longer whole name contains it.
        inside_longer,
        /// It is a part of a name, and the same words are a whole one.
        whole_elsewhere,
        /// It starts or ends in the middle of a row of capitalised words.
        splits_capitals,
        /// Its words that also name a type.
        cue_words,
        /// It ends the phrase that says what is asked for.
        ends_head,
        /// The rarity of the words next to it that its nodes hold.
        context,
    }
);

features!(
    /// The steps from a name's nodes.
    RouteFeatures {
        stays,
        second_hop,
        third_hop,
        /// Steps that no word stands for: the first, and later ones.
        uncued_first,
        uncued_later,
        /// Steps back along the same type of edge, without and with a word such as "same".
        back,
        back_asked,
        /// Steps between nodes of one type, in a graph that has several.
        within_type,
        /// The first edge points against the way that its word has it.
        against_wording,
        /// Whether it points as "from" or "to" says, 1 or -1: between nodes of one type, and otherwise.
        preposition,
        preposition_across,
        /// The logarithm of how many times as many nodes it ends at as it starts from.
        fan_out,
        /// The logarithm of each step's share of the edges between its two types, where no word chooses it.
        edge_share,
        /// Steps whose edge type has words of its own, none of them in the question.
        unspoken,
        /// Of those, the steps that another type of edge could take, which the question does name.
        rival_spoken,
        /// The logarithm of how many of the last step's edges a node of its end type has on average.
        typical,
        /// Steps whose word is nearer to the name than that of the step before.
        out_of_order,
        /// It takes several steps to a type that is one step away.
        detour,
    }
);

features!(
    /// The nodes that all of some routes reach, or that a search finds.
    InterpretationFeatures {
        /// How well the words that name node types, and edge types, are accounted for.
        node_cues,
        edge_cues,
        /// The word that says what is asked for names the answers' type, or the last edge's, or neither.
        asked_type,
        asked_edge,
        asked_other,
        /// That word stands for an earlier step.
        asked_midway,
        /// Whether the answers are at the end of that edge that the word means: 1 or -1.
        asked_end,
        /// What is asked for has a name that the schema lacks, and so: the answers' type is named elsewhere,
        unknown_head_named_type,
        /// the last edge points away from the answers,
        unknown_head_inward,
        /// and how usual that name is in texts of the answers' type.
        head_in_type,
        /// The answers have the type of a named node.
        same_type,
        /// The logarithm of their type's share of all nodes, where no word names it.
        type_share,
        /// The share of the answers that have proper names after "who", and numbers after "when" or otherwise.
        who_proper,
        who_inward,
        when_number,
        unasked_number,
        /// The logarithm of the number of answers, and the same where the question asks for several.
        size,
        plural_size,
        /// The answer is the named node, and: the question says nothing else, or has a word such as "other".
        only_named,
        named_with_open_words,
        others_without_return,
        /// Of a join: a route that stays, and one whose name is in the phrase that says what is asked for.
        joined_stay,
        joined_stay_in_head,
        joined_same_edge,
        /// Names that "and" joins, with the same last type of edge and with another.
        joined_by_and,
        joined_by_and_across,
        /// Steps after the first in a join.
        joined_hops,
        /// A route that removes none of the answers.
        redundant,
        negated,
        /// The words that nothing accounts for, times the steps after the first.
        open_words_hops,
        /// How the best answer's own words match the rest of the question: BM25, rarity, and rarity beyond chance.
        text_score,
        text_cover,
        text_surprise,
        text_in_head,
        /// There is no name, and the answers come from a search. Then how its best node matches.
        search,
        search_score,
        search_cover,
        search_share,
        search_words,
        search_name_share,
        /// There is no name, and the answers are all nodes of a type.
        whole_type,
        whole_type_open_words,
        /// How well comparisons and superlatives fit what they are applied to, and bare numbers.
        conditions,
        equalities,
    }
);

#[derive(Serialize, Deserialize)]
pub(crate) struct TypedWeights {
    pub name: Scorer<NameFeatures>,
    pub route: Scorer<RouteFeatures>,
    pub interpretation: Scorer<InterpretationFeatures>,
}

pub(super) const SHIPPED_JSON: &str = include_str!("typed_weights.json");

impl TypedWeights {
    pub fn shipped() -> &'static Self {
        static SHIPPED: LazyLock<TypedWeights> =
            LazyLock::new(|| serde_json::from_str(SHIPPED_JSON).expect("a test reads the shipped weights"));
        &SHIPPED
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    #[test]
    fn the_shipped_weights_are_those_of_todays_features() {
        let stored: Json = serde_json::from_str(SHIPPED_JSON).unwrap();
        for (scorer, read) in json!(TypedWeights::shipped()).as_object().unwrap() {
            let names = |of: &Json| Vec::from_iter(of["features"].as_object().unwrap().keys().cloned());
            assert_eq!(names(&stored[scorer]), names(read), "benches/typed_weights.py fits them again");
        }
    }
}
