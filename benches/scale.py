"""Imports a generated graph of STaRK-MAG's shape, and a tenth of it: benches/python benches/scale.py DATA

Prints time, memory and disk for each, and how long a fresh process takes to answer, beside the graph in DATA/bio.
It needs Linux, and about 8 GB in the temporary folder.
"""

import argparse
import json
import re
import subprocess
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from binaries import binary


def command(database: Path, statement: str) -> list[Any]:
    return [binary("clew"), database, "--format", "json", "-c", statement]


def rows(database: Path, statement: str) -> list[dict[str, Any]]:
    return list(json.loads(subprocess.check_output(command(database, statement)))["rows"])


def load(graph: Path, database: Path) -> tuple[float, int]:
    """Seconds, and the most KiB of memory that was not mapped files, sampled every 10 ms."""
    importing = command(database, f"IMPORT FROM {json.dumps(str(graph))}")
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(importing, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            if found := re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peak = max(peak, int(found[1]))
            time.sleep(0.01)
    if process.returncode:
        raise SystemExit(f"importing {graph} failed")
    return time.perf_counter() - started, peak


def first_answer(database: Path, statements: list[str]) -> float:
    """The median milliseconds from starting a process to its exit, each running one statement."""
    times = []
    for statement in statements:
        asking, started = command(database, statement), time.perf_counter()
        subprocess.run(asking, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - started)
    return median(times) * 1e3


def measure(name: str, graph: Path, database: Path) -> None:
    seconds, peak = load(graph, database)
    schema = rows(database, "SCHEMA")
    nodes, edges = (sum(row["count"] for row in schema if row["kind"] == kind) for kind in ("node", "edge"))
    samples = [rows(database, f"NODES LIMIT 1 OFFSET {nodes * at // 41}")[0] for at in range(41)]
    searches = [f"SEARCH {json.dumps(' '.join(node['name'].split()[:3]))}" for node in samples]
    hops = [f"NEIGHBORS OF {json.dumps(node['id'])} LIMIT 20" for node in samples]
    disk = sum(path.stat().st_size for path in database.rglob("*") if path.is_file())
    print(
        f"| {name} | {nodes:,} | {edges:,} | {seconds:.1f} | {peak / 1024:,.0f} | {disk / 2**20:,.0f} "
        f"| {first_answer(database, searches):.1f} | {first_answer(database, hops):.1f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    print("| Graph | Nodes | Edges | Import (s) | Memory (MiB) | Disk (MiB) | SEARCH (ms) | NEIGHBORS (ms) |")
    print("|---|---|---|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        measure("bio", data / "bio", Path(folder, "bio"))
        for name, scale in [("a tenth", 0.1), ("MAG's shape", 1)]:
            graph = Path(folder, f"graph-{scale}")
            subprocess.run([binary("generate"), graph, str(scale)], check=True)
            measure(name, graph, Path(folder, f"database-{scale}"))


if __name__ == "__main__":
    main()
