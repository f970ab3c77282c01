//! Cypher as typed values. Names and expressions are equal if they are spelled alike, wherever they stand.
#![allow(missing_docs, reason = "the variants and fields have the names that Cypher gives them")]

use std::ops::Range;

use crate::Spanned;

/// One query, or several joined by `UNION`.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    /// The clauses of each side. Neither list is ever empty.
    pub sides: Vec<Vec<Spanned<Clause>>>,
    pub is_union_all: bool,
}

impl Query {
    /// `MATCH pattern WHERE condition`, and with a value `RETURN value`.
    pub fn of_pattern(
        pattern: Pattern,
        condition: Option<Expr>,
        value: Option<Expr>,
        span: &Range<usize>,
    ) -> Self {
        let mut clauses = vec![Clause::Match { is_optional: false, patterns: vec![pattern], condition }];
        if let Some(value) = value {
            let item =
                Item { value, name: Name { text: String::new(), span: span.clone() }, has_alias: true };
            clauses.push(Clause::Return(Projection { items: vec![item], ..Projection::default() }.into()));
        }
        let placed = clauses.into_iter().map(|value| Spanned { value, span: span.clone() });
        Self { sides: vec![placed.collect()], is_union_all: false }
    }

    /// Whether it leaves the graph as it is.
    pub fn only_reads(&self) -> bool {
        self.sides.iter().flatten().all(|clause| !clause.value.writes())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Clause {
    Match {
        is_optional: bool,
        patterns: Vec<Pattern>,
        condition: Option<Expr>,
    },
    Unwind {
        list: Expr,
        variable: Name,
    },
    With(Box<Projection>),
    Return(Box<Projection>),
    Create(Vec<Pattern>),
    Merge {
        pattern: Pattern,
        on_create: Vec<Change>,
        on_match: Vec<Change>,
    },
    /// `SET` or `REMOVE`.
    Set(Vec<Change>),
    Delete {
        detaches: bool,
        targets: Vec<Expr>,
    },
}

impl Clause {
    pub fn writes(&self) -> bool {
        matches!(self, Self::Create(_) | Self::Merge { .. } | Self::Set(_) | Self::Delete { .. })
    }
}

/// `CREATE INDEX` or `DROP INDEX`.
#[derive(Clone, Debug, PartialEq)]
pub enum IndexCommand {
    Create { name: Option<Name>, label: Name, property: Name, if_not_exists: bool },
    Drop { name: Name, if_exists: bool },
}

/// What follows `WITH` or `RETURN`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Projection {
    pub is_distinct: bool,
    pub has_star: bool,
    pub items: Vec<Item>,
    /// Each key, and whether it descends.
    pub order: Vec<(Expr, bool)>,
    pub skip: Option<Expr>,
    pub limit: Option<Expr>,
    pub condition: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub value: Expr,
    /// The name after `AS`, or else the expression as it is written.
    pub name: Name,
    pub has_alias: bool,
}

/// One item of `SET` or `REMOVE`. Removing a property sets it to null.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Property {
        target: Expr,
        key: Name,
        value: Expr,
    },
    /// `n = map`, or with `keeps_others`, `n += map`.
    Properties {
        target: Expr,
        map: Expr,
        keeps_others: bool,
    },
    Labels {
        target: Expr,
        labels: Vec<Name>,
        adds: bool,
    },
}

