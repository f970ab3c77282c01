"""What a statement returns."""

from __future__ import annotations

import html
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

if TYPE_CHECKING:
    import pandas

SHOWN_ROWS = 40
SHOWN_CHARACTERS = 200


@dataclass(frozen=True, repr=False)
class Output(Sequence[dict[str, Any]]):
    """A statement's rows, in rank order. Each of its other `fields`, such as `answer`, is an attribute too."""

    rows: list[dict[str, Any]]
    columns: list[str]
    fields: dict[str, Any]
    warnings: list[str]

    @property
    def total(self) -> int | None:
        """How many nodes or neighbours there are, if a limit has cut them."""
        return self.fields.get("total")

    def to_pandas(self) -> pandas.DataFrame:
        """The rows as a data frame."""
        import pandas

        return pandas.DataFrame(self.rows, columns=self.columns)

    def __getattr__(self, name: str) -> Any:
        # Pickle and copy look for their hooks before there are any fields.
        fields = self.__dict__.get("fields", {})
        if name not in fields:
            raise AttributeError(f"this output has no field {name!r}; it has {['rows', *fields]}")
        return fields[name]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows)

    @overload
    def __getitem__(self, at: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, at: slice) -> list[dict[str, Any]]: ...
    def __getitem__(self, at: int | slice) -> dict[str, Any] | list[dict[str, Any]]:
        return self.rows[at]

    def __repr__(self) -> str:
        header, rows, notes = self._shown()
        table = [header, *rows] if header else []
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [" | ".join(map(str.ljust, row, widths)).rstrip() for row in table]
        return "\n".join(lines + notes) or "(no output)"

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            return "".join(f'<{tag} style="text-align: left">{html.escape(cell)}</{tag}>' for cell in cells)

        header, rows, notes = self._shown()
        body = "".join(f"<tr>{line('td', row)}</tr>" for row in rows)
        table = f"<table><thead><tr>{line('th', header)}</tr></thead><tbody>{body}</tbody></table>" if header else ""
        return table + line("p", notes)

    def _shown(self) -> tuple[list[str], list[list[str]], list[str]]:
        """The header, the first rows, and the lines below them."""
        rows = [[_cell(row[name]) for name in self.columns] for row in self.rows[:SHOWN_ROWS]]
        notes = [f"… and {len(self) - len(rows)} more rows"] if len(self) > len(rows) else []
        for name, value in self.fields.items():
            if name != "trace":
                notes.append(f"{name}: {_printable(value) if isinstance(value, str) else _cell(value)}")
        return [_cell(name) for name in self.columns], rows, notes


def _cell(value: object) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return _printable(text if len(text) <= SHOWN_CHARACTERS else text[: SHOWN_CHARACTERS - 1] + "…")


def _printable(text: str) -> str:
    """Stored text must not be able to steer a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
