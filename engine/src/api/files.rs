//! The typed calls that read or write files. Each gives the [`Output`] that its statement gives.

use std::path::Path;

use clewdb_query::{Arg, Clauses, Show, Statement, Task};

use super::Database;
use super::request::{Request, clauses, string, strings};
use crate::{Output, Properties, Result};

pub(super) fn path(path: impl AsRef<Path>) -> Arg {
    string(path.as_ref().to_string_lossy())
}

impl Request<'_> {
    pub(super) fn statement(self, statement: impl FnOnce(Clauses) -> Statement) -> Result<Output> {
        let (mut output, warnings) =
            self.execute(|execution, clauses| execution.run(&statement(clauses), ""))?;
        output.warnings.extend(warnings);
        Ok(output)
    }
}

impl Database {
    /// `EXTRACT FROM`: builds the graph of the documents in these files and folders, or brings it up to date.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let db = clewdb::Database::open(folder.path().join("kb"))?;
    /// # let docs = folder.path().join("docs");
    /// # std::fs::create_dir(&docs)?;
    /// std::fs::write(docs.join("mill.md"), "# Tide Mill\nIt grinds rye.")?;
    /// db.extract([&docs]).source("wiki").with("chunk_size", 200).run()?;
    /// assert_eq!(db.node("wiki/mill.md")?.unwrap().name, "Tide Mill");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn extract(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Extract<'_> {
        Extract {
            request: Request::new(self),
            paths: paths.into_iter().map(path).collect(),
            source: None,
            map: None,
        }
    }

    /// `EXTRACT TEXT`: adds or replaces the document `id`. A property named `title` is its title.
    pub fn extract_text(&self, id: &str, text: &str, properties: Properties) -> Result<Output> {
        let mut request = Request::new(self);
        let map = Some(request.value(properties));
        request.statement(|clauses| Statement::ExtractText {
            text: string(text),
            id: string(id),
            map,
            with: clauses.with,
        })
    }

    /// `EXTRACT DOCUMENTS`: reads the kept text of every document again, where the stored settings have changed or
    /// a chunk has failed.
    pub fn extract_documents(&self) -> Result<Output> {
        Request::new(self)
            .statement(|clauses| Statement::ExtractDocuments { documents: Vec::new(), with: clauses.with })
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

    /// `SHOW DOCUMENTS`: a row for each document, with `id`, `title`, `source`, `chunks`, `bytes` and
    /// `failed_chunks`.
    pub fn documents(&self) -> Result<Output> {
        Request::new(self).statement(|_| Statement::Show(Show::Documents))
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

    /// `EVAL SEARCH`: scores SEARCH on a file of questions. The output has the field `metrics`.
    pub fn eval_search(&self, questions: impl AsRef<Path>) -> Eval<'_> {
        Eval {
            request: Request::new(self),
            task: Task::Search,
            on: path(questions),
            split: None,
            report: None,
        }
    }

    /// `EVAL EXPLORE`: scores EXPLORE on a file of questions. The output has the field `metrics`.
    pub fn eval_explore(&self, questions: impl AsRef<Path>) -> Eval<'_> {
        Eval { task: Task::Explore, ..self.eval_search(questions) }
    }

    /// `EVAL ASK`: scores the answers of ASK, and what it read for them. The output has the field `metrics`.
    pub fn eval_ask(&self, questions: impl AsRef<Path>) -> Eval<'_> {
        Eval { task: Task::Ask, ..self.eval_search(questions) }
    }
}

/// A call of [`Database::extract`].
#[derive(Debug)]
#[must_use = "call `run`"]
pub struct Extract<'a> {
    request: Request<'a>,
    paths: Vec<Arg>,
    source: Option<Arg>,
    map: Option<Arg>,
}

impl Extract<'_> {
    clauses!(with);

    /// Names the source. The name and a slash go before each id.
    pub fn source(self, name: impl Into<String>) -> Self {
        Self { source: Some(string(name)), ..self }
    }

    /// Gives every document and chunk these properties.
    pub fn properties(mut self, properties: Properties) -> Self {
        self.map = Some(self.request.value(properties));
        self
    }

    /// Extracts, and gives one row of counts.
    pub fn run(self) -> Result<Output> {
        let Self { request, paths, source, map } = self;
        request.statement(|clauses| Statement::Extract { paths, source, map, with: clauses.with })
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

/// A call of [`Database::eval_search`], [`Database::eval_explore`] or [`Database::eval_ask`]. Its limit counts questions.
#[derive(Debug)]
#[must_use = "call `run`"]
pub struct Eval<'a> {
    request: Request<'a>,
    task: Task,
    on: Arg,
    split: Option<Arg>,
    report: Option<Arg>,
}

impl Eval<'_> {
    clauses!(types, filter, limit, with);

    /// Only the questions whose ids this file lists.
    pub fn split(self, split: impl AsRef<Path>) -> Self {
        Self { split: Some(path(split)), ..self }
    }

    /// Also writes the results to this HTML file.
    pub fn report(self, report: impl AsRef<Path>) -> Self {
        Self { report: Some(path(report)), ..self }
    }

    /// Asks the questions, and gives a row for all of them and one for each type.
    pub fn run(self) -> Result<Output> {
        let Self { request, task, on, split, report } = self;
        request.statement(|clauses| Statement::Eval { task, on, split, report, clauses })
    }
}
