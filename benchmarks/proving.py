"""How many problems E proves with each kind of advice, at a clause limit or in equal CPU time.

    python benchmarks/proving.py PROBLEMS weights --linear MODEL [--seconds 0.5]
    python benchmarks/proving.py PROBLEMS precedence --linear MODEL [--literal_comparison TFOEqMin] [--seconds 0.5]

With --seconds there is no clause limit, and advice is charged for turning the problem into clauses, building the
graph and running the model. Starting Python and loading the model, which are done once, are not charged.
"""

import argparse
import multiprocessing
import random
import resource
import subprocess
import time
from pathlib import Path

from lit_symrank.api.prove import Prover
from lit_symrank.prover import eprover
from lit_symrank.prover.clauses import ClauseSet
from lit_symrank.prover.problems import find_problems
from lit_symrank.prover.strategy import Strategy, own_symbols

SHARES_OF_TIME = (0.2, 1.0)


def systems(args):
    """For each name, the function from a problem to E's options. The first is the baseline."""
    shared = {
        "clause_limit": None if args.seconds else args.clause_limit,
        "literal_comparison": args.literal_comparison,
    }

    def ours(**options):
        return Prover(**shared, **options).options

    def auto(problem):
        return [*eprover.reading_options(problem), "--auto", *([] if args.seconds else [f"-C{args.clause_limit}"])]

    def shuffled(problem):
        reading = eprover.reading_options(problem)
        clauses = ClauseSet(eprover.clausify(problem, reading, 10))
        symbols = own_symbols(clauses)
        random.Random(problem.text).shuffle(symbols)
        return [*reading, *Strategy(precedence=symbols, **shared).options(clauses)]

    models = {"learned": args.model} | ({"linear": args.linear} if args.linear else {})
    if args.advice == "weights":
        weights = {"uniform": "uniform", "conjecture": "conjecture"} | models
        queued = {
            f"{name}, {queues}": ours(weights=choice, queues=queues)
            for queues in ("plain", "layered")
            for name, choice in weights.items()
        }
        return queued | {"auto": auto}
    orders = {"invfreq": "invfreq"} | models
    found = {name: ours(weights="uniform", queues="plain", precedence=choice) for name, choice in orders.items()}
    return found | {"random": shuffled} | {f"{name}, learned weights": ours(precedence=orders[name]) for name in orders}


def cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def attempt(task):
    """Whether it was proved, the CPU time in all, and the part of that spent on advice."""
    name, problem = task
    began = cpu_seconds()
    options = SYSTEMS[name](problem)
    advising = cpu_seconds() - began
    try:
        # E's own limits are whole seconds. This one only ends a run that has lost already.
        done = subprocess.run(
            [eprover.executable(), "--silent", *options],
            input=problem.text,
            capture_output=True,
            text=True,
            timeout=1.15 * ARGS.seconds if ARGS.seconds else 10,
        )
        proved = any(f"SZS status {status}" in done.stdout for status in eprover.PROVED)
    except subprocess.TimeoutExpired:
        proved = False
    return proved, cpu_seconds() - began, advising


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("problems", type=Path)
    parser.add_argument("advice", choices=("weights", "precedence"))
    parser.add_argument("--model", default="learned", help="default: the shipped one")
    parser.add_argument("--linear", help="a model trained with --model.encoder=linear")
    parser.add_argument("--clause_limit", type=int, default=2000)
    parser.add_argument("--seconds", type=float, help="CPU time for each problem")
    parser.add_argument("--literal_comparison", default="Normal")
    parser.add_argument("--only", nargs="+", help="these rows of the table")
    ARGS = parser.parse_args()
    SYSTEMS, problems = systems(ARGS), [file.read() for file in find_problems(ARGS.problems)]
    limits = {f"in {share * ARGS.seconds:g} s": share * ARGS.seconds for share in SHARES_OF_TIME if ARGS.seconds}
    limits = limits or {"proved": 10}
    print(f"| {len(problems)} problems |", *(f"{name} |" for name in limits), "mean ms | on advice |")
    baseline = None
    with multiprocessing.get_context("fork").Pool() as pool:
        for name in ARGS.only or SYSTEMS:
            results = pool.map(attempt, [(name, problem) for problem in problems], 1)
            counts = [sum(proved and spent <= limit for proved, spent, _ in results) for limit in limits.values()]
            baseline = baseline or counts
            cells = [f"{count} ({count / max(base, 1) - 1:+.0%})" for count, base in zip(counts, baseline, strict=True)]
            cells += [f"{1000 * sum(each[column] for each in results) / len(results):.0f}" for column in (1, 2)]
            print(f"| {name} |", *(f"{cell} |" for cell in cells), flush=True)
