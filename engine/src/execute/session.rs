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
    defaults: Settings,
    /// The settings of the commit that was last read, which saves quick statements a lookup.
    remembered: Mutex<Option<(Weak<View>, Arc<Settings>)>>,
    transaction: Mutex<State>,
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
        Self::new(self.store.clone(), self.defaults.clone())
    }
}

impl Session {
    pub fn new(store: impl Into<Arc<Store>>, defaults: Settings) -> Self {
        Self { store: store.into(), defaults, remembered: Mutex::default(), transaction: Mutex::default() }
    }

    /// A session outside any transaction, whose commits store nothing.
    pub fn dry_run(&self) -> Self {
        Self::new(self.store.dry_run(), self.defaults.clone())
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
        transaction.set_sync(self.defaults.clone().with_stored(transaction.view())?.run.sync);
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
        let settings = self.defaults.clone().with_stored(view)?;
        runtime.job.limit_time(settings.run.time_limit);
        run(runtime.scope(view, &settings))
    }

    fn settings(&self, view: &Arc<View>) -> Result<Arc<Settings>> {
        let mut remembered = self.remembered.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, settings)) = remembered.as_ref().filter(|(of, _)| of.as_ptr() == Arc::as_ptr(view)) {
            return Ok(settings.clone());
        }
        let settings = Arc::new(self.defaults.clone().with_stored(view)?);
        Ok(remembered.insert((Arc::downgrade(view), settings)).1.clone())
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
            return self.defaults.clone().with_stored(transaction.view());
        }
        match self.store.view() {
            Err(clewdb_storage::Error::Missing(_)) => Ok(self.defaults.clone()),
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
