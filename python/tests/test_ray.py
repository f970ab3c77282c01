"""Studies and extraction on a real Ray instance, which is kept to loopback."""

import dataclasses
import json
import os
import re
import signal
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import QUESTIONS

import clewdb
import clewdb.ray
from clewdb import Range, errors

OVER = {"chunk_size": Range(16, 64, log=True), "bm25_k1": Range(0.0, 2.0)}


def trials(db, study):
    return db.query("SHOW TRIALS $study", {"study": study}).rows


def test_a_study_outlives_a_killed_worker_and_scores_as_it_would_locally(cluster, isles, tmp_path, monkeypatch):
    evaluate, gate, log = clewdb.ray._tune._evaluate, tmp_path / "gate", tmp_path / "workers"

    def watched(parcel, values):
        """Runs in a worker. The first trial to end after the gate opens is held there until it is killed."""
        score = evaluate(parcel, values)
        with log.open("a") as file:
            print(json.dumps([os.getpid(), *map(str, cluster.glob("clewdb-ray-*/*/graph"))]), file=file)
        try:
            gate.rename(tmp_path / f"held-{os.getpid()}")
        except FileNotFoundError:
            return score
        time.sleep(300)

    killed = []

    def on_progress(task, done, total):
        if task == "tuning" and done >= 3 and not killed:
            gate.touch()
            deadline = time.monotonic() + 120
            while gate.exists() and time.monotonic() < deadline:
                time.sleep(0.01)
            [held] = tmp_path.glob("held-*")
            killed.append(int(held.name.removeprefix("held-")))
            os.kill(killed[0], signal.SIGKILL)

    monkeypatch.setattr(clewdb.ray._tune, "_evaluate", watched)
    monkeypatch.setattr(clewdb.ray._copies, "PIECE_BYTES", 4096)
    with clewdb.open(tmp_path / "isles", progress=on_progress) as db:
        with pytest.warns(clewdb.ClewWarning, match="worker was lost"):
            found = clewdb.ray.tune(db, "s", QUESTIONS, "recall@2", over=OVER, trials=12, report=tmp_path / "tune.html")
    scored = [row for row in trials(isles, "s") if row["score"] is not None]
    assert (len(trials(isles, "s")), len(scored)) == (12, 11)
    local = isles.open_study("s", QUESTIONS, "recall@2", over=OVER)
    assert [row["score"] for row in scored] == [local.evaluate(row["settings"]) for row in scored]
    assert len({row["score"] for row in scored}) > 1 and not local.running()
    assert found.best == local.best().values and found.holdout and (tmp_path / "tune.html").exists()
    seen = [json.loads(line) for line in log.read_text().splitlines()]
    workers, copies = {line[0] for line in seen}, {copy for line in seen for copy in line[1:]}
    assert len(copies) == len(workers) >= 2 and not list(cluster.glob("clewdb-ray-*"))


def test_a_stopped_study_resumes_with_the_trials_that_were_running(cluster, isles, tmp_path):
    split = tmp_path / "train.index"
    split.write_text("\n".join(json.loads(line)["id"] for line in QUESTIONS.read_text().splitlines()[:6]))
    clauses = {"over": {"bm25_k1": Range(0.0, 2.0)}, "split": split, "holdout": 0, "seed": 5}

    def press_ctrl_c(task, done, total):
        if task == "tuning" and done:
            signal.raise_signal(signal.SIGINT)

    with clewdb.open(tmp_path / "isles", progress=press_ctrl_c) as db, pytest.raises(KeyboardInterrupt):
        clewdb.ray.tune(db, "s", QUESTIONS, "recall@2", trials=4, **clauses)
    study = isles.open_study("s", QUESTIONS, "recall@2", **clauses)
    left = study.running()
    assert [trial.number for trial in left] == [1, 2]
    clewdb.ray.tune(isles, "s", QUESTIONS, "recall@2", trials=4, **clauses)
    scores = [row["score"] for row in trials(isles, "s")]
    assert len(scores) == 4 and scores[1:3] == [study.evaluate(trial.values) for trial in left]


def test_a_worker_that_would_score_differently_stops_the_study(cluster, isles, monkeypatch):
    run = clewdb.ray._tune._run

    def with_another_seed(db, study, setup, *rest):
        return run(db, study, dataclasses.replace(setup, keywords=setup.keywords | {"seed": 9}), *rest)

    monkeypatch.setattr(clewdb.ray._tune, "_run", with_another_seed)
    with pytest.raises(errors.Conflict, match="same release"):
        clewdb.ray.tune(isles, "s", QUESTIONS, "recall@2", trials=3)
    assert [row["score"] for row in trials(isles, "s")] == [None]


@pytest.fixture
def models():
    """The options for a server that embeds, and takes capitalised words for entities. `asked` lists its requests."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.asked.append(request)
            if "input" in request:
                vectors = [[text.count(letter) + 1.0 for letter in "aeiou"] for text in request["input"]]
                reply = {"data": [{"index": at, "embedding": vector} for at, vector in enumerate(vectors)]}
            else:
                names = sorted(set(re.findall(r"[A-Z][a-z]{4,}", request["messages"][-1]["content"])))
                graph = {"entities": [{"name": name, "type": "thing"} for name in names], "relations": []}
                message = {"role": "assistant", "content": json.dumps(graph)}
                reply = {"choices": [{"message": message, "finish_reason": "stop"}]}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        server.options = {
            "model": "m",
            "embedding_model": "e",
            "model_url": f"http://127.0.0.1:{server.server_port}/v1",
        }
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def graph_of(db):
    nodes = db.query("NODES | ORDER BY id | RETURN id, type, name, text, properties").rows
    edges = db.query("EDGES | ORDER BY source, type, target").rows
    return nodes, edges


def test_extraction_outlives_a_killed_worker_and_builds_the_graph_of_one_process(
    cluster, models, tmp_path, monkeypatch
):
    documents, settings = QUESTIONS.with_name("isles"), {"extractor": "llm", "embeddings": "api"}
    with clewdb.open(tmp_path / "alone", **models.options) as alone:
        counts, expected, calls = alone.extract(documents, **settings).rows, graph_of(alone), len(models.asked)
    extract_share, marker = clewdb.ray._extract._extract_share, tmp_path / "killed"

    def killed_once(parcel, statement, earlier):
        if statement.params[max(statement.params)] == 3 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return extract_share(parcel, statement, earlier)

    monkeypatch.setattr(clewdb.ray._extract, "_extract_share", killed_once)
    models.asked.clear()
    with clewdb.open(tmp_path / "shared", **models.options) as db:
        with pytest.warns(clewdb.ClewWarning, match="share 3 was lost"):
            found = clewdb.ray.extract(db, documents, shares=6, **settings)
        assert graph_of(db) == expected and found.rows == counts
        # The workers made every call, and none twice.
        assert found.usage["calls"] == len(models.asked)
        assert sum("messages" in request for request in models.asked) == calls - 1
    assert not list(cluster.glob("clewdb-ray-*"))


def test_extraction_keeps_to_one_budget_and_goes_on_where_it_stopped(cluster, models, tmp_path):
    documents = QUESTIONS.with_name("isles")
    with clewdb.open(tmp_path / "db", **models.options) as db:
        with pytest.raises(errors.Budget):
            clewdb.ray.extract(db, documents, shares=4, extractor="llm", budget_calls=7)
        assert 0 < len(models.asked) <= 7
        clewdb.ray.extract(db, documents, shares=4, extractor="llm")
        assert len(models.asked) == len(db.nodes(types="chunk")) and len(db.query("SHOW DOCUMENTS")) == 16
