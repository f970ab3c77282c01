//! Makes a plan of a query: gives each variable a slot, checks the clauses, and chooses the order of each join.

mod estimate;
mod join;
mod order;
mod pattern;
mod projection;
mod seek;
mod shortcuts;
mod update;

use std::collections::BTreeMap;
use std::ops::Range;

use clewdb_query::Spanned;
use clewdb_query::cypher::{self as ast, Clause, ExprKind, Name, Query, SubqueryKind};

use self::projection::Aggregates;
use super::Parameters;
use super::plan::{Body, Op, Plan, Side, Step};
use crate::expr::{Cache, Context, Environment, Expr, Frame, Graph, Kind, Slot, Types, Variable};
use crate::scope::Scope;
use crate::{Code, Error, Result, Value};

/// The most steps between two writes. Running them recurses that deep.
const MAX_STEPS: usize = 2_000;

type Variables = BTreeMap<String, Variable>;

pub(super) struct Planner<'a> {
    scope: Scope<'a>,
    cache: &'a Cache,
    parameters: Parameters<'a>,
    /// The statement's text, if the plan will be shown.
    explained: Option<&'a str>,
    frame: Frame,
    subqueries: Vec<(SubqueryKind, Body)>,
    /// Whether the statement writes, so that a type that the graph lacks is no surprise.
    writes: bool,
    /// How many calls of `rand` and its kin have been bound.
    random_calls: usize,
    query: QueryState,
}

/// What a subquery has anew.
#[derive(Default)]
struct QueryState {
    /// The variables of the query around it, which stay in scope throughout.
    outer: Variables,
    /// Whether its steps so far start from a table, and not from a single row.
    has_many_inputs: bool,
    /// Set while the items of an aggregating projection are bound.
    aggregates: Option<Aggregates>,
    /// The items of the projection that is being bound, which its later parts may repeat.
    projected: Vec<(ast::Expr, Variable)>,
}

/// A bound expression, with the slots from outside it that it reads, once for each time.
#[derive(Clone)]
struct Tracked {
    expr: Expr,
    reads: Vec<Slot>,
    is_random: bool,
}

impl<'a> Planner<'a> {
    pub fn new(
        scope: Scope<'a>,
        cache: &'a Cache,
        parameters: Parameters<'a>,
        explained: Option<&'a str>,
    ) -> Self {
        let query = QueryState::default();
        Self {
            scope,
            cache,
            parameters,
            explained,
            frame: Frame::default(),
            subqueries: Vec::new(),
            writes: false,
            random_calls: 0,
            query,
        }
    }

    /// The frame in which to declare the variables of the pipe's rows.
    pub fn start_from_pipe(&mut self) -> &mut Frame {
        self.query.has_many_inputs = true;
        &mut self.frame
    }

    pub fn plan(mut self, query: &Query) -> Result<Plan> {
        self.writes = !query.only_reads();
        for last in query.sides.iter().filter_map(|clauses| clauses.last()) {
            if !matches!(last.value, Clause::Return(_)) && !last.value.writes() {
                return Err(Error::new(Code::Syntax, "a query ends with RETURN or with a write")
                    .with_help("add RETURN and what you want to see, such as RETURN *")
                    .at(last.span.clone()));
            }
        }
        let (body, columns) = self.body(query)?;
        let Frame { names, width, reads, .. } = self.frame;
        let mut plan = Plan { body, columns, subqueries: self.subqueries, names, width };
        shortcuts::apply(&mut plan, &reads, self.random_calls > 0);
        Ok(plan)
    }

    fn body(&mut self, query: &Query) -> Result<(Body, Vec<(String, Types)>)> {
        let start = self.frame.variables.clone();
        let has_many_inputs = self.query.has_many_inputs;
        let mut sides = Vec::new();
        let mut columns = Vec::<(String, Types)>::new();
        for clauses in &query.sides {
            self.query.has_many_inputs = has_many_inputs;
            let (side, own) = self.side(clauses)?;
            self.frame.variables.clone_from(&start);
            if sides.is_empty() {
                columns = own;
            } else if own.iter().map(|(name, _)| name).eq(columns.iter().map(|(name, _)| name)) {
                columns.iter_mut().zip(own).for_each(|((_, types), (_, more))| *types = types.or(more));
            } else {
                let error =
                    Error::invalid("the sides of a UNION must return the same columns, in the same order");
                return Err(error
                    .with_help("name them alike with AS")
                    .at(clauses[clauses.len() - 1].span.clone()));
            }
            sides.push(side);
        }
        Ok((Body { is_distinct: sides.len() > 1 && !query.is_union_all, sides }, columns))
    }

