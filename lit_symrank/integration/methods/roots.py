"""Splitting irreducible polynomials over radicals, into real factors where the signs are known."""

from math import gcd

from sympy import Expr, I, Mul, Rational, cos, pi, sin

from lit_symrank.integration.methods.field import Field, factored
from lit_symrank.integration.methods.fractions import Frac
from lit_symrank.integration.methods.hermite import Product
from lit_symrank.integration.methods.search import Unsolved
from lit_symrank.integration.methods.shapes import any_root, looks_negative, substitute


def binomial_roots(field: Field, p: Frac) -> tuple[Expr, list[Expr]]:
    """The roots of a + b*x**n as a radius and their angles from 0 to pi; the others are their conjugates."""
    n, value = p.degree, field.constant(-p[0] / p.lead)
    negative = looks_negative(value)
    radius = any_root(-value if negative else value, n)
    return radius, [pi * Rational(k, n) for k in range(negative, n + 1, 2)]


def split(field: Field, p: Frac) -> list[Expr]:
    """Monic factors of lower degree whose product is `p / p.lead`."""
    x, monic, step = field.symbol, p / p.lead, gcd(*p.powers())
    if p.degree == 2 * step:
        b, c = monic[step], monic[0]
        discriminant = field.constant(b * b - c * 4)
        if step % 2 or not (discriminant.is_negative or (looks_negative(discriminant) and discriminant.is_Mul)):
            centre, root = x**step + field.constant(b / 2), any_root(discriminant) / 2
            return [centre - root, centre + root]
    for k in (k for k in (step, step // 2) if k and p.degree == 4 * k and step % k == 0):
        return _split_quartic(field, sum((monic[i * k] * field.x**i for i in range(5)), field.zero), x**k)
    if step == p.degree:
        radius, angles = binomial_roots(field, p)
        return [x - radius * cos(a) if sin(a) == 0 else x**2 - 2 * radius * cos(a) * x + radius**2 for a in angles]
    raise Unsolved


def _split_quartic(field: Field, quartic: Frac, variable: Expr) -> list[Expr]:
    """Descartes' factors (y**2 + s*y + t)*(y**2 - s*y + v), where s**2 is a root of the resolvent cubic."""
    z, shift = field.x, quartic[3] / 4
    depressed = quartic.at(z - shift)
    y = variable + field.constant(shift)
    p, q, r = (field.constant(depressed[n]) for n in (2, 1, 0))
    if q == 0:
        discriminant = field.constant(depressed[2] ** 2 - depressed[0] * 4)
        if not looks_negative(discriminant):
            return [y**2 + (p + sign * any_root(discriminant)) / 2 for sign in (1, -1)]
        t = any_root(r)
        return [y**2 + sign * any_root(2 * t - p) * y + t for sign in (1, -1)]
    resolvent = z**3 + depressed[2] * 2 * z**2 + (depressed[2] ** 2 - depressed[0] * 4) * z - depressed[1] ** 2
    squares = [root for f, _ in resolvent.factors() if f.degree <= 2 for root in all_roots(field, f)]
    for square in (square for square in squares if not looks_negative(square) and not square.has(I)):
        s = any_root(square)
        return [y**2 + sign * s * y + (p + square - sign * q / s) / 2 for sign in (1, -1)]
    raise Unsolved


def over_split(field: Field, top: Frac, p: Frac) -> Expr:
    """`top / p` with its denominator split."""
    return Mul(field.expr(top / p.lead), *(1 / factor for factor in split(field, p)))


def all_roots(field: Field, p: Frac) -> list[Expr]:
    if p.degree == 1:
        return [field.constant(-p[0] / p[1])]
    if p.degree == 2:
        centre = field.constant(-p[1] / (p[2] * 2))
        root = any_root(field.constant(p[1] ** 2 - p[0] * p[2] * 4)) / field.constant(p[2] * 2)
        return [centre + root, centre - root]
    if len(p.powers()) == 2:
        radius, angles = binomial_roots(field, p)
        return list(dict.fromkeys(radius * (cos(a) + sign * I * sin(a)) for a in angles for sign in (1, -1)))
    roots = []
    for factor in split(field, p):
        inner = Field(field.symbol, factor)
        roots += all_roots(inner, inner.reduce(inner(factor)))
    return roots


def residues(field: Field, poles: list[tuple[Frac, Frac]]) -> list[tuple[Expr, Expr]]:
    """Simple poles as (residue, root), for a sum of residue/(x - root)."""
    x, found = field.symbol, []
    for top, p in poles:
        residue = field.expr(top / p.diff() % p)
        found += [(factored(substitute(residue, {x: root}), x), root) for root in all_roots(field, p)]
    return found


def partial_fractions(product: Product) -> list[Frac]:
    """The terms of the rational part of an integrand."""
    rest, terms = product.rational, []
    for factor, order in rest.poles():
        for k in range(order, 0, -1):
            terms.append(rest * factor**k % factor / factor**k)
            rest -= terms[-1]
    return [term for term in terms if term] + [rest[n] * product.field.x**n for n in rest.powers()]
