//! The part of a graph that an export holds, and how much it shows of each node and edge.

use clewdb_storage::{Edge, Node, NodeRef, NumberedEdge, Properties, Value, View};
use foldhash::HashSet;

use crate::Result;
use crate::base::schema;
use crate::operators::{Field, NodeValues, lookup};

/// Some nodes of a graph, and edges between them.
pub(crate) struct Subgraph<'a> {
    pub view: &'a View,
    pub nodes: Vec<NodeRef>,
    /// Without a list, every edge that joins two of the nodes.
    pub edges: Option<Vec<NumberedEdge>>,
    /// Whether a `WHERE` chose the nodes. A relation then shows only what their own chunks say.
    pub is_filtered: bool,
    /// The nodes that are there only to join others, and show no text and no properties.
    pub outlined: HashSet<NodeRef>,
    /// Whether those show their names. They do not where they may have failed the `WHERE` on the way to a row.
    pub names_outlined: bool,
    /// What `RETURN` chose. Without it, all is shown.
    pub shown: Option<Shown>,
    /// An algorithm's results, which are written as properties under these names.
    pub computed: Vec<(String, NodeValues)>,
}

/// The fields that are shown beside ids and types, without which there is no graph.
#[derive(Default)]
pub(crate) struct Shown {
    pub of_nodes: Vec<Field>,
    pub of_edges: Vec<Field>,
    /// For the nodes that one of the listed edges leaves, and those that one enters.
    pub of_sources: Vec<Field>,
    pub of_targets: Vec<Field>,
}

/// Reads a subgraph's nodes and edges as they are to be written.
pub(super) struct Contents<'a> {
    graph: &'a Subgraph<'a>,
    sources: HashSet<NodeRef>,
    targets: HashSet<NodeRef>,
    /// The ids of the chunks whose relations may be shown. None allows all.
    chunks: Option<HashSet<&'a str>>,
}

impl<'a> Subgraph<'a> {
    /// These nodes and all edges among them, whole.
    pub fn new(view: &'a View, nodes: Vec<NodeRef>) -> Self {
        Self {
            view,
            nodes,
            edges: None,
            is_filtered: false,
            outlined: HashSet::default(),
            names_outlined: true,
            shown: None,
            computed: Vec::new(),
        }
    }
}

impl<'a> Contents<'a> {
    pub fn new(graph: &'a Subgraph<'a>) -> Result<Self> {
        let mut chunks = None;
        if graph.is_filtered {
            for node in &graph.nodes {
                let head = graph.view.head(*node)?;
                if graph.view.node_kind_name(head.kind) != schema::CHUNK {
                    continue;
                }
                let allowed: &mut HashSet<_> = chunks.get_or_insert_default();
                if graph.names_outlined || !graph.outlined.contains(node) {
                    allowed.insert(head.id);
                }
            }
        }
        let edges = if graph.shown.is_some() { graph.edges.as_ref() } else { None };
        let listed = || edges.into_iter().flatten();
        Ok(Self {
            graph,
            sources: listed().map(|edge| edge.pair.source).collect(),
            targets: listed().map(|edge| edge.pair.target).collect(),
            chunks,
        })
    }

    pub fn node(&self, number: NodeRef) -> Result<Node> {
        let mut node = self.stored_node(number)?;
        for (name, computed) in &self.graph.computed {
            node.properties.extend(computed.get(number).map(|value| (name.clone(), value.clone())));
        }
        Ok(node)
    }

    fn stored_node(&self, number: NodeRef) -> Result<Node> {
        let mut node = self.graph.view.node(number)?;
        if self.graph.outlined.contains(&number) {
            let name = if self.graph.names_outlined { &node.name } else { &node.id };
            node = Node::new(&node.id).with_kind(&node.kind).with_name(name);
        }
        let Some(shown) = &self.graph.shown else { return Ok(node) };
        let mut fields = Vec::from_iter(&shown.of_nodes);
        if self.sources.contains(&number) {
            fields.extend(&shown.of_sources);
        }
        if self.targets.contains(&number) {
            fields.extend(&shown.of_targets);
        }
        let mut cut = Node::new(&node.id).with_kind(&node.kind);
        for field in &fields {
            match field {
                Field::Name => cut.name.clone_from(&node.name),
                Field::Text => cut.text.clone_from(&node.text),
                Field::Labels | Field::LabelsOrProperty => cut.extra_labels.clone_from(&node.extra_labels),
                _ => {}
            }
        }
        cut.properties = chosen(&node.properties, fields);
        Ok(cut)
    }

    /// None for a relation that only hidden chunks state.
    pub fn edge(&self, edge: NumberedEdge) -> Result<Option<Edge>> {
        let mut edge = lookup::edge(self.graph.view, edge)?;
        if let Some(chunks) = &self.chunks
            && edge.kind == schema::RELATED_TO
            && !keep_support(&mut edge.properties, chunks)
        {
            return Ok(None);
        }
        if let Some(shown) = &self.graph.shown {
            edge.properties = chosen(&edge.properties, &shown.of_edges);
        }
        Ok(Some(edge))
    }
}

/// The properties that `fields` name.
fn chosen<'a>(properties: &Properties, fields: impl IntoIterator<Item = &'a Field>) -> Properties {
    let mut chosen = Properties::new();
    for field in fields {
        match field {
            Field::Properties => return properties.clone(),
            Field::LabelsOrProperty => {
                if let Some(labels) = properties.get("labels") {
                    chosen.insert("labels".to_owned(), labels.clone());
                }
            }
            Field::Property(property) => {
                if let Some((name, value)) = property.entry(properties) {
                    chosen.insert(name.to_owned(), value.clone());
                }
            }
            _ => {}
        }
    }
    chosen
}

/// Cuts a relation's phrases to those of `chunks`, and says whether the relation is still to be shown.
fn keep_support(properties: &mut Properties, chunks: &HashSet<&str>) -> bool {
    let list = |name| properties.get(name).and_then(Value::as_list);
    let (Some(support), Some(phrases)) = (list(schema::SUPPORT), list(schema::PHRASES)) else { return true };
    let statements = support.iter().cloned().zip(phrases.iter().cloned());
    let (support, phrases): (Vec<_>, Vec<_>) =
        statements.filter(|(chunk, _)| chunk.as_str().is_some_and(|id| chunks.contains(id))).unzip();
    let is_supported = !support.is_empty();
    properties.insert(schema::SUPPORT.to_owned(), support.into());
    properties.insert(schema::PHRASES.to_owned(), phrases.into());
    is_supported
}
