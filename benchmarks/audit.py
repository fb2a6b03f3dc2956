"""Checks stored answers without the verifier: `F(b) - F(a)`, by SymPy's `evalf`, against Simpson's rule in NumPy.

    python benchmarks/audit.py RUBI/textbook results/textbook/ours-size.jsonl

The second file is one that rubi.py wrote. Parameters and intervals are random; an interval counts if the integrand is
real on it and three step sizes agree on its integral.
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
import sympy

from lit_symrank.corpus.rubi import read_rubi
from lit_symrank.expr.symbolic import parse_sympy
from lit_symrank.integration import workers

POINTS = 2049
INTERVALS = 5


def simpson(values, width):
    return (values[0] + 4 * values[1::2].sum() + 2 * values[2:-1:2].sum() + values[-1]) * width / (3 * len(values) - 3)


def audit(f, text, x, seed):
    """ "agrees", "no interval", or where it disagrees."""
    rng = random.Random(seed)
    answer = parse_sympy(text, symbols={symbol.name: symbol for symbol in f.free_symbols})
    parameters = sorted(f.free_symbols - {x}, key=str)
    function = sympy.lambdify([x, *parameters], f, ["scipy", "numpy"], dummify=True)  # A parameter may be named e.
    checked = 0
    for trial in range(300):
        values = [rng.choice((-1, 1)) * rng.uniform(0.2, 3) for _ in parameters]
        width = 14 * 0.985**trial  # The widest first, as they hold the most jumps.
        low = rng.uniform(-7, 7) * rng.choice((1, 0.2)) - width / 2
        with np.errstate(all="ignore"):
            heights = np.broadcast_to(function(np.linspace(low, low + width, POINTS), *values), POINTS)
        if np.iscomplexobj(heights) or not np.isfinite(heights).all():
            continue
        area, scale = simpson(heights, width), simpson(np.abs(heights), width)
        error = max(abs(area - simpson(heights[::stride], width)) for stride in (2, 4))
        if error > 1e-5 * scale or np.abs(heights).max() * width > 50 * scale:
            continue
        exact = {symbol: sympy.Float(value, 60) for symbol, value in zip(parameters, values, strict=True)}
        ends = [answer.xreplace(exact | {x: sympy.Float(end, 60)}) for end in (low, low + width)]
        rise = complex((ends[1] - ends[0]).evalf(20))
        if not abs(rise - area) <= 1e-3 * scale + 1e-30:
            return f"{rise:.6g} against {area:.6g} on [{low:.4f}, {low + width:.4f}] with {parameters} = {values}"
        checked += 1
        if checked == INTERVALS:
            break
    return "agrees" if checked else "no interval"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("problems", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--outcome", default="right", help="audit the answers that the verifier judged so")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    problems = {problem.name: problem for problem in read_rubi(args.problems)}
    records = {record["problem"]: record for record in map(json.loads, args.results.read_text().splitlines())}
    counts = Counter()
    for name, record in records.items():
        if record["outcome"] != args.outcome or len(record["answers"]) > 1:
            continue
        problem = problems[name]
        try:
            arguments = problem.integrand, record["answers"][0], problem.variable, f"{args.seed} {name}"
            outcome = workers.call(audit, *arguments, cpu_limit=3)
        except (TimeoutError, workers.WorkerError):
            outcome = "could not be evaluated"
        if "against" in outcome:
            print(f"{name}: {record['integrand']}: {outcome}", flush=True)
            outcome = "disagrees"
        counts[outcome] += 1
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))


if __name__ == "__main__":
    main()
