"""Reads that can be awaited. Each runs on a worker thread, so the event loop goes on."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, TypeVar

from clewdb import _native, errors
from clewdb._graph import Graph

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


async def in_thread(db: Graph, call: Callable[[], Result]) -> Result:
    """Runs `call`, which uses `db`. Cancelling the task stops its statement, and no other."""
    lock = threading.Lock()
    running: list[_native.Connection] = []

    def run() -> Result:
        running.append(db._connection())
        try:
            result = call()
        finally:
            with lock:
                running.clear()
            # The thread will serve other tasks, which must not find themselves in this one's transaction.
            if is_left_open := db.in_transaction:
                db.query("ROLLBACK")
        if is_left_open:
            raise errors.Transaction("an awaited call left a transaction open", "put BEGIN and COMMIT in one query")
        return result

    try:
        return await asyncio.to_thread(run)
    except asyncio.CancelledError:
        with lock:
            for connection in running:
                connection.cancel()
        raise


def awaitable(
    method: Callable[Concatenate[Graph, Arguments], Result],
) -> Callable[Concatenate["AsyncReads", Arguments], Coroutine[Any, Any, Result]]:
    async def call(self: "AsyncReads", /, *args: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        return await in_thread(self._db, lambda: method(self._db, *args, **keywords))

    call.__doc__ = method.__doc__
    return call


class AsyncReads:
    """The reads of a `Database` as coroutines, with the same arguments: `await db.aio.ask(question)`."""

    def __init__(self, db: Graph) -> None:
        self._db = db

    ask = awaitable(Graph.ask)
    call_tool = awaitable(Graph.call_tool)
    edges = awaitable(Graph.edges)
    explore = awaitable(Graph.explore)
    nearest = awaitable(Graph.nearest)
    neighbors = awaitable(Graph.neighbors)
    node = awaitable(Graph.node)
    nodes = awaitable(Graph.nodes)
    path = awaitable(Graph.path)
    query = awaitable(Graph.query)
    schema = awaitable(Graph.schema)
    search = awaitable(Graph.search)
    topics = awaitable(Graph.topics)
