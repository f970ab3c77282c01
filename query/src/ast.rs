//! Statements as typed values. Whatever a later error may point at carries its place in the text.

use std::fmt;
use std::ops::Range;

use crate::cypher;

/// A value and the bytes of the text that spell it.
#[derive(Clone, Debug, PartialEq)]
pub struct Spanned<T> {
    /// What was read.
    pub value: T,
    /// Where, counted from the start of the whole text.
    pub span: Range<usize>,
}

/// A value as written, before its parameters are bound. A name that stands for a value is a string.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Term {
    Null,
    Bool(bool),
    Int(i64),
    /// Always finite.
    Float(f64),
    String(String),
    List(Vec<Arg>),
    /// In written order, with no key twice.
    Map(Vec<Assignment>),
    /// `$name`, without the sign.
    Param(String),
    /// An expression, as a value in the map of `UPDATE`.
    Computed(Box<Field>),
}

impl Term {
    fn rename_parameter(&mut self, old: &str, new: &str) {
        match self {
            Self::Param(name) if name == old => new.clone_into(name),
            Self::List(items) => items.iter_mut().for_each(|item| item.value.rename_parameter(old, new)),
            Self::Map(entries) => {
                entries.iter_mut().for_each(|entry| entry.value.value.rename_parameter(old, new))
            }
            _ => {}
        }
    }
}

/// A term in its place. In a `Vec<Arg>` of ids, types or paths, an element may be a list of them, or a
/// parameter bound to one.
pub type Arg = Spanned<Term>;

/// `name = value` after `WITH` or `SET`, or `name: value` in a map.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Assignment {
    pub name: Spanned<String>,
    pub value: Arg,
}

/// One statement. Each `clauses` holds only what the statement's comment lists, and `WITH`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Statement {
    Pipeline(Pipeline),
    /// The pipeline [only reads](Pipeline::only_reads).
    Explain(Pipeline),
    Schema,
    Index(cypher::IndexCommand),
    PutNode {
        id: Arg,
        /// Its type, and then its other labels.
        labels: Vec<Arg>,
        map: Option<Arg>,
    },
    PutEdge {
        edge: EdgeKey,
        map: Option<Arg>,
    },
    DeleteNodes {
        ids: Vec<Arg>,
    },
    DeleteEdge(EdgeKey),
    Begin,
    Commit,
    Rollback,
    Set(Vec<Assignment>),
    Reset(Spanned<String>),
    Show(Show),
    /// A `SHOW`, an `EVAL` or a `COMPARE`, and the steps that take its rows. Only the last may be `EXPORT`, and none writes.
    Listing {
        source: Box<Statement>,
        steps: Vec<Spanned<Step>>,
    },
    DeleteStudy(Arg),
    /// `IMPORT FROM graphs NODES FROM nodes EDGES FROM edges`, with at least one of the three.
    Import {
        graphs: Vec<Arg>,
        nodes: Vec<Arg>,
        edges: Vec<Arg>,
        with: Vec<Assignment>,
    },
    Export {
        to: Arg,
        with: Vec<Assignment>,
    },
    /// `EXTRACT FROM paths AS source {map}`.
    Extract {
        paths: Vec<Arg>,
        source: Option<Arg>,
        map: Option<Arg>,
        with: Vec<Assignment>,
    },
    /// `EXTRACT TEXT text AS id {map}`.
    ExtractText {
        text: Arg,
        id: Arg,
        map: Option<Arg>,
        with: Vec<Assignment>,
    },
    /// `EXTRACT DOCUMENTS ids`; with none, all.
    ExtractDocuments {
        documents: Vec<Arg>,
        with: Vec<Assignment>,
    },
    Forget {
        documents: Vec<Arg>,
        with: Vec<Assignment>,
    },
    /// `FORGET MATCHING patterns`.
    ForgetMatching {
        patterns: Vec<Arg>,
        with: Vec<Assignment>,
    },
    ForgetSource {
        source: Arg,
        with: Vec<Assignment>,
    },
    /// Takes `TYPE`, `WHERE` and `LIMIT`.
    Ask {
        question: Arg,
        clauses: Clauses,
        /// The file after `| EXPORT TO`, and that step's `WITH`.
        export: Option<(Arg, Vec<Assignment>)>,
    },
    /// Takes `TYPE`, `WHERE` and `LIMIT`.
    Eval {
        task: Task,
        on: Arg,
        split: Option<Arg>,
        /// What each row stands for.
        by: Option<Arg>,
        report: Option<Arg>,
        clauses: Clauses,
    },
    /// `COMPARE before TO after`.
    Compare {
        before: Arg,
        after: Arg,
        with: Vec<Assignment>,
    },
    Tune(Box<Tune>),
    Apply {
        study: Arg,
        with: Vec<Assignment>,
    },
    /// Takes `TYPE` and `LIMIT`.
    Distill {
        from: Vec<Arg>,
        to: Arg,
        split: Option<Arg>,
        clauses: Clauses,
    },
    /// Takes `TYPE` and `LIMIT`.
    Learn {
        from: Vec<Arg>,
        holdout: Option<Arg>,
        split: Option<Arg>,
        clauses: Clauses,
    },
    Check {
        with: Vec<Assignment>,
    },
    Backup {
        to: Arg,
        with: Vec<Assignment>,
    },
    Compact {
        with: Vec<Assignment>,
    },
}

