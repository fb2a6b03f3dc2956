"""Integration by parts."""

from sympy import Add, Expr, LambertW, Mul, S, Symbol, atan2, log, polylog
from sympy.functions.special import error_functions, gamma_functions
from sympy.functions.special.bessel import BesselBase

from lit_symrank.integration.methods.search import Unsolved, antiderivative, split_constant
from lit_symrank.integration.methods.shapes import (
    INVERSE,
    degree,
    derivative,
    holds,
    is_exponential,
    is_power,
    kernels,
    split_product,
)
from lit_symrank.integration.methods.square_roots import normalised

_INTEGRALS = (
    error_functions.erf,
    error_functions.erfc,
    error_functions.erfi,
    error_functions.Ei,
    error_functions.expint,
    error_functions.li,
    error_functions.TrigonometricIntegral,
    error_functions.FresnelIntegral,
    gamma_functions.uppergamma,
    gamma_functions.lowergamma,
    polylog,
)
# Functions whose derivatives are simpler, the most worth differentiating first.
SIMPLIFYING = (*_INTEGRALS, log, *INVERSE, atan2)


def _rank(factor: Expr, x: Symbol) -> int | None:
    """How much `factor` gains from differentiation, if it is a power of a + b*(a simplifying function)."""
    base, n = factor.as_base_exp()
    inner = kernels(base, x)
    if not (n.is_Integer and n > 0 and len(inner) == 1) or base.xreplace({inner[0]: S.One}).has(x):
        return None
    return next((i for i, kind in enumerate(SIMPLIFYING) if isinstance(inner[0], kind)), None)


def parts(f: Expr, x: Symbol) -> Expr:
    factors = Mul.make_args(f)
    ranked = sorted((rank, i) for i, factor in enumerate(factors) if (rank := _rank(factor, x)) is not None)
    for _, i in ranked:
        try:
            return _differentiating(factors[i], f, x)
        except Unsolved:
            continue
    polynomial, rest = split_product(f, [factor for factor in factors if degree(factor, x)])
    if polynomial == 1 or not any(_survives(kernel, x) for kernel in kernels(rest, x)) or holds(rest, x, SIMPLIFYING):
        raise Unsolved
    # Logarithms in the integral of `rest` would only lead back here, so their derivatives are left as they are.
    terms = Add.make_args(antiderivative(rest, x))
    hard = [term for term in terms if any(isinstance(k, SIMPLIFYING) and not rest.has(k) for k in kernels(term, x))]
    easy = [term for term in terms if term not in hard]
    if not easy:
        raise Unsolved
    slope = derivative(polynomial, x)
    left = [antiderivative(polynomial * normalised(derivative(term, x), x), x) for term in hard]
    return Add(*(polynomial * term - antiderivative(slope * term, x) for term in easy), *left)


def _survives(kernel: Expr, x: Symbol) -> bool:
    """Whether repeated integration leaves this kernel no worse."""
    if is_power(kernel, x):
        return not kernel.exp.is_Rational or any(_survives(inner, x) for inner in kernels(kernel.base, x))
    return is_exponential(kernel, x) or not isinstance(kernel, (LambertW, BesselBase))


def _differentiating(u: Expr, f: Expr, x: Symbol) -> Expr:
    v = antiderivative(split_product(f, [u])[1], x)
    base, n = u.as_base_exp()
    if n > 1 and any(isinstance(k, SIMPLIFYING) and not base.has(k) for k in kernels(v, x)):
        raise Unsolved
    # Against a logarithm, erf and its kin only get worse.
    if v.has(log) and isinstance(base, _INTEGRALS) and base.func is not polylog:
        raise Unsolved
    slope = n * base ** (n - 1) * normalised(derivative(base, x), x)
    terms, again = [], S.One
    for term in Add.make_args(v):
        constant, rest = split_constant(slope * term, x)
        if rest == f:
            again += constant
        else:
            terms.append(slope * term)
    if again == 0:
        raise Unsolved
    try:
        left = Add(*(antiderivative(term, x) for term in terms))
    except Unsolved:
        if len(terms) < 2:
            raise
        left = antiderivative(normalised(Add(*terms), x), x)
    return u * v - left if again == 1 else (u * v - left) / again
