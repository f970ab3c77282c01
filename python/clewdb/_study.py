"""Ask and tell: a study whose trials the caller runs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from clewdb import _native
from clewdb._statement import Values


@dataclass(frozen=True)
class Range:
    """The numbers from `low` to `high`. Outside TUNE, whose settings have types, two ints mean whole numbers."""

    low: float
    high: float
    log: bool = False


Space: TypeAlias = Mapping[str, Range | list[Any]]


def dimensions(space: Space | None) -> list[tuple[str, Any, bool | None]]:
    """Each name with its ends and whether its scale is logarithmic, or with its choices and None."""
    listed: list[tuple[str, Any, bool | None]] = []
    for name, domain in (space or {}).items():
        if isinstance(domain, Range):
            listed.append((name, (domain.low, domain.high), bool(domain.log)))
        # A pair could be meant as either.
        elif isinstance(domain, Iterable) and not isinstance(domain, str | tuple):
            listed.append((name, list(domain), None))
        else:
            raise TypeError(f"{name} needs a clewdb.Range or a list of choices, and not {domain!r}")
    return listed


@dataclass(frozen=True)
class Trial:
    """One set of values that a study tries. Its score is None while it runs, and if it failed."""

    number: int
    values: dict[str, Any]
    score: float | None


class Study:
    """From `Database.study` or `Database.open_study`. All its state is in the database, and threads may share it."""

    def __init__(self, native: _native.Study) -> None:
        self._native = native

    def ask(self, count: int = 1) -> list[Trial]:
        """The next `count` trials, which are running until they are told."""
        return [Trial(*trial) for trial in self._native.ask(count)]

    def tell(self, number: int, score: float) -> None:
        """Records a running trial's score. Higher is better."""
        self._native.tell(number, score)

    def fail(self, number: int, why: object) -> None:
        """Records that a running trial failed. Later ones keep away from it."""
        self._native.fail(number, str(why))

    def running(self) -> list[Trial]:
        """The trials that were asked for and not told, as after a kill."""
        return [Trial(*trial) for trial in self._native.running()]

    def best(self) -> Trial | None:
        """The earliest trial with the highest score."""
        best = self._native.best()
        return None if best is None else Trial(*best)

    def evaluate(self, values: Values) -> float:
        """Runs the pipeline under a trial's values, and scores the training questions. It stores nothing."""
        return self._native.evaluate(dict(values))
