"""Measures the built-in pipeline's recall, and its speed beside SQLite FTS5: benches/python benches/pipeline.py DATA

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
from typing import Any

from binaries import binary
from graph_peers import words

Record = dict[str, Any]

SETS = {"hotpotqa": "HotpotQA", "2wiki": "2Wiki", "musique": "MuSiQue"}
ROUNDS = 5


def read(path: Path) -> list[Record]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def clew(database: Path, statements: list[str]) -> list[Record]:
    """The result of each statement."""
    command: list[Any] = [binary("clew"), database, "--format", "json"]
    output = subprocess.check_output(command, input=";\n".join(statements).encode())
    return [json.loads(line) for line in output.splitlines()]


def extract(database: Path, corpus: Path) -> None:
    clew(database, [f"EXTRACT FROM {json.dumps(str(corpus))}"])


def recall(database: Path, source: str, questions: list[Record]) -> str:
    """Passage recall@2 and @5: the share of a question's gold documents among those of the top chunks."""
    script = [f"{source} {json.dumps(q['question'])} TYPE chunk LIMIT 5 | RETURN document" for q in questions]
    shares: dict[int, list[float]] = {2: [], 5: []}
    for question, result in zip(questions, clew(database, script), strict=True):
        gold, found = set(map(str, question["gold_ids"])), [row["document"] for row in result["rows"]]
        for k, own in shares.items():
            own.append(len(gold.intersection(found[:k])) / len(gold))
    return " / ".join(f"{100 * fmean(own):.1f}" for own in shares.values())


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


def print_quality(data: Path, home: Path) -> None:
    table: dict[str, list[str]] = {}
    for name in SETS:
        given, bare = data / name / "corpus.jsonl", home / f"{name}.jsonl"
        bare.write_text("".join(json.dumps({"id": row["id"], "text": row["text"]}) + "\n" for row in read(given)))
        questions = read(data / name / "questions.jsonl")
        for label, corpus in [("as given", given), ("`title` removed", bare)]:
            database = home / f"{name}-{corpus.stem}"
            extract(database, corpus)
            cells = {
                "SEARCH": recall(database, "SEARCH", questions),
                "EXPLORE": recall(database, "EXPLORE", questions),
                # The weights were tuned on the first, third, fifth... question of each file.
                "EXPLORE, the half not tuned on": recall(database, "EXPLORE", questions[1::2]),
                "ASK, gold in answer / evidence": quoted(database, questions),
            }
            for row, cell in cells.items():
                table.setdefault(f"{label} | {row}", []).append(cell)
    print("| Corpus | Recall@2 / recall@5 |", " | ".join(SETS.values()), "|\n|---|---|---|---|---|")
    for row, figures in table.items():
        print(f"| {row} |", " | ".join(figures), "|")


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
        exploring = float(subprocess.check_output([timer, database, questions]))
        rounds.append((building, exploring, *time_sqlite(home / f"{number}.sqlite", read(corpus), read(questions))))
    building, exploring, indexing, querying = map(median, zip(*rounds, strict=True))
    print(f"| HotpotQA, median of {ROUNDS} | Clew | SQLite {sqlite3.sqlite_version} FTS5 | Ratio |\n|---|---|---|---|")
    print(f"| EXTRACT, against indexing | {building:.2f} s | {indexing:.2f} s | {building / indexing:.1f} |")
    print(f"| EXPLORE, against one query | {exploring:.0f} µs | {querying:.0f} µs | {exploring / querying:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["quality", "speed"])
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        for part, measure in [("quality", print_quality), ("speed", print_speed)]:
            if args.only in (None, part):
                measure(args.data.resolve() / "qa", Path(folder))
                print()


if __name__ == "__main__":
    main()
