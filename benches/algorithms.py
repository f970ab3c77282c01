"""Checks the algorithms against igraph, and times both in one run: benches/python benches/algorithms.py DATA

DATA holds bio/nodes.tsv.gz and bio/edges.tsv.gz. Its edges get random weights for the paths.
"""

import argparse
import json
import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import igraph
from corpora import clew
from graph_peers import read_table

REPEATS = 5
PATHS = 10


def fastest(run: Callable[[], Any]) -> tuple[float, Any]:
    """The least seconds of several runs, and the last one's result."""
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - started)
    return min(times), result


def run(database: Path, source: str, column: str) -> tuple[float, dict[str, float]]:
    """The least seconds that a source takes to make its rows, and a column of those by id."""
    *explained, found = clew(database, [f"EXPLAIN {source}"] * REPEATS + [f"{source} | RETURN id, {column}"])
    return min(one["rows"][0]["ms"] for one in explained) / 1000, {row["id"]: row[column] for row in found["rows"]}


def report(name: str, ours: float, theirs: float, result: str) -> None:
    print(f"| {name} | {ours:.3f} | {theirs:.3f} | {ours / theirs:.1f} | {result} |", flush=True)


def pagerank(database: Path, graph: igraph.Graph, ids: list[str]) -> None:
    start = max(range(len(ids)), key=graph.outdegree().__getitem__)
    variants: dict[str, dict[str, Any]] = {
        "": {},
        "BOTH": {"directed": False},
        f'FROM "{ids[start]}" BOTH': {"directed": False, "reset_vertices": [start]},
    }
    for clauses, options in variants.items():
        ours, scores = run(database, f"PAGERANK {clauses}", "score")
        theirs, expected = fastest(partial(graph.personalized_pagerank, **options))
        error = sum(abs(scores.get(id, 0) - score) for id, score in zip(ids, expected, strict=True))
        report(f"`PAGERANK {clauses}".strip() + "`", ours, theirs, f"scores differ by {error:.0e} in all")


def components(database: Path, graph: igraph.Graph, ids: list[str]) -> None:
    for source, mode in [("COMPONENTS", "weak"), ("COMPONENTS STRONG", "strong")]:
        ours, numbers = run(database, source, "component")
        theirs, expected = fastest(partial(graph.connected_components, mode))
        pairs = set(zip((numbers[id] for id in ids), expected.membership, strict=True))
        assert len(pairs) == len(expected) == len(set(numbers.values())), source
        report(f"`{source}`", ours, theirs, f"the same {len(expected):,}")


def communities(database: Path, graph: igraph.Graph, ids: list[str]) -> None:
    undirected = graph.as_undirected(mode="each")
    ours, numbers = run(database, "COMMUNITIES", "community")
    theirs, expected = fastest(lambda: undirected.community_leiden("modularity"))
    modularity = undirected.modularity([numbers[id] for id in ids])
    report("`COMMUNITIES`", ours, theirs, f"modularity {modularity:.3f}, and igraph's {expected.modularity:.3f}")


def paths(database: Path, graph: igraph.Graph, ids: list[str]) -> None:
    rng = random.Random(0)
    joined = max(graph.connected_components("weak"), key=len)
    ours = theirs = 0.0
    for start, end in (rng.sample(joined, 2) for _ in range(PATHS)):
        seconds, costs = run(database, f'PATH FROM "{ids[start]}" TO "{ids[end]}" WEIGHT weight', "cost")
        ours += seconds
        seconds, expected = fastest(partial(graph.distances, start, end, "weight", mode="all"))
        theirs += seconds
        assert costs[ids[end]] == expected[0][0], (ids[start], ids[end])
    report("`PATH … WEIGHT`, one of ten", ours / PATHS, theirs / PATHS, "the same costs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    nodes = data / "bio/nodes.tsv.gz"
    ids = [row[0] for row in read_table(nodes)]
    numbers = {id: number for number, id in enumerate(ids)}
    rng = random.Random(0)
    edges: list[Any] = [(*row, rng.randint(1, 100)) for row in read_table(data / "bio/edges.tsv.gz")]
    graph = igraph.Graph(len(ids), [(numbers[source], numbers[target]) for source, _, target, _ in edges], True)
    graph.es["weight"] = [weight for *_, weight in edges]

    with TemporaryDirectory() as scratch:
        table, database = Path(scratch, "edges.tsv"), Path(scratch, "db")
        lines = ("\t".join(map(str, row)) + "\n" for row in [("source", "type", "target", "weight"), *edges])
        table.write_text("".join(lines), encoding="utf-8")
        clew(database, [f"IMPORT NODES FROM {json.dumps(str(nodes))} EDGES FROM {json.dumps(str(table))}"])
        print(f"| Seconds | Clew | igraph {igraph.__version__} | Ratio | Results |\n|---|---|---|---|---|")
        for measure in (pagerank, components, communities, paths):
            measure(database, graph, ids)


if __name__ == "__main__":
    main()
