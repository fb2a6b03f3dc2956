"""`label`: every method, or every rule, on every integrand of a file, into shards that `fit` reads."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from tqdm import tqdm

from lit_symrank.api.forecasts import load_model
from lit_symrank.cli.options import add_engines, add_jobs, add_plugins, load_plugins, positive_integer, positive_seconds
from lit_symrank.corpus.harvesting import harvest
from lit_symrank.corpus.labelling import label
from lit_symrank.corpus.tally import Tally
from lit_symrank.errors import InputError
from lit_symrank.integration.engines import select_engines
from lit_symrank.integration.portfolio import fixed_order
from lit_symrank.integration.rules.derive import SHIPPED_GUIDE
from lit_symrank.integration.rules.guide import Guide

_USUAL_LIMITS = {"methods": 1.0, "rules": 0.1}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a table with an `integrand` column, or a .txt file with one a line")
    parser.add_argument("--output", type=Path, default=Path("labelled"), metavar="FOLDER", help="default: %(default)s")
    parser.add_argument(
        "--task", choices=_USUAL_LIMITS, default="methods", help="what will be ranked: for `integrate`, or for `steps`"
    )
    parser.add_argument(
        "--timeout",
        type=positive_seconds,
        metavar="SECONDS",
        help="CPU time for each attempt; default: 1 for a method, 0.1 for a rule",
    )
    parser.add_argument("--methods", nargs="+", metavar="NAME", help="default: all")
    parser.add_argument("--redo", nargs="+", default=[], metavar="NAME", help="label these methods again")
    parser.add_argument(
        "--least_sure", type=positive_integer, metavar="N", help="only the N integrands that the model is least sure of"
    )
    parser.add_argument(
        "--ckpt_path",
        type=Path,
        metavar="FILE",
        help="the model for --least_sure, or the one that guides the search for rules; default: the shipped one",
    )
    add_engines(parser)
    add_plugins(parser)
    add_jobs(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")


def run(args: argparse.Namespace) -> int:
    """The exit status is 1 if some rows could not be read. The others are labelled all the same."""
    options = {
        "limit": args.timeout or _USUAL_LIMITS[args.task],
        "jobs": args.jobs,
        "scheduler": args.scheduler,
        "warn": lambda message: tqdm.write(f"error: {message}", file=sys.stderr),
    }
    tally = (_methods if args.task == "methods" else _rules)(args, options)
    if args.json:
        print(json.dumps(tally.figures()))
    else:
        statuses = ", ".join(f"{count} {status}" for status, count in tally.statuses.most_common())
        print(f"{args.output}: {tally.integrands} integrands, {tally.already_labelled} of them labelled before")
        print(f"new attempts: {statuses or 'none'}")
        if tally.bad_rows:
            print(f"rows that could not be read: {len(tally.bad_rows)}")
    return 1 if tally.bad_rows else 0


def _methods(args: argparse.Namespace, options: dict[str, Any]) -> Tally:
    load_plugins(args.plugin)
    available = {method.name: method for method in fixed_order(select_engines(args.engines))}
    for name in (*(args.methods or ()), *args.redo):
        if name not in available:
            raise InputError(f"no method named {name!r} is available; there are {', '.join(available)}")
    methods = [method for name, method in available.items() if not args.methods or name in args.methods]
    if args.least_sure:
        options["choose"] = lambda integrands: load_model(args.ckpt_path).least_sure(integrands, args.least_sure)
    elif args.ckpt_path:
        raise InputError("--ckpt_path is for --least_sure or --task=rules")
    return label(args.file, args.output, methods, redo=args.redo, **options)


def _rules(args: argparse.Namespace, options: dict[str, Any]) -> Tally:
    if given := [name for name in ("methods", "redo", "least_sure", "plugin") if getattr(args, name)]:
        raise InputError(f"--{given[0]} is for --task=methods")
    guide = Guide.checked(args.ckpt_path.resolve()) if args.ckpt_path else SHIPPED_GUIDE
    return harvest(args.file, args.output, guide, **options)
