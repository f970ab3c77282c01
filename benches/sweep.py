"""Sweeps the llm policy over agents by steps: python3 benches/sweep.py DB QUESTIONS --agents 1 3 --steps 5 20

CLEW_LLM_MODEL and CLEW_LLM_URL name the model. Each cell is one EVAL, and prints as a row of Markdown.
"""

import argparse
import json
import subprocess
from itertools import product
from pathlib import Path

from binaries import binary

METRICS = ["hit@1", "hit@5", "recall@20", "mrr"]
COSTS = ["steps", "tokens", "seconds"]


def statement(args: argparse.Namespace, agents: int, steps: int) -> str:
    given = {"TYPE": args.type, "SPLIT": args.split, "LIMIT": args.limit}
    clauses = " ".join(f"{keyword} {json.dumps(value)}" for keyword, value in given.items() if value is not None)
    # Cells share their first agents, whose cached replies would count neither tokens nor time.
    fixed = ["policy = llm", "model_cache = false", f"agents = {agents}", f"max_steps = {steps}"]
    settings = ", ".join(fixed + args.set)
    return f"EVAL EXPLORE ON {json.dumps(args.questions)} {clauses} WITH {settings}"


def print_row(cells: list[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    parser.add_argument("questions")
    parser.add_argument("--agents", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--steps", type=int, nargs="+", default=[5, 10, 20])
    parser.add_argument("--type", nargs="+", help="the candidate node types")
    parser.add_argument("--split", help="a file of question ids, such as split/test.index")
    parser.add_argument("--limit", type=int, help="ask only the first so many questions")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="such as subquery=false")
    args = parser.parse_args()
    command = [binary("clew"), args.database, "--format", "json", "-c"]
    header: list[object] = ["agents", "max_steps", "failed", *METRICS, *COSTS, "share of calls"]
    print_row(header)
    print_row(["---"] * len(header))
    for agents, steps in product(args.agents, args.steps):
        ran = subprocess.run([*command, statement(args, agents, steps)], stdout=subprocess.PIPE, check=False)
        if ran.returncode:
            raise SystemExit(ran.returncode)
        result = json.loads(ran.stdout)
        cost, row = result["cost"], result["rows"][0]
        scores = [f"{100 * row[metric]:.1f}" for metric in METRICS]
        shares = ", ".join(f"{tool} {share:.0%}" for tool, share in cost.get("tool_share", {}).items())
        print_row([agents, steps, row["failed"], *scores, *(f"{cost[name]:.1f}" for name in COSTS), shares])


if __name__ == "__main__":
    main()
