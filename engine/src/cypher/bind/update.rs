//! Binds the clauses that write.

use clewdb_query::Direction;
use clewdb_query::cypher::{self as ast, Clause, EdgePattern, Name, NodePattern, Pattern};

use super::{Planner, already_bound};
use crate::cypher::plan::{Change, Edit, Made, New, Update};
use crate::expr::{Environment, Expr, Kind, Slot, Types};
use crate::{Error, Result};

impl Planner<'_> {
    pub(super) fn update(&mut self, clause: &Clause) -> Result<Update> {
        Ok(match clause {
            Clause::Create(patterns) => {
                let mut new = Vec::new();
                for pattern in patterns {
                    self.create(pattern, &mut new)?;
                }
                Update::Create(new)
            }
            Clause::Merge { pattern, on_create, on_match } => self.merge(pattern, on_create, on_match)?,
            Clause::Set(changes) => Update::Set(self.changes(changes)?),
            Clause::Delete { detaches, targets } => {
                let taken = Types::ENTITY.or(Types::PATH);
                let targets = targets.iter().map(|target| self.bind(target)?.expect(taken, "DELETE"));
                Update::Delete { detaches: *detaches, targets: targets.collect::<Result<_>>()? }
            }
            _ => Update::Set(Vec::new()),
        })
    }

    fn create(&mut self, pattern: &Pattern, new: &mut Vec<New>) -> Result<()> {
        let mut slots = vec![self.create_node(&pattern.nodes[0], pattern, new)?];
        for (edge, node) in pattern.edges.iter().zip(&pattern.nodes[1..]) {
            if edge.direction.is_none() {
                return Err(Error::invalid("a new edge needs one direction")
                    .with_help("write --> or <--")
                    .at(edge.written.span.clone()));
            }
            let ends = [slots[slots.len() - 1], self.create_node(node, pattern, new)?];
            let properties = self.new_properties(&edge.properties)?;
            let slot = self.new_element(edge.variable.as_ref(), Types::EDGE)?;
            new.push(New {
                slot,
                made: new_edge(edge, pattern, ends)?,
                properties,
                span: edge.written.span.clone(),
            });
            slots.extend([slot, ends[1]]);
        }
        self.frame.reads.extend(&slots);
        if let Some(name) = &pattern.variable {
            let made = Made::Path(self.path(&slots, name).expr);
            new.push(New {
                slot: self.declare(name, Types::PATH)?.slot,
                made,
                properties: None,
                span: name.span.clone(),
            });
        }
        Ok(())
    }

    fn create_node(&mut self, node: &NodePattern, pattern: &Pattern, new: &mut Vec<New>) -> Result<Slot> {
        if let Some(variable) = self.bound(node.variable.as_ref(), Types::NODE)? {
            check_only_named(node, pattern)?;
            return Ok(variable.slot);
        }
        let properties = self.new_properties(&node.properties)?;
        let slot = self.new_element(node.variable.as_ref(), Types::NODE)?;
        new.push(New { slot, made: new_node(node)?, properties, span: node.written.span.clone() });
        Ok(slot)
    }

    fn new_properties(&mut self, written: &Option<ast::Expr>) -> Result<Option<Expr>> {
        written.as_ref().map(|map| self.bind(map)?.expect(Types::MAP, "a pattern")).transpose()
    }

    /// What is created has the slots of what is matched.
    fn merge(
        &mut self,
        pattern: &Pattern,
        on_create: &[ast::Change],
        on_match: &[ast::Change],
    ) -> Result<Update> {
        for name in pattern.edges.iter().filter_map(|edge| edge.variable.as_ref()) {
            if self.frame.variables.contains_key(&name.text) {
                return Err(already_bound(name));
            }
        }
        let graph = self.pattern_graph(std::slice::from_ref(pattern), None, false)?;
        let slots = &graph.slots[0];
        self.frame.reads.extend(slots);
        let mut create = Vec::<New>::new();
        for (node, &slot) in pattern.nodes.iter().zip(slots.iter().step_by(2)) {
            if slot < graph.first_slot || create.iter().any(|new| new.slot == slot) {
                check_only_named(node, pattern)?;
                continue;
            }
            create.push(New {
                slot,
                made: new_node(node)?,
                properties: self.new_properties(&node.properties)?,
                span: node.written.span.clone(),
            });
        }
        for (edge, around) in pattern.edges.iter().zip(slots.windows(3).step_by(2)) {
            let made = new_edge(edge, pattern, [around[0], around[2]])?;
            create.push(New {
                slot: around[1],
                made,
                properties: self.new_properties(&edge.properties)?,
                span: edge.written.span.clone(),
            });
        }
        for (slot, path) in &graph.paths {
            create.push(New {
                slot: *slot,
                made: Made::Path(path.expr.clone()),
                properties: None,
                span: path.expr.span.clone(),
            });
        }
        Ok(Update::Merge {
            steps: self.join(graph)?,
            create,
            on_create: self.changes(on_create)?,
            on_match: self.changes(on_match)?,
        })
    }

    fn changes(&mut self, written: &[ast::Change]) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        for change in written {
            let (target, edit) = match change {
                ast::Change::Property { target, key, value } => {
                    let entries = vec![(key.text.as_str().into(), self.bind(value)?)];
                    let map =
                        Expr::new(Kind::Map { of: None, has_all: false, entries }, Types::MAP, &value.span);
                    (target, Edit::Properties { map, keeps_others: true })
                }
                ast::Change::Properties { target, map, keeps_others } => (
                    target,
                    Edit::Properties {
                        map: self.bind(map)?.expect(Types::KEYED, "SET")?,
                        keeps_others: *keeps_others,
                    },
                ),
                ast::Change::Labels { target, labels, adds } => (
                    target,
                    Edit::Labels {
                        labels: labels.iter().map(type_name).collect::<Result<_>>()?,
                        adds: *adds,
                    },
                ),
            };
            changes.push(Change { target: self.bind(target)?.expect(Types::ENTITY, "a change")?, edit });
        }
        Ok(changes)
    }
}

