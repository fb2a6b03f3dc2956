"""`steps`: a derivation that a student can read, with a verified answer."""

import os
from dataclasses import replace
from pathlib import Path

from sympy import Expr, Symbol

from lit_symrank.errors import InputError
from lit_symrank.integration import workers
from lit_symrank.integration.problem import read_problem, read_timeout, with_plain_constants
from lit_symrank.integration.rules.derivation import Derivation
from lit_symrank.integration.rules.derive import SHIPPED_GUIDE, derive
from lit_symrank.integration.rules.guide import Guide
from lit_symrank.integration.rules.search import MAX_NODES
from lit_symrank.integration.rules.stock import stock_rules


def steps(
    f: Expr | str | float,
    x: Symbol | str | None = None,
    timeout: float = 10.0,
    max_nodes: int = MAX_NODES,
    model: str | os.PathLike[str] | None = None,
) -> Derivation:
    """Integrate `f` rule by rule. The result's `antiderivative` is None if no derivation is found within the limits.

    Args:
        f: A SymPy expression, or text in SymPy's or Maple's syntax.
        x: The variable. It may be left out if `f` has only one symbol.
        timeout: Seconds, for the whole call.
        max_nodes: How many times a rule may be tried.
        model: A rule ranker of your own, exported as ONNX.

    >>> print(steps("x*exp(x**2)"))
    Substitute u = x**2: ∫ x*exp(x**2) dx = ∫ exp(u)/2 du
      A standard integral: ∫ exp(u)/2 du = exp(u)/2
    Put back u = x**2: ∫ x*exp(x**2) dx = exp(x**2)/2
    """
    integrand, variable = read_problem(f, x)
    seconds = read_timeout(timeout)
    if not isinstance(max_nodes, int) or max_nodes < 1:
        raise InputError(f"max_nodes must be a whole number above 0, not {max_nodes!r}")
    guide = SHIPPED_GUIDE if model is None else Guide.checked(Path(model).resolve())
    workers.POOL.start()
    stock_rules()  # A SymPy that cannot be driven is reported here, and not as a failed search.
    plain, constants = with_plain_constants(integrand, variable)
    try:
        # The search ends itself a little early, which keeps the worker warm.
        found = workers.call_within(seconds, derive, plain, variable, guide, max_nodes, 0.95 * seconds)
    except (TimeoutError, workers.WorkerError) as error:
        return Derivation(integrand, variable, failure=str(error))
    if found.antiderivative is None or not constants:
        return replace(found, integrand=integrand)
    return replace(found, integrand=integrand, antiderivative=found.antiderivative.xreplace(constants))
