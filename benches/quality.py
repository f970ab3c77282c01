"""Measures how much of the gold evidence Clew finds, against the floors in floors.json: python3 benches/quality.py DATA

It asks at most 400 questions of each set of documents. The two smaller folders are also asked with local embeddings,
which downloads that model, and with --full the third too. --record makes the figures, less a margin, the new floors.
The figures with --reranker have no floors.
"""

import argparse
import json
import math
import random
import sys
import unicodedata
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from corpora import FOLDERS, MULTI_HOP, PLAIN, Record, clew, collections, without

Figures = dict[str, float]

FLOORS = Path(__file__).with_name("floors.json")
SEVEN = ["contractnli", "covidqa", "locomo", "multihop-rag", "obliqa", "minutes", "postgres"]
VECTORS = " with vectors"
SAMPLE = 400
MARGIN = 1.0
# Each processor rounds a model's numbers in its own way, and one question of a small folder is worth 3 points.
MARGIN_WITH_VECTORS = 6.0
RUN = 24


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def found_within(gold: list[Record], rows: list[Record], budget: int) -> float:
    """The share of the gold that has half its runs of letters in the first `budget` characters of its document's rows.

    A row with no document counts for any.
    """
    shown: dict[str | None, str] = defaultdict(str)
    for row in rows:
        shown[row.get("document")] += letters(row["text"][:budget])
        budget = max(0, budget - len(row["text"]))

    def is_found(piece: Record) -> bool:
        wanted, text = letters(piece["text"]), shown[piece["document"]] + shown[None]
        runs = [wanted[at : at + RUN] for at in range(max(1, len(wanted) - RUN + 1))]
        return 2 * sum(one in text for one in runs) >= len(runs)

    return fmean(map(is_found, gold))


def of_documents(gold: list[Record], rows: list[Record]) -> Figures:
    wanted, ranked = {piece["document"] for piece in gold}, [row["document"] for row in rows]
    gains = [1 / math.log2(rank + 2) for rank in range(10)]
    hits = (gain for gain, document in zip(gains, dict.fromkeys(ranked), strict=False) if document in wanted)
    return {
        "recall@5": len(wanted.intersection(ranked[:5])) / len(wanted),
        "nDCG@10": sum(hits) / sum(gains[: len(wanted)]),
    }


def score(gold: list[Record], long: Record, plain: Record) -> Figures:
    """From a statement that gives 40 rows, and a plain ASK."""
    answers = any(row["cited"] for row in plain["rows"])
    if not gold:
        return {"declined if unanswerable": not answers}
    if "text" not in gold[0]:
        return of_documents(gold, long["rows"]) | {"answered": answers}
    return {
        "6,000": found_within(gold, long["rows"], 6000),
        "2,000": found_within(gold, long["rows"], 2000),
        "answer": found_within(gold, [{"text": plain["answer"]}], 1000),
        "answered": answers,
    }


def measure(data: Path, name: str, home: Path, overrides: str = "") -> Figures:
    scratch = home / name
    scratch.mkdir(parents=True, exist_ok=True)
    found = collections(data, name.removesuffix(VECTORS), scratch)
    every = [question["id"] for collection in found for question in collection.questions]
    sample = len(every) if name.removesuffix(PLAIN) in MULTI_HOP else min(len(every), SAMPLE)
    asked = set(random.Random(1).sample(every, sample))
    scores: dict[str, list[float]] = defaultdict(list)
    for collection in found:
        questions = [question for question in collection.questions if question["id"] in asked]
        statements = [f"SET answerer = evidence, embeddings = {'local' if name.endswith(VECTORS) else 'off'}"]
        statements.append(f"EXTRACT FROM {json.dumps(str(collection.source))}")
        for question in questions:
            text = json.dumps(question["question"], ensure_ascii=False)
            wants_documents = any("text" not in piece for piece in question["evidence"])
            long = f"EXPLORE {text} LIMIT 40 | RETURN document" if wants_documents else f"ASK {text} LIMIT 40"
            statements += [f"{long} {overrides}", f"ASK {text} {overrides}"]
        results = clew(scratch / f"{collection.source.stem}.db", statements)[2:]
        for question, long_result, plain in zip(questions, results[::2], results[1::2], strict=True):
            for figure, value in score(question["evidence"], long_result, plain).items():
                scores[figure].append(value)
    return {figure: 100 * fmean(values) for figure, values in scores.items()}


def means(table: dict[str, Figures], names: list[str]) -> Figures:
    return {figure: fmean(table[name][figure] for name in names) for figure in ("6,000", "2,000", "answer")}


def floors_of(name: str, figures: Figures) -> Figures:
    if name.removesuffix(VECTORS) in FOLDERS and name.endswith(VECTORS):
        # A folder has too few unanswerable questions for a floor that rounding cannot break.
        steady = without(figures, "declined if unanswerable")
        return {figure: round(value - MARGIN_WITH_VECTORS, 1) for figure, value in steady.items()}
    return {figure: round(value - MARGIN, 1) for figure, value in figures.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--full", action="store_true", help="also embed PostgreSQL's manual, which takes minutes")
    parser.add_argument("--home", type=Path, help="keep the databases here, and use them again")
    parser.add_argument("--reranker", metavar="MODEL", help="also ask the embedded folders with this reranker_model")
    parser.add_argument("--record", action="store_true")
    args = parser.parse_args()
    with_vectors = [name + VECTORS for name in FOLDERS if name != "postgres" or args.full or args.record]
    names = [*SEVEN, "guide", *with_vectors, "scifact", *MULTI_HOP, *(name + PLAIN for name in MULTI_HOP)]
    reranked = {}
    with TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        data, home = args.data.resolve(), (args.home or Path(scratch)).resolve()
        # The slowest sets start first, so that no core is idle at the end.
        runs = {name: pool.submit(measure, data, name, home) for name in dict.fromkeys([*with_vectors, *names])}
        table = {name: runs[name].result() for name in names}
        for name in with_vectors if args.reranker else []:
            overrides = f"WITH reranker = local, reranker_model = {json.dumps(args.reranker)}"
            reranked[f"{name}, reranked"] = measure(data, name, home, overrides)
    table["the seven sets"] = means(table, SEVEN)
    if len(with_vectors) == len(FOLDERS):
        table["the folders" + VECTORS] = means(table, with_vectors)
    for name, figures in (table | reranked).items():
        print(f"{name:32}", *(f"{figure} {value:.1f}" for figure, value in figures.items()), sep="   ")
    if args.record:
        lines = (f" {json.dumps(name)}: {json.dumps(floors_of(name, own))}" for name, own in table.items())
        FLOORS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    floors = json.loads(FLOORS.read_text())
    failures = 0
    for name, figures in table.items():
        for figure, floor in floors[name].items():
            if figures[figure] < floor:
                print(f"{name}: {figure} is {figures[figure]:.1f}, below its floor of {floor}", file=sys.stderr)
                failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
