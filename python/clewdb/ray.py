"""TUNE with its trials as Ray tasks. It needs the extra `clewdb[ray]`, on the workers too.

The study stays in the caller's database, which asks for trials and is told their scores. A backup and the questions
go to the workers through Ray's object store. Each worker process unpacks them once, and keeps its copy between trials.
"""

from __future__ import annotations

import shutil
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import NodeDiedError, OutOfMemoryError, RayTaskError, WorkerCrashedError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

import clewdb
from clewdb import Database, Output, Study, Trial, errors
from clewdb._session import warn
from clewdb._statement import Location, Values

__all__ = ["tune"]

PIECE_BYTES = 64 << 20
SWEEP_SECONDS = 60
# As in TUNE, these say nothing about a trial's settings, so the trial stays to be run again.
STOP_THE_STUDY = (
    errors.Cancelled,
    errors.Budget,
    errors.Corrupt,
    errors.Busy,
    errors.ModelRefused,
    errors.ModelUnreachable,
)
LOST_WORKER = (WorkerCrashedError, NodeDiedError, OutOfMemoryError)


def tune(
    db: Database,
    study: str,
    questions: Location,
    metric: str,
    *,
    trials: int = 50,
    workers: int | None = None,
    report: Location | None = None,
    ray_options: Values | None = None,
    **clauses: Any,
) -> Output:
    """`db.tune`, with up to `workers` trials running at once on the Ray cluster that this process has joined.

    `ray_options` are those of each task, such as `num_cpus`. Unless told, there is a worker for each such share of the
    cluster's CPUs. The other keywords are those of `db.tune`.
    """
    if not ray.is_initialized():
        raise errors.InvalidArgument("this process has joined no Ray cluster", "call ray.init first")
    options = {"num_cpus": 1, **(ray_options or {})}
    if workers is None:
        workers = max(1, int(ray.cluster_resources().get("CPU", 1) / (options["num_cpus"] or 1)))
    if min(workers, trials) < 1:
        raise errors.InvalidArgument("a study needs at least one worker and one trial")
    opened = db.open_study(study, questions, metric, **clauses)
    try:
        asked = len(db.query("SHOW TRIALS $study", {"study": study}))
        if opened.running() or asked < trials:
            parcel = _pack(db, study, Path(questions), metric, clauses)
            try:
                _run(db, opened, parcel, asked, max(trials, asked), workers, options)
            finally:
                _sweep_all(parcel.folder, options.get("runtime_env"))
    finally:
        opened._native.close()
    return db.tune(study, questions, metric, trials=trials, report=report, **clauses)


@dataclass(frozen=True)
class _Parcel:
    """All that a worker needs to open the study."""

    folder: str  # its name in each node's temporary folder
    files: dict[Path, list[Any]]  # the references to each file's pieces
    models: dict[str, Any]
    study: str
    questions: Path
    split: Path | None
    metric: str
    clauses: dict[str, Any]


def _pack(db: Database, study: str, questions: Path, metric: str, clauses: dict[str, Any]) -> _Parcel:
    def pieces(path: Path) -> list[Any]:
        with path.open("rb") as file:
            return [ray.put(piece) for piece in iter(lambda: file.read(PIECE_BYTES), b"")]

    def place(role: str, path: Path) -> Path:
        # The name stays, since it tells the format.
        files[Path(role, path.name)] = pieces(path)
        return Path(role, path.name)

    with tempfile.TemporaryDirectory(prefix="clewdb-") as folder:
        db.backup(Path(folder, "graph"))
        files = {path.relative_to(folder): pieces(path) for path in Path(folder).rglob("*") if path.is_file()}
    clauses = dict(clauses)
    split = clauses.pop("split", None)
    split = None if split is None else place("split", Path(split))
    name = f"clewdb-ray-{uuid.uuid4().hex}"
    return _Parcel(name, files, db._models, study, place("questions", questions), split, metric, clauses)


