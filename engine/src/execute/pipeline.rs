//! Runs the reading part of a pipeline: its source, and then each step over all the rows.

use std::ops::Range;
use std::time::{Duration, Instant};

use clewdb_query::{self as ast, Clauses, Pipeline, Source, Step};
use clewdb_storage::NodeRef;

use super::bind::Binder;
use crate::operators::{self, Column, Rows, Scope, Selection};
use crate::{Error, Output, Result, explore};

/// How many rows SEARCH and EXPLORE give unless told.
const DEFAULT_LIMIT: usize = 10;

/// What `EXPLAIN` shows of one source or step.
struct Timing {
    span: Range<usize>,
    depth: usize,
    rows: usize,
    time: Duration,
}

pub(crate) struct Runner<'a> {
    scope: Scope<'a>,
    binder: Binder<'a>,
    /// Kept only for `EXPLAIN`.
    timings: Option<Vec<Timing>>,
    /// How many brackets are open.
    depth: usize,
}

impl<'a> Runner<'a> {
    pub fn new(scope: Scope<'a>, binder: Binder<'a>) -> Self {
        Self { scope, binder, timings: None, depth: 0 }
    }

    /// Runs `pipeline`, which `text` spells, and gives the rows and time of each step.
    pub fn explain(mut self, pipeline: &Pipeline, text: &str) -> Result<Output> {
        self.timings = Some(Vec::new());
        self.rows(pipeline)?;
        let row = |Timing { span, depth, rows, time }| {
            let step = "  ".repeat(depth) + &text[span].split_whitespace().collect::<Vec<_>>().join(" ");
            vec![step.into(), rows.into(), (time.as_micros() as f64 / 1000.0).into()]
        };
        Ok(Output::table(["step", "rows", "ms"], self.timings.into_iter().flatten().map(row).collect()))
    }

    /// The rows of `pipeline`. A last step that writes or exports is left to the caller.
    pub fn rows(&mut self, pipeline: &Pipeline) -> Result<Rows> {
        if let Source::Search { clauses, .. } | Source::Explore { clauses, .. } = &pipeline.source.value
            && clauses.limit.is_none()
            && (self.depth > 0 || pipeline.steps.iter().any(|step| !matches!(step.value, Step::Return(_))))
        {
            let source =
                if matches!(pipeline.source.value, Source::Search { .. }) { "SEARCH" } else { "EXPLORE" };
            self.scope.job.warn(format!(
                "{source} passes on only its best {DEFAULT_LIMIT} rows by default; give it a LIMIT, before the `|`, to choose how many"
            ));
        }
        let mut rows = self.timed(&pipeline.source.span, |this| this.source(&pipeline.source.value))?;
        for step in &pipeline.steps {
            rows = self.timed(&step.span, |this| this.step(&step.value, rows))?;
        }
        Ok(rows)
    }

    fn timed(&mut self, span: &Range<usize>, run: impl FnOnce(&mut Self) -> Result<Rows>) -> Result<Rows> {
        let started = self.timings.is_some().then(Instant::now);
        let rows = run(self).map_err(|error| error.at(span.clone()))?;
        if let (Some(timings), Some(started)) = (&mut self.timings, started) {
            timings.push(Timing {
                span: span.clone(),
                depth: self.depth,
                rows: rows.rows.len(),
                time: started.elapsed(),
            });
        }
        Ok(rows)
    }

