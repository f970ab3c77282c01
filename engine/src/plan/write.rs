//! Writes, in two halves. Planning checks everything against a view and changes nothing, so a statement that is
//! refused leaves its transaction as it was. Applying can only be stopped, or fail in storage.

use clewdb_query::MAX_NESTING;
use clewdb_storage::{EdgeRef, Hop, NodeRef, NodeSet, NumberedEdge, Transaction, View, edge_id};

use crate::base::node::{searchable, set_labels};
use crate::extract::deletion;
use crate::job::Job;
use crate::operators::{Column, RowKind, Rows, lookup};
use crate::scope::Scope;
use crate::{Code, Edge, Error, Node, Properties, Result, Value};

/// A checked write.
pub(crate) enum Write {
    PutNodes(Vec<Node>),
    PutEdge(NodeRef, String, NodeRef, Properties),
    UpdateEdges(Vec<(NumberedEdge, Properties)>),
    DeleteNodes(Vec<NodeRef>),
    DeleteEdges(Vec<NumberedEdge>),
}

/// How many nodes and edges a write touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Changes {
    pub nodes: usize,
    pub edges: usize,
}

impl From<Changes> for Value {
    fn from(Changes { nodes, edges }: Changes) -> Self {
        Properties::from([("nodes".to_owned(), nodes.into()), ("edges".to_owned(), edges.into())]).into()
    }
}

/// Refuses what could not be written out as JSON and read back.
pub(crate) fn check_value(value: &Value, depth: usize) -> Result<()> {
    match value {
        _ if depth > MAX_NESTING => {
            Err(Error::new(Code::Limit, format!("a value nests more than {MAX_NESTING} deep")))
        }
        Value::Float(number) if !number.is_finite() => {
            Err(Error::invalid(format!("{number} is not a number that Clew can hold"))
                .with_help("use null instead"))
        }
        Value::List(items) => items.iter().try_for_each(|item| check_value(item, depth + 1)),
        Value::Map(entries) => entries.values().try_for_each(|item| check_value(item, depth + 1)),
        _ => Ok(()),
    }
}

fn check_name(name: &str, what: &str) -> Result<()> {
    if name.is_empty() {
        return Err(Error::invalid(format!("{what} cannot be empty")));
    }
    Ok(Transaction::check_name(name, what)?)
}

fn check_labels(node: &Node) -> Result<()> {
    node.labels().try_for_each(|label| check_name(label, "a node's type"))
}

/// Takes `type` out of `changes`. A string is the node's new type, and a list is all its labels.
pub(crate) fn take_type(changes: &mut Properties, node: &mut Node) -> Result<()> {
    let Some(labels) = changes.get("type").and_then(Value::as_list) else {
        if let Some(kind) = take_field(changes, "type", Node::DEFAULT_KIND)? {
            node.kind = kind;
        }
        return Ok(());
    };
    let labels: Option<_> = labels.iter().map(|label| label.as_str().map(str::to_owned)).collect();
    let not_text = || Error::invalid("a node's labels must be strings").with_help("put them in quotes");
    set_labels(node, labels.ok_or_else(not_text)?);
    changes.remove("type");
    Ok(())
}

fn updated(mut node: Node, mut changes: Properties) -> Result<Node> {
    // A text that IMPORT made of the properties follows them, so that SEARCH finds no value that is gone.
    let follows_properties = !node.text.is_empty() && node.text == searchable(&node);
    take_type(&mut changes, &mut node)?;
    check_labels(&node)?;
    node.name = take_field(&mut changes, "name", &node.id)?.unwrap_or(node.name);
    let text = take_field(&mut changes, "text", "")?;
    merge(&mut node.properties, changes)?;
    match text {
        Some(text) => node.text = text,
        None if follows_properties => node.text = searchable(&node),
        None => {}
    }
    Ok(node)
}

/// Lays `changes` over `properties`. Null removes one, so no null is ever stored.
fn merge(properties: &mut Properties, changes: Properties) -> Result<()> {
    for value in changes.values() {
        check_value(value, 0)?;
    }
    // IMPORT may have lowered a header's case, and a statement may still spell it as the header did.
    let stored_name = |name: &String| {
        let lowered = name.to_lowercase();
        let is_lowered = !properties.contains_key(name)
            && properties.contains_key(&lowered)
            && !changes.contains_key(&lowered);
        if is_lowered { lowered } else { name.clone() }
    };
    let names: Vec<_> = changes.keys().map(stored_name).collect();
    properties.extend(names.into_iter().zip(changes.into_values()));
    properties.retain(|_, value| !value.is_null());
    Ok(())
}

/// Takes a node's own `field` out of `changes`. Null stands for its `default`.
pub(crate) fn take_field(changes: &mut Properties, field: &str, default: &str) -> Result<Option<String>> {
    match changes.remove(field) {
        None => Ok(None),
        Some(Value::Null) => Ok(Some(default.to_owned())),
        Some(Value::String(text)) => Ok(Some(text)),
        Some(other) => Err(Error::invalid(format!("a node's {field} must be a string, not {other}"))
            .with_help("put it in quotes")),
    }
}

impl Write {
    pub fn put_node(mut node: Node) -> Result<Self> {
        check_name(&node.id, "a node's id")?;
        check_labels(&node)?;
        let properties = std::mem::take(&mut node.properties);
        merge(&mut node.properties, properties)?;
        Ok(Self::PutNodes(vec![node]))
    }

