"""TUNE with its trials as Ray tasks. The study stays in the caller's database, which is told their scores."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayTaskError

import clewdb
from clewdb import Database, Output, Study, Trial, errors
from clewdb._session import warn
from clewdb._statement import Location, Values, is_location
from clewdb.ray._copies import DATABASE, LOST_WORKER, Parcel, own_copy, plan_workers, sent

# As in TUNE, these say nothing about a trial's settings, so the trial stays to be run again.
STOP_THE_STUDY = (
    errors.Cancelled,
    errors.Budget,
    errors.Corrupt,
    errors.Busy,
    errors.ModelRefused,
    errors.ModelUnreachable,
)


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
    workers, options = plan_workers(workers, ray_options)
    if trials < 1:
        raise errors.InvalidArgument("a study needs at least one trial")
    opened = db.open_study(study, questions, metric, **clauses)
    try:
        asked = len(db.query("SHOW TRIALS $study", {"study": study}))
        if opened.running() or asked < trials:
            given = {"questions": questions, "metric": metric, **clauses}
            paths = {
                name: Path(given[name]) for name in ("questions", "split", "holdout") if is_location(given.get(name))
            }
            # A file's name stays, since it tells the format.
            places = {name: Path(name, path.name) for name, path in paths.items()}
            with sent(db, {places[name]: path for name, path in paths.items()}, options) as parcel:
                _run(db, opened, _Setup(parcel, study, given, places), asked, max(trials, asked), workers, options)
    finally:
        opened._native.close()
    return db.tune(study, questions, metric, trials=trials, report=report, **clauses)


@dataclass(frozen=True)
class _Setup:
    """All that a worker needs to open the study."""

    parcel: Parcel
    study: str
    keywords: dict[str, Any]
    places: dict[str, Path]  # where in the parcel the keywords' files lie

    def open(self, root: Path) -> Study:
        # A writable copy would take up a plan that differs, as under another model, and then give other scores.
        db = clewdb.open(root / DATABASE, read_only=True, progress=False, **self.parcel.models)
        try:
            files: dict[str, Any] = {name: root / path for name, path in self.places.items()}
            return db.open_study(self.study, **self.keywords | files)
        except errors.ReadOnly:
            remedy = "give the workers the same release of clewdb and the same CLEW_ variables"
            raise errors.Conflict(f"a worker would run the study {self.study!r} differently", remedy) from None


def _run(db: Database, study: Study, setup: _Setup, asked: int, trials: int, workers: int, options: Values) -> None:
    task: Any = ray.remote(_evaluate)
    stored, waiting = ray.put(setup), study.running()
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


def _evaluate(setup: _Setup, values: dict[str, Any]) -> float | errors.Error:
    """A trial's own failure is returned, so that it can be told from a worker that cannot open the study."""
    study = own_copy(setup.parcel, setup.open)
    try:
        return study.evaluate(values)
    except errors.Error as error:
        return error
