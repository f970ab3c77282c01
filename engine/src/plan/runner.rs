//! Runs the reading part of a pipeline: its source, and then each step over all the rows.

use std::ops::Range;
use std::time::{Duration, Instant};

use clewdb_query::cypher::Query;
use clewdb_query::{self as ast, Clauses, Pipeline, Source, Spanned, Step};
use clewdb_storage::NodeRef;

use super::algorithms::seeds;
use super::bind::Binder;
use crate::algorithms::cheapest_path;
use crate::cypher::{Explained, Prepared, Shape};
use crate::explore::Explorer;
use crate::operators::{self, Column, Field, Filter, Rows, Selection, Walk, warn_of_unknown};
use crate::scope::Scope;
use crate::settings::Ranking;
use crate::{Error, Output, Result, Value, explore};

/// How many rows EXPLORE gives by default, and SEARCH unless a step follows.
const DEFAULT_LIMIT: usize = 10;

/// What `EXPLAIN` shows of one source or step.
struct Timing {
    span: Range<usize>,
    depth: usize,
    rows: usize,
    time: Duration,
    /// The steps of its plan, if it is Cypher.
    plan: Vec<Explained>,
}

pub(crate) struct Runner<'a> {
    scope: Scope<'a>,
    binder: Binder<'a>,
    explorer: Explorer,
    /// Kept only for `EXPLAIN`.
    timings: Option<Vec<Timing>>,
    explained_text: Option<&'a str>,
    latest_plan: Vec<Explained>,
    /// How many brackets are open.
    depth: usize,
    /// Whether the statement changes the rows that it finds.
    writes: bool,
    /// Whether it reads the field `reached`.
    counts_reached: bool,
}

impl<'a> Runner<'a> {
    pub fn new(scope: Scope<'a>, binder: Binder<'a>, explorer: Explorer) -> Self {
        Self {
            scope,
            binder,
            explorer,
            timings: None,
            explained_text: None,
            latest_plan: Vec::new(),
            depth: 0,
            writes: false,
            counts_reached: false,
        }
    }

    /// Runs `pipeline`, which `text` spells, and gives the rows and time of each step.
    pub fn explain(mut self, pipeline: &Pipeline, text: &'a str) -> Result<Output> {
        self.timings = Some(Vec::new());
        self.explained_text = Some(text);
        self.rows(pipeline)?;
        let mut lines = Vec::new();
        for Timing { span, depth, rows, time, plan } in self.timings.into_iter().flatten() {
            let step = "  ".repeat(depth) + &text[span].split_whitespace().collect::<Vec<_>>().join(" ");
            lines.push(vec![step.into(), rows.into(), (time.as_micros() as f64 / 1000.0).into()]);
            for part in plan {
                lines.push(vec![
                    ("  ".repeat(depth + 1 + part.depth) + &part.text).into(),
                    part.rows.into(),
                    Value::Null,
                ]);
            }
        }
        Ok(Output::table(["step", "rows", "ms"], lines))
    }

    /// Runs all of `pipeline` that comes before `query`, which ends it and writes, and plans that.
    pub fn prepare_write(&mut self, pipeline: &Pipeline, query: &Query) -> Result<Prepared> {
        let input = if pipeline.steps.is_empty() { None } else { Some(self.rows(pipeline)?) };
        self.prepare(query, input.as_ref())
    }

    fn prepare(&self, query: &Query, input: Option<&Rows>) -> Result<Prepared> {
        Prepared::new(self.scope, &|name| self.binder.parameter(name), query, input, self.explained_text)
    }

    fn cypher(&mut self, query: &Query, input: Option<&Rows>, is_followed: bool) -> Result<Rows> {
        let prepared = self.prepare(query, input)?;
        let rows = prepared
            .read(self.scope, if is_followed || self.depth > 0 { Shape::ForSteps } else { Shape::Table })?;
        if self.explained_text.is_some() {
            self.latest_plan = prepared.explained();
        }
        Ok(rows)
    }

