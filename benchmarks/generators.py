"""Each generator's speed and lengths, and which methods are best on what it makes.

python benchmarks/generators.py speed --authors GENERATORS     # a folder with the authors' risch.json, liouville.json
python benchmarks/generators.py best LABELLED                  # a folder that `label` wrote
"""

import argparse
import json
import resource
import statistics
import time
from collections import Counter, defaultdict
from pathlib import Path

import psutil

from lit_symrank.corpus.generators import GENERATORS, generate
from lit_symrank.corpus.labelled import LABELS, read_labelled
from lit_symrank.expr import skeleton


def cpu_so_far():
    """Of this process and all below it, living or dead."""
    living = sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) + living


def lengths(texts):
    return " / ".join(f"{value:.0f}" for value in statistics.quantiles([len(skeleton(t, "x")) for t in texts], n=4))


def speed(args):
    print("| generator | pairs | pairs a CPU-second | draws kept | draws timed out | integrand tokens | integral |")
    print("|---|---|---|---|---|---|---|")
    list(generate(1, ["BWD"], jobs=1))
    time.sleep(2)  # The server finishes warming up when it is idle.
    for name in args.generators:
        outcomes, started = Counter(), cpu_so_far()
        samples = list(generate(args.count * (10 if name == "BWD" else 1), [name], jobs=1, outcomes=outcomes))
        figures = [len(samples), f"{len(samples) / (cpu_so_far() - started):.1f}"]
        figures += [f"{len(samples) / outcomes.total():.0%}", outcomes["timeout"]]
        figures += [lengths(s.integrand for s in samples), lengths(s.integral for s in samples)]
        print(f"| {name} | {' | '.join(map(str, figures))} |", flush=True)
    for path in sorted(args.authors.glob("*.json")) if args.authors else ():
        integrands, integrals = zip(*json.loads(path.read_text()), strict=True)
        figures = f"{len(integrands)} | | | | {lengths(integrands)} | {lengths(integrals)}"
        print(f"| the authors' {path.stem.upper()} | {figures} |")


def best(args):
    methods, rows, *_ = read_labelled(LABELS.shards(args.labelled), "size")
    wins, totals, solved = defaultdict(Counter), Counter(), Counter()
    for row in rows:
        sizes = {method: size for method, size, won in zip(methods, row.costs, row.solved, strict=True) if won == 1}
        totals[row.source] += 1
        solved[row.source] += bool(sizes)
        for method, size in sizes.items():
            wins[method][row.source] += size == min(sizes.values())
    print(f"| smallest answer, ties included | {' | '.join(totals)} |\n{'|---' * (len(totals) + 1)}|")
    print(f"| integrands | {' | '.join(map(str, totals.values()))} |")
    for name, counts in [("any method", solved), *sorted(wins.items(), key=lambda item: -item[1].total())]:
        if counts.total():
            print(f"| {name} | {' | '.join(f'{counts[source] / total:.0%}' for source, total in totals.items())} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    (command := commands.add_parser("speed")).set_defaults(run=speed)
    command.add_argument("--count", type=int, default=100, help="pairs from each generator; ten times as many from BWD")
    command.add_argument("--generators", nargs="+", choices=GENERATORS, default=list(GENERATORS))
    command.add_argument("--authors", type=Path)
    (command := commands.add_parser("best")).set_defaults(run=best)
    command.add_argument("labelled", type=Path)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
