"""The parallel Risch (Risch-Norman) method: guess the answer's form, and solve for its coefficients."""

from contextlib import suppress
from itertools import product
from math import prod

from sympy import Add, Derivative, Ei, Expr, S, Symbol, erf, erfi, exp, expand_trig, li, log, pi, sqrt
from sympy.core.function import AppliedUndef

from lit_symrank.integration.methods.angles import COSINE, SINE, circle_of, is_angular, one_angle
from lit_symrank.integration.methods.elimination import by_label, combination_for, common_denominator
from lit_symrank.integration.methods.field import Field
from lit_symrank.integration.methods.fractions import Frac, Polynomial
from lit_symrank.integration.methods.hermite import SPARE
from lit_symrank.integration.methods.search import Unsolved
from lit_symrank.integration.methods.shapes import (
    all_kernels,
    any_root,
    derivative,
    looks_negative,
    smallest,
    substitute,
    transform,
)
from lit_symrank.integration.methods.special import bessel_pair
from lit_symrank.integration.methods.substitutions import from_pair

MAX_MONOMIALS = 700
MAX_GENERATORS = 8


def _in_sines_and_cosines(f: Expr, x: Symbol) -> tuple[Expr, list[tuple[Expr, Expr]]]:
    """`f` in the sines and cosines of independent angles, and one of each pair with its square."""
    with suppress(Unsolved):
        angle = one_angle(f, x)
        f = angle.restore(angle.integrand)
    sums = {k: k.func(k.args[0].expand()) for k in all_kernels(f, x) if is_angular(k)}
    if len({k.args[0] for k in sums}) > 1:
        f = substitute(f, {k: expand_trig(value) for k, value in sums.items()})
    found = [k for k in all_kernels(f, x) if is_angular(k)]
    f = substitute(f, {k: from_pair(k, circle_of(k).sin(*k.args), circle_of(k).cos(*k.args)) for k in found})
    squares, below = [], f.as_numer_denom()[1] if found else f
    for circle, z in dict.fromkeys((circle_of(k), k.args[0]) for k in found):
        pair = {SINE: circle.sin(z), COSINE: circle.cos(z)}
        other = SINE if below.has(pair[COSINE]) else COSINE
        squares.append((pair[other], substitute(circle.square(other), pair)))
    return f, squares


class _DifferentialField:
    """The integrand's field, grown until it holds the derivative of each of its generators."""

    def __init__(self, f: Expr, x: Symbol) -> None:
        f, squares = _in_sines_and_cosines(f, x)
        f = transform(f, bessel_pair)
        # Only lower derivatives of an undefined function can be in the answer.
        orders = [k for k in all_kernels(f, x) if k.func is Derivative and set(k.variables) == {x}]
        lower = [k.expr.diff(x, n) for k in orders for n in range(k.derivative_count)]
        self.highest = [k for k in all_kernels(f, x) if k.func is Derivative or isinstance(k, AppliedUndef)]
        self.highest = [k for k in self.highest if k not in lower]

        def slope(generator: Expr) -> Expr:
            return S.Zero if generator in self.highest else transform(derivative(generator, x), bessel_pair)

        known = [f, SPARE, *lower, *(e for pair in squares for e in pair)]
        field, before = Field(x, *known), None
        while field.generators != before:
            if len(field.varying()) > MAX_GENERATORS:
                raise Unsolved
            before = field.generators
            known += [slope(before[i]) for i in field.varying()]
            field = Field(x, *known)
        for generator, square in squares:
            field.adjoin(generator, square)
        self.field, self.indices = field, [0, *field.varying()]
        self.slopes = [self.normal(field(slope(field.generators[i]))) for i in self.indices]
        self.integrand = self.normal(field(f))
        # Clearing radicals from the denominator hides these factors in their norms.
        self.written = self.factors(field(f).den)

    def normal(self, f: Frac) -> Frac:
        return self.field.rationalise(f) if self.field.relations else f

    def diff(self, f: Frac) -> Frac:
        terms = (f.diff(i) * slope for i, slope in zip(self.indices, self.slopes, strict=True))
        return sum(terms, self.field.zero)

    def expr(self, f: Frac) -> Expr:
        """`f` over a rational denominator or over the one that the integrand suggests, whichever is shorter."""
        below = prod((p ** (n - 1) for p, n in self.written), start=self.field.one)
        return smallest(self.field.constant(f), self.field.expr(self.normal(f * below) / below))

    def factors(self, p: Polynomial) -> list[tuple[Frac, int]]:
        found = ((Frac(factor), int(n)) for factor, n in p.factor()[1])
        return [(factor, n) for factor, n in found if any(map(factor.depends_on, self.indices))]


