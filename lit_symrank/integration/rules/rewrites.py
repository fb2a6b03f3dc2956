"""Rules that write the integrand another way."""

from collections.abc import Callable, Iterator
from functools import partial

import sympy
from sympy import Add, Expr, Mul, S, Symbol, expand_multinomial
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from lit_symrank.integration.methods import applicability as on
from lit_symrank.integration.methods.angles import circle_of
from lit_symrank.integration.methods.exponentials import summed_waves
from lit_symrank.integration.methods.field import Field
from lit_symrank.integration.methods.radicals import cleared_of_roots
from lit_symrank.integration.methods.rewriting import in_partial_fractions
from lit_symrank.integration.methods.roots import over_split
from lit_symrank.integration.methods.search import Unsolved
from lit_symrank.integration.methods.shapes import (
    all_kernels,
    degree,
    derivative,
    holds,
    is_exponential,
    is_rational,
    kernels,
    linear,
    split_product,
    substitute,
)
from lit_symrank.integration.methods.square_roots import normalised
from lit_symrank.integration.methods.substitutions import as_exponentials, from_pair
from lit_symrank.integration.rules.step import Move, Solver, Step

MAX_TERMS = 200
QUOTIENTS = (sympy.tan, sympy.cot, sympy.sec, sympy.csc, sympy.tanh, sympy.coth, sympy.sech, sympy.csch)


def _sums(f: Expr, x: Symbol) -> list[Expr]:
    return [base**n for base, n in on.factor_powers(f, x) if base.is_Add and n.is_Integer and 0 < n < MAX_TERMS]


def _expanded(f: Expr, x: Symbol) -> Expr:
    """Multiply out the sums above the line."""
    sums, rest = split_product(f, _sums(f, x))
    total = rest
    for factor in Mul.make_args(sums):
        terms = Add.make_args(expand_multinomial(factor, deep=False) if factor.is_Pow else factor)
        if len(terms) * len(Add.make_args(total)) > MAX_TERMS:
            raise Unsolved
        total = Add(*(a * b for a in ([rest] if total is rest else Add.make_args(total)) for b in terms))
    return total


def _divides(f: Expr, x: Symbol) -> bool:
    return any(base.is_Add and n.is_Integer and n < 0 and is_rational(base, x) for base, n in on.factor_powers(f, x))


def _may_cancel(f: Expr, x: Symbol) -> bool:
    return f.has(Add) and degree(f, x) is None and not (f.is_Function and is_rational(f.args[0], x))


def _high_denominator(f: Expr, x: Symbol) -> bool:
    return is_rational(f, x) and any(n == -1 and (degree(base, x) or 0) > 2 for base, n in on.factor_powers(f, x))


def _split_over_roots(f: Expr, x: Symbol) -> Expr:
    field = Field(x, f)
    value = field(f)
    if [order for _, order in value.poles()] != [1]:
        raise Unsolved
    return over_split(field, value.numerator, value.denominator)


def _mixes_hyperbolic(f: Expr, x: Symbol) -> bool:
    return holds(f, x, HyperbolicFunction) and any(is_exponential(kernel, x) for kernel in kernels(f, x))


def in_sines(f: Expr, x: Symbol) -> Expr:
    calls = [(call, circle_of(call), call.args[0]) for call in all_kernels(f, x) if isinstance(call, QUOTIENTS)]
    return substitute(f, {call: from_pair(call, circle.sin(z), circle.cos(z)) for call, circle, z in calls})


def _line_and_quadratic(f: Expr, x: Symbol) -> tuple[Expr, Expr] | None:
    """For a linear function times a power of a quadratic that is no polynomial."""
    powers = sorted(on.factor_powers(f, x), key=lambda power: degree(power[0], x) or 0)
    if [degree(base, x) for base, _ in powers] != [1, 2] or powers[0][1] != 1 or degree(f, x) is not None:
        return None
    return powers[0][0], powers[1][0]


def _split_numerator(f: Expr, x: Symbol) -> Expr:
    """Into a multiple of the quadratic's derivative, and a constant."""
    line, quadratic = _line_and_quadratic(f, x) or (x, x)
    slope = derivative(quadratic, x)
    above, below = linear(line, x), linear(slope, x)
    if above is None or below is None or (left := above[0] - above[1] * below[0] / below[1]) == 0:
        raise Unsolved
    return Mul(above[1] / below[1], slope, f / line) + left * (f / line)


_REWRITES: dict[str, tuple[on.Shape, Callable[[Expr, Symbol], Expr]]] = {
    "expand": (lambda f, x: not f.is_Add and bool(_sums(f, x)), _expanded),
    "partial_fractions": (_divides, in_partial_fractions),
    "split_numerator": (lambda f, x: _line_and_quadratic(f, x) is not None, _split_numerator),
    "sines": (lambda f, x: not f.is_Add and holds(f, x, QUOTIENTS), in_sines),
    "cancel": (_may_cancel, normalised),
    "product_to_sum": (on.several_waves, lambda f, x: Add(*summed_waves(f, x))),
    "conjugate": (on.root_in_sum, lambda f, x: Add(*cleared_of_roots(f, x))),
    "factor": (_high_denominator, _split_over_roots),
    "exponentials": (_mixes_hyperbolic, partial(as_exponentials, kinds=HyperbolicFunction)),
}
REWRITES = tuple(_REWRITES)


def _rewrite(name: str, solver: Solver, f: Expr, x: Symbol) -> Step:
    g = _REWRITES[name][1](f, x)
    if g == f:
        raise Unsolved
    step = solver.solve(g, x, S.One)
    return Step(name, f, x, step.answer, (step,))


def rewrite_moves(f: Expr, x: Symbol) -> Iterator[Move]:
    return (Move(name, partial(_rewrite, name)) for name, (shape, _) in _REWRITES.items() if shape(f, x))
