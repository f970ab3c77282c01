//! Ctrl-C. It stops the running statement, which then fails and changes nothing. Outside the REPL it ends the
//! program when no statement runs, or when it comes a second time.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use clewdb::Cancel;

use crate::failure::Failure;

/// What a shell reports for a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

#[derive(Clone, Default)]
pub struct Interrupt {
    cancel: Cancel,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    running: bool,
    interactive: bool,
}

impl Interrupt {
    pub fn install() -> Result<Self, Failure> {
        let interrupt = Self::default();
        let handler = interrupt.clone();
        ctrlc::set_handler(move || {
            // The lock is held through the exit, so that no statement starts meanwhile.
            let state = handler.state();
            if !state.interactive && (!state.running || handler.cancel.is_cancelled()) {
                std::process::exit(INTERRUPTED);
            }
            handler.cancel.cancel();
        })
        .map_err(|error| Failure::io(format!("cannot watch for Ctrl-C: {error}")))?;
        Ok(interrupt)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn cancel(&self) -> Cancel {
        self.cancel.clone()
    }

    pub fn never_exit(&self) {
        self.state().interactive = true;
    }

    /// Marks statements as running until the guard is dropped.
    pub fn running(&self) -> Running<'_> {
        let mut state = self.state();
        state.running = true;
        if state.interactive {
            self.cancel.reset();
        }
        Running(self)
    }
}

pub struct Running<'a>(&'a Interrupt);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.state().running = false;
    }
}
