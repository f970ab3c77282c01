"""Compares the throughput of SEARCH over HTTP with the library's: benches/python benches/server.py DATA

DATA holds what graph.py needs.
"""

import argparse
import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from binaries import binary
from corpora import clew, quoted
from graph import make_work


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data.resolve()
    searches = {name: calls for name, calls in make_work(data).items() if name.startswith("SEARCH")}
    with TemporaryDirectory() as home:
        database, queries = Path(home, "db"), Path(home, "queries.json")
        clew(database, [f"IMPORT FROM {quoted(data / 'bio')}"])
        server = subprocess.Popen([binary("clew"), database, "--serve", "0"], stdout=subprocess.PIPE, text=True)
        try:
            assert server.stdout
            url = urlsplit(server.stdout.readline().split()[-1])
            print("| Searches a second | 32 threads | 32 HTTP clients | Ratio |\n|---|---|---|---|")
            for name, calls in searches.items():
                queries.write_text(json.dumps([text for _, text in calls]))
                arguments = [str(database), str(queries), url.netloc, url.query.removeprefix("token=")]
                rounds = subprocess.check_output([binary("server"), *arguments]).splitlines()
                by_ratio = sorted(map(json.loads, rounds), key=lambda rates: rates[1] / rates[0])
                library, http = by_ratio[len(by_ratio) // 2]
                print(f"| {name} | {library:,.0f} | {http:,.0f} | {http / library:.2f} |")
        finally:
            server.terminate()
            server.wait()


if __name__ == "__main__":
    main()
