"""Fits the ranker's weights, and writes them to engine/src/rank/weights.json: python3 benches/weights.py DATA

It keeps a database for each set under target/weights. The first run embeds five of them, which takes a while.
With --leave-out, --half or --without it writes nothing, and only reports what such a fit finds.
"""

import argparse
import json
import random
import re
import subprocess
from pathlib import Path

from binaries import binary
from corpora import FOLDERS, MULTI_HOP, PLAIN, Record, clew, collections, read, write

ROOT = Path(__file__).resolve().parent.parent
WEIGHTS = ROOT / "engine/src/rank/weights.json"
SCORERS = ["words", "meaning", "sentence_vectors", "reranker", "chain", "cite", "decline", "decline_with_vectors"]

# How much each set counts for each scorer. Only sets whose licence allows it are here. The folders have few
# questions, but only theirs are in people's own words.
SHARES: dict[str, dict[str, float]] = {
    "guide": {"words": 2, "meaning": 4, "reranker": 2, "chain": 1, "cite": 2, "decline": 2},
    "minutes": {"words": 1, "meaning": 1, "reranker": 1, "chain": 0.4, "cite": 1, "decline": 1},
    "postgres": {"words": 1, "meaning": 1.5, "reranker": 1, "chain": 0.4, "cite": 1, "decline": 1},
    "covidqa": {"words": 3, "meaning": 1.5, "chain": 1.5, "cite": 1, "decline": 1},
    "contractnli": {"words": 1, "meaning": 0.5, "chain": 0.5, "cite": 0.5, "decline": 1},
    "multihop-rag": {"words": 2, "chain": 2, "cite": 1, "decline": 2},
    "scifact": {"words": 1, "chain": 1, "decline": 0.5},
    "faquad": {"words": 1, "chain": 0.5, "decline": 1},
    "hotpotqa": {"words": 0.3, "chain": 5, "cite": 0.5, "decline": 0.5},
    "hotpotqa-plain": {"chain": 1},
    "2wiki": {"words": 0.3, "chain": 1.5, "cite": 0.5, "decline": 0.5},
    "2wiki-plain": {"chain": 1},
    "musique": {"words": 0.3, "chain": 3, "cite": 0.5, "decline": 0.5},
    "musique-plain": {"chain": 1.5},
}
EVALUATED_ONLY = ["locomo", "obliqa", "xquad-de", "xquad-ru", "xquad-tr", "xquad-zh"]
WIKIPEDIA = ["faquad", *MULTI_HOP]
MEDICINE = ["covidqa", "scifact"]
REPORTED_QUESTIONS = 400


def subject(name: str) -> str:
    if name.removesuffix(PLAIN) in WIKIPEDIA:
        return "Wikipedia"
    return "medicine" if name in MEDICINE else name


def licensed(source: Path) -> set[str]:
    """Leaves out the papers of COVID-QA that state no licence, and gives the ids of the rest."""
    papers = [paper for paper in read(source) if "cc-by" in paper["text"][:2500].lower()]
    write(source, papers)
    return {paper["id"] for paper in papers}


def questions_of(data: Path, name: str, home: Path, has_vectors: bool, settings: list[str]) -> list[Record]:
    """Builds or updates the set's databases, and gives its questions, each with its database."""
    labelled = []
    for collection in collections(data, name, home):
        questions = collection.questions
        if name == "covidqa":
            kept = licensed(collection.source)
            questions = [question for question in questions if question["evidence"][0]["document"] in kept]
        database = home / f"{name}-{collection.source.stem}.db"
        statements = [f"SET {setting}" for setting in settings]
        statements += [f"EXTRACT FROM {json.dumps(str(collection.source))}"]
        clew(database, statements + (["SET embeddings = local"] if has_vectors else []))
        labelled += [
            {"database": str(database), "question": one["question"], "evidence": one["evidence"]} for one in questions
        ]
    return labelled


def plan(args: argparse.Namespace) -> Record:
    sets = []
    for name in [*SHARES, *EVALUATED_ONLY]:
        shares = SHARES.get(name, {})
        has_vectors = "meaning" in shares and not args.no_vectors
        questions = questions_of(args.data.resolve(), name, args.home.resolve(), has_vectors, args.set)
        random.Random(1).shuffle(questions)
        train, test = questions, questions
        if args.half and shares:
            train, test = questions[::2], questions[1::2]
        if args.leave_out and name.removesuffix(PLAIN) not in args.leave_out:
            test = []
        elif args.leave_out:
            shares = {}
        if name.removesuffix(PLAIN) not in MULTI_HOP + FOLDERS:
            test = test[:REPORTED_QUESTIONS]
        one = {"name": name, "subject": subject(name), "shares": shares, "has_vectors": has_vectors}
        sets.append(one | {"train": train, "test": test})
    return {"sets": sets, "scorers": args.scorers, "without": args.without, "reranker_model": args.reranker}


def formatted(weights: Record) -> str:
    """JSON with the weights of each feature on one line."""
    text = json.dumps(weights, indent=1)
    return re.sub(r"\[[^]]*\]", lambda numbers: json.dumps(json.loads(numbers[0])), text) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scorers", nargs="*", choices=SCORERS, default=SCORERS, help="the others stay as they are")
    parser.add_argument("--reranker", default="auto", help="the cross-encoder's folder or name")
    parser.add_argument("--leave-out", nargs="+", metavar="SET", default=[], help="fit without these, report on them")
    parser.add_argument("--half", action="store_true", help="fit on half of each set's questions, report on the rest")
    parser.add_argument("--without", nargs="+", metavar="FEATURE", default=[], help="give these no weight")
    parser.add_argument("--no-vectors", action="store_true", help="embed nothing")
    parser.add_argument("--set", metavar="'NAME = VALUE'", action="append", default=[], help="stored before EXTRACT")
    parser.add_argument("--home", type=Path, default=ROOT / "target/weights", help="where the databases are kept")
    args = parser.parse_args()
    args.home.mkdir(parents=True, exist_ok=True)
    (args.home / "plan.json").write_text(json.dumps(plan(args)))
    fitted = json.loads(subprocess.check_output([binary("fit"), args.home / "plan.json", WEIGHTS]))
    print(fitted["report"], end="")
    if not (args.leave_out or args.half or args.without):
        WEIGHTS.write_text(formatted(fitted["weights"]))


if __name__ == "__main__":
    main()
