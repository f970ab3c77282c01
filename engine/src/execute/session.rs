//! One caller's link to a store: whether it is inside `BEGIN`, and so which state its statements see.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use clewdb_storage::{Store, Transaction, View};

use crate::extract::Runtime;
use crate::job::Job;
use crate::scope::Scope;
use crate::settings::{Embeddings, Settings};
use crate::{Code, Error, Result};

pub(crate) struct Session {
    pub(super) store: Arc<Store>,
    /// The settings where the database stores none.
    defaults: Arc<Settings>,
    /// The settings that were last read, which saves quick statements a lookup.
    remembered: Arc<Mutex<Option<Remembered>>>,
    transaction: Mutex<State>,
}

struct Remembered {
    /// The commit that they were read from and, for a scope, that of its root.
    view: Weak<View>,
    root: Weak<View>,
    settings: Arc<Settings>,
}

#[derive(Default)]
enum State {
    #[default]
    Outside,
    Open(Box<Transaction>),
    /// A write failed halfway, which rolled everything back. The writes that follow must not commit one by one.
    Aborted,
}

fn aborted() -> Error {
    Error::new(Code::Transaction, "an earlier statement failed halfway, and its transaction was rolled back")
        .with_help("end it with ROLLBACK, and then start again")
}

/// Commits, unless the statement is stopped first.
fn commit(mut transaction: Transaction, job: &Job) -> Result<()> {
    // Indexing is the slow part of a large commit.
    job.stoppable(|go_on| transaction.settle(go_on))?;
    Ok(transaction.commit()?)
}

/// A clone shares the store, but not the transaction.
impl Clone for Session {
    fn clone(&self) -> Self {
        Self { remembered: self.remembered.clone(), ..self.of(self.store.clone()) }
    }
}

impl Session {
    pub fn new(store: impl Into<Arc<Store>>, defaults: Settings) -> Self {
        Self {
            store: store.into(),
            defaults: defaults.into(),
            remembered: Arc::default(),
            transaction: Mutex::default(),
        }
    }

    /// A session on another store, with the same defaults.
    pub fn of(&self, store: impl Into<Arc<Store>>) -> Self {
        let defaults = self.defaults.clone();
        Self { store: store.into(), defaults, remembered: Arc::default(), transaction: Mutex::default() }
    }

    /// The database as a whole, whether this session is on it or on one of its scopes.
    pub fn root(&self) -> &Arc<Store> {
        self.store.root().unwrap_or(&self.store)
    }

    /// The latest commit of the root, if this is a scope.
    pub(super) fn root_view(&self) -> Result<Option<Arc<View>>> {
        Ok(self.store.root().map(|root| root.view()).transpose()?)
    }

    fn read_settings(&self, view: &View) -> Result<Settings> {
        Settings::clone(&self.defaults).with_stored(self.root_view()?.as_deref(), view)
    }

    /// A session outside any transaction, whose commits store nothing.
    pub fn dry_run(&self) -> Self {
        self.of(self.store.dry_run())
    }

