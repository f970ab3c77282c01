//! A set of nodes as one bit each, which is the quickest way to make many neighbours distinct and sorted.

use crate::{NodeRef, View};

/// A set of the nodes of one [`View`].
#[derive(Clone)]
pub struct NodeSet {
    words: Vec<u64>,
}

impl NodeSet {
    /// An empty set.
    pub fn new(view: &View) -> Self {
        Self { words: vec![0; (view.node_bound() as usize).div_ceil(64)] }
    }

    /// Adds a node, and says whether it is new to the set.
    pub fn insert(&mut self, NodeRef(node): NodeRef) -> bool {
        let (word, bit) = (&mut self.words[node as usize / 64], 1 << (node % 64));
        let new = *word & bit == 0;
        *word |= bit;
        new
    }

    /// Whether the node is in the set.
    pub fn contains(&self, NodeRef(node): NodeRef) -> bool {
        self.words[node as usize / 64] & (1 << (node % 64)) != 0
    }

    /// The nodes, ascending.
    pub fn to_vec(&self) -> Vec<NodeRef> {
        let mut nodes = Vec::new();
        for (at, &(mut word)) in self.words.iter().enumerate() {
            while word != 0 {
                nodes.push(NodeRef(at as u32 * 64 + word.trailing_zeros()));
                word &= word - 1;
            }
        }
        nodes
    }
}
