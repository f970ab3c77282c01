"""Fine-tunes a chat model on DISTILL's trajectories, and writes a merged model for vLLM or llama.cpp to serve.

The defaults are the recipe of ARK (arXiv 2601.13969). The loss covers the assistant's tokens only.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from clewdb.distill._samples import TrainingError


def positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not kind(text) > 0:
            raise argparse.ArgumentTypeError("it must be above 0")
        return kind(text)

    return number


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m clewdb.distill", description=__doc__)
    add = parser.add_argument
    add("trajectories", type=Path, help="the file that DISTILL wrote; its validation file is found beside it")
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
    options = parser.parse_args(arguments)
    if not 0 <= options.dropout < 1:
        parser.error("argument --dropout: it must be at least 0, and below 1")
    if not options.trajectories.is_file():
        parser.error(f"there is no file {options.trajectories}")
    return options


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse(arguments)
    try:
        # These libraries take seconds to load, and --help needs none of them.
        from clewdb.distill._training import train
    except ModuleNotFoundError as error:
        sys.exit(f"error: the trainer needs {error.name}; pip install 'clewdb[distill]'")
    try:
        train(options)
    except (TrainingError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
