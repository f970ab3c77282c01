import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

import clewdb

ENDLESS = "UNWIND range(1, 99999) AS a UNWIND range(1, 99999) AS b UNWIND range(1, 999) AS c RETURN max(a + b + c)"


async def test_awaited_reads_give_what_plain_ones_do(db):
    found, node = await asyncio.gather(db.aio.search("airways", limit=1), db.aio.node("copd"))
    assert (found.rows, node) == (db.search("airways", limit=1).rows, db.node("copd"))
    with pytest.raises(clewdb.errors.UnknownNode):
        await db.aio.neighbors("nothing")


async def test_cancelling_a_task_stops_its_statement_and_frees_its_thread(db):
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
    with pytest.raises(asyncio.TimeoutError):
        await asyncio.wait_for(db.aio.query(ENDLESS), 0.5)
    assert len(await db.aio.nodes()) == 4


async def test_no_transaction_outlives_an_awaited_call(db):
    with pytest.raises(clewdb.errors.Transaction, match="left a transaction open"):
        await db.aio.query("BEGIN; DELETE NODE 'copd'")
    db.put_node("cough")
    assert await db.aio.node("copd")
