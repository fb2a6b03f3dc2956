"""Hermite reduction of R(x)*H(x), where R and H'/H are rational: H is a product of powers and exponentials."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import prod

from sympy import Add, Dummy, Expr, Mul, S, Symbol, ceiling, log

from lit_symrank.integration.methods.field import Field
from lit_symrank.integration.methods.fractions import Frac
from lit_symrank.integration.methods.search import Unsolved, antiderivative, equivalent
from lit_symrank.integration.methods.shapes import is_exponential, is_power, is_rational, kernels, smallest

# One more generator in every Product's field, for a substitution's new variable.
SPARE = Dummy("t")


def is_product(f: Expr, x: Symbol) -> bool:
    """Whether `f` is a rational function times powers and exponentials of rational functions."""
    return all(
        is_rational(factor, x)
        or (is_exponential(factor, x) and is_rational(factor.exp, x))
        or (is_power(factor, x) and is_rational(factor.base, x))
        for factor in Mul.make_args(f)
    )


@dataclass
class Reduction:
    """R*H = (sum(integrated)*H)' + (polynomial + sum of numerator/factor over poles)*H."""

    integrated: list[Frac]
    poles: list[tuple[Frac, Frac]]
    polynomial: Frac

    @property
    def remainder(self) -> Frac:
        return sum((numerator / factor for numerator, factor in self.poles), self.polynomial)


