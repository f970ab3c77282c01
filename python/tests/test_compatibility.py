"""A program that follows the manual of a release keeps working."""

import shutil

from conftest import ROOT, run_python

FOLDER = ROOT / "tests" / "compatibility"


def test_a_program_of_the_first_release_runs(tmp_path):
    shutil.copytree(FOLDER / "files", tmp_path / "files")
    assert run_python((FOLDER / "program.py").read_text(), cwd=tmp_path) == "3 documents\n"
