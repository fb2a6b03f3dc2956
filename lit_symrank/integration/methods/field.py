"""Conversion between SymPy expressions and fast rational functions of their non-rational parts."""

from collections.abc import Iterator
from math import lcm

from flint import fmpq, fmpq_mpoly_ctx
from sympy import Add, Expr, I, Mul, Pow, Rational, S, Symbol, default_sort_key, exp

from lit_symrank.integration.methods.fractions import Frac, Polynomial
from lit_symrank.integration.methods.search import Unsolved, spend

MAX_DEGREE = 400
MAX_TERMS = 20_000


def _power_parts(e: Expr) -> Iterator[tuple[Expr, Expr, Rational]]:
    """`e` as a product of `(base**tail)**coefficient`, so that `exp(2*x)` is seen as the square of `exp(x)`."""
    if e is I:
        yield S.NegativeOne, S.One, S.Half
    elif e.is_Pow or isinstance(e, exp):
        for term in Add.make_args(e.exp):
            coefficient, tail = term.as_coeff_Mul(rational=True)
            yield e.base, tail, coefficient
    else:
        yield e, S.One, S.One


def _is_compound(e: Expr) -> bool:
    return bool(e.is_Add or e.is_Mul or e.is_Rational or e.is_Pow or isinstance(e, exp))


