"""How many of Rubi's problems each system gets right, with all held to our verifier.

    python benchmarks/rubi.py RUBI/textbook --output results/textbook --systems sympy ours-size engines-time

Each system's answers are appended to OUTPUT/SYSTEM.jsonl, so a run can be stopped and carried on.
A peer has `--timeout` seconds of CPU time; we have as many of wall time, ranking and verification included.
Ours are named by what they may use (`ours`, or `engines` as well) and by what they prefer: `size`, `time`, `fixed`
for size with no model, or `any`, where every method has the whole timeout in turn.
"""

import argparse
import json
import random
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import sympy
from matplotlib.figure import Figure
from tqdm import tqdm

from lit_symrank.api.integrate import attempts
from lit_symrank.corpus.rubi import read_rubi
from lit_symrank.errors import InputError
from lit_symrank.expr.size import dag_size
from lit_symrank.expr.symbolic import parse_sympy
from lit_symrank.files import atomic_path
from lit_symrank.integration import portfolio, workers
from lit_symrank.integration.engines import ENGINES, select_engines
from lit_symrank.integration.jobs import cpu_clock
from lit_symrank.integration.runs import run_with_cpu_limit
from lit_symrank.integration.verifier import verify

OURS = {
    f"{name}-{prefer}": (engines, prefer)
    for name, engines in {"ours": (), "engines": "auto"}.items()
    for prefer in ("size", "time", "fixed", "any")
}
USUAL = ["sympy", *ENGINES, "ours-size", "ours-time", "engines-size", "engines-time"]
OUTCOMES = ("right", "wrong", "jumps", "undefined", "unchecked", "unsolved", "timeout")
JUDGING_SECONDS = 5


def run_ours(problem, engines, prefer, args):
    f, x = problem.integrand, problem.variable
    if prefer == "any":
        made = []
        for method in portfolio.fixed_order(select_engines(engines)):
            made.append(run_with_cpu_limit(method, f, x, args.timeout))
            if made[-1].status == "solved":
                break
    elif prefer == "fixed":
        made = portfolio.solve(f, x, portfolio.fixed_order(select_engines(engines)), args.timeout, "size")
    else:
        made = attempts(f, x, args.timeout, prefer, engines, args.model)
    record = {"failures": {a.method: f"{a.status} {a.detail}" for a in made if a.status not in ("solved", "declined")}}
    record["cpu_seconds"] = sum(attempt.seconds + attempt.checking_seconds for attempt in made)
    if chosen := portfolio.best(made):
        return record | {
            "outcome": "right",
            "method": chosen.method,
            "size": chosen.size,
            "answers": [str(chosen.answer)],
        }
    return record | {"outcome": "timeout" if any(a.status == "timeout" for a in made) else "unsolved"}


def ask_peer(name, f, x):
    started = cpu_clock()
    answers = [sympy.integrate(f, x)] if name == "sympy" else select_engines(name)[0].answers(f, x)
    seconds = cpu_clock() - started
    return {"answers": [str(answer) for answer in answers if not answer.has(sympy.Integral)], "cpu_seconds": seconds}


def run_peer(problem, name, args):
    kind = name if name in ENGINES else ""
    try:
        return workers.call(ask_peer, name, problem.integrand, problem.variable, cpu_limit=args.timeout, kind=kind)
    except TimeoutError:
        return {"outcome": "timeout", "cpu_seconds": args.timeout}
    except workers.WorkerError as error:
        return {"outcome": "unsolved", "detail": str(error)}


def best_verdict(f, x, texts):
    """A peer that offers several answers is judged by its best."""
    symbols = {symbol.name: symbol for symbol in f.free_symbols}
    judged = []
    for text in texts:
        answer = parse_sympy(text, symbols=symbols)
        verdict = verify(f, answer, x)
        judged.append({"outcome": verdict.fault or "right", "detail": verdict.detail, "size": dag_size(answer)})
    return min(
        judged, key=lambda record: ("right", "jumps", "undefined", "wrong", "unchecked").index(record["outcome"])
    )


def judge(problem, record):
    if not record.get("answers"):
        return {"outcome": "unsolved"} | record
    try:
        arguments = problem.integrand, problem.variable, record["answers"]
        return record | workers.call(best_verdict, *arguments, cpu_limit=JUDGING_SECONDS)
    except (TimeoutError, workers.WorkerError) as error:
        return record | {"outcome": "unchecked", "detail": str(error)}


