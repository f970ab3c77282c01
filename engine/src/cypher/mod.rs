//! Runs Cypher. `bind` makes a [`Plan`] of a query, `run` pushes rows through its steps, and `write` applies its
//! changes, a clause at a time. Rows come from the pipe and go back to it as [`Rows`].

mod bind;
mod plan;
mod rows;
mod run;
mod write;

use clewdb_query::cypher::Query;
use clewdb_storage::Transaction;

use self::bind::Planner;
use self::plan::Plan;
pub(crate) use self::rows::Shape;
use self::run::{Results, Table};
use self::write::Writer;
use crate::expr::{Cache, Context, Graph};
use crate::job::Job;
use crate::operators::Rows;
use crate::scope::Scope;
use crate::{Result, Value};

/// Gives the value of a `$name`.
pub(crate) type Parameters<'a> = &'a dyn Fn(&str) -> Result<Value>;

/// A query that is ready to run, with the rows that it starts from.
pub(crate) struct Prepared {
    plan: Plan,
    input: Table,
    memory_limit_mb: usize,
}

/// One line of `EXPLAIN`.
pub(crate) struct Explained {
    pub depth: usize,
    pub text: String,
    pub rows: usize,
}

impl Prepared {
    /// Plans `query`, which follows the pipe's `input` if there is one. `explained` is the statement's text, if the
    /// plan will be shown.
    pub fn new(
        scope: Scope<'_>,
        parameters: Parameters<'_>,
        query: &Query,
        input: Option<&Rows>,
        explained: Option<&str>,
    ) -> Result<Self> {
        let own_cache = Cache::default();
        let cache = scope.view.derived(Cache::default).unwrap_or(&own_cache);
        let mut planner = Planner::new(scope, cache, parameters, explained);
        let input = input.map(|rows| rows::input(rows, planner.start_from_pipe()));
        let plan = planner.plan(query)?;
        Ok(Self {
            plan,
            input: input.unwrap_or_else(Table::one_row),
            memory_limit_mb: scope.settings.run.memory_limit_mb,
        })
    }

    /// Runs a query that only reads.
    pub fn read(&self, scope: Scope<'_>, shape: Shape) -> Result<Rows> {
        let own_cache = Cache::default();
        let cache = scope.view.derived(Cache::default).unwrap_or(&own_cache);
        let check = || scope.job.check();
        let mut context =
            Context::new(Graph::new(scope.view, cache, &self.plan.names), &check, self.memory_limit_mb);
        context.subqueries = Some(&self.plan);
        let mut results = Results::new(&self.plan.body);
        let mut row = self.plan.blank_row();
        for side in &self.plan.body.sides {
            results.add(side, Some(&self.input), &context, &mut row)?;
        }
        rows::output(&context, &self.plan, results.values(), shape)
    }

    /// Runs a query that writes. Gives what it returns, and how many nodes and edges it touched.
    pub fn write(&self, transaction: &mut Transaction, job: &Job) -> Result<(Rows, [usize; 2])> {
        Writer::new(transaction, &self.plan, job, self.memory_limit_mb).run(&self.input)
    }

    /// The steps of the plan, with the rows that each has given.
    pub fn explained(&self) -> Vec<Explained> {
        self.plan.explained()
    }
}
