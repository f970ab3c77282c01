"""The whole of distillation: the teacher's trajectories, training, and the student's score beside its base model's.

Each stage leaves its result in the output folder, so the same command goes on after a stop.
"""

import json
import os
from argparse import Namespace
from pathlib import Path
from typing import Any

import clewdb
from clewdb._statement import Statement
from clewdb.distill import TrainingError
from clewdb.distill._serving import serving
from clewdb.distill._training import CHECKPOINTS, train

# Any chat template can spell calls as plain text, and a student learns the schema instead of reading it.
SHARED = {"agent_prompt": "brief", "tool_calls": "schema"}
STUDENT = {"policy": "llm", "agents": 1, "agent_temperature": 0, "concurrency": 1, "model_timeout": 3600}


def distill(options: Namespace) -> None:
    if "WORLD_SIZE" in os.environ:
        raise TrainingError("torchrun can only train; give it the trajectories, without --database")
    folder: Path = options.output
    trajectories, student = folder / "trajectories.jsonl", folder / "student"
    settings = dict(options.set) | SHARED
    with clewdb.open(options.database) as db:
        # This also finds a fault in the file before the hours of training.
        tested = db.eval("search", options.test, by="question", limit=options.test_limit)
        folder.mkdir(parents=True, exist_ok=True)
        print(db.distill(options.file, trajectories, limit=options.limit, **settings))
    refuse_overlap(trajectories, {row["question"] for row in tested})
    if not (student / "config.json").exists():
        resume = any((student / CHECKPOINTS).glob("checkpoint-*"))
        train(Namespace(**vars(options) | {"file": trajectories, "output": student, "resume": resume}))
    runs = {folder / "base.jsonl": options.model, folder / "student.jsonl": str(student)}
    for run, model in runs.items():
        if not run.exists():
            score(options, model, settings | STUDENT, run)
    with clewdb.open(options.database, read_only=True) as db:
        print(db.compare(*runs))


def refuse_overlap(trajectories: Path, tested: set[str]) -> None:
    for line in trajectories.read_bytes().splitlines():
        for message in json.loads(line)["messages"]:
            if message["role"] == "user" and message["content"] in tested:
                raise TrainingError(f"the student would be trained on {message['content']!r}; take it out of --test")


def score(options: Namespace, model: str, settings: dict[str, Any], run: Path) -> None:
    statement = Statement("EVAL EXPLORE ON {} BY question", options.test).given("LIMIT", options.test_limit)
    statement.under(settings | {"model_cache": False}).add("| EXPORT TO {}", run)
    with serving(model) as served, clewdb.open(options.database, read_only=True, roles={"agents": served}) as db:
        db._run(statement)
