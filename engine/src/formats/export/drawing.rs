//! Writes one HTML file that draws a graph. It loads nothing, and shows the graph's text only as text.

use std::io::{self, Write};

use clewdb_storage::{Edge, Node};
use foldhash::HashMap;
use serde_json::json;

/// Past these sizes a drawing is unreadable, and a browser takes minutes to lay it out.
pub(super) const MAX_NODES: usize = 10_000;
pub(super) const MAX_EDGES: usize = 200_000;

const PAGE: &str = include_str!("drawing.html");
const SCRIPT: &str = include_str!("drawing.js");

pub(super) fn write(out: &mut dyn Write, title: &str, nodes: &[Node], edges: &[Edge]) -> io::Result<()> {
    let numbers: HashMap<&str, usize> =
        nodes.iter().zip(0..).map(|(node, at)| (node.id.as_str(), at)).collect();
    let nodes = nodes.iter().map(|node| {
        json!({"id": node.id, "type": node.kind, "name": node.name, "text": node.text, "properties": node.properties})
    });
    let edges = edges.iter().filter_map(|edge| {
        Some(json!([numbers.get(edge.source.as_str())?, edge.kind, numbers.get(edge.target.as_str())?]))
    });
    let graph = json!({"title": title, "nodes": Vec::from_iter(nodes), "edges": Vec::from_iter(edges)});
    // Without `<`, no text can end the script element that holds it.
    let graph = graph.to_string().replace('<', "\\u003c");
    write!(
        out,
        "{PAGE}<script id=\"graph\" type=\"application/json\">{graph}</script>\n<script>\n{SCRIPT}</script>\n"
    )
}
