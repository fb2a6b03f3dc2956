"""Integrals that need polylogarithms: logarithms over polynomials, and polynomials over exponentials."""

from math import gcd

from sympy import Add, Expr, I, Mul, S, Symbol, atan, atanh, log, polylog

from lit_symrank.integration.methods.field import Field, factored
from lit_symrank.integration.methods.hermite import Product
from lit_symrank.integration.methods.inverses import logarithmic_derivative
from lit_symrank.integration.methods.roots import residues
from lit_symrank.integration.methods.search import Unsolved, antiderivative, first, new_variable, scaled
from lit_symrank.integration.methods.shapes import (
    CIRCULAR,
    degree,
    derivative,
    is_rational,
    kernels,
    polylogarithm,
    split_product,
    substitute,
)
from lit_symrank.integration.methods.substitutions import as_exponentials, in_one_exponential

MAX_ORDER = 12


def polylogarithms(f: Expr, x: Symbol) -> Expr:
    return first(lambda: _ladder(f, x), lambda: _over_exponential(f, x), lambda: _logarithm_over_polynomial(f, x))


def _climb(weight: Expr, order: Expr, w: Expr, rate: Expr, x: Symbol) -> Expr:
    """The integral of weight*rate*Li(order, w), where rate is w'/w, by parts until `weight` is used up."""
    weights = [weight]
    while (weight := factored(-derivative(weight, x) / rate, x)) != 0:
        weights.append(weight)
        if len(weights) > MAX_ORDER or weight.count_ops() > 4 * weights[0].count_ops() + 20:
            raise Unsolved
    return Add(*(weight * polylogarithm(order + k, w) for k, weight in enumerate(weights, 1)))


def _ladder(f: Expr, x: Symbol) -> Expr:
    """Li(n, w) or log(1 - w), times w'/w, times a polynomial in log(w)."""
    for factor in Mul.make_args(f):
        rest = split_product(f, [factor])[1]
        if factor.func is polylog:
            (order, w), sign = factor.args, 1
        elif factor.func is log:
            order, w, sign = S.One, factored(1 - factor.args[0], x), -1
        else:
            continue
        rate = factored(logarithmic_derivative(w, x), x)
        weight = factored(sign * rest / rate, x)
        if not weight.has(x) or (not rate.has(x) and degree(weight, x)) or _is_logarithmic(weight, x):
            try:
                return _climb(weight, order, w, rate, x)
            except Unsolved:
                continue
    raise Unsolved


def _is_logarithmic(e: Expr, x: Symbol) -> bool:
    return not substitute(e, {k: S.One for k in kernels(e, x) if not is_rational(k, x) and k.func is log}).has(x)


def _over_exponential(f: Expr, x: Symbol) -> Expr:
    """A polynomial times a rational function of one exponential that has only simple poles."""
    polynomial, rest = split_product(f, [factor for factor in Mul.make_args(f) if degree(factor, x)])
    if polynomial == 1:
        raise Unsolved
    t = new_variable(x)
    g, value, rate = in_one_exponential(as_exponentials(rest, x, CIRCULAR), x, t)
    if g.has(x) or not is_rational(g, t):
        raise Unsolved
    field = Field(t, g)
    fraction = field.reduce(field(g))
    step = gcd(*fraction.powers(), *fraction.denominator.powers()) or 1
    above, below = (
        sum((p[n] * field.x ** (n // step) for n in p.powers()), field.zero)
        for p in (fraction.numerator, fraction.denominator)
    )
    g = field.expr(above / below)
    value, rate = value**step, rate * step
    product = Product(g / t, t)
    field, reduction = product.field, product.reduce()
    if any(term.denominator.powers()[0] != term.denominator.degree for term in reduction.integrated):
        raise Unsolved
    plain = [field.expr(term.diff() * field.x) for term in reduction.integrated]
    terms = []
    for weight, root in residues(field, reduction.poles):
        # weight*t/(t - root) is -weight*Li(0, t/root), and also weight*(1 + Li(0, root/t)).
        if root == 0:
            plain.append(weight)
        elif rate.has(I) and root.is_number and abs(complex(root)) < 1 - 1e-9:
            plain.append(weight)
            terms.append(scaled(-weight / rate, _climb(polynomial, S.Zero, root / value, -rate, x)))
        else:
            terms.append(scaled(-weight / rate, _climb(polynomial, S.Zero, factored(1 / root, x) * value, rate, x)))
    if not terms:
        raise Unsolved
    return Add(*terms, *(antiderivative(polynomial * substitute(term, {t: value}), x) for term in plain))


def _simple_poles(e: Expr, x: Symbol) -> list[tuple[Expr, Expr]]:
    product = Product(e, x)
    reduction = product.reduce()
    if reduction.integrated or not is_rational(e, x):
        raise Unsolved
    return residues(product.field, reduction.poles)


def _logarithm_over_polynomial(f: Expr, x: Symbol) -> Expr:
    """L/p, where L is a function such as log or atan whose derivative has only simple poles."""
    function, rest = split_product(f, [factor for factor in Mul.make_args(f) if not is_rational(factor, x)])
    if function.is_Mul or function.is_Pow or len(kernels(function, x)) != 1:
        raise Unsolved
    slope = factored(derivative(function, x), x)
    if not is_rational(slope, x):
        raise Unsolved
    inner, terms = _simple_poles(slope, x), []
    for weight, r in _simple_poles(rest, x):
        if function.func in (atan, atanh) and substitute(function, {x: r}) == 0:
            terms += [-weight * m * polylogarithm(2, factored((x - r) / (s - r), x)) for m, s in inner]
            continue
        # With this constant the logarithm vanishes at a singularity of L, which saves that one a term.
        anchor = next((s for _, s in inner if s != r), None)
        logarithm = log(x - r if anchor is None else factored((x - r) / (anchor - r), x))
        terms.append(weight * function * logarithm)
        for m, s in inner:
            if s == r:
                terms.append(-weight * m * logarithm**2 / 2)
                continue
            terms.append(weight * m * polylogarithm(2, factored((x - s) / (r - s), x)))
            if s != anchor:
                terms.append(-weight * m * (logarithm - log(factored((x - r) / (s - r), x))) * log(x - s))
    return Add(*terms)
