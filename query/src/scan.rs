//! A scanner that knows only quotes, comments and marks. It accepts any text, finished or not, so it can
//! find where statements end in a stream and colour a line while it is typed.

use std::ops::Range;

use crate::{Error, MAX_NESTING, MAX_STATEMENT_BYTES, Result, Spanned};

/// The kind of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// A keyword or a bare name.
    Word,
    /// A name in backticks.
    QuotedName,
    /// A string in either kind of quotes.
    String,
    /// A string or quoted name that runs to the end of the text.
    Unclosed,
    /// A run of digits, with any letters that follow.
    Number,
    /// `$name`.
    Parameter,
    /// From `--` to the end of the line.
    Comment,
    /// Any other character.
    Mark(char),
}

/// The tokens of `text` from byte `offset` on, without the blanks between them.
pub fn tokens(text: &str, offset: usize) -> impl Iterator<Item = Spanned<Token>> {
    let mut at = offset;
    std::iter::from_fn(move || {
        let rest = text.get(at..)?.trim_start_matches(is_blank);
        let first = rest.chars().next()?;
        let word = |from: usize| rest[from..].find(|c| !is_letter(c)).map_or(rest.len(), |end| from + end);
        let (value, length) = match first {
            '"' | '\'' | '`' => match closing_quote(&rest.as_bytes()[1..], first as u8) {
                Some(end) => (if first == '`' { Token::QuotedName } else { Token::String }, end + 2),
                None => (Token::Unclosed, rest.len()),
            },
            '-' if rest.starts_with("--") => (Token::Comment, rest.find(['\n', '\r']).unwrap_or(rest.len())),
            '$' => (Token::Parameter, word(1)),
            '0'..='9' => (Token::Number, word(0)),
            _ if is_letter(first) => (Token::Word, word(0)),
            _ => (Token::Mark(first), first.len_utf8()),
        };
        let start = text.len() - rest.len();
        at = start + length;
        Some(Spanned { value, span: start..at })
    })
}

pub(crate) fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || (!c.is_ascii() && pest::unicode::XID_CONTINUE(c))
}

fn closing_quote(bytes: &[u8], quote: u8) -> Option<usize> {
    let mut at = 0;
    loop {
        at += bytes.get(at..)?.iter().position(|&byte| byte == quote || (byte == b'\\' && quote != b'`'))?;
        if bytes[at] == quote {
            return Some(at);
        }
        at += 2;
    }
}

/// Finds the ends of statements in text that arrives line by line, reading each line once.
#[derive(Clone, Copy, Debug, Default)]
pub struct Splitter {
    open_quote: Option<u8>,
    within_statement: bool,
}

impl Splitter {
    /// Reads the next whole line, or several, and gives the offset just past their last closing `;`.
    pub fn feed(&mut self, lines: &str) -> Option<usize> {
        let mut offset = 0;
        if let Some(quote) = self.open_quote {
            offset = closing_quote(lines.as_bytes(), quote)? + 1;
            self.open_quote = None;
        }
        let mut end = None;
        for token in tokens(lines, offset).filter(|token| token.value != Token::Comment) {
            self.within_statement = token.value != Token::Mark(';');
            match token.value {
                Token::Mark(';') => end = Some(token.span.end),
                Token::Unclosed => self.open_quote = Some(lines.as_bytes()[token.span.start]),
                _ => {}
            }
        }
        end
    }

    /// Whether a statement has begun and not yet ended.
    pub fn within_statement(&self) -> bool {
        self.within_statement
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
