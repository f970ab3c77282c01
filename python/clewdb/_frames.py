"""Hands data frames to IMPORT as files, so that they are understood exactly as files are."""

import json
import math
import os
from pathlib import Path
from typing import Any

from clewdb._session import warn
from clewdb._values import is_frame, plain


def as_files(tables: Any, folder: Path, role: str) -> list[Any] | None:
    """The paths of a path, a frame or several of either. Frames are written into `folder`."""
    if tables is None:
        return None
    paths = []
    for number, table in enumerate(
        [tables] if isinstance(tables, str | os.PathLike) or is_frame(tables) else tables, 1
    ):
        if isinstance(table, str | os.PathLike):
            paths.append(table)
        elif not is_frame(table):
            raise TypeError(f"{role} takes paths and data frames, and not a value of type {type(table).__name__}")
        # An empty file would be refused, but a frame with no rows is an ordinary result.
        elif len(table):
            paths.append(_write(table, folder / f"{role}-frame-{number}.jsonl"))
    return paths


def _write(frame: Any, path: Path) -> Path:
    if not hasattr(frame, "itertuples"):
        frame = frame.to_pandas()
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    columns = [str(name) for name in frame.columns]
    if len(set(columns)) < len(columns):
        raise ValueError(f"the frame has two columns of one name, among {columns}")
    if frame.select_dtypes("floating").isin([math.inf, -math.inf]).any(axis=None):
        warn("the frame has infinite numbers, which are imported as missing values")
    encode = json.JSONEncoder(default=plain, ensure_ascii=False).encode
    with path.open("w", encoding="utf-8") as file:
        for number, row in enumerate(frame.itertuples(index=False, name=None), 1):
            try:
                file.write(encode(dict(zip(columns, row, strict=True))) + "\n")
            except TypeError as error:
                raise TypeError(f"row {number} of the frame: {error}") from None
    return path
