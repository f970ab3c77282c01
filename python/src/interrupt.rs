//! Ctrl-C, for a statement on the main thread.
//!
//! Python acts on a signal only between its own instructions. Moving each statement to a second thread, so that the
//! main one could poll, would cost more than a short statement does. So the main thread's statements borrow SIGINT:
//! the handler here cancels the statement and marks the signal as pending, and Python's own runs on the return.
#![expect(unsafe_code, reason = "the standard library cannot set a signal handler")]

use std::cell::Cell;
use std::sync::{PoisonError, RwLock};
use std::{mem, ptr};

use clewdb::Cancel;
use libc::{SIG_DFL, SIG_IGN, SIGINT, c_int, sigaction, sighandler_t};
use pyo3::prelude::*;

/// It is written only while the handler is not in place, so the handler never has to wait for it.
static WATCHED: RwLock<Option<Cancel>> = RwLock::new(None);

extern "C" fn on_signal(_: c_int) {
    if let Ok(Some(cancel)) = WATCHED.try_read().as_deref() {
        cancel.cancel();
    }
    // SAFETY: Python documents this function as async-signal-safe, and as needing no GIL.
    unsafe { pyo3::ffi::PyErr_SetInterrupt() }
}

fn ours() -> sighandler_t {
    on_signal as extern "C" fn(c_int) as sighandler_t
}

/// Gives SIGINT's action, after which `new` is in its place.
fn exchange(new: Option<&sigaction>) -> sigaction {
    // SAFETY: all zeros is a valid action, and both pointers are valid or null. `new` is an action that was in
    // place before, or one of `on_signal`, which neither blocks nor allocates.
    unsafe {
        let mut old = mem::zeroed();
        sigaction(SIGINT, new.map_or(ptr::null(), ptr::from_ref), &mut old);
        old
    }
}

fn is_main_thread(py: Python<'_>, process: u32) -> PyResult<bool> {
    // The answer holds for one process: a thread that forks is the child's main one.
    thread_local!(static KNOWN: Cell<Option<(u32, bool)>> = const { Cell::new(None) });
    if let Some((_, is_main)) = KNOWN.get().filter(|&(of, _)| of == process) {
        return Ok(is_main);
    }
    let threading = py.import("threading")?;
    let is_main =
        threading.call_method0("main_thread")?.getattr("ident")?.eq(threading.call_method0("get_ident")?)?;
    KNOWN.set(Some((process, is_main)));
    Ok(is_main)
}

/// Gives SIGINT back when it is dropped.
pub struct Watch(sigaction);

/// Lets Ctrl-C raise `cancel`, where Python would act on it in this thread.
pub fn watch(py: Python<'_>, process: u32, cancel: &Cancel) -> PyResult<Option<Watch>> {
    if !is_main_thread(py, process)? {
        return Ok(None);
    }
    let earlier = exchange(None);
    if [SIG_DFL, SIG_IGN, ours()].contains(&earlier.sa_sigaction) {
        return Ok(None);
    }
    *WATCHED.write().unwrap_or_else(PoisonError::into_inner) = Some(cancel.clone());
    let mut action = earlier;
    (action.sa_sigaction, action.sa_flags) = (ours(), libc::SA_RESTART | libc::SA_ONSTACK);
    exchange(Some(&action));
    Ok(Some(Watch(earlier)))
}

impl Drop for Watch {
    fn drop(&mut self) {
        let found = exchange(Some(&self.0));
        // A progress callback has set a handler of its own meanwhile.
        if found.sa_sigaction != ours() {
            exchange(Some(&found));
        }
    }
}
