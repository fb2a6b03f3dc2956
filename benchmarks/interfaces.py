"""Times every subcommand and public function, cold and warm, on a small input and on one ten times as large.

    python benchmarks/interfaces.py [--seed 0] [--only NAME...]

Cold is from starting Python, with an empty data cache, to the first result. Warm is a second call in that process, on
another input of the same size. Inputs are made from the seed, so give a new one for inputs that nothing was tuned on.
"""

import argparse
import contextlib
import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CONFIG = Path(__file__).parents[1] / "configs" / "methods.yaml"
QUIET = "--trainer.enable_progress_bar=false"


def term(rng):
    a, b, n = rng.randint(2, 60), rng.randint(1, 60), rng.randint(1, 4)
    return rng.choice(
        [
            f"x^{n}*sin({a}*x + {b})",
            f"x^{n}*exp({a}*x)",
            f"{b}/(x^2 + {a})",
            f"x*sqrt({a}*x + {b})",
            f"x^{n}*log({a}*x)",
            f"cos({a}*x)^{n}",
            f"x/({a}*x + {b})^{n}",
        ]
    )


class Inputs:
    """Each method makes an input of the given size, as a file if need be."""

    def __init__(self, seed, folder):
        self.rng, self.folder = random.Random(seed), Path(tempfile.mkdtemp(dir=folder))
        self.seed, self.out = seed, str(self.folder / "out")

    def sum(self, terms):
        return " + ".join(term(self.rng) for _ in range(terms))

    def texts(self, count):
        nested = (f"{self.sum(1)}*{self.rng.choice(['sin', 'exp', 'log'])}({self.sum(2)})" for _ in range(count))
        return list(nested)

    def listing(self, count):
        return self._file("integrands.txt", [self.sum(1) for _ in range(count)])

    def table(self, rows):
        lines = [f"{text},{self.rng.randint(9, 99)},{len(text)}" for text in self.texts(rows)]
        return self._file("table.csv", ["integrand,one,other", *lines])

    def problem(self, axioms, name="problem.p"):
        lines = [
            f"fof(a{n}, axiom, ![X]: (p{n}(X) => p{self.rng.randrange(n + 1, axioms + 1)}(f{n % 7}(X))))."
            for n in range(axioms)
        ]
        return self._file(name, [*lines, "fof(a, axiom, p0(c)).", f"fof(goal, conjecture, ?[X]: p{axioms}(X))."])

    def problems(self, count):
        return [self.problem(100, f"{number}.p") for number in range(count)]

    def grid(self, trials):
        sweep = {"method": "grid", "parameters": {"seed_everything": {"values": list(range(trials))}}}
        return self._file("grid.yaml", [json.dumps(sweep)])

    def runs(self, count):
        for number in range(count):
            shutil.copytree(Path("trained"), self.folder / str(number))
        return str(self.folder)

    def _file(self, name, lines):
        (self.folder / name).write_text("\n".join(lines))
        return str(self.folder / name)


def command(*words):
    def run():
        from lit_symrank.cli import main

        with contextlib.suppress(SystemExit):  # how --help ends
            if status := main([str(word) for word in words]):
                raise RuntimeError(f"{words[0]} exited with {status}")

    return run


def function(name, *args, **options):
    def run():
        import lit_symrank

        owner, _, method = name.rpartition(".")
        getattr(lit_symrank.Ranker.load() if owner else lit_symrank, method)(*args, **options)

    return run


def trainer(name):
    options = ["--config", CONFIG, "--trainer.max_epochs=3"] if name == "fit" else ["--ckpt_path=trained/best.ckpt"]
    return lambda i, n: command(
        name, *options, f"--data.path={i.table(n)}", f"--trainer.default_root_dir={i.out}", QUIET
    )


def exported(suffix):
    return lambda i, n: command("export", "--ckpt_path=trained/best.ckpt", f"--output={i.out}.{suffix}")


