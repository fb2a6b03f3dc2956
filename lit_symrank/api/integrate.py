"""`integrate`: a short, verified antiderivative within a time limit."""

from collections.abc import Iterable
from typing import Literal

import sympy
from sympy import Expr, Symbol

from lit_symrank.errors import InputError
from lit_symrank.integration import portfolio
from lit_symrank.integration.engines import select_engines
from lit_symrank.integration.jobs import Attempt
from lit_symrank.integration.problem import read_problem, read_timeout

Engines = str | Iterable[str] | None


def integrate(
    f: Expr | str | float,
    x: Symbol | str | None = None,
    timeout: float = 10.0,
    prefer: Literal["size", "time"] = "size",
    engines: Engines = "auto",
) -> Expr:
    """An antiderivative of `f` that has passed the verifier, or `Integral(f, x)` if none is found in time.

    Args:
        f: A SymPy expression, or text in SymPy's or Maple's syntax.
        x: The variable. It may be left out if `f` has only one symbol.
        timeout: Seconds, for the whole call.
        prefer: "time" returns the first verified answer; "size" spends a little longer looking for a smaller one.
        engines: Which of "fricas", "maxima" and "giac" to use. "auto" is those on the PATH, and `()` is none.

    >>> integrate("x*exp(x**2)")
    exp(x**2)/2
    """
    if prefer not in ("size", "time"):
        raise InputError(f"prefer must be 'size' or 'time', not {prefer!r}")
    integrand, variable = read_problem(f, x)
    chosen = portfolio.best(attempts(integrand, variable, timeout, prefer, engines))
    return sympy.Integral(integrand, variable) if chosen is None else chosen.answer


def attempts(
    f: Expr | str | float,
    x: Symbol | str | None = None,
    timeout: float = 10.0,
    prefer: Literal["size", "time", "all"] = "all",
    engines: Engines = "auto",
) -> list[Attempt]:
    """Each method's status, answer, size and time. With `prefer` as for `integrate`, just the attempts it makes."""
    if prefer not in ("size", "time", "all"):
        raise InputError(f"prefer must be 'size', 'time' or 'all', not {prefer!r}")
    order = portfolio.fixed_order(select_engines(engines))
    return portfolio.solve(*read_problem(f, x), order, read_timeout(timeout), prefer)
