"""A normal form in which the order and bracketing of sums and products are gone.

It does the light arithmetic that Maple and SymPy both do on input (`x*x` is `x^2`, `a/b` is `a*b^-1`), in a small
fraction of SymPy's time.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from lit_symrank.errors import ExpressionError
from lit_symrank.expr import limits

Number: TypeAlias = int | Fraction
# A str is a symbol.
Term: TypeAlias = "Number | str | Sum | Product | Call"


class Sum(NamedTuple):
    """Pairs of a term and its coefficient. The constant is the coefficient of the term 1."""

    terms: frozenset[tuple[Term, Number]]


class Product(NamedTuple):
    """A coefficient and pairs of a base and its exponent."""

    coefficient: Number
    factors: frozenset[tuple[Term, Term]]


class Call(NamedTuple):
    """A function's value, or with no arguments a constant."""

    name: str
    arguments: tuple[Term, ...]


_NUMBERS = (int, Fraction)
_E = Call("exp", (1,))


class TermBuilder:
    """A `Builder` of terms, which also collects the symbols it meets."""

    def __init__(self) -> None:
        self.symbols: set[str] = set()

    def integer(self, value: int) -> Term:
        return value

    def decimal(self, text: str) -> Term:
        return Call("FLOAT", (repr(float(text)),))

    def constant(self, name: str) -> Term:
        return _E if name == "E" else Call(name, ())

    def symbol(self, name: str) -> Term:
        self.symbols.add(name)
        return name

    def add(self, terms: Sequence[Term]) -> Term:
        coefficients: dict[Term, Number] = {}
        for term in terms:
            for part, coefficient in summands(term):
                coefficients[part] = _checked(coefficients[part] + coefficient) if part in coefficients else coefficient
        kept = [pair for pair in coefficients.items() if pair[1]]
        if len(kept) > 1:
            return Sum(frozenset(kept))
        return self.multiply(kept[0]) if kept else 0

    def multiply(self, factors: Sequence[Term]) -> Term:
        coefficient: Number = 1
        exponents: dict[Term, list[Term]] = {}
        for factor in factors:
            if isinstance(factor, Product):
                if factor.coefficient != 1:
                    coefficient = _checked(coefficient * factor.coefficient)
                for base, exponent in factor.factors:
                    exponents.setdefault(base, []).append(exponent)
            elif isinstance(factor, str | tuple):
                exponents.setdefault(factor, []).append(1)
            else:
                coefficient = factor if coefficient == 1 else _checked(coefficient * factor)
        if all(len(found) == 1 for found in exponents.values()):
            return _product(coefficient, [(base, found[0]) for base, found in exponents.items()])
        return self.multiply([coefficient, *(self.power(base, self.add(found)) for base, found in exponents.items())])

    def power(self, base: Term, exponent: Term) -> Term:
        if exponent == 1 or base == 1:
            return base
        if exponent == 0:
            return 1
        if base == _E:
            return Call("exp", (exponent,))
        if isinstance(exponent, int):
            if isinstance(base, Product):
                powers = [self.power(inner, self.multiply([power, exponent])) for inner, power in base.factors]
                return self.multiply([self.power(base.coefficient, exponent), *powers])
            if isinstance(base, _NUMBERS):
                if base == 0 and exponent < 0:
                    raise ExpressionError("the expression divides by zero")
                limits.check_power(base.numerator, base.denominator, exponent)
                return _checked(Fraction(base) ** exponent)
        return Product(1, frozenset([(base, exponent)]))

    def call(self, name: str, arguments: Sequence[Term]) -> Term:
        return Call(name, tuple(arguments))


def summands(term: Term) -> Iterable[tuple[Term, Number]]:
    """A term as (part, coefficient) pairs. A number times a sum is multiplied out, as in Maple and SymPy."""
    if isinstance(term, Sum):
        return term.terms
    if isinstance(term, Product) and term.coefficient != 1:
        rest = _product(1, list(term.factors))
        if isinstance(rest, Sum):
            return [(part, _checked(coefficient * term.coefficient)) for part, coefficient in rest.terms]
        return [(rest, term.coefficient)]
    return [(term, 1)] if isinstance(term, str | tuple) else [(1, term)]


def _product(coefficient: Number, factors: list[tuple[Term, Term]]) -> Term:
    if not (factors and coefficient):
        return coefficient
    if coefficient == 1 and len(factors) == 1 and factors[0][1] == 1:
        return factors[0][0]
    return Product(coefficient, frozenset(factors))


def _checked(number: Number) -> Number:
    limits.check_power(number.numerator, number.denominator)
    return number.numerator if number.denominator == 1 else number
