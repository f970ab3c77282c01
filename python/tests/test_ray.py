"""Studies on a real Ray instance, which is kept to loopback."""

import json
import os
import signal
import time

import pytest
from conftest import QUESTIONS

import clewdb
import clewdb.ray
from clewdb import Range, errors

OVER = {"chunk_size": Range(16, 64, log=True), "bm25_k1": Range(0.0, 2.0)}


def trials(db, study):
    return db.query("SHOW TRIALS $study", {"study": study}).rows


def test_a_study_outlives_a_killed_worker_and_scores_as_it_would_locally(cluster, isles, tmp_path, monkeypatch):
    evaluate, gate, log = clewdb.ray._evaluate, tmp_path / "gate", tmp_path / "workers"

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

    monkeypatch.setattr(clewdb.ray, "_evaluate", watched)
    monkeypatch.setattr(clewdb.ray, "PIECE_BYTES", 4096)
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
    pack = clewdb.ray._pack
    monkeypatch.setattr(clewdb.ray, "_pack", lambda *given: pack(*given[:-1], given[-1] | {"seed": 9}))
    with pytest.raises(errors.Conflict, match="same release"):
        clewdb.ray.tune(isles, "s", QUESTIONS, "recall@2", trials=3)
    assert [row["score"] for row in trials(isles, "s")] == [None]
