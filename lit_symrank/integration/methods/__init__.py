"""The built-in methods, in their fixed order."""

from collections.abc import Callable
from dataclasses import replace

import sympy
from sympy import Expr, Symbol

from lit_symrank.integration.methods import (
    elliptic,
    exponentials,
    hermite,
    hypergeometric,
    inverses,
    norman,
    parts,
    piecewise,
    polylogarithms,
    radicals,
    rational,
    rewriting,
    special,
    square_roots,
    stock,
    substitutions,
    trigonometric,
)
from lit_symrank.integration.methods.search import Reducer, Step, Unsolved, antiderivative, new_variable
from lit_symrank.integration.methods.shapes import (
    CIRCULAR,
    INVERSE,
    all_kernels,
    degree,
    holds,
    is_exponential,
    is_power,
    is_radical,
    is_rational,
    kernels,
)
from lit_symrank.integration.registry import Method

__all__ = ["BUILT_IN", "REDUCERS", "Reducer", "Unsolved", "antiderivative", "new_variable"]

Shape = Callable[[Expr, Symbol], bool]


def _with(*kinds: type) -> Shape:
    return lambda f, x: holds(f, x, kinds)


def _has_radical(f: Expr, x: Symbol) -> bool:
    return any(map(is_radical, all_kernels(f, x)))


def _has_exponential(f: Expr, x: Symbol) -> bool:
    return any(is_exponential(kernel, x) for kernel in all_kernels(f, x))


def _has_quadratic_root(f: Expr, x: Symbol) -> bool:
    return bool(square_roots.quadratic_bases(f, x))


def _is_radical_product(f: Expr, x: Symbol) -> bool:
    return hermite.is_product(f, x) and _has_radical(f, x) and not _has_exponential(f, x)


def _is_irrational(f: Expr, x: Symbol) -> bool:
    return bool(kernels(f, x))


def _is_transcendental(f: Expr, x: Symbol) -> bool:
    return not all(is_power(kernel, x) for kernel in all_kernels(f, x))


def _is_irrational_product(f: Expr, x: Symbol) -> bool:
    return _is_irrational(f, x) and not f.is_Add


_angular = _with(*CIRCULAR)
_STEPS: tuple[tuple[str, Step, Shape], ...] = (
    ("power", rational.power, lambda f, x: all(is_power(k, x) for k in kernels(f, x))),
    ("termwise", rational.termwise, lambda f, x: bool(f.is_Add)),
    ("primitive", special.primitive, lambda f, x: isinstance(f, special.WITH_PRIMITIVE)),
    ("piecewise", piecewise.piecewise, _with(*piecewise.STEPPED)),
    ("derivative_divides", substitutions.derivative_divides, lambda f, x: not f.is_Atom),
    ("shift", substitutions.shift, lambda f, x: bool(f.is_Mul and degree(f, x))),
    ("polynomial", rational.polynomial, lambda f, x: degree(f, x) is not None),
    ("power_substitution", substitutions.power_substitution, lambda f, x: f.has(sympy.Pow)),
    ("rational", rational.rational, is_rational),
    ("square_root", square_roots.square_root, _is_radical_product),
    (
        "exponential_forms",
        exponentials.exponential_forms,
        lambda f, x: _is_irrational(f, x) and hermite.is_product(f, x),
    ),
    ("wave", exponentials.wave, _with(sympy.sin, sympy.cos, sympy.sinh, sympy.cosh)),
    ("sine_cosine", trigonometric.sine_cosine, _angular),
    ("angle_elliptic", trigonometric.angle_elliptic, lambda f, x: _angular(f, x) and _has_radical(f, x)),
    ("product_to_sum", exponentials.product_to_sum, _with(sympy.sin, sympy.cos, sympy.sinh, sympy.cosh)),
    ("angle_identities", rewriting.angle_identities, _angular),
    ("tangent", trigonometric.tangent, _angular),
    ("angle_reduction", trigonometric.angle_reduction, _angular),
    (
        "exponential_substitution",
        substitutions.exponential_substitution,
        lambda f, x: _has_exponential(f, x) or _angular(f, x),
    ),
    ("weierstrass", trigonometric.weierstrass, _angular),
    ("chebyshev", radicals.chebyshev, _is_radical_product),
    ("identities", rewriting.identities, _with(sympy.exp, sympy.sinc)),
    ("polylogarithms", polylogarithms.polylogarithms, _is_transcendental),
    ("parts", parts.parts, _is_irrational_product),
    ("elliptic", elliptic.elliptic, _is_radical_product),
    ("hermite", hermite.hermite, lambda f, x: _is_irrational(f, x) and hermite.is_product(f, x)),
    ("conjugates", radicals.conjugates, radicals.has_root_in_sum),
    ("linear_radical", radicals.linear_radical, _has_radical),
    ("inverse_substitution", inverses.inverse_substitution, _with(sympy.log, sympy.LambertW, *INVERSE)),
    ("euler", square_roots.euler, _has_quadratic_root),
    ("expansion", rewriting.expansion, _is_irrational_product),
    ("hypergeometric", hypergeometric.hypergeometric, _is_irrational_product),
    ("linear_substitution", substitutions.linear_substitution, _is_irrational),
    ("hidden_constants", piecewise.hidden_constants, _is_irrational),
    ("apart", rewriting.apart, _is_irrational_product),
    ("risch_norman", norman.risch_norman, _is_irrational),
    ("series", special.series, _with(*special.WITH_SERIES)),
    ("logarithmic_substitution", substitutions.logarithmic_substitution, _has_exponential),
    ("to_exponentials", rewriting.to_exponentials, _angular),
    ("exponential_power", substitutions.exponential_power, lambda f, x: _has_exponential(f, x) and _angular(f, x)),
    ("normal_form", rewriting.normal_form, _is_irrational),
    ("appell", hypergeometric.appell, _is_irrational_product),
)
_OWN = tuple(Method(name, Reducer(step), applies) for name, step, applies in _STEPS)
# Hermite reduction has already done all that these could for a product of powers, so the recursion spares them that.
_NOT_FOR_PRODUCTS = {"parts", "euler", "apart", "risch_norman", "normal_form"}


def _sparing(method: Method) -> Method:
    return replace(method, applies=lambda f, x: method.applies(f, x) and not hermite.is_product(f, x))


REDUCERS = tuple(_sparing(method) if method.name in _NOT_FOR_PRODUCTS else method for method in _OWN)
BUILT_IN: tuple[Method, ...] = (
    *_OWN,
    Method("trigonometric_substitution", Reducer(inverses.trigonometric_substitution), _has_quadratic_root),
    *stock.METHODS,
)
