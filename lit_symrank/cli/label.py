"""`label`: every method on every integrand of a file, into shards that `fit` reads."""

import argparse
import json
import sys
from pathlib import Path

from tqdm import tqdm

from lit_symrank.cli.options import add_engines, add_jobs, add_plugins, load_plugins, positive_seconds
from lit_symrank.corpus.labelling import label
from lit_symrank.errors import InputError
from lit_symrank.integration.engines import select_engines
from lit_symrank.integration.portfolio import fixed_order


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a table with an `integrand` column, or a .txt file with one a line")
    parser.add_argument("--output", type=Path, default=Path("labelled"), metavar="FOLDER", help="default: %(default)s")
    parser.add_argument(
        "--timeout", type=positive_seconds, default=1.0, metavar="SECONDS", help="CPU time for each attempt; default: 1"
    )
    parser.add_argument("--methods", nargs="+", metavar="NAME", help="default: all")
    parser.add_argument("--redo", nargs="+", default=[], metavar="NAME", help="label these methods again")
    add_engines(parser)
    add_plugins(parser)
    add_jobs(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")


def run(args: argparse.Namespace) -> int:
    """The exit status is 1 if some rows could not be read. The others are labelled all the same."""
    load_plugins(args.plugin)
    available = {method.name: method for method in fixed_order(select_engines(args.engines))}
    for name in (*(args.methods or ()), *args.redo):
        if name not in available:
            raise InputError(f"no method named {name!r} is available; there are {', '.join(available)}")
    summary = label(
        args.file,
        args.output,
        [method for name, method in available.items() if not args.methods or name in args.methods],
        limit=args.timeout,
        jobs=args.jobs,
        scheduler=args.scheduler,
        redo=args.redo,
        warn=lambda message: tqdm.write(f"error: {message}", file=sys.stderr),
    )
    if args.json:
        print(json.dumps(vars(summary)))
    else:
        statuses = ", ".join(f"{count} {status}" for status, count in summary.statuses.most_common())
        print(f"{args.output}: {summary.integrands} integrands, {summary.already_labelled} of them labelled before")
        print(f"new attempts: {statuses or 'none'}")
        if summary.bad_rows:
            print(f"rows that could not be read: {len(summary.bad_rows)}")
    return 1 if summary.bad_rows else 0
