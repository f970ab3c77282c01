//! What the tools that write graphs call their columns. In each list, the first name that is present counts.

use crate::formats::{Record, find_column};

type Names = &'static [&'static str];

pub(super) struct Convention {
    pub id: Names,
    pub kind: Names,
    pub name: Names,
    pub text: Names,
    /// A column is an edge's source only if its counterpart is there too.
    pub ends: &'static [(&'static str, &'static str)],
    pub edge_kind: Names,
    /// Whether a `label` with no name beside it is the name, and not the type.
    pub label_is_name: bool,
    /// Whether edges give the names of their nodes, and not the ids.
    pub edges_give_names: bool,
    /// Whether a name such as `code:ID` is one of neo4j-admin's.
    pub has_tags: bool,
    /// Whether the columns before an edge's source are those of nodes.
    pub has_nodes_before_edges: bool,
}

const USUAL: Convention = Convention {
    id: &["node_index", "id", "node_id", "identifier", "index", "key", "uri"],
    kind: &["~label", "labelV", "type", "node_type", "kind", "labels"],
    name: &["name", "node_name"],
    text: &["text"],
    ends: &[
        ("start_node_index", "end_node_index"),
        ("x_index", "y_index"),
        ("source_id", "target_id"),
        ("source", "target"),
        ("from_id", "to_id"),
        ("from", "to"),
        ("src", "dst"),
        ("src_id", "dst_id"),
        ("head", "tail"),
        ("subject", "object"),
        ("start_id", "end_id"),
    ],
    edge_kind: &[
        "~label",
        "labelE",
        "display_relation",
        "type",
        "edge_type",
        "relation",
        "relation_type",
        "relationship",
        "rel",
        "predicate",
        "label",
        "kind",
    ],
    label_is_name: false,
    edges_give_names: false,
    has_tags: true,
    has_nodes_before_edges: false,
};

/// The readers of GraphML and other graph formats use these names too, as no property has them.
const GREMLIN: Convention = Convention { id: &["~id"], ends: &[("~from", "~to")], has_tags: false, ..USUAL };

const ARK: Convention = Convention { id: &["index"], text: &["text", "summary"], ..USUAL };

const APOC: Convention = Convention {
    id: &["_id"],
    kind: &["_labels"],
    ends: &[("_start", "_end")],
    edge_kind: &["_type"],
    has_tags: false,
    has_nodes_before_edges: true,
    ..USUAL
};

const GRAPHRAG: Convention = Convention { text: &["text", "description"], edges_give_names: true, ..USUAL };

const GEPHI_NODES: Convention = Convention { label_is_name: true, ..USUAL };

const GEPHI_EDGES: Convention =
    Convention { edge_kind: &["label", "kind", "edge_type", "relation", "relationship"], ..USUAL };

/// Each is known by having all of these columns, spelled just so.
const KNOWN_BY: &[(Names, &Convention)] = &[
    (&["~id"], &GREMLIN),
    (&["~from", "~to"], &GREMLIN),
    (&["_id", "_labels"], &APOC),
    (&["_start", "_end", "_type"], &APOC),
    (&["human_readable_id", "type", "description"], &GRAPHRAG),
    (&["timeset"], &GEPHI_NODES),
];

impl Convention {
    pub fn of_columns(columns: &[String]) -> &'static Self {
        if let Some((_, convention)) = KNOWN_BY.iter().find(|(names, _)| has_all(columns, names)) {
            return convention;
        }
        let has = |name| find_column(columns, &[name]).is_some();
        if has("index") && has("summary") { &ARK } else { &USUAL }
    }

    /// Gephi's names are the usual ones, so its tables are known by their capitals and their first row.
    pub fn of(record: &Record) -> &'static Self {
        match record.header() {
            Some(_) if type_is_direction(record) => &GEPHI_EDGES,
            Some(header) if has_all(header, &["Id", "Label"]) => &GEPHI_NODES,
            _ => Self::of_columns(record.columns()),
        }
    }
}

pub(super) fn has_all(columns: &[String], names: &[&str]) -> bool {
    names.iter().all(|name| columns.iter().any(|column| column == name))
}

fn type_is_direction(record: &Record) -> bool {
    let find = |names| find_column(record.columns(), names);
    let (Some(column), Some(_), Some(_)) = (find(&["type"]), find(&["source"]), find(&["target"])) else {
        return false;
    };
    match record.text(column).as_deref() {
        Ok("Undirected" | "undirected") => true,
        // With none of Gephi's other columns, this may be what someone did to a film.
        Ok("Directed" | "Mixed") => find(&["label", "kind", "weight", "timeset"]).is_some(),
        _ => false,
    }
}
