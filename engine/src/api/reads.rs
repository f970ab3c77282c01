//! The typed reads: a method on [`Database`] starts each, and `run` ends it.

use clewdb_query::{Arg, Near, Source};

use super::request::{Request, clauses, string, strings};
use super::{Database, Hits};
use crate::operators::lookup;
use crate::{Edge, Node, Result, Schema, Value};

impl Database {
    /// All that is stored for the node with this id, if there is one.
    pub fn node(&self, id: &str) -> Result<Option<Node>> {
        let read = |view: &clewdb_storage::View| view.find(id)?.map(|node| view.node(node)).transpose();
        Ok(self.execute(&[], |execution| execution.read(|scope| Ok(read(scope.view)?)))?.0)
    }

    /// `SCHEMA`: the node and edge types, with their counts.
    pub fn schema(&self) -> Result<Schema> {
        Ok(self.execute(&[], |execution| execution.read(|scope| Schema::of(scope.view)))?.0)
    }

    /// `SEARCH`: the nodes whose name or text best matches, ten by default.
    ///
    /// ```
    /// # use clewdb::{Database, Node};
    /// # let folder = tempfile::tempdir()?;
    /// # let db = Database::open(folder.path())?;
    /// db.put_node(Node::new("d1").with_kind("drug").with_text("A bronchodilator.").with_property("year", 1969))?;
    /// let hits = db.search("bronchodilators").types(["drug"]).filter("year < $y", &[("y", 1970.into())]).run()?;
    /// assert_eq!(hits[0].id, "d1");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn search(&self, text: impl Into<String>) -> Search<'_> {
        Search { request: Request::new(self), text: string(text) }
    }

    /// `NEAREST`: the nodes whose `property`, a list of numbers, is most like `vector`, ten by default.
    ///
    /// ```
    /// # use clewdb::{Database, Node};
    /// # let folder = tempfile::tempdir()?;
    /// # let db = Database::open(folder.path())?;
    /// db.put_node(Node::new("north").with_property("embedding", vec![0.1, 0.9]))?;
    /// db.put_node(Node::new("east").with_property("embedding", vec![0.8, 0.2]))?;
    /// assert_eq!(db.nearest("embedding", &[0.2_f32, 0.7]).limit(1).run()?[0].id, "north");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn nearest(&self, property: impl Into<String>, vector: &[impl Copy + Into<f64>]) -> Nearest<'_> {
        let mut request = Request::new(self);
        let vector = request.value(Vec::from_iter(vector.iter().map(|&part| Value::Float(part.into()))));
        Nearest { request, property: string(property), vector }
    }

    /// `NODES`: every node, or those that [`Nodes::ids`] names.
    pub fn nodes(&self) -> Nodes<'_> {
        Nodes { request: Request::new(self), ids: Vec::new() }
    }

    /// `NEIGHBORS`: the distinct nodes that an edge joins to any of these.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let db = clewdb::Database::open(folder.path())?;
    /// # db.query("PUT NODE 'd1'; PUT NODE 'asthma'; PUT NODE 'cough';
    /// #     PUT EDGE 'd1' treats 'asthma'; PUT EDGE 'd1' treats 'cough'", &[])?;
    /// let hits = db.neighbors(["d1"]).via(["treats"]).rank_by("coughing").limit(1).run()?;
    /// assert_eq!((hits[0].id.as_str(), hits.total()), ("cough", Some(2)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn neighbors(&self, ids: impl IntoIterator<Item = impl Into<String>>) -> Neighbors<'_> {
        Neighbors { request: Request::new(self), of: strings(ids) }
    }

    /// `EDGES`: every edge, or those of the nodes that [`Edges::of`] names.
    pub fn edges(&self) -> Edges<'_> {
        Edges { request: Request::new(self), of: Vec::new() }
    }

    /// `PATH`: the nodes of one shortest path, in order; none if there is no path.
    pub fn path(&self, from: impl Into<String>, to: impl Into<String>) -> ShortestPath<'_> {
        ShortestPath { request: Request::new(self), from: string(from), to: string(to) }
    }
}

/// A call of [`Database::search`].
#[derive(Debug)]
#[must_use = "call `run`"]
pub struct Search<'a> {
    request: Request<'a>,
    text: Arg,
}

impl Search<'_> {
    clauses!(types, filter, limit, offset, with);

    /// Searches.
    pub fn run(self) -> Result<Hits> {
        self.request.hits(|clauses| Source::Search { text: self.text, is_phrase: false, clauses })
    }
}

/// A call of [`Database::nearest`].
#[derive(Debug)]
#[must_use = "call `run`"]
pub struct Nearest<'a> {
    request: Request<'a>,
    property: Arg,
    vector: Arg,
}

impl Nearest<'_> {
    clauses!(types, filter, limit, offset);

    /// Compares the vectors.
    pub fn run(self) -> Result<Hits> {
        let near = Near::Vector(self.vector);
        self.request.hits(|clauses| Source::Nearest { near, by: Some(self.property), clauses })
    }
}

/// A call of [`Database::nodes`].
#[derive(Debug)]
#[must_use = "call `run`"]
pub struct Nodes<'a> {
    request: Request<'a>,
    ids: Vec<Arg>,
}

impl Nodes<'_> {
    clauses!(types, filter, limit, offset);

    /// Only these nodes, in this order.
    pub fn ids(self, ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { ids: strings(ids), ..self }
    }

    /// Lists the nodes.
    pub fn run(self) -> Result<Hits> {
        self.request.hits(|clauses| Source::Nodes { ids: self.ids, clauses })
    }
}

/// A call of [`Database::neighbors`].
#[derive(Debug)]
#[must_use = "call `run`"]
pub struct Neighbors<'a> {
    request: Request<'a>,
    of: Vec<Arg>,
}

impl Neighbors<'_> {
    clauses!(direction, via, hops, types, filter, limit, offset, with);

    /// Orders them as a search for `text` would. Those that do not match follow.
    pub fn rank_by(mut self, text: impl Into<String>) -> Self {
        self.request.clauses.rank_by = Some(string(text));
        self
    }

    /// Follows the edges.
    pub fn run(self) -> Result<Hits> {
        self.request.hits(|clauses| Source::Neighbors { of: self.of, clauses })
    }
}

/// A call of [`Database::edges`].
#[derive(Debug)]
#[must_use = "call `run`"]
pub struct Edges<'a> {
    request: Request<'a>,
    of: Vec<Arg>,
}

impl Edges<'_> {
    clauses!(direction, via, filter, limit, offset);

    /// Only the edges of these nodes.
    pub fn of(self, ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { of: strings(ids), ..self }
    }

    /// Lists the edges, with their properties.
    pub fn run(self) -> Result<Vec<Edge>> {
        let read = self.request.read(
            |clauses| Source::Edges { of: self.of, clauses },
            |scope, rows| rows.edges().into_iter().map(|edge| lookup::edge(scope.view, edge)).collect(),
        );
        Ok(read?.0)
    }
}

/// A call of [`Database::path`].
#[derive(Debug)]
#[must_use = "call `run`"]
pub struct ShortestPath<'a> {
    request: Request<'a>,
    from: Arg,
    to: Arg,
}

impl ShortestPath<'_> {
    clauses!(direction, via, hops);

    /// Finds the path.
    pub fn run(self) -> Result<Hits> {
        self.request.hits(|clauses| Source::Path { from: self.from, to: self.to, clauses })
    }
}