    /// Runs `run` under the settings of a clause's `WITH`.
    fn with<T>(&self, clauses: &Clauses, run: impl FnOnce(Scope<'_>) -> Result<T>) -> Result<T> {
        if clauses.with.is_empty() {
            return run(self.scope);
        }
        run(Scope {
            settings: &self.binder.settings(self.scope.settings.clone(), &clauses.with)?,
            ..self.scope
        })
    }

    /// The selection of a source that ranks, and so has a default limit.
    fn ranked_selection(&self, clauses: &Clauses) -> Result<Selection> {
        let shape = Rows { terms: Some(Vec::new()), ..Rows::default() };
        let mut selection = self.binder.selection(self.scope.view, clauses, &shape)?;
        selection.page.limit.get_or_insert(DEFAULT_LIMIT);
        Ok(selection)
    }

    pub fn source(&mut self, source: &Source) -> Result<Rows> {
        let (binder, view) = (self.binder, self.scope.view);
        let cut = |mut rows: Rows, clauses: &Clauses| {
            binder.page(clauses.limit.as_ref(), clauses.offset.as_ref())?.cut(&mut rows.rows);
            Ok(rows)
        };
        match source {
            Source::Search { text, clauses } => self.with(clauses, |scope| {
                operators::search(scope, &binder.string(text)?, &self.ranked_selection(clauses)?)
            }),
            Source::Explore { question, clauses } => self.with(clauses, |scope| {
                explore::explore(scope, &binder.string(question)?, &self.ranked_selection(clauses)?)
            }),
            Source::Nodes { ids, clauses } => self.with(clauses, |scope| {
                let listed = binder.nodes(view, ids)?;
                operators::nodes(
                    scope,
                    listed.as_deref(),
                    &binder.selection(view, clauses, &Rows::default())?,
                )
            }),
            Source::Neighbors { of, clauses } => {
                self.neighbors(&binder.nodes(view, of)?.unwrap_or_default(), clauses)
            }
            Source::Edges { of, clauses } => self.with(clauses, |scope| {
                let (of, walk) = (binder.nodes(view, of)?, binder.walk(view, clauses, 1)?);
                operators::edges(
                    scope,
                    of.as_deref(),
                    walk.hop(),
                    &binder.selection(view, clauses, &Rows::of_edges([]))?,
                )
            }),
            Source::Path { from, to, clauses } => self.with(clauses, |scope| {
                let (from, to) = (binder.node(view, from)?, binder.node(view, to)?);
                let walk = binder.walk(view, clauses, usize::MAX)?;
                if *walk.hops.start() > 1 {
                    return Err(Error::invalid("PATH finds a shortest path, so its HOPS must start at 1"));
                }
                cut(operators::path(scope, from, to, &walk)?, clauses)
            }),
            Source::Set { first, rest, clauses } => {
                let (depth, timings) = (self.depth + 1, self.timings.take());
                let (rows, timings) = self.with(clauses, |scope| {
                    let mut inner = Runner { scope, binder, timings, depth };
                    let mut rows = inner.rows(first)?;
                    for (operation, right) in rest {
                        rows.combine(*operation, inner.rows(right)?)?;
                    }
                    Ok((rows, inner.timings))
                })?;
                self.timings = timings;
                cut(rows, clauses)
            }
        }
    }

    fn neighbors(&self, starts: &[NodeRef], clauses: &Clauses) -> Result<Rows> {
        let (binder, view) = (self.binder, self.scope.view);
        let rank_by = clauses.rank_by.as_ref().map(|text| binder.string(text)).transpose()?;
        let shape = Rows { linked: true, terms: rank_by.is_some().then(Vec::new), ..Rows::default() };
        let (walk, selection) = (binder.walk(view, clauses, 1)?, binder.selection(view, clauses, &shape)?);
        self.with(clauses, |scope| operators::neighbors(scope, starts, &walk, rank_by.as_deref(), &selection))
    }

    fn step(&self, step: &Step, mut rows: Rows) -> Result<Rows> {
        let Self { scope, binder, .. } = *self;
        match step {
            Step::Neighbors(clauses) => {
                let reached = self.neighbors(&rows.nodes_for("NEIGHBORS")?, clauses)?;
                return Ok(Rows { trace: rows.trace, ..reached });
            }
            Step::Where(condition) => rows.filter(scope, &binder.filter(condition, &rows)?)?,
            Step::RankBy(text) => rows.rank(scope, &binder.string(text)?)?,
            Step::OrderBy(keys) => {
                let key = |key: &ast::SortKey| Ok((binder.field(&key.field, &rows)?, key.descending));
                rows.order_by(scope, &keys.iter().map(key).collect::<Result<Vec<_>>>()?)?;
            }
            Step::Limit { limit, offset } => {
                binder.page(limit.as_ref(), offset.as_ref())?.cut(&mut rows.rows)
            }
            Step::Count { by } => {
                let by = by
                    .as_ref()
                    .map(|field| binder.field(field, &rows).map(|bound| (field.to_string(), bound)));
                return rows.count(scope, by.transpose()?);
            }
            Step::Return(columns) => rows.columns = Some(self.columns(columns, &rows)?),
            Step::Update(_) | Step::Delete | Step::Export { .. } => {}
        }
        Ok(rows)
    }

    fn columns(&self, written: &[ast::Column], rows: &Rows) -> Result<Vec<Column>> {
        let mut wanted = Vec::new();
        for column in written {
            match column {
                ast::Column::All => wanted.extend(rows.stored_columns(self.scope)?),
                ast::Column::Field { field, alias } => {
                    let name = alias.clone().unwrap_or_else(|| field.to_string());
                    wanted.push(Column { name, field: self.binder.field(field, rows)? });
                }
            }
        }
        // A row is an object, so a name can stand only once.
        let mut columns = Vec::<Column>::new();
        for Column { name, field } in wanted {
            match columns.iter().find(|earlier| earlier.name == name) {
                None => columns.push(Column { name, field }),
                Some(earlier) if earlier.field == field => {}
                Some(_) => {
                    return Err(Error::invalid(format!("two columns are named {name}"))
                        .with_help("rename one with AS"));
                }
            }
        }
        Ok(columns)
    }
}
