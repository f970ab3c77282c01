"""Replays GPT-3.5's triples through `extractor = llm`, and scores each retriever: benches/python benches/replay.py DATA

DATA holds qa/musique/official-sample.jsonl, and official-sample-triples.json with what the model wrote for each of its
passages. A loopback server gives those replies unchanged, so this measures all of the extractor but its prompts.
"""

import argparse
import json
import os
import subprocess
import unicodedata
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

from binaries import binary

Record = dict[str, Any]

RETRIEVERS = ["chunks", "triplets", "explore"]


def squeezed(text: str) -> str:
    """A passage without white space, and with its accents joined to their letters."""
    return "".join(unicodedata.normalize("NFC", text).split())


def serve(passages: list[Record]) -> ThreadingHTTPServer:
    recorded = {squeezed(passage["title"] + passage["text"]): passage for passage in passages}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            shown = request["messages"][-1]["content"].removeprefix("<passage>\nTitle:").removesuffix("</passage>")
            passage = recorded[squeezed(shown)]
            reply = json.dumps({"entities": passage["extracted_entities"], "triples": passage["extracted_triples"]})
            body = json.dumps({"choices": [{"message": {"content": reply}, "finish_reason": "stop"}]}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    Thread(target=server.serve_forever, daemon=True).start()
    return server


def print_account(passages: list[Record], extracted: Record) -> None:
    """Holds Clew's counts to the file's."""
    triples = [triple for passage in passages for triple in passage["extracted_triples"]]
    malformed, dropped = sum(len(triple) != 3 for triple in triples), extracted["malformed"] - extracted["repaired"]
    print(f"{len(triples)} triples, {malformed} malformed; Clew counts {extracted}\n")
    if (extracted["malformed"], extracted["relations"] + dropped + extracted["unusable"]) != (malformed, len(triples)):
        raise SystemExit("some triples are not accounted for")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embeddings", choices=["off", "local"], default="off")
    parser.add_argument("--clew", type=Path, help="a binary to use in place of a release build")
    args = parser.parse_args()
    folder, clew = args.data.resolve() / "qa/musique", args.clew or binary("clew")
    passages = json.loads((folder / "official-sample-triples.json").read_text(encoding="utf-8"))["docs"]
    sample, url = json.dumps(str(folder / "official-sample.jsonl")), f"http://127.0.0.1:{serve(passages).server_port}/v1"
    environment = os.environ | {"CLEW_LLM_MODEL": "replay", "CLEW_LLM_URL": url, "CLEW_LLM_API_KEY": "none"}
    table = ["| Extractor, recall@2 / recall@5 | " + " | ".join(RETRIEVERS) + " |", "|---|---|---|---|"]
    with TemporaryDirectory() as home:
        for extractor in ["llm", "builtin"]:
            # The model saw whole passages.
            script = [
                f"SET extractor = {extractor}, chunk_size = 10000, answerer = evidence, embeddings = {args.embeddings}",
                f"EXTRACT FROM {sample}",
                "CHECK",
                *(f"EVAL ASK ON {sample} WITH retriever = {retriever}, top_k = 5, judge = false" for retriever in RETRIEVERS),
            ]
            command: list[Any] = [clew, Path(home, "db"), "--format", "json", "-c", ";".join(script)]
            _, built, _, *scores = map(json.loads, subprocess.check_output(command, env=environment).splitlines())
            if extractor == "llm":
                print_account(passages, built["extracted"])
            cells = [" / ".join(f"{100 * one['metrics'][f'recall@{k}']['mean']:.1f}" for k in (2, 5)) for one in scores]
            table.append(f"| `{extractor}` | " + " | ".join(cells) + " |")
    print("\n".join(table))


if __name__ == "__main__":
    main()
