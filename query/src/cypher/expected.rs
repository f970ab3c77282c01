//! Turns the failure of Cypher's grammar into the user's words.

use clewdb_grammar::cypher::Rule;
use pest::error::{ErrorVariant, InputLocation};

use crate::rules::listed;
use crate::scan::{Token, cypher_tokens};
use crate::{Error, nearest};

pub(crate) const CLAUSES: [&str; 11] =
    ["MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN", "CREATE", "MERGE", "SET", "REMOVE", "DELETE", "DETACH"];

/// The error for a failure to parse `text`, which starts at byte `start` of the whole text.
pub(super) fn explain(failure: &pest::error::Error<Rule>, text: &str, start: usize) -> Error {
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = failure.location;
    let tried = match &failure.variant {
        ErrorVariant::ParsingError { positives, .. } => positives,
        ErrorVariant::CustomError { message } => return Error::limit(message, start + at..start + at),
    };
    let mut names = Vec::new();
    for name in tried.iter().filter_map(|&rule| spelling(rule, tried)) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names.sort_by_key(|name| (name.starts_with("the end"), name.starts_with('"')));
    let expected = listed(names.iter().cloned(), "or");
    let Some(found) = cypher_tokens(text, at).next() else {
        return Error::syntax(format!("expected {expected}, but the query ends"), start + at..start + at);
    };
    let word = &text[found.span.clone()];
    let clauses = if tried.contains(&Rule::clause) { &CLAUSES[..] } else { &[] };
    let keywords = names.iter().map(String::as_str).filter(|name| name.chars().all(char::is_uppercase));
    let line = text[..found.span.end].lines().last().unwrap_or_default();
    let help = match found.value {
        _ if line.contains("-- ") || text[at..].starts_with("--") => {
            Some("in Cypher -- is an edge; a comment starts with //".to_owned())
        }
        Token::Word if word.eq_ignore_ascii_case("group") => {
            Some("Cypher has no GROUP BY: RETURN groups by its items that are not aggregates".to_owned())
        }
        Token::Word
            if word.eq_ignore_ascii_case("where")
                && [Rule::close_round, Rule::close_square].iter().any(|rule| tried.contains(rule)) =>
        {
            Some("put WHERE after the whole pattern".to_owned())
        }
        Token::Mark('{') if text[..at].ends_with(['-', '>']) => {
            Some("write a length inside the edge, as in -[:KNOWS*1..3]->".to_owned())
        }
        Token::Mark('!') if line.ends_with(":!") => Some("write WHERE NOT n:Label".to_owned()),
        Token::Word => {
            nearest(word, keywords.chain(clauses.iter().copied())).map(|name| format!("did you mean {name}?"))
        }
        Token::Mark('“' | '”' | '‘' | '’') => Some("use straight quotes, \" or '".to_owned()),
        Token::Mark('=') if line.ends_with("==") => Some("Cypher compares with one =".to_owned()),
        _ => None,
    };
    let shown = &word[..word.floor_char_boundary(40)];
    let span = start + found.span.start..start + found.span.end;
    Error { help, ..Error::syntax(format!("expected {expected}, but found {shown:?}"), span) }
}

/// What a user would call a rule; nothing if the others that were `tried` say enough.
fn spelling(rule: Rule, tried: &[Rule]) -> Option<String> {
    use Rule::*;
    let words = match rule {
        // Where an operand may begin, so may all that begins one.
        _ if tried.contains(&sign) => "an expression",
        property | subscript | label | null_test | selection | open_curly if tried.contains(&operator) => {
            return None;
        }
        parameter | call_ahead | case_ahead | pattern_ahead | shortest | constraint | unsupported => {
            return None;
        }
        clause | query | index_command => "a clause such as MATCH or RETURN",
        expression | item | projection | sort_key => "an expression",
        pattern | node => "a pattern such as (n)",
        edge => "an edge such as -->",
        operator => "an operator",
        label => r#"":""#,
        name | variable | target | change | removal | entry => "a name",
        string => "a string",
        number => "a number",
        map => "a map",
        filter => "WHERE",
        order => "ORDER BY",
        skip => "SKIP",
        limit => "LIMIT",
        union => "UNION",
        action => "ON",
        EOI => "the end of the query",
        dash => r#""-""#,
        right_arrow => r#"">""#,
        equals => r#""=""#,
        plus_equals => r#""+=""#,
        pipe | or_label | mapping => r#""|""#,
        comma => r#"",""#,
        colon => r#"":""#,
        star | length => r#""*""#,
        dots => r#""..""#,
        dot | property => r#"".""#,
        open_round => r#""(""#,
        close_round => r#"")""#,
        open_square => r#""[""#,
        close_square => r#""]""#,
        open_curly => r#""{""#,
        close_curly => r#""}""#,
        keyword => return Some(format!("{keyword:?}")),
    };
    Some(words.to_owned())
}
