"""Measures LEARN, and with --train the whole loop of distillation: python3 benches/distillation.py DATA FOLDER

DATA holds metaqa/kb.txt, train.jsonl and the three test files, and bio/. FOLDER keeps the databases, the trajectories
and the student. --serve is a command that, given a port and a model, serves that model on 127.0.0.1 over OpenAI's
protocol. With it the learned policy is timed beside the base model, and a student in FOLDER is measured too. --train
makes that student, and needs a Python that has clewdb[distill].
"""

import argparse
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from binaries import binary
from typed_questions import generate

Record = dict[str, Any]

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# SmolLM2's template has no place for tools. Short results keep the trajectories short.
AGENT = (
    "agents = 1, agent_tools = paper, agent_prompt = brief, tool_calls = schema, "
    "max_steps = 4, tool_tokens = 200, reply_tokens = 120"
)
# The paper's rate suits many more trajectories than a CPU can train on.
TRAINING = ["--learning-rate", "7e-4", "--dropout", "0", "--batch-size", "1"]


def quoted(path: Path) -> str:
    return json.dumps(str(path))


def write(path: Path, records: list[Record]) -> str:
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return quoted(path)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


class Bench:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.folder, self.metaqa = args, args.folder, args.data / "metaqa"
        self.folder.mkdir(parents=True, exist_ok=True)

    def run(self, database: str, statement: str, url: str | None = None) -> Record:
        command = [self.args.clew or binary("clew"), self.folder / database, "--format", "json", "-c", statement]
        model = {"CLEW_LLM_MODEL": "served", "CLEW_LLM_URL": url, "CLEW_LLM_API_KEY": "none"} if url else {}
        result: Record = json.loads(subprocess.check_output(command, env=os.environ | model))
        return result

    def learn(self, database: str, graph: Path, files: str) -> float:
        """Gives the seconds that LEARN takes on a new database."""
        shutil.rmtree(self.folder / database, ignore_errors=True)
        self.run(database, f"IMPORT FROM {quoted(graph)}")
        started = time.perf_counter()
        self.run(database, f"LEARN FROM {files}")
        return time.perf_counter() - started

    def distill(self, name: str, questions: list[Record], settings: str) -> list[Path]:
        """The learned policy's trajectories, from a file that holds no answers."""
        unlabelled = write(self.folder / "unlabelled.jsonl", [{"question": one["question"]} for one in questions])
        files = [self.folder / f"{name}{ending}" for ending in (".jsonl", ".validation.jsonl")]
        for file in files:
            file.unlink(missing_ok=True)
        self.run("teacher", f"DISTILL FROM {unlabelled} TO {quoted(files[0])} WITH policy = learned, {settings}")
        return files

    def hits(self, database: str, policy: str, files: list[Path]) -> list[str]:
        results = [self.run(database, f"EVAL EXPLORE ON {quoted(file)} WITH policy = {policy}") for file in files]
        return [f"{100 * row['hit@1']:.1f}" for result in results for row in result["rows"][1:]]

    def learning(self, training: list[Record]) -> None:
        graph, tests = self.metaqa / "kb.txt", [self.metaqa / f"test-{hops}hop.jsonl" for hops in (1, 2, 3)]
        print_header("Hit@1 on MetaQA", "1 hop", "2 hops", "3 hops", "LEARN, seconds")
        seconds = self.learn("teacher", graph, quoted(self.metaqa / "train.jsonl"))
        print_row("builtin", *self.hits("teacher", "builtin", tests), "")
        print_row("learned from answers", *self.hits("teacher", "learned", tests), f"{seconds:.1f}")
        seconds = self.learn(
            "pupil", graph, ", ".join(map(quoted, self.distill("all", training, "agent_prompt = brief")))
        )
        print_row("learned from that policy's trajectories", *self.hits("pupil", "learned", tests), f"{seconds:.1f}")

        graph, test = self.args.data / "bio", self.folder / "bio-test.jsonl"
        questions = generate(graph, seed=1)
        write(test, questions)
        asked = {one["question"].lower() for one in questions}
        others = [one for one in generate(graph, seed=2) if one["question"].lower() not in asked]
        print_header("Hit@1 on bio", *sorted({one["type"] for one in questions}), "LEARN, seconds")
        seconds = self.learn("bio", graph, write(self.folder / "bio-train.jsonl", others))
        print_row("builtin", *self.hits("bio", "builtin", [test]), "")
        print_row("learned from answers", *self.hits("bio", "learned", [test]), f"{seconds:.1f}")

    def train(self, training: list[Record]) -> None:
        one_hop = [one for one in training if one["type"] == "1hop"]
        trajectories, _ = self.distill("one-hop", one_hop[: self.args.train], AGENT)
        student = self.folder / "student"
        shutil.rmtree(student, ignore_errors=True)
        command = [
            sys.executable,
            "-m",
            "clewdb.distill",
            str(trajectories),
            "--model",
            MODEL,
            "--output",
            str(student),
        ]
        subprocess.run([*command, *TRAINING], stdout=sys.stderr, check=True)

    @contextmanager
    def serving(self, model: str) -> Iterator[str]:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        url, log = f"http://127.0.0.1:{port}/v1", self.folder / "server.log"
        with log.open("w") as output:
            server = subprocess.Popen([*shlex.split(self.args.serve), str(port), model], stdout=output, stderr=output)
        try:
            while not answers(f"{url}/models"):
                if server.poll() is not None:
                    raise SystemExit(f"the server has stopped; see {log}")
                time.sleep(1)
            yield url
        finally:
            server.terminate()
            server.wait()

    def compare(self, training: list[Record]) -> None:
        seen = {one["question"] for one in training}
        unseen = [one for one in read(self.metaqa / "test-1hop.jsonl") if one["question"] not in seen]
        statement = f"EVAL EXPLORE ON {write(self.folder / 'unseen.jsonl', unseen[: self.args.questions])} WITH"
        print_header("Policy", "Hit@1", "Valid calls", "Tokens a question", "Seconds a question", "Against learned")

        def measure(name: str, settings: str, url: str | None = None, fastest: float | None = None) -> float:
            started = time.perf_counter()
            result = self.run("teacher", f"{statement} {settings}", url)
            # By the clock, with the start of the process, so that questions which overlap are not counted twice.
            seconds: float = (time.perf_counter() - started) / result["rows"][0]["questions"]
            hit, cost = f"{100 * result['rows'][0]['hit@1']:.0f}", result["cost"]
            valid = f"{cost['valid_calls']:.0%}" if url else ""
            print_row(
                name, hit, valid, f"{cost['tokens']:.0f}", f"{seconds:.4f}", f"{seconds / (fastest or seconds):.0f}x"
            )
            return seconds

        fastest = measure("learned", "policy = learned")
        llm = f"policy = llm, {AGENT}, agent_temperature = 0, model_cache = false, model_timeout = 3600"
        student = self.folder / "student"
        for model in [MODEL, str(student)] if (student / "config.json").exists() else [MODEL]:
            with self.serving(model) as url:
                measure(f"llm, {Path(model).name}", f"{llm}, concurrency = {self.args.concurrency}", url, fastest)


def read(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def answers(url: str) -> bool:
    try:
        urlopen(url).close()
    except OSError:
        return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--serve", metavar="COMMAND")
    parser.add_argument("--train", type=int, metavar="QUESTIONS", help="train the student on so many one-hop questions")
    parser.add_argument("--questions", type=int, default=100, help="how many the served models are asked")
    parser.add_argument("--concurrency", type=int, default=4, help="how many of them at once")
    parser.add_argument("--clew", type=Path, help="the binary, in place of a release build of this checkout")
    args = parser.parse_args()
    bench = Bench(args)
    training = read(bench.metaqa / "train.jsonl")
    bench.learning(training)
    if args.train:
        bench.train(training)
    if args.serve:
        bench.compare(training)


if __name__ == "__main__":
    main()
