//! Runs one function over many items, on several threads.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::{Error, Result};

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Hands out `items` one at a time, until `each` fails. What is under way by then is still finished. Gives the
/// result of each item that has one, and the error of the earliest that failed.
pub(crate) fn until_failure<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    each: impl Fn(&T) -> Result<R> + Sync,
) -> (Vec<Option<R>>, Option<Error>) {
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
    let (mut done, mut failure) = (BTreeMap::from_iter(shares.into_iter().flatten()), None);
    let result = |at| done.remove(&at)?.map_err(|error| _ = failure.get_or_insert(error)).ok();
    ((0..items.len()).map(result).collect(), failure)
}

/// The results in the order of `items`, or the error of the earliest that failed.
pub(crate) fn map<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    each: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let (results, failure) = until_failure(items, threads, each);
    failure.map_or_else(|| Ok(results.into_iter().flatten().collect()), Err)
}

/// For items that are quick: each core gets one share of them, and the results are joined in order.
pub(crate) fn in_shares<'a, T: Sync, R: Send>(
    items: &'a [T],
    work: impl Fn(&'a [T]) -> Result<Vec<R>> + Sync,
) -> Result<Vec<R>> {
    if items.len() < 64 {
        return work(items);
    }
    let shares = Vec::from_iter(items.chunks(items.len().div_ceil(cores())));
    Ok(map(&shares, shares.len(), |&share| work(share))?.into_iter().flatten().collect())
}
