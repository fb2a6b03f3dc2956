"""What `integrate` costs beyond its methods, and its time beside `sympy.integrate`. Run it on an idle machine.

python benchmarks/latency.py RUBI/textbook
"""

import argparse
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

import sympy

from lit_symrank import integrate
from lit_symrank.corpus.rubi import read_rubi
from lit_symrank.expr.size import dag_size
from lit_symrank.integration import portfolio, workers
from lit_symrank.integration.registry import Method
from lit_symrank.integration.runs import run_with_cpu_limit
from lit_symrank.integration.verifier import verify

x = sympy.Symbol("x")


def timed(function, *args, **options):
    started = time.perf_counter()
    result = function(*args, **options)
    return time.perf_counter() - started, result


def show(name, seconds):
    ordered = sorted(seconds)
    median, tail = statistics.median(ordered), ordered[int(0.9 * len(ordered))]
    print(
        f"| {name} | {len(ordered)} | {1000 * median:.2f} | {1000 * tail:.2f} | {1000 * ordered[-1]:.1f} |", flush=True
    )


def overheads(problems):
    print("| what | runs | median ms | 90th percentile | worst |\n|---|---|---|---|---|")
    pairs = [(p.integrand, answer, p.variable) for p in problems if (answer := p.answer) is not None]
    show("verify Rubi's answer", [timed(verify, *pair)[0] for pair in pairs])
    workers.call(int, cpu_limit=1)
    time.sleep(2)  # The server finishes warming up when it is idle.
    nothing = Method("nothing", lambda f, x: None)
    show("round trip to a worker", [timed(run_with_cpu_limit, nothing, f, x, 1)[0] for f, _, x in pairs])
    show("`integrate(n*sin(x))`, a new n each time", [timed(integrate, n * sympy.sin(x), x)[0] for n in range(2, 102)])
    hangs = [Method("hangs", lambda f, x: 7**7**12)]
    show(
        "overrun of a timeout inside C", [timed(portfolio.solve, x, x, hangs, 0.2, "time")[0] - 0.2 for _ in range(10)]
    )
    command = [sys.executable, "-m", "lit_symrank", "integrate", "x*sin(x)"]
    show("the command, from a cold start", [timed(subprocess.check_output, command)[0] for _ in range(3)])


def by_sympy(f, x):
    seconds, answer = timed(sympy.integrate, f, x)
    return seconds, None if answer.has(sympy.Integral) else answer


def side_by_side(problems, timeout):
    """SymPy's time is taken inside its process, and its answers count without being verified."""
    settings = {f"{prefer=}, {engines=}": (prefer, engines) for engines in ((), "auto") for prefer in ("time", "size")}
    results = {name: [] for name in ("sympy", *settings)}
    for problem in problems:
        try:
            results["sympy"].append(workers.call(by_sympy, problem.integrand, problem.variable, cpu_limit=timeout))
        except (TimeoutError, workers.WorkerError):
            results["sympy"].append((timeout, None))
    for name, setting in settings.items():
        workers.POOL.close()  # Or one setting would find the caches that another filled.
        integrate(x)
        time.sleep(1.5)
        for problem in problems:
            seconds, answer = timed(integrate, problem.integrand, problem.variable, timeout, *setting)
            results[name].append((seconds, None if answer.has(sympy.Integral) else answer))
    print("\n| system | answered | total s | where both answer: total s | SymPy's / this | size / SymPy's |")
    print("|---|---|---|---|---|---|")
    for name, made in results.items():
        both = [(a, b) for a, b in zip(made, results["sympy"], strict=True) if a[1] is not None and b[1] is not None]
        ours, theirs = (sum(pair[side][0] for pair in both) for side in (0, 1))
        size = statistics.geometric_mean(dag_size(a[1]) / dag_size(b[1]) for a, b in both)
        answered, total = sum(answer is not None for _, answer in made), sum(seconds for seconds, _ in made)
        print(f"| {name} | {answered} of {len(made)} | {total:.1f} | {ours:.2f} | {theirs / ours:.1f} | {size:.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path, help="Rubi's files")
    parser.add_argument("--sample", type=int, default=80, help="how many problems to time beside SymPy")
    parser.add_argument("--timeout", type=float, default=3.0)
    args = parser.parse_args()
    problems = read_rubi(args.path)
    random.Random(0).shuffle(problems)
    overheads(problems)
    if args.sample:
        side_by_side(problems[: args.sample], args.timeout)


if __name__ == "__main__":
    main()
