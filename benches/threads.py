"""Searches from one Python thread and from two that share a handle. It needs a release build of the package clewdb."""

import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import clewdb

ROUNDS = 15
SECONDS = 0.5


def search_for_a_while(db: clewdb.Database, questions: list[str]) -> float:
    """Searches a second, over whole passes through the questions."""
    started, count = time.perf_counter(), 0
    while time.perf_counter() - started < SECONDS:
        for question in questions:
            db.search(question)
        count += len(questions)
    return count / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with corpus.jsonl and questions.jsonl")
    data = parser.parse_args().data
    questions = [json.loads(line)["question"] for line in (data / "questions.jsonl").read_text().splitlines()][:200]
    with TemporaryDirectory() as folder, clewdb.open(folder) as db, ThreadPoolExecutor(2) as pool:
        db.extract(data / "corpus.jsonl")
        search_for_a_while(db, questions)
        # The rounds alternate, so that a change in the machine's load falls on both.
        rounds = [
            (search_for_a_while(db, questions), sum(pool.map(search_for_a_while, [db] * 2, [questions] * 2)))
            for _ in range(ROUNDS)
        ]
    ratios = sorted(two / one for one, two in rounds)
    one, two = map(median, zip(*rounds, strict=True))
    print(f"searches a second: {one:.0f} from the main thread, {two:.0f} from two threads")
    print(f"ratio: {median(ratios):.2f}, from {ratios[0]:.2f} to {ratios[-1]:.2f} in {ROUNDS} rounds")


if __name__ == "__main__":
    main()
