//! Builds conditions. `NOT` binds tighter than `AND`, and `AND` tighter than `OR`.

use clewdb_grammar::Rule;

use crate::terms::{computed, field, term};
use crate::tree::Tree;
use crate::{Comparator, Condition, Operand, Result, Term};

pub(crate) fn condition(tree: Tree<'_>) -> Result<Condition> {
    let join = match tree.rule() {
        Rule::condition => Condition::Or,
        Rule::conjunction => Condition::And,
        _ => return comparison(tree),
    };
    let mut parts = Vec::new();
    let mut negated = false;
    for part in tree.children() {
        match part.rule() {
            Rule::AND | Rule::OR => {}
            // Pairs of NOT cancel, so a run of them adds no depth.
            Rule::NOT => negated = !negated,
            _ => parts.push(negate_if(std::mem::take(&mut negated), condition(part)?)),
        }
    }
    Ok(<[Condition; 1]>::try_from(parts).map_or_else(join, |[only]| only))
}

fn comparison(tree: Tree<'_>) -> Result<Condition> {
    let mut parts = tree.clone().children();
    let left = parts.expect()?;
    if parts.peek().is_none_or(|test| test.rule() == Rule::text_operator) {
        let right = Operand::Term(tree.spanned(Term::Bool(true)));
        return Ok(Condition::Compare {
            left: Operand::Field(computed(&tree)?),
            comparator: Comparator::Equal,
            right,
        });
    }
    let left = operand(left)?;
    let mut negated = false;
    let comparator = loop {
        let part = parts.expect()?;
        match (part.rule(), part.text()) {
            (Rule::IS, _) => {}
            (Rule::NOT, _) => negated = true,
            (Rule::NULL, _) => return Ok(negate_if(negated, Condition::IsNull(left))),
            (Rule::IN, _) => break Comparator::In,
            (Rule::CONTAINS, _) => break Comparator::Contains,
            (_, "=" | "==") => break Comparator::Equal,
            (_, "!=" | "<>") => break Comparator::NotEqual,
            (_, "<") => break Comparator::Less,
            (_, "<=") => break Comparator::LessOrEqual,
            (_, ">") => break Comparator::Greater,
            (_, ">=") => break Comparator::GreaterOrEqual,
            _ => return part.unexpected(),
        }
    };
    Ok(negate_if(negated, Condition::Compare { left, comparator, right: operand(parts.expect()?)? }))
}

fn operand(tree: Tree<'_>) -> Result<Operand> {
    match tree.rule() {
        Rule::field => field(tree).map(Operand::Field),
        Rule::computed => computed(&tree).map(Operand::Field),
        _ => term(tree).map(Operand::Term),
    }
}

fn negate_if(negated: bool, condition: Condition) -> Condition {
    if negated { Condition::Not(Box::new(condition)) } else { condition }
}
