//! Reads the patterns of one `MATCH` as a small graph, with a list of conditions. It does not say how to match them.

use clewdb_query::Direction;
use clewdb_query::cypher::{
    self as ast, Connective, EdgePattern, ExprKind, Name, NodePattern, Operator, Pattern, Quantifier,
    Shortest,
};

use super::{Planner, Tracked, already_bound};
use crate::expr::{Environment, Expr, Kind, Label, Slot, Types, Variable};
use crate::operators::lookup;
use crate::{Code, Error, Result};

/// The most nodes in the patterns of one clause. The time to order a join grows with the cube of that.
const MAX_NODES: usize = 100;

pub(super) struct PatternGraph<'q> {
    /// Slots before this one are filled when matching starts.
    pub first_slot: Slot,
    pub nodes: Vec<Node<'q>>,
    pub edges: Vec<Edge<'q>>,
    /// The named paths.
    pub paths: Vec<(Slot, Tracked)>,
    pub conditions: Vec<Tracked>,
    /// For each pattern, the slots of its nodes and edges in turn.
    pub slots: Vec<Vec<Slot>>,
}

pub(super) struct Node<'q> {
    pub slot: Slot,
    /// The label by which it is found. Any others are among the conditions.
    pub label: Option<Label>,
    pub written: &'q Name,
}

pub(super) struct Edge<'q> {
    pub slot: Slot,
    /// The places of its left and right nodes.
    pub ends: [usize; 2],
    pub pattern: &'q EdgePattern,
    pub shortest: Option<Shortest>,
    /// The slot of the edge that it must be, if its variable was bound before.
    pub same_as: Option<Slot>,
    pub edge_tests: Vec<(Slot, Expr)>,
    pub node_tests: Vec<(Slot, Expr)>,
}

impl Edge<'_> {
    pub fn is_variable(&self) -> bool {
        self.pattern.length.is_some() || self.shortest.is_some()
    }

    /// The ways in which it is followed from its left node, or if `is_reversed` from its right one.
    pub fn directions(&self, is_reversed: bool) -> &'static [crate::Direction] {
        match self.pattern.direction {
            None => &[crate::Direction::Out, crate::Direction::In],
            Some(written) if (written == Direction::Out) != is_reversed => &[crate::Direction::Out],
            Some(_) => &[crate::Direction::In],
        }
    }
}

fn slot_of(slot: Slot, types: Types) -> Variable {
    Variable { slot, types, is_never_null: true }
}

/// The entries of a pattern's map.
fn entries(properties: &Option<ast::Expr>) -> Result<&[(Name, ast::Expr)]> {
    match properties {
        None => Ok(&[]),
        Some(map) => match &*map.kind {
            ExprKind::Map(entries) => Ok(entries),
            _ => {
                Err(Error::invalid("a parameter cannot stand for the whole map of a pattern that is matched")
                    .with_help("name each property, as in {name: $props.name}")
                    .at(map.span.clone()))
            }
        },
    }
}

