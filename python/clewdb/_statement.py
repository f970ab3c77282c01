"""Writes the statements of the typed methods. Every value goes in as a parameter, and never as text."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias

from clewdb import _native, errors

Names: TypeAlias = str | Iterable[str]
Location: TypeAlias = str | os.PathLike[str]
Locations: TypeAlias = Location | Iterable[Location]
Values: TypeAlias = Mapping[str, Any]
Direction: TypeAlias = Literal["out", "in"]
Hops: TypeAlias = int | tuple[int, int]
Task: TypeAlias = Literal["search", "explore", "ask"]

TASKS = ("search", "explore", "ask")
OWN = "_clew"


def keyword(word: str, allowed: tuple[str, ...]) -> str:
    if word not in allowed:
        raise errors.InvalidArgument(f"expected one of {', '.join(map(repr, allowed))}, found {word!r}")
    return word.upper()


def is_location(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


class Statement:
    def __init__(self, start: str, *values: Any) -> None:
        """Each `{}` in `start` stands for one of `values`."""
        self.text = ""
        self.params: dict[str, Any] = {}
        self.add(start, *values)

    def add(self, words: str, *values: Any) -> Statement:
        self.text += " " + words.format(*map(self._bind, values))
        return self

    def given(self, words: str, value: Any) -> Statement:
        """Adds a clause, unless its value is None."""
        return self if value is None else self.add(words + " {}", value)

    def select(
        self,
        types: Names | None,
        filter: str | None,
        params: Values | None,
        limit: int | None,
        offset: int | None = None,
    ) -> Statement:
        self.given("TYPE", types).given("LIMIT", limit).given("OFFSET", offset)
        if params and any(str(name).startswith(OWN) for name in params):
            raise errors.InvalidArgument(f"a parameter's name cannot start with {OWN}")
        if filter is not None:
            _native.check_condition(filter)
            # The line break ends any comment.
            self.text += f" WHERE {filter}\n"
            self.params.update(params or {})
        return self

    def walk(self, direction: Direction | None, via: Names | None, hops: Hops | None = None) -> Statement:
        if direction is not None:
            self.add(keyword(direction, ("out", "in")))
        if isinstance(hops, tuple | list):
            nearest, farthest = hops
            return self.given("VIA", via).add("HOPS {}..{}", nearest, farthest)
        return self.given("VIA", via).given("HOPS", hops)

    def name(self, before: str, name: str) -> Statement:
        """Adds a setting's name, which cannot be a parameter."""
        self.text += f" {before} `{name.replace('`', '``')}`"
        return self

    def under(self, settings: Values) -> Statement:
        for at, (name, value) in enumerate(settings.items()):
            self.name("," if at else "WITH", name).add("= {}", value)
        return self

    def _bind(self, value: Any) -> str:
        name = f"{OWN}{len(self.params)}"
        self.params[name] = value
        return f"${name}"
