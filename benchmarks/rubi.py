"""How many of Rubi's problems each system gets right, with all held to our verifier.

    python benchmarks/rubi.py RUBI/textbook --output results/textbook --systems ours ours+engines sympy giac

Each system's answers are appended to OUTPUT/SYSTEM.jsonl, so a run can be stopped and carried on.
A peer has `--timeout` seconds of CPU time; we have as many of wall time, verification included.
"""

import argparse
import json
import random
import statistics
import time
from collections import Counter
from pathlib import Path

import sympy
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

OURS = {"ours": (), "ours+engines": "auto"}
OUTCOMES = ("right", "wrong", "jumps", "undefined", "unchecked", "unsolved", "timeout")
JUDGING_SECONDS = 5


def run_ours(problem, engines, args):
    f, x = problem.integrand, problem.variable
    if args.prefer == "any":
        made = []
        for method in portfolio.fixed_order(select_engines(engines)):
            made.append(run_with_cpu_limit(method, f, x, args.timeout))
            if made[-1].status == "solved":
                break
    else:
        made = attempts(f, x, args.timeout, args.prefer, engines)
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


def run_system(system, problems, args):
    label = f"{system}-{args.prefer}" if system in OURS else system
    path = args.output / f"{label}.jsonl"
    lines = path.read_text().splitlines() if path.exists() else []
    records = {r["problem"]: r for r in (json.loads(line) for line in lines if line.endswith("}"))}
    records = {name: record for name, record in records.items() if record["timeout"] == args.timeout}
    with atomic_path(path) as scratch:
        scratch.write_text("".join(json.dumps(record) + "\n" for record in records.values()))
    with path.open("a", buffering=1) as log:
        for problem in tqdm(problems, desc=label, disable=None):
            record = records.get(problem.name)
            if record is None or (args.retry and record["outcome"] != "right"):
                started = time.perf_counter()
                record = run_ours(problem, OURS[system], args) if system in OURS else run_peer(problem, system, args)
                record |= {"seconds": time.perf_counter() - started, "problem": problem.name, "timeout": args.timeout}
                record |= {"integrand": problem.fields[0], "reference_size": reference_size(problem)}
                record = record if system in OURS else judge(problem, record)
            elif args.rejudge:
                record = judge(problem, record)
            else:
                continue
            records[problem.name] = record
            print(json.dumps(record), file=log)
    return label, [records[problem.name] for problem in problems]


def summary(label, records):
    counts = Counter(record["outcome"] for record in records)
    right = [record for record in records if record["outcome"] == "right"]
    ratios = [record["size"] / record["reference_size"] for record in right if record["reference_size"]]
    cells = [f"{counts[outcome]} ({counts[outcome] / len(records):.1%})" for outcome in OUTCOMES]
    cells.append(f"{statistics.geometric_mean(ratios):.2f}" if ratios else "")
    cells.append(f"{1000 * statistics.median(record['cpu_seconds'] for record in right):.0f}" if right else "")
    return f"| {label} | {len(records)} | {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path, help="one of Rubi's Maple-syntax files, or a folder of them")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--systems", nargs="+", choices=[*OURS, "sympy", *ENGINES], default=[*OURS, "sympy", *ENGINES])
    parser.add_argument("--timeout", type=float, default=3.0)
    parser.add_argument(
        "--prefer", choices=("time", "size", "any"), default="time", help="any: each method has the whole timeout"
    )
    parser.add_argument("--sample", type=int, help="this many problems; a smaller sample is part of a larger one")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--retry", action="store_true", help="run again the problems that were not right")
    parser.add_argument("--rejudge", action="store_true", help="verify the stored answers again")
    args = parser.parse_args()

    problems = read_rubi(args.path)
    random.Random(args.seed).shuffle(problems)
    select_engines(system for system in args.systems if system in ENGINES)
    workers.call(int, cpu_limit=1)  # Start-up is measured by latency.py.
    print(f"| system | problems | {' | '.join(OUTCOMES)} | size against Rubi's | median CPU ms when right |")
    print("|---" * (len(OUTCOMES) + 4) + "|")
    for system in args.systems:
        print(summary(*run_system(system, problems[: args.sample], args)), flush=True)


if __name__ == "__main__":
    main()
