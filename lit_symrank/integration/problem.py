"""Turns what a user passes for an integrand and its variable into SymPy objects, or says what is wrong."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import sympy
from sympy import Expr, Symbol
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from lit_symrank.errors import ExpressionError, InputError
from lit_symrank.expr import limits
from lit_symrank.expr.symbolic import parse_sympy

_OPAQUE = (
    *(sympy.Indexed, MatrixElement, AppliedUndef, sympy.AlgebraicNumber),
    *(sympy.Sum, sympy.Product, sympy.Integral, sympy.Limit, sympy.Derivative, sympy.Subs),
)
_KEPT_FACTS = ("real", "positive", "negative", "nonnegative", "integer")


def read_problem(f: Any, x: Any = None) -> tuple[Expr, Symbol]:
    """Text takes its meaning from the other argument: `"x"` is whichever symbol has that name, assumptions and all."""
    if isinstance(x, tuple | list | sympy.Tuple):
        if len(x) != 1:
            raise InputError(f"only indefinite integrals are handled: give the variable alone, not the limits {x}")
        (x,) = x
    integrand = _integrand(f, {x.name: x} if isinstance(x, Symbol) else {})
    named = {str(symbol): symbol for symbol in integrand.free_symbols}
    if x is None:
        if len(named) > 1:
            raise InputError(f"say which symbol is the variable: the integrand has {', '.join(sorted(named))}")
        x = next(iter(named), "x")
    if isinstance(x, str):
        x = named.get(x.strip()) or parse_sympy(x)
        if isinstance(x, sympy.Tuple):
            return read_problem(integrand, x)
    if not isinstance(x, Symbol):
        raise InputError(f"the variable must be a symbol, not {x!r}")
    if x not in integrand.free_symbols and x.name in named:
        raise InputError(f"the integrand has another symbol named {x.name}, with other assumptions than the variable")
    return integrand, x


def _integrand(f: Any, symbols: dict[str, Symbol]) -> Expr:
    if isinstance(f, sympy.MatrixBase):
        raise InputError("matrices are not handled; use matrix.applyfunc(lambda entry: integrate(entry, x))")
    if isinstance(f, str):
        f = parse_sympy(f, symbols=symbols)
    try:
        integrand = f.as_expr() if isinstance(f, sympy.Poly) else sympy.sympify(f, strict=True)  # strict reads no text
    except sympy.SympifyError:
        integrand = None
    if not isinstance(integrand, Expr) or integrand.is_Matrix:
        raise InputError(f"the integrand must be an expression, not a {type(f).__name__}")
    _check_size(integrand)
    return integrand


def _check_size(integrand: Expr) -> None:
    """Level by level, since a recursive walk would itself fail on what is too deep."""
    level, depth, count = [integrand], 0, 0
    while level:
        depth, count = depth + 1, count + len(level)
        limits.check_nesting(depth)
        if count > limits.MAX_NODES:
            raise ExpressionError(f"the expression has more than {limits.MAX_NODES:,} nodes")
        level = [arg for node in level for arg in node.args]


def assumed_symbols(assumptions: Mapping[str, Mapping[str, bool]]) -> dict[str, Symbol]:
    """Symbols by name, from facts such as `{"a": {"positive": True}}`."""
    symbols = {}
    for name, facts in assumptions.items():
        for fact, truth in facts.items():
            if not hasattr(Symbol, f"is_{fact}") or not fact.islower() or not isinstance(truth, bool):
                raise InputError(f"{fact!r} is not an assumption on {name}; try real, positive, negative or integer")
        try:
            symbols[name] = Symbol(name, **facts)
        except ValueError as error:
            raise InputError(f"the assumptions on {name} contradict each other") from error
    return symbols


def read_timeout(timeout: Any) -> float:
    if isinstance(timeout, sympy.Symbol | tuple):
        raise InputError(f"integrate takes one variable, and then a timeout; got {timeout} as the timeout")
    if not isinstance(timeout, Real | sympy.Number) or math.isnan(timeout) or timeout <= 0:
        raise InputError(f"timeout must be a positive number of seconds, not {timeout!r}")
    return min(float(timeout), 1e6)  # The system's timers take no infinity.


def with_plain_constants(f: Expr, x: Symbol) -> tuple[Expr, dict[Symbol, Expr]]:
    """`f` with a symbol for each constant that has no numerical value, such as `A[i]`; and what they stand for."""
    hidden, pending = {}, [f]
    while pending:
        part = pending.pop()
        if isinstance(part, _OPAQUE) or type(part).__module__.startswith("sympy.physics.units"):
            if x not in part.free_symbols and part.is_commutative:
                facts = {fact: True for fact in _KEPT_FACTS if getattr(part, f"is_{fact}")}
                hidden[part] = Symbol(f"{part} " if part.is_Atom else str(part), **facts)
        else:
            pending += part.args
    return f.xreplace(hidden), {symbol: part for part, symbol in hidden.items()}
