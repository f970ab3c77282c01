"""The life of a handle: a connection for each thread, statements, transactions, closing and forking."""

from __future__ import annotations

import inspect
import os
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias, TypeVar

from clewdb import _native, errors
from clewdb._output import Output
from clewdb._progress import Bar
from clewdb._statement import Location, Statement, Values

if TYPE_CHECKING:
    from typing_extensions import Self

OnProgress: TypeAlias = Callable[[str, int, int | None], object]
Held = TypeVar("Held", _native.Connection, _native.Study)


class Own(threading.local):
    """What each thread has of a handle. It ends with the thread, which rolls back what the thread left open."""

    connection: _native.Connection | None = None
    on_progress: OnProgress | None = None
    bar: Bar | None = None


class Session:
    _all: weakref.WeakSet[Session] = weakref.WeakSet()
    _any_opened = False
    # RocksDB's threads are started once for each process, and a fork leaves them behind. Reading needs none.
    _lacks_threads = False

    def __init__(
        self,
        path: Location,
        read_only: bool,
        progress: bool | OnProgress,
        models: dict[str, Any],
        scope_of: tuple[Session, dict[str, str]] | None = None,
    ):
        if not os.fspath(path):
            raise errors.InvalidArgument("the path is empty", "name the database's folder")
        self._path, self._read_only, self._progress, self._models = Path(path).absolute(), read_only, progress, models
        self._scope_of = scope_of
        self._is_closed = False
        self._start()
        Session._any_opened = True
        Session._all.add(self)
        self._connection()

    def query(self, text: str, params: Values | None = None) -> Output:
        """Runs statements up to the first error, and gives the last one's output. `params` binds each `$name`."""
        try:
            output = Output(*self._connection().query(text, {} if params is None else dict(params)))
        except errors.ReadOnly as error:
            if not self._read_only:
                error.help = "a forked process can only read; start it by the method 'spawn' or 'forkserver'"
            raise
        finally:
            self._clear_bar()
        for warning in output.warnings:
            warn(warning)
        return output

    def scope(self, /, **pairs: str | int) -> Self:
        """Opens a scope, as in `db.scope(user="ann")`: a graph of its own that shares only the database's settings."""
        if not pairs or not all(isinstance(value, str | int) for value in pairs.values()):
            raise errors.InvalidArgument("a scope needs a key, and a string or an integer", 'write scope(user="ann")')
        scope_of = self, {key: str(value) for key, value in pairs.items()}
        return type(self)(self._path, self._read_only, self._progress, self._models, scope_of)

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        """Makes one commit of this thread's writes in a `with` block, or none if the block raises."""
        if self.in_transaction:
            raise errors.Transaction("a transaction is already open", "transactions do not nest")
        try:
            self.query("BEGIN")
            yield self
            self.query("COMMIT")
        except BaseException:
            with suppress(errors.Transaction, errors.Closed):
                self.query("ROLLBACK")
            raise

    @property
    def in_transaction(self) -> bool:
        """Whether this thread has a transaction open."""
        return self._connection().in_transaction()

    def cancel(self) -> None:
        """Makes the calls that are running, in any thread, raise `errors.Cancelled`. Later ones run as usual."""
        with self._lock:
            running = list(self._held)
        for held in running:
            held.cancel()

    def close(self) -> None:
        """Stops running calls, rolls back open transactions, and lets go of the folder."""
        with self._lock:
            self._is_closed = True
            remaining = list(self._held)
        self.cancel()
        for held in remaining:
            held.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<clewdb.Database {str(self._path)!r}{', closed' if self._is_closed else ''}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("an open database cannot be pickled; send its path, and open that")

    def _run(self, statement: Statement) -> Output:
        try:
            return self.query(statement.text, statement.params)
        except errors.Error as error:
            # It points into text that the caller has not seen.
            error.span = None
            raise

    def _start(self) -> None:
        self._lock = threading.RLock()
        self._own = Own()
        self._origin: _native.Connection | None = None
        self._held: weakref.WeakSet[_native.Connection | _native.Study] = weakref.WeakSet()

    def _hold(self, held: Held) -> Held:
        """Makes `cancel` and `close` reach it."""
        with self._lock:
            self._held.add(held)
            if self._is_closed:
                held.close()
        return held

    def _connection(self) -> _native.Connection:
        own = self._own
        if own.connection is None:
            with self._lock:
                if self._is_closed:
                    raise errors.Closed("the database is closed", "open it again")
                if self._origin is None:
                    self._origin = self._hold(self._open())
                own.bar = Bar() if self._progress is True and Bar.is_seen() else None
                own.on_progress = self._progress if callable(self._progress) else own.bar
                own.connection = self._hold(self._origin.connect(own.on_progress))
        return own.connection

    def _open(self) -> _native.Connection:
        if self._scope_of:
            parent, pairs = self._scope_of
            return parent._connection().scope(list(pairs.items()))
        roles = self._models["roles"] or {}
        parts = [(role, part, value) for role in roles for part, value in roles[role].items()]
        read_only = self._read_only or Session._lacks_threads
        models: dict[str, Any] = self._models | {"roles": parts}
        return _native.Connection.open(str(self._path), read_only, **models)

    def _clear_bar(self) -> None:
        if self._own.bar:
            self._own.bar.clear()

    @staticmethod
    def _after_fork() -> None:
        Session._lacks_threads = Session._any_opened
        for session in Session._all:
            session._start()


os.register_at_fork(after_in_child=Session._after_fork)


def warn(warning: str) -> None:
    """The warning names the first line outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("clewdb."):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, errors.ClewWarning, stacklevel=level)