/// A chain of nodes, with one edge between each and the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    pub variable: Option<Name>,
    pub shortest: Option<Shortest>,
    pub nodes: Vec<NodePattern>,
    pub edges: Vec<EdgePattern>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortest {
    One,
    All,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NodePattern {
    pub variable: Option<Name>,
    /// The node has a label of each list: `:A:B|C` is `[[A], [B, C]]`.
    pub labels: Vec<Vec<Name>>,
    pub properties: Option<Expr>,
    /// The pattern as it is written.
    pub written: Name,
}

#[derive(Clone, Debug, PartialEq)]
pub struct EdgePattern {
    pub variable: Option<Name>,
    /// It has one of these; with none, any.
    pub types: Vec<Name>,
    /// As seen from the node before it. None means both ways.
    pub direction: Option<crate::Direction>,
    /// The fewest and the most edges, after a `*`.
    pub length: Option<(usize, usize)>,
    pub properties: Option<Expr>,
    /// The pattern as it is written.
    pub written: Name,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Range<usize>,
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Box<ExprKind>,
    pub span: Range<usize>,
}

/// The expressions directly inside an [`ExprKind`], borrowed as that is: shared or mutable.
macro_rules! parts {
    ($kind:expr) => {{
        use ExprKind::*;
        match $kind {
            Null | Bool(_) | Int(_) | Float(_) | String(_) | Parameter(_) | Variable(_) | CountAll => {
                Vec::new()
            }
            Pattern(_) | Subquery(..) => Vec::new(),
            List(items) | Logic(_, items) | Call { arguments: items, .. } => items.into_iter().collect(),
            Map(entries) => entries.into_iter().map(|(_, value)| value).collect(),
            Selection { of, entries, .. } => {
                entries.into_iter().map(|(_, value)| value).chain([of]).collect()
            }
            Property(inner, _) | HasLabels(inner, _) | IsNull(inner) | Not(inner) | Negate(inner) => {
                vec![inner]
            }
            Subscript(left, right) | Binary(left, _, right) => vec![left, right],
            Chain(first, links) => links.into_iter().map(|(_, next)| next).chain([first]).collect(),
            Slice { list, from, to } => [list].into_iter().chain(from).chain(to).collect(),
            Case { subject, branches, otherwise } => branches
                .into_iter()
                .flat_map(|(test, value)| [test, value])
                .chain(subject)
                .chain(otherwise)
                .collect(),
            Comprehension { each: Each { list, condition, .. }, value } => {
                [list].into_iter().chain(condition).chain(value).collect()
            }
            Quantified(_, Each { list, condition, .. }) => [list].into_iter().chain(condition).collect(),
            Reduce { start, each: Each { list, .. }, value, .. } => vec![start, list, value],
        }
    }};
}

impl Expr {
    pub fn new(kind: ExprKind, span: Range<usize>) -> Self {
        Self { kind: kind.into(), span }
    }

    /// The expressions directly inside it, apart from those in patterns and subqueries.
    pub fn parts(&self) -> Vec<&Self> {
        parts!(&*self.kind)
    }

    pub(crate) fn rename_parameter(&mut self, old: &str, new: &str) {
        match &mut *self.kind {
            ExprKind::Parameter(name) if name == old => new.clone_into(name),
            kind => parts!(kind).into_iter().for_each(|part| part.rename_parameter(old, new)),
        }
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(String),
    Parameter(String),
    Variable(String),
    List(Vec<Expr>),
    Map(Vec<(Name, Expr)>),
    /// `n {.*, .name, key: value}`. With `has_all` it starts from all the properties of `of`.
    Selection {
        of: Expr,
        has_all: bool,
        entries: Vec<(Name, Expr)>,
    },
    Property(Expr, Name),
    Subscript(Expr, Expr),
    Slice {
        list: Expr,
        from: Option<Expr>,
        to: Option<Expr>,
    },
    HasLabels(Expr, Vec<Name>),
    IsNull(Expr),
    Not(Expr),
    Negate(Expr),
    Binary(Expr, Operator, Expr),
    /// `a < b <= c`.
    Chain(Expr, Vec<(Operator, Expr)>),
    /// Two or more operands, so that a long chain is not deep.
    Logic(Connective, Vec<Expr>),
    Case {
        subject: Option<Expr>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Expr>,
    },
    Call {
        name: Name,
        is_distinct: bool,
        arguments: Vec<Expr>,
    },
    CountAll,
    /// `[x IN list WHERE condition | value]`.
    Comprehension {
        each: Each,
        value: Option<Expr>,
    },
    /// `any(x IN list WHERE condition)` and its kin.
    Quantified(Quantifier, Each),
    Reduce {
        total: Name,
        start: Expr,
        each: Each,
        value: Expr,
    },
    /// A pattern that stands as a condition, or `shortestPath(…)` as a value.
    Pattern(Pattern),
    /// `[pattern WHERE condition | value]` is read as a `COLLECT`.
    Subquery(SubqueryKind, Query),
}

/// `variable IN list WHERE condition`.
#[derive(Clone, Debug, PartialEq)]
pub struct Each {
    pub variable: Name,
    pub list: Expr,
    pub condition: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    StartsWith,
    EndsWith,
    Contains,
    Matches,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connective {
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    All,
    Any,
    None,
    Single,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubqueryKind {
    Exists,
    Count,
    Collect,
}
