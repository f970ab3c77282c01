"""What was written against a release of the package keeps working."""

import dataclasses
import importlib
import inspect
import os
import re
import shutil

from conftest import ROOT, run_python

FOLDER = ROOT / "tests" / "compatibility"
MODULES = ["clewdb", "clewdb.errors", "clewdb.langchain", "clewdb.llama_index", "clewdb.ray", "clewdb.stark"]
PACKAGE = ROOT / "python" / "clewdb"


def call(name, function):
    """Annotations are left out: they may widen, and are spelled differently from one Python to the next."""
    signature = inspect.signature(function)
    bare = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    return f"{name}{signature.replace(parameters=bare, return_annotation=signature.empty)}"


def describe(name, item):
    if inspect.isfunction(item):
        yield call(name, item)
    elif inspect.isclass(item):
        own = [base for base in item.__mro__ if base.__module__.startswith("clewdb")]
        yield f"{name}: {item.__base__.__name__}" if issubclass(item, Exception) else name
        for base in own[:1] if issubclass(item, Exception) else own:
            fields = dataclasses.fields(base) if dataclasses.is_dataclass(base) else []
            members = {*vars(base), *inspect.get_annotations(base), *(field.name for field in fields)}
            for member in members - {"model_config", "model_post_init"}:
                # What the private modules define, users get from `open`.
                if not member.startswith("_") or member == "__init__" and "._" not in base.__module__:
                    yield from describe(f"{name}.{member}", getattr(item, member, None))
    else:
        yield name


def surface():
    for module in map(importlib.import_module, MODULES):
        defined = [name for name, item in vars(module).items() if getattr(item, "__module__", "") == module.__name__]
        for name in getattr(module, "__all__", defined):
            if not name.startswith("_"):
                yield from describe(f"{module.__name__}.{name}", getattr(module, name))
    for source in PACKAGE.rglob("*.py"):
        flags = re.findall(r'"(--[\w-]+)"', source.read_text())
        yield from (f"python -m clewdb.{source.relative_to(PACKAGE).with_suffix('').parts[0]} {flag}" for flag in flags)


def test_the_public_names_are_those_of_the_snapshot():
    snapshot, now = FOLDER / "python-api.txt", sorted(set(surface()))
    if "CLEW_BLESS" in os.environ:
        snapshot.write_text("".join(f"{line}\n" for line in now))
    remedy = "what a release has offered must stay; if this only adds, run again with CLEW_BLESS=1"
    assert now == snapshot.read_text().splitlines(), remedy


def test_a_program_of_the_first_release_runs(tmp_path):
    shutil.copytree(FOLDER / "files", tmp_path / "files")
    assert run_python((FOLDER / "program.py").read_text(), cwd=tmp_path) == "3 documents\n"
