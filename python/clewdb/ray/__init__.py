"""EXTRACT and TUNE on a Ray cluster. It needs the extra `clewdb[ray]`, on the workers too.

Workers use copies of the database, which reach them through Ray's object store. Only the caller's process commits.
"""

from clewdb.ray._extract import extract
from clewdb.ray._tune import tune

__all__ = ["extract", "tune"]
