"""Each typed method does what its statement does."""

import json
import re

import pytest
from conftest import QUESTIONS, ROOT, ids

import clewdb
from clewdb import Range, errors


@pytest.mark.parametrize(
    ("call", "statement"),
    [
        (lambda db: db.search("airways"), 'SEARCH "airways"'),
        (lambda db: db.search("airways", types="drug"), 'SEARCH "airways" TYPE drug'),
        (lambda db: db.search("airways", limit=1, offset=1), 'SEARCH "airways" LIMIT 1 OFFSET 1'),
        (lambda db: db.nodes(["copd", "asthma"]), 'NODES "copd", "asthma"'),
        (lambda db: db.nodes(filter="year > $y -- recent", params={"y": 1970}), "NODES WHERE year > 1970"),
        (
            lambda db: db.neighbors("asthma", direction="in", via=["treats"], rank_by="steroid", limit=1),
            'NEIGHBORS OF "asthma" IN VIA treats RANK BY "steroid" LIMIT 1',
        ),
        (lambda db: db.neighbors("copd", hops=2), 'NEIGHBORS OF "copd" HOPS 1..2'),
        (lambda db: db.neighbors("copd", hops=(2, 3)), 'NEIGHBORS OF "copd" HOPS 2..3'),
        (lambda db: db.edges("asthma", filter="line = 2"), 'EDGES OF "asthma" WHERE line = 2'),
        (lambda db: db.path("budesonide", "copd"), 'PATH FROM "budesonide" TO "copd"'),
        (lambda db: db.explore("Which drug treats COPD?", limit=2), 'EXPLORE "Which drug treats COPD?" LIMIT 2'),
        (lambda db: db.ask("Which drug treats COPD?", top_k=1), 'ASK "Which drug treats COPD?" WITH top_k = 1'),
        (lambda db: db.schema(), "SCHEMA"),
    ],
)
def test_a_read_gives_the_output_of_its_statement(db, call, statement):
    output = call(db)
    assert output.rows and output == db.query(statement)


def test_an_empty_list_means_nothing_and_not_everything(db):
    assert db.nodes([]).rows == db.nodes(types=[]).rows == db.edges([]).rows == []


def test_what_is_read_can_be_written_back(db):
    node = db.node("salbutamol")
    assert node == {
        "id": "salbutamol",
        "type": "drug",
        "name": "Salbutamol",
        "text": "A bronchodilator.",
        "properties": {"year": 1969},
    }
    edge = db.edges("budesonide")[0]
    db.delete_edge("budesonide", "treats", "asthma")
    db.delete_node("salbutamol")
    assert db.node("salbutamol") is None and not db.edges()
    db.put_node(**node)
    db.put_edge(**edge)
    assert (db.node("salbutamol"), db.edges().rows) == (node, [edge])
    db.update_node("salbutamol", {"year": None, "dose": 2.5})
    assert db.node("salbutamol")["properties"] == {"dose": 2.5}


def test_no_value_is_read_as_part_of_a_statement(db):
    odd = '"; NODES | DELETE; -- `{}$_clew0\\'
    db.put_node(odd, odd, name=odd, properties={odd: odd})
    assert ids(db.nodes(odd, types=odd)) == [odd]
    with pytest.raises(errors.Syntax):
        db.nodes(filter="year > 0 | DELETE")
    with pytest.raises(errors.UnknownSetting):
        db.search("airways", **{odd: 1})
    with pytest.raises(errors.InvalidArgument, match="'out', 'in'"):
        db.neighbors("asthma", direction="OUT | DELETE")
    assert len(db.nodes()) == 5


def test_a_setting_is_stored_and_reset(db):
    def top_k():
        return next(row for row in db.query("SHOW SETTINGS") if row["name"] == "top_k")

    db.set("top_k", 17)
    assert top_k()["value"] == 17
    db.reset("top_k")
    assert top_k()["value"] == top_k()["default"]


def test_documents_are_extracted_and_forgotten(tmp_path):
    with clewdb.open(tmp_path / "kb") as db:
        added = db.extract([ROOT / "examples/isles/films"], source="films", properties={"team": "a"}, chunk_size=200)
        assert added[0]["added"] == 3
        db.extract_text("mill", "Wenna Thrupp built the Tide Mill.", properties={"team": "b"})
        answer = db.ask("Who built the Tide Mill?", filter="team = 'b'", export_to=tmp_path / "evidence.jsonl")
        assert "Wenna Thrupp" in answer.answer and answer[0]["document"] == "mill"
        assert json.loads((tmp_path / "evidence.jsonl").read_text())["document"] == "mill"
        db.forget_source("films")
        assert ids(db.query("SHOW DOCUMENTS")) == ["mill"]
        db.forget("mill")
        assert not db.nodes()


