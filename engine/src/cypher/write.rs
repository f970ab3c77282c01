//! Applies the clauses that write. Each is made for all its rows before the next clause reads, so a query never meets
//! what it is itself adding. Only `MERGE` sees what it made for an earlier row.

use clewdb_storage::{EdgeRef, Hop, NodeRef, NumberedEdge, Transaction};
use foldhash::HashSet;

use super::plan::{Change, Edit, Made, New, Plan, Step, Update};
use super::run::{Results, Source, Table, ended};
use super::{Shape, rows};
use crate::base::schema;
use crate::expr::{Cache, Context, Datum, Expr, Graph, Types, node};
use crate::extract::deletion;
use crate::job::Job;
use crate::operators::Rows;
use crate::{Code, Error, Node, Properties, Result};

pub(super) struct Writer<'a> {
    transaction: &'a mut Transaction,
    plan: &'a Plan,
    job: &'a Job,
    memory_limit_mb: usize,
    cache: Cache,
    deleted_edges: HashSet<NumberedEdge>,
    touched_nodes: HashSet<NodeRef>,
    touched_edges: HashSet<NumberedEdge>,
    /// How many edges went with their nodes.
    detached: usize,
}

impl<'a> Writer<'a> {
    pub fn new(
        transaction: &'a mut Transaction,
        plan: &'a Plan,
        job: &'a Job,
        memory_limit_mb: usize,
    ) -> Self {
        Self {
            transaction,
            plan,
            job,
            memory_limit_mb,
            cache: Cache::default(),
            deleted_edges: HashSet::default(),
            touched_nodes: HashSet::default(),
            touched_edges: HashSet::default(),
            detached: 0,
        }
    }

    pub fn run(mut self, input: &Table) -> Result<(Rows, [usize; 2])> {
        let plan = self.plan;
        let mut results = Results::new(&plan.body);
        for side in &plan.body.sides {
            let mut table = input.clone();
            for (steps, update) in &side.writes {
                if !steps.is_empty() || table.width < plan.width {
                    table = self.rows(steps, Some(&table), &mut plan.blank_row())?;
                }
                table = self.update(update, table)?;
            }
            self.read(|context| results.add(side, Some(&table), context, &mut plan.blank_row()))?;
        }
        let rows = self.read(|context| rows::output(context, plan, results.values(), Shape::Table))?;
        Ok((rows, [self.touched_nodes.len(), self.touched_edges.len() + self.detached]))
    }

