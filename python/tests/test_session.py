"""Transactions, threads, signals, closing and forking."""

import io
import os
import pickle
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import QUESTIONS, ROOT, ids, run_python

import clewdb
from clewdb import _progress, errors


@pytest.fixture
def stalled(db, tmp_path):
    """A handle whose `ask` waits on a model's server that never replies, and a function that returns once it does."""
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        server.settimeout(60)
        url, callers = f"http://127.0.0.1:{server.getsockname()[1]}/v1", []
        with clewdb.open(tmp_path / "kb", model="silent", model_url=url) as handle:
            handle.set("time_limit", 60)
            yield handle, lambda: callers.append(server.accept()[0]), pool
        for caller in callers:
            caller.close()


def test_a_transaction_commits_unless_its_block_raises(db):
    with db.transaction():
        db.put_node("kept")
        assert db.in_transaction and db.node("kept")
        with pytest.raises(errors.Transaction), db.transaction():
            pass
    with pytest.raises(KeyboardInterrupt), db.transaction() as same:
        same.put_node("dropped")
        raise KeyboardInterrupt
    assert db.node("kept") and not db.node("dropped") and not db.in_transaction


def test_a_transaction_belongs_to_its_thread(db):
    with ThreadPoolExecutor(1) as pool, pytest.raises(ZeroDivisionError), db.transaction():
        db.put_node("mine")
        assert pool.submit(db.node, "mine").result() is None
        theirs = pool.submit(db.put_node, "theirs")
        _ = 1 / 0
    theirs.result()
    assert db.node("theirs") and not db.node("mine")


def test_threads_share_a_handle(db):
    def write_and_find(number):
        db.put_node(f"n{number}", text=f"word{number}")
        return ids(db.search(f"word{number}"))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(write_and_find, range(40))) == [[f"n{number}"] for number in range(40)]


def test_closing_rolls_back_and_frees_the_folder(db, tmp_path):
    study = db.study("s", {"x": [1, 2]})
    with ThreadPoolExecutor(1) as pool:
        pool.submit(db.query, 'BEGIN; PUT NODE "left"').result()
        db.close()
        db.close()
        for use in (db.schema, study.ask, lambda: pool.submit(db.schema).result()):
            with pytest.raises(errors.Closed):
                use()
        script = "import clewdb, sys; db = clewdb.open(sys.argv[1]); db.put_node('other'); print(db.node('left'))"
        assert run_python(script, tmp_path / "kb") == "None\n"


def test_a_handle_that_is_left_open_loses_nothing(tmp_path):
    run_python(
        "import clewdb; db = clewdb.open('kb'); db.put_node('a'); db.query('BEGIN; PUT NODE \"b\"')", cwd=tmp_path
    )
    with clewdb.open(tmp_path / "kb", read_only=True) as db:
        assert ids(db.nodes()) == ["a"]
        with pytest.raises(errors.ReadOnly):
            db.put_node("b")
        with pytest.raises(TypeError, match="send its path"):
            pickle.dumps(db)


def test_reading_creates_nothing(tmp_path):
    with clewdb.open(tmp_path / "none") as db, pytest.raises(errors.NoDatabase):
        db.search("a")
    assert not list(tmp_path.iterdir())


def test_ctrl_c_stops_only_the_main_threads_statement(stalled):
    db, await_request, pool = stalled
    other = pool.submit(db.ask, "What treats COPD?")
    await_request()
    pool.submit(lambda: (await_request(), os.kill(os.getpid(), signal.SIGINT)))
    with pytest.raises(KeyboardInterrupt) as raised:
        db.ask("What treats asthma?")
    assert raised.value.__context__ is None and ids(db.search("bronchodilator")) == ["salbutamol"]
    # Its time limit is the same, so it would have ended too if the signal had only been noticed afterwards.
    assert not other.done()
    db.cancel()
    assert isinstance(other.exception(), errors.Cancelled)
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


def test_a_programs_own_handler_of_ctrl_c_still_runs(stalled):
    db, await_request, pool = stalled
    seen = []
    earlier = signal.signal(signal.SIGINT, lambda number, _: seen.append(number))
    try:
        pool.submit(lambda: (await_request(), os.kill(os.getpid(), signal.SIGINT)))
        with pytest.raises(errors.Cancelled):
            db.ask("What treats asthma?")
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert seen == [signal.SIGINT]


def test_ctrl_c_stops_a_study_which_then_resumes(isles, tmp_path):
    started = threading.Event()
    threading.Thread(target=lambda: started.wait(60) and os.kill(os.getpid(), signal.SIGINT)).start()
    with clewdb.open(tmp_path / "isles", progress=lambda _, done, __: done and started.set()) as db:
        with pytest.raises(KeyboardInterrupt):
            db.tune("long", QUESTIONS, "recall@2", trials=100_000)
        assert db.tune("long", QUESTIONS, "recall@2", trials=2).best


def test_closing_stops_a_statement_in_another_thread(stalled):
    db, await_request, pool = stalled
    other = pool.submit(db.ask, "What treats asthma?")
    await_request()
    db.close()
    assert isinstance(other.exception(), errors.Cancelled)


def test_a_progress_function_is_told_and_can_stop_the_statement(isles, tmp_path):
    told = []

    def on_progress(task, done, total):
        told.append((task, done, total))
        raise LookupError("enough")

    with clewdb.open(tmp_path / "isles", progress=on_progress) as db:
        with pytest.raises(LookupError, match="enough"):
            db.tune("s", QUESTIONS, "recall@2", trials=7)
        assert told[0] == ("tuning", 0, 7) and db.search("lantern")


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_bar_is_drawn_only_in_a_terminal(tmp_path, monkeypatch, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(_progress, "DELAY_SECONDS", 0)
    with clewdb.open(tmp_path / "kb") as db:
        db.extract(ROOT / "examples/isles")
    assert ("0/16" in screen.getvalue()) == is_terminal


def test_a_forked_child_reads_and_leaves_the_parent_its_lock(tmp_path):
    script = """
        import clewdb, os, sys
        db = clewdb.open("kb")
        db.put_node("before")
        wait, go = os.pipe()
        if (child := os.fork()) == 0:
            os.close(go)
            os.read(wait, 1)
            print([row["id"] for row in db.nodes()], len(clewdb.open("kb").search("after")))
            try:
                db.put_node("child")
            except clewdb.errors.ReadOnly as error:
                print("spawn" in str(error))
            sys.exit(0)
        db.close()
        with clewdb.open("kb") as db:
            db.put_node("after")
            os.write(go, b".")
            assert os.waitpid(child, 0)[1] == 0
            db.check()
    """
    assert run_python(script, cwd=tmp_path) == "['before', 'after'] 1\nTrue\n"
