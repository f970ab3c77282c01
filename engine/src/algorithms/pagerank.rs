//! PageRank by Gauss-Seidel iteration, which needs about half the steps of power iteration.

use super::graph::{Adjacency, Arc};
use crate::Result;
use crate::job::Job;

/// The scores are final once a step changes them by less than this share of their sum.
const TOLERANCE: f64 = 1e-9;

/// How often a walk is at each node. It follows an arc with the chance `damping`. Otherwise, and where no arc leads on,
/// it starts again at a node that is drawn in proportion to `restart`.
pub(super) fn scores(
    arcs: impl Iterator<Item = Arc> + Clone,
    mut restart: Vec<f64>,
    damping: f64,
    job: &Job,
) -> Result<Vec<f64>> {
    let total: f64 = restart.iter().sum();
    if total == 0.0 {
        return Ok(restart);
    }
    for share in restart.iter_mut() {
        *share /= total;
    }
    let mut leaving = vec![0.0; restart.len()];
    for arc in arcs.clone() {
        leaving[arc.from as usize] += arc.weight;
    }
    let backward = |Arc { from, to, weight }| Arc {
        from: to,
        to: from,
        weight: damping * (weight / leaving[from as usize]),
    };
    let arriving = Adjacency::new(restart.len(), arcs.map(backward));

    // How often one walk is at each node before it starts again. These only grow, and up to a bound.
    let mut visits = restart.clone();
    loop {
        job.check()?;
        let mut change = 0.0;
        for node in 0..visits.len() {
            let arrived: f64 =
                arriving.of(node).iter().map(|&(from, chance)| visits[from as usize] * chance).sum();
            change += restart[node] + arrived - visits[node];
            visits[node] = restart[node] + arrived;
        }
        let sum: f64 = visits.iter().sum();
        if change < TOLERANCE * sum {
            return Ok(visits.into_iter().map(|count| count / sum).collect());
        }
    }
}
