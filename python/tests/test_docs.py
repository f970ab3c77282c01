"""The Python examples of the documentation run as they are written."""

import re

import pytest
from conftest import ROOT


def run_examples(page, folder, monkeypatch):
    (folder / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(folder)
    text, names = (ROOT / page).read_text(), {}
    for block in re.finditer(r"^```python\n(.*?)^```", text, re.M | re.S):
        exec(compile("\n" * text.count("\n", 0, block.start(1)) + block[1], ROOT / page, "exec"), names)
    return names


def test_the_manual(cluster, tmp_path, monkeypatch):
    assert run_examples("docs/python.md", tmp_path, monkeypatch)["found"].best


@pytest.mark.parametrize(
    ("page", "answer"),
    [("README.md", "Skerrow"), ("python/README.md", "Wenna Thrupp"), ("docs/agent-memory.md", "Port Fennick")],
)
def test_a_page_prints_its_answer(page, answer, tmp_path, monkeypatch, capsys):
    run_examples(page, tmp_path, monkeypatch)
    assert answer in capsys.readouterr().out
