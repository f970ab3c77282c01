import os
import signal
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

import clewdb

ROOT = Path(__file__).parents[2]
QUESTIONS = ROOT / "examples" / "questions.jsonl"

# No test may reach a model that the developer's own environment names.
for name in [
    name
    for name in os.environ
    if name.startswith(("CLEW_LLM", "CLEW_EMBEDDING", "OPENAI_", "LANGSMITH_", "LANGCHAIN_"))
]:
    del os.environ[name]
# Ray reads these on import. Without the first it finds its address by the route to a public server, and listens there.
os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
# Child processes and Ray's workers import the same package.
os.environ["PYTHONPATH"] = str(Path(clewdb.__file__).parents[1])
# A run in the background, as in CI, inherits SIGINT as ignored, and Python then sets no handler for Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def db(tmp_path):
    """Two drugs and two diseases, in the folder `kb`."""
    with clewdb.open(tmp_path / "kb") as db:
        with db.transaction():
            db.put_node("salbutamol", "drug", name="Salbutamol", text="A bronchodilator.", properties={"year": 1969})
            db.put_node(
                "budesonide", "drug", name="Budesonide", text="A steroid for the airways.", properties={"year": 1981}
            )
            db.put_node("asthma", "disease", name="Asthma", text="Inflamed airways.")
            db.put_node("copd", "disease", name="COPD")
            db.put_edge("salbutamol", "treats", "asthma", {"line": 1})
            db.put_edge("salbutamol", "treats", "copd")
            db.put_edge("budesonide", "treats", "asthma", {"line": 2})
        yield db


@pytest.fixture
def isles(tmp_path):
    """The graph of the example documents, in the folder `isles`."""
    with clewdb.open(tmp_path / "isles") as db:
        db.extract(ROOT / "examples" / "isles")
        yield db


@pytest.fixture(scope="session")
def cluster():
    """Starts Ray on loopback, with two CPUs, and gives the workers' temporary folder."""
    import ray

    # Sockets lie below it, so its path must be short.
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(dir="/tmp") as folder:
        # It starts even with no dashboard and no usage reporting, and asks the clouds' metadata addresses who they are.
        patch.setattr(ray._private.node.Node, "start_api_server", lambda *_, **__: None)
        patch.setenv("TMPDIR", folder)
        # It writes a token there.
        patch.setenv("HOME", folder)
        # With no TPU to count, nothing asks Google's metadata address about one.
        ray.init(
            "local",
            num_cpus=2,
            num_gpus=0,
            resources={"TPU": 0},
            include_dashboard=False,
            object_store_memory=100 << 20,
            _node_ip_address="127.0.0.1",
            _temp_dir=folder,
        )
        try:
            assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
            yield Path(folder)
        finally:
            ray.shutdown()


def ids(output):
    return [row["id"] for row in output]


def run_python(source, *arguments, cwd=None):
    """What a new process prints."""
    command = [sys.executable, "-c", textwrap.dedent(source), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout
