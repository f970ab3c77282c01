//! How much work an exploration took.

use std::collections::BTreeMap;
use std::ops::AddAssign;

/// The work of all the agents of an exploration, or with `+=` of many. The built-in policy has no agents.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Effort {
    pub agents: usize,
    /// The turns that the model took, over all agents.
    pub steps: usize,
    /// How often each tool was called, by its name.
    pub calls: BTreeMap<&'static str, usize>,
}

impl AddAssign<&Self> for Effort {
    fn add_assign(&mut self, other: &Self) {
        self.agents += other.agents;
        self.steps += other.steps;
        for (tool, count) in other.calls.iter() {
            *self.calls.entry(tool).or_default() += count;
        }
    }
}