def reference_size(problem):
    try:
        answer = problem.answer
    except InputError:
        return None
    return dag_size(answer) if answer else None


def run_problem(system, args, problem):
    started = time.perf_counter()
    record = run_ours(problem, *OURS[system], args) if system in OURS else run_peer(problem, system, args)
    record |= {"seconds": time.perf_counter() - started, "problem": problem.name, "timeout": args.timeout}
    record |= {"integrand": problem.fields[0], "reference_size": reference_size(problem)}
    if system in OURS:
        return record
    # A peer is not charged for our workers: neither the trip nor restarting one after a timeout.
    return judge(problem, record | {"seconds": record.get("cpu_seconds", record["seconds"])})


def warm_up():
    """Start-up is measured by latency.py."""
    workers.POOL.close()  # Or one system would find the caches that another filled.
    attempts("x*sin(x)", timeout=60)
    time.sleep(1.5)  # The server finishes warming up when it is idle.


def run_system(system, problems, args):
    path = args.output / f"{system}.jsonl"
    lines = path.read_text().splitlines() if path.exists() else []
    records = {r["problem"]: r for r in (json.loads(line) for line in lines if line.endswith("}"))}
    records = {name: record for name, record in records.items() if record["timeout"] == args.timeout}
    with atomic_path(path) as scratch:
        scratch.write_text("".join(json.dumps(record) + "\n" for record in records.values()))
    if left := [problem for problem in problems if problem.name not in records]:
        warm_up()
    with path.open("a", buffering=1) as log, ThreadPoolExecutor(args.jobs if system not in OURS else 1) as threads:
        for record in tqdm(threads.map(partial(run_problem, system, args), left), system, len(left), disable=None):
            records[record["problem"]] = record
            print(json.dumps(record), file=log)
    return [records[problem.name] for problem in problems]


def summary(system, records, sympys):
    counts = Counter(record["outcome"] for record in records)
    right = [record for record in records if record["outcome"] == "right"]
    ratios = [record["size"] / record["reference_size"] for record in right if record["reference_size"]]
    cells = [f"{len(right) / len(records):.1%}", *(counts[outcome] for outcome in OUTCOMES[1:])]
    cells.append(f"{statistics.geometric_mean(ratios):.2f}" if ratios else "")
    cells.append(f"{1000 * statistics.median(record['seconds'] for record in right):.0f}" if right else "")
    for solves in (any, all) if sympys else ():
        pairs = [pair for pair in zip(sympys, records, strict=True) if solves(r["outcome"] == "right" for r in pair)]
        theirs, its = (sum(record["seconds"] for record in side) for side in zip(*pairs, strict=True))
        cells.append(f"{theirs / its:.1f}x")
    return f"| {system} | {' | '.join(map(str, cells))} |"


def plot(results, path):
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for system, records in results.items():
        times = sorted(record["seconds"] for record in records if record["outcome"] == "right")
        shares = [100 * count / len(records) for count in range(1, len(times) + 1)]
        line = "-" if system in OURS else "--"
        axes.step([*times, records[0]["timeout"]], [*shares, shares[-1]], line, where="post", label=system)
    axes.set(xscale="log", xlim=(1e-3, records[0]["timeout"]), ylim=(0, 100))
    axes.set(xlabel="seconds allowed for a problem", ylabel="% of problems with a verified answer")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path, help="one of Rubi's Maple-syntax files, or a folder of them")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--systems", nargs="+", choices=[*OURS, "sympy", *ENGINES], default=USUAL)
    parser.add_argument("--timeout", type=float, default=3.0)
    parser.add_argument("--sample", type=int, help="this many problems; a smaller sample is part of a larger one")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1, help="problems at a time for a peer; ours always run alone")
    parser.add_argument("--model", type=Path, help="default: the shipped one")
    parser.add_argument("--plot", type=Path, metavar="FILE.png", help="problems solved against time")
    args = parser.parse_args()

    problems = read_rubi(args.path)
    random.Random(args.seed).shuffle(problems)
    select_engines(system for system in args.systems if system in ENGINES)
    results = {system: run_system(system, problems[: args.sample], args) for system in args.systems}
    heads = [f"{len(problems[: args.sample])} problems", *OUTCOMES, "size / Rubi's", "median ms when right"]
    heads += ["SymPy's time / its, where either is right", "where both are"] if "sympy" in results else []
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for system, records in results.items():
        print(summary(system, records, results.get("sympy")))
    if args.plot:
        plot(results, args.plot)


if __name__ == "__main__":
    main()
