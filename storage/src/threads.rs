//! How many threads one piece of work may use.

/// The machine's cores, or fewer if `CLEW_THREADS` says so.
pub fn cores() -> usize {
    let all = std::thread::available_parallelism().map_or(1, usize::from);
    let allowed = std::env::var("CLEW_THREADS").ok().and_then(|threads| threads.trim().parse().ok());
    allowed.unwrap_or(all).clamp(1, all)
}
