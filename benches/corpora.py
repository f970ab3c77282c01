"""The sets of documents and questions of the benchmarks in one form, and a way to run statements on them."""

import gzip
import json
import random
import subprocess
import tarfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from binaries import binary

Record = dict[str, Any]

MULTI_HOP = ["hotpotqa", "2wiki", "musique"]
FOLDERS = ["guide", "minutes", "postgres"]
# The multi-hop passages are Wikipedia's, which open by defining their title. A set whose name has this ending has no
# titles, and one of these sentences before each passage.
PLAIN = "-plain"
OPENINGS = [
    "Here are some notes that were kept for later.",
    "This was copied from an older file.",
    "Someone asked about this last week.",
    "The following text is a part of the collection.",
]


@dataclass
class Collection:
    """What one database is extracted from, and what it is asked. Each question has a list of `evidence`."""

    source: Path
    questions: list[Record]


def read(path: Path) -> list[Record]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in data.split(b"\n") if line]


def write(path: Path, records: Iterable[Record]) -> Path:
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def quoted(path: Path) -> str:
    return json.dumps(str(path))


def clew(database: Path, statements: Iterable[str]) -> list[Record]:
    """The result of each statement."""
    command: list[Any] = [binary("clew"), database, "--format", "json"]
    output = subprocess.check_output(command, input=";\n".join(statements).encode())
    return [json.loads(line) for line in output.split(b"\n") if line]


def collections(data: Path, name: str, scratch: Path) -> list[Collection]:
    """Those of the set `name`. Their documents are written below `scratch`."""
    if name in FOLDERS:
        if not (scratch / name).is_dir():
            with tarfile.open(data / "folders" / f"{name}.tar.xz") as archive:
                archive.extractall(scratch, filter="data")
        return [Collection(scratch / name, read(data / "folders" / f"{name}.jsonl"))]
    if name.removesuffix(PLAIN) in MULTI_HOP:
        return [multi_hop(data, name, scratch)]
    corpus, questions = (read(data / "documents" / name / f"{part}.jsonl.gz") for part in ("corpus", "questions"))
    found = []
    for scope in sorted({question.get("scope", "") for question in questions}):
        documents = [document for document in corpus if document.get("scope", "") == scope]
        source = write(scratch / f"{name}{scope}.jsonl", (without(document, "scope") for document in documents))
        found.append(Collection(source, [question for question in questions if question.get("scope", "") == scope]))
    return found


def multi_hop(data: Path, name: str, scratch: Path) -> Collection:
    folder = data / "qa" / name.removesuffix(PLAIN)
    source, questions = folder / "corpus.jsonl", read(folder / "questions.jsonl")
    if name.endswith(PLAIN):
        choose = random.Random(1).choice
        passages = ({"id": row["id"], "text": f"{choose(OPENINGS)} {row['text']}"} for row in read(source))
        source = write(scratch / f"{name}.jsonl", passages)
    for question in questions:
        question["evidence"] = [{"document": str(gold)} for gold in question["gold_ids"]]
    return Collection(source, questions)


def without(record: Record, field: str) -> Record:
    return {name: value for name, value in record.items() if name != field}
