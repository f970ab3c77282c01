"""Fine-tunes a chat model on DISTILL's trajectories, and writes a merged model for vLLM or llama.cpp to serve.

With --database and --test it does the whole: it has the database's policy teach, trains, and scores the student
beside its base model. The defaults are the recipe of ARK (arXiv 2601.13969).
The loss covers the assistant's tokens only.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from clewdb import Error
from clewdb.distill import TrainingError


def positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not kind(text) > 0:
            raise argparse.ArgumentTypeError("it must be above 0")
        return kind(text)

    return number


def setting(text: str) -> tuple[str, Any]:
    name, value = text.split("=", 1)
    try:
        return name.strip(), json.loads(value)
    except ValueError:
        return name.strip(), value.strip()


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m clewdb.distill", description=__doc__)
    add = parser.add_argument
    add("file", type=Path, help="the trajectories that DISTILL wrote or, with --database, the training questions")
    add("--model", required=True, help="the student: a folder, or a name on the Hugging Face hub")
    add("--output", required=True, type=Path, help="a new folder for the merged model")
    add("--rank", type=positive(int), default=32, help="LoRA's rank (%(default)s)")
    add("--alpha", type=positive(int), default=64, help="LoRA's alpha (%(default)s)")
    add("--dropout", type=float, default=0.1, help="LoRA's dropout (%(default)s)")
    add("--learning-rate", type=positive(float), default=1e-5, help="at the start; it falls to 0 (%(default)s)")
    add("--epochs", type=positive(float), default=1, help="passes over the trajectories (%(default)s)")
    add("--batch-size", type=positive(int), default=8, help="trajectories for each update (%(default)s)")
    add("--max-length", type=positive(int), help="longer trajectories are reported and left out (the model's context)")
    add("--seed", type=int, default=0, help="for the adapter and the order of the trajectories (%(default)s)")
    add("--resume", action="store_true", help="go on from the checkpoint in the output folder")
    add = parser.add_argument_group("the whole loop").add_argument
    add("--database", type=Path, help="the database to explore")
    add("--test", type=Path, help="questions with answers, which the student is not trained on")
    add("--limit", type=positive(int), help="how many of the training questions to use")
    add("--test-limit", type=positive(int), help="how many of the test questions to use")
    add("--set", type=setting, action="append", default=[], metavar="NAME=VALUE", help="for teacher and student")
    options = parser.parse_args(arguments)
    if bool(options.database) != bool(options.test):
        parser.error("--database and --test need each other")
    if not options.database and (options.limit or options.test_limit or options.set):
        parser.error("--limit, --test-limit and --set need --database")
    if not 0 <= options.dropout < 1:
        parser.error("argument --dropout: it must be at least 0, and below 1")
    if not options.file.is_file():
        parser.error(f"there is no file {options.file}")
    return options


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse(arguments)
    # TRL trains on several GPUs only with a process for each, as torchrun starts them.
    if "WORLD_SIZE" not in os.environ:
        os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    try:
        # These libraries take seconds to load, and --help needs none of them.
        from clewdb.distill._loop import distill
        from clewdb.distill._training import train
    except ModuleNotFoundError as error:
        sys.exit(f"error: the trainer needs {error.name}; pip install 'clewdb[distill]'")
    try:
        (distill if options.database else train)(options)
    except (TrainingError, Error, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
