"""EXTRACT with its calls to models spread over Ray tasks.

A worker extracts one share of the documents into its own copy, and returns the replies and vectors that this took. The
caller then extracts the same share, and finds them all at hand. So the graph is the one that it would build alone.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayTaskError

import clewdb
from clewdb import Database, Output, errors
from clewdb._database import extraction
from clewdb._session import warn
from clewdb._statement import Locations, Statement, Values, is_location
from clewdb.ray._copies import DATABASE, LOST_WORKER, Parcel, own_copy, plan_workers, sent

SHARES_PER_WORKER = 8
MOST_LOSSES = 3


def extract(
    db: Database,
    paths: Locations,
    *,
    source: str | None = None,
    properties: Values | None = None,
    workers: int | None = None,
    shares: int | None = None,
    ray_options: Values | None = None,
    **settings: Any,
) -> Output:
    """`db.extract`, with up to `workers` shares of the documents being read at once on the Ray cluster.

    Every node must find the documents at the same paths. Each share is committed when it is done, so the same call
    goes on after a stop. `budget_calls` and `budget_tokens` hold for all the workers together.
    """
    workers, options = plan_workers(workers, ray_options)
    count = SHARES_PER_WORKER * workers if shares is None else shares
    if count < 1:
        raise errors.InvalidArgument("there must be at least one share")
    given: Any = [paths] if is_location(paths) else paths
    absolute = [Path(path).absolute() for path in given]

    def statement(**more: int) -> Statement:
        return extraction(absolute, source, properties, settings | more)

    # The first write creates a database that is new.
    db.query("BEGIN; COMMIT")
    current = {row["name"]: row["value"] for row in db.query("SHOW SETTINGS")} | settings
    if current["dry_run"]:
        return db._run(statement())
    if not current["model_cache"]:
        raise errors.InvalidArgument("the workers' replies come back through the cache", "turn model_cache on")

    budget = _Budget({name: current[name] for name in ("budget_calls", "budget_tokens") if current[name]})
    waiting = [_Share(number) for number in range(count)]
    running: dict[Any, _Share] = {}
    counts = Counter[str]()
    task: Any = ray.remote(_extract_share)
    task = task.options(**{**options, "max_retries": 0})
    with sent(db, {}, options) as parcel:
        stored = ray.put(parcel)
        try:
            while waiting or running:
                while waiting and len(running) < workers and not budget.is_spent():
                    share = waiting.pop(0)
                    share.allowance = budget.take(min(workers - len(running), len(waiting) + 1))
                    own = statement(shares=count, share=share.number, **share.allowance)
                    running[task.remote(stored, own, share.results)] = share
                if not running:
                    raise errors.Budget("the budget for calls to models is spent", "run it again to go on")
                if on_progress := db._own.on_progress:
                    on_progress("extracting shares", count - len(waiting) - len(running), count)
                [done], _ = ray.wait(list(running))
                share = running.pop(done)
                if _receive(db, share, done, budget):
                    [row] = db._run(statement(shares=count, share=share.number, **budget.at_least_one()))
                    counts.update({name: row[name] for name in ("added", "replaced", "chunks")})
                else:
                    waiting.insert(0, share)
        finally:
            db._clear_bar()
            for unfinished in running:
                ray.cancel(unfinished, force=True)
    # Only the whole can tell which documents are gone. To it, the work of the shares is unchanged.
    whole = db._run(statement(**budget.at_least_one()))
    for name, number in counts.items():
        whole[0][name] += number
    whole[0]["unchanged"] -= counts["added"] + counts["replaced"]
    whole.fields.pop("usage", None)
    if budget.usage:
        whole.fields["usage"] = dict(budget.usage)
    return whole


@dataclass
class _Share:
    number: int
    losses: int = 0
    allowance: dict[str, int] = field(default_factory=dict)
    results: list[bytes] = field(default_factory=list)  # of the attempts that ran out of their allowance


@dataclass
class _Budget:
    """What is left of each limit that is set. An allowance counts as spent until its task says otherwise."""

    left: dict[str, int]
    usage: Counter[str] = field(default_factory=Counter)

    def is_spent(self) -> bool:
        return any(left <= 0 for left in self.left.values())

    def take(self, takers: int) -> dict[str, int]:
        allowance = {name: max(1, left // takers) for name, left in self.left.items()}
        self.left = {name: left - allowance[name] for name, left in self.left.items()}
        return allowance

    def settle(self, allowance: dict[str, int], usage: dict[str, int]) -> None:
        self.usage.update(usage)
        tokens = sum(number for name, number in usage.items() if name.endswith("tokens"))
        spent = {"budget_calls": usage.get("calls", 0), "budget_tokens": tokens}
        self.left = {name: left + allowance[name] - spent[name] for name, left in self.left.items()}

    def at_least_one(self) -> dict[str, int]:
        """As settings, in which 0 would mean no limit."""
        return {name: max(1, left) for name, left in self.left.items()}


def _receive(db: Database, share: _Share, done: Any, budget: _Budget) -> bool:
    """Stores what a task has paid for, and says whether its share is complete."""
    try:
        outcome, results = ray.get(done)
    except LOST_WORKER as error:
        share.losses += 1
        if share.losses == MOST_LOSSES:
            raise errors.Limit(f"share {share.number} has lost {MOST_LOSSES} workers", "see Ray's logs") from error
        warn(f"the worker of share {share.number} was lost ({type(error).__name__}), so it is read again")
        return False
    except RayTaskError as error:
        raise error.cause from error
    db._connection().add_model_results(results)
    if isinstance(outcome, errors.Budget):
        share.results.append(results)
        return False
    if isinstance(outcome, errors.Error):
        raise outcome
    budget.settle(share.allowance, Output(*outcome).fields.get("usage", {}))
    return True


def _extract_share(parcel: Parcel, statement: Statement, earlier: list[bytes]) -> tuple[Any, bytes]:
    db = own_copy(parcel, lambda root: clewdb.open(root / DATABASE, progress=False, **parcel.models))
    for results in earlier:
        db._connection().add_model_results(results)
    return db._connection().model_results_of(statement.text, statement.params)
