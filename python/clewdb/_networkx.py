"""Graphs to and from NetworkX."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from clewdb._values import plain

if TYPE_CHECKING:
    import networkx

Row: TypeAlias = Mapping[str, Any]

NODE_FIELDS = ("type", "name", "text", "labels")
EDGE_FIELDS = ("type",)
NODE_COLUMNS = "id, type, name, text, node.labels AS labels, properties"
# Stands before the name of a property that a field has too.
SHADOWED = "properties."


def build(nodes: Iterable[Row], edges: Iterable[Row], results: Iterable[Row]) -> networkx.MultiDiGraph:
    """The `nodes`, and those `edges` that join two of them. The other columns of `results` are attributes too."""
    import networkx

    graph = networkx.MultiDiGraph()
    for node in nodes:
        fields = {field: node[field] for field in NODE_FIELDS}
        if len(node["labels"]) == 1:
            del fields["labels"]
        graph.add_nodes_from([(node["id"], _attributes(fields, node["properties"]))])
    for row in results:
        if row["id"] in graph:
            graph.nodes[row["id"]].update((name, value) for name, value in row.items() if name not in ("id", "edges"))
    for edge in edges:
        if edge["source"] in graph and edge["target"] in graph:
            ends = edge["source"], edge["target"]
            key = graph.add_edge(*ends)
            graph.edges[ends + (key,)].update(_attributes({"type": edge["type"]}, edge["properties"]))
    return graph


def _attributes(fields: dict[str, Any], properties: Row) -> dict[str, Any]:
    return fields | {SHADOWED + name if name in fields else name: value for name, value in properties.items()}


def write(graph: networkx.Graph, folder: Path) -> tuple[Path | None, Path | None]:
    """Writes the nodes and the edges as EXPORT would, each to a file. There is none for an empty list."""
    ids: dict[str, object] = {}
    for node in graph:
        other = ids.setdefault(str(node), node)
        if other is not node:
            raise ValueError(f"the nodes {other!r} and {node!r} would both have the id {str(node)!r}; relabel one")
    nodes = ({"id": str(node)} | _record(data, NODE_FIELDS) for node, data in graph.nodes(data=True))
    edges = (
        {"source": str(source), "target": str(target)} | _record(data, EDGE_FIELDS)
        for source, target, data in graph.edges(data=True)
    )
    return (
        _write_lines(nodes, folder / "networkx-nodes.jsonl") if graph.number_of_nodes() else None,
        _write_lines(edges, folder / "networkx-edges.jsonl") if graph.number_of_edges() else None,
    )


def _record(attributes: Mapping[Any, Any], fields: tuple[str, ...]) -> dict[str, Any]:
    properties = {str(name).removeprefix(SHADOWED): value for name, value in attributes.items() if name not in fields}
    given = {field: attributes[field] for field in fields if field in attributes}
    return {"type": None} | given | {"properties": properties}


def _write_lines(records: Iterator[dict[str, Any]], path: Path) -> Path:
    encode = json.JSONEncoder(default=plain, ensure_ascii=False).encode
    with path.open("w", encoding="utf-8") as file:
        for record in records:
            try:
                file.write(encode(record) + "\n")
            except TypeError as error:
                ids = " -> ".join(repr(record[key]) for key in ("id", "source", "target") if key in record)
                raise TypeError(f"an attribute of {ids}: {error}") from None
    return path
