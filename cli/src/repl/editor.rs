//! What the line editor needs to know of the language: when input is complete, its colours, its words.

use std::borrow::Cow;

use clewdb_query::scan::{Splitter, Token, tokens};
use clewdb_query::{Spanned, keywords};
use console::Style;
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper};

use super::Command;

/// The names that completion offers beside the keywords.
#[derive(Default)]
pub struct Vocabulary {
    pub node_types: Vec<String>,
    pub edge_types: Vec<String>,
    pub settings: Vec<String>,
}

/// Connects the editor to the language. `vocabulary` is asked at each Tab, so its names are current.
pub struct Language<V> {
    pub vocabulary: V,
}

impl<V: Fn() -> Vocabulary> Helper for Language<V> {}

impl<V> Hinter for Language<V> {
    type Hint = String;
}

impl<V> Validator for Language<V> {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        Ok(if is_complete(context.input()) {
            ValidationResult::Valid(None)
        } else {
            ValidationResult::Incomplete
        })
    }
}

/// Input ends at a semicolon, or at an empty line for whoever forgets it.
fn is_complete(input: &str) -> bool {
    let mut splitter = Splitter::default();
    splitter.feed(input);
    let in_string = || tokens(input, 0).last().is_some_and(|token| token.value == Token::Unclosed);
    !splitter.within_statement() || Command::read(input).is_some() || (input.ends_with('\n') && !in_string())
}

impl<V> Highlighter for Language<V> {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        let mut coloured = String::new();
        let mut done = 0;
        for Spanned { value, span } in tokens(line, 0) {
            let word = &line[span.clone()];
            let style = match value {
                Token::Word if keywords().any(|keyword| keyword.eq_ignore_ascii_case(word)) => {
                    Style::new().cyan()
                }
                Token::String | Token::Unclosed => Style::new().green(),
                Token::Number | Token::Parameter => Style::new().yellow(),
                Token::Comment => Style::new().dim(),
                _ => continue,
            };
            coloured += &format!("{}{}", &line[done..span.start], style.apply_to(word));
            done = span.end;
        }
        Cow::Owned(coloured + &line[done..])
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl<V: Fn() -> Vocabulary> Completer for Language<V> {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<Pair>)> {
        if tokens(&line[..cursor], 0).last().is_some_and(|token| token.value == Token::Unclosed) {
            return FilenameCompleter::new().complete_path(line, cursor);
        }
        let (start, words) = completions(&line[..cursor], &(self.vocabulary)());
        Ok((start, words.into_iter().map(|word| Pair { display: word.clone(), replacement: word }).collect()))
    }
}

/// Where the word at the end of `line` starts, and what it could become.
fn completions(line: &str, vocabulary: &Vocabulary) -> (usize, Vec<String>) {
    let mut before: Vec<_> = tokens(line, 0).collect();
    let typed = before.pop_if(|last| last.value == Token::Word && last.span.end == line.len());
    let start = typed.map_or(line.len(), |word| word.span.start);

    let names_after = |token: &Spanned<Token>| match line[token.span.clone()].to_uppercase().as_str() {
        "TYPE" => Some(&vocabulary.node_types),
        "VIA" => Some(&vocabulary.edge_types),
        "WITH" | "SET" | "RESET" | "OVER" => Some(&vocabulary.settings),
        _ => None,
    };
    // After a comma the list goes on that the last such keyword of this step began.
    let names = before.last().and_then(|last| match last.value {
        Token::Mark(',') => {
            let step = before.iter().rev().take_while(|token| !matches!(token.value, Token::Mark('|' | ';')));
            step.filter_map(names_after).next()
        }
        _ => names_after(last),
    });

    let typed = line[start..].to_lowercase();
    let fits = |word: &&str| word.to_lowercase().starts_with(&typed);
    let words = match names {
        Some(names) => names.iter().map(String::as_str).filter(fits).map(as_name).collect(),
        None => keywords().filter(fits).map(str::to_owned).collect(),
    };
    (start, words)
}

/// A name as a statement must spell it.
fn as_name(name: &str) -> String {
    let bare = tokens(name, 0)
        .next()
        .is_some_and(|token| token == Spanned { value: Token::Word, span: 0..name.len() });
    if bare { name.to_owned() } else { serde_json::Value::from(name).to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn completion_offers_what_the_clause_takes() {
        let vocabulary = Vocabulary {
            node_types: vec!["drug".into(), "gene".into(), "gene/protein".into()],
            edge_types: vec!["treats".into()],
            settings: vec!["seed".into(), "top_k".into()],
        };
        let offered = |line| completions(line, &vocabulary).1;
        assert_eq!(completions("NODES | nei", &vocabulary), (8, vec!["NEIGHBORS".to_owned()]));
        assert_eq!(offered("NODES type drug, g"), ["gene", "\"gene/protein\""]);
        assert_eq!(offered("EDGES VIA "), ["treats"]);
        assert_eq!(offered("ASK 'x' WITH seed = 1, t"), ["top_k"]);
        assert_eq!(offered("NODES TYPE drug lim"), ["LIMIT"]);
    }

    #[test]
    fn input_is_complete_at_a_semicolon_a_command_or_an_empty_line() {
        for input in ["", "NODES; -- done", "help search", "NODES\n| COUNT\n"] {
            assert!(is_complete(input), "{input:?}");
        }
        for input in ["NODES", "NODES; SCHEMA", "SEARCH 'a;", "SEARCH 'a\n"] {
            assert!(!is_complete(input), "{input:?}");
        }
    }
}
