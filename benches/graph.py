"""Times loading, SEARCH and NEIGHBORS in Clew and its peers, in one run: benches/python benches/graph.py DATA

DATA holds bio/nodes.tsv.gz, bio/edges.tsv.gz and stark-prime-questions/stark_qa.csv.
"""

import argparse
import csv
import json
import random
import sqlite3
import subprocess
import time
from collections import defaultdict
from importlib import metadata
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import graph_peers
from binaries import binary
from graph_peers import read_table, words

# A node to start from and a text to rank by; a search has no node, and a plain hop no text.
Call = tuple[str | None, str | None]
Work = dict[str, list[Call]]
# By workload, mean microseconds a call; under LOAD, seconds.
Times = dict[str, float]

CALLS = 300
LOAD = "Load (s)"
HOP = "NEIGHBORS, 20 rows and the total"
INDEXED = "NODES by an indexed property"
PEERS = ["SQLite", "Ladybug", "Tantivy", "Bm25s"]


def make_work(data: Path) -> Work:
    rng = random.Random(0)
    nodes, edges = read_table(data / "bio/nodes.tsv.gz"), read_table(data / "bio/edges.tsv.gz")
    texts = {key: f"{name} {text}" for key, _, name, text in nodes}
    around = defaultdict(set)
    for source, _, target in edges:
        around[source].add(target)
        around[target].add(source)

    def few_words(text: str) -> str:
        found, count = words(text), rng.randint(2, 3)
        start = rng.randint(0, max(0, len(found) - count))
        return " ".join(found[start : start + count])

    def toward_a_neighbor(node: str) -> Call:
        return node, few_words(texts[rng.choice(sorted(around[node]))])

    with (data / "stark-prime-questions/stark_qa.csv").open(newline="", encoding="utf-8") as file:
        questions = [row["query"] for row in csv.DictReader(file)]
    names = [name for _, _, name, _ in nodes if len(words(name)) > 1]
    # An end of a random edge is the kind of node that an agent arrives at, so hubs come up often.
    starts = [rng.choice([source, target]) for source, _, target in rng.choices(edges, k=CALLS)]
    hubs = sorted(around, key=lambda node: (-len(around[node]), node))[:20]
    return {
        "SEARCH, 2 or 3 words": [(None, few_words(name)) for name in rng.choices(names, k=CALLS)],
        "SEARCH, whole question": [(None, question) for question in rng.sample(questions, CALLS)],
        HOP: [(node, None) for node in starts],
        "NEIGHBORS ranked": [toward_a_neighbor(node) for node in starts],
        "NEIGHBORS ranked, 20 largest hubs": [toward_a_neighbor(node) for node in hubs * 5],
        INDEXED: [(None, name) for name in rng.choices([row[2] for row in nodes if row[1] == "gene"], k=CALLS)],
    }


def time_peer(name: str, graph: Path, home: Path, work: Work, totals: list[int]) -> Times:
    home.mkdir()
    started = time.perf_counter()
    peer = getattr(graph_peers, name)(graph, home)
    times = {LOAD: time.perf_counter() - started}
    if name == "SQLite":
        peer.db.execute("CREATE INDEX by_name ON node (type, name)")
    for workload, calls in work.items():
        node, text = calls[0]
        lookup = "search" if node is None else "hop" if text is None else "ranked_hop"
        if method := getattr(peer, "gene" if workload == INDEXED else lookup, None):
            arguments = [[part for part in call if part is not None] for call in calls]
            warming = [method(*each) for each in arguments]
            if workload == HOP and warming != totals:
                raise SystemExit(f"{name} and Clew count different neighbours")
            passes: list[float] = []
            while sum(passes) < 2:
                started = time.perf_counter()
                for each in arguments:
                    method(*each)
                passes.append(time.perf_counter() - started)
            times[workload] = median(passes) * 1e6 / len(calls)
    return times


def run_script(database: Path, script: str) -> float:
    """Seconds from starting the command line to its exit, with all its JSON read."""
    command: list[Any] = [binary("clew"), database, "--format", "json"]
    started = time.perf_counter()
    subprocess.run(command, input=script.encode(), stdout=subprocess.PIPE, check=True)
    return time.perf_counter() - started


def statement(workload: str, node: str | None, text: str | None) -> str:
    if workload == INDEXED:
        return f"NODES TYPE gene WHERE name = {json.dumps(text)};\n"
    if node is None:
        return f"SEARCH {json.dumps(text)};\n"
    ranking = "" if text is None else f"RANK BY {json.dumps(text)}"
    return f"NEIGHBORS OF {json.dumps(node)} {ranking} LIMIT 20;\n"


def time_command_line(database: Path, work: Work) -> Times:
    """A script of one pass is subtracted from one of 31, which takes start-up and warming out."""
    times = {}
    for workload, calls in work.items():
        script = "".join(statement(workload, *call) for call in calls)
        times[workload] = (run_script(database, script * 31) - run_script(database, script)) * 1e6 / (30 * len(calls))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    args = parser.parse_args()
    graph, work = args.data / "bio", make_work(args.data)
    with TemporaryDirectory() as folder:
        home, listed = Path(folder), Path(folder, "work.json")
        listed.write_text(json.dumps(work))
        clew = {LOAD: run_script(home / "clew", f"IMPORT FROM {json.dumps(str(graph))}")}
        run_script(home / "clew", "CREATE INDEX FOR (g:gene) ON (g.name); COMPACT")
        report = json.loads(subprocess.check_output([binary("lookups"), home / "clew", listed]))
        clew |= {workload: report[workload]["us"] for workload in work}
        times = {"Clew": clew, "Clew's command line": time_command_line(home / "clew", work)}
        times |= {name: time_peer(name, graph, home / name, work, report[HOP]["totals"]) for name in args.peers}

    print("| Work (µs) |", " | ".join(times), "|\n|" + "---|" * (len(times) + 1))
    for workload in [*work, LOAD]:
        cells = []
        for name, own in times.items():
            figure = f"{own[workload]:,.{2 if workload == LOAD else 0}f}" if workload in own else ""
            cells.append(f"{figure} ({own[workload] / clew[workload]:.1f}×)" if figure and name in PEERS else figure)
        print(f"| {workload} |", " | ".join(cells), "|")
    versions = [f"{name} {metadata.version(name)}" for name in args.peers if name != "SQLite"]
    print("\n" + ", ".join([f"SQLite {sqlite3.sqlite_version}", *versions]))


if __name__ == "__main__":
    main()
