"""Replays GPT-3.5's triples through EXTRACT, and scores each retriever: benches/python benches/replay.py DATA

DATA holds qa/musique/official-sample.jsonl, and official-sample-triples.json with what the model wrote for
each of its passages. A loopback server gives those replies, so this measures the `llm` extractor but for its
prompts.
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
            shown = request["messages"][-1]["content"]
            passage = recorded[squeezed(shown.removeprefix("<passage>\nTitle:").removesuffix("</passage>"))]
            reply = {"entities": passage["extracted_entities"], "triples": passage["extracted_triples"]}
            body = json.dumps({"choices": [{"message": {"content": json.dumps(reply)}}]}).encode()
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
    malformed = sum(len(triple) != 3 for triple in triples)
    counted = extracted["relations"] + extracted["malformed"] - extracted["repaired"] + extracted["unusable"]
    print(f"{len(triples)} triples, {malformed} malformed; Clew counts {extracted}\n")
    if (extracted["malformed"], counted) != (malformed, len(triples)):
        raise SystemExit("some triples are not accounted for")


def recall(result: Record) -> str:
    return " / ".join(f"{100 * result['metrics'][f'recall@{k}']['mean']:.1f}" for k in (2, 5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embeddings", choices=["off", "local"], default="off")
    args = parser.parse_args()
    folder, clew = args.data.resolve() / "qa/musique", binary("clew")
    passages = json.loads((folder / "official-sample-triples.json").read_text(encoding="utf-8"))["docs"]
    sample = json.dumps(str(folder / "official-sample.jsonl"))
    url = f"http://127.0.0.1:{serve(passages).server_port}/v1"
    environment = os.environ | {"CLEW_LLM_MODEL": "replay", "CLEW_LLM_URL": url, "CLEW_LLM_API_KEY": "none"}
    table = ["| Extractor, recall@2 / recall@5 | " + " | ".join(RETRIEVERS) + " |", "|---|---|---|---|"]
    with TemporaryDirectory() as home:
        for extractor in ["llm", "builtin"]:
            script = [
                # The model saw whole passages.
                f"SET chunk_size = 10000, embeddings = {args.embeddings}, "
                "answerer = evidence, judge = false, top_k = 5",
                f"EXTRACT FROM {sample} WITH extractor = {extractor}",
                "CHECK",
                *(f"EVAL ASK ON {sample} WITH retriever = {retriever}" for retriever in RETRIEVERS),
            ]
            command: list[Any] = [clew, Path(home, "db"), "--format", "json", "-c", ";".join(script)]
            output = subprocess.check_output(command, env=environment)
            _, built, _, *scores = map(json.loads, output.splitlines())
            if extractor == "llm":
                print_account(passages, built["extracted"])
            table.append(f"| `{extractor}` | " + " | ".join(map(recall, scores)) + " |")
    print("\n".join(table))


if __name__ == "__main__":
    main()
