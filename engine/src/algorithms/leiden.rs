//! Communities of high modularity, by the Leiden algorithm of Traag, Waltman and van Eck.
//!
//! Nodes move to the community that suits them best. Each community is then split into well-connected parts, and the
//! parts become the nodes of a smaller graph, on which the same is done. So every community is connected.

use std::collections::VecDeque;

use fastrand::Rng;

use super::graph::{Adjacency, Arc, Sums, renumber};
use crate::Result;
use crate::job::Job;

/// Passes end with the first that adds less than this to the modularity.
const MIN_GAIN: f64 = 1e-3;
/// The share of a node's degree by which a move must gain, so that rounding cannot move it to and fro for ever.
const MIN_MOVE_GAIN: f64 = 1e-10;

/// The community of each node. `graph` holds each edge both ways. The same `seed` gives the same result.
pub(super) fn communities(graph: &Adjacency, resolution: f64, seed: usize, job: &Job) -> Result<Vec<u32>> {
    let degree = |node| graph.of(node).iter().map(|(_, weight)| weight).sum();
    let degrees: Vec<f64> = (0..graph.len()).map(degree).collect();
    let total: f64 = degrees.iter().sum();
    let mut best = each_alone(graph.len());
    if total == 0.0 {
        return Ok(best);
    }
    let level = Level { graph, degrees: &degrees, penalty: resolution / total, job };
    let mut random = Rng::with_seed(seed as u64);
    let mut best_quality = level.quality(&best);
    loop {
        let found = level.improve(best.clone(), &mut random)?;
        let gain = level.quality(&found) - best_quality;
        if gain > 0.0 {
            best = found;
            best_quality += gain;
        }
        if gain < MIN_GAIN * total {
            return Ok(best);
        }
    }
}

fn each_alone(nodes: usize) -> Vec<u32> {
    (0..nodes as u32).collect()
}

/// The graph, or one whose nodes stand for groups of its nodes.
#[derive(Clone, Copy)]
struct Level<'a> {
    graph: &'a Adjacency,
    degrees: &'a [f64],
    /// What two nodes in one community cost, for each unit of the product of their degrees.
    penalty: f64,
    job: &'a Job,
}

