"""What `integrate` costs beyond its methods. Run it on an idle machine.

python benchmarks/latency.py RUBI/textbook
"""

import argparse
import random
import statistics
import time
from pathlib import Path

import sympy

from lit_symrank import integrate
from lit_symrank.corpus.rubi import read_rubi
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
    for f in (x**2, sympy.sin(x)):
        show(f"`integrate({f})`, again and again", [timed(integrate, f, x)[0] for _ in range(100)])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path, help="Rubi's files")
    args = parser.parse_args()
    problems = read_rubi(args.path)
    random.Random(0).shuffle(problems)
    overheads(problems)


if __name__ == "__main__":
    main()
