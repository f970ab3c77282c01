"""Runs STaRK's test questions on a graph that `python -m clewdb.stark` has converted. It needs the package clewdb.

It prints a line of JSON for SEARCH and one for EXPLORE, with the benchmark's four metrics in percent.
"""

import argparse
import json
from pathlib import Path

import clewdb

METRICS = ("hit@1", "hit@5", "recall@20", "mrr")
# The benchmark ranks only Amazon's products and MAG's papers, but every type of Prime.
CANDIDATES = {"product", "paper"}


def setting(written: str) -> tuple[str, object]:
    name, _, value = written.partition("=")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph", type=Path, help="the converted folder")
    parser.add_argument("questions", type=Path, help="the folder with stark_qa/ and split/")
    parser.add_argument("database", type=Path, help="where to import the graph, unless it is there already")
    parser.add_argument("--split", default="test", help="the name of a file in split/")
    parser.add_argument("--limit", type=int, help="at most this many questions")
    parser.add_argument("--set", type=setting, action="append", default=[], help="a setting, such as policy=llm")
    given = parser.parse_args()

    with clewdb.open(given.database) as db:
        if not given.database.exists() or not db.schema():
            db.import_(given.graph)
        types = CANDIDATES & {row["type"] for row in db.schema() if row["kind"] == "node"}
        questions, split = given.questions / "stark_qa/stark_qa.csv", given.questions / f"split/{given.split}.index"
        for task in ("search", "explore"):
            scored = db.eval(task, questions, split=split, types=types or None, limit=given.limit, **dict(given.set))
            means = {metric: round(100 * scored.metrics[metric]["mean"], 1) for metric in METRICS}
            print(json.dumps({"task": task, "questions": scored[0]["questions"], **means, "cost": scored.cost}))


if __name__ == "__main__":
    main()
