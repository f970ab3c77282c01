"""A program that follows the first release's manual. It runs beside a copy of `files`."""

import clewdb
from clewdb import errors

with clewdb.open("db", progress=False, model="") as db:
    db.import_(nodes="files/nodes.csv", edges="files/edges.csv", bad_rows="skip")
    with db.transaction():
        db.put_node("a", "drug", name="Aspirin", text="Old.", properties={"n": 1})
        db.put_edge("a", "worsens", "asthma", {"rare": True})
    db.update_node("a", {"n": 2.5})
    assert db.node("a") == {"id": "a", "type": "drug", "name": "Aspirin", "text": "Old.", "properties": {"n": 2.5}}

    found = db.query("SEARCH $text LIMIT 1 | RETURN id, year", {"text": "steroid"})
    assert found.rows == [{"id": "budesonide", "year": 1981}] and found.columns == ["id", "year"]
    assert list(found.to_pandas()["year"]) == [1981] and found.warnings == []
    assert db.search("bronchodilator", types="drug", filter="year < $y", params={"y": 1970})[0]["id"] == "salbutamol"
    assert [row["id"] for row in db.nodes(["copd", "a"], offset=1)] == ["a"]
    near = db.neighbors("asthma", direction="in", via="treats", rank_by="steroid", limit=1)
    assert (near[0]["edges"], near.total) == ([{"source": "budesonide", "type": "treats", "target": "asthma"}], 2)
    assert db.edges("a")[0]["properties"] == {"rare": True}
    assert len(db.path("a", "wheeze", hops=2)) == 3
    assert db.explore("Which drug treats COPD and asthma?", types="drug").trace
    assert db.schema()[0]["type"] == "disease"
    assert "salbutamol" in db.call_tool(db.tools()[1]["function"]["name"], {"query": "Salbutamol"})

    db.learn("files/hops.jsonl")
    assert db.explore("What does Metformin treat?", policy="learned")[0]["id"] == "diabetes"
    db.distill("files/hops.jsonl", "taught.jsonl", limit=4)
    db.delete_edge("a", "worsens", "asthma")
    db.delete_node("a")
    try:
        db.neighbors("a")
        raise AssertionError("the node is still there")
    except errors.UnknownNode as error:
        assert isinstance(error, clewdb.Error) and error.code == "unknown_node"
    db.export("dump.jsonl")

with clewdb.open("kb", model="") as db:
    db.extract("files/docs", source="wiki", properties={"n": 1}, chunk_size=100)
    db.extract_text("note", "The Tide Mill burned down.")
    db.forget("note")
    db.set("top_k", 2)
    assert "bees" in db.ask("Who kept bees?").answer
    db.reset("top_k")
    assert db.eval("explore", "files/questions.jsonl", split="files/split.index").metrics["recall@5"]["mean"] == 1

    plan = dict(task="ask", over={"top_k": clewdb.Range(1, 3), "retriever": ["chunks", "explore"]}, holdout=0.25)
    study = db.open_study("s", "files/questions.jsonl", "f1", **plan)
    first, second = study.ask(2)
    study.tell(first.number, study.evaluate(first.values))
    study.fail(study.running()[0].number, "lost")
    assert study.best().number == 0 and second.score is None
    assert set(db.tune("s", "files/questions.jsonl", "f1", trials=3, **plan).best) == {"top_k", "retriever"}
    db.apply("s")
    db.compact()
    db.backup("copy")
    db.forget_source("wiki")

with clewdb.open("copy", read_only=True) as copy:
    copy.check()
    print(len(copy.query("SHOW DOCUMENTS")), "documents")
