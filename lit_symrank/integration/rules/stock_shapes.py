"""Which integrands each of SymPy's rules can match. Its own tests take milliseconds, and these take microseconds."""

import sympy
from sympy import Expr, Symbol, exp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.trigonometric import TrigonometricFunction
from sympy.functions.special.polynomials import OrthogonalPolynomial

from lit_symrank.integration.methods import applicability as on
from lit_symrank.integration.methods.applicability import Shape, factor_powers
from lit_symrank.integration.methods.shapes import all_kernels, degree, is_radical, is_rational, kernels

_WAVES = (exp, sympy.sin, sympy.cos, sympy.sinh, sympy.cosh)


def _power(f: Expr, x: Symbol) -> bool:
    return bool(f == x or (f.is_Pow and x in f.args and not all(arg.has(x) for arg in f.args)))


def _of_variable(*kinds: type) -> Shape:
    return lambda f, x: x in f.args and isinstance(f, kinds)


def _tabulated_angle(f: Expr, x: Symbol) -> bool:
    squared = f.is_Pow and f.exp == 2 and isinstance(f.base, sympy.sec | sympy.csc)
    return _of_variable(TrigonometricFunction)(f.base if squared else f, x)


def _powers_of(*kinds: type) -> Shape:
    def shape(f: Expr, x: Symbol) -> bool:
        powers = factor_powers(f, x)
        whole = all(base.func in kinds and degree(base.args[0], x) == 1 and n.is_Integer for base, n in powers)
        return whole and len(powers) <= 2 and not f.is_Function

    return shape


def _special(f: Expr, x: Symbol) -> bool:
    powers = dict(factor_powers(f, x))
    order = powers.pop(x, 0)
    if len(powers) != 1:
        return False
    ((base, n),) = powers.items()
    inner = degree(base.args[-1], x) if base.is_Function else None
    if order != 0:
        plain = isinstance(base, (*_WAVES, sympy.polylog)) and order == -1
        return bool(n == 1 and inner == 1 and (plain or (base.func is exp and not order.is_Integer)))
    if n == 1:
        return isinstance(base, exp | sympy.sin | sympy.cos) and inner == 2
    return bool(
        (n == -1 and base.func is sympy.log and inner == 1) or (abs(2 * n) == 1 and base.has(sympy.sin(x) ** 2))
    )


def _over_square(f: Expr, x: Symbol) -> bool:
    """With a term in x as well, SymPy's match can take a tenth of a second. Completing the square comes first."""
    return bool(f.is_Pow and f.exp == -1 and f.base.is_Add and f.base.as_independent(x)[1].as_independent(x)[1] == x**2)


def _root_of_quadratic(f: Expr, x: Symbol) -> bool:
    return bool(is_radical(f) and abs(2 * f.exp) == 1 and degree(f.base, x) == 2)


def _times_root_of_quadratic(f: Expr, x: Symbol) -> bool:
    found = kernels(f, x)
    if len(found) != 1 or not on.quadratic_root(f, x) or _root_of_quadratic(f, x):
        return False
    return bool(is_radical(found[0]) and found[0].exp > -1 and degree(f / found[0], x) is not None)


def _several_angles(f: Expr, x: Symbol) -> bool:
    angles = {kernel.args[0] for kernel in all_kernels(f, x) if isinstance(kernel, TrigonometricFunction)}
    return len(angles) > 1 and all(degree(angle, x) == 1 for angle in angles)


def _term(f: Expr, x: Symbol) -> bool:
    return bool(f.is_Mul or f.is_Pow)


CERTAIN: dict[str, Shape] = {
    "power": _power,
    "exp": _of_variable(exp),
    "trig": _tabulated_angle,
    "hyperbolic": _of_variable(HyperbolicFunction),
    "trig_product": lambda f, x: f in (sympy.sec(x) * sympy.tan(x), sympy.csc(x) * sympy.cot(x)) if f.is_Mul else False,
    "special_function": _special,
    "quadratic_denom": _over_square,
    "inverse_trig": _root_of_quadratic,
    "orthogonal_poly": _of_variable(OrthogonalPolynomial),
    "derivative": lambda f, x: isinstance(f, sympy.Derivative),
    "dirac_delta": lambda f, x: isinstance(f, sympy.DiracDelta),
}
"""Entries of a table of integrals: where one fits there is nothing to choose."""

CHOSEN: dict[str, Shape] = {
    "sqrt_quadratic": _times_root_of_quadratic,
    "trig_sincos": _powers_of(sympy.sin, sympy.cos),
    "trig_tansec": _powers_of(sympy.tan, sympy.sec),
    "trig_cotcsc": _powers_of(sympy.cot, sympy.csc),
    "trig_expand": lambda f, x: not f.is_Add and _several_angles(f, x),
    "heaviside": on.with_function(sympy.Heaviside),
}
"""Those that the model orders, along with our own."""

LAST_RESORT: dict[str, Shape] = {
    "sqrt_linear": on.both(_term, on.radical),
    "nested_pow": on.both(_term, on.negated(on.transcendental)),
    "trig_sindouble": on.with_function(sympy.sin),
    "rewrites": on.with_function(sympy.cos),
    "distribute_expand": _term,
    "partial_fractions": on.both(_term, is_rational),
    "cancel": _term,
    "substitution": on.irrational,
    "parts": lambda f, x: on.irrational(f, x) and not f.is_Add,
    "trig_substitution": lambda f, x: any(degree(part, x) == 2 for part in f.atoms(sympy.Add)),
}
"""Slow, and seldom needed beside our own. They are tried when all else has failed, so that nothing is lost."""
