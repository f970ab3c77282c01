"""Turns the objects that programs hold into the few types that the engine has."""

import datetime
import decimal
import enum
import numbers
import os
import sys
import uuid
from collections.abc import Iterable, Mapping
from typing import Any


def plain(value: Any) -> Any:
    """`value` as None, a bool, an int, a float, a str, a list or a dict. What it holds is left as it is."""
    # An object of theirs can exist only once they are imported.
    pandas, numpy = sys.modules.get("pandas"), sys.modules.get("numpy")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if numpy and isinstance(value, numpy.generic | numpy.ndarray):
        if value.dtype.kind not in "Mm":
            return value.tolist()
        # Times in nanoseconds would come out as integers.
        is_fine = numpy.datetime_data(value.dtype)[0] in ("ns", "ps", "fs", "as")
        return (value.astype(f"{value.dtype.kind}8[us]") if is_fine else value).tolist()
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, decimal.Decimal):
        return _exact(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=lambda item: (isinstance(item, str), item))
    # To iterate over these gives numbers, or the names of columns.
    if isinstance(value, Iterable) and not (isinstance(value, bytes | bytearray | memoryview) or is_frame(value)):
        return list(value)
    raise TypeError(f"Clew cannot hold a value of type {type(value).__name__}; pass a string, number, list or dict")


def _exact(number: decimal.Decimal) -> float | int | str:
    """A number that keeps all its digits, or else the digits as text."""
    if not number.is_finite() or decimal.Decimal(repr(float(number))) == number:
        return float(number)
    if number == number.to_integral_value() and -(2**63) <= number < 2**63:
        return int(number)
    return str(number)


def is_frame(value: object) -> bool:
    """Whether it is a table of pandas, or of a library such as Polars or Arrow that can give one."""
    return hasattr(value, "columns") and (hasattr(value, "itertuples") or hasattr(value, "to_pandas"))
