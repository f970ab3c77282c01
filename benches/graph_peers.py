"""The embedded tools that Clew's SEARCH, NEIGHBORS and IMPORT are compared with, each set up at its best.

All index a node's name and text, stem English, and OR the same words. A peer lacks the methods for what it cannot do.
"""

import gzip
import re
import sqlite3
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

# The words that Clew drops from a query, so that no peer has more postings to read.
STOP_WORDS = frozenset(
    """a an and are as at be been but by did do does for from had has have how if in into is it its no not of on
    or s such that the their then there these they this to was were what when where which who whom whose why will
    with""".split()
)


def words(text: str) -> list[str]:
    return list(dict.fromkeys(w for w in re.findall(r"[^\W_]+", text.lower()) if w not in STOP_WORDS))


def read_table(path: Path) -> list[list[str]]:
    with gzip.open(path, "rt", encoding="utf-8", newline="\n") as lines:
        next(lines)
        return [line.rstrip("\n").split("\t") for line in lines]


class SQLite:
    """Each edge is stored both ways in one clustered table, beside an external-content FTS5 index."""

    AROUND = "SELECT DISTINCT far FROM link WHERE near = (SELECT num FROM node WHERE id = :node)"
    BEST = """SELECT id, type, name FROM node JOIN (
        SELECT rowid AS num, bm25(words) AS cost FROM words WHERE words MATCH :match {also} ORDER BY cost LIMIT {k}
    ) USING (num) ORDER BY cost"""

    def __init__(self, graph: Path, home: Path) -> None:
        self.db = db = sqlite3.connect(home / "graph.db")
        db.executescript("""
            CREATE TABLE node (num INTEGER PRIMARY KEY, id UNIQUE, type, name, text);
            CREATE TABLE link (near INT, far INT, type INT, outward INT,
                PRIMARY KEY (near, far, type, outward)) WITHOUT ROWID;
            CREATE VIRTUAL TABLE words USING fts5(name, text, content = node, tokenize = porter);""")
        nodes = read_table(graph / "nodes.tsv.gz")
        db.executemany("INSERT INTO node VALUES (?, ?, ?, ?, ?)", ((num, *row) for num, row in enumerate(nodes)))
        nums = {row[0]: num for num, row in enumerate(nodes)}
        types: dict[str, int] = {}
        edges = read_table(graph / "edges.tsv.gz")
        links = {(nums[a], nums[b], types.setdefault(kind, len(types))) for a, kind, b in edges}
        db.executemany("INSERT INTO link VALUES (?, ?, ?, 1)", sorted(links))
        db.executescript("""
            INSERT INTO link SELECT far, near, type, 0 FROM link ORDER BY far, near;
            INSERT INTO words (words) VALUES ('rebuild'), ('optimize');
            PRAGMA journal_mode = WAL;
            PRAGMA mmap_size = 2000000000;
            PRAGMA cache_size = -262144;""")

    def best(self, text: str, k: int, also: str = "", node: str = "") -> list[Any]:
        match = " OR ".join(f'"{word}"' for word in words(text)) or '""'
        return self.db.execute(self.BEST.format(k=k, also=also), {"match": match, "node": node}).fetchall()

    def search(self, text: str) -> list[Any]:
        return self.best(text, 10)

    def gene(self, name: str) -> list[Any]:
        return self.db.execute("SELECT id, type, name FROM node WHERE type = 'gene' AND name = ?", [name]).fetchall()

    def hop(self, node: str) -> int:
        rows = f"SELECT id, type, name FROM ({self.AROUND} LIMIT 20) JOIN node ON num = far"
        self.db.execute(rows, {"node": node}).fetchall()
        return int(self.db.execute(f"SELECT count(*) FROM ({self.AROUND})", {"node": node}).fetchone()[0])

    def ranked_hop(self, node: str, text: str) -> list[Any]:
        # Without the plus sign SQLite runs the match again for every neighbour.
        return self.best(text, 20, f"AND +rowid IN ({self.AROUND})", node)


class Ladybug:
    """Its wheel has no text search, so it loads no text index."""

    AROUND = "MATCH (:Node {id: $node})-[:Link]-(far:Node)"

    def __init__(self, graph: Path, home: Path) -> None:
        import ladybug

        database = ladybug.Database(home / "graph")
        loader = ladybug.Connection(database)
        loader.execute("CREATE NODE TABLE Node (id STRING PRIMARY KEY, type STRING, name STRING, text STRING)")
        loader.execute("CREATE REL TABLE Link (FROM Node TO Node, type STRING)")
        unquoted = "(file_format = 'csv', header = true, delim = '\\t', quote = '\x01', escape = '\x01')"
        with TemporaryDirectory() as links:
            # It unzips only what is named .csv.gz.
            for name in ("nodes", "edges"):
                Path(links, f"{name}.csv.gz").symlink_to((graph / f"{name}.tsv.gz").resolve())
            loader.execute(f"COPY Node FROM '{links}/nodes.csv.gz' {unquoted}")
            edges = f"LOAD FROM '{links}/edges.csv.gz' {unquoted} RETURN source, target, type"
            loader.execute(f"COPY Link FROM ({edges})")
        self.db: Any = ladybug.Connection(database, num_threads=1)

    def hop(self, node: str) -> int:
        rows = f"{self.AROUND} RETURN DISTINCT far.id, far.type, far.name LIMIT 20"
        self.db.execute(rows, {"node": node}).get_all()
        return int(self.db.execute(f"{self.AROUND} RETURN count(DISTINCT far)", {"node": node}).get_next()[0])


class Tantivy:
    """One segment, frequencies without positions, and no count of all matches."""

    def __init__(self, graph: Path, home: Path) -> None:
        import tantivy

        fields = tantivy.SchemaBuilder()
        fields.add_text_field("words", tokenizer_name="en_stem", index_option="freq")
        fields.add_bytes_field("head", stored=True, indexed=False)
        self.index: Any = tantivy.Index(fields.build(), path=str(home))
        writer = self.index.writer(num_threads=1)
        for key, kind, name, text in read_table(graph / "nodes.tsv.gz"):
            writer.add_document(tantivy.Document(words=f"{name} {text}", head=f"{key}\t{kind}\t{name}".encode()))
        writer.commit()
        writer.wait_merging_threads()
        self.index.reload()
        self.searcher = self.index.searcher()

    def search(self, text: str) -> list[Any]:
        found = self.searcher.search(self.index.parse_query(" ".join(words(text)), ["words"]), 10, count=False)
        return [self.searcher.doc(address)["head"] for _, address in found.hits]


class Bm25s:
    """Every score is computed in advance and held in memory, and numba compiles the search."""

    def __init__(self, graph: Path, home: Path) -> None:
        import bm25s
        import Stemmer

        nodes = read_table(graph / "nodes.tsv.gz")
        self.stemmer, self.heads = Stemmer.Stemmer("english"), [row[:3] for row in nodes]
        self.index = bm25s.BM25(k1=1.2, backend="numba")
        texts = [f"{name} {text}" for _, _, name, text in nodes]
        self.index.index(bm25s.tokenize(texts, stemmer=self.stemmer, show_progress=False), show_progress=False)
        self.index.save(home, show_progress=False)

    def search(self, text: str) -> list[Any]:
        found, _ = self.index.retrieve([self.stemmer.stemWords(words(text))], k=10, show_progress=False)
        return [self.heads[number] for number in found[0]]