    /// The rows of `pipeline`. A last step that writes or exports is left to the caller.
    pub fn rows(&mut self, pipeline: &Pipeline) -> Result<Rows> {
        let last = pipeline.steps.last().map(|step| &step.value);
        self.writes |= matches!(last, Some(Step::Update(_) | Step::Delete | Step::Forget { .. }));
        self.writes |= pipeline.writing_query().is_some();
        self.counts_reached |= pipeline.reads_field("reached");
        let rows = self.timed(&pipeline.source.span, |this| {
            if let Source::Cypher { query, .. } = &pipeline.source.value {
                return this.cypher(query, None, !pipeline.steps.is_empty());
            } else if let Some(rows) = this.first_by_index(pipeline)? {
                return Ok(rows);
            }
            let limit = this.default_limit(pipeline)?;
            this.limited_source(&pipeline.source.value, limit)
        })?;
        self.steps(rows, &pipeline.steps)
    }

    /// Takes `rows` through `steps`.
    pub fn steps(&mut self, mut rows: Rows, steps: &[Spanned<Step>]) -> Result<Rows> {
        for (at, step) in steps.iter().enumerate() {
            rows = self.timed(&step.span, |this| match &step.value {
                Step::Cypher(query) if query.only_reads() => {
                    this.cypher(query, Some(&rows), at + 1 < steps.len())
                }
                step => this.step(step, rows),
            })?;
        }
        Ok(rows)
    }

    /// For `NODES TYPE t | ORDER BY x | LIMIT n` with an index on `x`, only the nodes that may be among those `n`.
    fn first_by_index(&self, pipeline: &Pipeline) -> Result<Option<Rows>> {
        let view = self.scope.view;
        let (Source::Nodes { ids, clauses }, [first, second, ..]) =
            (&pipeline.source.value, &pipeline.steps[..])
        else {
            return Ok(None);
        };
        let (Step::OrderBy(keys), Step::Limit { limit, offset }) = (&first.value, &second.value) else {
            return Ok(None);
        };
        if !ids.is_empty() || *clauses != (Clauses { types: clauses.types.clone(), ..Clauses::default() }) {
            return Ok(None);
        }
        let shape = Rows::default();
        let Some(&[label]) = self.binder.selection(view, clauses, &shape)?.labels().as_deref() else {
            return Ok(None);
        };
        let wanted = self.binder.page(limit.as_ref(), offset.as_ref())?.end();
        let field = self.binder.field(&keys[0].field, &shape)?;
        let Some(nodes) =
            operators::indexed::first_by(self.scope, label, &field, keys[0].descending, wanted)?
        else {
            return Ok(None);
        };
        Ok(Some(Rows { total: Some(view.label_count(label)? as usize), ..Rows::of_nodes(nodes) }))
    }

