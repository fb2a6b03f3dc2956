"""How `integrate` and `steps` are given an integral."""

import argparse
from collections import defaultdict

from sympy import Expr, Symbol

from lit_symrank.errors import InputError
from lit_symrank.expr.symbolic import parse_sympy
from lit_symrank.integration.problem import assumed_symbols, read_problem


def add_problem(parser: argparse.ArgumentParser, *, optional: bool = False) -> None:
    parser.add_argument(
        "integrand", nargs="?" if optional else None, help="in SymPy's or Maple's syntax, such as 'x*sin(x)^2'"
    )
    parser.add_argument("variable", nargs="?", help="default: x, or the integrand's only symbol")
    parser.add_argument(
        "--assume", action="append", default=[], metavar="NAME=FACT", help="such as a=positive or n=integer,nonzero"
    )
    parser.add_argument("--timeout", type=float, default=10.0, metavar="SECONDS", help="default: %(default)s")


def problem_of(text: str, variable: str | None, assumed: list[str]) -> tuple[Expr, Symbol]:
    facts: dict[str, dict[str, bool]] = defaultdict(dict)
    for name, _, listed in (each.partition("=") for each in assumed):
        facts[name.strip()] |= {fact.strip(): True for fact in listed.split(",")}
    symbols = assumed_symbols(facts)
    integrand = parse_sympy(text, symbols=symbols)
    if unused := symbols.keys() - {variable, *map(str, integrand.free_symbols)}:
        raise InputError(f"--assume names {', '.join(sorted(unused))}, which the integrand does not have")
    variable = variable or ("x" if any(symbol.name == "x" for symbol in integrand.free_symbols) else None)
    return read_problem(integrand, symbols.get(variable, variable) if variable else None)
