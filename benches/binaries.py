"""Builds Clew's release binaries for a benchmark."""

import json
import subprocess
from functools import cache
from pathlib import Path


@cache
def binary(name: str) -> Path:
    root = Path(__file__).resolve().parent.parent
    command = ["cargo", "build", "--workspace", "--release", "--quiet", "--message-format=json-render-diagnostics"]
    command += ["--bin" if name == "clew" else "--example", name]
    messages = map(json.loads, subprocess.check_output(command, cwd=root).splitlines())
    built = (Path(message["executable"]) for message in messages if message.get("executable"))
    return next(path for path in built if path.name == name)
