"""Makes questions with answers from the model-written wordings in typed_wordings.tsv.

A row's `routes` say how to compute the answers. Each route is a node type and steps such as `>edge` or `<edge:type`;
`&` intersects routes, and `!` subtracts one. `*type` is all nodes of a type. The last part may be a condition: `max`,
`min`, `least` or `equal`, on a property or on a step. In a wording, `{0}` names the start of the first route, `{word}`
is a word that the answers have, `{text}` some words of the one answer, and `{number}` that of the condition.
"""

import csv
import gzip
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from corpora import Record

ROOT = Path(__file__).resolve().parent.parent
MOST_ANSWERS = 25
LOWER_CASE = 0.3
TRIES = 3000
OTHER_WORDS = ["really", "strange", "kind of", "getting", "too much", "the usual", "people", "small", "working"]


@dataclass
class Graph:
    source: Path
    nodes: dict[str, Record] = field(default_factory=dict)
    steps: defaultdict[str, defaultdict[str, set[str]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(set))
    )

    def link(self, source: str, kind: str, target: str) -> None:
        self.steps[f">{kind}"][source].add(target)
        self.steps[f"<{kind}"][target].add(source)

    def walk(self, starts: set[str], steps: list[str]) -> set[str]:
        ends = starts
        for step in steps:
            edge, _, kind = step.partition(":")
            ends = {end for node in ends for end in self.steps[edge].get(node, ())} - starts
            ends = {end for end in ends if kind in ("", self.nodes[end]["type"])}
        return ends

    def measure(self, node: str, name: str) -> float:
        """A property, the number that a step leads to, or else how many nodes it leads to."""
        if not name.startswith(">"):
            return float(self.nodes[node][name])
        ends = self.walk({node}, [name])
        return max(map(float, ends), default=0) if name.endswith("year") else len(ends)


def rows(path: Path) -> Iterator[Record]:
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
        is_tabbed = ".tsv" in path.suffixes
        yield from csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if is_tabbed else csv.DictReader(file)


def sources(data: Path) -> dict[str, Path]:
    shared = {"air": data / "formats/gremlin", "bio": data / "bio", "movies": data / "metaqa/kb.txt"}
    return shared | {"medicine": ROOT / "examples/medicine"}


def load(source: Path) -> Graph:
    graph = Graph(source)
    if source.is_file():
        for line in source.read_text().splitlines():
            subject, kind, target = line.split("|")
            graph.link(subject, kind, target)
            graph.nodes |= {name: {"type": "node", "name": name} for name in (subject, target)}
        return graph
    for row in rows(next(source.glob("nodes.*"))):
        node = {column.partition(":")[0].lstrip("~"): value for column, value in row.items()}
        graph.nodes[node["id"]] = node
    for row in rows(next(source.glob("edges.*"))):
        columns = ("~from", "~label", "~to") if "~from" in row else ("source", "type", "target")
        graph.link(*(row[column] for column in columns))
    return graph


def spell(node: Record, rng: random.Random) -> str:
    """One of the ways in which people call a node."""
    if "code" in node:
        short = re.sub(r" (International |Regional |Municipal )?Airport$", "", node["desc"])
        return str(rng.choice([node["city"]] * 4 + [node["code"], node["desc"], short]) if node["city"] else short)
    others = re.search(r"(?:aliases|Synonyms): (.*)", node.get("text", ""))
    if others and rng.random() < 0.25:
        return rng.choice(re.split(r"[;,] ", others[1]))
    name: str = node["name"]
    if node["type"] == "disease" and rng.random() < 0.5:
        return re.sub(r",.*| \d+\w?$", "", name)
    if node["type"] in ("phenotype", "symptom") and name[1:].islower():
        return name.lower()
    return name


def long_words(text: str) -> list[str]:
    return re.findall(r"[a-z]{5,}", text.partition("Synonyms")[0].lower())


