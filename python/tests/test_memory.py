import datetime

import pytest

import clewdb


def test_a_scope_has_its_own_notes_and_the_later_comes_first(db):
    with db.scope(user="ann") as ann, db.scope(user="bo") as bo:
        later = ann.remember("Ann lives in Port Fennick.")
        ann.remember("Ann lives in Skerrow.", id="home", date=datetime.date(2021, 5, 2))
        bo.remember("Bo lives in Brinewater.", id="home")
        rows = ann.ask("Where does Ann live?").rows
        assert [row["document"] for row in rows] == [later, "home"] and rows[1]["date"] == "2021-05-02"
        assert not bo.search("Skerrow").rows and not db.search("Skerrow").rows
        ann.forget("home")
        assert ann.node("home") is None and bo.node("home")


def test_a_scope_needs_a_key_and_a_value(db):
    for pairs in [{}, {"user": ""}, {"user": None}]:
        with pytest.raises(clewdb.errors.InvalidArgument):
            db.scope(**pairs)


def test_only_the_memory_tools_write(db):
    assert [tool["function"]["name"] for tool in db.memory_tools()[len(db.tools()) :]] == ["remember", "forget"]
    with pytest.raises(clewdb.errors.InvalidArgument):
        db.call_tool("remember", {"text": "Ann keeps bees."})
    db.call_memory_tool("remember", {"text": "Ann keeps bees.", "id": "hobby"})
    assert db.node("hobby")
