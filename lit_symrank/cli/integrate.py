"""`integrate`: a verified antiderivative, for one integrand or for each of a file's."""

import argparse
import json
import sys
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import sympy
from sympy import Expr, Symbol

from lit_symrank.api.integrate import attempts
from lit_symrank.cli.options import add_engines, add_jobs, add_json, add_plugins, load_plugins
from lit_symrank.cli.problem import add_problem, problem_of
from lit_symrank.errors import InputError
from lit_symrank.integration.jobs import Attempt
from lit_symrank.integration.portfolio import best

_COLUMNS = ("row", "integrand", "variable", "solved", "answer", "method", "size", "error")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_problem(parser, optional=True)
    parser.add_argument("--file", type=Path, help="a table with an `integrand` column, or a .txt file with one a line")
    add_jobs(parser)
    parser.add_argument("--prefer", choices=("size", "time"), default="size", help="a small answer, or the first")
    parser.add_argument("--ckpt_path", type=Path, metavar="FILE", help="a ranker of your own")
    add_engines(parser)
    add_plugins(parser)
    parser.add_argument("--all", action="store_true", help="run every method and show what each did")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    """The exit status is 1 if an integrand got no answer."""
    if (args.integrand is None) == (args.file is None):
        raise InputError("give an integrand or --file, but not both")
    load_plugins(args.plugin)
    if args.file:
        return _run_file(args)
    made, result = _solved(args, *problem_of(args.integrand, args.variable, args.assume))
    if args.json:
        print(json.dumps(result))
    else:
        if args.all:
            print(_table(made), end="\n\n")
        print(result["answer"])
        if not result["solved"]:
            late = sum(attempt.status == "timeout" for attempt in made)
            hint = f"; {late} methods ran out of time, so a longer --timeout may help" if late else ""
            print(f"no verified answer was found{hint}", file=sys.stderr)
    return 0 if result["solved"] else 1


def _solved(args: argparse.Namespace, integrand: Expr, x: Symbol) -> tuple[list[Attempt], dict[str, Any]]:
    made = attempts(integrand, x, args.timeout, "all" if args.all else args.prefer, args.engines, args.ckpt_path)
    chosen = best(made)
    answer = chosen.answer if chosen else sympy.Integral(integrand, x)
    result = {"integrand": str(integrand), "variable": str(x), "solved": chosen is not None, "answer": str(answer)}
    result |= {"method": chosen and chosen.method, "size": chosen and chosen.size}
    return made, result | {"attempts": [_record(attempt) for attempt in made]}


def _run_file(args: argparse.Namespace) -> int:
    # Imported here, as one integrand should not wait for the table readers.
    from lit_symrank.corpus.runner import in_order
    from lit_symrank.corpus.tables import read_table, write_csv

    if args.assume:
        raise InputError("with --file, give assumptions in its `assumptions` column")
    records, unsolved = list(read_table(args.file).records), 0
    if not records:
        raise InputError(f"{args.file}: holds no integrand")
    _solved(args, sympy.S.One, Symbol("x"))  # A bad option is refused before any row.
    if not args.json:
        write_csv(sys.stdout, [list(_COLUMNS)])
    for result in in_order(partial(_row, args), records, args.jobs, "row"):
        unsolved += not result["solved"]
        if result["error"]:
            print(f"error: {args.file}, row {result['row']}: {result['error']}", file=sys.stderr)
        if args.json:
            print(json.dumps(result))
        else:
            write_csv(sys.stdout, [[result.get(column) for column in _COLUMNS]])
    return 1 if unsolved else 0


def _row(args: argparse.Namespace, record: Any) -> dict[str, Any]:
    from lit_symrank.corpus.integrands import integrand_of

    as_given = {"row": record.number, "integrand": record.cells.get("integrand")}
    try:
        _, f, x = integrand_of(record).parsed()
    except InputError as error:
        return as_given | {"solved": False, "error": str(error)}
    return _solved(args, f, x)[1] | as_given | {"error": None}


def _record(attempt: Attempt) -> dict[str, object]:
    record = {field.name: getattr(attempt, field.name) for field in fields(attempt)}
    return record | {"answer": None if attempt.answer is None else str(attempt.answer)}


def _table(made: list[Attempt]) -> str:
    width = max(len(attempt.method) for attempt in made)
    lines = [f"{'method':<{width}}  status    size       ms  answer"]
    for attempt in sorted(made, key=lambda attempt: (attempt.size is None, attempt.size, attempt.status == "declined")):
        said = attempt.detail if attempt.answer is None else attempt.answer
        figures = f"{attempt.status:<8}  {attempt.size or '':>4}  {1000 * attempt.seconds:7.1f}"
        lines.append(f"{attempt.method:<{width}}  {figures}  {said}".rstrip())
    return "\n".join(lines)
