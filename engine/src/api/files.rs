//! The typed calls that read or write files. Each gives the [`Output`] that its statement gives.

use std::path::Path;

use clewdb_query::{Arg, Statement};

use super::Database;
use super::request::{Request, clauses, path, string, strings};
use crate::{Output, Result};

impl Database {
    /// Runs `work`, and gives with its outcome the replies and vectors that it has added, for
    /// [`Self::add_model_results`] on another copy of this database. With the setting `shares`, that spreads an
    /// `EXTRACT` over many machines.
    pub fn model_results_of<T>(&self, work: impl FnOnce() -> T) -> Result<(T, Vec<u8>)> {
        let (before, _) = self.execute(&[], |execution| execution.latest_view())?;
        let outcome = work();
        Ok((outcome, self.execute(&[], |execution| execution.model_results_since(&before))?.0))
    }

    /// Takes in what [`Self::model_results_of`] gave in the same release, so that no model is paid for it again.
    pub fn add_model_results(&self, results: &[u8]) -> Result<()> {
        self.execute(&[], |execution| execution.add_model_results(results)).map(drop)
    }

    /// `EXTRACT FROM`: builds the graph of the documents in a file or folder, or brings it up to date.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let db = clewdb::Database::open(folder.path().join("kb"))?;
    /// # let docs = folder.path().join("docs");
    /// # std::fs::create_dir(&docs)?;
    /// std::fs::write(docs.join("mill.md"), "# Tide Mill\nIt grinds rye.")?;
    /// db.extract(&docs).source("wiki").with("chunk_size", 200).run()?;
    /// assert_eq!(db.node("wiki/mill.md")?.unwrap().name, "Tide Mill");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn extract(&self, from: impl AsRef<Path>) -> Extract<'_> {
        Extract { request: Request::new(self), from: vec![path(from)], source: None, map: None }
    }

    /// `EXTRACT TEXT`: adds or replaces the document `id`. A property named `title` is its title.
    pub fn extract_text(&self, id: impl Into<String>, text: impl Into<String>) -> ExtractText<'_> {
        ExtractText { request: Request::new(self), id: string(id), text: string(text), map: None }
    }

    /// `FORGET`: removes documents, and all that only they supported.
    pub fn forget(&self, ids: impl IntoIterator<Item = impl Into<String>>) -> Result<Output> {
        Request::new(self)
            .statement(|clauses| Statement::Forget { documents: strings(ids), with: clauses.with })
    }

    /// `FORGET SOURCE`: removes the documents of the source with this name or path.
    pub fn forget_source(&self, source: &str) -> Result<Output> {
        Request::new(self)
            .statement(|clauses| Statement::ForgetSource { source: string(source), with: clauses.with })
    }

    /// `IMPORT`: loads the files that the builder names, as one commit.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let db = clewdb::Database::open(folder.path().join("kb"))?;
    /// # let (nodes, edges) = (folder.path().join("nodes.csv"), folder.path().join("edges.csv"));
    /// std::fs::write(&nodes, "code,name\nd1,Salbutamol\nasthma,Asthma\n")?;
    /// std::fs::write(&edges, "source,type,target\nd1,treats,asthma\n")?;
    /// db.import().nodes(&nodes).edges(&edges).with("id_column", "code").run()?;
    /// assert_eq!(db.neighbors(["asthma"]).run()?[0].name, "Salbutamol");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn import(&self) -> Import<'_> {
        Import { request: Request::new(self), graphs: Vec::new(), nodes: Vec::new(), edges: Vec::new() }
    }

    /// `EXPORT TO`: writes the whole graph, in the format that the file's extension names.
    pub fn export(&self, to: impl AsRef<Path>) -> Result<Output> {
        Request::new(self).statement(|clauses| Statement::Export { to: path(to), with: clauses.with })
    }
}

/// A call of [`Database::extract`].
#[derive(Debug)]
#[must_use = "call `run`"]
pub struct Extract<'a> {
    request: Request<'a>,
    from: Vec<Arg>,
    source: Option<Arg>,
    map: Option<Arg>,
}

impl Extract<'_> {
    clauses!(also, properties, with);

    /// Names the source. The name and a slash go before each id.
    pub fn source(self, name: impl Into<String>) -> Self {
        Self { source: Some(string(name)), ..self }
    }

    /// Extracts, and gives one row of counts.
    pub fn run(self) -> Result<Output> {
        let Self { request, from: paths, source, map } = self;
        request.statement(|clauses| Statement::Extract { paths, source, map, with: clauses.with })
    }
}

/// A call of [`Database::extract_text`].
#[derive(Debug)]
#[must_use = "call `run`"]
pub struct ExtractText<'a> {
    request: Request<'a>,
    id: Arg,
    text: Arg,
    map: Option<Arg>,
}

impl ExtractText<'_> {
    clauses!(properties, with);

    /// Extracts, and gives one row of counts.
    pub fn run(self) -> Result<Output> {
        let Self { request, id, text, map } = self;
        request.statement(|clauses| Statement::ExtractText { text, id, map, with: clauses.with })
    }
}

/// A call of [`Database::import`].
#[derive(Debug)]
#[must_use = "call `run`"]
pub struct Import<'a> {
    request: Request<'a>,
    graphs: Vec<Arg>,
    nodes: Vec<Arg>,
    edges: Vec<Arg>,
}

impl Import<'_> {
    clauses!(with);

    /// Adds a file or folder that holds a whole graph, or a file of triples.
    pub fn graph(mut self, from: impl AsRef<Path>) -> Self {
        self.graphs.push(path(from));
        self
    }

    /// Adds a file of nodes.
    pub fn nodes(mut self, from: impl AsRef<Path>) -> Self {
        self.nodes.push(path(from));
        self
    }

    /// Adds a file of edges.
    pub fn edges(mut self, from: impl AsRef<Path>) -> Self {
        self.edges.push(path(from));
        self
    }

    /// Imports, and gives one row of counts and the field `detected`.
    pub fn run(self) -> Result<Output> {
        let Self { request, graphs, nodes, edges } = self;
        request.statement(|clauses| Statement::Import { graphs, nodes, edges, with: clauses.with })
    }
}
