//! Builds the operands of expressions, and what may follow them.

use clewdb_grammar::cypher::Rule;

use super::clauses::{matching, query};
use super::operators::{expression, variable_and_list};
use super::patterns::pattern;
use super::*;
use crate::terms::too_large;
use crate::{Error, Spanned};

pub(super) fn operand(tree: Tree<'_>) -> Result<Expr> {
    let span = tree.span();
    let kind = match tree.rule() {
        Rule::NULL => ExprKind::Null,
        Rule::TRUE => ExprKind::Bool(true),
        Rule::FALSE => ExprKind::Bool(false),
        Rule::number => number(&tree, "")?,
        Rule::string => ExprKind::String(name(&tree)?.text),
        Rule::parameter => ExprKind::Parameter(tree.text()[1..].to_owned()),
        Rule::variable => ExprKind::Variable(inner_name(tree)?.text),
        Rule::group => *inner_expression(tree)?.kind,
        Rule::map => ExprKind::Map(tree.children().map(entry).collect::<Result<_>>()?),
        Rule::list => list(tree)?,
        Rule::call => call(tree)?,
        Rule::case => case(tree.children())?,
        Rule::reduce => reduce(tree.children())?,
        Rule::subquery => subquery(tree)?,
        Rule::pattern => ExprKind::Pattern(pattern(tree)?),
        Rule::shortest_path => ExprKind::Pattern(pattern(tree.children().expect()?)?),
        _ => return tree.unexpected(),
    };
    Ok(Expr::new(kind, span))
}

pub(super) fn number(tree: &Tree<'_>, sign: &str) -> Result<ExprKind> {
    let text = tree.text().to_ascii_lowercase();
    let (radix, digits) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        _ => (10, &text[..]),
    };
    let signed = [sign, digits].concat();
    let is_float = radix == 10 && digits.contains(['.', 'e']);
    let number = if is_float {
        signed.parse().ok().filter(|float: &f64| float.is_finite()).map(ExprKind::Float)
    } else {
        i64::from_str_radix(&signed, radix).ok().map(ExprKind::Int)
    };
    number.ok_or_else(|| too_large(is_float, tree.span()))
}

pub(super) fn with_suffix(base: Expr, suffix: Tree<'_>) -> Result<Expr> {
    let span = join(&base.span, &suffix.span());
    let kind = match suffix.rule() {
        Rule::property => ExprKind::Property(base, inner_name(suffix)?),
        Rule::selection => selection(base, suffix)?,
        Rule::null_test if suffix.clone().children().any(|word| word.rule() == Rule::NOT) => {
            ExprKind::Not(Expr::new(ExprKind::IsNull(base), span.clone()))
        }
        Rule::null_test => ExprKind::IsNull(base),
        _ => {
            let mut parts = suffix.children();
            match (parts.take_if(Rule::expression).map(expression).transpose()?, parts.next()) {
                (Some(index), None) => ExprKind::Subscript(base, index),
                (from, _) => {
                    ExprKind::Slice { list: base, from, to: parts.next().map(expression).transpose()? }
                }
            }
        }
    };
    Ok(Expr::new(kind, span))
}

fn entry(tree: Tree<'_>) -> Result<(Name, Expr)> {
    let mut parts = tree.children();
    Ok((name(&parts.expect()?)?, expression(parts.expect()?)?))
}

fn selection(of: Expr, tree: Tree<'_>) -> Result<ExprKind> {
    let mut has_all = false;
    let mut entries = Vec::new();
    for part in tree.children() {
        match part.rule() {
            Rule::star => has_all = true,
            Rule::entry => entries.push(entry(part)?),
            Rule::property => entries.push((inner_name(part.clone())?, with_suffix(of.clone(), part)?)),
            _ => entries.push((inner_name(part.clone())?, operand(part)?)),
        }
    }
    Ok(ExprKind::Selection { of, has_all, entries })
}

