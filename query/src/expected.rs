//! Turns the grammar's failure into the user's words: what was expected, what was found, and a remedy.
//!
//! pest reports the rules that it tried at the farthest place it reached. Keywords and marks are rules, so
//! that is enough, and its slower detailed tracking stays off.

use std::ops::Range;
use std::sync::LazyLock;

use clewdb_grammar::Rule;
use pest::error::{ErrorVariant, InputLocation};

use crate::rules::{SOURCES, STEPS, clause_name, listed, spelling, taken_by};
use crate::scan::{Token, tokens};
use crate::{Error, cypher, nearest};

const QUESTION_WORDS: &str = "who what which where when why how is are was were do does did can";

const OTHER_STATEMENTS: &[Rule] = {
    use Rule::*;
    &[
        PUT, DELETE, EXPLAIN, SCHEMA, BEGIN, COMMIT, ROLLBACK, SET, RESET, SHOW, ASK, FORGET, EVAL, TUNE,
        APPLY, IMPORT, EXPORT, EXTRACT, DISTILL, LEARN, CHECK, BACKUP, COMPACT,
    ]
};

static KEYWORDS: LazyLock<Vec<(String, Rule)>> = LazyLock::new(|| {
    let rules = Rule::all_rules().iter().filter(|rule| !matches!(rule, Rule::EOI | Rule::WHITESPACE));
    let named = rules.map(|&rule| (format!("{rule:?}"), rule));
    named.filter(|(name, _)| name.bytes().all(|byte| byte.is_ascii_uppercase())).collect()
});

/// Every keyword of the pipe, and those that begin Cypher's clauses, in capitals.
pub fn keywords() -> impl Iterator<Item = &'static str> {
    let own = KEYWORDS.iter().map(|(name, _)| name.as_str());
    own.chain(cypher::CLAUSES.into_iter().filter(|word| keyword(word).is_none()))
}

fn keyword(word: &str) -> Option<Rule> {
    KEYWORDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|(_, rule)| *rule)
}

/// The error for a failure to parse the `statement` of `text`.
pub(crate) fn explain(failure: &pest::error::Error<Rule>, text: &str, statement: Range<usize>) -> Error {
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = failure.location;
    let at = statement.start + at;
    let tried = match &failure.variant {
        ErrorVariant::ParsingError { positives, .. } => positives,
        ErrorVariant::CustomError { message } => return Error::limit(message, at..at),
    };
    let taken = if tried.contains(&Rule::clause) { open_clauses(&text[statement.start..at]) } else { &[] };
    let mut expected: Vec<String> = taken.iter().map(|&kind| clause_name(kind)).collect();
    // A parameter stands for any value, so naming it adds nothing. Words come before marks.
    let mut others: Vec<Rule> = tried.iter().copied().filter(|rule| !matches!(rule, Rule::clause)).collect();
    if tried.contains(&Rule::comparator) {
        others.retain(|&rule| rule != Rule::dot);
    }
    if tried.contains(&Rule::field) || tried.contains(&Rule::name) && tried.contains(&Rule::NULL) {
        others = vec![Rule::value];
    }
    others.retain(|rule| {
        !matches!(rule, Rule::parameter | Rule::metric | Rule::computed | Rule::call | Rule::text_operator)
    });
    others.sort_by_key(|&rule| (rule == Rule::EOI, spelling(rule).starts_with('"')));
    for name in others.into_iter().map(spelling) {
        if !expected.contains(&name) {
            expected.push(name);
        }
    }
    let expected = listed(expected.into_iter(), "or");

    let Some(found) = tokens(&text[..statement.end], at).next() else {
        return Error::syntax(format!("expected {expected}, but the statement ends"), at..at);
    };
    let word = &text[found.span.clone()];
    let shown = &word[..word.floor_char_boundary(40)];
    let shown = match found.value {
        Token::String => format!("the string {shown}"),
        _ => format!("{shown:?}"),
    };
    let help = remedy(word, found.value, tried, taken);
    Error { help, ..Error::syntax(format!("expected {expected}, but found {shown}"), found.span) }
}

