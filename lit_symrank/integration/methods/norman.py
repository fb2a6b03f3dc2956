"""The parallel Risch (Risch-Norman) method: guess the answer's form, and solve linear equations for its coefficients."""

from itertools import product
from math import prod

from sympy import Add, Expr, Symbol, log

from lit_symrank.integration.methods.angles import COSINE, SINE, is_angular, one_angle
from lit_symrank.integration.methods.field import Field
from lit_symrank.integration.methods.fractions import Frac, Polynomial
from lit_symrank.integration.methods.hermite import SPARE
from lit_symrank.integration.methods.search import Unsolved
from lit_symrank.integration.methods.shapes import all_kernels, derivative

MAX_MONOMIALS = 700
MAX_GENERATORS = 8


class _DifferentialField:
    """The integrand's field, grown until it holds the derivative of each of its generators."""

    def __init__(self, f: Expr, x: Symbol) -> None:
        squares: list[tuple[Expr, Expr]] = []
        if any(map(is_angular, all_kernels(f, x))):
            try:
                angle = one_angle(f, x)
            except Unsolved:
                pass
            else:
                f = angle.restore(angle.integrand)
                other = COSINE if not angle.integrand.as_numer_denom()[1].has(COSINE) else SINE
                squares.append((angle.restore(other), angle.restore(angle.circle.square(other))))
        known = [f, SPARE, *(e for pair in squares for e in pair)]
        field, before = Field(x, *known), None
        while field.generators != before:
            if len(field.varying()) > MAX_GENERATORS:
                raise Unsolved
            before = field.generators
            known += [derivative(before[i], x) for i in field.varying()]
            field = Field(x, *known)
        for generator, square in squares:
            field.adjoin(generator, square)
        self.field, self.indices = field, [0, *field.varying()]
        self.slopes = [self.normal(field(derivative(field.generators[i], x))) for i in self.indices]
        self.integrand = self.normal(field(f))

    def normal(self, f: Frac) -> Frac:
        return self.field.rationalise(f) if self.field.relations else f

    def diff(self, f: Frac) -> Frac:
        terms = (f.diff(i) * slope for i, slope in zip(self.indices, self.slopes, strict=True))
        return sum(terms, self.field.zero)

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
    for slope in space.slopes:
        logs += [p for p, _ in space.factors(slope.den) if p not in logs]
    limits = {index: order - 1 for index, order, _ in field.relations}
    needed = [max(g.num.degrees()[i] - g.den.degrees()[i], 0) + below.num.degrees()[i] for i in space.indices]
    for extra in (1, 2):
        bounds = [limits.get(i, int(n) + extra) for i, n in zip(space.indices, needed, strict=True)]
        if prod(bound + 1 for bound in bounds) > MAX_MONOMIALS:
            break
        if (answer := _solve(space, below, logs, bounds)) is not None:
            return answer
    raise Unsolved


def _solve(space: _DifferentialField, below: Frac, logs: list[Frac], bounds: list[int]) -> Expr | None:
    """Gaussian elimination on whole polynomials. Powers of SPARE stand for the logarithms in a combination."""
    field, tag, count = space.field, space.field(SPARE), len(space.indices)
    rate = space.diff(below) / below
    log_slopes = [space.diff(p) / p * below for p in logs]
    target = space.integrand * below
    common = field.one
    for term in (target, rate, *space.slopes, *log_slopes, *(radicand for _, _, radicand in field.relations)):
        common *= (term * common).denominator
    for _, _, radicand in field.relations:
        common *= radicand.denominator
    rate, slopes = rate * common, [slope * common for slope in space.slopes]
    columns = [(slope * common, tag**k) for k, slope in enumerate(log_slopes, 1)]
    for powers in sorted(product(*(range(bound + 1) for bound in bounds)), key=sum):
        m = Frac(field.context.term(1, (*powers, *[0] * (len(field.generators) - count))))
        columns.append((sum((m.diff(i) * slope for i, slope in enumerate(slopes) if powers[i]), -m * rate), m))
    pivots: dict[tuple[int, ...], tuple[Frac, Frac]] = {}

    def eliminate(value: Frac, combination: Frac) -> Frac | None:
        """The combination whose derivative is zero; or None, and `value` becomes a pivot."""
        value = field.reduce(value)
        while value:
            key = tuple(map(int, value.num.monomial(0)[:count]))
            lead = Frac(value.num // field.context.term(1, key + (0,) * (len(field.generators) - count)), value.den)
            if key not in pivots:
                pivots[key] = value / lead, combination / lead
                return None
            value, combination = field.reduce(value - pivots[key][0] * lead), combination - pivots[key][1] * lead
        return combination

    for column in columns:
        eliminate(*column)
    solution = eliminate(-target * common, field.zero)
    if solution is None:
        return None
    terms = []
    for marker, weight in field.by_generators(solution, [field.generators.index(SPARE)]):
        k = 0 if marker == 1 else int(marker.as_base_exp()[1])
        terms.append(field.constant(weight) * log(field.shape(logs[k - 1])) if k else field.constant(weight / below))
    return Add(*terms)