/// The source, type and target of one edge, or of several parallel ones.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct EdgeKey {
    pub source: Arg,
    pub edge_type: Arg,
    pub target: Arg,
}

/// What `SHOW` lists.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Show {
    Settings,
    Stats,
    Indexes,
    Sources,
    Documents,
    Studies,
    /// Of this study.
    Trials(Arg),
    /// Of this document.
    Outline(Arg),
    Section {
        name: Arg,
        document: Arg,
    },
}

/// What `EVAL` or `TUNE` runs for each question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Task {
    Search,
    Explore,
    Ask,
}

/// A `TUNE` statement. Its `clauses` take `TYPE`, `WHERE`, `LIMIT` and `WITH`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Tune {
    pub study: Arg,
    pub task: Option<Task>,
    pub on: Arg,
    pub maximize: Option<Arg>,
    pub split: Option<Arg>,
    pub over: Vec<Dimension>,
    pub trials: Option<Arg>,
    pub holdout: Option<Arg>,
    pub report: Option<Arg>,
    pub clauses: Clauses,
}

/// `setting IN domain`, after `OVER`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Dimension {
    pub setting: Spanned<String>,
    pub domain: Domain,
}

/// The values that a study may give a setting.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Domain {
    Range {
        low: Arg,
        high: Arg,
        log: bool,
    },
    /// A list, or a parameter.
    Choices(Arg),
}

/// A source and the steps that its rows flow through. `UPDATE`, `DELETE`, `FORGET` and `EXPORT` can only be
/// the last step of the outermost pipeline.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Pipeline {
    pub source: Spanned<Source>,
    pub steps: Vec<Spanned<Step>>,
}

impl Pipeline {
    /// Whether it leaves the graph and all files as they are.
    pub fn only_reads(&self) -> bool {
        self.writing_query().is_none() && self.steps.last().is_none_or(|step| step.value.only_reads())
    }

    /// The Cypher that it ends with, if that writes.
    pub fn writing_query(&self) -> Option<&cypher::Query> {
        match (&self.source.value, self.steps.last().map(|step| &step.value)) {
            (Source::Cypher { query, .. }, None) | (_, Some(Step::Cypher(query))) if !query.only_reads() => {
                Some(query)
            }
            _ => None,
        }
    }

