//! Opening a database, and running statements on it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use clewdb_storage::Store;

use crate::Role;
use crate::execute::{Execution, Session};
use crate::job::{Job, OnProgress};
use crate::models::{Endpoints, ModelAccess, Models};
use crate::plan::Binder;
use crate::settings::{Answerer, Embeddings, ExtractorKind, Settings};
use crate::{Cancel, ChatModel, Embedder, Error, Extractor, Output, Progress, Result, Value};

/// How to open a database, where [`Database::open`] will not do.
#[derive(Clone, Debug, Default)]
pub struct Options {
    read_only: bool,
    endpoints: Endpoints,
    embedder: Option<Arc<dyn Embedder>>,
    chat_model: Option<Arc<dyn ChatModel>>,
    extractor: Option<Arc<dyn Extractor>>,
}

impl Options {
    /// The options of [`Database::open`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Refuses every write. The database must exist.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.read_only = read_only;
        self
    }

    /// The chat model, in place of `CLEW_LLM_MODEL`. With an empty name nothing is sent anywhere.
    pub fn model(mut self, name: impl Into<String>) -> Self {
        self.endpoints.shared.model = Some(name.into());
        self
    }

    /// The address of its OpenAI-compatible server, in place of `CLEW_LLM_URL` and `OPENAI_BASE_URL`.
    pub fn model_url(mut self, url: impl Into<String>) -> Self {
        self.endpoints.shared.url = Some(url.into());
        self
    }

    /// That server's key, in place of `CLEW_LLM_API_KEY` and `OPENAI_API_KEY`. An empty one sends none.
    pub fn model_api_key(mut self, key: impl Into<String>) -> Self {
        self.endpoints.shared.key = Some(key.into());
        self
    }

    /// The embedding model, in place of `CLEW_EMBEDDING_MODEL`.
    pub fn embedding_model(self, name: impl Into<String>) -> Self {
        self.role_model(Role::Embeddings, name)
    }

    /// The model for one role, where it differs from the others'.
    pub fn role_model(mut self, role: Role, name: impl Into<String>) -> Self {
        self.endpoints.by_role[role as usize].model = Some(name.into());
        self
    }

    /// The address of that role's server. It is sent no key that was given for another server.
    pub fn role_url(mut self, role: Role, url: impl Into<String>) -> Self {
        self.endpoints.by_role[role as usize].url = Some(url.into());
        self
    }

    /// The key for that role's server.
    pub fn role_api_key(mut self, role: Role, key: impl Into<String>) -> Self {
        self.endpoints.by_role[role as usize].key = Some(key.into());
        self
    }

    /// An embedding model of the program's own. It serves `embeddings = api`, which becomes the default.
    pub fn embedder(mut self, embedder: impl Embedder + 'static) -> Self {
        self.embedder = Some(Arc::new(embedder));
        self
    }

    /// A language model of the program's own, in place of a server's.
    pub fn chat_model(mut self, model: impl ChatModel + 'static) -> Self {
        self.chat_model = Some(Arc::new(model));
        self
    }

    /// An extractor of the program's own. It serves `extractor = custom`, which becomes the default.
    pub fn extractor(mut self, extractor: impl Extractor + 'static) -> Self {
        self.extractor = Some(Arc::new(extractor));
        self
    }

    /// Opens the database in the folder `path`.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Database> {
        Ok(self.handle_on(Store::open(path.as_ref(), self.read_only)?.into()))
    }

    fn handle_on(&self, store: Arc<Store>) -> Database {
        let mut models = Models::new(&self.endpoints, self.chat_model.clone(), store.clone());
        let mut defaults = Settings::default();
        if self.extractor.is_some() {
            defaults.extraction.extractor = ExtractorKind::Custom;
        }
        if let Some(embedder) = &self.embedder {
            models.embedder = Some(embedder.clone());
            defaults.embedding.embeddings = Embeddings::Api;
        }
        if models.chat(Role::Answers).is_some() {
            defaults.answer.answerer = Answerer::Llm;
        }
        let session = Session::new(store, defaults);
        Database {
            session,
            models: models.into(),
            options: Arc::new(self.clone()),
            scope: Arc::default(),
            cancel: None,
            on_progress: None,
            is_restricted: false,
        }
    }
}

/// A handle on one database. It is cheap to clone, and any number of threads can read through it at once.
///
/// `BEGIN` opens a transaction on the handle that runs it, as on a connection to SQLite: threads that share the
/// handle share the transaction, and a clone starts outside it.
#[derive(Clone)]
pub struct Database {
    session: Session,
    models: Arc<Models>,
    options: Arc<Options>,
    /// Empty for the database as a whole.
    scope: Arc<BTreeMap<String, String>>,
    cancel: Option<Cancel>,
    on_progress: Option<OnProgress>,
    is_restricted: bool,
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Database").finish_non_exhaustive()
    }
}