def _run(db: Database, study: Study, parcel: _Parcel, asked: int, trials: int, workers: int, options: Values) -> None:
    task: Any = ray.remote(_evaluate)
    stored, waiting = ray.put(parcel), study.running()
    running: dict[Any, Trial] = {}
    try:
        while running or waiting or asked < trials:
            # Nothing can be compared if trial 0 fails, so it runs alone, and is the one that Ray may run again.
            room = (workers if study.best() else 1) - len(running)
            if (count := min(room - len(waiting), trials - asked)) > 0:
                waiting += study.ask(count)
                asked += count
            for trial in waiting[:room]:
                retries = 3 if trial.number == 0 else 0
                running[task.options(**{**options, "max_retries": retries}).remote(stored, trial.values)] = trial
            del waiting[:room]
            if on_progress := db._own.on_progress:
                on_progress("tuning", asked - len(waiting) - len(running), trials)
            [done], _ = ray.wait(list(running))
            _record(study, running.pop(done), done)
    finally:
        db._clear_bar()
        for unfinished in running:
            ray.cancel(unfinished, force=True)


def _record(study: Study, trial: Trial, done: Any) -> None:
    try:
        result = ray.get(done)
    except LOST_WORKER as error:
        result = errors.Limit(f"its worker was lost ({type(error).__name__})", "see Ray's logs")
    except RayTaskError as error:
        raise error.cause from error
    if not isinstance(result, errors.Error):
        study.tell(trial.number, result)
    elif trial.number == 0 or isinstance(result, STOP_THE_STUDY):
        raise result
    else:
        study.fail(trial.number, result)
        warn(f"trial {trial.number} failed because {result}")


# In a worker process: the parcel's folder, and the copy that was unpacked from it.
_copy: tuple[str, Study] | None = None


def _evaluate(parcel: _Parcel, values: dict[str, Any]) -> float | errors.Error:
    """A trial's own failure is returned, so that it can be told from a worker that cannot open the study."""
    global _copy
    if _copy is None or _copy[0] != parcel.folder:
        _copy = parcel.folder, _unpack(parcel)
    try:
        return _copy[1].evaluate(values)
    except errors.Error as error:
        return error


def _unpack(parcel: _Parcel) -> Study:
    on_this_node = Path(tempfile.gettempdir(), parcel.folder)
    on_this_node.mkdir(mode=0o700, exist_ok=True)
    root = Path(tempfile.mkdtemp(dir=on_this_node))
    for path, pieces in parcel.files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        with (root / path).open("wb") as file:
            file.writelines(ray.get(piece) for piece in pieces)
    # A writable copy would take up a plan that differs, as under another model, and then give other scores.
    db = clewdb.open(root / "graph", read_only=True, progress=False, **parcel.models)
    split = parcel.split and root / parcel.split
    try:
        return db.open_study(parcel.study, root / parcel.questions, parcel.metric, split=split, **parcel.clauses)
    except errors.ReadOnly:
        remedy = "give the workers the same release of clewdb and the same CLEW_ variables"
        raise errors.Conflict(f"a worker would run the study {parcel.study!r} differently", remedy) from None


def _sweep(folder: str) -> None:
    global _copy
    if _copy and _copy[0] == folder:
        _copy = None
    shutil.rmtree(Path(tempfile.gettempdir(), folder), ignore_errors=True)


def _sweep_all(folder: str, runtime_env: Any) -> None:
    """Removes the copies from every node, and with them those of the workers that were lost."""
    task: Any = ray.remote(_sweep)
    places = [NodeAffinitySchedulingStrategy(node["NodeID"], soft=True) for node in ray.nodes() if node["Alive"]]
    sweeps = [
        task.options(num_cpus=0, runtime_env=runtime_env, scheduling_strategy=place).remote(folder) for place in places
    ]
    ray.wait(sweeps, num_returns=len(sweeps), timeout=SWEEP_SECONDS)