fn list(tree: Tree<'_>) -> Result<ExprKind> {
    let span = tree.span();
    let mut parts = tree.children();
    let items = Vec::from_iter(parts.take_all(Rule::expression));
    let condition = parts.take_if(Rule::filter).map(inner_expression).transpose()?;
    let value = parts.next().map(inner_expression).transpose()?;
    if let [only] = &items[..]
        && let Some((variable, list)) = variable_and_list(only)?
    {
        return Ok(ExprKind::Comprehension { each: Each { variable, list, condition }, value });
    }
    let mut items = items.into_iter().map(expression).collect::<Result<Vec<_>>>()?;
    if condition.is_none() && value.is_none() {
        return Ok(ExprKind::List(items));
    }
    match (items.pop().and_then(named_pattern), value) {
        (Some(pattern), Some(value)) if items.is_empty() => Ok(ExprKind::Subquery(
            SubqueryKind::Collect,
            Query::of_pattern(pattern, condition, Some(value), &span),
        )),
        _ => Err(Error::syntax("this is neither a list nor a comprehension", span)
            .with_help("write [x IN list WHERE … | …] or [(a)-->(b) WHERE … | …]")),
    }
}

/// The pattern of an expression that reads `pattern` or `p = pattern`.
fn named_pattern(expr: Expr) -> Option<Pattern> {
    match *expr.kind {
        ExprKind::Pattern(pattern) => Some(pattern),
        ExprKind::Binary(left, Operator::Equal, right) => match (*left.kind, *right.kind) {
            (ExprKind::Variable(text), ExprKind::Pattern(pattern)) => {
                Some(Pattern { variable: Some(Name { text, span: left.span }), ..pattern })
            }
            _ => None,
        },
        _ => None,
    }
}

fn call(tree: Tree<'_>) -> Result<ExprKind> {
    let span = tree.span();
    let mut parts = tree.children();
    let function = name(&parts.expect()?)?;
    let is_distinct = parts.take_if(Rule::DISTINCT).is_some();
    let arguments = Vec::from_iter(parts.take_all(Rule::expression));
    let quantifier = match (function.text.to_ascii_lowercase().as_str(), parts.peek()) {
        ("count", Some(star)) if star.rule() == Rule::star => return Ok(ExprKind::CountAll),
        ("all", _) => Quantifier::All,
        ("any", _) => Quantifier::Any,
        ("none", _) => Quantifier::None,
        ("single", _) => Quantifier::Single,
        (_, Some(other)) => return other.unexpected(),
        (_, None) => {
            let arguments = arguments.into_iter().map(expression).collect::<Result<_>>()?;
            return Ok(ExprKind::Call { name: function, is_distinct, arguments });
        }
    };
    if let ([only], Some(filter)) = (&arguments[..], parts.take_if(Rule::filter))
        && let Some((variable, list)) = variable_and_list(only)?
    {
        let condition = Some(inner_expression(filter)?);
        return Ok(ExprKind::Quantified(quantifier, Each { variable, list, condition }));
    }
    Err(Error::syntax(format!("{} takes a list and a condition", function.text), span)
        .with_help(format!("write {}(x IN list WHERE …)", function.text)))
}

fn case(mut parts: Children<'_>) -> Result<ExprKind> {
    parts.expect()?;
    let subject = parts.take_if(Rule::expression).map(expression).transpose()?;
    let mut branches = Vec::new();
    while parts.take_if(Rule::WHEN).is_some() {
        branches.push((expression(parts.expect()?)?, expression(parts.expect()?)?));
    }
    Ok(ExprKind::Case { subject, branches, otherwise: parts.nth(1).map(expression).transpose()? })
}

fn reduce(mut parts: Children<'_>) -> Result<ExprKind> {
    parts.skip_to(Rule::name);
    let total = name(&parts.expect()?)?;
    parts.skip_to(Rule::expression);
    let start = expression(parts.expect()?)?;
    let each =
        Each { variable: name(&parts.expect()?)?, list: expression(parts.expect()?)?, condition: None };
    Ok(ExprKind::Reduce { total, start, each, value: inner_expression(parts.expect()?)? })
}

fn subquery(tree: Tree<'_>) -> Result<ExprKind> {
    let span = tree.span();
    let mut parts = tree.children();
    let kind = match parts.expect()?.rule() {
        Rule::EXISTS => SubqueryKind::Exists,
        Rule::COUNT => SubqueryKind::Count,
        _ => SubqueryKind::Collect,
    };
    let query = match parts.take_if(Rule::query) {
        Some(whole) => query(whole)?,
        None => {
            let clause = Spanned { value: matching(false, parts)?, span: span.clone() };
            Query { sides: vec![vec![clause]], is_union_all: false }
        }
    };
    if !query.only_reads() {
        return Err(
            Error::syntax("a subquery can only read", span).with_help("move the write out of the braces")
        );
    }
    Ok(ExprKind::Subquery(kind, query))
}