class Maker:
    def __init__(self, graph: Graph, rng: random.Random) -> None:
        self.graph, self.rng = graph, rng
        self.by_type: defaultdict[str, list[str]] = defaultdict(list)
        self.by_name: defaultdict[str, set[str]] = defaultdict(set)
        for key, node in graph.nodes.items():
            self.by_type[node["type"]].append(key)
            self.by_name[(node.get("name") or node["city"]).lower()].add(key)

    def start(self, kind: str, steps: list[str], answers: set[str] | None) -> str | None:
        """A node of this type, from which the steps lead to one of the answers so far."""
        if answers is None:
            return self.rng.choice(self.by_type[kind])
        backward = [{"<": ">", ">": "<"}[step[0]] + step[1:].partition(":")[0] for step in reversed(steps)]
        found = self.graph.walk({self.rng.choice(sorted(answers))}, backward)
        starts = sorted(node for node in found if self.graph.nodes[node]["type"] == kind)
        return self.rng.choice(starts) if starts else None

    def follow(self, routes: list[list[str]]) -> tuple[list[str], set[str]]:
        """The names of the routes' starts, and the answers."""
        names: list[str] = []
        answers = None
        for kind, *steps in routes:
            if kind.startswith("*"):
                return [], set(self.by_type[kind[1:]])
            start = self.start(kind.lstrip("!"), steps, answers)
            if start is None or (name := spell(self.graph.nodes[start], self.rng)) in names:
                return [], set()
            names.append(name)
            namesakes = {node for node in self.by_name[name.lower()] if self.graph.nodes[node]["type"] == kind}
            ends = self.graph.walk({start} | namesakes, steps)
            answers = ends if answers is None else answers - ends if kind.startswith("!") else answers & ends
            if not answers:
                break
        return names, answers or set()

    def narrow(self, answers: set[str], condition: str) -> tuple[int, set[str]]:
        test, _, name = condition.partition(":")
        values = {node: self.graph.measure(node, name) for node in answers}
        ordered = sorted(values.values())
        number = {"max": ordered[-1], "min": ordered[0]}.get(test, self.rng.choice(ordered[-MOST_ANSWERS:]))
        passing = {node for node, value in values.items() if value == number or (test == "least" and value > number)}
        return int(number), passing if len(passing) < len(answers) else set()

    def attempt(self, pattern: str, wording: str) -> Record | None:
        routes = [route.split() for route in pattern.split("&")]
        condition = routes[-1].pop() if re.match(r"(max|min|least|equal):", routes[-1][-1]) else None
        names, answers = self.follow(routes)
        if not answers:
            return None
        slots: dict[str, object] = {}
        node = self.graph.nodes[self.rng.choice(sorted(answers))]
        if condition:
            slots["number"], answers = self.narrow(answers, condition)
        if "{word}" in wording:
            words = long_words(node["text"] if node["type"] in ("gene", "drug") else node["name"])
            if not words or len(answers) < 2:
                return None
            slots["word"] = word = self.rng.choice(words)
            answers = {key for key in answers if word in "{name} {text}".format(**self.graph.nodes[key]).lower()}
        if "{text}" in wording:
            words = long_words(node["text"])
            if len(words) < (1 if node["type"] == "drug" else 5):
                return None
            kept = [words[at] for at in sorted(self.rng.sample(range(len(words)), min(len(words), 4)))]
            kept.insert(self.rng.randrange(len(kept)), self.rng.choice(OTHER_WORDS))
            slots["text"] = " ".join(kept)
        if not 0 < len(answers) <= MOST_ANSWERS or any(len(name) > 45 for name in names):
            return None
        text = wording.format(*names, **slots)
        text = text.lower() if self.rng.random() < LOWER_CASE else text
        return {"question": text, "answer_ids": sorted(answers), "type": pattern}


def questions(name: str, source: Path, each: int) -> list[Record]:
    """Up to `each` questions for every wording of the graph `name`."""
    maker = Maker(load(source), random.Random(1))
    made = []
    for row in rows(ROOT / "benches/typed_wordings.tsv"):
        for wording in row["wordings"].split(" | ") if row["graph"] == name else []:
            attempts = (maker.attempt(row["routes"], wording) for _ in range(TRIES))
            made += [question for _, question in zip(range(each), filter(None, attempts), strict=False)]
    return made
