//! Builds values: strings with their escapes, numbers, names, lists and maps.

use std::collections::HashSet;
use std::ops::Range;

use clewdb_grammar::Rule;

use crate::tree::Tree;
use crate::{Arg, Assignment, Error, Field, Result, Spanned, Term, cypher};

pub(crate) fn term(tree: Tree<'_>) -> Result<Arg> {
    let span = tree.span();
    let value = match tree.rule() {
        Rule::value => return term(tree.children().expect()?),
        Rule::string | Rule::name | Rule::metric => Term::String(name(&tree)?.value),
        Rule::number => number(&tree)?,
        Rule::parameter => Term::Param(tree.text()[1..].to_owned()),
        Rule::list | Rule::tuple => Term::List(terms(tree.children())?),
        Rule::map | Rule::changes => Term::Map(assignments(tree.children())?),
        Rule::computed => Term::Computed(computed(&tree)?.into()),
        Rule::NULL => Term::Null,
        Rule::TRUE => Term::Bool(true),
        Rule::FALSE => Term::Bool(false),
        _ => return tree.unexpected(),
    };
    Ok(Spanned { value, span })
}

pub(crate) fn terms<'a>(trees: impl Iterator<Item = Tree<'a>>) -> Result<Vec<Arg>> {
    trees.map(term).collect()
}

/// The entries of a map, or the assignments after `WITH` or `SET`.
pub(crate) fn assignments<'a>(trees: impl Iterator<Item = Tree<'a>>) -> Result<Vec<Assignment>> {
    let assignment = |tree: Tree<'a>| {
        let mut parts = tree.children();
        Ok(Assignment { name: name(&parts.expect()?)?, value: term(parts.expect()?)? })
    };
    let all = trees.map(assignment).collect::<Result<Vec<_>>>()?;
    distinct(all.iter().map(|assignment| &assignment.name))?;
    Ok(all)
}

pub(crate) fn distinct<'a>(mut names: impl Iterator<Item = &'a Spanned<String>>) -> Result<()> {
    let mut seen = HashSet::new();
    if let Some(name) = names.find(|name| !seen.insert(&name.value)) {
        return Err(Error::syntax(format!("{:?} is given twice", name.value), name.span.clone())
            .with_help("keep one"));
    }
    Ok(())
}

pub(crate) fn field(tree: Tree<'_>) -> Result<Field> {
    if let Some(expression) = tree.clone().children().take_if(Rule::computed) {
        return computed(&expression);
    }
    let span = tree.span();
    let path = tree.children().map(|part| Ok(name(&part)?.value)).collect::<Result<_>>()?;
    Ok(Field { path, computed: None, span })
}

/// The field whose value is the expression that `tree` spells.
pub(crate) fn computed(tree: &Tree<'_>) -> Result<Field> {
    let span = tree.span();
    let text = &tree.text()[..span.len()];
    Ok(Field {
        path: vec![text.to_owned()],
        computed: Some(cypher::parse_expression(text, span.start)?),
        span,
    })
}

/// What a bare word, a name in backticks or a string spells.
pub(crate) fn name(tree: &Tree<'_>) -> Result<Spanned<String>> {
    Ok(tree.spanned(unquoted(tree.text(), tree.span().start)?))
}

/// [`name`], for a `text` that starts at byte `start` of the whole text.
pub(crate) fn unquoted(text: &str, start: usize) -> Result<String> {
    let inside = || &text[1..text.len() - 1];
    match text.chars().next() {
        Some('"' | '\'') => unescape(inside(), start + 1),
        Some('`') => Ok(inside().replace("``", "`")),
        _ => Ok(text.to_owned()),
    }
}

fn number(tree: &Tree<'_>) -> Result<Term> {
    let text = tree.text();
    let is_float = text.contains(['.', 'e', 'E']);
    let number = if is_float {
        text.parse().ok().filter(|float: &f64| float.is_finite()).map(Term::Float)
    } else {
        text.parse().ok().map(Term::Int)
    };
    number.ok_or_else(|| too_large(is_float, tree.span()))
}

pub(crate) fn too_large(is_float: bool, span: Range<usize>) -> Error {
    let help = if is_float {
        "a float has 64 bits"
    } else {
        "an integer has 64 bits; write it as a float or a string"
    };
    Error::syntax("this number is too large", span).with_help(help)
}

/// Decodes the inside of a string that starts at byte `start` of the whole text.
fn unescape(inside: &str, start: usize) -> Result<String> {
    let mut decoded = String::with_capacity(inside.len());
    let mut rest = inside;
    while let Some(at) = rest.find('\\') {
        decoded.push_str(&rest[..at]);
        rest = &rest[at..];
        let Some((character, length)) = escape(rest) else {
            let (shown, help) = if rest.starts_with("\\u") {
                (6, r"\u takes four hex digits, and a surrogate needs its pair; \\ is a backslash")
            } else {
                (2, r#"write \\ for a backslash; the escapes are \" \' \\ \/ \b \f \n \r \t and \uXXXX"#)
            };
            let wrong: String = rest.chars().take(shown).collect();
            let at = start + inside.len() - rest.len();
            return Err(
                Error::syntax(format!("{wrong} is not an escape"), at..at + wrong.len()).with_help(help)
            );
        };
        decoded.push(character);
        rest = &rest[length..];
    }
    decoded.push_str(rest);
    Ok(decoded)
}

/// The character that the escape at the start of `text` stands for, and the escape's length.
fn escape(text: &str) -> Option<(char, usize)> {
    let character = match *text.as_bytes().get(1)? {
        byte @ (b'"' | b'\'' | b'\\' | b'/') => char::from(byte),
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => {
            let unit = |at: usize| {
                let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
                if digits.starts_with('+') {
                    return None;
                }
                u16::from_str_radix(digits, 16).ok()
            };
            let character = char::decode_utf16([unit(0)?].into_iter().chain(unit(6))).next()?.ok()?;
            return Some((character, 6 * character.len_utf16()));
        }
    };
    Some((character, 2))
}
