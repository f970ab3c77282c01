"""Sends a database and other files to the workers. Each worker process unpacks them once, and keeps its copy."""

from __future__ import annotations

import math
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

import ray
from ray.exceptions import NodeDiedError, OutOfMemoryError, WorkerCrashedError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from clewdb import Database, errors
from clewdb._statement import Values

PIECE_BYTES = 64 << 20
SWEEP_SECONDS = 60
LOST_WORKER = (WorkerCrashedError, NodeDiedError, OutOfMemoryError)
DATABASE = "graph"

Opened = TypeVar("Opened")


def plan_workers(workers: int | None, ray_options: Values | None) -> tuple[int, dict[str, Any]]:
    """How many tasks run at once, and the options of each."""
    if not ray.is_initialized():
        raise errors.InvalidArgument("this process has joined no Ray cluster", "call ray.init first")
    options = {"num_cpus": 1, **(ray_options or {})}
    if workers is None:
        workers = max(1, int(ray.cluster_resources().get("CPU", 1) / (options["num_cpus"] or 1)))
    if workers < 1:
        raise errors.InvalidArgument("there must be at least one worker")
    return workers, options


@dataclass(frozen=True)
class Parcel:
    folder: str  # its name in each node's temporary folder
    files: dict[Path, list[Any]]  # the references to each file's pieces
    models: dict[str, Any]
    threads: int


@contextmanager
def sent(db: Database, files: Mapping[Path, Path], options: Values) -> Iterator[Parcel]:
    """A backup of `db`, with `files` by their place beside it. Every node's copies are removed at the end."""
    with tempfile.TemporaryDirectory(prefix="clewdb-") as folder:
        db.backup(Path(folder, DATABASE))
        # No worker reads the scopes, so they stay on this machine.
        shutil.rmtree(Path(folder, DATABASE, "scopes"), ignore_errors=True)
        own = {path.relative_to(folder): path for path in Path(folder).rglob("*") if path.is_file()}
        stored = {place: _pieces(path) for place, path in {**own, **files}.items()}
    parcel = Parcel(f"clewdb-ray-{uuid.uuid4().hex}", stored, db._models, max(1, math.ceil(options["num_cpus"])))
    try:
        yield parcel
    finally:
        _sweep_all(parcel.folder, options.get("runtime_env"))


def _pieces(path: Path) -> list[Any]:
    with path.open("rb") as file:
        return [ray.put(piece) for piece in iter(lambda: file.read(PIECE_BYTES), b"")]


# In a worker process: what was opened, by the folder of its parcel.
_opened: dict[str, object] = {}


def own_copy(parcel: Parcel, open_in: Callable[[Path], Opened]) -> Opened:
    """In a worker: what `open_in` made of the folder that the parcel was unpacked to."""
    if parcel.folder not in _opened:
        # Ray only counts a task's CPUs, and leaves it to the task to keep within them.
        os.environ["CLEW_THREADS"] = os.environ["RTEN_NUM_THREADS"] = str(parcel.threads)
        on_this_node = Path(tempfile.gettempdir(), parcel.folder)
        on_this_node.mkdir(mode=0o700, exist_ok=True)
        root = Path(tempfile.mkdtemp(dir=on_this_node))
        for path, pieces in parcel.files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            with (root / path).open("wb") as file:
                file.writelines(ray.get(piece) for piece in pieces)
        _opened.clear()
        _opened[parcel.folder] = open_in(root)
    return cast(Opened, _opened[parcel.folder])


def _sweep(folder: str) -> None:
    _opened.pop(folder, None)
    shutil.rmtree(Path(tempfile.gettempdir(), folder), ignore_errors=True)


def _sweep_all(folder: str, runtime_env: Any) -> None:
    """Removes the copies from every node, and with them those of the workers that were lost."""
    task: Any = ray.remote(_sweep)
    places = [NodeAffinitySchedulingStrategy(node["NodeID"], soft=True) for node in ray.nodes() if node["Alive"]]
    sweeps = [
        task.options(num_cpus=0, runtime_env=runtime_env, scheduling_strategy=place).remote(folder) for place in places
    ]
    ray.wait(sweeps, num_returns=len(sweeps), timeout=SWEEP_SECONDS)
