//! The comparisons and superlatives of an English question: "at least 3 runways", "after 1990", "the cheapest".

use std::ops::Range;

use super::phrasing::{Phrasing, is_capital};
use crate::explore::Question;
use crate::text::words::{Shape, Words};

/// How many conditions of one question are read.
const MAX_CONDITIONS: usize = 8;
/// How many words from a condition the word for what it measures may stand.
const REACH: usize = 3;

/// What adjectives measure.
#[derive(Debug)]
pub(super) struct Scale {
    /// The adjectives for more of it, and for less, each in all its forms.
    more: &'static str,
    less: &'static str,
    pub nouns: &'static str,
    /// If it also orders dates, whether more of it is later.
    pub is_later: Option<bool>,
}

const fn scale(more: &'static str, less: &'static str, nouns: &'static str) -> Scale {
    Scale { more, less, nouns, is_later: None }
}

static TIME: Scale = Scale {
    is_later: Some(true),
    ..scale(
        "later latest newer newest recent recently last after since",
        "earlier earliest first before until",
        "year date",
    )
};
#[rustfmt::skip]
static SCALES: [&Scale; 12] = [
    &TIME,
    &Scale { is_later: Some(false), ..scale("older oldest", "younger youngest", "age") },
    &scale("higher highest taller tallest above", "lower lowest below", "height altitude elevation"),
    &scale("longer longest", "shorter shortest", "length duration distance runtime"),
    &scale("farther farthest further furthest distant", "nearer nearest closer closest", "distance"),
    &scale("bigger biggest larger largest", "smaller smallest", "size area population capacity"),
    &scale("heavier heaviest", "lighter lightest", "weight mass"),
    &scale("expensive costlier costliest", "cheaper cheapest", "price cost"),
    &scale("faster fastest", "slower slowest", "speed"),
    &scale("better best top", "worse worst", "rating score"),
    &scale("northernmost northerly", "southernmost southerly", "latitude"),
    &scale("easternmost easterly", "westernmost westerly", "longitude"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Test {
    Above(f64),
    AtLeast(f64),
    Below(f64),
    AtMost(f64),
    Equal(f64),
    Greatest,
    Least,
}

#[derive(Debug)]
pub(super) struct Condition {
    pub run: Range<usize>,
    pub test: Test,
    pub scale: Option<&'static Scale>,
    /// The words that may say what is measured, the likeliest first.
    pub subjects: Vec<usize>,
}

impl Test {
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Above(n) | Self::AtLeast(n) | Self::Below(n) | Self::AtMost(n) | Self::Equal(n) => Some(n),
            Self::Greatest | Self::Least => None,
        }
    }

    pub fn accepts(self, value: f64) -> bool {
        match self {
            Self::Above(number) => value > number,
            Self::AtLeast(number) => value >= number,
            Self::Below(number) => value < number,
            Self::AtMost(number) => value <= number,
            Self::Equal(number) => value == number,
            Self::Greatest | Self::Least => true,
        }
    }

    /// The same test on a scale that runs the other way.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Above(number) => Self::Below(number),
            Self::AtLeast(number) => Self::AtMost(number),
            Self::Below(number) => Self::Above(number),
            Self::AtMost(number) => Self::AtLeast(number),
            Self::Equal(_) => self,
            Self::Greatest => Self::Least,
            Self::Least => Self::Greatest,
        }
    }

    fn negated(self) -> Self {
        match self {
            Self::Above(number) => Self::AtMost(number),
            Self::Below(number) => Self::AtLeast(number),
            _ => self,
        }
    }
}

impl Condition {
    /// Whether `run` lies within a comparison, and so names nothing. A bare number may be a name.
    pub fn owns(&self, run: &Range<usize>) -> bool {
        let is_comparison = self.test.number().is_some() && !matches!(self.test, Test::Equal(_));
        is_comparison && self.run.start <= run.start && run.end <= self.run.end && *run != self.run
    }
}

