"""Rewriting an integrand as a sum of simpler ones, or with other functions."""

import sympy
from sympy import Add, Expr, I, Mul, S, Symbol, exp, log, sqrt

from lit_symrank.integration.methods.angles import COSINE, SINE, one_angle
from lit_symrank.integration.methods.field import Field
from lit_symrank.integration.methods.hermite import Product
from lit_symrank.integration.methods.roots import partial_fractions
from lit_symrank.integration.methods.search import Unsolved, antiderivative
from lit_symrank.integration.methods.shapes import (
    CIRCULAR,
    INVERSE,
    all_kernels,
    is_power,
    is_rational,
    kernels,
    smallest,
    split_product,
    substitute,
)
from lit_symrank.integration.methods.square_roots import normalised
from lit_symrank.integration.methods.substitutions import as_exponentials

MAX_EXPANSION = 12


def expansion(f: Expr, x: Symbol) -> Expr:
    """Multiply out the sums that hold functions or radicals."""
    powers = [(factor, *factor.as_base_exp()) for factor in Mul.make_args(f)]
    for factor, base, n in powers:
        if base.is_Add and n.is_Integer and 0 < n <= MAX_EXPANSION and kernels(base, x) and f != base:
            rest, terms = split_product(f, [factor])[1], base
            for _ in range(n - 1):
                terms = Add(*(a * b for a in Add.make_args(terms) for b in base.args))
            return antiderivative(Add(*(term * rest for term in Add.make_args(terms))), x)
    raise Unsolved


def apart(f: Expr, x: Symbol) -> Expr:
    return antiderivative(in_partial_fractions(f, x), x)


def in_partial_fractions(f: Expr, x: Symbol) -> Expr:
    """Split the rational factor of a product into partial fractions and powers of x."""
    fraction, rest = split_product(f, [factor for factor in Mul.make_args(f) if is_rational(factor, x)])
    if fraction == 1:
        raise Unsolved
    product = Product(fraction, x)
    terms = partial_fractions(product)
    if len(terms) == 1 and rest != 1:
        top, below = terms[0].numerator, terms[0].denominator
        terms = [top[n] * product.field.x**n / below for n in top.powers()]
    if len(terms) < 2:
        raise Unsolved
    return Add(*(product.field.expr(term) * rest for term in terms))


def _exponential_of(inverse: Expr, n: Expr) -> Expr:
    """exp(n*inverse), algebraically."""
    z = inverse.args[0]
    if inverse.func in (sympy.atanh, sympy.acoth, sympy.atan, sympy.acot):
        z = 1 / z if inverse.func in (sympy.acoth, sympy.acot) else z
        z, n = (I * z, -I * n) if inverse.func in (sympy.atan, sympy.acot) else (z, n)
        if n.is_odd:
            return (1 + z * sympy.sign(n)) ** abs(n) * (1 - z**2) ** (-abs(n) / 2)
        return (1 + z) ** (n / 2) * (1 - z) ** (-n / 2)
    z = 1 / z if inverse.func in (sympy.acsch, sympy.asech) else z
    if inverse.func in (sympy.asinh, sympy.acsch):
        return (z + sqrt(1 + z**2)) ** n
    if inverse.func in (sympy.acosh, sympy.asech):
        return (z + sqrt(z - 1) * sqrt(z + 1)) ** n
    raise Unsolved


def identities(f: Expr, x: Symbol) -> Expr:
    """Write exp of an inverse function with radicals, f(x)**g(x) with exp, and the rarer functions with commoner."""
    values = {}
    for kernel in all_kernels(f, x):
        if kernel.func is exp:
            n, inner = kernel.exp.as_independent(x, as_Add=False)
            if isinstance(inner, INVERSE) and (inner.func not in (sympy.atan, sympy.acot) or n.has(I)):
                values[kernel] = _exponential_of(inner, n)
            elif inner.func is log:
                values[kernel] = inner.args[0] ** n
        elif kernel.func is sympy.sinc:
            values[kernel] = sympy.sin(kernel.args[0]) / kernel.args[0]
    if not values:
        raise Unsolved
    return antiderivative(substitute(f, values), x)


def to_exponentials(f: Expr, x: Symbol) -> Expr:
    """Write sines and cosines as exponentials, when they are factors of the integrand."""
    bases = (factor.as_base_exp() for factor in Mul.make_args(f))
    if not any(isinstance(base, CIRCULAR) and n.is_Integer and n > 0 for base, n in bases) or any(
        is_power(k, x) and k.has(*CIRCULAR) for k in kernels(f, x)
    ):
        raise Unsolved
    g = as_exponentials(f, x, CIRCULAR)
    if any(factor.as_base_exp()[1].is_negative and factor.has(exp) for factor in Mul.make_args(g)):
        raise Unsolved
    return antiderivative(g, x)


def angle_identities(f: Expr, x: Symbol) -> Expr:
    """Write the functions of an angle with its sine and cosine, and cancel, where x also stands outside them."""
    angle = one_angle(f, x)
    waves, rest = split_product(angle.integrand, [e for e in Mul.make_args(angle.integrand) if not e.has(x)])
    if rest == 1 or rest.has(SINE, COSINE):
        raise Unsolved
    forms = []
    for main, other in ((SINE, COSINE), (COSINE, SINE)):
        field = Field(main, waves, other)
        field.adjoin(other, angle.circle.square(other))
        forms += [field.expr(field(waves)), field.constant(field(waves))]
    polynomials = [form for form in forms if form.is_polynomial(SINE, COSINE)]
    if not polynomials or f == (g := angle.restore(smallest(*polynomials)) * rest):
        raise Unsolved
    return antiderivative(g, x)


def normal_form(f: Expr, x: Symbol) -> Expr:
    """Put the integrand and every argument in it over one denominator, and cancel."""
    g = normalised(f, x)
    if g == f:
        raise Unsolved
    return antiderivative(g, x) if g != S.Zero else g
