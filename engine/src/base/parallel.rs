//! Runs one function over many items, on several threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(crate) use clewdb_storage::cores;

use crate::{Error, Result};

/// Hands out `items` one at a time, until `each` fails. What is under way by then is still finished. Gives the
/// result of each item that has one, and the error of the earliest that failed.
pub(crate) fn until_failure<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    each: impl Fn(&T) -> Result<R> + Sync,
) -> (Vec<Option<R>>, Option<Error>) {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut done = Vec::new();
        loop {
            let at = next.fetch_add(1, Relaxed);
            let Some(item) = items.get(at) else { return done };
            let result = each(item);
            if result.is_err() {
                next.store(items.len(), Relaxed);
            }
            done.push((at, result));
        }
    };
    let mut done = std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads.min(items.len())).map(|_| scope.spawn(work)).collect();
        let mut done = work();
        for other in others {
            done.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_by_key(|(at, _)| *at);

    let mut results: Vec<_> = items.iter().map(|_| None).collect();
    let mut failure = None;
    for (at, result) in done {
        match result {
            Ok(value) => results[at] = Some(value),
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    (results, failure)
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
