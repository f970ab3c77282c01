//! Connected components. Each function gives the number of each node's component.

use clewdb_storage::Direction;

use super::graph::{Adjacency, Graph, NONE};
use crate::Result;
use crate::job::Job;

/// Nodes belong together if edges join them, whichever way those point.
pub(super) fn weak(graph: &Graph, job: &Job) -> Result<Vec<u32>> {
    flood(&graph.adjacency(None), 0..graph.nodes.len(), job)
}

/// Nodes belong together if edges lead from each to the other. This is Kosaraju's algorithm.
pub(super) fn strong(graph: &Graph, job: &Job) -> Result<Vec<u32>> {
    let finished = finishing_order(&graph.adjacency(Some(Direction::Out)), job)?;
    flood(&graph.adjacency(Some(Direction::In)), finished.into_iter().rev(), job)
}

/// Gives each node the first of `starts` from which it can be reached.
fn flood(adjacency: &Adjacency, starts: impl Iterator<Item = usize>, job: &Job) -> Result<Vec<u32>> {
    let mut components = vec![NONE; adjacency.len()];
    let mut open = Vec::new();
    for start in starts {
        if components[start] == NONE {
            components[start] = start as u32;
            open.push(start);
        }
        while let Some(node) = open.pop() {
            job.check()?;
            for &(next, _) in adjacency.of(node) {
                if components[next as usize] == NONE {
                    components[next as usize] = start as u32;
                    open.push(next as usize);
                }
            }
        }
    }
    Ok(components)
}

/// The nodes in the order in which a depth-first search is done with them.
fn finishing_order(adjacency: &Adjacency, job: &Job) -> Result<Vec<usize>> {
    let mut is_seen = vec![false; adjacency.len()];
    let mut finished = Vec::with_capacity(adjacency.len());
    let mut path = Vec::new();
    for start in 0..adjacency.len() {
        if !std::mem::replace(&mut is_seen[start], true) {
            path.push((start, adjacency.of(start).iter()));
        }
        while let Some((node, arcs)) = path.last_mut() {
            job.check()?;
            match arcs.map(|&(next, _)| next as usize).find(|&next| !is_seen[next]) {
                Some(next) => {
                    is_seen[next] = true;
                    path.push((next, adjacency.of(next).iter()));
                }
                None => {
                    finished.push(*node);
                    path.pop();
                }
            }
        }
    }
    Ok(finished)
}
