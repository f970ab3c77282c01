"""Reads the openCypher TCK: its scenarios, and the notation of the values that they expect."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

TOKEN = re.compile(r"'(?:\\.|[^'\\])*'|`[^`]*`|-?\d*\.?\d+(?:[eE][-+]?\d+)?|-?\w+|\S")
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}
WORDS = {"null": None, "true": True, "false": False, "NaN": float("nan")}


@dataclass
class Step:
    words: str
    text: str = ""
    table: list[list[str]] = field(default_factory=list)


@dataclass
class Scenario:
    name: str
    steps: list[Step]


def cells(line: str) -> list[str]:
    parts = re.findall(r"((?:\\.|[^|\\])*)\|", line.strip()[1:])
    return [re.sub(r"\\([\\|n])", lambda found: ESCAPES.get(found[1], found[1]), part.strip()) for part in parts]


def blocks(path: Path) -> Iterator[Scenario]:
    """The background and each scenario. The examples of an outline are its last steps."""
    block = Scenario("", [])
    lines = iter(path.read_text(encoding="utf-8").splitlines())
    for line in map(str.strip, lines):
        if line.startswith(("Scenario", "Background")):
            yield block
            block = Scenario(line.split(":", 1)[1].strip(), [])
        elif line == '"""':
            block.steps[-1].text = "\n".join(takewhile(lambda line: line != '"""', map(str.strip, lines)))
        elif line.startswith("|"):
            block.steps[-1].table.append(cells(line))
        elif found := re.match(r"(?:Given|And|When|Then) (.*)|(Examples):", line):
            block.steps.append(Step(found[1] or found[2]))
    yield block


def filled(step: Step, example: dict[str, str]) -> Step:
    def fill(text: str) -> str:
        return re.sub(r"<(\w+)>", lambda found: example.get(found[1], found[0]), text)

    return replace(step, text=fill(step.text), table=[list(map(fill, row)) for row in step.table])


def scenarios(features: Path) -> Iterator[Scenario]:
    for path in sorted(features.rglob("*.feature")):
        background: list[Step] = []
        for block in blocks(path):
            if not block.name:
                background = block.steps
                continue
            name = f"{path.relative_to(features).with_suffix('')} {block.name}"
            steps = background + [step for step in block.steps if step.words != "Examples"]
            tables = [step.table for step in block.steps if step.words == "Examples"]
            examples = [dict(zip(table[0], row, strict=True)) for table in tables for row in table[1:]]
            for example in examples or [{}]:
                yield Scenario(name, [filled(step, example) for step in steps])


class Notation:
    """Reads a value into the JSON that Clew gives for it, with `forward` in place of the ends of a path's edge."""

    def __init__(self, text: str) -> None:
        self.tokens = TOKEN.findall(text)[::-1]

    def take(self, token: str) -> bool:
        is_next = self.tokens[-1:] == [token]
        if is_next:
            self.tokens.pop()
        return is_next

    def value(self) -> Any:
        if self.tokens[-1] == "{":
            return self.entries()
        token = self.tokens.pop()
        if token == "(":
            return self.node()
        if token == "<":
            return self.path()
        if token == "[":
            return self.edge() if self.tokens[-1] == ":" else self.items()
        if token.startswith("'"):
            return re.sub(r"\\(.)", lambda found: ESCAPES.get(found[1], found[1]), token[1:-1])
        if token in WORDS:
            return WORDS[token]
        return int(token) if re.fullmatch(r"-?\d+", token) else float(token)

    def items(self) -> list[Any]:
        items = []
        while not self.take("]"):
            items.append(self.value())
            self.take(",")
        return items

    def entries(self) -> dict[str, Any]:
        entries = {}
        if self.take("{"):
            while not self.take("}"):
                key = self.tokens.pop().strip("`")
                self.take(":")
                entries[key] = self.value()
                self.take(",")
        return entries

    def node(self) -> dict[str, Any]:
        labels = []
        while self.take(":"):
            labels.append(self.tokens.pop())
        node = {"id": None, "labels": labels, "properties": self.entries()}
        self.take(")")
        return node

    def edge(self) -> dict[str, Any]:
        self.take(":")
        edge = {"source": None, "type": self.tokens.pop(), "target": None, "properties": self.entries()}
        self.take("]")
        return edge

    def path(self) -> dict[str, Any]:
        nodes = [self.value()]
        edges = []
        while not self.take(">"):
            is_forward = not self.take("<")
            self.take("-")
            edges.append(self.value() | {"forward": is_forward})
            self.take("-")
            if is_forward:
                self.take(">")
            nodes.append(self.value())
        return {"nodes": nodes, "edges": edges}