# The name: what is counted, the small size, and the call on inputs `i` of size `n`.
CASES = {
    "--help": ("", 0, lambda i, n: command("--help")),
    "fit": ("rows, 3 epochs", 1000, trainer("fit")),
    **{name: ("rows", 1000, trainer(name)) for name in ("validate", "test", "predict")},
    "sweep": (
        "trials of one step",
        1,
        lambda i, n: command(
            "sweep", i.grid(n), "--output", i.out, "--jobs=2", f"--data.path={i.table(99)}", "--trainer.max_steps=1"
        ),
    ),
    "report": ("runs", 1, lambda i, n: command("report", i.runs(n), "--output", i.out)),
    "export": ("", 0, exported("safetensors")),
    "export to ONNX": ("", 0, exported("onnx")),
    "rank": ("integrands", 100, lambda i, n: command("rank", *i.texts(n))),
    "generate": ("pairs", 10, lambda i, n: command("generate", "--count", n, "--seed", i.seed)),
    "label": ("integrands", 2, lambda i, n: command("label", i.listing(n), "--output", i.out, "--timeout=0.3")),
    "integrate": ("terms", 2, lambda i, n: command("integrate", i.sum(n))),
    "integrate --file": ("rows", 10, lambda i, n: command("integrate", "--file", i.listing(n))),
    "steps": ("terms", 2, lambda i, n: command("steps", i.sum(n))),
    "prove": ("problems", 10, lambda i, n: command("prove", *i.problems(n))),
    "integrate()": ("terms", 2, lambda i, n: function("integrate", i.sum(n))),
    "attempts()": ("terms", 1, lambda i, n: function("attempts", i.sum(n))),
    "steps()": ("terms", 2, lambda i, n: function("steps", i.sum(n))),
    "prove()": ("axioms", 100, lambda i, n: function("prove", i.problem(n))),
    **{
        f"Ranker.{name}()": ("integrands", 1000, lambda i, n, name=name: function(f"Ranker.{name}", i.texts(n)))
        for name in ("rank", "predict", "embed")
    },
    "Ranker.rank(), one sum": ("terms", 40, lambda i, n: function("Ranker.rank", [i.sum(n)])),
    "Ranker.export()": ("", 0, lambda i, n: function("Ranker.export", f"{i.out}.safetensors")),
}


def child(name, size, seed, started):
    """Making the inputs is not timed."""
    seconds = [time.time() - started, 0]
    for turn in (0, 1):
        run = CASES[name][2](Inputs(2 * seed + turn, "."), size)
        began = time.time()
        run()
        seconds[turn] += time.time() - began
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    Path("figures.json").write_text(json.dumps([*seconds, megabytes]))


def measured(name, size, seed, folder):
    environment = os.environ | {"XDG_CACHE_HOME": tempfile.mkdtemp(dir=folder)}
    arguments = [sys.executable, os.path.abspath(__file__), "child", json.dumps([name, size, seed, time.time()])]
    done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        return f"failed: {done.stderr.strip().splitlines()[-1]} | | |"
    cold, warm, megabytes = json.loads(Path(folder, "figures.json").read_text())
    return f"{cold:.2f} | {warm:.3f} | {megabytes:.0f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES, metavar="NAME")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        fit = ["fit", f"--config={CONFIG}", f"--data.path={Inputs(-1, folder).table(1000)}", "--trainer.max_epochs=1"]
        subprocess.run([sys.executable, "-m", "lit_symrank", *fit], cwd=folder, check=True, capture_output=True)
        next(Path(folder).glob("runs/*")).rename(Path(folder, "trained"))
        print("| | small input | cold s | warm s | MB | 10x: cold s | warm s | MB |\n" + "|---" * 8 + "|")
        for name in args.only:
            unit, small, _ = CASES[name]
            cells = [
                measured(name, size, args.seed, folder) if size or not large else "| | |"
                for large, size in enumerate((small, 10 * small))
            ]
            print(f"| `{name}` | {f'{small:,} {unit}' if small else ''} |", *cells, flush=True)


if __name__ == "__main__":
    child(*json.loads(sys.argv[2])) if sys.argv[1:2] == ["child"] else main()
