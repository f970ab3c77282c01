"""Measures LEARN on typed graphs: python3 benches/distillation.py DATA

DATA holds metaqa/kb.txt, train.jsonl and the three test files, and bio/.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from corpora import clew, quoted, read, write
from typed_questions import generate


def print_hits(name: str, database: Path, graph: Path, lessons: list[Path], tests: list[Path]) -> None:
    """Hit@1 for each type of question, after a new database has learned from `lessons`."""
    statements = [f"IMPORT FROM {quoted(graph)}", f"LEARN FROM {', '.join(map(quoted, lessons))}"]
    statements += [f"EVAL EXPLORE ON {quoted(test)} WITH policy = learned" for test in tests]
    rows = [row for result in clew(database, statements)[2:] for row in result["rows"][1:]]
    print(name, *(f"{row['type']} {100 * row['hit@1']:.1f}" for row in rows), sep="   ", flush=True)


def measure_metaqa(data: Path, home: Path) -> None:
    graph, training = data / "kb.txt", data / "train.jsonl"
    tests = [data / f"test-{hops}hop.jsonl" for hops in (1, 2, 3)]
    print_hits("MetaQA, from answers", home / "teacher", graph, [training], tests)
    unlabelled = write(home / "unlabelled.jsonl", ({"question": one["question"]} for one in read(training)))
    trajectories = [home / "runs.jsonl", home / "runs.validation.jsonl"]
    distill = f"DISTILL FROM {quoted(unlabelled)} TO {quoted(trajectories[0])}"
    clew(home / "teacher", [f"{distill} WITH policy = learned, agent_prompt = brief"])
    print_hits("MetaQA, from that policy's trajectories", home / "pupil", graph, trajectories, tests)


def measure_bio(graph: Path, home: Path) -> None:
    questions = generate(graph, seed=1)
    asked = {one["question"].lower() for one in questions}
    others = [one for one in generate(graph, seed=2) if one["question"].lower() not in asked]
    training, test = write(home / "bio-train.jsonl", others), write(home / "bio-test.jsonl", questions)
    print_hits("bio, from answers", home / "bio", graph, [training], [test])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data.resolve()
    with TemporaryDirectory() as home:
        measure_metaqa(data / "metaqa", Path(home))
        measure_bio(data / "bio", Path(home))


if __name__ == "__main__":
    main()
