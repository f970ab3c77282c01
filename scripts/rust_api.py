"""Holds the public items of the crate `clewdb`, as rustdoc shows them, to their snapshot. CLEW_BLESS=1 rewrites it.

Building the documentation also finds its broken links.
"""

import difflib
import html
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SNAPSHOT = ROOT / "tests/compatibility/rust-api.txt"
# The compiler gives or withholds these by itself, and not alike in every version.
UNPROMISED = re.compile(r"\b(Structural\w+|Freeze|\w*Unpin|\w*UnwindSafe)\b")


def plain(markup: str) -> str:
    text = html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"<summary.*?</summary>", "", markup.replace("<div", " <div"))))
    return " ".join(text.replace("ⓘ", "").split()).replace("( ", "(").replace(", )", ")")


def describe(page: Path) -> Iterator[str]:
    start, *parts = re.split(r'<h2 id="([\w-]+)', page.read_text())
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    yield from map(plain, re.findall(r'<pre class="rust item-decl">(.*?)</pre>', start, re.S))
    methods = re.findall(r'<h4 class="code-header">(.*?)</h4>', sections.get("implementations", ""), re.S)
    yield from sorted(f"    {plain(method)}" for method in methods)
    traits = sections.get("trait-implementations", "") + sections.get("synthetic-implementations", "")
    headers = map(plain, re.findall(r'<h3 class="code-header">(.*?)</h3>', traits, re.S))
    yield from sorted(f"    {header}" for header in headers if not UNPROMISED.search(header))


def main() -> None:
    built = subprocess.run(["cargo", "doc", "--workspace", "--no-deps", "--lib", "--locked", "--quiet"], cwd=ROOT)
    if built.returncode:
        sys.exit(built.returncode)
    metadata = subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version=1"], cwd=ROOT)
    folder = Path(json.loads(metadata)["target_directory"]) / "doc/clewdb"
    pages = re.findall(r'<li><a href="([\w./]+\.html)">', (folder / "all.html").read_text())
    lines = [f"{line}\n" for page in pages for line in describe(folder / page)]
    if "CLEW_BLESS" in os.environ:
        SNAPSHOT.write_text("".join(lines))
    elif changes := "".join(difflib.unified_diff(SNAPSHOT.read_text().splitlines(True), lines, str(SNAPSHOT), "now")):
        sys.exit(f"{changes}\nWhat a release has offered must stay. If this only adds, run again with CLEW_BLESS=1.")


if __name__ == "__main__":
    main()
