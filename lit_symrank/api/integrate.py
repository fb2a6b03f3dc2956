"""`integrate`: a short, verified antiderivative within a time limit."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import sympy
from sympy import Expr, Symbol

from lit_symrank.api.forecasts import ModelPath, load_model
from lit_symrank.errors import InputError
from lit_symrank.integration import portfolio
from lit_symrank.integration.engines import select_engines
from lit_symrank.integration.jobs import Attempt
from lit_symrank.integration.problem import read_problem, read_timeout, with_plain_constants
from lit_symrank.integration.workers import POOL

Engines = str | Iterable[str] | None


def integrate(
    f: Expr | str | float,
    x: Symbol | str | None = None,
    timeout: float = 10.0,
    prefer: Literal["size", "time"] = "size",
    engines: Engines = "auto",
    model: ModelPath = None,
) -> Expr:
    """An antiderivative of `f` that has passed the verifier, or `Integral(f, x)` if none is found in time.

    Args:
        f: A SymPy expression, or text in SymPy's or Maple's syntax.
        x: The variable. It may be left out if `f` has only one symbol.
        timeout: Seconds, for the whole call but the first loading of the model.
        prefer: "time" returns the first verified answer; "size" spends a little longer looking for a smaller one.
        engines: Which of "fricas", "maxima" and "giac" to use. "auto" is those on the PATH, and `()` is none.
        model: A checkpoint or an export of your own, to order the methods in place of the shipped model.

    >>> integrate("x*exp(x**2)")
    exp(x**2)/2
    """
    if prefer not in ("size", "time"):
        raise InputError(f"prefer must be 'size' or 'time', not {prefer!r}")
    integrand, variable = read_problem(f, x)
    chosen = portfolio.best(attempts(integrand, variable, timeout, prefer, engines, model))
    return sympy.Integral(integrand, variable) if chosen is None else chosen.answer


def attempts(
    f: Expr | str | float,
    x: Symbol | str | None = None,
    timeout: float = 10.0,
    prefer: Literal["size", "time", "all"] = "all",
    engines: Engines = "auto",
    model: ModelPath = None,
) -> list[Attempt]:
    """Each method's status, answer, size and time. With `prefer` as for `integrate`, just the attempts it makes."""
    if prefer not in ("size", "time", "all"):
        raise InputError(f"prefer must be 'size', 'time' or 'all', not {prefer!r}")
    seconds, methods = read_timeout(timeout), portfolio.fixed_order(select_engines(engines))
    integrand, variable = read_problem(f, x)
    POOL.start()  # So that the workers warm up while the model loads.
    ranker = load_model(model)
    deadline = time.monotonic() + seconds
    integrand, constants = with_plain_constants(integrand, variable)
    forecasts = ranker.forecast(integrand, variable)
    made = portfolio.solve(integrand, variable, methods, deadline - time.monotonic(), prefer, forecasts)
    return [each if each.answer is None else replace(each, answer=each.answer.xreplace(constants)) for each in made]