/// The clauses of the source, step or statement that is still open at the end of `before`.
fn open_clauses(before: &str) -> &'static [Rule] {
    // One entry for each open round bracket, and one for the statement.
    let mut owners = vec![None];
    let mut at_head = true;
    for token in tokens(before, 0).filter(|token| token.value != Token::Comment) {
        let rule = keyword(&before[token.span]);
        let owner = owners.len() - 1;
        let was_at_head = std::mem::take(&mut at_head);
        match token.value {
            Token::Mark('(') => {
                if was_at_head {
                    owners[owner] = Some(Rule::open_round);
                }
                owners.push(None);
                at_head = true;
            }
            Token::Mark(')') => owners.truncate(owner.max(1)),
            Token::Mark('|') => at_head = true,
            _ if was_at_head => {
                owners[owner] = rule;
                at_head = matches!(rule, Some(Rule::EXPLAIN | Rule::PUT));
            }
            _ => {}
        }
    }
    owners.pop().flatten().map_or(&[], taken_by)
}

fn remedy(word: &str, token: Token, tried: &[Rule], taken: &[Rule]) -> Option<String> {
    let wanted = |rule| tried.contains(&rule);
    let is_one_of = |rules: &[Rule]| keyword(word).is_some_and(|rule| rules.contains(&rule));
    let candidates = tried.iter().chain(taken).flat_map(|rule| match rule {
        Rule::statement => [SOURCES, OTHER_STATEMENTS].concat(),
        Rule::source | Rule::pipeline => SOURCES.to_vec(),
        Rule::step => STEPS.to_vec(),
        &rule => vec![rule],
    });
    let candidates: Vec<Rule> = candidates.collect();
    let names = KEYWORDS.iter().filter(|(_, rule)| candidates.contains(rule)).map(|(name, _)| name.as_str());
    let names = names.chain(wanted(Rule::statement).then_some(cypher::FIRST_WORDS).into_iter().flatten());
    Some(match token {
        Token::Word if wanted(Rule::pipe) && is_one_of(STEPS) => {
            format!("put | before the step {}", word.to_uppercase())
        }
        Token::Word if wanted(Rule::pipe) && is_one_of(&[Rule::INTERSECT, Rule::UNION, Rule::EXCEPT]) => {
            format!("put each side in round brackets: (…) {} (…)", word.to_uppercase())
        }
        Token::Word if wanted(Rule::EOI) && (is_one_of(SOURCES) || is_one_of(OTHER_STATEMENTS)) => {
            "end the statement before it with ;".to_owned()
        }
        Token::Word
            if wanted(Rule::statement)
                && QUESTION_WORDS.split(' ').any(|asks| asks.eq_ignore_ascii_case(word)) =>
        {
            "put a question in quotes after ASK".to_owned()
        }
        Token::Word if wanted(Rule::statement) && word.eq_ignore_ascii_case("help") => {
            "help works at the prompt, which clew DB opens".to_owned()
        }
        Token::Word if let Some(name) = nearest(word, names) => format!("did you mean {name}?"),
        Token::Word | Token::Number if wanted(Rule::string) => "text and ids stand in quotes".to_owned(),
        Token::Mark('“' | '”' | '‘' | '’') => "use straight quotes, \" or '".to_owned(),
        Token::Mark('-' | '/') if wanted(Rule::comma) || wanted(Rule::comparator) => {
            "a name with punctuation stands in backticks, and an operator between spaces".to_owned()
        }
        Token::Mark(':' | '@' | '.') if wanted(Rule::comma) || wanted(Rule::comparator) => {
            "a name with punctuation stands in backticks".to_owned()
        }
        _ if wanted(Rule::statement) => {
            let all = SOURCES.iter().chain(OTHER_STATEMENTS).map(|&rule| spelling(rule));
            format!("one begins with {}, or is Cypher", listed(all, "or"))
        }
        _ => return None,
    })
}
