"""Radicals of high degree whose integrals are elementary all the same."""

from collections.abc import Iterator
from math import lcm

from sympy import Add, Expr, Rational, Symbol

from lit_symrank.integration.methods.elimination import by_label, combination_for, common_denominator
from lit_symrank.integration.methods.fractions import Frac
from lit_symrank.integration.methods.hermite import SPARE, Product
from lit_symrank.integration.methods.piecewise import distributed_power
from lit_symrank.integration.methods.radicals import as_function_of
from lit_symrank.integration.methods.search import Unsolved, antiderivative, new_variable, scaled
from lit_symrank.integration.methods.shapes import substitute

MAX_POLES = 3


def _order(product: Product) -> tuple[int, Frac]:
    """The least n for which H**n is rational, and that power."""
    if not product.branches or not all(power.is_Rational for _, power in product.branches):
        raise Unsolved
    n = lcm(*(power.q for _, power in product.branches))
    if (whole := product.power(n)) is None:
        raise Unsolved
    return n, whole


def osculating(f: Expr, x: Symbol) -> Expr:
    """A sum of integrals of 1/(1 - k*t**n), each with t = L*H for a polynomial L that touches 1/H at a pole."""
    product = Product(f, x)
    field, (n, whole), reduction = product.field, _order(product), product.reduce()
    roots = [-p[0] / p[1] for _, p in reduction.poles if p.degree == 1]
    if not 0 < len(roots) <= MAX_POLES or whole.denominator.degree < 5 - n:
        raise Unsolved
    guesses = []
    for line, k in _touching(product, whole, n, roots):
        if below := field.one - k * line**n * whole:
            guesses.append((line, k, (line.diff() + line * product.rate) / below))
    common = common_denominator(field, [reduction.remainder, *(slope for _, _, slope in guesses)])
    columns = ((slope * common, field(SPARE) ** i) for i, (_, _, slope) in enumerate(guesses))
    solution = combination_for(field, reduction.remainder * common, columns)
    if solution is None:
        raise Unsolved
    t, terms = new_variable(x), [product.sum_times(reduction.integrated)]
    for i, weight in by_label(field, solution).items():
        line, k, _ = guesses[i]
        inner = antiderivative(field.constant(weight) / (1 - field.constant(k) * t**n), t)
        terms.append(substitute(inner, {t: product.times(line)}))
    return Add(*terms)


def _touching(product: Product, whole: Frac, n: int, roots: list[Frac]) -> Iterator[tuple[Frac, Frac]]:
    """(L, k) such that k*(L*H)**n is 1, to as high an order as L's degree allows, at a root or at infinity."""
    field, x = product.field, product.field.x
    if whole.denominator.degree - whole.degree == n:
        offset = (product.rate * x + 1) * x
        at_infinity = offset.at(x**-1).at(field.zero)
        yield x + at_infinity, whole.denominator.lead / whole.numerator.lead
    for root in roots:
        for factor in (field.one, *(p for p, _ in product.branches)):
            rate = -product.rate - factor.diff() / factor
            series = field.one
            for term in (
                field.zero,
                rate.at(root) * (x - root),
                (rate.diff() + rate**2).at(root) * (x - root) ** 2 / 2,
            ):
                series += term
                yield factor * series, (factor**n * whole).at(root) ** -1


def reciprocal_substitution(f: Expr, x: Symbol) -> Expr:
    """u = x + c/x, for a radical whose polynomial reads the same from both ends."""
    product = Product(f, x)
    field, (n, whole), u = product.field, _order(product), new_variable(x)
    p = whole.denominator
    if p.degree != 4 or not p[0]:
        raise Unsolved
    for factor, _ in (field.x**2 - p[0] / p[4]).factors():
        g = field.x - factor[0] / factor[1] / field.x
        ratio = product.rational / g.diff()
        if factor.degree == 1 and (raised := as_function_of(field, ratio**n * whole, g)) is not None:
            reduced = distributed_power(substitute(raised, {SPARE: u}) ** Rational(1, n), u)
            back = {u: field.expr(g)}
            sign = product.times(ratio) / substitute(reduced, back)
            return scaled(sign, substitute(antiderivative(reduced, u), back))
    raise Unsolved