    /// Whether its source's own clauses, or its steps, name this field.
    pub fn reads_field(&self, name: &str) -> bool {
        self.source.value.clauses().reads_field(name)
            || self.steps.iter().any(|step| match &step.value {
                Step::Neighbors(clauses) | Step::PageRank(clauses) => clauses.reads_field(name),
                Step::Where(condition) => condition.reads_field(name),
                Step::OrderBy(keys) => keys.iter().any(|key| key.field.reads(name)),
                Step::Update(Spanned { value: Term::Map(changes), .. }) => changes
                    .iter()
                    .any(|change| matches!(&change.value.value, Term::Computed(field) if field.reads(name))),
                Step::Count { by: Some(field) } => field.reads(name),
                Step::Return(columns) => columns
                    .iter()
                    .any(|column| matches!(column, Column::Field { field, .. } if field.reads(name))),
                _ => false,
            })
    }
}

/// Where rows come from. Each `clauses` takes `LIMIT`, `OFFSET`, `WITH` and what the comment lists.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Source {
    /// Takes `TYPE` and `WHERE`.
    Search { text: Arg, is_phrase: bool, clauses: Clauses },
    /// Takes `TYPE` and `WHERE`. With no ids written it gives every node.
    Nodes { ids: Vec<Arg>, clauses: Clauses },
    /// Takes a direction, `VIA`, `HOPS`, `TYPE`, `WHERE` and `RANK BY`.
    Neighbors { of: Vec<Arg>, clauses: Clauses },
    /// Takes a direction, `VIA` and `WHERE`. With no `OF` it gives every edge.
    Edges { of: Vec<Arg>, clauses: Clauses },
    /// Takes a direction, `VIA`, `HOPS`, `TYPE` and `WEIGHT`.
    Path { from: Arg, to: Arg, clauses: Clauses },
    /// Takes `TYPE` and `WHERE`.
    Explore { question: Arg, clauses: Clauses },
    /// Takes `TYPE` and `WHERE`. `by` is the property that holds the vectors.
    Nearest { near: Near, by: Option<Arg>, clauses: Clauses },
    /// Its `TYPE` and `WHERE` choose the nodes that take part.
    Algorithm { algorithm: Algorithm, clauses: Clauses },
    /// Takes no clause.
    Cypher { query: cypher::Query, clauses: Clauses },
    /// Bracketed pipelines, combined from left to right. `rest` is empty for a lone `(pipeline)`.
    Set { first: Box<Pipeline>, rest: Vec<(SetOperation, Pipeline)>, clauses: Clauses },
}

impl Source {
    /// Its clauses.
    pub fn clauses(&self) -> &Clauses {
        let (Self::Search { clauses, .. }
        | Self::Nodes { clauses, .. }
        | Self::Neighbors { clauses, .. }
        | Self::Edges { clauses, .. }
        | Self::Path { clauses, .. }
        | Self::Explore { clauses, .. }
        | Self::Nearest { clauses, .. }
        | Self::Algorithm { clauses, .. }
        | Self::Cypher { clauses, .. }
        | Self::Set { clauses, .. }) = self;
        clauses
    }
}

/// What `NEAREST` compares vectors with.
#[derive(Clone, Debug, PartialEq)]
pub enum Near {
    /// A list of numbers.
    Vector(Arg),
    /// The vector of the node with this id.
    Node(Arg),
}

/// A source that looks at the whole graph.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Algorithm {
    /// Takes a direction, `VIA` and `WEIGHT`. With ids it is personalised.
    PageRank {
        from: Vec<Arg>,
    },
    /// Takes `VIA`.
    Components {
        is_strong: bool,
    },
    /// Takes `VIA` and `WEIGHT`.
    Communities,
    Topics,
}

/// How two pipelines' rows combine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum SetOperation {
    Intersect,
    Union,
    Except,
}

/// What follows a `|`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Step {
    /// Takes what the source of that name takes.
    Neighbors(Box<Clauses>),
    /// Personalised, from the incoming rows.
    PageRank(Box<Clauses>),
    Where(Condition),
    RankBy(Arg),
    OrderBy(Vec<SortKey>),
    /// `LIMIT`, `OFFSET` or both.
    Limit {
        limit: Option<Arg>,
        offset: Option<Arg>,
    },
    Count {
        by: Option<Field>,
    },
    Return(Vec<Column>),
    /// A map, or a parameter.
    Update(Arg),
    Cypher(cypher::Query),
    Delete,
    Forget {
        with: Vec<Assignment>,
    },
    Export {
        to: Arg,
        with: Vec<Assignment>,
    },
}

