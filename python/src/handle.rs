//! What Python holds of the engine: something that runs without the GIL, and can be watched, stopped and closed.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{mem, process, thread};

use clewdb::{Cancel, Database, Progress};
use pyo3::prelude::*;

use crate::{interrupt, values};

/// The least time between two reports, each of which takes the GIL.
const PACE: Duration = Duration::from_millis(50);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The links from a running statement back to its caller.
#[derive(Clone, Default)]
pub struct Control {
    cancel: Cancel,
    /// What the progress callback raised, to be raised again by the call that it stopped.
    raised: Arc<Mutex<Option<PyErr>>>,
}

impl Control {
    /// Makes `database` obey this control, and call `on_progress(task, done, total)`.
    pub fn over(&self, database: Database, on_progress: Option<Py<PyAny>>) -> Database {
        let control = self.clone();
        let last = Mutex::new(None::<Instant>);
        database.with_cancel(self.cancel.clone()).with_progress(
            move |Progress { task, done, total, .. }| {
                let Some(on_progress) = &on_progress else { return };
                if Some(done) != total && lock(&last).is_some_and(|last| last.elapsed() < PACE) {
                    return;
                }
                *lock(&last) = Some(Instant::now());
                if let Some(Err(error)) =
                    Python::try_attach(|py| on_progress.call1(py, (task, done, total)).map(drop))
                {
                    lock(&control.raised).get_or_insert(error);
                    control.cancel.cancel();
                }
            },
        )
    }
}

pub struct Handle<T> {
    /// None once it is closed. Each running call holds a clone.
    open: Mutex<Option<Arc<T>>>,
    control: Control,
    process: u32,
}

impl<T: Send + Sync> Handle<T> {
    pub fn new(inner: T, control: Control) -> Self {
        Self { open: Mutex::new(Some(Arc::new(inner))), control, process: process::id() }
    }

    /// Runs `call` without the GIL. The span of its error points into `text`.
    pub fn run<R: Send>(
        &self,
        py: Python<'_>,
        text: Option<&str>,
        call: impl FnOnce(&T) -> clewdb::Result<R> + Send,
    ) -> PyResult<R> {
        let Some(inner) = self.enter() else {
            return Err(values::raise(py, "closed", "the database is closed", Some("open it again"), None));
        };
        let watch = interrupt::watch(py, self.process, &self.control.cancel)?;
        py.check_signals()?;
        let done = py.detach(move || call(&inner));
        drop(watch);
        let raised = lock(&self.control.raised).take();
        py.check_signals()?;
        if let Some(error) = raised {
            return Err(error);
        }
        done.map_err(|error| values::exception(py, &error, text))
    }

    fn enter(&self) -> Option<Arc<T>> {
        let open = self.is_own().then(|| lock(&self.open))?;
        let inner = open.as_ref()?;
        // A request to stop is for the calls that were running then.
        if Arc::strong_count(inner) == 1 {
            self.control.cancel.reset();
        }
        Some(inner.clone())
    }

    pub fn cancel(&self) {
        self.control.cancel.cancel();
    }

    /// Stops the running calls, and returns once nothing is held.
    pub fn close(&self, py: Python<'_>) -> PyResult<()> {
        let Some(inner) = self.is_own().then(|| lock(&self.open).take()).flatten() else { return Ok(()) };
        self.cancel();
        while Arc::strong_count(&inner) > 1 {
            py.detach(|| thread::sleep(Duration::from_millis(2)));
            py.check_signals()?;
        }
        py.detach(|| drop(inner));
        Ok(())
    }
}

impl<T> Handle<T> {
    /// A forked child has the memory of its parent's handles, but none of the threads that serve them.
    fn is_own(&self) -> bool {
        self.process == process::id()
    }
}

impl<T> Drop for Handle<T> {
    /// A child that closed its parent's handle would flush the parent's files, and give up its lock.
    fn drop(&mut self) {
        if !self.is_own() {
            mem::forget(mem::take(&mut self.open));
        }
    }
}
