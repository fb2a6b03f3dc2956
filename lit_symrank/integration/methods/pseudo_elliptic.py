"""Radicals of high degree whose integrals are elementary all the same."""

from collections.abc import Iterator
from functools import partial
from math import lcm

from sympy import Add, Expr, Rational, Symbol, sqrt

from lit_symrank.integration.methods.elimination import by_label, combination_for, common_denominator
from lit_symrank.integration.methods.field import factored
from lit_symrank.integration.methods.fractions import Frac
from lit_symrank.integration.methods.hermite import SPARE, Product
from lit_symrank.integration.methods.piecewise import distributed_power
from lit_symrank.integration.methods.radicals import as_function_of
from lit_symrank.integration.methods.search import Unsolved, antiderivative, first, new_variable, scaled, split_constant
from lit_symrank.integration.methods.shapes import any_root, degree, is_radical, kernels, substitute, transform
from lit_symrank.integration.methods.square_roots import normalised, replace_root, vertex_form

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
    return first(partial(_osculating, f, x), partial(_rescaled, f, x), partial(_sideways, f, x))


def _rescaled(f: Expr, x: Symbol) -> Expr:
    """Move the real pole of 1/(a + b*x**3) to 1, where its coordinates are rational."""
    product, u = Product(f, x), new_variable(x)
    cubics = [p for p, _ in product.rational.poles() if p.powers() == [0, 3]]
    if len(cubics) != 1:
        raise Unsolved
    cube = product.field.constant(-cubics[0][0] / cubics[0][3])
    r = any_root(cube, 3)
    g = substitute(f, {x**3: cube * u**3, x: r * u})
    constant, g = split_constant(r * normalised(g, u), u)
    return scaled(constant, substitute(_osculating(g, u), {u**3: x**3 / cube, u: x / r}))


def _sideways(f: Expr, x: Symbol) -> Expr:
    """For t = (a + b*x**2)**(1/3), x is a square root of a cubic in t: the same curve, seen from the side."""
    radicals = kernels(f, x)
    base, t, y = radicals[0].base, new_variable(x), SPARE
    if any(k.base != base or k.exp.q != 3 for k in radicals) or degree(base, x) != 2:
        raise Unsolved
    lead, centre, peak = vertex_form(base, x)
    square = (t**3 - peak) / lead
    g = replace_root(f, x, base, t, centre + y, 3) * 3 * t**2 / (2 * lead)
    g = substitute(factored(g, y), {y: sqrt(square)})
    constant, g = split_constant(factored(g, t) / sqrt(square), t)
    answer = first(partial(_osculating, g, t), partial(_rescaled, g, t))

    def back(e: Expr) -> Expr | None:
        if is_radical(e) and e.exp.q == 2 and e.has(t) and factored(e.base / square, t) == 1:
            return (x - centre) ** (2 * e.exp)
        return base ** Rational(1, 3) if e == t else None

    return scaled(constant, transform(answer, back))


def _osculating(f: Expr, x: Symbol) -> Expr:
    product = Product(f, x)
    field, (n, whole), reduction = product.field, _order(product), product.reduce()
    roots = [-p[0] / p[1] for _, p in reduction.poles if p.degree == 1]
    if not 0 < len(roots) <= MAX_POLES or whole.denominator.degree < 5 - n:
        raise Unsolved
    guesses = []
    chords = (chord for _, p in reduction.poles if p.degree == 2 for chord in _chords(product, whole, n, p))
    for line, k in (*_touching(product, whole, n, roots), *chords):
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


def _chords(product: Product, whole: Frac, n: int, p: Frac) -> Iterator[tuple[Frac, Frac]]:
    """(L, k) with L linear, such that k*(L*H)**n is 1 at both roots of the quadratic `p`."""
    field = product.field
    c, index = field(SPARE), field.generators.index(SPARE)
    condition = ((field.x + c) ** n * whole % p)[1]
    for factor in (Frac(factor) for factor, _ in condition.num.factor()[1] if factor.degrees()[index] == 1):
        line = field.x + c - factor / factor.diff(index)
        yield line, (line**n * whole % p) ** -1


def _touching(product: Product, whole: Frac, n: int, roots: list[Frac]) -> Iterator[tuple[Frac, Frac]]:
    """(L, k) such that k*(L*H)**n is 1, to as high an order as L's degree allows, at a root or at infinity."""
    field, x = product.field, product.field.x
    if whole.denominator.degree - whole.degree == n:
        offset = (product.rate * x + 1) * x
        at_infinity = offset.at(x**-1).at(field.zero)
        yield x + at_infinity, whole.denominator.lead / whole.numerator.lead
    at_zero = whole[0] and whole.denominator[0] and field.zero not in roots
    for root in [*roots, field.zero] if at_zero else roots:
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
