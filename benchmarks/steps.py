"""`steps` beside SymPy's `manualintegrate`, and beside the same search with no model. Run it on an idle machine.

    python benchmarks/steps.py MAPLE/test/FWD.json MAPLE/test/BWD.json MAPLE/test/IBP.json RUBI/textbook --output DIR

Our time is the wall time of the whole call, with the trip to a worker and the verifier. SymPy runs in a fresh fork of
a warm process for each integrand, since its caches make one call depend on the last; only the call itself is timed,
and its answer is held to our verifier afterwards. Its results are kept in OUTPUT, so a second run times only ours.
"""

import argparse
import importlib
import inspect
import json
import multiprocessing
import random
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import sympy

from lit_symrank import shipped, steps
from lit_symrank.corpus.maple import read_json
from lit_symrank.corpus.rubi import read_rubi
from lit_symrank.expr.symbolic import parse_sympy
from lit_symrank.integration import workers
from lit_symrank.integration.rules.derive import derive
from lit_symrank.integration.rules.guide import FixedOrder
from lit_symrank.integration.rules.search import MAX_NODES
from lit_symrank.integration.verifier import verify
from lit_symrank.portable import load_portable

x = sympy.Symbol("x")
stock = importlib.import_module("sympy.integrals.manualintegrate")
NODE_LIMITS = (10, 20, 40, 100, 400)
WARM_UP = (x * sympy.sin(x), 1 / (x**2 + 2), sympy.exp(x) / (1 + sympy.exp(x)), sympy.sqrt(x + 1) * x)


def read_problems(path, sample):
    if path.is_dir():
        problems = [(problem.integrand, problem.variable) for problem in read_rubi(path)]
    else:
        problems = [(parse_sympy(row.integrand), x) for row in read_json(path).rows]
    random.Random(0).shuffle(problems)
    return problems[:sample]


def in_fork(f, variable, reply):
    """Counts each call of a rule, which costs far less than a thousandth of the time."""
    nodes = 0

    def counted(rule):
        def call(*args, **options):
            nonlocal nodes
            nodes += 1
            return rule(*args, **options)

        return call

    for name, rule in list(vars(stock).items()):
        if name.endswith("_rule") and not name.startswith("_") and inspect.isfunction(rule):
            setattr(stock, name, counted(rule))
    started = time.perf_counter()
    try:
        answer = stock.manualintegrate(f, variable)
    except Exception:
        answer = sympy.Integral(f, variable)
    reply.send({"seconds": time.perf_counter() - started, "nodes": nodes})
    reply.send(not answer.has(sympy.Integral) and bool(verify(f, answer, variable)))


def by_sympy(f, variable, timeout):
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=in_fork, args=(f, variable, theirs))
    process.start()
    result = {"seconds": timeout, "nodes": None, "solved": False}
    if ours.poll(timeout):
        result |= ours.recv()
        result["solved"] = ours.poll(5) and ours.recv()
    process.kill()
    process.join()
    return result


def sympy_results(name, problems, args):
    path = args.output / f"{name}-{args.timeout:g}s.jsonl"
    done = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    forkers = ProcessPoolExecutor(args.jobs, multiprocessing.get_context("fork"))
    with path.open("a", buffering=1) as log, forkers:
        left = problems[len(done) :]
        for result in forkers.map(by_sympy, *zip(*left, strict=True), [args.timeout] * len(left)) if left else ():
            done.append(result)
            print(json.dumps(result), file=log)
    return done[: len(problems)]


def our_results(call, problems):
    workers.POOL.close()  # Or one order would find the caches that another filled.
    for f in WARM_UP:
        call(f, x)
    time.sleep(1.5)  # The server finishes warming up when it is idle.
    results = []
    for problem in problems:
        started = time.perf_counter()
        try:
            found = call(*problem)
        except (TimeoutError, workers.WorkerError):
            found = None
        solved = found is not None and found.antiderivative is not None
        results.append({"seconds": time.perf_counter() - started, "nodes": found and found.nodes, "solved": solved})
    return results


