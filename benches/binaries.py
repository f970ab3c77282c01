"""Builds Clew's release binaries for a benchmark. The variable CLEW names a `clew` to use instead."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path


@cache
def binary(name: str) -> Path:
    if name == "clew" and (given := os.environ.get("CLEW")):
        return Path(given).resolve()
    root = Path(__file__).resolve().parent.parent
    command = ["cargo", "build", "--workspace", "--release", "--quiet", "--message-format=json-render-diagnostics"]
    command += ["--bin" if name == "clew" else "--example", name]
    messages = map(json.loads, subprocess.check_output(command, cwd=root).splitlines())
    built = (Path(message["executable"]) for message in messages if message.get("executable"))
    return next(path for path in built if path.name == name)