    /// Reads the graph as it is now.
    fn read<T>(&self, read: impl FnOnce(&Context<'_>) -> Result<T>) -> Result<T> {
        self.job.check()?;
        let check = || self.job.check();
        let mut graph = Graph::new(self.transaction.view(), &self.cache, &self.plan.names);
        graph.deleted_edges = Some(&self.deleted_edges);
        let mut context = Context::new(graph, &check, self.memory_limit_mb);
        context.subqueries = Some(self.plan);
        read(&context)
    }

    fn rows(&self, steps: &[Step], input: Option<&Table>, row: &mut [Datum]) -> Result<Table> {
        let mut table = Table::new(self.plan.width);
        self.read(|context| {
            let mut kept = context.keep();
            ended(Source { steps, input, context }.run(row, &mut |row| {
                kept.add_values(row)?;
                table.push(row);
                Ok(())
            }))
        })?;
        Ok(table)
    }

    fn update(&mut self, update: &Update, mut table: Table) -> Result<Table> {
        match update {
            Update::Create(new) => {
                (0..table.len()).try_for_each(|at| self.create(new, false, table.row_mut(at)))?
            }
            Update::Set(changes) => {
                (0..table.len()).try_for_each(|at| self.change(changes, table.row_mut(at)))?
            }
            Update::Delete { detaches, targets } => self.delete(targets, *detaches, &mut table)?,
            Update::Merge { steps, create, on_create, on_match } => {
                let mut merged = Table::new(table.width);
                for at in 0..table.len() {
                    let row = table.row_mut(at);
                    let mut matches = self.rows(steps, None, row)?;
                    if matches.len() == 0 {
                        self.create(create, true, row)?;
                        self.change(on_create, row)?;
                        merged.push(row);
                    }
                    for at in 0..matches.len() {
                        self.change(on_match, matches.row_mut(at))?;
                        merged.push(matches.row(at));
                    }
                    self.read(|context| context.check_room(size_of_val(&merged.values[..])))?;
                }
                return Ok(merged);
            }
        }
        Ok(table)
    }

    /// The value of `map` as properties. A node or an edge stands for its own.
    fn properties(&self, map: &Expr, row: &mut [Datum]) -> Result<Properties> {
        let properties = self.read(|context| match map.eval(context, row)? {
            Datum::Map(entries) => {
                entries.iter().map(|(key, value)| Ok((key.to_string(), value.stored()?))).collect()
            }
            owner @ (Datum::Node(_) | Datum::Edge(_)) => context.graph.properties(&owner),
            other => Err(Error::invalid(format!("properties come from a map, not from {}", other.types()))),
        });
        properties.map_err(|error| error.at(map.span.clone()))
    }

    fn create(&mut self, new: &[New], is_merge: bool, row: &mut [Datum]) -> Result<()> {
        for one in new {
            row[one.slot] =
                self.create_one(one, is_merge, row).map_err(|error| error.at(one.span.clone()))?;
        }
        Ok(())
    }

    fn create_one(&mut self, new: &New, is_merge: bool, row: &mut [Datum]) -> Result<Datum> {
        self.job.check()?;
        let mut properties =
            new.properties.as_ref().map(|map| self.properties(map, row)).transpose()?.unwrap_or_default();
        if let Some((key, _)) = properties.iter().find(|(_, value)| is_merge && value.is_null()) {
            return Err(Error::invalid(format!("MERGE can never match {key}, which is null"))
                .with_help("set it with ON CREATE SET"));
        }
        properties.retain(|_, value| !value.is_null());
        match &new.made {
            Made::Path(path) => self.read(|context| path.eval(context, row)),
            Made::Node { labels } => {
                let mut node = node::blank();
                node::set_labels(&mut node, labels.clone());
                node::set_properties(&mut node, properties, false);
                self.check_unused(&node.id)?;
                let number = self.transaction.put_node(&node)?;
                self.note_written(number, &node, true)?;
                Ok(Datum::Node(number))
            }
            Made::Edge { source, kind, target } => {
                let (Some(source), Some(target)) = (row[*source].as_node(), row[*target].as_node()) else {
                    return Err(Error::invalid("a new edge needs a node at each end")
                        .with_help("leave out the other rows with WHERE"));
                };
                self.read(|context| context.graph.check_node(source).and(context.graph.check_node(target)))?;
                let pair = EdgeRef { source, kind: self.transaction.edge_kind(kind)?, target };
                let edge = self.transaction.add_parallel_edge(pair)?;
                self.transaction.set_properties_of(edge, &properties)?;
                self.cache.note_new_edge(pair);
                self.deleted_edges.remove(&edge);
                self.touched_edges.insert(edge);
                Ok(Datum::Edge(edge))
            }
        }
    }

    fn check_unused(&self, id: &str) -> Result<()> {
        if self.transaction.view().find(id)?.is_none() {
            return Ok(());
        }
        Err(Error::new(Code::Conflict, format!("another node has the id {id:?}")).with_help(
            "an id is unique in the whole graph; MERGE on the id alone finds that node, and SET changes it",
        ))
    }

    fn note_written(&mut self, number: NodeRef, node: &Node, is_new: bool) -> Result<()> {
        let view = self.transaction.view();
        let labels = Vec::from_iter(node.labels().filter_map(|label| view.node_kind(label)));
        if is_new {
            self.cache.note_created(number, &labels);
        }
        self.touched_nodes.insert(number);
        self.cache.note_written(number, &labels, |key| Graph::stored_property(view, number, key))
    }

    fn change(&mut self, changes: &[Change], row: &mut [Datum]) -> Result<()> {
        changes.iter().try_for_each(|change| {
            self.change_one(change, row).map_err(|error| error.at(change.target.span.clone()))
        })
    }

    fn change_one(&mut self, Change { target, edit }: &Change, row: &mut [Datum]) -> Result<()> {
        match (self.read(|context| target.eval(context, row))?, edit) {
            (Datum::Null, _) => Ok(()),
            (Datum::Node(number), _) => self.change_node(number, edit, row),
            (owner @ Datum::Edge(edge), Edit::Properties { map, keeps_others }) => {
                let mut properties = self.read(|context| context.graph.properties(&owner))?;
                if !keeps_others {
                    properties.clear();
                }
                properties.extend(self.properties(map, row)?);
                properties.retain(|_, value| !value.is_null());
                self.touched_edges.insert(edge);
                Ok(self.transaction.set_properties_of(edge, &properties)?)
            }
            (other, _) => Err(Types::NODE.mismatch("this change", other.types())),
        }
    }

    fn change_node(&mut self, number: NodeRef, edit: &Edit, row: &mut [Datum]) -> Result<()> {
        self.read(|context| context.graph.check_node(number))?;
        let before = self.transaction.view().node(number)?;
        let mut node = before.clone();
        match edit {
            Edit::Properties { map, keeps_others } => {
                node::set_properties(&mut node, self.properties(map, row)?, *keeps_others)
            }
            Edit::Labels { labels, adds } => {
                let mut all = node::labels(&node);
                if *adds {
                    all.extend(
                        labels.iter().filter(|label| !node.labels().any(|own| own == *label)).cloned(),
                    );
                } else {
                    all.retain(|label| !labels.contains(label));
                }
                node::set_labels(&mut node, all);
                self.cache.note_relabelled();
            }
        }
        if node.id != before.id {
            if schema::NODE_TYPES.contains(&before.kind.as_str())
                && deletion::has_documents(self.transaction.view())?
            {
                return Err(Error::new(
                    Code::Conflict,
                    format!("EXTRACT knows {:?} by its id, so that cannot change", before.id),
                ));
            }
            self.check_unused(&node.id)?;
        }
        self.transaction.replace_node(number, &node)?;
        self.note_written(number, &node, false)
    }

    fn delete(&mut self, targets: &[Expr], detaches: bool, table: &mut Table) -> Result<()> {
        let (nodes, edges) = self.read(|context| existing(targets, table, context))?;
        for batch in edges.chunks(deletion::BATCH) {
            self.job.check()?;
            self.transaction.delete_numbered_edges(batch)?;
        }
        let view = self.transaction.view();
        for &node in nodes.iter().filter(|_| !detaches) {
            self.job.check()?;
            if view.degree(node, Hop::default())? > 0 {
                let error =
                    Error::new(Code::Conflict, format!("the node {:?} still has edges", view.head(node)?.id));
                return Err(error.with_help("DETACH DELETE deletes them too").at(targets[0].span.clone()));
            }
        }
        deletion::check(view, &nodes)?;
        self.detached += deletion::delete_nodes(self.transaction, &nodes, self.job)?;
        self.touched_nodes.extend(nodes);
        self.touched_edges.extend(&edges);
        self.deleted_edges.extend(edges);
        self.cache = Cache::default();
        Ok(())
    }
}

/// The distinct nodes and edges that `targets` give for the rows of `table`, and that are not yet deleted.
fn existing(
    targets: &[Expr],
    table: &mut Table,
    context: &Context<'_>,
) -> Result<(Vec<NodeRef>, Vec<NumberedEdge>)> {
    let mut nodes = Vec::new();
    let mut edges = Vec::new();
    for at in 0..table.len() {
        context.tick(1)?;
        for target in targets {
            match target.eval(context, table.row_mut(at))? {
                Datum::Null => {}
                Datum::Node(node) => nodes.push(node),
                Datum::Edge(edge) => edges.push(edge),
                Datum::Path(path) => {
                    nodes.extend(path.nodes());
                    edges.extend(&path.edges);
                }
                other => {
                    return Err(Types::ENTITY
                        .or(Types::PATH)
                        .mismatch("DELETE", other.types())
                        .at(target.span.clone()));
                }
            }
        }
    }
    nodes.sort_unstable();
    nodes.dedup();
    nodes.retain(|&node| context.graph.check_node(node).is_ok());
    edges.sort_unstable();
    edges.dedup();
    edges.retain(|&edge| context.graph.check_edge(edge).is_ok());
    Ok((nodes, edges))
}