impl Step {
    pub(crate) fn only_reads(&self) -> bool {
        match self {
            Self::Cypher(query) => query.only_reads(),
            _ => !matches!(self, Self::Update(_) | Self::Delete | Self::Forget { .. } | Self::Export { .. }),
        }
    }
}

/// The options that sources share. One that was not written is empty.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Clauses {
    pub types: Vec<Arg>,
    pub via: Vec<Arg>,
    /// None means both ways.
    pub direction: Option<Direction>,
    pub hops: Option<Hops>,
    /// The name of a property of edges.
    pub weight: Option<Arg>,
    pub condition: Option<Condition>,
    pub rank_by: Option<Arg>,
    pub limit: Option<Arg>,
    pub offset: Option<Arg>,
    pub with: Vec<Assignment>,
}

impl Clauses {
    /// Whether its condition names this field.
    pub fn reads_field(&self, name: &str) -> bool {
        self.condition.as_ref().is_some_and(|condition| condition.reads_field(name))
    }
}

/// Which way edges are followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Direction {
    Out,
    In,
}

/// `HOPS min..max`. `HOPS n` is short for `HOPS 1..n`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Hops {
    pub min: Arg,
    pub max: Arg,
}

/// A dotted path, such as `year`, `edge.weight` or `properties.name`, or an expression. `Display` joins it with dots.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Field {
    /// Never empty. That of an expression is its text.
    pub path: Vec<String>,
    pub computed: Option<cypher::Expr>,
    pub span: Range<usize>,
}

impl Field {
    /// Whether it is the field `name`, or an expression that may read it.
    fn reads(&self, name: &str) -> bool {
        self.path == [name] || self.computed.is_some() && self.path[0].contains(name)
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path.join("."))
    }
}

/// One key of `ORDER BY`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct SortKey {
    pub field: Field,
    pub descending: bool,
}

/// One item of `RETURN`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Column {
    /// `*`.
    All,
    /// `field`, or `field AS alias`.
    Field { field: Field, alias: Option<String> },
}

/// A condition. Chains are flat, so its depth is bounded by the nesting of brackets. `NOT IN`,
/// `NOT CONTAINS` and `IS NOT NULL` are read as `Not` around the plain test.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Condition {
    Or(Vec<Condition>),
    And(Vec<Condition>),
    Not(Box<Condition>),
    Compare { left: Operand, comparator: Comparator, right: Operand },
    IsNull(Operand),
}

impl Condition {
    fn reads_field(&self, name: &str) -> bool {
        let is_it = |operand: &Operand| matches!(operand, Operand::Field(field) if field.reads(name));
        match self {
            Self::Or(parts) | Self::And(parts) => parts.iter().any(|part| part.reads_field(name)),
            Self::Not(inner) => inner.reads_field(name),
            Self::Compare { left, right, .. } => is_it(left) || is_it(right),
            Self::IsNull(operand) => is_it(operand),
        }
    }

    /// Makes the condition use the parameter `new` wherever it uses `old`.
    pub fn rename_parameter(&mut self, old: &str, new: &str) {
        let rename = |operand: &mut Operand| match operand {
            Operand::Term(arg) => arg.value.rename_parameter(old, new),
            Operand::Field(field) => {
                if let Some(expression) = &mut field.computed {
                    expression.rename_parameter(old, new);
                }
            }
        };
        match self {
            Self::Or(parts) | Self::And(parts) => {
                parts.iter_mut().for_each(|part| part.rename_parameter(old, new))
            }
            Self::Not(inner) => inner.rename_parameter(old, new),
            Self::Compare { left, right, .. } => [left, right].into_iter().for_each(rename),
            Self::IsNull(operand) => rename(operand),
        }
    }
}

/// One side of a comparison.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Operand {
    Field(Field),
    Term(Arg),
}

/// How two operands are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Comparator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    Contains,
}
