"""Measures Hit@1 of EXPLORE beside SEARCH on imported graphs: benches/python benches/typed_questions.py DATA

DATA holds metaqa/kb.txt with its test questions, and bio/nodes.tsv.gz and bio/edges.tsv.gz. The questions on bio are
generated: each names two nodes, or one, and its answers are all the nodes that fit.
"""

import argparse
import json
import random
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from corpora import Record, clew
from graph_peers import read_table

EACH = 200
# By kind of question, the types of the nodes that it names, the type that it asks for, and its wordings.
SHAPES: dict[str, tuple[list[tuple[str, ...]], str, list[str]]] = {
    "gene by two neighbours": (
        [("phenotype", "disease"), ("biological_process", "molecular_function", "cellular_component")],
        "gene",
        ["Which gene is linked to both {} and {}?", "Find a gene associated with {} as well as {}."],
    ),
    "disease by two neighbours": (
        [("phenotype",), ("phenotype", "gene")],
        "disease",
        ["Which disease presents with {} and {}?", "{} and {} are seen together in what disease?"],
    ),
    "gene by one neighbour": (
        [("disease",)],
        "gene",
        ["Which gene causes {}?", "What genes are implicated in {}?"],
    ),
}

DESCRIPTIONS = {
    "directed_by": "the director, who directed the film",
    "has_genre": "the genre or type of the film",
    "has_imdb_rating": "how good the film is by its rating",
    "has_imdb_votes": "how popular the film is by its votes",
    "has_tags": "a tag, a word or topic that describes the film",
    "in_language": "the language that is spoken in the film",
    "release_year": "the year or date when the film was released",
    "starred_actors": "an actor, who starred or acted in the film",
    "written_by": "the writer, who wrote the film's screenplay",
}


def generate(graph: Path, seed: int) -> list[Record]:
    rng = random.Random(seed)
    nodes = {key: (kind, name) for key, kind, name, _ in read_table(graph / "nodes.tsv.gz")}
    # Names are not unique, so a name stands for the neighbours of every node that bears it.
    around, by_name = defaultdict(set), defaultdict(set)
    for source, _, target in read_table(graph / "edges.tsv.gz"):
        for one, other in [(source, target), (target, source)]:
            around[one].add(other)
            by_name[nodes[one][1].lower()].add(other)
    questions = []
    for shape, (slots, wanted, wordings) in SHAPES.items():
        targets, made = sorted(key for key in around if nodes[key][0] == wanted), 0
        while made < EACH:
            neighbors = sorted(around[rng.choice(targets)])
            options = [[nodes[key][1] for key in neighbors if nodes[key][0] in kinds] for kinds in slots]
            names = [rng.choice(own) for own in options if own]
            if len(set(names)) < len(slots):
                continue
            common = set.intersection(*(by_name[name.lower()] for name in names))
            answers = sorted(key for key in common if nodes[key][0] == wanted)
            text = rng.choice(wordings).format(*names)
            # Half are typed as people do in a hurry.
            text = text.lower() if made % 2 else text
            questions.append({"id": f"{shape} {made}", "type": shape, "question": text, "answer_ids": answers})
            made += 1
    return questions


def print_hits(name: str, database: Path, questions: Path) -> None:
    statements = [f"EVAL {source} ON {json.dumps(str(questions))}" for source in ("SEARCH", "EXPLORE")]
    search, explore = (result["metrics_by_type"] for result in clew(database, statements))
    for kind in search:
        figures = [own[kind][metric]["mean"] for metric in ("hit@1", "hit@5") for own in (search, explore)]
        print(f"| {name}, {kind} |", " | ".join(f"{100 * figure:.1f}" for figure in figures), "|")


def import_renamed(triples: Path, database: Path) -> None:
    """MetaQA with edge types that say nothing, each described in one line."""
    names = {kind: f"r{number}" for number, kind in enumerate(DESCRIPTIONS)}
    rows = (line.split("|") for line in triples.read_text().splitlines())
    renamed = database.with_suffix(".txt")
    renamed.write_text("".join(f"{film}|{names[kind]}|{other}\n" for film, kind, other in rows))
    descriptions = json.dumps({names[kind]: text for kind, text in DESCRIPTIONS.items()})
    clew(database, [f"IMPORT FROM {json.dumps(str(renamed))}", f"SET descriptions = {descriptions}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    print("| Questions | Hit@1, SEARCH | Hit@1, EXPLORE | Hit@5, SEARCH | Hit@5, EXPLORE |\n|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        metaqa, bio, generated = Path(folder, "metaqa"), Path(folder, "bio"), Path(folder, "bio.jsonl")
        clew(metaqa, [f"IMPORT FROM {json.dumps(str(args.data / 'metaqa/kb.txt'))}"])
        for hops in (1, 2, 3):
            print_hits("MetaQA", metaqa, args.data / f"metaqa/test-{hops}hop.jsonl")
        import_renamed(args.data / "metaqa/kb.txt", Path(folder, "renamed"))
        for hops in (1, 2, 3):
            print_hits("MetaQA renamed", Path(folder, "renamed"), args.data / f"metaqa/test-{hops}hop.jsonl")
        clew(bio, [f"IMPORT FROM {json.dumps(str(args.data / 'bio'))}"])
        generated.write_text("".join(json.dumps(one) + "\n" for one in generate(args.data / "bio", args.seed)))
        print_hits("bio", bio, generated)


if __name__ == "__main__":
    main()
