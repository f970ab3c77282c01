//! Two ways to spread work over threads: for computing, and for waiting on a model.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::{Error, Result, parallel};

/// Shares `items` out among the cores, and joins the results in order.
pub(super) fn in_parallel<'a, T: Sync, R: Send>(
    items: &'a [T],
    work: impl Fn(&'a [T]) -> Result<Vec<R>> + Sync,
) -> Result<Vec<R>> {
    if items.len() < 64 {
        return work(items);
    }
    let shares = Vec::from_iter(items.chunks(items.len().div_ceil(parallel::cores())));
    Ok(parallel::map(&shares, shares.len(), |&share| work(share))?.into_iter().flatten().collect())
}

/// Hands out `items` in order, one at a time, until `work` fails. What is under way by then is still finished.
pub(super) fn in_turn<T: Sync, R: Send + Sync>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> Result<R> + Sync,
) -> (Vec<Option<R>>, Option<Error>) {
    let results: Vec<OnceLock<R>> = items.iter().map(|_| OnceLock::new()).collect();
    let (next, stop) = (AtomicUsize::new(0), OnceLock::new());
    let run = || {
        while let Some(at) =
            Some(next.fetch_add(1, Relaxed)).filter(|&at| at < items.len() && stop.get().is_none())
        {
            match work(&items[at]) {
                Ok(result) => drop(results[at].set(result)),
                Err(error) => drop(stop.set(error)),
            }
        }
    };
    crossbeam::scope(|scope| (0..threads.min(items.len())).for_each(|_| drop(scope.spawn(|_| run()))))
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    (results.into_iter().map(OnceLock::into_inner).collect(), stop.into_inner())
}
