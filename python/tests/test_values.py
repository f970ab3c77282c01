"""Values going in, and outputs and errors coming out."""

import datetime
import decimal
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import ROOT, ids, run_python

import clewdb
from clewdb import errors

VALUES = [
    (2**63 - 1, 2**63 - 1),
    (True, True),
    ("naïve \0 🧵", "naïve \0 🧵"),
    ((1, [2.5, {"a": "b"}]), [1, [2.5, {"a": "b"}]]),
    ({3, 1, 2}, [1, 2, 3]),
    (Path("a/b"), "a/b"),
    (decimal.Decimal("1.5"), 1.5),
    (decimal.Decimal(2**53 + 1), 2**53 + 1),
    (decimal.Decimal("1234567890123456.78"), "1234567890123456.78"),
    (datetime.date(2024, 2, 29), "2024-02-29"),
    (np.int64(7), 7),
    (np.bool_(False), False),
    (np.float32(0.5), 0.5),
    (np.array([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
    (np.datetime64("2024-02-29T10:00:00", "ns"), "2024-02-29T10:00:00"),
    (pd.Timestamp("2024-02-29 10:00", tz="UTC"), "2024-02-29T10:00:00+00:00"),
    (pd.Timedelta(minutes=1), 60.0),
    (pd.Series(["a", "b"]), ["a", "b"]),
    *[
        (missing, None)
        for missing in (None, float("nan"), np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT", "ns"))
    ],
]


def test_a_value_is_stored_alike_from_a_parameter_and_from_a_frame(db):
    db.import_(
        nodes=pd.DataFrame([{"id": f"f{at}", "text": "", f"v{at}": [value]} for at, (value, _) in enumerate(VALUES)])
    )
    for at, (value, stored) in enumerate(VALUES):
        db.put_node("p", properties={"v": [value]})
        assert (
            repr(db.node("p")["properties"]["v"]) == repr(db.node(f"f{at}")["properties"][f"v{at}"]) == repr([stored])
        )


def test_a_value_that_cannot_be_held_is_refused(db):
    endless = []
    endless.append(endless)
    refusals = [
        (2**63, OverflowError, "64 bits"),
        (np.uint64(2**64 - 1), OverflowError, "64 bits"),
        (float("inf"), errors.InvalidArgument, "inf"),
        (b"bytes", TypeError, "bytes"),
        (1j, TypeError, "complex"),
        (pd.DataFrame({"a": [1]}), TypeError, "DataFrame"),
        ({1: 2}, TypeError, "key 1"),
        ("\ud800", UnicodeEncodeError, "surrogates"),
        (endless, ValueError, "holds itself"),
    ]
    for value, kind, words in refusals:
        with pytest.raises(kind, match=words):
            db.put_node("p", properties={"v": value})
    assert db.node("p") is None


def test_frames_are_imported_as_one_commit(db):
    nodes = pd.DataFrame(
        {
            "sku": [1, 2],
            "name": ["Kettle", "Mug"],
            "stock": pd.array([3, None], dtype="Int64"),
            "price": [np.nan, 2.5],
            "since": pd.to_datetime(["2024-01-02", None]),
            "type": pd.Categorical(["item", "item"]),
        }
    ).set_index("sku")
    with pytest.raises(errors.UnknownNode, match="edges-frame-1.jsonl, line 1"):
        db.import_(nodes=nodes, edges=pd.DataFrame({"source": [1], "type": ["fills"], "target": [3]}), id_column="sku")
    assert db.node("1") is None
    db.import_(nodes=nodes, edges=[pa.table({"source": [1], "type": ["fills"], "target": [2]})], id_column="sku")
    assert db.node("1")["properties"] == {"stock": 3, "since": "2024-01-02T00:00:00"}
    assert db.node("2")["properties"] == {"price": 2.5}
    assert ids(db.neighbors("1", types="item")) == ["2"]
    with pytest.raises(TypeError, match="row 1 of the frame"):
        db.import_(nodes=pd.DataFrame({"id": ["a"], "photo": [b"\xff"]}))


def test_a_frame_may_be_empty_and_an_infinity_is_reported(db):
    with pytest.warns(clewdb.ClewWarning, match="infinite"):
        counts = db.import_(nodes=pd.DataFrame({"id": ["a"], "ratio": [np.inf]}), edges=pd.DataFrame())
    assert (counts[0]["nodes"], counts[0]["edges"], db.node("a")["properties"]) == (1, 0, {})


def test_an_output_is_a_list_of_dicts_a_frame_and_a_table(db):
    output = db.query("NODES TYPE drug LIMIT 1 | RETURN id, year")
    assert output.rows == list(output) == [{"id": "salbutamol", "year": 1969}]
    assert output.to_pandas().to_dict("records") == output.rows
    assert list(db.nodes([]).to_pandas().columns) == ["id", "type", "name"]
    assert repr(output) == "id         | year\nsalbutamol | 1969\ntotal: 2"
    assert output.total == 2 and pickle.loads(pickle.dumps(output)) == output
    with pytest.raises(AttributeError, match="no field 'answer'"):
        _ = output.answer


def test_a_table_escapes_and_shortens_what_it_shows(db):
    db.import_(nodes=pd.DataFrame({"id": range(50), "type": "tag", "name": "<b>\x1b[2J"}))
    output = db.nodes(types="tag")
    assert "&lt;b&gt;" in output._repr_html_() and "<b>" not in output._repr_html_()
    assert "\x1b" not in repr(output) and repr(output).endswith("and 10 more rows") and len(output) == 50


def test_an_error_has_its_kind_place_and_remedy_also_after_pickling(db):
    text = 'SEARCH "é🧵" TYPE drugs'
    with pytest.raises(errors.UnknownNodeType) as raised:
        db.query(text)
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert type(error) is errors.UnknownNodeType and error.code == "unknown_node_type"
        assert text[slice(*error.span)] == "drugs" and 'did you mean "drug"' in error.help
        assert str(error) == f"{error.message}; {error.help}"


def test_parquet_from_another_writer_keeps_its_dates_and_digits(db, tmp_path):
    noon = 1_706_702_400 * 10**9
    columns = {
        "id": (pa.decimal128(38), [decimal.Decimal(2**53 + 1), decimal.Decimal(10**30)]),
        "long": (pa.decimal128(20, 2), [decimal.Decimal("1234567890123456.78"), decimal.Decimal("19.5")]),
        "calls": (pa.list_(pa.struct({"at": pa.timestamp("ns")})), [[{"at": noon}], []]),
        "whole": (pa.decimal128(38), [decimal.Decimal(-7), decimal.Decimal(0)]),
        "price": (pa.decimal128(9, 2), [decimal.Decimal("0.10"), decimal.Decimal(12)]),
        "seen": (pa.timestamp("ns"), [noon, -1]),
        "clock": (pa.time64("ns"), [10**9, 7]),
        "until": (pa.timestamp("us"), [noon // 1000, 2**63 - 1]),
        "since": (pa.date32(), [1, 1 - 2**31]),
    }
    table = pa.table({name: pa.array(values, kind) for name, (kind, values) in columns.items()})
    pq.write_table(table, tmp_path / "a.parquet")
    db.import_(tmp_path / "a.parquet")
    rows = db.query(f"NODES TYPE node | ORDER BY price | RETURN {', '.join(columns)}")
    assert ids(rows) == [str(2**53 + 1), str(10**30)]
    assert [row["long"] for row in rows] == ["1234567890123456.78", 19.5]
    assert rows[0]["calls"] == [{"at": "2024-01-31 12:00:00.000000"}]
    assert {name: [repr(row[name]) for row in rows] for name in ("whole", "price")} == {
        "whole": ["-7", "0"],
        "price": ["0.1", "12.0"],
    }
    assert {name: [row[name] for row in rows] for name in ("seen", "clock", "until", "since")} == {
        "seen": ["2024-01-31 12:00:00.000000", "1969-12-31 23:59:59.999999999"],
        "clock": ["00:00:01.000000", "00:00:00.000000007"],
        "until": ["2024-01-31 12:00:00.000000", "infinity"],
        "since": ["1970-01-02", "-infinity"],
    }


def test_every_error_code_has_an_exception():
    codes = re.findall(r'^    (\w+) = "(\w+)",$', (ROOT / "engine/src/base/error.rs").read_text(), re.M)
    assert {(kind.__name__, kind.code) for kind in clewdb.Error.__subclasses__()} == {*codes, ("Closed", "closed")}


def test_a_warning_is_a_python_warning_at_the_callers_line(db):
    with pytest.warns(clewdb.ClewWarning) as caught:
        output = db.query("NODES WHERE yaer > 1900")
    assert [(str(one.message), one.filename) for one in caught] == [(output.warnings[0], __file__)]


def test_the_stubs_match_the_native_module(tmp_path):
    config = tmp_path / "mypy.ini"
    config.write_text("[mypy]\nfollow_imports = skip\n")
    command = [sys.executable, "-m", "mypy.stubtest", "clewdb._native", "--mypy-config-file", config]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT / "python")
    assert done.returncode == 0, done.stdout + done.stderr


def test_importing_the_package_imports_no_extra():
    assert (
        run_python("import clewdb, sys; print({'pandas', 'numpy', 'ray', 'torch', 'tqdm'} & set(sys.modules))")
        == "set()\n"
    )