    fn side(&mut self, clauses: &[Spanned<Clause>]) -> Result<(Side, Vec<(String, Types)>)> {
        let mut side = Side::default();
        let mut columns = Vec::new();
        for Spanned { value: clause, span } in clauses {
            self.scope.job.check()?;
            for (name, variable) in self.clause(clause, &mut side).map_err(|error| error.at(span.clone()))? {
                self.frame.reads.push(variable.slot);
                side.columns.push(variable.slot);
                columns.push((name, variable.types));
            }
            if side
                .steps
                .iter()
                .map(|step| if let Op::Optional(inner, _) = &step.op { 1 + inner.len() } else { 1 })
                .sum::<usize>()
                > MAX_STEPS
            {
                let error = Error::new(
                    Code::Limit,
                    format!("the query has more steps than the limit of {MAX_STEPS}"),
                );
                return Err(error
                    .with_help("split it, or UNWIND a list in place of repeated clauses")
                    .at(span.clone()));
            }
        }
        Ok((side, columns))
    }

    /// Adds a clause to `side`. Gives the columns, if it is `RETURN`.
    fn clause(&mut self, clause: &Clause, side: &mut Side) -> Result<Vec<(String, Variable)>> {
        let steps = &mut side.steps;
        match clause {
            Clause::Match { is_optional, patterns, condition } => {
                let first_slot = self.frame.width;
                let graph = self.pattern_graph(patterns, condition.as_ref(), *is_optional)?;
                let matching = self.join(graph)?;
                if *is_optional {
                    steps.push(self.step(Op::Optional(matching, first_slot..self.frame.width), |_| {
                        "optional".to_owned()
                    }));
                } else {
                    steps.extend(matching);
                }
            }
            Clause::Unwind { list, variable } => {
                let list = self.bind(list)?;
                let span = list.span.clone();
                let slot = self.declare(variable, Types::ANY)?.slot;
                steps.push(self.step(Op::Unwind(slot, list), |text| format!("unwind {}", &text[span])));
            }
            Clause::With(projection) => _ = self.projection(projection, false, steps)?,
            Clause::Return(projection) => return self.projection(projection, true, steps),
            _ => {
                let update = self.update(clause)?;
                side.writes.push((std::mem::take(steps), update));
                self.query.has_many_inputs = true;
            }
        }
        Ok(Vec::new())
    }

    /// `describe` is given the statement's text.
    fn step(&self, op: Op, describe: impl FnOnce(&str) -> String) -> Step {
        let one_line = |text: String| text.split_whitespace().collect::<Vec<_>>().join(" ");
        Step { op, explained: self.explained.map(|text| (one_line(describe(text)), 0.into())) }
    }

    fn filter(&self, condition: Expr) -> Step {
        let span = condition.span.clone();
        self.step(Op::Filter(condition), |text| format!("filter {}", &text[span]))
    }

    fn declare(&mut self, name: &Name, types: Types) -> Result<Variable> {
        let variable = self.frame.new_variable(types);
        match self.frame.variables.insert(name.text.clone(), variable) {
            None => Ok(variable),
            Some(_) => Err(already_bound(name)),
        }
    }

