"""`prove`: E on TPTP problems, with a line for each."""

import argparse
import json
import shlex
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from lit_symrank.cli.options import add_jobs, add_json, add_search_limits, positive_seconds
from lit_symrank.errors import InputError, explained


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "problems", nargs="+", type=Path, metavar="PROBLEM", help="a TPTP file, or a folder or tar archive of them"
    )
    parser.add_argument(
        "--timeout", type=positive_seconds, default=10.0, metavar="SECONDS", help="CPU time a search; default: 10"
    )
    add_search_limits(parser, "none")
    parser.add_argument("--weights", choices=("learned", "conjecture", "uniform"), help="default: learned")
    parser.add_argument("--precedence", choices=("invfreq", "learned"), help="default: invfreq; learned under TFOEqMin")
    parser.add_argument(
        "--ckpt_path",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="a model of your own, of weights or of precedences; give it twice for both",
    )
    shown = parser.add_mutually_exclusive_group()
    shown.add_argument("--proof", action="store_true", help="print the proofs too")
    shown.add_argument("--options", action="store_true", help="print E's options for each problem, and do not search")
    add_jobs(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    """The exit status is 1 if a problem could not be read. One that is not proved is a result like any other."""
    from lit_symrank.api.advisor import Advisor
    from lit_symrank.api.prove import Prover
    from lit_symrank.corpus.runner import in_order
    from lit_symrank.prover.problems import find_problems

    advice = {name: getattr(args, name) for name in ("weights", "precedence") if getattr(args, name)}
    for path in args.ckpt_path:
        if advice.get(kind := Advisor(path).advice, "learned") != "learned":
            raise InputError(f"{path}: is a model of {kind}, which another option sets too")
        advice[kind] = path
    prover = Prover(
        args.timeout,
        args.clause_limit,
        literal_comparison=args.literal_comparison,
        queues=args.queues,
        proof=args.proof,
        **advice,
    )
    files = [file for path in args.problems for file in find_problems(path)]
    unread = 0
    for record in in_order(partial(_record, prover, args.options), files, args.jobs, "problem"):
        if "error" in record:
            unread += 1
            print(f"error: {record['error']}", file=sys.stderr)
        for line in [json.dumps(record)] if args.json else _lines(record, alone=len(files) == 1):
            print(line, flush=True)
    return 1 if unread else 0


def _record(prover: Any, only_options: bool, file: Any) -> dict[str, Any]:
    try:
        if only_options:
            return {"problem": file.name, "options": prover.options(file.read())}
        result = prover(file.read())
    except (InputError, OSError) as error:
        return {"problem": file.name, "status": "InputError", "processed": None, "error": explained(error)}
    record = {"problem": file.name, "status": result.status, "processed": result.processed}
    return record | {"seconds": round(result.seconds, 4)} | ({"proof": result.proof} if prover.proof else {})


def _lines(record: dict[str, Any], *, alone: bool) -> Iterator[str]:
    if "options" in record:
        yield shlex.join(record["options"]) if alone else f"{record['problem']}\t{shlex.join(record['options'])}"
        return
    yield f"{record['problem']}\t{record['status']}\t{'' if record['processed'] is None else record['processed']}"
    if record.get("proof"):
        yield record["proof"].rstrip()
