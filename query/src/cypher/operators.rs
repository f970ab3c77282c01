//! Gives the operators of a flat expression their precedence.

use clewdb_grammar::cypher::Rule;

use super::expressions::{number, operand, with_suffix};
use super::*;
use crate::Error;

/// The deepest that an expression may be, counting each operator of a chain such as `a + b + c`. Everything after
/// the parser recurses that deep.
const MAX_DEPTH: usize = 300;

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Any,
    Or,
    Xor,
    And,
    Not,
    Comparison,
    Predicate,
    Sum,
    Product,
    Power,
    Sign,
}

enum Infix {
    Connective(Connective),
    Operator(Operator),
}

fn infix(text: &str) -> (Level, Infix) {
    use Operator::*;
    let (level, operator) = match text {
        "=" => (Level::Comparison, Equal),
        "<>" | "!=" => (Level::Comparison, NotEqual),
        "<" => (Level::Comparison, Less),
        "<=" => (Level::Comparison, LessOrEqual),
        ">" => (Level::Comparison, Greater),
        ">=" => (Level::Comparison, GreaterOrEqual),
        "=~" => (Level::Predicate, Matches),
        "+" => (Level::Sum, Add),
        "-" => (Level::Sum, Subtract),
        "*" => (Level::Product, Multiply),
        "/" => (Level::Product, Divide),
        "%" => (Level::Product, Remainder),
        "^" => (Level::Power, Power),
        // The words differ in their first letters.
        word => match word.as_bytes()[0].to_ascii_uppercase() {
            b'O' => return (Level::Or, Infix::Connective(Connective::Or)),
            b'X' => return (Level::Xor, Infix::Connective(Connective::Xor)),
            b'A' => return (Level::And, Infix::Connective(Connective::And)),
            b'I' => (Level::Predicate, In),
            b'S' => (Level::Predicate, StartsWith),
            b'E' => (Level::Predicate, EndsWith),
            _ => (Level::Predicate, Contains),
        },
    };
    (level, Infix::Operator(operator))
}

pub(super) fn expression(tree: Tree<'_>) -> Result<Expr> {
    tighter_than(Level::Any, &mut parts_within_limit(&tree)?)
}

/// Splits an expression that reads `variable IN …` into those two.
pub(super) fn variable_and_list(tree: &Tree<'_>) -> Result<Option<(Name, Expr)>> {
    let mut parts = parts_within_limit(tree)?;
    let Some(variable) = parts.take_if(Rule::variable) else { return Ok(None) };
    if !parts.next().is_some_and(|part| part.text().eq_ignore_ascii_case("in")) {
        return Ok(None);
    }
    Ok(Some((inner_name(variable)?, tighter_than(Level::Any, &mut parts)?)))
}

/// The parts of an expression, if it is not too deep. Each part between two connectives may add a level.
fn parts_within_limit<'a>(tree: &Tree<'a>) -> Result<Children<'a>> {
    let mut longest = 0;
    let mut run = 0;
    for part in tree.clone().children() {
        match part.rule() {
            Rule::operator if infix(part.text()).0 <= Level::And => run = 0,
            Rule::operator => {}
            _ => run += 1,
        }
        longest = longest.max(run);
    }
    let mut parts = tree.clone().children();
    parts.depth += longest;
    if parts.depth > MAX_DEPTH {
        return Err(Error::limit(
            format!("the expression is deeper than the limit of {MAX_DEPTH}"),
            tree.span(),
        )
        .with_help("name its parts with WITH"));
    }
    Ok(parts)
}

/// Reads an operand, and the operators after it that bind tighter than `floor`.
fn tighter_than(floor: Level, parts: &mut Children<'_>) -> Result<Expr> {
    // Every way to nest passes through here.
    let mut left = stacker::maybe_grow(256 << 10, 4 << 20, || term(parts))?;
    while let Some(next) = parts.peek() {
        if next.rule() == Rule::null_test && floor < Level::Predicate {
            parts.next();
            left = with_suffix(left, next)?;
            continue;
        }
        if next.rule() != Rule::operator {
            break;
        }
        let (level, infix) = infix(next.text());
        if level <= floor {
            break;
        }
        parts.next();
        let right = tighter_than(level, parts)?;
        left = match infix {
            Infix::Connective(connective) => connect(left, connective, right),
            Infix::Operator(operator) if level == Level::Comparison => compare(left, operator, right, parts)?,
            Infix::Operator(operator) => binary(left, operator, right),
        };
    }
    Ok(left)
}

/// One comparison, or the chain that it begins.
fn compare(left: Expr, operator: Operator, right: Expr, parts: &mut Children<'_>) -> Result<Expr> {
    let mut links = Vec::new();
    while let Some(next) = parts.peek().filter(|next| next.rule() == Rule::operator)
        && let (Level::Comparison, Infix::Operator(operator)) = infix(next.text())
    {
        parts.next();
        links.push((operator, tighter_than(Level::Comparison, parts)?));
    }
    let Some((_, last)) = links.last() else { return Ok(binary(left, operator, right)) };
    let span = join(&left.span, &last.span);
    links.insert(0, (operator, right));
    Ok(Expr::new(ExprKind::Chain(left, links), span))
}

fn binary(left: Expr, operator: Operator, right: Expr) -> Expr {
    let span = join(&left.span, &right.span);
    Expr::new(ExprKind::Binary(left, operator, right), span)
}

fn connect(mut left: Expr, connective: Connective, right: Expr) -> Expr {
    let span = join(&left.span, &right.span);
    match &mut *left.kind {
        ExprKind::Logic(same, operands) if *same == connective => {
            operands.push(right);
            Expr { span, ..left }
        }
        _ => Expr::new(ExprKind::Logic(connective, vec![left, right]), span),
    }
}

/// An operand, with its prefixes and suffixes.
fn term(parts: &mut Children<'_>) -> Result<Expr> {
    let first = parts.expect()?;
    let start = first.span();
    let prefixed = |make: fn(Expr) -> ExprKind, inner: Expr| {
        let span = join(&start, &inner.span);
        Expr::new(make(inner), span)
    };
    let mut term = match (first.rule(), first.text()) {
        (Rule::NOT, _) => return Ok(prefixed(ExprKind::Not, tighter_than(Level::Not, parts)?)),
        // The least integer has no positive twin, so the sign belongs to the number.
        (Rule::sign, "-") if let Some(digits) = parts.take_if(Rule::number) => {
            Expr::new(number(&digits, "-")?, join(&start, &digits.span()))
        }
        (Rule::sign, "-") => return Ok(prefixed(ExprKind::Negate, tighter_than(Level::Sign, parts)?)),
        (Rule::sign, _) => return tighter_than(Level::Sign, parts),
        _ => operand(first)?,
    };
    let is_suffix = |part: &Tree<'_>| {
        matches!(part.rule(), Rule::property | Rule::subscript | Rule::selection | Rule::label)
    };
    while let Some(suffix) = parts.peek().filter(is_suffix) {
        term = if suffix.rule() == Rule::label {
            has_labels(term, parts)?
        } else {
            parts.next();
            with_suffix(term, suffix)?
        };
    }
    Ok(term)
}

fn has_labels(node: Expr, parts: &mut Children<'_>) -> Result<Expr> {
    let labels = parts.take_all(Rule::label).map(inner_name).collect::<Result<Vec<_>>>()?;
    let span = join(&node.span, labels.last().map_or(&node.span, |label| &label.span));
    Ok(Expr::new(ExprKind::HasLabels(node, labels), span))
}