def risch_norman(f: Expr, x: Symbol) -> Expr:
    space = _DifferentialField(f, x)
    field, g = space.field, space.integrand
    below, logs = field.one, []
    for p, n in space.factors(g.den):
        slope = space.diff(p)
        # Differentiation deepens most poles. It does not deepen exp's, and halves the step at a radical's.
        is_special = (slope.numerator / p).den.is_constant()
        is_branch = any((radicand.numerator / p).den.is_constant() for _, _, radicand in field.relations)
        below *= p ** (n if is_special or is_branch else n - 1)
        logs.append(p)
    logs = [p for p, _ in space.written if p not in logs] + logs
    for slope in space.slopes:
        logs += [p for p, _ in space.factors(slope.den) if p not in logs]
    logs = [p for p in logs if field.shape(p) not in space.highest]
    extras = [(space.normal(space.diff(p) / p), log(field.shape(p))) for p in logs] + _special_functions(space, logs)
    limits = {index: order - 1 for index, order, _ in field.relations}
    limits |= {i: 0 for i in space.indices if field.generators[i] in space.highest}
    needed = [max(g.num.degrees()[i] - g.den.degrees()[i], 0) + below.num.degrees()[i] for i in space.indices]
    for extra in (1, 2):
        bounds = [limits.get(i, int(n) + extra) for i, n in zip(space.indices, needed, strict=True)]
        if prod(bound + 1 for bound in bounds) > MAX_MONOMIALS:
            break
        if (answer := _solve(space, below, extras, bounds)) is not None:
            return answer
    raise Unsolved


def _special_functions(space: _DifferentialField, factors: list[Frac]) -> list[tuple[Frac, Expr]]:
    """The integrals Ei, li and erf that the generators suggest, each with its derivative."""
    field, found = space.field, []
    for index in space.indices:
        generator, value = field.generators[index], field.generator(index)
        if generator.func not in (log, exp) or not field.holds(generator.args[0]):
            continue
        inner = field(generator.args[0])
        if generator.func is log and value in factors:
            found.append((space.diff(inner) / value, li(generator.args[0])))
        elif generator.func is exp:
            if any(p in factors for p, _ in space.factors(inner.num)):
                found.append((value * space.diff(inner) / inner, Ei(generator.exp)))
            if inner.powers() == [2] and not any(map(inner[2].depends_on, space.indices)):
                lead = field.expr(inner[2])
                function, root = (erf, any_root(-lead)) if looks_negative(lead) else (erfi, any_root(lead))
                found.append((value, sqrt(pi) * function(root * field.symbol) / (2 * root)))
    return found


def _solve(space: _DifferentialField, below: Frac, extras: list[tuple[Frac, Expr]], bounds: list[int]) -> Expr | None:
    """Look for a polynomial within `bounds` over `below`, plus multiples of the `extras`."""
    field, tag, count = space.field, space.field(SPARE), len(space.indices)
    rate = space.diff(below) / below
    log_slopes = [slope * below for slope, _ in extras]
    target = space.integrand * below
    common = common_denominator(field, (target, rate, *space.slopes, *log_slopes))
    for _, _, radicand in field.relations:
        common *= radicand.denominator
    rate, slopes = rate * common, [slope * common for slope in space.slopes]
    columns = [(slope * common, tag**k) for k, slope in enumerate(log_slopes, 1)]
    for powers in sorted(product(*(range(bound + 1) for bound in bounds)), key=sum):
        m = Frac(field.context.term(1, (*powers, *[0] * (len(field.generators) - count))))
        columns.append((sum((m.diff(i) * slope for i, slope in enumerate(slopes) if powers[i]), -m * rate), m))
    solution = combination_for(field, target * common, columns)
    if solution is None:
        return None
    weights = by_label(field, solution).items()
    return Add(*(field.constant(w) * extras[k - 1][1] if k else space.expr(w / below) for k, w in weights))
