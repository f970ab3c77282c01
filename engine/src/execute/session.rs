//! One caller's link to a store: whether it is inside `BEGIN`, and so which state its statements see.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use clewdb_storage::{Store, Transaction, View};

use crate::job::Job;
use crate::operators::Scope;
use crate::settings::Settings;
use crate::{Code, Error, Result};

pub(crate) struct Session {
    store: Arc<Store>,
    /// The settings where the database stores none.
    defaults: Settings,
    /// The settings of the commit that was last read, which saves quick statements a lookup.
    remembered: Mutex<Option<(Weak<View>, Arc<Settings>)>>,
    transaction: Mutex<Option<Transaction>>,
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

    /// A panic in the middle of a statement rolls its transaction back.
    fn transaction(&self) -> MutexGuard<'_, Option<Transaction>> {
        self.transaction.lock().unwrap_or_else(|poisoned| {
            self.transaction.clear_poison();
            let mut transaction = poisoned.into_inner();
            *transaction = None;
            transaction
        })
    }

    pub fn in_transaction(&self) -> bool {
        self.transaction().is_some()
    }

    fn start(&self) -> Result<Transaction> {
        let mut transaction = self.store.begin()?;
        transaction.set_sync(self.defaults.clone().with_stored(transaction.view())?.sync);
        Ok(transaction)
    }

    pub fn begin(&self) -> Result<()> {
        let mut transaction = self.transaction();
        if transaction.is_some() {
            return Err(Error::new(Code::Transaction, "a transaction is already open")
                .with_help("COMMIT or ROLLBACK first"));
        }
        *transaction = Some(self.start()?);
        Ok(())
    }

    /// Takes the open transaction, to commit it or to drop it.
    pub fn end(&self) -> Result<Transaction> {
        let none = || Error::new(Code::Transaction, "no transaction is open").with_help("BEGIN starts one");
        self.transaction().take().ok_or_else(none)
    }

    fn scoped<T>(&self, view: &View, job: &Job, run: impl FnOnce(Scope<'_>) -> Result<T>) -> Result<T> {
        let settings = self.defaults.clone().with_stored(view)?;
        job.limit_time(settings.time_limit);
        run(Scope { view, settings: &settings, job })
    }

    fn settings(&self, view: &Arc<View>) -> Result<Arc<Settings>> {
        let mut remembered = self.remembered.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, settings)) = remembered.as_ref().filter(|(of, _)| of.as_ptr() == Arc::as_ptr(view)) {
            return Ok(settings.clone());
        }
        let settings = Arc::new(self.defaults.clone().with_stored(view)?);
        Ok(remembered.insert((Arc::downgrade(view), settings)).1.clone())
    }

    /// Runs `read` on the open transaction, or else on the latest commit. If it `may_last`, other writers
    /// are not kept waiting meanwhile.
    pub fn read<T>(
        &self,
        job: &Job,
        may_last: impl FnOnce(&Settings) -> bool,
        read: impl FnOnce(Scope<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut open = self.transaction();
        if let Some(transaction) = &mut *open {
            transaction.settle()?;
            return self.scoped(transaction.view(), job, read);
        }
        drop(open);
        let mut view = self.store.view()?;
        let mut settings = self.settings(&view)?;
        if may_last(&settings) {
            view = self.store.lasting_view()?;
            settings = self.settings(&view)?;
        }
        job.limit_time(settings.time_limit);
        read(Scope { view: &view, settings: &settings, job })
    }

    /// Applies what `plan` makes, in the open transaction or else as one commit. A failed plan changes nothing, and
    /// a failed `apply` rolls back the whole transaction.
    pub fn write<P, T>(
        &self,
        job: &Job,
        plan: impl FnOnce(Scope<'_>) -> Result<P>,
        apply: impl FnOnce(&mut Transaction, P) -> Result<T>,
    ) -> Result<T> {
        let mut open = self.transaction();
        let Some(transaction) = &mut *open else {
            drop(open);
            let mut transaction = self.start()?;
            let planned = self.scoped(transaction.view(), job, plan)?;
            let done = apply(&mut transaction, planned)?;
            transaction.commit()?;
            return Ok(done);
        };
        let planned = self.scoped(transaction.view(), job, plan)?;
        apply(transaction, planned).map_err(|error| {
            *open = None;
            error.with_help("the whole transaction was rolled back")
        })
    }

    /// For a `statement` that makes its own commits, and so cannot run inside `BEGIN`: the store and its settings.
    pub fn outside_transaction(&self, statement: &str) -> Result<(&Store, Settings)> {
        if self.in_transaction() {
            let error = Error::new(Code::Transaction, format!("{statement} cannot run inside a transaction"));
            return Err(error.with_help("COMMIT or ROLLBACK first"));
        }
        match self.store.view() {
            Err(clewdb_storage::Error::Missing(_)) => Ok((&self.store, self.defaults.clone())),
            view => Ok((&self.store, Settings::clone(&*self.settings(&view?)?))),
        }
    }
}