    pub fn put_edge(source: NodeRef, kind: String, target: NodeRef, given: Properties) -> Result<Self> {
        check_name(&kind, "an edge's type")?;
        let mut properties = Properties::new();
        merge(&mut properties, given)?;
        Ok(Self::PutEdge(source, kind, target, properties))
    }

    pub fn delete_edge(view: &View, edge: EdgeRef) -> Result<Self> {
        if view.has_edge(edge)? {
            return Ok(Self::DeleteEdges(view.numbered(&[edge])?));
        }
        let Edge { source, kind, target, .. } = lookup::edge_names(view, edge)?;
        let error =
            Error::new(Code::UnknownEdge, format!("this graph has no edge {source:?} {kind} {target:?}"));
        Err(error.with_help(format!("EDGES OF {source:?} lists that node's edges")))
    }

    /// `| DELETE`.
    pub fn delete(rows: &Rows) -> Result<Self> {
        match rows.kind {
            RowKind::Edges => Ok(Self::DeleteEdges(rows.edges())),
            _ => rows.nodes_for("DELETE").map(Self::DeleteNodes),
        }
    }

    /// `| UPDATE`, with the `fixed` values and those that are `computed` for each row.
    pub fn update(scope: Scope<'_>, rows: &Rows, fixed: &Properties, computed: &[Column]) -> Result<Self> {
        let keys: &[_] = if rows.kind == RowKind::Edges { &["source", "type", "target"] } else { &["id"] };
        let is_changed =
            |key: &str| fixed.contains_key(key) || computed.iter().any(|column| column.name == key);
        if let Some(key) = keys.iter().find(|key| is_changed(key)) {
            let error = Error::invalid(format!("the {key} of {} cannot be updated", rows.noun()));
            return Err(error.with_help("PUT the new one and DELETE the old"));
        }
        let values = rows.values(scope, computed.iter().map(|column| &column.field))?;
        let changes = values.into_iter().map(|values| {
            let mut changes = fixed.clone();
            changes.extend(computed.iter().map(|column| column.name.clone()).zip(values));
            changes
        });
        let edge = |(edge, changes)| {
            scope.job.check()?;
            let mut properties = scope.view.properties_of(edge)?;
            merge(&mut properties, changes)?;
            Ok((edge, properties))
        };
        let node = |(node, changes)| {
            scope.job.check()?;
            updated(scope.view.node(node)?, changes)
        };
        match rows.kind {
            RowKind::Edges => {
                rows.edges().into_iter().zip(changes).map(edge).collect::<Result<_>>().map(Self::UpdateEdges)
            }
            _ => rows
                .nodes_for("UPDATE")?
                .into_iter()
                .zip(changes)
                .map(node)
                .collect::<Result<_>>()
                .map(Self::PutNodes),
        }
    }

    /// What [`Self::apply`] would touch.
    pub fn count(&self, scope: Scope<'_>) -> Result<Changes> {
        let (nodes, edges) = match self {
            Self::PutNodes(nodes) => (nodes.len(), 0),
            Self::PutEdge(..) => (0, 1),
            Self::UpdateEdges(edges) => (0, edges.len()),
            Self::DeleteEdges(edges) => (0, edges.len()),
            Self::DeleteNodes(nodes) => {
                let mut counted = NodeSet::new(scope.view);
                let mut edges = 0;
                for &node in nodes {
                    scope.job.check()?;
                    let mut pairs = scope.view.edges(node, Hop::default())?;
                    pairs.retain(|pair| !counted.contains(pair.source) && !counted.contains(pair.target));
                    edges += scope.view.numbered(&pairs)?.len();
                    counted.insert(node);
                }
                (nodes.len(), edges)
            }
        };
        Ok(Changes { nodes, edges })
    }

    pub fn apply(self, transaction: &mut Transaction, job: &Job) -> Result<Changes> {
        let (nodes, edges) = match self {
            Self::PutNodes(nodes) => {
                job.stoppable(|go_on| transaction.put_nodes(&nodes, go_on))?;
                (nodes.len(), 0)
            }
            Self::PutEdge(source, kind, target, properties) => {
                let pair = EdgeRef { source, kind: transaction.edge_kind(&kind)?, target };
                let edge = edge_to_replace(transaction, pair, &properties)?;
                transaction.set_properties_of(edge, &properties)?;
                (0, 1)
            }
            Self::UpdateEdges(edges) => {
                for (edge, properties) in &edges {
                    job.check()?;
                    transaction.set_properties_of(*edge, properties)?;
                }
                (0, edges.len())
            }
            Self::DeleteNodes(nodes) => (nodes.len(), deletion::delete_nodes(transaction, &nodes, job)?),
            Self::DeleteEdges(edges) => {
                for batch in edges.chunks(deletion::BATCH) {
                    job.check()?;
                    transaction.delete_numbered_edges(batch)?;
                }
                (0, edges.len())
            }
        };
        Ok(Changes { nodes, edges })
    }
}

/// The edge that `PUT EDGE` gives these properties: the one with their id, or without an id the pair's first. It is
/// added if there is none.
fn edge_to_replace(
    transaction: &mut Transaction,
    pair: EdgeRef,
    properties: &Properties,
) -> Result<NumberedEdge> {
    let Some(id) = edge_id(properties) else {
        transaction.add_edges(&[pair])?;
        return Ok(transaction.view().first_edge(pair)?);
    };
    let view = transaction.view();
    if view.has_edge(pair)? {
        for edge in view.numbered(&[pair])? {
            if edge_id(&view.properties_of(edge)?).as_ref() == Some(&id) {
                return Ok(edge);
            }
        }
    }
    Ok(transaction.add_parallel_edge(pair)?)
}
