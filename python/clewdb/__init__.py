"""Clew, an embedded graph database for retrieval. `open` gives a `Database`, and all else follows from that."""

from clewdb import _native, errors
from clewdb._database import Database, open
from clewdb._output import Output
from clewdb._study import Range, Study, Trial
from clewdb.errors import ClewWarning, Error

__all__ = ["ClewWarning", "Database", "Error", "Output", "Range", "Study", "Trial", "errors", "open"]
__version__: str = _native.version()
