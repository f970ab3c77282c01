"""Small graphs in the layouts of STaRK's three processed folders."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from conftest import ROOT

import clewdb
from clewdb import stark


def save(folder, info, node_types, edges, **names):
    folder.mkdir(parents=True, exist_ok=True)
    for name, entries in {"node_info": info, **names}.items():
        (folder / f"{name}.pkl").write_bytes(pickle.dumps(dict(enumerate(entries))))
    sources, edge_types, targets = zip(*edges, strict=True)
    for name, numbers in {"node_types": node_types, "edge_types": edge_types, "edge_index": [sources, targets]}.items():
        torch.save(torch.tensor(numbers), folder / f"{name}.pt")
    return folder


@pytest.fixture
def prime(tmp_path):
    info = [
        {
            "id": 2200,
            "type": "gene/protein",
            "name": "FBN1",
            "details": {"alias": ["MFS1", "SGS"], "pos": np.int64(48)},
        },
        {
            "id": "7947",
            "type": "disease",
            "name": "Marfan syndrome",
            "details": {"signs": "tall", "cure": float("nan")},
        },
        {"id": "DB1", "type": "drug", "name": "Losartan", "details": {"description": "Lowers blood pressure."}},
    ]
    edges = [(0, 0, 1), (1, 0, 0), (2, 1, 1)]
    names = {
        "node_type_dict": ["disease", "gene/protein", "drug"],
        "edge_type_dict": ["associated with", "off-label use"],
    }
    return save(tmp_path / "processed", info, [1, 0, 2], edges, **names)


def imported(processed, tmp_path):
    stark.convert(processed, tmp_path / "files")
    with clewdb.open(tmp_path / "kb") as db:
        db.import_(tmp_path / "files")
        edges = {(row["source"], row["type"], row["target"]) for row in db.edges()}
        return [tuple(row.values()) for row in db.query("NODES | RETURN id, type, name, text")], edges


def test_prime_keeps_indices_types_and_nested_details(prime, tmp_path, monkeypatch):
    monkeypatch.setattr(stark, "EDGES_AT_ONCE", 2)
    nodes, edges = imported(prime, tmp_path)
    assert nodes[:2] == [
        ("0", "gene/protein", "FBN1", "id: 2200\ndetails: alias: MFS1, SGS; pos: 48"),
        ("1", "disease", "Marfan syndrome", "id: 7947\ndetails: signs: tall"),
    ]
    assert edges == {("0", "associated with", "1"), ("1", "associated with", "0"), ("2", "off-label use", "1")}


def test_mag_has_no_type_names_and_marks_what_is_missing_with_minus_one(tmp_path):
    info = [{"mag_id": 5, "DisplayName": "A. Plume", "PaperCount": -1}, {"mag_id": 6, "title": "On Eels", "Date": "-1"}]
    nodes, edges = imported(save(tmp_path / "processed", info, [0, 3], [(0, 3, 1)]), tmp_path)
    assert nodes == [("0", "author", "A. Plume", "mag_id: 5"), ("1", "paper", "On Eels", "mag_id: 6")]
    assert edges == {("0", "author___writes___paper", "1")}


def test_amazon_is_read_from_its_cache(tmp_path):
    info = [
        {"title": "Oar", "review": [{"summary": "Light", "vote": np.nan}], "qa": []},
        {"brand_name": np.str_("Gull")},
    ]
    names = {"node_type_dict": ["product", "brand"], "edge_type_dict": ["also_buy", "has_brand"]}
    save(tmp_path / "processed/cache/brand-category-color", info, [0, 1], [(0, 1, 1)], **names)
    nodes, edges = imported(tmp_path / "processed", tmp_path)
    assert nodes == [("0", "product", "Oar", "review: summary: Light"), ("1", "brand", "Gull", "")]
    assert edges == {("0", "has_brand", "1")}


def test_a_folder_whose_files_disagree_is_refused(prime, tmp_path):
    torch.save(torch.tensor([0, 0, 7]), prime / "edge_types.pt")
    with pytest.raises(ValueError, match="edge_type_dict.pkl has no name for the type 7"):
        stark.convert(prime, tmp_path / "files")
    with pytest.raises(ValueError, match="node_info.pkl is missing"):
        stark.convert(tmp_path, tmp_path / "files")
    assert not (tmp_path / "files").exists()


def test_the_command_converts_and_the_script_runs_the_benchmark(prime, tmp_path):
    def run(*arguments):
        return subprocess.run([sys.executable, *arguments], stdout=subprocess.PIPE, text=True, check=True).stdout

    assert "trust" in run("-m", "clewdb.stark", "--help")
    assert "3 nodes and 3 edges" in run("-m", "clewdb.stark", prime, tmp_path / "files")
    (tmp_path / "qa/stark_qa").mkdir(parents=True)
    (tmp_path / "qa/split").mkdir()
    (tmp_path / "qa/split/test.index").write_text("0\n1\n")
    (tmp_path / "qa/stark_qa/stark_qa.csv").write_text(
        'id,query,answer_ids\n0,What is called MFS1?,[0]\n1,What lowers blood pressure?,"[2, 1]"\n2,eels,[1]\n'
    )
    lines = run(ROOT / "benches/stark.py", tmp_path / "files", tmp_path / "qa", tmp_path / "kb").splitlines()
    search, explore = map(json.loads, lines)
    assert (search["task"], search["hit@1"], search["recall@20"], search["mrr"]) == ("search", 100, 75, 100)
    assert (explore["task"], explore["questions"]) == ("explore", 2)
