"""Measures the reader, and the speed of vectors: benches/python benches/vectors.py DATA [READER]

READER is the setting reader_model.
"""

import argparse
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
from binaries import binary
from corpora import Record, clew, collections
from huggingface_hub import hf_hub_download
from pipeline import SETS
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
VECTORS, WIDTH, QUERIES = 100_000, 384, 100
READER_QUESTIONS = 100


def quoted(path: Path | str) -> str:
    return json.dumps(str(path))


def print_reader(data: Path, reader: str) -> None:
    print("| `answerer = reader` | Questions | EM | F1 |\n|---|---|---|---|")
    for name, title in SETS.items():
        folder = data / "qa" / name
        statements = [
            f"EXTRACT FROM {quoted(folder / 'corpus.jsonl')}",
            f"SET answerer = reader, reader_model = {quoted(reader)}",
            f"EVAL ASK ON {quoted(folder / 'questions.jsonl')} LIMIT {READER_QUESTIONS}",
        ]
        with TemporaryDirectory() as database:
            metrics: Record = clew(Path(database), statements)[-1]["metrics"]
        print(f"| {title} | {READER_QUESTIONS} |", *(f"{100 * metrics[one]['mean']:.1f} |" for one in ("em", "f1")))
    print()


def time_runtime(texts: list[str]) -> float:
    """Seconds for ONNX Runtime to load the same files and embed the texts, one on each core."""
    started = time.perf_counter()
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json", local_files_only=True))
    tokenizer.enable_truncation(512)
    tokenizer.no_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    weights = hf_hub_download(MODEL, "onnx/model_quantized.onnx", local_files_only=True)
    session = onnxruntime.InferenceSession(weights, options)

    def embed(text: str) -> None:
        ids = np.array([tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        session.run(None, inputs)[0].sum(axis=1)

    with ThreadPoolExecutor(cpu_count()) as pool:
        list(pool.map(embed, texts))
    return time.perf_counter() - started


def time_embedding(data: Path, scratch: Path) -> tuple[float, float]:
    """Seconds for the whole command that embeds the guide, and for ONNX Runtime on its chunks."""
    [guide], database = collections(data, "guide", scratch), scratch / "guide.db"
    # The first statement downloads the model, if need be.
    statements = ["SET embeddings = local", "SET embeddings = off", f"EXTRACT FROM {quoted(guide.source)}"]
    chunks = clew(database, [*statements, "NODES TYPE chunk | RETURN name, text"])[-1]["rows"]
    started = time.perf_counter()
    clew(database, ["SET embeddings = local"])
    return time.perf_counter() - started, time_runtime([f"{chunk['name']}\n{chunk['text']}" for chunk in chunks])


def time_numpy() -> float:
    """The median seconds of the product alone, with no choice of the best."""
    random, times = np.random.default_rng(0), []
    matrix = random.standard_normal((VECTORS, WIDTH), dtype=np.float32)
    for query in random.standard_normal((QUERIES, WIDTH), dtype=np.float32):
        started = time.perf_counter()
        matrix @ query
        times.append(time.perf_counter() - started)
    return median(times)


def print_speed(data: Path, count: int) -> None:
    rounds = []
    with TemporaryDirectory() as folder:
        timer, database = binary("vectors"), Path(folder, "random")
        subprocess.check_output([timer, "fill", database, str(VECTORS), str(WIDTH)])
        for _ in range(count):
            scan = float(subprocess.check_output([timer, "scan", database, str(QUERIES), str(WIDTH)]))
            with TemporaryDirectory() as scratch:
                rounds.append((scan, time_numpy(), *time_embedding(data, Path(scratch))))
    scan, product, ours, theirs = map(median, zip(*rounds, strict=True))
    print(f"| Median of {count} | Clew | Peer | Clew's speed, as a multiple |\n|---|---|---|---|")
    print(f"| Embedding the guide, against ONNX Runtime {onnxruntime.__version__} ", end="")
    print(f"| {ours:.1f} s | {theirs:.1f} s | {theirs / ours:.2f} |")
    print(f"| A search of {VECTORS:,} vectors, against NumPy {np.__version__} ", end="")
    print(f"| {scan * 1e3:.2f} ms | {product * 1e3:.2f} ms | {product / scan:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("reader", nargs="?", default="auto")
    parser.add_argument("--only", choices=["reader", "speed"])
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    if args.only != "speed":
        print_reader(args.data.resolve(), args.reader)
    if args.only != "reader":
        print_speed(args.data.resolve(), args.rounds)


if __name__ == "__main__":
    main()
