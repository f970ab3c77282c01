"""Compares Clew's TPE with random search and with Optuna's: benches/python benches/sampler.py

Each mixed test function is minimised by each sampler, in 50 trials under each of 30 seeds.
"""

import argparse
import json
import math
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import optuna
from binaries import binary
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from scipy.stats import mannwhitneyu

Values = dict[str, Any]
# A name, a kind, and the two ends or the choices.
Dimension = tuple[str, str, list[Any]]

TRIALS = 50


@dataclass
class Function:
    name: str
    space: list[Dimension]
    loss: Callable[..., float]

    def __call__(self, values: Values) -> float:
        return self.loss(*(values[name] for name, _, _ in self.space))


def dimensions(kind: str, count: int, values: list[Any]) -> list[Dimension]:
    return [(f"{kind}{at}", kind, values) for at in range(count)]


def branin(x: float, y: float) -> float:
    return (
        (y - 5.1 / (4 * math.pi**2) * x**2 + 5 / math.pi * x - 6) ** 2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(x) + 10
    )


def hartmann(*x: float) -> float:
    slopes = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centres = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    wells = zip([1.0, 1.2, 3.0, 3.2], slopes, centres, strict=True)
    return -sum(
        d * math.exp(-sum(a * (v - p / 1e4) ** 2 for a, v, p in zip(s, x, c, strict=True))) for d, s, c in wells
    )


def ackley(*x: float) -> float:
    squares, waves = sum(v * v for v in x), sum(math.cos(2 * math.pi * v) for v in x)
    return 20 + math.e - 20 * math.exp(-0.2 * math.sqrt(squares / len(x))) - math.exp(waves / len(x))


def rosenbrock(*x: float) -> float:
    return sum(100 * (b - a * a) ** 2 + (1 - a) ** 2 for a, b in zip(x, x[1:], strict=False))


def styblinski_tang(*x: float) -> float:
    return sum(v**4 - 16 * v**2 + 5 * v for v in x) / 2


def levy(*x: float) -> float:
    w = [1 + (v - 1) / 4 for v in x]
    middle = sum((v - 1) ** 2 * (1 + 10 * math.sin(math.pi * v + 1) ** 2) for v in w[:-1])
    return math.sin(math.pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + math.sin(2 * math.pi * w[-1]) ** 2)


FUNCTIONS = [
    Function("Branin: a float, an integer", [("x", "float", [-5, 10]), ("y", "int", [0, 15])], branin),
    Function(
        "Hartmann: 4 floats, 2 choices",
        dimensions("float", 4, [0, 1]) + dimensions("choice", 2, [0.1, 0.3, 0.5, 0.7, 0.9]),
        hartmann,
    ),
    Function(
        "Ackley: 2 floats, 2 integers, a choice",
        dimensions("float", 2, [-10, 25]) + dimensions("int", 2, [-25, 10]) + dimensions("choice", 1, [-8, 0, 4, 16]),
        ackley,
    ),
    Function(
        "Rosenbrock: 2 log floats, 2 integers",
        dimensions("log_float", 2, [0.001, 10]) + dimensions("int", 2, [-5, 10]),
        rosenbrock,
    ),
    Function(
        "Styblinski-Tang: 2 floats, an integer, 2 choices",
        dimensions("float", 2, [-5, 5]) + dimensions("int", 1, [-5, 5]) + dimensions("choice", 2, [-3, 0, 2, 4]),
        styblinski_tang,
    ),
    Function(
        "Levy: 8 floats, 2 integers, 2 choices",
        dimensions("float", 8, [-10, 10]) + dimensions("int", 2, [-10, 10]) + dimensions("choice", 2, [-7, 1, 6]),
        levy,
    ),
]


def by_clew(server: subprocess.Popen[str], function: Function, sampler: str, batch: int, seed: int) -> float:
    """The least loss that was found."""
    assert server.stdin and server.stdout
    print(json.dumps({"space": function.space, "sampler": sampler, "seed": seed}), file=server.stdin)
    scores: list[float] = []
    best = -math.inf
    for done in range(0, TRIALS, batch):
        print(json.dumps({"scores": scores, "ask": min(batch, TRIALS - done)}), file=server.stdin, flush=True)
        scores = [-function(values) for values in json.loads(server.stdout.readline())]
        best = max(best, *scores)
    return -best


def distribution(kind: str, values: list[Any]) -> BaseDistribution:
    if kind == "choice":
        return CategoricalDistribution(values)
    low, high = values
    return IntDistribution(low, high) if kind == "int" else FloatDistribution(low, high, log=kind == "log_float")


def by_optuna(function: Function, seed: int) -> float:
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, multivariate=True))
    space = {name: distribution(kind, values) for name, kind, values in function.space}
    for _ in range(TRIALS):
        trial = study.ask(space)
        study.tell(trial, function(trial.params))
    return float(study.best_value)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=30)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    columns = ["Random", f"Optuna {optuna.__version__}", "Clew", "p, beats random", "p, worse than Optuna"]
    print("| Median least loss |", " | ".join(columns), "|")
    print("|---|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        command = [binary("sampler"), Path(folder) / "studies"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
            for function in FUNCTIONS:
                random = [by_clew(server, function, "random", TRIALS, seed) for seed in seeds]
                peer = [by_optuna(function, seed) for seed in seeds]
                # One trial at a time, as Optuna runs here, and in TUNE's batches.
                own = [[by_clew(server, function, "tpe", batch, seed) for seed in seeds] for batch in (1, 4)]
                cells = [
                    [f"{median(random):.3g}"],
                    [f"{median(peer):.3g}"],
                    [f"{median(losses):.3g}" for losses in own],
                    [f"{mannwhitneyu(losses, random, alternative='less').pvalue:.1g}" for losses in own],
                    [f"{mannwhitneyu(losses, peer, alternative='greater').pvalue:.2f}" for losses in own],
                ]
                print(f"| {function.name} |", " | ".join(" / ".join(cell) for cell in cells), "|", flush=True)


if __name__ == "__main__":
    main()
