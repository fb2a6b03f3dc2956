"""Tries each stated limit from both sides, under a cap on memory and time, and looks for leaks.

python benchmarks/limits.py [--calls 10000]
"""

import argparse
import gc
import multiprocessing
import random
import resource
import tempfile
import time
from pathlib import Path

import psutil
from interfaces import Inputs, term

import lit_symrank
from lit_symrank.errors import InputError
from lit_symrank.expr import limits
from lit_symrank.prover.problems import MAX_CHARACTERS

CAP_MEGABYTES, CAP_SECONDS = 2048, 60


def nested(depth):
    return "sin(" * (depth - 1) + "x" + ")" * (depth - 1)


def of_nodes(count):
    return "+".join(f"sin({n}*x)" for n in range(2, count // 6 + 1))


EXPRESSIONS = {
    "characters": (limits.MAX_CHARACTERS, lambda count: "x" + "+x" * ((count - 1) // 2)),
    "nesting": (limits.MAX_NESTING, nested),
    "nodes": (limits.MAX_NODES, of_nodes),
    "digits": (limits.MAX_DIGITS, lambda count: "7" * count + "*x"),
}
CALLS = {
    "rank": lambda text: lit_symrank.Ranker.load().rank([text]),
    "integrate": lambda text: lit_symrank.integrate(text, timeout=3),
    "steps": lambda text: lit_symrank.steps(text, timeout=3),
}


def prove(text):
    with tempfile.NamedTemporaryFile("w", suffix=".p") as file:
        print(text, file=file, end="", flush=True)
        return lit_symrank.prove(file.name, timeout=3)


def axioms(characters):
    lines = (f"fof(a{n:07}, axiom, p{n % 997:03}(c{n % 991:03})).\n" for n in range(characters // 34 - 1))
    return "".join(lines) + "fof(g, conjecture, p000(c000))."


def capped(call, text):
    """What came of it in a process of its own, how long that took, and the process's peak memory."""

    def run(results):
        resource.setrlimit(resource.RLIMIT_DATA, (CAP_MEGABYTES << 20,) * 2)
        began = time.perf_counter()
        try:
            call(text)
            outcome = "ran"
        except InputError:
            outcome = "refused"
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        results.send(f"{outcome}, {time.perf_counter() - began:.1f} s, {peak:.0f} MB")

    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=run, args=(theirs,))
    process.start()
    process.join(CAP_SECONDS)
    process.kill()
    return ours.recv() if ours.poll() else "FAILED"


def footprint():
    gc.collect()
    own = psutil.Process()
    children = own.children(recursive=True)
    theirs = sum(child.memory_full_info().pss for child in children) >> 20
    return f"{own.memory_info().rss >> 20} MB, {own.num_fds()} files, {len(children)} processes of {theirs} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10_000, help="of `integrate`, in the search for leaks")
    args = parser.parse_args()
    print("| limit | call | at it | at twice it |\n|---|---|---|---|")
    cases = [(name, *made, called, call) for name, made in EXPRESSIONS.items() for called, call in CALLS.items()]
    cases.append(("characters of TPTP", MAX_CHARACTERS, axioms, "prove", prove))
    for name, limit, make, called, call in cases:
        cells = (f"{capped(call, make(size))} |" for size in (limit, 2 * limit))
        print(f"| {limit:,} {name} | `{called}` |", *cells, flush=True)
    print("a TPTP term 100,000 deep:", capped(prove, f"fof(a, conjecture, p({'f(' * 10**5}c{')' * 10**5}))."))
    with tempfile.TemporaryDirectory() as folder:
        texts = Inputs(0, Path(folder)).texts(1000)
    for name, batch in {"1,000 integrands": texts, "and one of 5,000 nodes": [*texts, of_nodes(5000)]}.items():
        print(f"ranking {name}:", capped(lambda batch: lit_symrank.Ranker.load().rank(batch), batch), flush=True)
    rng = random.Random(0)
    for number in range(1, args.calls + 1):
        # One call in a hundred runs out of time, so that workers are killed and replaced.
        text, timeout = (term(rng), 10) if number % 100 else (f"exp(x^2)*tan(x + {number})/log(x)", 0.1)
        lit_symrank.integrate(text, timeout=timeout, prefer="time")
        if number in (args.calls // 10, args.calls // 2, args.calls):
            print(f"after {number:,} calls of integrate:", footprint(), flush=True)


if __name__ == "__main__":
    main()