impl Planner<'_> {
    /// Declares the variables of `patterns`, and binds their conditions.
    pub(super) fn pattern_graph<'q>(
        &mut self,
        patterns: &'q [Pattern],
        condition: Option<&ast::Expr>,
        is_optional: bool,
    ) -> Result<PatternGraph<'q>> {
        if patterns.iter().map(|pattern| pattern.nodes.len()).sum::<usize>() > MAX_NODES {
            return Err(Error::new(
                Code::Limit,
                format!("the patterns have more nodes than the limit of {MAX_NODES}"),
            )
            .with_help("use several MATCH clauses, or a length such as [*5]"));
        }
        let first_slot = self.frame.width;
        let mut graph = PatternGraph {
            first_slot,
            nodes: Vec::new(),
            edges: Vec::new(),
            paths: Vec::new(),
            conditions: Vec::new(),
            slots: Vec::new(),
        };
        for pattern in patterns {
            self.declare_pattern(pattern, &mut graph)?;
        }
        for (pattern, slots) in patterns.iter().zip(graph.slots.clone()) {
            for (node, &slot) in pattern.nodes.iter().zip(slots.iter().step_by(2)) {
                self.require_properties(slot, entries(&node.properties)?, &mut graph.conditions)?;
            }
        }
        for edge in &mut graph.edges {
            self.require_edge_properties(edge, first_slot, &mut graph.conditions)?;
        }
        let mut parts = Vec::from_iter(condition);
        while let Some(part) = parts.pop() {
            if let ExprKind::Logic(Connective::And, operands) = &*part.kind {
                parts.extend(operands.iter().rev());
                continue;
            }
            let subqueries = self.subqueries.len();
            let bound = self.tracked(|this| this.condition(part))?;
            // This binds it a second time, which would double with each subquery around another.
            if self.subqueries.len() == subqueries && !bound.is_random {
                self.test_along_path(part, patterns, &mut graph)?;
            }
            graph.conditions.push(bound);
        }
        for variable in self.frame.variables.values_mut().filter(|variable| variable.slot >= first_slot) {
            variable.is_never_null = !is_optional;
        }
        Ok(graph)
    }

    fn declare_pattern<'q>(&mut self, pattern: &'q Pattern, graph: &mut PatternGraph<'q>) -> Result<()> {
        let mut left = self.declare_node(&pattern.nodes[0], graph)?;
        let mut slots = vec![graph.nodes[left].slot];
        for (edge, node) in pattern.edges.iter().zip(&pattern.nodes[1..]) {
            let (slot, same_as) = self.declare_edge(edge, graph)?;
            let right = self.declare_node(node, graph)?;
            let shortest = pattern.shortest;
            graph.edges.push(Edge {
                slot,
                ends: [left, right],
                pattern: edge,
                shortest,
                same_as,
                edge_tests: Vec::new(),
                node_tests: Vec::new(),
            });
            slots.extend([slot, graph.nodes[right].slot]);
            left = right;
        }
        if let Some(name) = &pattern.variable {
            let path = self.path(&slots, name);
            graph.paths.push((self.declare(name, Types::PATH)?.slot, path));
        }
        graph.slots.push(slots);
        Ok(())
    }

    /// The path through `slots`, which are those of nodes and edges in turn.
    pub(super) fn path(&mut self, slots: &[Slot], name: &Name) -> Tracked {
        self.frame.reads.extend(slots);
        let kind = Kind::Path { start: slots[0], edges: slots.iter().copied().skip(1).step_by(2).collect() };
        Tracked { expr: Expr::new(kind, Types::PATH, &name.span), reads: slots.to_vec(), is_random: false }
    }

    /// The variable of this name, if it is bound, which must then be of the right type.
    pub(super) fn bound(&self, name: Option<&Name>, types: Types) -> Result<Option<Variable>> {
        match name.and_then(|name| Some((name, *self.frame.variables.get(&name.text)?))) {
            Some((name, variable)) if !variable.types.overlaps(types) => {
                let error = Error::invalid(format!(
                    "{} is {}, and cannot stand for {types} here",
                    name.text, variable.types
                ));
                Err(error.with_help("choose another name").at(name.span.clone()))
            }
            found => Ok(found.map(|(_, variable)| variable)),
        }
    }

    /// A slot for an element of a pattern, under its name if it has one.
    pub(super) fn new_element(&mut self, name: Option<&Name>, types: Types) -> Result<Slot> {
        match name {
            Some(name) => Ok(self.declare(name, types)?.slot),
            None => Ok(self.frame.new_slot()),
        }
    }

    /// Gives the node's place in `graph`.
    fn declare_node<'q>(&mut self, pattern: &'q NodePattern, graph: &mut PatternGraph<'q>) -> Result<usize> {
        let span = &pattern.written.span;
        let bound = self.bound(pattern.variable.as_ref(), Types::NODE)?;
        let slot = match bound {
            Some(variable) => variable.slot,
            None => self.new_element(pattern.variable.as_ref(), Types::NODE)?,
        };
        let place = graph.nodes.iter().position(|node| node.slot == slot).unwrap_or(graph.nodes.len());
        let has_labels = |this: &mut Self, labels| {
            Expr::new(
                Kind::HasLabels(this.frame.read(slot_of(slot, Types::NODE), span), labels),
                Types::BOOL,
                span,
            )
        };
        if place == graph.nodes.len() {
            graph.nodes.push(Node { slot, label: None, written: &pattern.written });
            if bound.is_some_and(|variable| !variable.is_never_null) {
                graph.conditions.push(self.tracked(|this| Ok(has_labels(this, Vec::new())))?);
            }
        }
        for choices in &pattern.labels {
            choices
                .iter()
                .for_each(|name| self.warn_if_unknown(lookup::node_kind(self.scope.view, &name.text).err()));
            let labels = Vec::from_iter(choices.iter().map(|name| self.frame.names.label(&name.text)));
            match (&labels[..], &mut graph.nodes[place].label) {
                ([only], first @ None) if slot >= graph.first_slot => *first = Some(*only),
                _ => graph.conditions.push(self.tracked(|this| {
                    let tests = labels.into_iter().map(|label| has_labels(this, vec![label])).collect();
                    Ok(Expr::new(Kind::Logic(Connective::Or, tests), Types::BOOL, span))
                })?),
            }
        }
        Ok(place)
    }

    /// Gives the edge's slot, and that of the edge which it must be.
    fn declare_edge(
        &mut self,
        pattern: &EdgePattern,
        graph: &mut PatternGraph<'_>,
    ) -> Result<(Slot, Option<Slot>)> {
        pattern
            .types
            .iter()
            .for_each(|name| self.warn_if_unknown(lookup::edge_kind(self.scope.view, &name.text).err()));
        let types = if pattern.length.is_some() { Types::LIST } else { Types::EDGE };
        let name = pattern.variable.as_ref();
        let (Some(name), Some(earlier)) = (name, self.bound(name, types)?) else {
            return Ok((self.new_element(name, types)?, None));
        };
        if earlier.slot >= graph.first_slot {
            return Err(already_bound(name).with_help("a pattern uses no edge twice, so choose another name"));
        }
        let own = self.frame.new_variable(types);
        graph.conditions.push(self.tracked(|this| {
            let same = Kind::Binary(
                this.frame.read(own, &name.span),
                Operator::Equal,
                this.frame.read(earlier, &name.span),
            );
            Ok(Expr::new(same, Types::BOOL, &name.span))
        })?);
        Ok((own.slot, Some(earlier.slot).filter(|_| types == Types::EDGE)))
    }

    /// In Cypher an unknown label or type matches nothing. It is most often a slip, so a query that only reads says so.
    fn warn_if_unknown(&self, unknown: Option<Error>) {
        if let Some(error) = unknown.filter(|_| !self.writes) {
            self.scope.job.warn_once(error.to_string());
        }
    }

    fn require_properties(
        &mut self,
        slot: Slot,
        entries: &[(Name, ast::Expr)],
        conditions: &mut Vec<Tracked>,
    ) -> Result<()> {
        for (key, value) in entries {
            conditions.push(self.tracked(|this| {
                let owner = this.frame.read(slot_of(slot, Types::ENTITY), &key.span);
                let property =
                    Expr::new(Kind::Property(owner, this.frame.names.key(&key.text)), Types::ANY, &key.span);
                Ok(Expr::new(
                    Kind::Binary(property, Operator::Equal, this.bind(value)?),
                    Types::BOOL,
                    &(key.span.start..value.span.end),
                ))
            })?);
        }
        Ok(())
    }

    fn require_edge_properties(
        &mut self,
        edge: &mut Edge<'_>,
        first_slot: Slot,
        conditions: &mut Vec<Tracked>,
    ) -> Result<()> {
        let entries = entries(&edge.pattern.properties)?;
        if !edge.is_variable() {
            return self.require_properties(edge.slot, entries, conditions);
        }
        let each = self.frame.new_slot();
        let mut tests = Vec::new();
        self.require_properties(each, entries, &mut tests)?;
        for test in tests {
            if test.reads.iter().any(|&slot| slot >= first_slot && slot != each) {
                let error = Error::new(
                    Code::Unsupported,
                    "the map of a path of variable length cannot read its own pattern",
                );
                return Err(error.with_help("write WHERE all(e IN r WHERE …)").at(test.expr.span));
            }
            edge.edge_tests.push((each, test.expr));
        }
        Ok(())
    }

    /// If `condition` is `all` or `none` of the edges or nodes of a path, tests each as the path grows.
    fn test_along_path(
        &mut self,
        condition: &ast::Expr,
        patterns: &[Pattern],
        graph: &mut PatternGraph<'_>,
    ) -> Result<()> {
        let ExprKind::Quantified(quantifier @ (Quantifier::All | Quantifier::None), each) = &*condition.kind
        else {
            return Ok(());
        };
        let Some(test) = &each.condition else { return Ok(()) };
        let (function, list) = match &*each.list.kind {
            ExprKind::Call { name, arguments, .. } if arguments.len() == 1 => {
                (name.text.to_ascii_lowercase(), &arguments[0])
            }
            _ => (String::new(), &each.list),
        };
        let is_it = |name: &Option<Name>| matches!((name, &*list.kind), (Some(name), ExprKind::Variable(list)) if name.text == *list);
        let first_slot = graph.first_slot;
        let edge_patterns = patterns.iter().flat_map(|pattern| pattern.edges.iter().map(move |_| pattern));
        for (edge, pattern) in
            graph.edges.iter_mut().zip(edge_patterns).filter(|(edge, _)| edge.is_variable())
        {
            let tests = match function.as_str() {
                "" if is_it(&edge.pattern.variable) => &mut edge.edge_tests,
                "relationships" if is_it(&pattern.variable) => &mut edge.edge_tests,
                "nodes" if is_it(&pattern.variable) => &mut edge.node_tests,
                _ => continue,
            };
            let (slot, test) = self.with_local(&each.variable, Types::ANY, |this, slot| {
                Ok((slot, this.tracked(|this| this.condition(test))?))
            })?;
            if test.reads.iter().all(|&read| read < first_slot || read == slot) {
                let is_negated = *quantifier == Quantifier::None;
                tests.push((
                    slot,
                    if is_negated {
                        Expr::new(Kind::Not(test.expr), Types::BOOL, &condition.span)
                    } else {
                        test.expr
                    },
                ));
            }
        }
        Ok(())
    }
}
