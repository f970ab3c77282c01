"""Measures what TUNE gains on MuSiQue, and what it costs: benches/python benches/tuning.py DATA

DATA holds qa/musique/corpus.jsonl and questions.jsonl.
"""

import argparse
import json
import os
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from binaries import binary
from corpora import clew

QUERY_TIME = "bm25_k1 IN 0.4..2.4, bm25_b IN 0.2..1.0, explore_beam IN 1..16 LOG, explore_depth IN 2..10"


def print_gain(database: Path, questions: str, seeds: range) -> None:
    """Searches the usual settings that need no other graph. Each seed holds out another third."""
    print("| Seed | Training, starting / best | Hold-out, starting / best | Gain, 95% interval |")
    print("|---|---|---|---|")
    table = []
    for seed in seeds:
        study = f'TUNE "seed {seed}" ON {questions} MAXIMIZE "recall@5" OVER {QUERY_TIME} WITH seed = {seed}'
        [found] = clew(database, [study])
        row = [100 * one[part] for part in ("train", "holdout") for one in found["rows"]]
        gain = [100 * found["gain"]["recall@5"][end] for end in ("mean", "low", "high")]
        print(
            "| {} | {:.1f} / {:.1f} | {:.1f} / {:.1f} | {:+.1f}, {:+.1f} to {:+.1f} |".format(seed, *row, *gain),
            flush=True,
        )
        table.append([*row, gain[0]])
    print("| mean | {:.1f} / {:.1f} | {:.1f} / {:.1f} | {:+.1f} |".format(*map(fmean, zip(*table, strict=True))))


def spent() -> float:
    """The CPU seconds of the processes that have ended. Unlike the clock, other work hardly moves them."""
    times = os.times()
    return times.children_user + times.children_system


def print_cost(database: Path, questions: str) -> None:
    """A study of query-time settings, beside one process that runs EVAL under the settings of each trial."""
    binary("clew")
    started = spent()
    clew(database, [f'TUNE "cost" ON {questions} MAXIMIZE "recall@5" OVER {QUERY_TIME} HOLDOUT 0'])
    tuning = spent() - started
    trials = clew(database, ['SHOW TRIALS "cost"'])[0]["rows"]
    settings = [", ".join(f"{name} = {value}" for name, value in trial["settings"].items()) for trial in trials]
    started = spent()
    results = clew(database, [f"EVAL EXPLORE ON {questions} WITH {one}" for one in settings])
    evaluating = spent() - started
    for trial, result in zip(trials, results, strict=True):
        assert abs(trial["score"] - result["metrics"]["recall@5"]["mean"]) < 1e-9, "a trial must score as EVAL does"
    print(f"| TUNE, {len(trials)} trials | {len(results)} EVALs | Ratio of CPU time |\n|---|---|---|")
    print(f"| {tuning:.1f} s | {evaluating:.1f} s | {tuning / evaluating:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["gain", "cost"])
    parser.add_argument("--seeds", type=int, nargs=2, default=[0, 4], metavar=("FIRST", "LAST"))
    args = parser.parse_args()
    folder = args.data.resolve() / "qa/musique"
    corpus, questions = (json.dumps(str(folder / name)) for name in ("corpus.jsonl", "questions.jsonl"))
    with TemporaryDirectory() as home:
        database = Path(home) / "musique"
        clew(database, [f"EXTRACT FROM {corpus}"])
        if args.only != "cost":
            print_gain(database, questions, range(args.seeds[0], args.seeds[1] + 1))
        if args.only != "gain":
            print_cost(database, questions)


if __name__ == "__main__":
    main()