/// The conditions in the question's order. Whether each is one depends on what the graph has to measure.
pub(super) fn find(question: &Question<'_>, phrasing: &Phrasing) -> Vec<Condition> {
    let words = &question.words;
    let mut found = Vec::new();
    let mut at = 0;
    while at < words.len() && found.len() < MAX_CONDITIONS {
        let here = match number_at(question, at) {
            Some((number, end)) => comparisons(question, at..end, number),
            None => Vec::from_iter(superlative(question, at)),
        };
        at = here.last().map_or(at + 1, |(run, ..)| run.end);
        for (run, test, scale) in here {
            let after = run.end..words.len().min(run.end + REACH);
            let before = (run.start.saturating_sub(REACH)..run.start).rev();
            let in_clause = |&word: &usize| !["and", "but", "or"].contains(&words.word(word));
            let near = run.clone().chain(after.take_while(in_clause)).chain(before.take_while(in_clause));
            let subjects =
                near.filter(|&word| phrasing.is_content[word] && !is_capital(words, word)).collect();
            found.push(Condition { run, test, scale, subjects });
        }
    }
    found
}

type Parsed = (Range<usize>, Test, Option<&'static Scale>);

/// The scale of an adjective, and whether it means more of it.
fn adjective(word: &str) -> Option<(&'static Scale, bool)> {
    let has = |forms: &str| forms.split(' ').any(|form| form == word);
    SCALES.iter().find(|scale| has(scale.more) || has(scale.less)).map(|&scale| (scale, has(scale.more)))
}

fn superlative(question: &Question<'_>, at: usize) -> Option<Parsed> {
    let words = &question.words;
    let word = words.word(at);
    let test = |is_more: bool| if is_more { Test::Greatest } else { Test::Least };
    if is_capital(words, at) || number_at(question, at + 1).is_some_and(|_| word != "top") {
        return None;
    }
    let is_more = match word {
        "most" | "greatest" | "maximum" => true,
        "least" | "fewest" | "minimum" => false,
        _ if word.ends_with("st") || word == "top" => {
            let (scale, is_more) = adjective(word)?;
            // In "the highest number of", the adjective only says which end.
            let counts = ["number", "count"].contains(&words.word(at + 1));
            return Some((at..at + 1 + usize::from(counts), test(is_more), (!counts).then_some(scale)));
        }
        _ => return None,
    };
    Some(match adjective(words.word(at + 1)) {
        Some((scale, is_up)) => (at..at + 2, test(is_more == is_up), Some(scale)),
        None => (at..at + 1, test(is_more), None),
    })
}

/// What the words round the `number` at `run` make of it.
fn comparisons(question: &Question<'_>, run: Range<usize>, number: f64) -> Vec<Parsed> {
    let words = &question.words;
    let back = |count: usize| run.start.checked_sub(count).map_or("", |at| words.word(at));
    let strict = |is_more: bool| if is_more { Test::Above(number) } else { Test::Below(number) };
    if ["between", "from"].contains(&back(1))
        && ["and", "to"].contains(&words.word(run.end))
        && let Some((high, end)) = number_at(question, run.end + 1)
    {
        let run = run.start - 1..end;
        return vec![(run.clone(), Test::AtLeast(number), None), (run, Test::AtMost(high), None)];
    }
    if words.word(run.start).ends_with("0s") {
        return vec![
            (run.clone(), Test::AtLeast(number), Some(&TIME)),
            (run, Test::Below(number + 10.0), Some(&TIME)),
        ];
    }
    let marks = question.text[..words[run.start].bytes.start].trim_end_matches([' ', '$', '€', '£', '-']);
    let (before, test, scale) = match (back(2), back(1)) {
        _ if marks.ends_with(">=") => (0, Test::AtLeast(number), None),
        _ if marks.ends_with("<=") => (0, Test::AtMost(number), None),
        _ if marks.ends_with(['>', '<']) => (0, strict(marks.ends_with('>')), None),
        ("at", "least") => (2, Test::AtLeast(number), None),
        ("at", "most") | ("up", "to") => (2, Test::AtMost(number), None),
        ("more" | "greater", "than") => (2, strict(true), None),
        ("less" | "fewer", "than") => (2, strict(false), None),
        (word, "than") => match adjective(word) {
            Some((scale, is_more)) if ["more", "less"].contains(&back(3)) => {
                (3, strict(is_more == (back(3) == "more")), Some(scale))
            }
            Some((scale, is_more)) => (2, strict(is_more), Some(scale)),
            None => return Vec::new(),
        },
        (_, "over" | "exceeding") => (1, strict(true), None),
        (_, "under") => (1, strict(false), None),
        (_, "within") => (1, Test::AtMost(number), None),
        (_, "since") => (1, Test::AtLeast(number), Some(&TIME)),
        (_, "until") => (1, Test::AtMost(number), Some(&TIME)),
        (_, word @ ("above" | "below" | "after" | "before")) => {
            (1, strict(["above", "after"].contains(&word)), adjective(word).map(|(scale, _)| scale))
        }
        _ => return vec![bare_number(question, run, number)],
    };
    let is_negated = ["no", "not"].contains(&back(before + 1));
    let start = run.start - before - usize::from(is_negated);
    vec![(start..run.end, if is_negated { test.negated() } else { test }, scale)]
}

/// "3", "3+" or "3 or more".
fn bare_number(question: &Question<'_>, run: Range<usize>, number: f64) -> Parsed {
    let words = &question.words;
    let longer = run.start..run.end + 2;
    match (words.word(run.end), words.word(run.end + 1)) {
        ("or", "more") => (longer, Test::AtLeast(number), None),
        ("or", "less" | "fewer") => (longer, Test::AtMost(number), None),
        ("or", "later" | "after") => (longer, Test::AtLeast(number), Some(&TIME)),
        ("or", "earlier" | "before") => (longer, Test::AtMost(number), Some(&TIME)),
        _ if question.text[words[run.end - 1].bytes.end..].starts_with('+') => {
            (run, Test::AtLeast(number), None)
        }
        _ => (run, Test::Equal(number), None),
    }
}

/// The number that starts at a word, such as "seven", "-2.5", "10,000" or "3 million", and the place of the next word.
fn number_at(question: &Question<'_>, at: usize) -> Option<(f64, usize)> {
    const SMALL: [&str; 13] = [
        "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
        "twelve",
    ];
    let words: &Words<'_> = &question.words;
    let word = words.get(at)?;
    let (number, end) = if word.shape == Shape::Number {
        let rest = &question.text[word.bytes.start..];
        let digits = rest.split(|c: char| !c.is_ascii_digit() && c != ',' && c != '.').next()?;
        let digits = digits.trim_end_matches([',', '.']);
        let number: f64 = digits.replace(',', "").parse().ok().filter(|number: &f64| number.is_finite())?;
        let is_negative = question.text[..word.bytes.start].ends_with(" -");
        let end = words.partition_point(|later| later.bytes.start < word.bytes.start + digits.len());
        (if is_negative { -number } else { number }, end)
    } else {
        (SMALL.iter().position(|&small| small == words.word(at))? as f64, at + 1)
    };
    Some(match words.word(end) {
        "hundred" => (number * 1e2, end + 1),
        "thousand" => (number * 1e3, end + 1),
        "million" => (number * 1e6, end + 1),
        "billion" => (number * 1e9, end + 1),
        _ => (number, end),
    })
}

#[cfg(test)]
mod tests {
    use super::Test::*;
    use super::*;

    #[test]
    fn comparisons_and_superlatives_are_read() {
        for (text, tests) in [
            ("ports with at least seven berths", vec![AtLeast(7.0)]),
            ("no more than 10,000 tons", vec![AtMost(10_000.0)]),
            ("cheaper than $2.50 and over 3 million sold", vec![Below(2.5), Above(3e6)]),
            ("built between 1990 and 1995", vec![AtLeast(1990.0), AtMost(1995.0)]),
            ("ferries of the 1980s", vec![AtLeast(1980.0), Below(1990.0)]),
            ("4 or more decks, depth < -5", vec![AtLeast(4.0), Below(-5.0)]),
            ("the least expensive of the oldest", vec![Least, Greatest]),
            ("the forest west of The Longest Mile", vec![]),
        ] {
            let question = Question::new(text);
            let found = find(&question, &Phrasing::new(&question));
            assert_eq!(Vec::from_iter(found.iter().map(|condition| condition.test)), tests, "{text}");
        }
    }
}
