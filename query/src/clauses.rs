//! Reads clauses, which come in any order, and knows which statement takes which.

use std::ops::Range;

use clewdb_grammar::Rule;

use crate::conditions::condition;
use crate::rules::{clause_name, listed, taken_by};
use crate::terms::{assignments, distinct, name, term, terms};
use crate::tree::Tree;
use crate::{
    Arg, Assignment, Clauses, Dimension, Direction, Domain, Error, Hops, Result, Spanned, Task, Term,
};

/// The clauses written after one keyword: each is one that it takes, and none is there twice.
pub(crate) struct Written<'a> {
    owner: Spanned<Rule>,
    unread: Vec<(Rule, Tree<'a>)>,
}

impl<'a> Written<'a> {
    pub(crate) fn new(owner: Spanned<Rule>, clauses: impl Iterator<Item = Tree<'a>>) -> Result<Self> {
        let mut written = Self { owner, unread: Vec::new() };
        let taken = taken_by(written.owner.value);
        for clause in clauses {
            let first = clause.clone().children().expect()?;
            let kind = match first.rule() {
                // The tree leaves out BY, as it does in ORDER BY.
                _ if first.span().start > clause.span().start => Rule::BY,
                Rule::parameter => Rule::map,
                rule => rule,
            };
            if !taken.contains(&kind) {
                let message = format!("{} does not take {}", written.owner(), clause_name(kind));
                let mut help =
                    format!("it takes {}", listed(taken.iter().map(|&kind| clause_name(kind)), "and"));
                if matches!(kind, Rule::WHERE | Rule::RANK) && taken.contains(&Rule::OFFSET) {
                    help += "; put | before it to make it a step";
                }
                return Err(Error::syntax(message, first.span()).with_help(help));
            }
            if written.unread.iter().any(|(earlier, _)| *earlier == kind) {
                let help = match kind {
                    Rule::WHERE => "join the conditions with AND",
                    Rule::TYPE | Rule::VIA | Rule::OF | Rule::WITH | Rule::OVER => {
                        "write one list, with commas"
                    }
                    _ => "keep one",
                };
                let message = format!("{} is given twice", clause_name(kind));
                return Err(Error::syntax(message, first.span()).with_help(help));
            }
            written.unread.push((kind, clause));
        }
        Ok(written)
    }

    fn owner(&self) -> String {
        match self.owner.value {
            Rule::open_round => "a set operation".to_owned(),
            rule @ (Rule::NODE | Rule::EDGE) => format!("PUT {rule:?}"),
            rule => format!("{rule:?}"),
        }
    }

    /// Where a clause stands, if it was written and is still unread.
    pub(crate) fn place(&self, kind: Rule) -> Option<Range<usize>> {
        self.unread.iter().find(|(written, _)| *written == kind).map(|(_, clause)| clause.span())
    }

    /// A clause's parts after its keywords.
    fn take(&mut self, kind: Rule) -> Option<impl Iterator<Item = Tree<'a>> + use<'a>> {
        let at = self.unread.iter().position(|(written, _)| *written == kind)?;
        let keywords = match kind {
            Rule::map | Rule::BY => 0,
            Rule::NODES | Rule::EDGES => 2,
            _ => 1,
        };
        Some(self.unread.swap_remove(at).1.children().skip(keywords))
    }

    pub(crate) fn list(&mut self, kind: Rule) -> Result<Vec<Arg>> {
        self.take(kind).map_or(Ok(Vec::new()), terms)
    }

    pub(crate) fn optional(&mut self, kind: Rule) -> Result<Option<Arg>> {
        let Some(mut parts) = self.take(kind) else { return Ok(None) };
        let only = parts.next().map(term).transpose()?;
        parts.next().map_or(Ok(only), |second| {
            Err(Error::syntax(format!("{} takes one value after {kind:?}", self.owner()), second.span()))
        })
    }

    /// A clause that must be there; `example` shows it.
    pub(crate) fn required(&mut self, kind: Rule, example: &str) -> Result<Arg> {
        self.optional(kind)?.ok_or_else(|| self.needs(example))
    }

    pub(crate) fn required_list(&mut self, kind: Rule, example: &str) -> Result<Vec<Arg>> {
        Some(self.list(kind)?).filter(|list| !list.is_empty()).ok_or_else(|| self.needs(example))
    }

    pub(crate) fn needs(&self, example: &str) -> Error {
        Error::syntax(format!("{} needs {example}", self.owner()), self.owner.span.clone())
    }

    pub(crate) fn with(&mut self) -> Result<Vec<Assignment>> {
        self.take(Rule::WITH).map_or(Ok(Vec::new()), assignments)
    }

    /// Which of several clauses that exclude each other was written.
    pub(crate) fn one_of(&self, kinds: &[Rule], help: &str) -> Result<Option<Rule>> {
        let mut written = self.unread.iter().filter(|(kind, _)| kinds.contains(kind));
        match (written.next(), written.next()) {
            (Some((first, _)), Some((second, clause))) => {
                let message = format!("{first:?} and {second:?} exclude each other");
                Err(Error::syntax(message, clause.span()).with_help(help))
            }
            (only, _) => Ok(only.map(|(kind, _)| *kind)),
        }
    }

    pub(crate) fn dimensions(&mut self) -> Result<Vec<Dimension>> {
        let all = self.take(Rule::OVER).into_iter().flatten().map(dimension).collect::<Result<Vec<_>>>()?;
        distinct(all.iter().map(|dimension| &dimension.setting))?;
        Ok(all)
    }

    /// The clauses that sources share.
    pub(crate) fn shared(&mut self) -> Result<Clauses> {
        let direction = self.one_of(&[Rule::OUT, Rule::IN], "write neither to follow edges both ways")?;
        let mut hops = self.list(Rule::HOPS)?;
        Ok(Clauses {
            types: self.list(Rule::TYPE)?,
            via: self.list(Rule::VIA)?,
            direction: direction.map(|way| if way == Rule::OUT { Direction::Out } else { Direction::In }),
            hops: hops.pop().map(|max| {
                let min = hops.pop().unwrap_or(Spanned { value: Term::Int(1), span: max.span.clone() });
                Hops { min, max }
            }),
            condition: self
                .take(Rule::WHERE)
                .and_then(|mut parts| parts.next())
                .map(condition)
                .transpose()?,
            weight: self.optional(Rule::WEIGHT)?,
            rank_by: self.optional(Rule::RANK)?,
            limit: self.optional(Rule::LIMIT)?,
            offset: self.optional(Rule::OFFSET)?,
            with: self.with()?,
        })
    }
}

fn dimension(tree: Tree<'_>) -> Result<Dimension> {
    let mut parts = tree.children();
    let setting = name(&parts.expect()?)?;
    parts.expect()?;
    let first = term(parts.expect()?)?;
    let domain = match parts.next() {
        Some(high) => Domain::Range { low: first, high: term(high)?, log: parts.next().is_some() },
        None => Domain::Choices(first),
    };
    Ok(Dimension { setting, domain })
}

pub(crate) fn task(keyword: Rule) -> Task {
    match keyword {
        Rule::SEARCH => Task::Search,
        Rule::EXPLORE => Task::Explore,
        _ => Task::Ask,
    }
}
