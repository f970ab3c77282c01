//! A scanner that knows only quotes, comments and marks. It accepts any text, finished or not, so it can
//! find where statements end in a stream and colour a line while it is typed.

use std::ops::Range;

use crate::{Error, MAX_NESTING, MAX_STATEMENT_BYTES, Result, Spanned, cypher};

/// The kind of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// A keyword or a bare name.
    Word,
    /// A name in backticks.
    QuotedName,
    /// A string in either kind of quotes.
    String,
    /// A string, quoted name or `/*` comment that runs to the end of the text.
    Unclosed,
    /// A run of digits, with any letters that follow.
    Number,
    /// `$name`.
    Parameter,
    /// From `//`, or outside Cypher from `--`, to the end of the line; or from `/*` to `*/`.
    Comment,
    /// Any other character.
    Mark(char),
}

/// The tokens of `text` from byte `offset` on, without the blanks between them.
pub fn tokens(text: &str, offset: usize) -> impl Iterator<Item = Spanned<Token>> {
    tokens_from(Place::default(), text, offset)
}

/// [`tokens`], for a text that is all Cypher.
pub(crate) fn cypher_tokens(text: &str, offset: usize) -> impl Iterator<Item = Spanned<Token>> {
    tokens_from(Place { cypher_depth: Some(0), ..Place::default() }, text, offset)
}

fn tokens_from(mut place: Place, text: &str, mut offset: usize) -> impl Iterator<Item = Spanned<Token>> {
    std::iter::from_fn(move || place.next(text, &mut offset))
}

/// Enough of a statement's shape to tell where it is Cypher, in which `--` is an edge and not a comment.
#[derive(Clone, Copy, Debug, Default)]
struct Place {
    /// Whether the current source or step has begun.
    is_past_head: bool,
    /// Inside Cypher, how many of its brackets are open.
    cypher_depth: Option<usize>,
}

impl Place {
    /// Reads the token at or after `offset`, and moves past it.
    fn next(&mut self, text: &str, offset: &mut usize) -> Option<Spanned<Token>> {
        let rest = text.get(*offset..)?.trim_start_matches(is_blank);
        let (value, length) = first_token(rest, self.cypher_depth.is_some())?;
        self.pass(value, &rest[..length]);
        let start = text.len() - rest.len();
        *offset = start + length;
        Some(Spanned { value, span: start..*offset })
    }

    fn pass(&mut self, token: Token, text: &str) {
        let is_one_of = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        match (token, self.cypher_depth) {
            (Token::Comment, _) => {}
            (Token::Unclosed, _) if text.starts_with("/*") => {}
            (Token::Mark(';'), _) | (Token::Mark('|'), None | Some(0)) => *self = Self::default(),
            (Token::Mark('(' | '[' | '{'), Some(depth)) => self.cypher_depth = Some(depth + 1),
            (Token::Mark(')' | ']' | '}'), Some(depth)) => self.cypher_depth = depth.checked_sub(1),
            (_, Some(_)) | (Token::Mark('('), None) => {}
            (Token::Word, None) if !self.is_past_head && is_one_of(&cypher::FIRST_WORDS) => {
                *self = Self { is_past_head: true, cypher_depth: Some(0) }
            }
            _ => self.is_past_head = !is_one_of(&["EXPLAIN", "INTERSECT", "UNION", "EXCEPT"]),
        }
    }
}

/// The token that `text` starts with, and its length.
fn first_token(text: &str, is_cypher: bool) -> Option<(Token, usize)> {
    let first = text.chars().next()?;
    let word = |from: usize| text[from..].find(|c| !is_letter(c)).map_or(text.len(), |end| from + end);
    let line = || text.find(['\n', '\r']).unwrap_or(text.len());
    let closed = |token, opening: usize| match closing(&text[opening..], first as u8) {
        Some(end) => (token, opening + end),
        None => (Token::Unclosed, text.len()),
    };
    Some(match first {
        '"' | '\'' => closed(Token::String, 1),
        '`' => closed(Token::QuotedName, 1),
        '/' if text.starts_with("/*") => closed(Token::Comment, 2),
        '/' if text.starts_with("//") => (Token::Comment, line()),
        '-' if text.starts_with("--") && !is_cypher => (Token::Comment, line()),
        '$' => (Token::Parameter, word(1)),
        '0'..='9' => (Token::Number, word(0)),
        _ if is_letter(first) => (Token::Word, word(0)),
        _ => (Token::Mark(first), first.len_utf8()),
    })
}

