"""`integrate`: one verified antiderivative, or every method's attempt."""

import argparse
import json
import sys
from dataclasses import fields

import sympy

from lit_symrank.api.integrate import attempts
from lit_symrank.cli.options import add_engines, add_plugins, load_plugins
from lit_symrank.expr.symbolic import parse_sympy
from lit_symrank.integration.jobs import Attempt
from lit_symrank.integration.portfolio import best
from lit_symrank.integration.problem import assumed_symbols, read_problem


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("integrand", help="in SymPy's or Maple's syntax, such as 'x*sin(x)^2'")
    parser.add_argument("variable", nargs="?", help="default: x, or the integrand's only symbol")
    parser.add_argument("--timeout", type=float, default=10.0, metavar="SECONDS", help="default: %(default)s")
    parser.add_argument("--prefer", choices=("size", "time"), default="size", help="a small answer, or the first")
    add_engines(parser)
    add_plugins(parser)
    parser.add_argument(
        "--assume", action="append", default=[], metavar="NAME=FACT", help="such as a=positive or n=integer,nonzero"
    )
    parser.add_argument("--all", action="store_true", help="run every method and show what each did")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    """The exit status is 1 if no answer was found."""
    load_plugins(args.plugin)
    pairs = [text.partition("=") for text in args.assume]
    facts = {
        name.strip(): {f.strip(): True for n, _, each in pairs if n == name for f in each.split(",")}
        for name, _, _ in pairs
    }
    symbols = assumed_symbols(facts)
    integrand = parse_sympy(args.integrand, symbols=symbols)
    has_x = any(symbol.name == "x" for symbol in integrand.free_symbols)
    name = args.variable or ("x" if has_x else None)
    integrand, x = read_problem(integrand, symbols.get(name, name) if name else None)
    made = attempts(integrand, x, args.timeout, "all" if args.all else args.prefer, args.engines)
    chosen = best(made)
    answer = chosen.answer if chosen else sympy.Integral(integrand, x)
    if args.json:
        result = {"integrand": str(integrand), "variable": str(x), "solved": chosen is not None, "answer": str(answer)}
        result |= {"method": chosen and chosen.method, "size": chosen and chosen.size}
        print(json.dumps(result | {"attempts": [_record(attempt) for attempt in made]}))
    else:
        if args.all:
            print(_table(made), end="\n\n")
        print(answer)
        if chosen is None:
            late = sum(attempt.status == "timeout" for attempt in made)
            hint = f"; {late} methods ran out of time, so a longer --timeout may help" if late else ""
            print(f"no verified answer was found{hint}", file=sys.stderr)
    return 0 if chosen else 1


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
