"""`label`: tries the candidates on every integrand or problem, into shards that `fit` reads."""

import argparse
import hashlib
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lit_symrank.cli.options import (
    add_engines,
    add_jobs,
    add_json,
    add_plugins,
    add_search_limits,
    load_plugins,
    positive_integer,
    positive_seconds,
)
from lit_symrank.errors import InputError

if TYPE_CHECKING:
    from lit_symrank.corpus.tally import Tally

_USUAL_LIMITS = {"methods": 1.0, "rules": 0.1, "weights": 2.0, "precedence": 2.0}
_USUAL_RUNS = {"weights": 4, "precedence": 10}
_USUAL_CLAUSE_LIMIT = 2000
_OWN_OPTIONS = {
    "methods": ("methods", "redo", "least_sure", "plugin"),
    "weights or precedence": ("runs", "clause_limit", "seed"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        help="a table with an `integrand` column, a .txt file with one a line, or a folder or archive of TPTP problems",
    )
    parser.add_argument(
        "--output", type=Path, metavar="FOLDER", help="default: labelled; or weights or precedence, for those tasks"
    )
    parser.add_argument(
        "--task",
        choices=_USUAL_LIMITS,
        default="methods",
        help="what will be ranked: methods for `integrate`, the default; rules for `steps`; the others for `prove`",
    )
    parser.add_argument(
        "--timeout",
        type=positive_seconds,
        metavar="SECONDS",
        help="CPU time for each attempt; default: 1 for a method, 0.1 for a rule, 2 for E",
    )
    parser.add_argument(
        "--ckpt_path",
        type=Path,
        metavar="FILE",
        help="the model for --least_sure, or the one that guides the search; default: the shipped one, and none for E",
    )
    add_jobs(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add_json(parser)

    methods = parser.add_argument_group("for --task=methods")
    methods.add_argument("--methods", nargs="+", metavar="NAME", help="default: all")
    methods.add_argument("--redo", nargs="+", default=[], metavar="NAME", help="label these methods again")
    methods.add_argument(
        "--least_sure", type=positive_integer, metavar="N", help="only the N integrands that the model is least sure of"
    )
    add_engines(methods)
    add_plugins(methods)

    proving = parser.add_argument_group("for --task=weights and --task=precedence")
    proving.add_argument("--runs", type=positive_integer, help="of E on each problem; default: 4, or 10 precedences")
    proving.add_argument("--seed", type=int, help="default: 0")
    add_search_limits(proving, str(_USUAL_CLAUSE_LIMIT))


def run(args: argparse.Namespace) -> int:
    """The exit status is 1 if some rows could not be read. The others are labelled all the same."""
    from tqdm import tqdm

    for tasks, names in _OWN_OPTIONS.items():
        if args.task not in tasks and (given := [name for name in names if getattr(args, name)]):
            raise InputError(f"--{given[0]} is for --task={tasks}")
    args.output = args.output or Path(args.task if args.task in _USUAL_RUNS else "labelled")
    options = {
        "limit": args.timeout or _USUAL_LIMITS[args.task],
        "jobs": args.jobs,
        "scheduler": args.scheduler,
        "warn": lambda message: tqdm.write(f"error: {message}", file=sys.stderr),
    }
    tally = {"methods": _methods, "rules": _rules}.get(args.task, _problems)(args, options)
    if args.json:
        print(json.dumps(tally.figures()))
    else:
        statuses = ", ".join(f"{count} {status}" for status, count in tally.statuses.most_common())
        print(f"{args.output}: {tally.total} {tally.unit}s, {tally.already_labelled} of them labelled before")
        print(f"new attempts: {statuses or 'none'}")
        if tally.bad_rows:
            print(f"{tally.unit}s that could not be read: {len(tally.bad_rows)}")
    return 1 if tally.bad_rows else 0


def _methods(args: argparse.Namespace, options: dict[str, Any]) -> "Tally":
    from lit_symrank.api.forecasts import load_model
    from lit_symrank.corpus.labelling import label
    from lit_symrank.integration.engines import select_engines
    from lit_symrank.integration.portfolio import fixed_order

    load_plugins(args.plugin)
    available = {method.name: method for method in fixed_order(select_engines(args.engines))}
    for name in (*(args.methods or ()), *args.redo):
        if name not in available:
            raise InputError(f"no method named {name!r} is available; there are {', '.join(available)}")
    methods = [method for name, method in available.items() if not args.methods or name in args.methods]
    if args.least_sure:
        options["choose"] = lambda integrands: load_model(args.ckpt_path).least_sure(integrands, args.least_sure)
    elif args.ckpt_path:
        raise InputError("with --task=methods, --ckpt_path is for --least_sure")
    return label(args.file, args.output, methods, redo=args.redo, **options)


def _rules(args: argparse.Namespace, options: dict[str, Any]) -> "Tally":
    from lit_symrank.corpus.harvesting import harvest
    from lit_symrank.integration.rules.derive import SHIPPED_GUIDE
    from lit_symrank.integration.rules.guide import Guide

    guide = Guide.checked(args.ckpt_path.resolve()) if args.ckpt_path else SHIPPED_GUIDE
    return harvest(args.file, args.output, guide, **options)


def _problems(args: argparse.Namespace, options: dict[str, Any]) -> "Tally":
    from lit_symrank.api.advisor import Advisor
    from lit_symrank.corpus.proving import Campaign, label_problems
    from lit_symrank.prover.problems import find_problems

    guidance: dict[str, Any] = {}
    if args.ckpt_path:
        guide = Advisor(args.ckpt_path.resolve())
        if guide.advice != args.task:
            raise InputError(f"{args.ckpt_path}: is a model of {guide.advice}, not of {args.task}")
        guidance = {"guide": guide, "guide_name": hashlib.sha256(guide.path.read_bytes()).hexdigest()[:16]}
    runs, clause_limit = args.runs or _USUAL_RUNS[args.task], args.clause_limit or _USUAL_CLAUSE_LIMIT
    campaign = Campaign(
        args.task,
        runs,
        clause_limit,
        options.pop("limit"),
        args.literal_comparison,
        args.queues,
        args.seed or 0,
        **guidance,
    )
    return label_problems(list(find_problems(args.file)), args.output, campaign, **options)
