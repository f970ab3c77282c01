"""Measures how often ASK quotes the answer, and its speed beside SQLite: benches/python benches/pipeline.py DATA

DATA holds qa/SET/corpus.jsonl and qa/SET/questions.jsonl for hotpotqa, 2wiki and musique.
"""

import argparse
import json
import sqlite3
import subprocess
import time
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

from binaries import binary
from corpora import Record, clew, read
from graph_peers import words

SETS = {"hotpotqa": "HotpotQA", "2wiki": "2Wiki", "musique": "MuSiQue"}
ROUNDS = 5


def extract(database: Path, corpus: Path) -> None:
    clew(database, [f"EXTRACT FROM {json.dumps(str(corpus))}"])


def quoted(database: Path, questions: list[Record]) -> str:
    """How often ASK's answer, and its evidence, hold the gold answer. Yes and no are not quotable."""
    questions = [q for q in questions if q["answer"].lower() not in ("yes", "no")]
    in_answer, in_evidence = [], []
    for q, result in zip(
        questions, clew(database, [f"ASK {json.dumps(q['question'])}" for q in questions]), strict=True
    ):
        golds = [gold.lower() for gold in [q["answer"], *q.get("answer_aliases", [])]]
        in_answer.append(any(gold in result["answer"].lower() for gold in golds))
        in_evidence.append(any(gold in row["text"].lower() for gold in golds for row in result["rows"]))
    return f"{100 * fmean(in_answer):.1f} / {100 * fmean(in_evidence):.1f}"


def print_quoted(data: Path, home: Path) -> None:
    cells = []
    for name in SETS:
        extract(home / name, data / name / "corpus.jsonl")
        cells.append(quoted(home / name, read(data / name / "questions.jsonl")))
    print("| |", " | ".join(SETS.values()), "|\n|---|---|---|---|")
    print("| ASK, gold answer in the answer / in any row |", " | ".join(cells), "|")


def time_sqlite(path: Path, passages: list[Record], questions: list[Record]) -> tuple[float, float]:
    """Seconds to index passages that are already parsed, and mean microseconds of an ORed query for ten rows."""
    rows = [(passage["title"], passage["text"]) for passage in passages]
    started = time.perf_counter()
    db = sqlite3.connect(path)
    db.execute("CREATE VIRTUAL TABLE passages USING fts5(title, text, tokenize = 'porter unicode61')")
    with db:
        db.executemany("INSERT INTO passages VALUES (?, ?)", rows)
    indexing = time.perf_counter() - started
    db.execute("INSERT INTO passages(passages) VALUES ('optimize')")
    db.commit()
    # Without the stop words that Clew drops, which would make SQLite several times slower.
    queries = [" OR ".join(f'"{word}"' for word in words(question["question"])) for question in questions]
    select = "SELECT rowid FROM passages WHERE passages MATCH ? ORDER BY bm25(passages) LIMIT 10"
    for _ in ("warming", "timed"):
        started = time.perf_counter()
        for query in queries:
            db.execute(select, [query]).fetchall()
    return indexing, (time.perf_counter() - started) * 1e6 / len(queries)


def print_speed(data: Path, home: Path) -> None:
    corpus, questions = data / "hotpotqa/corpus.jsonl", data / "hotpotqa/questions.jsonl"
    timer, rounds = binary("questions"), []
    binary("clew")
    for number in range(ROUNDS):
        database, started = home / f"timed-{number}", time.perf_counter()
        extract(database, corpus)
        building = time.perf_counter() - started
        asking = float(subprocess.check_output([timer, database, questions]))
        rounds.append((building, asking, *time_sqlite(home / f"{number}.sqlite", read(corpus), read(questions))))
    building, asking, indexing, querying = map(median, zip(*rounds, strict=True))
    print(f"| HotpotQA, median of {ROUNDS} | Clew | SQLite {sqlite3.sqlite_version} FTS5 | Ratio |\n|---|---|---|---|")
    print(f"| EXTRACT, against indexing | {building:.2f} s | {indexing:.2f} s | {building / indexing:.1f} |")
    print(f"| ASK, against one query | {asking:.0f} µs | {querying:.0f} µs | {asking / querying:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["quoted", "speed"])
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        for part, measure in [("quoted", print_quoted), ("speed", print_speed)]:
            if args.only in (None, part):
                measure(args.data.resolve() / "qa", Path(folder))
                print()


if __name__ == "__main__":
    main()
