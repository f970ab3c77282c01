"""Times single commits in Clew and in SQLite, in one run: benches/python benches/commits.py"""

import random
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from binaries import binary

ROUNDS = 5
# Whether each commit waits for the disk, the threads, and the commits of all together.
WORKLOADS = [(True, 1, 4_000), (True, 4, 4_000), (False, 1, 30_000), (False, 4, 30_000)]


def make_texts(count: int) -> list[str]:
    """Twenty words each, a few of them common and most rare."""
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghiklmnoprstuvw", k=rng.randint(3, 9))) for _ in range(20_000)]
    return [" ".join(words[int(len(words) ** rng.random()) - 1] for _ in range(20)) for _ in range(count)]


def time_clew(home: Path, texts: list[str], sync: bool, threads: int) -> float:
    (home / "texts").write_text("\n".join(texts))
    command = [str(binary("commits")), str(home / "clew"), str(home / "texts"), str(sync).lower(), str(threads)]
    return float(subprocess.check_output(command))


def time_sqlite(home: Path, texts: list[str], sync: bool, threads: int) -> float:
    """One statement is one commit, whose trigger indexes the text. NORMAL, like sync = false, survives a kill."""
    setup = sqlite3.connect(home / "sqlite.db")
    setup.executescript("""
        PRAGMA journal_mode = WAL;
        CREATE TABLE node (num INTEGER PRIMARY KEY, id UNIQUE, type, name, text);
        CREATE VIRTUAL TABLE words USING fts5(name, text, content = node, tokenize = porter);
        CREATE TRIGGER indexed AFTER INSERT ON node BEGIN
            INSERT INTO words (rowid, name, text) VALUES (new.num, new.name, new.text);
        END;""")

    def commit_each(thread: int) -> None:
        db = sqlite3.connect(home / "sqlite.db", timeout=60, isolation_level=None)
        db.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
        for number, text in enumerate(texts[thread::threads]):
            key = f"n{thread}-{number}"
            db.execute("INSERT INTO node (id, type, name, text) VALUES (?, 'node', ?, ?)", (key, key, text))
        db.close()

    started = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(commit_each, range(threads)))
    setup.close()
    return time.perf_counter() - started


def main() -> None:
    print(f"| Commits a second | Clew | SQLite {sqlite3.sqlite_version} | Ratio (least to most) |\n|---|---|---|---|")
    for sync, threads, count in WORKLOADS:
        texts, rounds = make_texts(count), []
        # The rounds alternate, so that a change in the machine's load falls on both.
        for _ in range(ROUNDS):
            with TemporaryDirectory() as folder:
                rounds.append([count / timed(Path(folder), texts, sync, threads) for timed in (time_clew, time_sqlite)])
        ours, theirs = map(median, zip(*rounds, strict=True))
        ratios = sorted(clew / sqlite for clew, sqlite in rounds)
        name = f"{'synced' if sync else 'not synced'}, {threads} thread{'s' if threads > 1 else ''}"
        print(f"| {name} | {ours:,.0f} | {theirs:,.0f} | {median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f}) |")


if __name__ == "__main__":
    main()