def test_an_export_and_a_backup_hold_the_graph(db, tmp_path):
    db.compact()
    db.check()
    db.export(tmp_path / "dump.parquet")
    db.backup(tmp_path / "backup")
    with clewdb.open(tmp_path / "copy") as copy, clewdb.open(tmp_path / "backup", read_only=True) as backup:
        copy.import_(tmp_path / "dump.parquet")
        assert copy.schema() == backup.schema() == db.schema()


def test_eval_tune_and_apply(isles, tmp_path):
    scored = isles.eval("explore", QUESTIONS, limit=6, report=tmp_path / "eval.html")
    assert scored.metrics == isles.query("EVAL EXPLORE ON $q LIMIT 6", {"q": QUESTIONS}).metrics
    over = {"bm25_b": Range(0.1, 1.0, log=True), "explore_beam": Range(1, 4), "explore_depth": [2, 3]}
    tuned = isles.tune("s", QUESTIONS, "recall@2", task="explore", over=over, trials=3, holdout=0.5, seed=3)
    assert set(tuned.best) == set(over) and (tmp_path / "eval.html").exists()
    # Ask and tell takes up the same study only if every clause means the same there.
    study = isles.open_study("s", QUESTIONS, "recall@2", task="explore", over=over, holdout=0.5, seed=3)
    assert study.evaluate(tuned.best) == study.best().score
    isles.apply("s")
    assert tuned.best.items() <= {row["name"]: row["value"] for row in isles.query("SHOW SETTINGS")}.items()


def test_a_policy_is_learned_from_distilled_trajectories(db, tmp_path):
    questions, trajectories = tmp_path / "questions.csv", tmp_path / "trajectories.jsonl"
    questions.write_text("query,answer_ids\nWhich drug treats COPD?,salbutamol\nWhich drug treats asthma?,budesonide\n")
    db.distill(questions, trajectories, types="drug", limit=1)
    assert "COPD" in trajectories.read_text() and "treats asthma?" not in trajectories.read_text()
    assert db.learn([trajectories], types="drug").rows
    assert ids(db.explore("Which drug treats COPD?", limit=1, policy="learned")) == ["salbutamol"]


def test_a_study_of_any_objective_finds_its_peak(db):
    study = db.study("peak", {"x": Range(-5.0, 5.0), "n": Range(1, 9), "way": ["up", "down"]}, seed=7)
    assert study.best() is None
    for _ in range(15):
        for trial in study.ask(4):
            assert isinstance(trial.values["n"], int)
            study.tell(trial.number, -((trial.values["x"] - 2) ** 2))
    assert study.best().values["x"] == pytest.approx(2, abs=0.5)
    lost, kept = study.ask(2)
    study.fail(lost.number, OSError("no disk"))
    assert study.running() == [kept]
    with pytest.raises(TypeError, match="Range or a list"):
        db.study("pair", {"x": (0, 1)})


def test_tools_are_openai_schemas_and_one_function_runs_them(db):
    tools = {tool["function"]["name"]: tool for tool in db.tools()}
    assert {"search", "neighbors", "read", "query", "schema", "explore", "ask"} == set(tools)
    assert tools["search"]["type"] == "function" and "query" in tools["search"]["function"]["parameters"]["properties"]
    assert "Salbutamol" in db.call_tool("search", '{"query": "bronchodilator"}')
    assert "COPD" in db.call_tool("neighbors", {"node": "salbutamol"})
    with pytest.raises(clewdb.Error):
        db.call_tool("query", {"statement": "NODES | DELETE"})
    assert len(db.nodes()) == 4


def test_every_method_of_the_rust_library_is_here():
    sources = "".join(path.read_text() for path in (ROOT / "engine/src/api").glob("*.rs"))
    blocks = re.findall(r"^impl Database \{$(.*?)^\}$", sources, re.M | re.S)
    methods = set(re.findall(r"^    pub fn (\w+)", "".join(blocks), re.M))
    missing = {name for name in methods if not hasattr(clewdb.Database, name)}
    for_the_command = {"doctor", "restricted", "catch_up"}
    for_ray = {"model_results_of", "add_model_results"}
    assert missing == {"open", "import", "script", "with_cancel", "with_progress", *for_the_command, *for_ray}


def test_a_node_takes_several_labels_and_a_pair_several_edges(db):
    db.put_node("ann", ["person", "customer"])
    for id in ["p1", "p2"]:
        db.put_edge("ann", "paid", "asthma", {"id": id})
    assert db.node("ann")["labels"] == ["person", "customer"]
    assert [row["id"] for row in db.nodes(types="customer")] == ["ann"]
    assert [edge["properties"] for edge in db.edges("ann")] == [{"id": "p1"}, {"id": "p2"}]


def test_documents_are_forgotten_by_a_pattern(db):
    db.extract_text("drafts/a", "the mill is old.")
    assert db.forget_matching("drafts/*").documents == ["drafts/a"]