class Field:
    """The rational functions of x and of every other symbol, function and radical in some expressions.

    Arithmetic treats the generators as independent; `reduce` applies what is known of radicals.
    """

    def __init__(self, x: Symbol, *expressions: Expr) -> None:
        spend(0.5)
        self.symbol = x
        self._orders: dict[tuple[Expr, Expr], int] = {}
        self._seen: set[Expr] = {x}
        for e in expressions:
            self._collect(e)
        keys = sorted(self._orders, key=lambda key: (not (key[0].has(x) or key[1].has(x)), default_sort_key(key)))
        self.generators: list[Expr] = [x, *(Pow(base, tail / self._orders[base, tail]) for base, tail in keys)]
        self.context = fmpq_mpoly_ctx.get(("g", len(self.generators)), "lex")
        self._index = {key: i for i, key in enumerate(keys, 1)}
        self.x, self.one, self.zero = (
            Frac(p) for p in (self.context.gen(0), self.context.constant(1), self.context.constant(0))
        )
        self._converted: dict[Expr, Frac] = {x: self.x}
        self._sums: list[tuple[Polynomial, Expr]] = []
        # (generator, n, its nth power), for the radicals that are not simply a symbol's root.
        self.relations: list[tuple[int, int, Frac]] = [
            (i, self._orders[base, tail], self(base))
            for (base, tail), i in self._index.items()
            if tail is S.One and (base == x or _is_compound(base))
        ]

    def _collect(self, e: Expr) -> None:
        if e in self._seen or e.is_Rational:
            return
        self._seen.add(e)
        if e.is_Add or e.is_Mul:
            for arg in e.args:
                self._collect(arg)
            return
        for base, tail, coefficient in _power_parts(e):
            if tail is S.One and (base == self.symbol or _is_compound(base)):
                self._collect(base)
                if coefficient.is_Integer:
                    continue
            self._orders[base, tail] = lcm(self._orders.get((base, tail), 1), coefficient.q)

    def __call__(self, e: Expr) -> Frac:
        if e not in self._converted:
            self._converted[e] = self._convert(e)
        return self._converted[e]

    def _convert(self, e: Expr) -> Frac:
        if e.is_Rational:
            return Frac(self.context.constant(fmpq(e.p, e.q)))
        if e.is_Add:
            total = self.zero
            for arg in e.args:
                total += self(arg)
                spend(total.terms / 200)
            if total and total.den.is_one():
                self._sums.append((total.num, e))
            return total
        product = self.one
        for factor in map(self, e.args) if e.is_Mul else (self._power(*part) for part in _power_parts(e)):
            product *= factor
            if product.terms > MAX_TERMS:
                raise Unsolved
        return product

    def _power(self, base: Expr, tail: Expr, coefficient: Rational) -> Frac:
        if abs(coefficient.p) > (MAX_DEGREE if base.is_Add else MAX_TERMS) * coefficient.q:
            raise Unsolved
        whole: Frac = self.one
        if tail is S.One and (base == self.symbol or _is_compound(base)):
            count = coefficient.p // coefficient.q
            whole, coefficient = self(base) ** count, coefficient - count
            if not coefficient:
                return whole
        exponent: int = int(coefficient * self._orders[base, tail])
        return whole * self.generator(self._index[base, tail]) ** exponent

    def generator(self, index: int) -> Frac:
        return Frac(self.context.gen(index))

    def holds(self, e: Expr) -> bool:
        """Whether `e` is a rational function of the generators."""
        orders = Field(self.symbol, e)._orders
        return all(key in self._orders and self._orders[key] % order == 0 for key, order in orders.items())

    def adjoin(self, symbol: Expr, square: Expr) -> int:
        """Declare a generator to be a square root, and give its index."""
        if symbol not in self.generators:
            raise Unsolved
        index = self.generators.index(symbol)
        self.relations.append((index, 2, self(square)))
        return index

    def varying(self) -> list[int]:
        """The generators, other than x, that are functions of x."""
        return [i for i, generator in enumerate(self.generators) if i and generator.has(self.symbol)]

    def reduce(self, f: Frac) -> Frac:
        """`f` with no radical raised to its own order or higher."""
        for _ in self.relations:  # Once for each level of nesting.
            before = f
            for index, order, radicand in self.relations:
                if max(f.num.degrees()[index], f.den.degrees()[index]) >= order:
                    f = self._lower(f.num, index, order, radicand) / self._lower(f.den, index, order, radicand)
            if f is before:
                break
        return f

    def _lower(self, p: Polynomial, index: int, order: int, radicand: Frac) -> Frac:
        total, scale, power = self.zero, self.one, self.context.gen(index) ** order
        while not p.is_zero():
            p, low = divmod(p, power)
            total, scale = total + Frac(low) * scale, scale * radicand
        return total

    def conjugate(self, p: Polynomial, index: int) -> Polynomial:
        return p.compose(*(-g if i == index else g for i, g in enumerate(self.context.gens())))

    def rationalise(self, f: Frac, indices: list[int] | None = None) -> Frac:
        """`f` with no square root, or none of those given, in its denominator."""
        f = self.reduce(f)
        for _ in self.relations:
            for index, order, _ in self.relations:
                if order == 2 and f.den.degrees()[index] > 0 and (indices is None or index in indices):
                    other = self.conjugate(f.den, index)
                    norm = self.reduce(Frac(f.den * other))
                    if not norm:
                        raise Unsolved
                    f = self.reduce(Frac(f.num * other)) / norm
        return f

    def constant(self, f: Frac) -> Expr:
        """A coefficient as an expression, with its radicals in their simplest place."""
        if self.relations:
            f = min(self.rationalise(f), self.reduce(f), key=lambda form: form.terms)
        return self.expr(f)

    def expr(self, f: Frac) -> Expr:
        """`f` as a product of factors, each in the shape that it had in the input."""
        return Mul(*self.expr_factors(f))

    def expr_factors(self, f: Frac) -> list[Expr]:
        number, factors = fmpq(1), []
        for sign, polynomial in ((1, f.num), (-1, f.den)):
            if polynomial.is_zero():
                return [S.Zero]
            content, parts = self._factor(polynomial)
            number *= content**sign
            factors += [part if sign * count == 1 else Pow(part, sign * count) for part, count in parts]
        return [Rational(int(number.p), int(number.q)), *factors]

    def _factor(self, p: Polynomial) -> tuple[fmpq, list[tuple[Expr, int]]]:
        if len(p) == 1:
            return p.leading_coefficient(), [
                (g, int(n)) for g, n in zip(self.generators, p.degrees(), strict=True) if n
            ]
        spend(0.1 + len(p) / 20)
        content, factors = p.factor()
        parts = []
        # Factors of one multiplicity whose product is as short as x**2 - 1 read better multiplied out.
        for count in sorted({int(count) for _, count in factors}):
            group: list[Polynomial] = []
            for factor in (factor for factor, n in factors if n == count):
                for i, other in enumerate(group):
                    if min(len(factor), len(other)) > 1 and len(factor * other) == 2:
                        group[i] = factor * other
                        break
                else:
                    group.append(factor)
            for factor in group:
                scale, part = self._shape(factor)
                content *= scale**count
                parts.append((part, count))
        return content, parts

    def _shape(self, p: Polynomial) -> tuple[fmpq, Expr]:
        for known, e in self._sums:
            if len(known) == len(p) > 1:
                scale = p.leading_coefficient() / known.leading_coefficient()
                if known * scale == p:
                    return scale, e
        f = Frac(p)
        if f.degree > 0 and len(p) > len(powers := f.powers()):
            return fmpq(1), Add(*(Mul(*self.expr_factors(f[n]), self.symbol**n) for n in powers))
        return fmpq(1), Add(*(self._term(monomial, c) for monomial, c in p.terms()))

    def _term(self, monomial: tuple[int, ...], c: fmpq) -> Expr:
        powers = (g ** int(n) for g, n in zip(self.generators, monomial, strict=True) if n)
        return Mul(Rational(int(c.p), int(c.q)), *powers)

    def shape(self, p: Frac) -> Expr:
        """A multiple of the polynomial `p`, by a number, that is pleasant to read."""
        return self._shape(p.num)[1]

    def by_generators(self, f: Frac, indices: list[int]) -> list[tuple[Expr, Frac]]:
        """`f` as a sum of (monomial in the given generators) * (coefficient), as far as the denominator allows."""
        groups: dict[tuple[int, ...], dict[tuple[int, ...], fmpq]] = {}
        for monomial, c in f.num.terms():
            rest = tuple(0 if i in indices else n for i, n in enumerate(monomial))
            groups.setdefault(tuple(int(monomial[i]) for i in indices), {})[rest] = c
        return [
            (
                Mul(*(self.generators[i] ** n for i, n in zip(indices, key, strict=True))),
                Frac(self.context.from_dict(terms), f.den),
            )
            for key, terms in groups.items()
        ]


def factored(e: Expr, x: Symbol) -> Expr:
    """`e` over one denominator, in lowest terms and factored."""
    field = Field(x, e)
    return field.expr(field.reduce(field(e)))
