//! What one statement has spent on models, and its budget.

use std::ops::AddAssign;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::job::{Job, PULSE};
use crate::settings::ModelSettings;
use crate::{Code, Error, Properties, Result, Value};

/// Calls that were answered, and their tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Usage {
    pub calls: usize,
    /// The calls that the cache served, which count as nothing else.
    pub cached: usize,
    pub prompt_tokens: usize,
    pub completion_tokens: usize,
    /// Whether some counts are ours, because the server gave none.
    pub estimated: bool,
}

impl Usage {
    pub fn tokens(self) -> usize {
        self.prompt_tokens.saturating_add(self.completion_tokens)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.cached += other.cached;
        self.prompt_tokens = self.prompt_tokens.saturating_add(other.prompt_tokens);
        self.completion_tokens = self.completion_tokens.saturating_add(other.completion_tokens);
        self.estimated |= other.estimated;
    }
}

impl From<Usage> for Value {
    fn from(usage: Usage) -> Self {
        let counts = [
            ("calls", usage.calls),
            ("prompt_tokens", usage.prompt_tokens),
            ("completion_tokens", usage.completion_tokens),
        ];
        let mut map = Properties::from_iter(counts.map(|(name, count)| (name.to_owned(), count.into())));
        if usage.cached > 0 {
            map.insert("cached_calls".to_owned(), usage.cached.into());
        }
        if usage.estimated {
            map.insert("estimated".to_owned(), true.into());
        }
        map.into()
    }
}

/// How many calls agents made or should have made, and how many of those ran without an error.
#[derive(Default)]
pub(crate) struct ToolCallCounts {
    all: AtomicUsize,
    valid: AtomicUsize,
}

impl ToolCallCounts {
    pub fn count(&self, is_valid: bool) {
        self.all.fetch_add(1, Relaxed);
        self.valid.fetch_add(is_valid.into(), Relaxed);
    }

    pub fn valid_share(&self) -> Option<f64> {
        let all = self.all.load(Relaxed);
        (all > 0).then(|| self.valid.load(Relaxed) as f64 / all as f64)
    }
}

#[derive(Default)]
pub(crate) struct Meter {
    state: Mutex<State>,
    call_ended: Condvar,
}

#[derive(Default)]
struct State {
    spent: Usage,
    running: usize,
}

/// One of the calls that may run at once.
struct Turn<'a>(&'a Meter);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.state().running -= 1;
        self.0.call_ended.notify_all();
    }
}

impl Meter {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn spent(&self) -> Usage {
        self.state().spent
    }

    pub fn count_cached(&self, calls: usize) {
        self.state().spent.cached += calls;
    }

    /// Runs `call` when its turn comes, unless the budget is spent by then. The budget of calls is exact; that of
    /// tokens can be passed by the calls that are running when it is reached.
    pub fn spend<T>(
        &self,
        job: &Job,
        settings: &ModelSettings,
        call: impl FnOnce() -> Result<(Usage, T)>,
    ) -> Result<T> {
        let _turn = self.wait(job, settings)?;
        let (usage, done) = call()?;
        self.state().spent += usage;
        Ok(done)
    }

    fn wait(&self, job: &Job, settings: &ModelSettings) -> Result<Turn<'_>> {
        let reaches = |used: usize, budget: usize| budget > 0 && used >= budget;
        let mut state = self.state();
        loop {
            job.check()?;
            let State { spent, running } = *state;
            for (unit, used, budget) in [
                ("calls", spent.calls, settings.budget_calls),
                ("tokens", spent.tokens(), settings.budget_tokens),
            ] {
                if reaches(used, budget) {
                    let error =
                        Error::new(Code::Budget, format!("the budget of {budget} model {unit} is spent"));
                    return Err(error.with_help(format!("raise budget_{unit}, or set it to 0 for no limit")));
                }
            }
            if running < settings.concurrency && !reaches(spent.calls + running, settings.budget_calls) {
                state.running += 1;
                return Ok(Turn(self));
            }
            state = self.call_ended.wait_timeout(state, PULSE).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}
