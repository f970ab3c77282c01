//! Runs one function over many items, on several threads.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::Result;

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The results in the order of `items`. After an error no further item is begun, and the earliest item's is returned.
pub(crate) fn map<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    each: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let work = || {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&at| at < items.len());
        Vec::from_iter(
            turns.map(|at| (at, each(&items[at]).inspect_err(|_| next.store(items.len(), Relaxed)))),
        )
    };
    let shares = crossbeam::scope(|scope| {
        let others: Vec<_> = (1..threads.min(items.len())).map(|_| scope.spawn(|_| work())).collect();
        [Ok(work())]
            .into_iter()
            .chain(others.into_iter().map(|other| other.join()))
            .collect::<Result<Vec<_>, _>>()
    });
    let shares = shares.flatten().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    BTreeMap::from_iter(shares.into_iter().flatten()).into_values().collect()
}
