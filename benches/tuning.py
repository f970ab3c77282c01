"""Measures what TUNE and LEARN gain, and what a study costs: python3 benches/tuning.py DATA EXPERIMENT

small-chunks: TUNE on MuSiQue, from chunks that are far too small.
documents:    TUNE and then LEARN on sets of documents, from the default settings.
cost:         the processor time of a study, beside that of an EVAL for each of its trials.
"""

import argparse
import os
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from corpora import Collection, Record, clew, collections, quoted, read, write

QUERY_TIME = "bm25_k1 IN 0.4..2.4, bm25_b IN 0.2..1.0, explore_beam IN 1..16 LOG, explore_depth IN 2..10"
STAGES = ["default", "tuned", "learned"]
# Five chunks of the default size.
DEFAULT_TOKENS = 1120


def hold_out(questions: list[Record], path: Path) -> str:
    """Writes a split file with a third of the questions."""
    held = random.Random(1).sample(questions, len(questions) // 3)
    path.write_text("".join(f"{question['id']}\n" for question in held))
    return quoted(path)


def difference(database: Path, before: Path, after: Path, metric: str) -> str:
    *_, result = clew(
        database, ["BEGIN", "COMMIT", f"COMPARE {quoted(before)} TO {quoted(after)} | WHERE metric = '{metric}'"]
    )
    [row] = result["rows"]
    points = (100 * row[name] for name in ("before", "after", "gain", "low", "high"))
    return "{} questions, {:.1f} to {:.1f}: {:+.1f} ({:+.1f} to {:+.1f})".format(row["questions"], *points)


def small_chunks(data: Path, home: Path, trials: int) -> None:
    folder = data / "qa/musique"
    questions = quoted(folder / "questions.jsonl")
    held = hold_out(read(folder / "questions.jsonl"), home / "held.index")
    extract = f"EXTRACT FROM {quoted(folder / 'corpus.jsonl')}"
    _, default = clew(home / "default", [extract, f"EVAL EXPLORE ON {questions} SPLIT {held}"])
    print(f"the default settings: recall@5 is {100 * default['metrics']['recall@5']['mean']:.1f}")
    clew(home / "small", ["SET chunk_size = 24", extract])
    for name, clauses in [("plain", ""), ("recall", f"MAXIMIZE 'recall@5' WITH recall_budget = {DEFAULT_TOKENS}")]:
        [found] = clew(home / "small", [f"TUNE {name} ON {questions} TRIALS {trials} HOLDOUT {held} {clauses}"])
        print(name, found["rows"], found["best"], found["verdict"], sep="\n  ", flush=True)


def tune_and_learn(collection: Collection, home: Path, trials: int, over: str | None) -> list[list[Record]]:
    """The held-out questions' scores at each of the stages. Without `over`, TUNE searches its usual settings."""
    questions = quoted(write(home / "questions.jsonl", collection.questions))
    held = hold_out(collection.questions, home / "held.index")
    evaluate = f"EVAL ASK ON {questions} SPLIT {held} BY question"
    statements = [f"EXTRACT FROM {quoted(collection.source)}", evaluate]
    space = f"OVER {over}" if over else ""
    statements += [f"TUNE study ON {questions} {space} TRIALS {trials} HOLDOUT {held}", "APPLY study", evaluate]
    statements += [f"LEARN FROM {questions} HOLDOUT {held}", evaluate]
    _, default, study, _, tuned, fit, learned = clew(home / f"{collection.source.stem}.db", statements)
    print(f"  {collection.source.stem}: {study['best']}, new weights kept: {fit['kept']}", flush=True)
    return [result["rows"] for result in (default, tuned, learned)]


def documents(data: Path, home: Path, trials: int, name: str, over: str | None) -> None:
    """A set with several scopes has a database for each, and their held-out questions are scored together."""
    runs = [tune_and_learn(collection, home, trials, over) for collection in collections(data, name, home)]
    files = [home / f"{name}-{stage}.jsonl" for stage in STAGES]
    for at, file in enumerate(files):
        write(file, (row for run in runs for row in run[at]))
    for stage, file in zip(STAGES[1:], files[1:], strict=True):
        print(f"{name}, {stage}:", difference(home / "empty", files[0], file, "evidence@2000"), flush=True)


def spent() -> float:
    """The CPU seconds of the processes that have ended. Unlike the clock, other work hardly moves them."""
    times = os.times()
    return times.children_user + times.children_system


def cost(data: Path, home: Path, trials: int) -> None:
    """A study of query-time settings, beside one process that runs EVAL under the settings of each trial."""
    database, questions = home / "musique", quoted(data / "qa/musique/questions.jsonl")
    clew(database, [f"EXTRACT FROM {quoted(data / 'qa/musique/corpus.jsonl')}"])
    started = spent()
    clew(database, [f'TUNE "cost" ON {questions} MAXIMIZE "recall@5" OVER {QUERY_TIME} TRIALS {trials} HOLDOUT 0'])
    tuning = spent() - started
    rows = clew(database, ['SHOW TRIALS "cost"'])[0]["rows"]
    settings = [", ".join(f"{name} = {value}" for name, value in trial["settings"].items()) for trial in rows]
    started = spent()
    results = clew(database, [f"EVAL EXPLORE ON {questions} WITH {one}" for one in settings])
    evaluating = spent() - started
    for trial, result in zip(rows, results, strict=True):
        assert abs(trial["score"] - result["metrics"]["recall@5"]["mean"]) < 1e-9, "a trial must score as EVAL does"
    print(f"| TUNE, {len(rows)} trials | {len(results)} EVALs | Ratio of CPU time |\n|---|---|---|")
    print(f"| {tuning:.1f} s | {evaluating:.1f} s | {tuning / evaluating:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("experiment", choices=["small-chunks", "documents", "cost"])
    parser.add_argument("--sets", nargs="+", default=["locomo", "obliqa", "xquad-de", "faquad"], help="for documents")
    parser.add_argument("--over", help="for documents: what TUNE searches, as after OVER")
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--home", type=Path, help="keep the databases in this new folder")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        data, home = args.data.resolve(), (args.home or Path(scratch)).resolve()
        home.mkdir(exist_ok=True)
        if args.experiment == "small-chunks":
            small_chunks(data, home, args.trials)
        elif args.experiment == "cost":
            cost(data, home, args.trials)
        else:
            for name in args.sets:
                documents(data, home, args.trials, name, args.over)


if __name__ == "__main__":
    main()
