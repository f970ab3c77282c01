//! Deep expressions and long queries recurse further than a thread's stack may allow.

/// What may be used between two calls, and how much is added when that is not left.
const NEEDED: usize = 256 << 10;
const ADDED: usize = 8 << 20;

/// Runs `run`, on a new stack if this one is nearly full.
#[inline]
pub(crate) fn with_room<T>(run: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(NEEDED, ADDED, run)
}
