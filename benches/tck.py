"""Runs the openCypher TCK: python3 benches/tck.py FOLDER, where FOLDER holds the kit's features and graphs.

A scenario passes, is refused by name, is a difference that docs/cypher.md lists, or fails. One that expects an error
passes with any error that is no refusal, as Clew has its own error codes.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from binaries import binary
from tck_features import Notation, Scenario, Step, scenarios

Reply = dict[str, Any]

# The start of a scenario's name, by the difference that it meets.
DIFFERENCES = {
    "NaN is null in JSON": [
        "clauses/return-orderby/ReturnOrderBy1 [11]",
        "clauses/return-orderby/ReturnOrderBy1 [12]",
        "clauses/with-orderBy/WithOrderBy1 [22]",
    ],
    "a property may be a list of maps": ["clauses/set/Set1 [10]"],
    "an edge has no identity but its ends, its type and its number": ["clauses/merge/Merge5 [21]"],
    "more expressions may stand in and beside an aggregate": [
        "clauses/return/Return6 [15]",
        "clauses/return-orderby/ReturnOrderBy6 [5]",
    ],
}


class RefusedError(Exception):
    pass


class WrongError(Exception):
    pass


class Clew:
    def __init__(self, program: Path, db: Path, parameters: dict[str, Any]) -> None:
        self.command = [str(program), str(db), "--format", "json", "--keep-going"]
        self.command += [f"--param-json={name}={json.dumps(value)}" for name, value in parameters.items()]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(self.command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)

    def send(self, statement: str) -> Reply:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(statement.strip().removesuffix(";") + "\n;\n")
        self.process.stdin.flush()
        reply: Reply = json.loads(self.process.stdout.readline())
        if reply.get("error", {}).get("code") == "unsupported":
            raise RefusedError(reply["error"]["message"])
        return reply

    def rows(self, statement: str) -> list[dict[str, Any]]:
        return rows_of(self.send(statement))

    def close(self) -> None:
        self.process.communicate()

    def contents(self) -> dict[str, set[Any]]:
        """What the kit counts side effects in."""
        nodes = self.rows("MATCH (n) RETURN id(n) AS id, labels(n) AS labels, properties(n) AS properties")
        edges = self.rows("MATCH ()-[r]->() RETURN id(r) AS id, properties(r) AS properties")
        return {
            "nodes": {node["id"] for node in nodes},
            "relationships": {edge["id"] for edge in edges},
            "labels": {label for node in nodes for label in node["labels"]},
            "properties": {(one["id"], repr(entry)) for one in nodes + edges for entry in one["properties"].items()},
        }


def rows_of(reply: Reply) -> list[dict[str, Any]]:
    if "error" in reply:
        raise WrongError(reply["error"]["message"])
    rows: list[dict[str, Any]] = reply["rows"]
    return rows


def spelled(value: Any, sorts_lists: bool) -> str:
    """A text that is the same for values that the kit calls equal."""
    if isinstance(value, list):
        items = [spelled(item, sorts_lists) for item in value]
        return f"[{', '.join(sorted(items) if sorts_lists else items)}]"
    if not isinstance(value, dict):
        return repr(value + 0.0 if isinstance(value, float) else value)
    if value.keys() == {"id", "labels", "properties"}:
        return f"({sorted(value['labels'])} {spelled(value['properties'], sorts_lists)})"
    if value.keys() >= {"source", "type", "target", "properties"}:
        return f"[:{value['type']} {spelled(value['properties'], sorts_lists)}]"
    if value.keys() == {"nodes", "edges"}:
        ways = zip(value["nodes"], value["edges"], strict=False)
        forward = [edge.get("forward", edge["source"] == node["id"]) for node, edge in ways]
        return f"<{[spelled(part, sorts_lists) for part in value['nodes'] + value['edges']]} {forward}>"
    return "{" + ", ".join(f"{key}: {spelled(value[key], sorts_lists)}" for key in sorted(value)) + "}"


def check_rows(step: Step, rows: list[dict[str, Any]]) -> None:
    columns, *table = step.table or [[]]
    sorts_lists = "ignoring element order" in step.words
    expected = [dict(zip(columns, (Notation(cell).value() for cell in row), strict=True)) for row in table]
    wanted, got = ([spelled(row, sorts_lists) for row in some] for some in (expected, rows))
    if (wanted != got) if "in order" in step.words else (sorted(wanted) != sorted(got)):
        raise WrongError(f"expected {wanted}, got {got}")


def check_side_effects(step: Step, before: dict[str, set[Any]], after: dict[str, set[Any]]) -> None:
    counts = {f"+{kind}": len(after[kind] - before[kind]) for kind in before}
    counts |= {f"-{kind}": len(before[kind] - after[kind]) for kind in before}
    got = {kind: count for kind, count in counts.items() if count}
    if got != {kind: int(count) for kind, count in step.table if int(count)}:
        raise WrongError(f"expected the side effects {step.table}, got {got}")


def run(scenario: Scenario, clew: Clew, graphs: Path) -> None:
    reply: Reply = {}
    before = after = clew.contents()
    for step in scenario.steps:
        words = step.words
        if words.startswith("the ") and words.endswith(" graph"):
            name = words.split()[1]
            clew.rows((graphs / name / f"{name}.cypher").read_text())
        elif words.startswith("having executed"):
            clew.rows(step.text)
        elif words.startswith("executing query"):
            before = clew.contents()
            reply = clew.send(step.text)
            after = clew.contents()
        elif words.startswith("executing control query"):
            reply = clew.send(step.text)
        elif words.startswith("the result should be"):
            check_rows(step, rows_of(reply))
        elif "side effects" in words:
            check_side_effects(step, before, after)
        elif "should be raised" in words and ("error" not in reply or before != after):
            raise WrongError(f"expected that {words}, got {reply}")


def outcome(scenario: Scenario, shared: Clew, program: Path, db: Path, graphs: Path) -> str:
    tables = [step.table for step in scenario.steps if step.words.startswith("parameters are")]
    parameters = {name: Notation(value).value() for table in tables for name, value in table}
    shared.rows("MATCH (n) DETACH DELETE n")
    clew = Clew(program, db, parameters) if parameters else shared
    try:
        run(scenario, clew, graphs)
    except RefusedError:
        return "refused"
    except WrongError as wrong:
        if any(scenario.name.startswith(start) for starts in DIFFERENCES.values() for start in starts):
            return "different"
        query = next(step.text for step in scenario.steps if step.words.startswith("executing query"))
        print(f"FAIL {scenario.name}\n  {' '.join(query.split())[:300]}\n  {str(wrong)[:400]}", flush=True)
        return "failed"
    finally:
        if parameters:
            clew.close()
    return "passed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clew", type=Path, help="the program; by default a release build")
    parser.add_argument("--only", default="", help="run the scenarios whose names hold this text")
    args = parser.parse_args()
    program = args.clew or binary("clew")
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    with TemporaryDirectory() as home:
        db = Path(home, "db")
        clew = Clew(program, db, {})
        clew.rows("SET sync = false, time_limit = 60")
        for scenario in scenarios(args.folder / "features"):
            if args.only in scenario.name:
                counts[scenario.name.split("/")[0]][outcome(scenario, clew, program, db, args.folder / "graphs")] += 1
        clew.close()
    outcomes = ["passed", "refused", "different", "failed"]
    print(f"| Scenarios | {' | '.join(outcomes)} |\n|---|---|---|---|---|")
    for part, counted in counts.items():
        print(f"| {part} | {' | '.join(str(counted[name]) for name in outcomes)} |")
    return int(any(counted["failed"] for counted in counts.values()))


if __name__ == "__main__":
    sys.exit(main())
