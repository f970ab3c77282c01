"""What the retrievers for agent frameworks share."""

from collections.abc import Iterator
from typing import Any

from clewdb._database import Database
from clewdb._statement import Names, Statement, Values


def passages(
    db: Database,
    question: str,
    limit: int,
    types: Names | None,
    filter: str | None,
    params: Values | None,
    settings: Values | None,
) -> Iterator[tuple[str, str, float, dict[str, Any]]]:
    """The id, text, score and other fields of each node that EXPLORE selects. With no text, the name stands in."""
    statement = Statement("EXPLORE {}", question).select(types, filter, params, limit).under(settings or {})
    for row in db._run(statement.add("| RETURN id, type, name, text, score, properties")):
        fields = row["properties"] | {"type": row["type"], "name": row["name"]}
        yield row["id"], row["text"] or row["name"], row["score"], fields
