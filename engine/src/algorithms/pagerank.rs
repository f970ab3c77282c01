//! PageRank by power iteration.

use super::graph::Arc;
use crate::Result;
use crate::job::Job;

/// The scores, which sum to 1, are final once a step changes them by less than this in all. Each step shrinks the
/// change by `damping` or more, so they get there.
const TOLERANCE: f64 = 1e-9;

/// How often a walk is at each node. It follows an arc with the chance `damping`. Otherwise, and where no arc leads on,
/// it starts again at a node that is drawn in proportion to `restart`.
pub(super) fn scores(mut arcs: Vec<Arc>, mut restart: Vec<f64>, damping: f64, job: &Job) -> Result<Vec<f64>> {
    let total: f64 = restart.iter().sum();
    if total == 0.0 {
        return Ok(restart);
    }
    for share in restart.iter_mut() {
        *share /= total;
    }
    let mut leaving = vec![0.0; restart.len()];
    for arc in &arcs {
        leaving[arc.from as usize] += arc.weight;
    }
    for arc in arcs.iter_mut() {
        arc.weight = damping * (arc.weight / leaving[arc.from as usize]);
    }

    let mut scores = restart.clone();
    let mut arriving = vec![0.0; scores.len()];
    loop {
        job.check()?;
        for arc in &arcs {
            arriving[arc.to as usize] += scores[arc.from as usize] * arc.weight;
        }
        let restarting = 1.0 - arriving.iter().sum::<f64>();
        let mut change = 0.0;
        for ((score, arrived), share) in scores.iter_mut().zip(&mut arriving).zip(&restart) {
            let new = std::mem::take(arrived) + restarting * share;
            change += (new - *score).abs();
            *score = new;
        }
        if change < TOLERANCE {
            return Ok(scores);
        }
    }
}
