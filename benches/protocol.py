"""Runs the studies of the Cognee paper: benches/python benches/protocol.py DATA OUT

For three data sets by three metrics, each has 50 trials on one graph that is merged from the paragraphs of
36 questions, of which 12 are held out. DATA holds qa/SET/official-sample.json or .jsonl, in each set's own
layout. OUT gets the databases and the reports, and a run that is stopped resumes from it.

The local reader answers unless told. Correctness needs a judge, and runs if CLEW_LLM_MODEL is set.
"""

import argparse
import json
import os
import random
import time
from pathlib import Path

from corpora import Record, clew, read
from pipeline import SETS

TRAINING, HELD_OUT = 24, 12


def sample(folder: Path, count: int) -> list[Record]:
    [path] = folder.glob("official-sample.json*")
    records = read(path) if path.suffix == ".jsonl" else json.loads(path.read_text(encoding="utf-8"))
    return random.Random(0).sample(records, count)


def quoted(path: Path) -> str:
    return json.dumps(str(path))


def main() -> None:
    has_judge = bool(os.environ.get("CLEW_LLM_MODEL"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--metrics", nargs="+", default=["em", "f1", "correctness"][: 3 if has_judge else 2])
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--questions", type=int, default=TRAINING + HELD_OUT)
    parser.add_argument("--over", help="the search space, as after OVER; else the usual one")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="such as extractor=llm")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    settings = {"answerer": "reader", "embeddings": "local", "judge": "false"}
    settings.update(one.split("=", 1) for one in args.set)
    assignments = ", ".join(f"{name} = {value}" for name, value in settings.items())
    share = HELD_OUT / (TRAINING + HELD_OUT)
    over = f"OVER {args.over}" if args.over else ""

    print("| Set | Metric | Training, starting / best | Hold-out, starting / best | Gain, 95% interval |")
    print("|---|---|---|---|---|")
    for name in args.sets:
        questions, started = args.out / f"{name}.json", time.perf_counter()
        questions.write_text(json.dumps(sample(args.data / "qa" / name, args.questions)), encoding="utf-8")
        script = [f"SET {assignments}", f"EXTRACT FROM {quoted(questions)}"]
        for metric in args.metrics:
            report = quoted(args.out / f"{name}-{metric}.html")
            study = f'TUNE "{metric}" ON {quoted(questions)} MAXIMIZE "{metric}"'
            script.append(f"{study} {over} TRIALS {args.trials} HOLDOUT {share} REPORT {report}")
        # In one process, the reader reads each passage once for all the studies.
        for metric, found in zip(args.metrics, clew(args.out / name, script)[2:], strict=True):
            scores = [one[part] for part in ("train", "holdout") for one in found["rows"]]
            gain = [found["gain"][metric][end] for end in ("mean", "low", "high")]
            row = "| {} | {} | {:.3f} / {:.3f} | {:.3f} / {:.3f} | {:+.3f}, {:+.3f} to {:+.3f} |"
            print(row.format(SETS[name], metric, *scores, *gain))
        print(f"<!-- {SETS[name]}: {time.perf_counter() - started:.0f} s -->", flush=True)


if __name__ == "__main__":
    main()