    fn tracked(&mut self, bind: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Tracked> {
        let first_read = self.frame.reads.len();
        let width = self.frame.width;
        let random_calls = self.random_calls;
        let expr = bind(self)?;
        let reads = self.frame.reads[first_read..].iter().copied().filter(|&slot| slot < width).collect();
        Ok(Tracked { expr, reads, is_random: self.random_calls > random_calls })
    }

    /// Reads the graph as it is before the query runs.
    fn with_context<T>(&self, read: impl FnOnce(&Context<'_>) -> Result<T>) -> Result<T> {
        let check = || self.scope.job.check();
        let graph = Graph::new(self.scope.view, self.cache, &self.frame.names);
        read(&Context::new(graph, &check, self.scope.settings.run.memory_limit_mb))
    }

    fn subquery(&mut self, kind: SubqueryKind, query: &Query, span: &Range<usize>) -> Result<Expr> {
        let inner = QueryState { outer: self.frame.variables.clone(), ..QueryState::default() };
        let around = std::mem::replace(&mut self.query, inner);
        let loops = std::mem::take(&mut self.frame.loops);
        let (body, columns) = self.body(query)?;
        self.frame.loops = loops;
        self.query = around;
        let types = match kind {
            SubqueryKind::Exists => Types::BOOL,
            SubqueryKind::Count => Types::INT,
            SubqueryKind::Collect if columns.len() == 1 => Types::LIST,
            SubqueryKind::Collect => return Err(Error::invalid("COLLECT { … } must RETURN one column")),
        };
        self.subqueries.push((kind, body));
        Ok(Expr::new(Kind::Subquery(self.subqueries.len() - 1), types, span))
    }

    /// `shortestPath(…)` as a value is the first path that it matches, and `allShortestPaths(…)` a list of them.
    fn shortest_paths(&mut self, pattern: &ast::Pattern, span: &Range<usize>) -> Result<Expr> {
        // No query can spell this name.
        let name = Name { text: format!("`{}", span.start), span: span.clone() };
        let value = ast::Expr::new(ExprKind::Variable(name.text.clone()), span.clone());
        let query = Query::of_pattern(
            ast::Pattern { variable: Some(name), ..pattern.clone() },
            None,
            Some(value),
            span,
        );
        let paths = self.subquery(SubqueryKind::Collect, &query, span)?;
        if pattern.shortest == Some(ast::Shortest::All) {
            return Ok(paths);
        }
        let first = Expr::new(Kind::Constant(0.into()), Types::INT, span);
        Ok(Expr::new(Kind::Subscript(paths, first), Types::PATH, span))
    }
}

fn already_bound(name: &Name) -> Error {
    Error::invalid(format!("the variable {} is already bound", name.text))
        .with_help("choose another name")
        .at(name.span.clone())
}

impl Environment for Planner<'_> {
    fn frame(&mut self) -> &mut Frame {
        &mut self.frame
    }

    fn parameter(&self, name: &str) -> Result<Value> {
        (self.parameters)(name)
    }

    fn bind_own(&mut self, written: &ast::Expr) -> Result<Option<Expr>> {
        let span = &written.span;
        match &*written.kind {
            ExprKind::Subquery(kind, query) => return self.subquery(*kind, query, span).map(Some),
            ExprKind::Pattern(pattern) if pattern.shortest.is_some() => {
                return self.shortest_paths(pattern, span).map(Some);
            }
            ExprKind::Pattern(_) => {
                return Err(Error::invalid("a pattern can stand only as a condition")
                    .with_help("COUNT { pattern } counts its matches, and [pattern | value] lists them"));
            }
            ExprKind::Call { name, .. } if name.text.to_ascii_lowercase().starts_with("rand") => {
                self.random_calls += 1
            }
            _ => {}
        }
        self.part_of_projection(written)
    }

    fn condition(&mut self, written: &ast::Expr) -> Result<Expr> {
        let ExprKind::Pattern(pattern) = &*written.kind else {
            return self.bind(written)?.expect(Types::BOOL, "a condition");
        };
        let of_nodes = pattern.nodes.iter().map(|node| &node.variable);
        for name in of_nodes.chain(pattern.edges.iter().map(|edge| &edge.variable)).flatten() {
            let help = "a pattern in a condition makes no variable; write EXISTS { pattern }";
            self.frame.variable(&name.text, &name.span).map_err(|error| error.with_help(help))?;
        }
        let query = Query::of_pattern(pattern.clone(), None, None, &written.span);
        self.subquery(SubqueryKind::Exists, &query, &written.span)
    }
}
