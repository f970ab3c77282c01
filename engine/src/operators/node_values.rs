//! Fields that a source has worked out for its nodes, such as the community of each.

use std::sync::Arc;

use clewdb_storage::NodeRef;

use crate::Value;

/// It is cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NodeValues {
    pub name: &'static str,
    /// By ascending node.
    values: Arc<[(NodeRef, Value)]>,
}

impl NodeValues {
    pub fn new(name: &'static str, mut nodes: Vec<NodeRef>, value: impl Fn(NodeRef) -> Value) -> Self {
        nodes.sort_unstable();
        Self { name, values: nodes.into_iter().map(|node| (node, value(node))).collect() }
    }

    pub fn get(&self, node: NodeRef) -> Option<&Value> {
        let at = self.values.binary_search_by_key(&node, |(node, _)| *node).ok()?;
        Some(&self.values[at].1)
    }
}
