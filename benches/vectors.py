"""Measures vectors and the reader: benches/python benches/vectors.py DATA HOME [READER]

DATA holds qa/SET/corpus.jsonl and qa/SET/questions.jsonl. HOME keeps the databases between runs, since
embedding takes minutes. READER is the setting reader_model.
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
from huggingface_hub import hf_hub_download
from pipeline import SETS, Record, clew, read
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
PASSAGES = 200
VECTORS, WIDTH, QUERIES = 100_000, 384, 100
ROUNDS = 3

RECALL = {
    "SEARCH": "SEARCH {} WITH ranking = lexical",
    "SEARCH, `dense`": "SEARCH {} WITH ranking = dense",
    "SEARCH, `hybrid`": "SEARCH {} WITH ranking = hybrid",
    "`retriever = chunks`": "ASK {} WITH retriever = chunks, answerer = evidence",
    "`retriever = triplets`": "ASK {} WITH retriever = triplets, answerer = evidence",
    "EXPLORE, no vectors": "EXPLORE {} WITH embeddings = off",
    "EXPLORE": "EXPLORE {}",
}


def quoted(path: Path | str) -> str:
    return json.dumps(str(path))


def figures(result: Record, *metrics: str) -> str:
    return " / ".join(f"{100 * result['metrics'][metric]['mean']:.1f}" for metric in metrics)


def print_table(corner: str, table: dict[str, list[str]]) -> None:
    print(f"| {corner} |", " | ".join(SETS.values()), "|\n|---|---|---|---|")
    for row, cells in table.items():
        print(f"| {row} |", " | ".join(cells), "|")
    print()


def evaluate(data: Path, home: Path, statements: dict[str, str], *metrics: str) -> None:
    """The last statement is also run on every second question, which no weight was tuned on."""
    table: dict[str, list[str]] = {}
    for name in SETS:
        database, questions, half = (
            home / f"{name}-vectors",
            data / name / "questions.jsonl",
            home / f"{name}.jsonl",
        )
        half.write_text("".join(json.dumps(question) + "\n" for question in read(questions)[1::2]))
        if not database.exists():
            clew(database, [f"EXTRACT FROM {quoted(data / name / 'corpus.jsonl')} WITH embeddings = local"])
        runs = {row: statement.format(f"ON {quoted(questions)}") for row, statement in statements.items()}
        runs["The same, on the half not tuned on"] = [*statements.values()][-1].format(f"ON {quoted(half)}")
        for row, result in zip(runs, clew(database, [f"EVAL {run}" for run in runs.values()]), strict=True):
            table.setdefault(row, []).append(figures(result, *metrics))
    print_table(" / ".join(metrics), table)


def time_runtime(texts: list[str]) -> float:
    """Seconds for ONNX Runtime to load the same files and embed the texts, in the fastest of three ways."""
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json", local_files_only=True))
    tokenizer.enable_truncation(512)
    tokenizer.enable_padding()
    weights, cores = (
        hf_hub_download(MODEL, "onnx/model_quantized.onnx", local_files_only=True),
        cpu_count() or 1,
    )
    # Sorted, so that a batch has little padding.
    texts = sorted(texts, key=len)

    def run(size: int, workers: int) -> float:
        started, options = time.perf_counter(), onnxruntime.SessionOptions()
        options.intra_op_num_threads = cores // workers
        session = onnxruntime.InferenceSession(weights, options)

        def embed(start: int) -> None:
            batch = tokenizer.encode_batch(texts[start : start + size])
            ids, mask = np.array([one.ids for one in batch]), np.array([one.attention_mask for one in batch])
            inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
            np.einsum("btw,bt->bw", session.run(None, inputs)[0], mask.astype(np.float32))

        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(embed, range(0, len(texts), size)))
        return time.perf_counter() - started

    return min(run(1, cores), run(1, 1), run(16, 1))


def time_embedding(data: Path, scratch: Path) -> tuple[float, float]:
    passages = read(data / "musique/corpus.jsonl")[:PASSAGES]
    nodes, database = scratch / "nodes.jsonl", scratch / "passages"
    rows = ({"id": row["id"], "name": row["title"], "text": row["text"]} for row in passages)
    nodes.write_text("".join(json.dumps(row) + "\n" for row in rows))
    # The first statement downloads the model, if need be.
    clew(database, ["SET embeddings = local", "SET embeddings = off", f"IMPORT NODES FROM {quoted(nodes)}"])
    started = time.perf_counter()
    clew(database, ["SET embeddings = local"])
    return time.perf_counter() - started, time_runtime([f"{row['title']}\n{row['text']}" for row in passages])


def time_numpy() -> float:
    """The median seconds of the product alone, with no choice of the best."""
    random, times = np.random.default_rng(0), []
    matrix = random.standard_normal((VECTORS, WIDTH), dtype=np.float32)
    for query in random.standard_normal((QUERIES, WIDTH), dtype=np.float32):
        started = time.perf_counter()
        matrix @ query
        times.append(time.perf_counter() - started)
    return median(times)


def print_speed(data: Path) -> None:
    rounds = []
    with TemporaryDirectory() as folder:
        timer, database = binary("vectors"), Path(folder, "random")
        subprocess.check_output([timer, "fill", database, str(VECTORS), str(WIDTH)])
        for _ in range(ROUNDS):
            scan = float(subprocess.check_output([timer, "scan", database, str(QUERIES), str(WIDTH)]))
            with TemporaryDirectory() as scratch:
                rounds.append((scan, time_numpy(), *time_embedding(data, Path(scratch))))
    scan, product, ours, theirs = map(median, zip(*rounds, strict=True))
    print(f"| Median of {ROUNDS} | Clew | Peer | Clew's speed, as a multiple |\n|---|---|---|---|")
    print(f"| Passages a second, against ONNX Runtime {onnxruntime.__version__} ", end="")
    print(f"| {PASSAGES / ours:.0f} | {PASSAGES / theirs:.0f} | {theirs / ours:.2f} |")
    print(f"| A search of {VECTORS:,} vectors, against NumPy {np.__version__} ", end="")
    print(f"| {scan * 1e3:.2f} ms | {product * 1e3:.2f} ms | {product / scan:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("home", type=Path)
    parser.add_argument("reader", nargs="?", default="auto")
    parser.add_argument("--only", choices=["recall", "reader", "speed"])
    args = parser.parse_args()
    data = args.data.resolve() / "qa"
    args.home.mkdir(parents=True, exist_ok=True)
    if args.only in (None, "recall"):
        evaluate(data, args.home, RECALL, "recall@2", "recall@5")
    if args.only in (None, "reader"):
        ask = f"ASK {{}} WITH answerer = reader, reader_model = {quoted(args.reader)}"
        evaluate(data, args.home, {"`answerer = reader`": ask}, "em", "f1")
    if args.only in (None, "speed"):
        print_speed(data)


if __name__ == "__main__":
    main()
