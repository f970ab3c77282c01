//! The typed writes. Each is one commit, unless it runs in a [transaction](Database::transaction).

use clewdb_query::{EdgeKey, Statement};

use super::Database;
use super::request::{Request, string};
use crate::operators::write::Write;
use crate::operators::{Rows, Scope, lookup};
use crate::{Edge, Node, Properties, Result, Value};

impl Database {
    fn write(&self, plan: impl FnOnce(Scope<'_>) -> Result<Write>) -> Result<()> {
        self.execute(&[], |execution| execution.write(plan)).map(drop)
    }

    fn run(&self, statement: &Statement) -> Result<()> {
        self.execute(&[], |execution| execution.run(statement, "")).map(drop)
    }

    /// `PUT NODE`: creates a node, or replaces the one with its id. Its edges stay.
    pub fn put_node(&self, node: Node) -> Result<()> {
        let write = Write::put_node(node)?;
        self.write(|_| Ok(write))
    }

    /// `PUT EDGE`: creates an edge, or replaces its properties. Both ends must exist.
    pub fn put_edge(&self, edge: Edge) -> Result<()> {
        let Edge { source, kind, target, properties, .. } = edge;
        self.write(|Scope { view, .. }| {
            Write::put_edge(lookup::node(view, &source)?, kind, lookup::node(view, &target)?, properties)
        })
    }

    /// `UPDATE`: changes only these fields of a node. Null removes one.
    pub fn update_node(&self, id: &str, changes: &Properties) -> Result<()> {
        self.write(|scope| Write::update(scope, &Rows::of_nodes([lookup::node(scope.view, id)?]), changes))
    }

    /// `DELETE NODE`: deletes a node and its edges.
    pub fn delete_node(&self, id: &str) -> Result<()> {
        self.run(&Statement::DeleteNodes { ids: vec![string(id)] })
    }

    /// `DELETE EDGE`: deletes the edge of type `kind` from `source` to `target`.
    pub fn delete_edge(&self, source: &str, kind: &str, target: &str) -> Result<()> {
        let [source, edge_type, target] = [source, kind, target].map(string);
        self.run(&Statement::DeleteEdge(EdgeKey { source, edge_type, target }))
    }

    /// `SET`: stores a [setting](crate::Setting) in the database.
    pub fn set(&self, setting: &str, value: impl Into<Value>) -> Result<()> {
        let mut request = Request::new(self);
        request.with(setting, value.into());
        request.execute(|execution, clauses| execution.run(&Statement::Set(clauses.with), "")).map(drop)
    }

    /// `RESET`: returns a setting to its default.
    pub fn reset(&self, setting: &str) -> Result<()> {
        self.run(&Statement::Reset(super::request::unplaced(setting.to_owned())))
    }
}
