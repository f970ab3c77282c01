//! The typed writes. Each is one commit, unless it runs in a [transaction](Database::transaction). Each gives
//! its statement's [`Output`], with any warnings.

use clewdb_query::{Assignment, EdgeKey, Statement};

use super::Database;
use super::request::{Request, string, without_span};
use crate::operators::{Rows, lookup};
use crate::plan::write::Write;
use crate::scope::Scope;
use crate::{Edge, Node, Output, Properties, Result, Value};

impl Database {
    fn write(&self, plan: impl FnOnce(Scope<'_>) -> Result<Write>) -> Result<Output> {
        let (mut output, warnings) = self.execute(&[], |execution| execution.typed_write(plan))?;
        output.warnings.extend(warnings);
        Ok(output)
    }

    fn run(&self, statement: Statement) -> Result<Output> {
        Request::new(self).statement(|_| statement)
    }

    /// `PUT NODE`: creates a node, or replaces the one with its id. Its edges stay.
    pub fn put_node(&self, node: Node) -> Result<Output> {
        let write = Write::put_node(node)?;
        self.write(|_| Ok(write))
    }

    /// `PUT EDGE`: creates an edge, or replaces its properties. Both ends must exist. With the property `id`, it
    /// replaces only the edge with that id, and so can add a parallel edge.
    pub fn put_edge(&self, edge: Edge) -> Result<Output> {
        let Edge { source, kind, target, properties, .. } = edge;
        self.write(|Scope { view, .. }| {
            Write::put_edge(lookup::node(view, &source)?, kind, lookup::node(view, &target)?, properties)
        })
    }

    /// `UPDATE`: changes only these fields of a node. Null removes one.
    pub fn update_node(&self, id: &str, changes: &Properties) -> Result<Output> {
        self.write(|scope| {
            Write::update(scope, &Rows::of_nodes([lookup::node(scope.view, id)?]), changes, &[])
        })
    }

    /// `DELETE NODE`: deletes a node and its edges.
    pub fn delete_node(&self, id: &str) -> Result<Output> {
        self.run(Statement::DeleteNodes { ids: vec![string(id)] })
    }

    /// `DELETE EDGE`: deletes every edge of type `kind` from `source` to `target`.
    pub fn delete_edge(&self, source: &str, kind: &str, target: &str) -> Result<Output> {
        let [source, edge_type, target] = [source, kind, target].map(string);
        self.run(Statement::DeleteEdge(EdgeKey { source, edge_type, target }))
    }

    /// `SET`: stores a [setting](crate::Setting) in the database.
    pub fn set(&self, setting: &str, value: impl Into<Value>) -> Result<Output> {
        let mut request = Request::new(self);
        let assignment = Assignment { name: without_span(setting.to_owned()), value: request.value(value) };
        request.statement(|_| Statement::Set(vec![assignment]))
    }

    /// `RESET`: returns a setting to its default.
    pub fn reset(&self, setting: &str) -> Result<Output> {
        self.run(Statement::Reset(without_span(setting.to_owned())))
    }
}
