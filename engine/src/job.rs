//! What a running statement shares with its caller: progress, warnings and the request to stop.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Code, Error, Result};

/// Stops statements from another thread, or from a signal handler. Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// A flag that is not raised.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the running statement, and every later one until [`Self::reset`], fail with [`Code::Cancelled`].
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Lets statements run again.
    pub fn reset(&self) {
        self.0.store(false, Ordering::Relaxed);
    }

    /// Whether the flag is raised.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// How far a long statement has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// What it is doing, such as "extracting documents".
    pub task: &'a str,
    /// How much of that is done.
    pub done: u64,
    /// How much there is, if that is known.
    pub total: Option<u64>,
}

pub(crate) type OnProgress = Arc<dyn Fn(Progress<'_>) + Send + Sync>;

/// One statement's link to its caller. Its threads may share it.
#[derive(Default)]
pub(crate) struct Job {
    cancel: Option<Cancel>,
    on_progress: Option<OnProgress>,
    warnings: Mutex<Vec<String>>,
}

impl Job {
    pub fn new(cancel: Option<Cancel>, on_progress: Option<OnProgress>) -> Self {
        Self { cancel, on_progress, warnings: Mutex::default() }
    }

    /// Fails if the statement should stop. It is cheap enough to call for every row.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.cancel.as_ref().is_some_and(Cancel::is_cancelled) {
            return Err(Error::new(Code::Cancelled, "stopped on request"));
        }
        Ok(())
    }

    /// Reports progress, and then [checks](Self::check).
    pub fn progress(&self, task: &str, done: u64, total: Option<u64>) -> Result<()> {
        if let Some(on_progress) = &self.on_progress {
            on_progress(Progress { task, done, total });
        }
        self.check()
    }

    pub fn warn(&self, warning: impl Into<String>) {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(warning.into());
    }

    pub fn into_warnings(self) -> Vec<String> {
        self.warnings.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