    /// How many rows a SEARCH or EXPLORE without a `LIMIT` of its own passes on; none for all.
    fn default_limit(&self, pipeline: &Pipeline) -> Result<Option<usize>> {
        let (Source::Search { clauses, .. }
        | Source::Explore { clauses, .. }
        | Source::Nearest { clauses, .. }) = &pipeline.source.value
        else {
            return Ok(None);
        };
        let mut steps = pipeline.steps.iter().map(|step| &step.value);
        let next = steps.clone().find(|step| !matches!(step, Step::Return(_)));
        if clauses.limit.is_some() || next.is_none() && self.depth == 0 {
            return Ok(Some(DEFAULT_LIMIT));
        }
        if let Some(Step::Limit { limit: Some(limit), offset }) = next {
            return Ok(Some(self.binder.page(Some(limit), offset.as_ref())?.end()));
        }
        if matches!(pipeline.source.value, Source::Explore { .. }) {
            if self.writes {
                return Err(needs_limit("EXPLORE chooses only the best nodes"));
            }
            self.scope.job.warn(format!(
                "EXPLORE passes on only its best {DEFAULT_LIMIT} rows by default; give it a LIMIT, before the `|`, to choose how many"
            ));
            return Ok(Some(DEFAULT_LIMIT));
        }
        if self.writes && !steps.any(|step| matches!(step, Step::Limit { limit: Some(_), .. })) {
            if matches!(pipeline.source.value, Source::Nearest { .. }) {
                return Err(needs_limit("NEAREST ranks every node that has a vector"));
            } else if self.with(clauses, |scope| Ok(scope.settings.search.ranking != Ranking::Lexical))? {
                return Err(needs_limit("every node matches a SEARCH by vectors"));
            }
        }
        Ok(None)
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
                plan: std::mem::take(&mut self.latest_plan),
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

    /// Runs an operator on the selection that `clauses` make among rows like `shape`.
    fn selecting(
        &self,
        clauses: &Clauses,
        shape: &Rows,
        default_limit: Option<usize>,
        run: impl FnOnce(Scope<'_>, &Selection) -> Result<Rows>,
    ) -> Result<Rows> {
        let mut selection = self.binder.selection(self.scope.view, clauses, shape)?;
        selection.page.limit = selection.page.limit.or(default_limit);
        let mut rows = self.with(clauses, |scope| run(scope, &selection))?;
        if let Some(filter) = selection.filter.filter(|_| clauses.condition.is_some()) {
            self.after_filter(&filter, &mut rows)?;
        }
        Ok(rows)
    }

    fn after_filter(&self, filter: &Filter, rows: &mut Rows) -> Result<()> {
        rows.is_filtered = true;
        rows.has_filtered_edges |= filter.sees_edges();
        filter.report_unknown(self.scope)
    }

    /// The rows of a source that no step follows.
    pub fn source(&mut self, source: &Source) -> Result<Rows> {
        self.counts_reached |= source.clauses().reads_field("reached");
        self.limited_source(source, Some(DEFAULT_LIMIT))
    }

    /// `default_limit` is for the sources that rank.
    fn limited_source(&mut self, source: &Source, default_limit: Option<usize>) -> Result<Rows> {
        let binder = self.binder;
        let view = self.scope.view;
        let cut = |mut rows: Rows, clauses: &Clauses| {
            binder.page(clauses.limit.as_ref(), clauses.offset.as_ref())?.cut(&mut rows.rows);
            Ok(rows)
        };
        let ranked = Rows { terms: Some(Vec::new()), ..Rows::default() };
        match source {
            Source::Search { text, is_phrase, clauses } => {
                let search = if *is_phrase { operators::search_phrase } else { operators::search };
                self.selecting(clauses, &ranked, default_limit, |scope, selection| {
                    search(scope, &binder.string(text)?, selection)
                })
            }
            Source::Explore { question, clauses } => {
                self.selecting(clauses, &ranked, default_limit, |scope, selection| {
                    explore::rows(scope, self.explorer, &binder.string(question)?, selection)
                })
            }
            Source::Nearest { near, by, clauses } => {
                self.selecting(clauses, &ranked, default_limit, |scope, selection| {
                    binder.nearest(scope, near, by.as_ref(), selection)
                })
            }
            Source::Algorithm { algorithm, clauses } => {
                self.selecting(clauses, &Rows::default(), None, |scope, selection| {
                    binder.algorithm(scope, algorithm, clauses, selection)
                })
            }
            Source::Nodes { ids, clauses } => {
                let listed = binder.nodes(view, ids)?;
                self.selecting(clauses, &Rows::default(), None, |scope, selection| {
                    operators::nodes(scope, listed.as_deref(), selection)
                })
            }
            Source::Neighbors { of, clauses } => {
                self.neighbors(&binder.nodes(view, of)?.unwrap_or_default(), clauses)
            }
            Source::Edges { of, clauses } => {
                let of = binder.nodes(view, of)?;
                let walk = binder.walk(view, clauses, 1)?;
                self.selecting(clauses, &Rows::of_edges([]), None, |scope, selection| {
                    operators::edges(scope, of.as_deref(), walk.hop(), selection)
                })
            }
            Source::Path { from, to, clauses } => self.with(clauses, |scope| {
                let from = binder.node(view, from)?;
                let to = binder.node(view, to)?;
                let links = binder.links(scope, clauses)?;
                if *links.walk.hops.start() > 1 {
                    return Err(Error::invalid("PATH finds a shortest path, so its HOPS must start at 1"));
                }
                if links.weight.is_none() && clauses.types.is_empty() {
                    return cut(operators::path(scope, from, to, &links.walk)?, clauses);
                }
                let between = binder.selection(view, clauses, &Rows::default())?;
                cut(cheapest_path(scope, [from, to], &between, &links)?, clauses)
            }),
            Source::Cypher { query, .. } => self.cypher(query, None, false),
            Source::Set { first, rest, clauses } => {
                let depth = self.depth + 1;
                let timings = self.timings.take();
                let (rows, timings) = self.with(clauses, |scope| {
                    let mut inner = Runner {
                        scope,
                        binder,
                        explorer: self.explorer,
                        timings,
                        explained_text: self.explained_text,
                        latest_plan: Vec::new(),
                        depth,
                        writes: self.writes,
                        counts_reached: self.counts_reached,
                    };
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
        let binder = self.binder;
        let view = self.scope.view;
        let rank_by = clauses.rank_by.as_ref().map(|text| binder.string(text)).transpose()?;
        let shape = Rows { linked: true, terms: rank_by.is_some().then(Vec::new), ..Rows::default() };
        let walk = Walk { counts_reached: self.counts_reached, ..binder.walk(view, clauses, 1)? };
        self.selecting(clauses, &shape, None, |scope, selection| {
            operators::neighbors(scope, starts, &walk, rank_by.as_deref(), selection)
        })
    }

    fn step(&self, step: &Step, mut rows: Rows) -> Result<Rows> {
        let Self { scope, binder, .. } = *self;
        match step {
            Step::Neighbors(clauses) => {
                let reached = self.neighbors(&rows.nodes_for("NEIGHBORS")?, clauses)?;
                return Ok(Rows {
                    trace: rows.trace,
                    is_filtered: rows.is_filtered || reached.is_filtered,
                    ..reached
                });
            }
            Step::PageRank(clauses) => {
                let seeds = seeds(&rows)?;
                return self.selecting(clauses, &Rows::default(), None, |scope, selection| {
                    binder.pagerank(scope, Some(&seeds), clauses, selection)
                });
            }
            Step::Where(condition) => {
                let filter = binder.filter(condition, &rows)?;
                rows.filter(scope, &filter)?;
                self.after_filter(&filter, &mut rows)?;
            }
            Step::RankBy(text) => rows.rank(scope, &binder.string(text)?)?,
            Step::OrderBy(keys) => {
                let key = |key: &ast::SortKey| Ok((binder.field(&key.field, &rows)?, key.descending));
                let keys = keys.iter().map(key).collect::<Result<Vec<_>>>()?;
                rows.order_by(scope, &keys)?;
                for (field, _) in keys.iter() {
                    warn_of_unknown(scope, field)?;
                }
            }
            Step::Limit { limit, offset } => {
                binder.page(limit.as_ref(), offset.as_ref())?.cut(&mut rows.rows)
            }
            Step::Count { by: None } => return rows.count(scope, None),
            Step::Count { by: Some(written) } => {
                let field = binder.field(written, &rows)?;
                let counts = rows.count(scope, Some((written.to_string(), field.clone())))?;
                warn_of_unknown(scope, &field)?;
                return Ok(counts);
            }
            Step::Return(columns) => {
                rows.columns = Some(self.columns(columns, &rows)?);
                rows.returns_all = columns.contains(&ast::Column::All);
            }
            Step::Cypher(_) | Step::Update(_) | Step::Delete | Step::Forget { .. } | Step::Export { .. } => {}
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
                    let field = match self.binder.field(field, rows)? {
                        // Whatever a node stores, ranked rows are asked for their own score.
                        Field::Ambiguous("score", _) => Field::Score,
                        field => field,
                    };
                    wanted.push(Column { name, field });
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

fn needs_limit(reason: &str) -> Error {
    Error::invalid(format!("{reason}, so a write needs to be told how many"))
        .with_help("give it a LIMIT, before the `|`")
}
