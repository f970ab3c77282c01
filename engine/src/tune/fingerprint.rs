//! What a study notes of its graph, to tell whether it is still the same. None of it depends on the order of writes.

use clewdb_storage::{Direction, Hop, StoredValue, View, digest};

use crate::Result;
use crate::base::stored::{CHAINS, CHAINS_ROW, WEIGHTS};
use crate::job::Job;
use crate::operators::Filter;

/// Every node, and the ends and the type of every edge.
pub(super) fn of_graph(view: &View, job: &Job) -> Result<String> {
    let nodes = view.nodes(None)?;
    let mut ids = vec![0; view.node_bound() as usize];
    let mut sum = 0u64;
    for &number in &nodes {
        job.check()?;
        let node = view.node(number)?;
        let properties = StoredValue::from(&node.properties.into());
        ids[number.0 as usize] = digest(&node.id);
        sum = sum.wrapping_add(digest(&(node.id, node.kind, node.name, node.text, properties)));
    }
    let mut edges = 0;
    for &source in &nodes {
        job.check()?;
        view.runs(source, Hop { direction: Some(Direction::Out), ..Hop::default() }, |run, targets| {
            // An odd factor loses nothing of the target.
            let factor = digest(&(ids[source.0 as usize], view.edge_kind_name(run.kind))) | 1;
            sum = targets
                .iter()
                .fold(sum, |sum, target| sum.wrapping_add(factor.wrapping_mul(ids[target.0 as usize])));
            edges += targets.len();
        })?;
    }
    Ok(format!("{} nodes with {edges} edges (checksum {:08x})", nodes.len(), sum >> 32))
}

/// The learned policy, if there is one.
pub(super) fn of_policy(view: &View) -> Result<Option<String>> {
    let Some(chains) = CHAINS.get(view, CHAINS_ROW)? else { return Ok(None) };
    let weights = WEIGHTS.scan(view, "").collect::<Result<Vec<_>, _>>()?;
    Ok(Some(format!("{} chains (checksum {:08x})", chains.len(), digest(&(&chains, weights)) as u32)))
}

/// A condition is known by the nodes that pass it, however it is written.
pub(super) fn of_filter(view: &View, filter: &Filter, job: &Job) -> Result<String> {
    let mut count = 0;
    let mut sum = 0u64;
    for node in view.nodes(None)? {
        job.check()?;
        if filter.accepts(view, node)? {
            (count, sum) = (count + 1, sum.wrapping_add(digest(view.head(node)?.id)));
        }
    }
    Ok(format!("true of {count} nodes (checksum {:08x})", sum >> 32))
}
