"""Checks that costs grow no faster than the job, and that small writes do not wear a database.

Run it as benches/python benches/growth.py. It needs GNU time.
"""

import argparse
import json
import os
import random
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from binaries import binary

WRITES = 1000
SYLLABLES = [consonant + vowel for consonant in "bdgklmnprstv" for vowel in "aou"]
WORDS = [a + b + c for a in SYLLABLES for b in SYLLABLES for c in SYLLABLES]


def prose(size: int, seed: int = 0) -> str:
    """About `size` bytes on one line: sentences of Zipf-distributed words, with a name in every other one."""
    rng = random.Random(seed)
    words = [WORDS[int(len(WORDS) ** rng.random()) - 1] for _ in range(size // 7 + 1)]
    for at in range(len(words)):
        words[at] = words[at].title() if at % 16 == 0 or at % 32 in (6, 7) else words[at]
        words[at] += "." if at % 16 == 15 else ""
    return " ".join(words)


def reading(statement: str, name: str, content: str) -> str:
    Path(name).write_text(content)
    return f"{statement} FROM '{name}'"


def hub(n: int) -> str:
    return "BEGIN; PUT NODE 'hub';" + "".join(f"PUT NODE '{i}'; PUT EDGE 'hub' to '{i}';" for i in range(n)) + "COMMIT"


def asking(n: int) -> str:
    question = json.dumps(prose(n, seed=1))
    return f"{reading('EXTRACT', 'short.txt', prose(200_000))}; SEARCH {question}; ASK {question}"


def wide(n: int) -> str:
    return reading("IMPORT", "wide.csv", "id," + ",".join(f"c{i}" for i in range(n)) + "\na" + ",1" * n + "\n")


# Each job's larger size, and the script that does it at any size.
JOBS: dict[str, tuple[int, Callable[[int], str]]] = {
    "a document on one line, bytes": (10**8, lambda n: reading("EXTRACT", "line.txt", prose(n))),
    "a document of one word, bytes": (10**8, lambda n: reading("EXTRACT", "word.txt", "x" * n)),
    "a string in a statement, bytes": (10**8, lambda n: f"PUT NODE 'a' {{note: '{'x' * n}'}}"),
    "a list in a condition, items": (10**6, lambda n: f"PUT NODE 'a'; NODES WHERE n IN {list(range(n))}"),
    "a chain of ORs, tests": (10**5, lambda n: "PUT NODE 'a'; NODES WHERE " + " OR ".join(["n = 1"] * n)),
    "a transaction that builds a hub, edges": (10**5, hub),
    "a question, bytes": (10**5, asking),
    "a table's width, columns": (10**5, wide),
}


def run(database: Path, script: str) -> tuple[float, float, float]:
    """The seconds that the command line takes, those of the processor, and its peak memory in MiB."""
    Path("script.clew").write_text(script)
    command, started = [binary("clew"), database, "--format=json", "-f", "script.clew"], time.perf_counter()
    # A fork would count this process's memory too.
    timed = subprocess.run(
        ["time", "-f%U %S %M", *map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    if timed.returncode:
        raise SystemExit(timed.stderr.decode())
    user, system, memory = map(float, timed.stderr.splitlines()[-1].split())
    return time.perf_counter() - started, user + system, memory / 1024


def print_growth(share: float) -> None:
    print("| Job | Size | Processor seconds | Against a tenth | MiB | Against a tenth |\n|---|---|---|---|---|---|")
    for name, (full, script) in JOBS.items():
        size, costs = int(full * share), []
        for n in (size // 10, size):
            with TemporaryDirectory() as database:
                costs.append(run(Path(database), script(n))[1:])
        cells = [f"{large:,.1f} | {large / small:.1f}×" for small, large in zip(*costs, strict=True)]
        print(f"| {name} | {size:,} |", " | ".join(cells), "|", flush=True)


def print_wear() -> None:
    texts = [prose(200, seed) for seed in range(WRITES)]
    for number, text in enumerate(texts):
        run(Path("worn"), f"PUT NODE '{number}' {{text: '{text}'}}")
    rows = "".join(f"{number},{text}\n" for number, text in enumerate(texts))
    run(Path("loaded"), reading("IMPORT", "nodes.csv", "id,text\n" + rows))
    pairs = [[run(Path(name), f"SEARCH '{text[:20]}'")[0] for name in ("worn", "loaded")] for text in texts[:200]]
    worn, loaded = (median(times) * 1e3 for times in zip(*pairs, strict=True))
    print(f"Open and search: {worn:.1f} ms after {WRITES} one-write runs, {loaded:.1f} ms after one import")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["growth", "wear"])
    parser.add_argument("--share", type=float, default=1, help="of each job's size")
    args = parser.parse_args()
    binary("clew")
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        if args.only != "wear":
            print_growth(args.share)
        if args.only != "growth":
            print_wear()


if __name__ == "__main__":
    main()