pub(crate) fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || (!c.is_ascii() && pest::unicode::XID_CONTINUE(c))
}

/// The offset just past the end of the quotation or comment that the byte `opening` began before `text`.
fn closing(text: &str, opening: u8) -> Option<usize> {
    if opening == b'/' {
        return Some(text.find("*/")? + 2);
    }
    let bytes = text.as_bytes();
    let mut at = 0;
    loop {
        at += bytes
            .get(at..)?
            .iter()
            .position(|&byte| byte == opening || (byte == b'\\' && opening != b'`'))?;
        if bytes[at] == opening {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// Finds the ends of statements in text that arrives line by line, reading each line once.
#[derive(Clone, Copy, Debug, Default)]
pub struct Splitter {
    place: Place,
    /// The first byte of the quotation or comment that is open.
    unclosed: Option<u8>,
    within_statement: bool,
}

impl Splitter {
    /// Reads the next whole line, or several, and gives the offset just past their last closing `;`.
    pub fn feed(&mut self, lines: &str) -> Option<usize> {
        let mut offset = 0;
        if let Some(opening) = self.unclosed {
            offset = closing(lines, opening)?;
            self.unclosed = None;
        }
        let mut end = None;
        while let Some(Spanned { value, span }) = self.place.next(lines, &mut offset) {
            if value == Token::Unclosed {
                self.unclosed = Some(lines.as_bytes()[span.start]);
            }
            if value == Token::Mark(';') {
                end = Some(span.end);
            }
            if value != Token::Comment && self.unclosed != Some(b'/') {
                self.within_statement = value != Token::Mark(';');
            }
        }
        end
    }

    /// Whether a statement has begun and not yet ended.
    pub fn within_statement(&self) -> bool {
        self.within_statement || self.unclosed.is_some()
    }
}

/// From the first token of the next statement to its last, if it is within the limits. They are checked
/// here because the grammar and everything after it recurse on brackets.
pub(crate) fn next_statement(text: &str, offset: usize) -> Result<Option<Range<usize>>> {
    let mut statement: Option<Range<usize>> = None;
    let mut depth = 0_usize;
    for Spanned { value, span } in tokens(text, offset) {
        match value {
            Token::Mark(';') if statement.is_some() => break,
            Token::Mark(';') | Token::Comment => continue,
            Token::Mark('(' | '[' | '{') => depth += 1,
            Token::Mark(')' | ']' | '}') => depth = depth.saturating_sub(1),
            Token::Unclosed if text[span.clone()].starts_with("/*") => {
                let opening = span.start..span.start + 2;
                return Err(
                    Error::syntax("this comment is never closed", opening).with_help("end it with */")
                );
            }
            Token::Unclosed => {
                let quote = span.start..span.start + 1;
                let help = format!("end it with {}", &text[quote.clone()]);
                return Err(Error::syntax("this quote is never closed", quote).with_help(help));
            }
            _ => {}
        }
        if depth > MAX_NESTING {
            let message = format!("brackets nest deeper than the limit of {MAX_NESTING}");
            return Err(Error::limit(message, span).with_help("flatten the statement"));
        }
        let start = statement.map_or(span.start, |statement| statement.start);
        if span.end - start > MAX_STATEMENT_BYTES {
            let message =
                format!("the statement is longer than the limit of {} MiB", MAX_STATEMENT_BYTES >> 20);
            return Err(
                Error::limit(message, start..start).with_help("split it, or load the data from a file")
            );
        }
        statement = Some(start..span.end);
    }
    Ok(statement)
}
