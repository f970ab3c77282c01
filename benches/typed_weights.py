"""Fits engine/src/rank/typed_weights.json: benches/python benches/typed_weights.py DATA

It fits on questions made from typed_wordings.tsv, on MetaQA's training questions, and on DATA/typed/questions.jsonl.
For those last it also reports what fits that have not seen them find. The weights choose which interpretations are
made, so after a change to the features, run it twice.
"""

import argparse
import json
import random
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import typed_templates
from binaries import binary
from corpora import Record, clew, read
from numpy.typing import NDArray
from weights import formatted

Vector = NDArray[np.float64]
ROOT = Path(__file__).resolve().parent.parent
WEIGHTS = ROOT / "engine/src/rank/typed_weights.json"
# How much each set counts in all.
SHARES = {"bio": 3.0, "air": 1.5, "movies": 1.5, "medicine": 0.7, "metaqa": 1.5, "natural": 2.0}
EACH_WORDING = 4
METAQA_QUESTIONS = 450
DECAY = 0.0006
STEPS = 400
FOLDS = 5


@dataclass
class Example:
    question: Record
    interpretations: list[Record]
    features: Vector
    # For each interpretation, how right its nodes are, from 0 to 1.
    merits: Vector


def merit(nodes: list[str], gold: set[str]) -> float:
    """Average precision, less a little for further nodes that are wrong."""
    hits = np.array([node in gold for node in nodes], dtype=float)
    if not hits.any():
        return 0.0
    precision = (hits * hits.cumsum() / np.arange(1, len(hits) + 1)).sum() / min(len(gold), 25)
    return float(precision**2 * (0.6 + 0.4 * hits.mean()))


def example(question: Record, interpretations: list[Record], names: list[str]) -> Example:
    places = {name: at for at, name in enumerate(names)}
    features = np.zeros((len(interpretations), len(names)))
    for row, one in zip(features, interpretations, strict=True):
        for name, value in one["features"]:
            row[places[name]] += value
    gold = set(question["answer_ids"])
    merits = np.array([merit([node for node, _ in one["nodes"]], gold) for one in interpretations])
    return Example(question, interpretations, features, merits)


def fit(examples: list[Example]) -> Vector:
    """Raises the logarithm of the expected merit under a softmax over each question's interpretations, by Adam."""
    examples = [one for one in examples if one.merits.max(initial=0) > 0.1]
    sets = [one.question["set"] for one in examples]
    shares = np.array([SHARES[name] / sets.count(name) for name in sets])
    sizes = [len(one.merits) for one in examples]
    starts = np.cumsum([0, *sizes[:-1]])
    features = np.vstack([one.features for one in examples])
    merits = np.concatenate([one.merits for one in examples])
    weights, mean, square = np.zeros((3, features.shape[1]))
    for step in range(1, STEPS + 1):
        scores = features @ weights
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes)) + 1e-30
        guessed, wanted = (own / np.repeat(np.add.reduceat(own, starts), sizes) for own in (odds, odds * merits))
        slope = ((guessed - wanted) * np.repeat(shares / shares.sum(), sizes)) @ features + DECAY * weights
        mean, square = 0.9 * mean + 0.1 * slope, 0.99 * square + 0.01 * slope**2
        weights -= 0.1 * (1 - step / STEPS) * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return np.asarray(weights)


def measure(one: Example, weights: Vector) -> tuple[float, float, float]:
    """Hit@1, Hit@5 and recall@20, with nodes ranked as EXPLORE ranks them."""
    scores = one.features @ weights
    chances: defaultdict[str, float] = defaultdict(float)
    for odds, interpretation in zip(np.exp(scores - scores.max(initial=-99)), one.interpretations, strict=True):
        for node, share in interpretation["nodes"]:
            chances[node] += odds * share
    gold = one.question["answer_ids"]
    hits = [node in gold for node in sorted(chances, key=lambda node: (-chances[node], node))[:20]]
    return any(hits[:1]), any(hits[:5]), sum(hits) / len(gold)


def report(title: str, scores: list[tuple[float, float, float]]) -> None:
    print(f"| {title} | {len(scores)} |", " | ".join(f"{100 * mean:.1f}" for mean in np.mean(scores, axis=0)), "|")


def questions_on(graph: str, source: Path, data: Path) -> list[Record]:
    sets = {graph: typed_templates.questions(graph, source, EACH_WORDING)}
    sets["natural"] = [one for one in read(data / "typed/questions.jsonl") if one["graph"] == graph]
    if graph == "movies":
        sets["metaqa"] = random.Random(1).sample(read(data / "metaqa/train.jsonl"), METAQA_QUESTIONS)
    return [one | {"set": name} for name, questions in sets.items() for one in questions]


def collect(data: Path, home: Path, names: list[str]) -> list[Example]:
    examples = []
    for graph, source in typed_templates.sources(data).items():
        database = home / f"{graph}.db"
        if not database.exists():
            clew(database, [f"IMPORT FROM {json.dumps(str(source))}"])
        questions = questions_on(graph, source, data)
        texts = json.dumps([one["question"] for one in questions]).encode()
        lines = subprocess.check_output([binary("interpretations"), database, WEIGHTS], input=texts).splitlines()
        examples += [example(one, json.loads(line), names) for one, line in zip(questions, lines, strict=True)]
    return examples


def fit_and_report(examples: list[Example]) -> Vector:
    natural = [one for one in examples if one.question["set"] == "natural"]
    others = [one for one in examples if one.question["set"] != "natural"]
    print("| Questions | Count | Hit@1 | Hit@5 | Recall@20 |\n|---|---|---|---|---|")
    without = fit(others)
    report("natural, fitted on none of them", [measure(one, without) for one in natural])
    crossed = []
    for fold in range(FOLDS):
        weights = fit(others + [one for at, one in enumerate(natural) if at % FOLDS != fold])
        crossed += [measure(one, weights) for one in natural[fold::FOLDS]]
    report("natural, cross-validated", crossed)
    weights = fit(examples)
    for name in SHARES:
        report(f"{name}, fitted on", [measure(one, weights) for one in examples if one.question["set"] == name])
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--home", type=Path, default=ROOT / "target/typed-weights", help="where the databases are kept")
    args = parser.parse_args()
    args.home.mkdir(parents=True, exist_ok=True)
    stored = json.loads(WEIGHTS.read_text())
    names = [name for scorer in stored.values() for name in scorer["features"]]
    fitted = dict(zip(names, fit_and_report(collect(args.data, args.home, names)), strict=True))
    for scorer in stored.values():
        scorer["features"] = {name: [round(fitted[name], 3)] for name in scorer["features"]}
    WEIGHTS.write_text(formatted(stored))


if __name__ == "__main__":
    main()
