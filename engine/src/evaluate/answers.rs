//! Exact match and F1, as the official scripts of HotpotQA, 2Wiki and MuSiQue compute them, and MLQA's for Chinese.

/// Whether it is of Chinese or Japanese, where each character counts as a word.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{2fa1f}')
}

/// The words of `text` in lower case, without ASCII punctuation and articles.
fn normalised(text: &str) -> Vec<String> {
    let mut text = text.to_lowercase().replace(|c: char| c.is_ascii_punctuation(), "");
    if text.contains(is_unspaced) {
        text.retain(|c| c.is_alphanumeric() || c.is_whitespace());
        text = text.chars().map(|c| if is_unspaced(c) { format!(" {c} ") } else { c.into() }).collect();
    }
    // An article ends at any mark, so one that touches a curly quote or a dash goes too.
    let is_mark = |c: char| !c.is_alphanumeric();
    let kept = text.split_inclusive(is_mark).flat_map(|piece| {
        match piece.split_at(piece.trim_end_matches(is_mark).len()) {
            ("a" | "an" | "the", mark) => [" ", mark],
            (word, mark) => [word, mark],
        }
    });
    kept.collect::<String>().split_whitespace().map(str::to_owned).collect()
}

/// 1 if `answer` is one of `accepted`, else 0.
pub(super) fn exact_match(answer: &str, accepted: &[String]) -> f64 {
    let answer = normalised(answer);
    f64::from(accepted.iter().any(|wording| normalised(wording) == answer))
}

/// The best overlap of words between `answer` and one of `accepted`. Only MuSiQue gives yes and no
/// partial credit.
pub(super) fn f1(answer: &str, accepted: &[String], is_musique: bool) -> f64 {
    let answer = normalised(answer);
    accepted.iter().map(|wording| overlap(&answer, normalised(wording), is_musique)).fold(0.0, f64::max)
}

fn overlap(answer: &[String], mut gold: Vec<String>, is_musique: bool) -> f64 {
    let is_verdict =
        |words: &[String]| matches!(words, [word] if matches!(word.as_str(), "yes" | "no" | "noanswer"));
    if answer.is_empty() || (!is_musique && (is_verdict(answer) || is_verdict(&gold))) {
        return f64::from(answer == gold);
    }
    let words = answer.len() + gold.len();
    let shared = answer
        .iter()
        .filter_map(|word| Some(gold.swap_remove(gold.iter().position(|wording| wording == word)?)));
    2.0 * shared.count() as f64 / words as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scores(answer: &str, accepted: &[&str]) -> [f64; 2] {
        let accepted: Vec<_> = accepted.iter().map(|&wording| wording.to_owned()).collect();
        [exact_match(answer, &accepted), f1(answer, &accepted, false)]
    }

    #[test]
    fn case_punctuation_and_articles_make_no_difference() {
        assert_eq!(scores(" The  U.S.A.!", &["usa"]), [1.0, 1.0]);
        assert_eq!(normalised("“The Théa”, an anthem–a the-end"), ["“", "théa”", "anthem–", "theend"]);
    }

    #[test]
    fn f1_counts_a_repeated_word_as_often_as_both_have_it_and_takes_the_best_alias() {
        assert_eq!(scores("new new york city", &["New York", "Gotham"]), [0.0, 2.0 / 3.0]);
        assert_eq!(scores("Ponte di Rialto", &["Rialto Bridge", "ponte di rialto"]), [1.0, 1.0]);
        assert_eq!(scores("", &["Paris"]), [0.0, 0.0]);
    }

    #[test]
    fn yes_and_no_earn_no_partial_credit() {
        assert_eq!(scores("yes, both are", &["yes"]), [0.0, 0.0]);
        assert_eq!(scores("No", &["no man's land"]), [0.0, 0.0]);
        assert_eq!(scores("Yes.", &["yes"]), [1.0, 1.0]);
        assert_eq!(f1("No", &["no man's land".into()], true), 0.5);
    }

    #[test]
    fn chinese_is_compared_by_character_and_without_its_punctuation() {
        assert_eq!(scores("灯塔由林美华建造。", &["灯塔由林美华建造"]), [1.0, 1.0]);
        assert_eq!(scores("由林美华建造", &["林美华"]), [0.0, 2.0 / 3.0]);
    }
}