/// A node that exists can only be named, as the end of a new edge.
fn check_only_named(node: &NodePattern, pattern: &Pattern) -> Result<()> {
    match &node.variable {
        Some(name) if pattern.edges.is_empty() || !node.labels.is_empty() || node.properties.is_some() => {
            Err(already_bound(name).with_help("SET changes a node that exists"))
        }
        _ => Ok(()),
    }
}

fn type_name(name: &Name) -> Result<String> {
    if name.text.is_empty() {
        return Err(Error::invalid("a label or a type cannot be empty").at(name.span.clone()));
    }
    Ok(name.text.clone())
}

fn new_node(node: &NodePattern) -> Result<Made> {
    let label = |choices: &Vec<Name>| match &choices[..] {
        [only] => type_name(only),
        _ => Err(Error::invalid("a new node has no choice of labels")
            .with_help("write :A:B for both")
            .at(node.written.span.clone())),
    };
    Ok(Made::Node { labels: node.labels.iter().map(label).collect::<Result<_>>()? })
}

/// One that has no direction, as `MERGE` allows, points to the right.
fn new_edge(edge: &EdgePattern, pattern: &Pattern, [left, right]: [Slot; 2]) -> Result<Made> {
    let ([kind], None, None) = (&edge.types[..], edge.length, pattern.shortest) else {
        let error = Error::invalid("a new edge has exactly one type, and no length");
        return Err(error.with_help("write it as -[:KNOWS]->").at(edge.written.span.clone()));
    };
    let (source, target) = if edge.direction == Some(Direction::In) { (right, left) } else { (left, right) };
    Ok(Made::Edge { source, kind: type_name(kind)?, target })
}
