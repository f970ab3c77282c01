//! The edges within a pair.
//!
//! Nearly every pair is just edge 0, and stores nothing here. Any other lists its edges' numbers at both its ends, and
//! is counted by its type, so that a type without such pairs costs no read.

use crate::disk::keys::{self, Block};
use crate::disk::values;
use crate::{Direction, EdgeKind, EdgeRef, Error, Hop, NodeRef, NumberedEdge, Properties, Result, View};

impl View {
    /// Whether some pair of this type has other edges than edge 0.
    pub fn has_parallel_edges(&self, kind: EdgeKind) -> bool {
        self.parallel_counts.all().contains_key(&kind)
    }

    fn listed_numbers(&self, pair: EdgeRef) -> Result<Option<Vec<u32>>> {
        if !self.has_parallel_edges(pair.kind) {
            return Ok(None);
        }
        self.keyspace.get(&keys::edge_numbers(pair, Direction::Out), values::unpack_numbers)
    }

    /// The ascending numbers of the edges of a pair that exists.
    pub(crate) fn edge_numbers(&self, pair: EdgeRef) -> Result<Vec<u32>> {
        Ok(self.listed_numbers(pair)?.unwrap_or_else(|| vec![0]))
    }

    /// Every edge of these pairs, which exist, in their order and then from the oldest.
    pub fn numbered(&self, pairs: &[EdgeRef]) -> Result<Vec<NumberedEdge>> {
        let mut edges = Vec::with_capacity(pairs.len());
        for &pair in pairs {
            match self.listed_numbers(pair)? {
                Some(numbers) => {
                    edges.extend(numbers.into_iter().map(|number| NumberedEdge { pair, number }))
                }
                None => edges.push(NumberedEdge { pair, number: 0 }),
            }
        }
        Ok(edges)
    }

    /// Shows `visit` those pairs of `node` that `hop` allows and that are not just edge 0, with their numbers.
    pub fn parallel_pairs(
        &self,
        node: NodeRef,
        hop: Hop<'_>,
        mut visit: impl FnMut(EdgeRef, Direction, &[u32]),
    ) -> Result<()> {
        if self.parallel_counts.all().is_empty() {
            return Ok(());
        }
        let direction = hop.direction.unwrap_or(Direction::Out);
        let (kind, prefix) = match (hop.direction, hop.edge_kinds) {
            (Some(_), Some(&[kind])) => (kind, Block::KIND),
            (Some(_), _) => (EdgeKind(0), Block::DIRECTION),
            (None, _) => (EdgeKind(0), Block::NODE),
        };
        let first = keys::edge_numbers(EdgeRef::between(node, direction, kind, NodeRef(0)), direction);
        let mut cursor = self.keyspace.cursor(&first[..prefix], &first);
        while let Some((key, numbers)) = cursor.next()? {
            let (pair, direction) = keys::parse_edge_numbers(key)?;
            let neighbor = if direction == Direction::Out { pair.target } else { pair.source };
            let neighbor_kind = self.head(neighbor)?.kind;
            if hop.edge_kinds.is_none_or(|kinds| kinds.contains(&pair.kind))
                && hop.node_kinds.is_none_or(|kinds| kinds.contains(&neighbor_kind))
            {
                visit(pair, direction, &values::unpack_numbers(numbers)?);
            }
        }
        Ok(())
    }

    /// The oldest edge of a pair, or the one that it will have once it is added.
    pub fn first_edge(&self, pair: EdgeRef) -> Result<NumberedEdge> {
        let numbers = self.listed_numbers(pair)?.unwrap_or_default();
        Ok(NumberedEdge { pair, number: numbers.first().copied().unwrap_or(0) })
    }

    /// The properties of an edge; none if there is no such edge.
    pub fn properties_of(&self, edge: NumberedEdge) -> Result<Properties> {
        let key = keys::edge_properties(edge);
        let properties = if edge.pair.source.max(edge.pair.target).0 >= self.first_new_node {
            self.keyspace.changed(&key).map(values::decode_properties).transpose()?
        } else {
            self.keyspace.get(&key, values::decode_properties)?
        };
        Ok(properties.unwrap_or_default())
    }

    /// The edges that leave `source` and have properties, ascending, with those. None if there are more than `most`.
    pub fn properties_from(
        &self,
        source: NodeRef,
        most: usize,
    ) -> Result<Option<Vec<(NumberedEdge, Properties)>>> {
        let pair = EdgeRef { source, kind: EdgeKind(0), target: NodeRef(0) };
        let first = keys::edge_properties(NumberedEdge { pair, number: 0 });
        let mut cursor = self.keyspace.cursor(&first[..Block::NODE], &first);
        let mut edges = Vec::new();
        while let Some((key, properties)) = cursor.next()? {
            if edges.len() == most {
                return Ok(None);
            }
            edges.push((keys::parse_edge_properties(key)?, values::decode_properties(properties)?));
        }
        Ok(Some(edges))
    }

    /// The properties of a pair's [first edge](Self::first_edge).
    pub fn edge_properties(&self, pair: EdgeRef) -> Result<Properties> {
        self.properties_of(self.first_edge(pair)?)
    }

    /// Says which edges a pair has, and counts the difference. The pair is in its blocks, where it counts as one.
    pub(crate) fn set_edge_numbers(&mut self, pair: EdgeRef, numbers: &[u32]) -> Result<()> {
        let before = self.edge_numbers(pair)?;
        if before == numbers {
            return Ok(());
        }
        for direction in [Direction::Out, Direction::In] {
            let key = keys::edge_numbers(pair, direction);
            if numbers == [0] {
                self.keyspace.delete(key);
            } else {
                self.keyspace.put(key, values::pack_numbers(numbers));
            }
        }
        self.count_parallel(pair.kind, i64::from(numbers != [0]) - i64::from(before != [0]))?;
        let signature = (self.head(pair.source)?.kind, pair.kind, self.head(pair.target)?.kind);
        self.change_counts(&[(signature, numbers.len() as i64 - before.len() as i64)].into_iter().collect())
    }

    pub(crate) fn count_parallel(&mut self, kind: EdgeKind, change: i64) -> Result<()> {
        self.parallel_counts.add(kind, change, &keys::parallel_count(kind), &mut self.keyspace)
    }
}

/// The number for an edge that follows those with these ascending `numbers`.
pub(crate) fn next_number(numbers: &[u32]) -> Result<u32> {
    let Some(last) = numbers.last() else { return Ok(0) };
    last.checked_add(1)
        .ok_or_else(|| Error::Limit(format!("two nodes can have at most {last} edges of one type")))
}