impl Database {
    /// Opens the database in the folder `path`. If there is none, the first write creates it, and until then
    /// reading is an error.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Options::new().open(path)
    }

    /// Lets `cancel` stop this handle's statements.
    pub fn with_cancel(self, cancel: Cancel) -> Self {
        Self { cancel: Some(cancel), ..self }
    }

    /// Tells `on_progress` how this handle's long statements are going. It may be called from any thread.
    pub fn with_progress(self, on_progress: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        Self { on_progress: Some(Arc::new(on_progress)), ..self }
    }

    /// Opens a scope, such as one user's: a graph of its own, which sees nothing of this database but its settings, and
    /// which no other handle sees. It is empty until it is written to. A further call adds a key, and gives another scope.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let db = clewdb::Database::open(folder.path())?;
    /// let ann = db.scope("user", "ann")?;
    /// ann.extract_text("home", "Ann lives in Skerrow.").run()?;
    /// assert!(ann.node("home")?.is_some());
    /// assert!(db.node("home")?.is_none() && db.scope("user", "bo")?.node("home")?.is_none());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn scope(&self, key: &str, value: &str) -> Result<Self> {
        if key.is_empty() || value.is_empty() {
            return Err(Error::invalid(format!(
                "a scope needs a key and a value, and has {key:?} and {value:?}"
            ))
            .with_help("give both, as in user=ann"));
        }
        let mut pairs = BTreeMap::clone(&self.scope);
        if pairs.insert(key.to_owned(), value.to_owned()).is_some() {
            return Err(Error::invalid(format!("the scope has a value for {key:?} already"))
                .with_help("open each scope from the database as a whole"));
        }
        let Self { session, models, .. } = self.options.handle_on(self.session.root().scope(&pairs)?.into());
        Ok(Self { session, models, scope: pairs.into(), ..self.clone() })
    }

    /// A handle for statements that others have written, as a server gets them. It refuses with
    /// [`Code::Forbidden`](crate::Code::Forbidden) whatever names a file, chooses a model or lifts a limit.
    pub fn restricted(self) -> Self {
        Self { is_restricted: true, ..self }
    }

    /// Runs statements up to the first error, and gives the last one's output with the warnings of all.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let db = clewdb::Database::open(folder.path())?;
    /// db.query(r#"PUT NODE "d1" TYPE drug {name: $name}"#, &[("name", "Salbutamol".into())])?;
    /// let found = db.query("SEARCH $text | RETURN id", &[("text", "salbutamol".into())])?;
    /// assert_eq!(found.rows().next().unwrap()["id"].as_str(), Some("d1"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn query(&self, text: &str, params: &[(&str, Value)]) -> Result<Output> {
        self.script(text, params).try_fold(Output::default(), |earlier, output| {
            let mut output = output?;
            output.warnings.splice(..0, earlier.warnings);
            Ok(output)
        })
    }

    /// Runs statements one at a time, each as the iterator reaches it. It ends after an error.
    pub fn script<'a>(&'a self, text: &'a str, params: &'a [(&'a str, Value)]) -> Script<'a> {
        Script { database: self, text, params, offset: 0 }
    }

    /// Tries each model that is named with a tiny request. A row has a `check`, its `status` (`ok`, `worked around`,
    /// `not set` or `failed`), a `detail` and a `remedy`. Nothing is downloaded or stored.
    pub fn doctor(&self) -> Result<Output> {
        Ok(self.execute(&[], |execution| execution.doctor())?.0)
    }

    /// Whether this handle is between `BEGIN` and `COMMIT` or `ROLLBACK`.
    pub fn in_transaction(&self) -> bool {
        self.session.in_transaction()
    }

    /// Runs `body` on a handle of its own inside a transaction, which is committed if `body` succeeds.
    ///
    /// ```
    /// use clewdb::{Database, Edge, Node};
    /// # let folder = tempfile::tempdir()?;
    /// # let db = Database::open(folder.path())?;
    /// db.transaction(|tx| {
    ///     tx.put_node(Node::new("d1").with_kind("drug"))?;
    ///     tx.put_node(Node::new("asthma"))?;
    ///     tx.put_edge(Edge::new("d1", "treats", "asthma"))
    /// })?;
    /// assert_eq!(db.neighbors(["asthma"]).run()?[0].id, "d1");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn transaction<T, E: From<Error>>(&self, body: impl FnOnce(&Self) -> Result<T, E>) -> Result<T, E> {
        self.session.outside_transaction("a transaction")?;
        let inside = self.clone();
        inside.session.begin()?;
        let done = body(&inside)?;
        inside.execute(&[], |execution| execution.run(&clewdb_query::Statement::Commit, ""))?;
        Ok(done)
    }

    /// Runs one statement or typed call, and gives its result and its warnings.
    pub(crate) fn execute<T>(
        &self,
        params: &[(&str, Value)],
        run: impl FnOnce(&Execution<'_>) -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        let job = Job::new(self.cancel.clone(), self.on_progress.clone());
        job.check()?;
        let done = run(&Execution {
            session: &self.session,
            job: &job,
            models: &ModelAccess::to(self.models.clone()),
            extractor: self.options.extractor.as_deref(),
            binder: Binder { params, is_restricted: self.is_restricted },
            is_dry_run: false,
        })?;
        Ok((done, job.into_warnings()))
    }
}

/// The outputs of a script's statements, from [`Database::script`].
#[derive(Debug)]
#[must_use = "statements run only as the iterator is advanced"]
pub struct Script<'a> {
    database: &'a Database,
    text: &'a str,
    params: &'a [(&'a str, Value)],
    offset: usize,
}

impl Script<'_> {
    fn run_next(&mut self) -> Result<Option<Output>> {
        let from = std::mem::replace(&mut self.offset, self.text.len());
        let Some(statement) = clewdb_query::parse_next(self.text, from)? else { return Ok(None) };
        let ran = self.database.execute(self.params, |execution| {
            let output = execution.run(&statement.value, self.text)?;
            let spent = execution.models.meter.spent();
            Ok(if spent.calls + spent.cached > 0 { output.with("usage", spent) } else { output })
        });
        let (mut output, warnings) = ran.map_err(|error| error.at(statement.span.clone()))?;
        output.warnings.extend(warnings);
        self.offset = statement.span.end;
        Ok(Some(output))
    }
}

impl Iterator for Script<'_> {
    type Item = Result<Output>;

    fn next(&mut self) -> Option<Self::Item> {
        self.run_next().transpose()
    }
}
