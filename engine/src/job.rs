//! What a running statement shares with its caller: progress, warnings, the request to stop, and its deadline.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crate::{Code, Error, Result};

/// How often a waiting thread checks whether it should stop.
pub(crate) const PULSE: Duration = Duration::from_millis(20);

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
    is_quiet: AtomicBool,
    /// Unset until the statement's settings are known.
    deadline: OnceLock<Option<Deadline>>,
}

#[derive(Clone, Copy)]
struct Deadline {
    at: Instant,
    seconds: f64,
    setting: &'static str,
}

impl Deadline {
    fn after(seconds: f64, setting: &'static str) -> Option<Self> {
        (seconds > 0.0).then(|| Self {
            at: Instant::now() + Duration::from_secs_f64(seconds),
            seconds,
            setting,
        })
    }
}

impl Job {
    pub fn new(cancel: Option<Cancel>, on_progress: Option<OnProgress>) -> Self {
        Self { cancel, on_progress, ..Self::default() }
    }

    /// Stops the job after `seconds`, or with 0 never. Only the first call counts.
    pub fn limit_time(&self, seconds: f64) {
        self.deadline.get_or_init(|| Deadline::after(seconds, "time_limit"));
    }

    pub fn seconds_left(&self) -> Option<f64> {
        Some(self.deadline.get()?.as_ref()?.at.saturating_duration_since(Instant::now()).as_secs_f64())
    }

    /// A job for one tool call. It stops with this one or after `seconds`, and has its own warnings.
    pub fn for_tool(&self, seconds: f64) -> Self {
        let deadlines = [self.deadline.get().copied().flatten(), Deadline::after(seconds, "tool_time_limit")];
        let deadline = deadlines.into_iter().flatten().min_by_key(|deadline| deadline.at);
        Self { cancel: self.cancel.clone(), deadline: deadline.into(), ..Self::default() }
    }

    /// This job, for a part whose warnings would mislead.
    pub fn without_warnings(&self) -> Self {
        Self { deadline: self.deadline.clone(), ..Self::new(self.cancel.clone(), self.on_progress.clone()) }
    }

    /// Fails if the statement should stop. It is cheap enough to call for every row.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.cancel.as_ref().is_some_and(Cancel::is_cancelled) {
            return Err(Error::new(Code::Cancelled, "stopped on request"));
        }
        if let Some(Some(Deadline { at, seconds, setting })) = self.deadline.get()
            && Instant::now() >= *at
        {
            let error = Error::new(Code::Limit, format!("stopped at the time limit of {seconds} s"));
            return Err(error.with_help(format!("ask for less, or raise the setting {setting}")));
        }
        Ok(())
    }

    /// Runs work of storage, which asks whether to go on. Only the job knows whether a stop was a request or the
    /// time limit, so its error comes first.
    pub fn stoppable<T>(
        &self,
        work: impl FnOnce(&dyn Fn() -> bool) -> clewdb_storage::Result<T>,
    ) -> Result<T> {
        let done = work(&|| self.check().is_ok());
        self.check()?;
        Ok(done?)
    }

    /// Reports progress, and then [checks](Self::check).
    pub fn progress(&self, task: &str, done: u64, total: Option<u64>) -> Result<()> {
        if self.is_quiet.load(Ordering::Relaxed) { self.check() } else { self.announce(task, done, total) }
    }

    /// Runs `whole`, whose many parts would each report their own progress and say the same warnings.
    pub fn quietly<T>(&self, whole: impl FnOnce() -> T) -> T {
        self.is_quiet.store(true, Ordering::Relaxed);
        let done = whole();
        self.is_quiet.store(false, Ordering::Relaxed);
        let mut seen = std::collections::HashSet::new();
        self.warnings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .retain(|warning| seen.insert(warning.clone()));
        done
    }

    /// Progress that is reported even [quietly](Self::quietly).
    pub fn announce(&self, task: &str, done: u64, total: Option<u64>) -> Result<()> {
        if let Some(on_progress) = &self.on_progress {
            on_progress(Progress { task, done, total });
        }
        self.check()
    }

    pub fn warn(&self, warning: impl Into<String>) {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(warning.into());
    }

    /// For what every question of a set would say again.
    pub fn warn_once(&self, warning: String) {
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn into_warnings(self) -> Vec<String> {
        self.warnings.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
