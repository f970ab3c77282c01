//! From text to terms.
//!
//! Every word is indexed under one [`term`], which needs no context: it is folded in case and accents, and stemmed as
//! English. So the word as it is written is always found. These are indexed beside it, and add nothing to a text's
//! length: the parts of `camelCase`, compounds such as `max_wal_size`, and the word's stem in its text's language.
//!
//! Scripts that use no spaces are indexed as each character and each pair of neighbours. Stop words are indexed
//! too, so that "The Who" can be found, and a query drops them unless it has nothing else.
//! Terms are stored, so a change to how they are made is a change of the disk format.

mod language;
mod query;
mod spelling;
mod split;

pub(crate) use self::language::Language;
pub use self::language::Languages;
pub use self::query::{Form, Term, indexed_terms, is_stop_word, query_terms, search_terms};
pub use self::spelling::{fold, term};
pub use self::split::{Token, camel_parts, tokens, words};

#[cfg(test)]
mod tests {
    use super::*;

    fn indexed(text: &str) -> Vec<String> {
        let mut terms = Vec::new();
        words(text, |word| terms.push(term(&text[word])));
        terms
    }

    #[test]
    fn case_accents_and_endings_do_not_matter() {
        assert_eq!(indexed("The CAFÉS of Łódź, ﬁshing"), ["the", "cafe", "of", "lodz", "fish"]);
        assert_eq!(indexed("cafe\u{301} Straße"), indexed("café STRASSE"));
    }

    #[test]
    fn unspaced_scripts_are_indexed_as_characters_and_pairs_and_searched_as_pairs() {
        assert_eq!(indexed("A股银行"), ["a", "股", "股银", "银", "银行", "行"]);
        assert_eq!(query_terms("平安银行 猫"), ["平安", "安银", "银行", "猫"]);
    }

    #[test]
    fn vowel_signs_stay_inside_their_words() {
        assert_eq!(indexed("हिन्दी भाषा"), ["हिन्दी", "भाषा"]);
    }

    #[test]
    fn joined_words_are_indexed_whole_at_each_level() {
        let text = "self.max\\_size, AB-1200 in v2.10.4 for .NET, C++17 and C#";
        let mut compounds = Vec::new();
        tokens(text, |bytes, token| {
            if token == Token::Compound {
                compounds.push(term(&text[bytes]));
            }
        });
        assert_eq!(compounds, ["maxsiz", "selfmaxs", "ab1200", "2.10.4", ".net"]);
        assert_eq!(indexed("C++17, C# and C. a#top"), ["c++", "17", "c#", "and", "c", "a", "top"]);
    }

    #[test]
    fn a_word_in_camel_case_has_parts() {
        assert_eq!(camel_parts("fetchHTTPRecord"), ["fetch", "HTTP", "Record"]);
        assert!(camel_parts("URLs").is_empty() && camel_parts("Harbour").is_empty());
    }

    #[test]
    fn optional_marks_and_other_forms_of_a_letter_do_not_matter() {
        assert_eq!(indexed("كَتَبَ أَحْمَدُ رســالة کشتی ۱۴۰۲"), indexed("كتب احمد رساله كشتي 1402"));
        assert_eq!(indexed("שָׁלוֹם light\u{ad}house"), indexed("שלום lighthouse"));
    }

    #[test]
    fn a_stop_word_in_capitals_is_a_name() {
        assert_eq!(query_terms("A WHO report on Vitamin A"), ["who", "report", "vitamin", "a"]);
        assert_eq!(query_terms("WHO IS ADA"), ["ada"]);
    }

    #[test]
    fn a_query_keeps_stop_words_only_when_it_has_nothing_else() {
        assert_eq!(query_terms("Who directed the films, AND which film?"), ["direct", "film"]);
        assert_eq!(query_terms("The Who"), ["the", "who"]);
        assert!(query_terms(" ?! ").is_empty());
    }
}
