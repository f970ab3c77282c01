//! A chain of typed hops, as it is walked, stored and spelled.

use clewdb_storage::{Direction, Run, View};

use crate::base::stored::HopRow;
use crate::text::display::label;

/// With no hop, it stays at the node that the question names.
pub(super) type Chain = Vec<Run>;

impl HopRow {
    pub(super) fn new(view: &View, run: Run) -> Self {
        Self {
            is_incoming: run.direction == Direction::In,
            edge_type: view.edge_kind_name(run.kind).to_owned(),
            node_type: view.node_kind_name(run.neighbor_kind).to_owned(),
        }
    }

    /// None if the graph lacks one of its types.
    pub(super) fn run(&self, view: &View) -> Option<Run> {
        Some(Run {
            direction: if self.is_incoming { Direction::In } else { Direction::Out },
            kind: view.edge_kind(&self.edge_type)?,
            neighbor_kind: view.node_kind(&self.node_type)?,
        })
    }

    /// As a step of a pipeline.
    pub(super) fn step(&self) -> String {
        let [via, kind] = [&self.edge_type, &self.node_type].map(|name| label(name));
        format!("NEIGHBORS {} VIA {via} TYPE {kind}", if self.is_incoming { "IN" } else { "OUT" })
    }
}

pub(super) fn spelled(hops: &[HopRow]) -> String {
    match hops {
        [] => "the named node itself".to_owned(),
        _ => hops.iter().map(HopRow::step).collect::<Vec<_>>().join(" | "),
    }
}