def quickest_order(names, harvested):
    """Move one name at a time to the place that gives the least time to an answer on the training rows."""
    from lit_symrank.datamodules import IntegrandDataModule

    data = IntegrandDataModule(harvested, objective="time")
    rows = data.splits.train[(data.corpus.solved[data.splits.train] == 1).any(1)]
    seconds, solved = np.nan_to_num(data.corpus.times[0][rows]), data.corpus.solved[rows] == 1

    def wait(order):
        columns = [data.corpus.methods.index(name) for name in order]
        return seconds[:, columns].cumsum(1)[np.arange(len(rows)), solved[:, columns].argmax(1)].mean()

    for name in 2 * names:
        others = [other for other in names if other != name]
        names = min(([*others[:place], name, *others[place:]] for place in range(len(names))), key=wait)
    return names


def compared(ours, other, key, scale=1):
    both = [(a[key], b[key]) for a, b in zip(ours, other, strict=True) if a["solved"] and b["solved"]]
    mine, theirs = (scale * statistics.mean(side) for side in zip(*both, strict=True))
    return f"{theirs:.1f} / {mine:.1f} = **{theirs / mine:.1f}x**"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+", help="the authors' JSON files, or folders of Rubi's")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--sample", type=int, help="this many problems of each")
    parser.add_argument("--timeout", type=float, default=3.0)
    parser.add_argument("--jobs", type=int, default=1, help="SymPy's forks at a time; we always run alone")
    parser.add_argument("--model", type=Path, default=shipped.PORTABLE_RULE_RANKER)
    parser.add_argument("--harvested", type=Path, help="the model's training data, to tune the fixed order for time")
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    names = load_portable(args.model).fixed_order
    if args.harvested:
        with ProcessPoolExecutor(1) as other:  # It imports torch, which SymPy's forks should not have to copy.
            names = other.submit(quickest_order, names, args.harvested).result()
    fixed = FixedOrder(names)
    for f in WARM_UP:
        stock.manualintegrate(f, x)

    rows, limited = [], []
    for path in args.paths:
        problems, name = read_problems(path, args.sample), f"{path.parent.name}-{path.stem}"
        theirs = sympy_results(name, problems, args)
        ours = our_results(lambda f, v: steps(f, v, args.timeout, model=args.model), problems)
        plain = our_results(
            lambda f, v: workers.call_within(args.timeout, derive, f, v, fixed, MAX_NODES, 0.95 * args.timeout),
            problems,
        )
        lost = [p for p, a, b in zip(problems, ours, theirs, strict=True) if b["solved"] and not a["solved"]]
        solved = " / ".join(str(sum(each["solved"] for each in side)) for side in (theirs, plain, ours))
        cells = [len(problems), solved, len(lost), compared(ours, theirs, "seconds", 1000)]
        cells += [
            compared(ours, theirs, "nodes"),
            compared(ours, plain, "seconds", 1000),
            compared(ours, plain, "nodes"),
        ]
        rows.append([path.stem, *cells])
        for label, side in {"SymPy": theirs, "fixed order": plain, "model": ours}.items():
            shares = [statistics.mean(r["solved"] and r["nodes"] <= limit for r in side) for limit in NODE_LIMITS]
            limited.append([path.stem, label, *(f"{share:.0%}" for share in shares)])
        for f, _ in lost:
            print(f"lost: {f}")
    heads = ["set", "problems", "solved: SymPy / fixed / model", "lost", "mean ms, SymPy / ours", "rules tried"]
    table([*heads, "mean ms, fixed / model", "rules tried"], rows)
    table(["set", "solved within this many rules tried", *NODE_LIMITS], limited)


def table(heads, rows):
    for row in (heads, ["---"] * len(heads), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print()


if __name__ == "__main__":
    main()