impl Level<'_> {
    /// The arcs to other nodes. A loop goes wherever its node does.
    fn links(&self, node: usize) -> impl Iterator<Item = (usize, f64)> {
        let arcs = self.graph.of(node).iter().map(|&(other, weight)| (other as usize, weight));
        arcs.filter(move |&(other, _)| other != node)
    }

    /// The summed degrees of each group.
    fn volumes(&self, groups: &[u32]) -> Vec<f64> {
        let mut volumes = vec![0.0; groups.len()];
        for (&group, degree) in groups.iter().zip(self.degrees) {
            volumes[group as usize] += degree;
        }
        volumes
    }

    /// The weight of a node's links within its community.
    fn inner_degree(&self, node: usize, communities: &[u32]) -> f64 {
        self.links(node)
            .filter(|&(other, _)| communities[other] == communities[node])
            .map(|(_, weight)| weight)
            .sum()
    }

    /// The modularity times the summed degrees, but for a constant.
    fn quality(&self, communities: &[u32]) -> f64 {
        let inner: f64 = (0..self.graph.len()).map(|node| self.inner_degree(node, communities)).sum();
        inner - self.penalty * self.volumes(communities).iter().map(|volume| volume * volume).sum::<f64>()
    }

    fn shuffled_nodes(&self, random: &mut Rng) -> Vec<usize> {
        let mut nodes = Vec::from_iter(0..self.graph.len());
        random.shuffle(&mut nodes);
        nodes
    }

    /// One pass through all levels, starting from `communities`.
    fn improve(self, mut communities: Vec<u32>, random: &mut Rng) -> Result<Vec<u32>> {
        // For each node of this level, the node that stands for it in the latest.
        let mut places = each_alone(self.graph.len());
        let mut coarse: Option<(Adjacency, Vec<f64>)> = None;
        loop {
            let level = coarse.as_ref().map_or(self, |(graph, degrees)| Level { graph, degrees, ..self });
            level.move_nodes(&mut communities, random)?;
            let mut parts = level.refine(&communities, random)?;
            let count = renumber(&mut parts);
            if count == level.graph.len() {
                return Ok(places);
            }
            renumber(&mut communities);
            let mut of_parts = vec![0; count];
            for (&part, &community) in parts.iter().zip(&communities) {
                of_parts[part as usize] = community;
            }
            communities = of_parts;
            for place in places.iter_mut() {
                *place = parts[*place as usize];
            }
            coarse = Some(level.merge(&parts, count)?);
        }
    }

    /// Moves each node to its best community, and then looks again at the neighbours of those that moved.
    fn move_nodes(&self, communities: &mut [u32], random: &mut Rng) -> Result<()> {
        let count = communities.len();
        let mut volumes = self.volumes(communities);
        let mut sizes = vec![0_u32; count];
        for &community in communities.iter() {
            sizes[community as usize] += 1;
        }
        let mut empty = Vec::from_iter((0..count as u32).filter(|&community| sizes[community as usize] == 0));
        let mut queue = VecDeque::from(self.shuffled_nodes(random));
        let mut is_queued = vec![true; count];
        let mut weights = Sums::new(count);
        while let Some(node) = queue.pop_front() {
            self.job.check()?;
            is_queued[node] = false;
            let own = communities[node];
            let degree = self.degrees[node];
            volumes[own as usize] -= degree;
            sizes[own as usize] -= 1;
            for (other, weight) in self.links(node) {
                weights.add(communities[other], weight);
            }
            let gain =
                |community: u32, weight: f64| weight - self.penalty * degree * volumes[community as usize];
            let mut best = (own, gain(own, weights.get(own)) + MIN_MOVE_GAIN * degree);
            for (community, weight) in weights.drain() {
                if gain(community, weight) > best.1 {
                    best = (community, gain(community, weight));
                }
            }
            let is_better_alone = best.1 < 0.0 && sizes[own as usize] > 0;
            let chosen = if is_better_alone { empty.pop().unwrap_or(own) } else { best.0 };
            volumes[chosen as usize] += degree;
            sizes[chosen as usize] += 1;
            if chosen == own {
                continue;
            }
            communities[node] = chosen;
            if sizes[own as usize] == 0 {
                empty.push(own);
            }
            for (other, _) in self.links(node) {
                if communities[other] != chosen && !std::mem::replace(&mut is_queued[other], true) {
                    queue.push_back(other);
                }
            }
        }
        Ok(())
    }

    /// Splits the communities into connected parts. A node that is still alone joins the best part beside it, if both
    /// are well connected to the rest of their community.
    fn refine(&self, communities: &[u32], random: &mut Rng) -> Result<Vec<u32>> {
        let count = communities.len();
        let whole_volumes = self.volumes(communities);
        let mut parts = each_alone(count);
        let mut volumes = self.degrees.to_vec();
        // By part, the weight of its links to the rest of its community.
        let mut outward = Vec::from_iter((0..count).map(|node| self.inner_degree(node, communities)));
        let mut is_alone = vec![true; count];
        let mut weights = Sums::new(count);
        for node in self.shuffled_nodes(random) {
            self.job.check()?;
            let whole = whole_volumes[communities[node] as usize];
            let is_well_connected =
                |part: usize| outward[part] >= self.penalty * volumes[part] * (whole - volumes[part]);
            if !is_alone[node] || !is_well_connected(node) {
                continue;
            }
            for (other, weight) in
                self.links(node).filter(|&(other, _)| communities[other] == communities[node])
            {
                weights.add(parts[other], weight);
            }
            let mut best = None;
            let mut best_gain = 0.0;
            for (part, weight) in weights.drain() {
                let gain = weight - self.penalty * self.degrees[node] * volumes[part as usize];
                if gain > best_gain && is_well_connected(part as usize) {
                    best = Some((part as usize, weight));
                    best_gain = gain;
                }
            }
            if let Some((part, weight)) = best {
                parts[node] = part as u32;
                volumes[part] += self.degrees[node];
                outward[part] += outward[node] - 2.0 * weight;
                is_alone[part] = false;
            }
        }
        Ok(parts)
    }

    /// The graph with one node for each of `count` parts, and its degrees.
    fn merge(&self, parts: &[u32], count: usize) -> Result<(Adjacency, Vec<f64>)> {
        let membership = (0..).zip(parts).map(|(node, &part)| Arc { from: part, to: node, weight: 0.0 });
        let members = Adjacency::new(count, membership);
        let mut arcs = Vec::new();
        let mut weights = Sums::new(count);
        for from in 0..count as u32 {
            self.job.check()?;
            for (other, weight) in
                members.of(from as usize).iter().flat_map(|&(node, _)| self.links(node as usize))
            {
                if parts[other] != from {
                    weights.add(parts[other], weight);
                }
            }
            arcs.extend(weights.drain().map(|(to, weight)| Arc { from, to, weight }));
        }
        let mut degrees = self.volumes(parts);
        degrees.truncate(count);
        Ok((Adjacency::new(count, arcs.iter().copied()), degrees))
    }
}