    /// A panic in the middle of a statement aborts its transaction.
    fn transaction(&self) -> MutexGuard<'_, State> {
        self.transaction.lock().unwrap_or_else(|poisoned| {
            self.transaction.clear_poison();
            let mut state = poisoned.into_inner();
            if matches!(*state, State::Open(_)) {
                *state = State::Aborted;
            }
            state
        })
    }

    pub fn in_transaction(&self) -> bool {
        !matches!(*self.transaction(), State::Outside)
    }

    fn start(&self) -> Result<Transaction> {
        let mut transaction = self.store.begin()?;
        transaction.set_sync(self.read_settings(transaction.view())?.run.sync);
        Ok(transaction)
    }

    pub fn begin(&self) -> Result<()> {
        let mut state = self.transaction();
        match *state {
            State::Outside => *state = State::Open(self.start()?.into()),
            State::Aborted => return Err(aborted()),
            State::Open(_) => {
                return Err(Error::new(Code::Transaction, "a transaction is already open")
                    .with_help("COMMIT or ROLLBACK first"));
            }
        }
        Ok(())
    }

    /// Leaves the transaction, and gives it unless it was aborted.
    fn end(&self) -> Result<Option<Transaction>> {
        match std::mem::take(&mut *self.transaction()) {
            State::Open(transaction) => Ok(Some(*transaction)),
            State::Aborted => Ok(None),
            State::Outside => {
                Err(Error::new(Code::Transaction, "no transaction is open").with_help("BEGIN starts one"))
            }
        }
    }

    pub fn commit(&self, job: &Job) -> Result<()> {
        match self.end()? {
            Some(transaction) => commit(transaction, job),
            None => Err(aborted().with_help("nothing was committed")),
        }
    }

    pub fn rollback(&self) -> Result<()> {
        self.end().map(drop)
    }

    fn scoped<T>(
        &self,
        view: &View,
        runtime: Runtime<'_>,
        run: impl FnOnce(Scope<'_>) -> Result<T>,
    ) -> Result<T> {
        let settings = self.read_settings(view)?;
        runtime.job.limit_time(settings.run.time_limit);
        run(runtime.scope(view, &settings))
    }

    fn settings(&self, view: &Arc<View>) -> Result<Arc<Settings>> {
        let root = self.root_view()?.as_ref().map(Arc::downgrade).unwrap_or_default();
        let mut remembered = self.remembered.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = &*remembered
            && known.view.as_ptr() == Arc::as_ptr(view)
            && known.root.ptr_eq(&root)
        {
            return Ok(known.settings.clone());
        }
        let settings = Arc::new(self.read_settings(view)?);
        *remembered = Some(Remembered { view: Arc::downgrade(view), root, settings: settings.clone() });
        Ok(settings)
    }

    /// Runs `read` on the open transaction, or else on the latest commit.
    pub fn read<T>(&self, runtime: Runtime<'_>, read: impl FnOnce(Scope<'_>) -> Result<T>) -> Result<T> {
        match &mut *self.transaction() {
            State::Open(transaction) => {
                runtime.job.stoppable(|go_on| transaction.settle(go_on))?;
                return self.scoped(transaction.view(), runtime, read);
            }
            State::Aborted => return Err(aborted()),
            State::Outside => {}
        }
        let view = self.store.view()?;
        let settings = self.settings(&view)?;
        runtime.job.limit_time(settings.run.time_limit);
        read(runtime.scope(&view, &settings))
    }

    /// Applies what `plan` makes, in the open transaction or else as one commit. A failed plan changes nothing, and
    /// a failed `apply` aborts the whole transaction.
    pub fn write<P, T>(
        &self,
        runtime: Runtime<'_>,
        plan: impl FnOnce(Scope<'_>) -> Result<P>,
        apply: impl FnOnce(&mut Transaction, P) -> Result<T>,
    ) -> Result<T> {
        let mut state = self.transaction();
        let transaction = match &mut *state {
            State::Open(transaction) => transaction,
            State::Aborted => return Err(aborted()),
            State::Outside => {
                drop(state);
                let mut transaction = self.start()?;
                let planned = self.scoped(transaction.view(), runtime, plan)?;
                let done = apply(&mut transaction, planned)?;
                commit(transaction, runtime.job)?;
                return Ok(done);
            }
        };
        let planned = self.scoped(transaction.view(), runtime, plan)?;
        runtime.job.check()?;
        apply(transaction, planned).map_err(|error| {
            *state = State::Aborted;
            error.with_help("the whole transaction was rolled back; end it with ROLLBACK")
        })
    }

    /// The settings of the open transaction, or else of the latest commit.
    pub fn current_settings(&self) -> Result<Settings> {
        if let State::Open(transaction) = &*self.transaction() {
            return self.read_settings(transaction.view());
        }
        match self.store.view() {
            Err(clewdb_storage::Error::Missing(_)) => Ok(Settings::clone(&self.defaults)),
            view => Ok(Settings::clone(&*self.settings(&view?)?)),
        }
    }

    /// For a `statement` that makes its own commits, and so cannot run inside `BEGIN`: the store and its settings.
    pub fn outside_transaction(&self, statement: &str) -> Result<(&Store, Settings)> {
        if self.in_transaction() {
            let error = Error::new(Code::Transaction, format!("{statement} cannot run inside a transaction"));
            return Err(error.with_help("COMMIT or ROLLBACK first"));
        }
        let mut settings = self.current_settings()?;
        if self.store.is_dry_run() {
            // No model is paid for vectors that would not be kept.
            settings.embedding.embeddings = Embeddings::Off;
        }
        Ok((&self.store, settings))
    }
}