class Product:
    """An integrand as `rational * H`, where H has a power in (-1, 0) of each of its `branches`.

    H is always written with the integrand's own radicals, so no identity is used that depends on a sign.
    `root`, as (y, q), puts one more factor 1/y in H, where y is any square root of q.
    """

    def __init__(self, f: Expr, x: Symbol, root: tuple[Expr, Expr] | None = None) -> None:
        if not is_product(f, x):
            raise Unsolved
        factors = Mul.make_args(f)
        rational = [factor for factor in factors if not kernels(factor, x)]
        self.exponentials = [factor for factor in factors if factor not in rational and is_exponential(factor, x)]
        # (base, exponent, what to write for base**(1/2) if not that)
        self.powers: list[tuple[Expr, Expr, Expr | None]] = [
            (factor.base, factor.exp, None) for factor in factors if factor not in rational + self.exponentials
        ]
        if root:
            self.powers.append((root[1], -S.Half, root[0]))
        exponents = [factor.exp * log(factor.base) for factor in self.exponentials]
        self.field = field = Field(x, SPARE, *rational, *exponents, *(e for power in self.powers for e in power[:2]))
        self.exponent = sum(map(field, exponents), field.zero)
        self.branches: list[tuple[Frac, Expr]] = []
        self.rational = prod(map(field, rational), start=field.one)
        self._shift, self.rate = field.one, self.exponent.diff()
        for factor, power in self._branch_points():
            whole = int(ceiling(power.as_coeff_Add()[0]))
            self._shift /= factor**whole
            if power != whole:
                self.branches.append((factor, power - whole))
        for base, power, _ in self.powers:
            self.rate += field(power) * field(base).diff() / field(base)
        self.rate += self._shift.diff() / self._shift
        self.rational /= self._shift
        if field.relations:
            self._expose_common_factors()

    def _branch_points(self) -> list[tuple[Frac, Expr]]:
        found: dict[str, tuple[Frac, Expr]] = {}
        for base, power, _ in self.powers:
            for factor, count in self.field(base).factors():
                found[repr(factor)] = factor, found.get(repr(factor), (factor, 0))[1] + count * power
        return list(found.values())

    def _expose_common_factors(self) -> None:
        """Split poles such as 1 + x**2 beside 1 + I*x, whose common root arithmetic on free generators misses."""
        for _ in range(self.rational.denominator.degree):
            poles = self.rational.poles()
            others = [(factor, 0) for factor, _ in self.branches if all(factor != pole for pole, _ in poles)]
            pairs = [(pole, (pole[0].diff(), 0)) for pole in poles] + list(combinations(poles + others, 2))
            for pair in pairs:
                (factor, count), (other, _) = sorted(pair, key=lambda p: (-p[0].degree, -p[1]))
                common = self._gcd(factor, other)
                if common.degree > 0:
                    if not count:
                        raise Unsolved
                    self.rational *= (factor / common / self.field.reduce(factor.divide(common)[0])) ** count
                    break
            else:
                return

    def _gcd(self, a: Frac, b: Frac) -> Frac:
        while b.degree > 0:
            a, b = b, self.field.reduce(a % b)
        return b or a

    def times(self, coefficient: Frac, n: int = 1) -> Expr:
        """`coefficient * H**n`, with whole powers of each base taken into its radical."""
        field, radicals = self.field, []
        coefficient = field.reduce(coefficient) * self._shift**n
        if not coefficient:
            return S.Zero
        for base, power, written in self.powers:
            value, power = field(base), n * power
            for step in (1, -1):
                while 0 < _weight(value) == _weight(coefficient) - _weight(lower := coefficient / value**step):
                    coefficient, power = lower, power + step
            radicals.append(base**power if written is None else written ** (2 * power))
        return Mul(*field.expr_factors(coefficient), *radicals, *(e**n for e in self.exponentials))

    def sum_times(self, terms: list[Frac]) -> Expr:
        """`sum(terms) * H`, over one denominator or term by term."""
        together = self.times(sum(terms, self.field.zero))
        return smallest(together, Add(*map(self.times, terms))) if 1 < len(terms) < 30 else together

    @cached_property
    def square(self) -> Frac | None:
        """1/H**2, if that is a polynomial."""
        return self.power(-2)

    def power(self, n: int) -> Frac | None:
        """H**n, if that is rational."""
        if self.exponentials or not all((n * power).is_Integer for _, power, _ in self.powers):
            return None
        return prod((self.field(base) ** int(n * power) for base, power, _ in self.powers), start=self._shift**n)

    @property
    def root(self) -> Expr:
        """1/H."""
        if self.square is None:
            raise Unsolved
        return self.times(self.square)

    def reduce(self) -> Reduction:
        """Integrate all but simple poles away from the branch points and a polynomial of low degree."""
        rest, rate, below = self.rational, self.rate, self.rate.denominator
        integrated, poles = [], []

        def slope(g: Frac) -> Frac:
            return g.diff() + g * rate

        for factor, order in rest.poles():
            regular = bool(below % factor)
            for k in range(order, 0, -1):
                top = rest * factor**k % factor
                if not top:
                    continue
                trial = below / factor ** (k - regular)
                leading = slope(trial) * factor**k % factor
                if leading and (k > 1 or not regular):
                    integrated.append(top / leading % factor * trial)
                    rest -= slope(integrated[-1])
                else:
                    poles.append((top, factor**k))
                    rest -= top / factor**k
        gain, kept = max(below.degree - 1, rate.degree), self.field.zero
        while rest:
            n = rest.degree
            trial = self.field.x ** max(n - gain, 0) * below
            change = slope(trial)
            if change.degree == n and self.field.reduce(change.lead):
                integrated.append(trial * rest.lead / change.lead)
                rest -= change * rest.lead / change.lead
            else:
                term = rest.lead * self.field.x**n
                kept, rest = kept + term, rest - term
        simplify = self.field.reduce
        return Reduction(integrated, [(top, p) for top, p in poles if simplify(top)], simplify(kept))


def _weight(f: Frac) -> int:
    return f.degree + f.denominator.degree


def hermite(f: Expr, x: Symbol) -> Expr:
    """Reduce, then hand back what is left."""
    product = Product(f, x)
    reduction = product.reduce()
    pieces = [top / factor for top, factor in reduction.poles]
    pieces += [reduction.polynomial[n] * product.field.x**n for n in reduction.polynomial.powers()]
    if not reduction.integrated and len(pieces) < 2:
        raise Unsolved
    done = product.sum_times(reduction.integrated)
    try:
        return done + Add(*(antiderivative(product.times(piece), x) for piece in pieces))
    except Unsolved:
        if not reduction.integrated:
            raise
        return done + equivalent(product.times(reduction.remainder), x)
