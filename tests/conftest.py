import csv
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

# Before torch or wandb is imported: one thread a test process, a cache of our own, and no way out to W&B.
_SCRATCH = tempfile.TemporaryDirectory(prefix="lit-symrank-tests-")
os.environ.update(
    OMP_NUM_THREADS="1",
    XDG_CACHE_HOME=_SCRATCH.name,
    WANDB_BASE_URL="http://127.0.0.1:9",
    WANDB_ERROR_REPORTING="false",
)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

METHODS = ["table", "parts", "series"]
TINY = [
    "--model.hidden_channels=16",
    "--model.feedforward_channels=16",
    "--model.num_layers=2",
    "--data.batch_size=32",
    "--trainer.accelerator=cpu",
    "--trainer.enable_progress_bar=false",
]


def pytest_unconfigure():
    _SCRATCH.cleanup()


def random_integrand(rng, depth=3):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(["x", "x", "x", "(x+3)", "(2*x-1)", "x^2"])
    if rng.random() < 0.4:
        return f"{rng.choice(['sin', 'exp', 'ln', 'atan', 'sqrt', 'erf'])}({random_integrand(rng, depth - 1)})"
    return f"({random_integrand(rng, depth - 1)}{rng.choice('+*/')}{random_integrand(rng, depth - 1)})"


def learnable_rows(count, seed=0):
    """`table` always answers; `parts` beats it if there is a sine; `series` answers, and wins, if there is a log."""
    rng = random.Random(seed)
    integrands = (random_integrand(rng) for _ in range(count))
    return [[text, 50, 30 if "sin" in text else 70, 20 if "ln" in text else ""] for text in integrands]


def write_table(path, rows, methods=METHODS):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["integrand", *methods], *rows])
    return path


def chain_problem(seed):
    """Provable along `step`. The axioms on `idle` breed light clauses that lead nowhere."""
    rng = random.Random(seed)
    length, decoys = rng.randint(3, 6), rng.randint(2, 4)
    axioms = ["![X]: (good(X) => good(step(X, start)))", "good(start)", "idle(other)"]
    axioms += [f"![X]: (idle(X) => idle(decoy{number}(X)))" for number in range(decoys)]
    axioms += [f"![X]: hop{seed}(X) = step(X, start)", f"![X]: jump(X, X) = hop{seed}(hop{seed}(X))"]
    rng.shuffle(axioms)
    lines = [f"fof(a{number}, axiom, {axiom}).\n" for number, axiom in enumerate(axioms)]
    goal = f"hop{seed}(" * length + "jump(start, start)" + ")" * length
    return "".join(lines) + f"fof(goal, conjecture, good({goal})).\n"


@pytest.fixture(scope="session")
def toy():
    """Makers of small data sets and models."""

    class Toy:
        methods, options = METHODS, TINY
        root = Path(__file__).parents[1]
        integrand, rows, write = map(staticmethod, (random_integrand, learnable_rows, write_table))
        problem = staticmethod(chain_problem)

    return Toy


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for seed, (part, count) in enumerate({"train": 400, "valid": 60, "test": 601}.items()):
        write_table(folder / f"{part}.csv", learnable_rows(count, seed))
    return folder


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in this process, in a scratch folder. Returns its `status`, `out` and `err`."""
    from lit_symrank.cli import main

    monkeypatch.chdir(tmp_path)

    class Result:
        def __init__(self, *arguments, status=0):
            capsys.readouterr()
            self.status = main([str(argument) for argument in arguments])
            self.out, self.err = capsys.readouterr()
            assert self.status == status, self.err

        @property
        def json(self):
            return json.loads(self.out)

    return Result


@pytest.fixture
def fit(cli, data):
    """Fits a tiny model and returns what `--json` prints."""
    return lambda *options: cli("fit", f"--data.path={data}", *TINY, "--trainer.max_epochs=2", *options, "--json").json


@pytest.fixture(scope="session")
def trained(data, tmp_path_factory):
    """What `fit --json` prints for a model that has learned the toy data."""
    options = [f"--data.path={data}", f"--trainer.default_root_dir={tmp_path_factory.mktemp('runs')}", *TINY]
    command = [sys.executable, "-m", "lit_symrank", "fit", *options, "--trainer.max_epochs=25", "--json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
