"""Other ways to write a term, found by treating it as a fraction of polynomials in x and in whatever else it holds."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, lru_cache
from math import floor, gcd, lcm
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from lit_symrank.expr.terms import Call, Number, Product, Sum, Term, TermBuilder, summands

Polynomial = Any

_MAX_KERNELS = 12
_MAX_TERMS = 60
_MAX_DEGREE = 100
_MAX_BITS = 256
_MAX_NODES = 2000
_RING = fmpq_mpoly_ctx.get(("k", _MAX_KERNELS), "lex")
_GENERATORS, _ONE = _RING.gens(), _RING.constant(1)
_BUILD = TermBuilder()


class TooLargeError(Exception):
    """The algebra would take longer than it is worth."""


class Quotient:
    """A term in lowest terms, over its kernels: the variable, and then the likes of `sin(x)`, `pi` and `x^(1/2)`."""

    def __init__(self, term: Term, variable: str, expansions: dict[Term, Term] | None = None) -> None:
        # Shared with inner quotients. A base is met twice at each level, which would take exponential time.
        self._expansions = {} if expansions is None else expansions
        self.kernels: list[Term] = [variable]
        self.variable = variable
        self.numerator, self.denominator = self._fraction(term)

    def expanded(self) -> Term:
        """A sum of monomials, and a proper fraction if one is left over."""
        below = _BUILD.power(self._factored_denominator, -1)
        if len(self.denominator) == 1:
            return _BUILD.add([_BUILD.multiply([term, below]) for term in self._terms(self.numerator)])
        whole, rest = divmod(self.numerator, self.denominator)
        return _BUILD.add([*self._terms(whole), _BUILD.multiply([self._factored(_checked(rest)), below])])

    def factored(self) -> Term:
        return _BUILD.multiply([self._factored(self.numerator), _BUILD.power(self._factored_denominator, -1)])

    def collected(self) -> Term:
        """With the numerator's common factor pulled out of it."""
        if self.numerator == 0:
            return 0
        monomial = self.numerator.term_content()
        rest = self.numerator / monomial
        numbers = rest.coeffs()
        content = fmpq(gcd(*(int(each.p) for each in numbers)), lcm(*(int(each.q) for each in numbers)))
        content *= 1 if numbers[0] > 0 else -1
        below = _BUILD.power(self._factored_denominator, -1)
        return _BUILD.multiply([*self._terms(monomial * content), _BUILD.add(self._terms(rest / content)), below])

    @cached_property
    def _factored_denominator(self) -> Term:
        return self._factored(self.denominator)

    def _factored(self, polynomial: Polynomial) -> Term:
        content, factors = polynomial.factor()
        powers = (_BUILD.power(_BUILD.add(self._terms(factor)), int(times)) for factor, times in factors)
        return _BUILD.multiply([_number(content), *powers])

    def _terms(self, polynomial: Polynomial) -> list[Term]:
        return [
            _BUILD.multiply(
                [_number(number), *(_BUILD.power(k, int(n)) for k, n in zip(self.kernels, powers, strict=False) if n)]
            )
            for powers, number in polynomial.terms()
        ]

    def _fraction(self, term: Term) -> tuple[Polynomial, Polynomial]:
        if isinstance(term, str):
            return self._kernel(term), _ONE
        if isinstance(term, Call):
            return self._kernel(Call(term.name, tuple(map(self._inner, term.arguments)))), _ONE
        if isinstance(term, Sum):
            above, below = _ONE * 0, _ONE
            for part, coefficient in sorted(term.terms, key=_spelling):
                top, bottom = self._fraction(part)
                above, below = _lowest(above * bottom + top * _constant(coefficient) * below, below * bottom)
            return above, below
        if not isinstance(term, Product):
            return _constant(term), _ONE
        above, below = _constant(term.coefficient), _ONE
        for base, exponent in sorted(term.factors, key=_spelling):
            whole = floor(exponent) if isinstance(exponent, int | Fraction) else 0
            if abs(whole) > _MAX_DEGREE:
                raise TooLargeError
            top, bottom = self._fraction(base)[:: 1 if whole > 0 else -1] if whole else (_ONE, _ONE)
            for _ in range(abs(whole)):  # One at a time, so that growth is caught early.
                above, below = _lowest(above * top, below * bottom)
            if exponent != whole:
                rest = self._inner(_BUILD.add([exponent, -whole]))
                above *= self._kernel(_BUILD.power(self._inner(base), rest))
        return _lowest(above, below)

    def _inner(self, term: Term) -> Term:
        if isinstance(term, tuple) and term not in self._expansions:
            expanded = self._expansions[term] = Quotient(term, self.variable, self._expansions).expanded()
            if _size(expanded) > _MAX_NODES:
                raise TooLargeError
        return self._expansions.get(term, term)

    def _kernel(self, term: Term) -> Polynomial:
        if term not in self.kernels:
            if len(self.kernels) == _MAX_KERNELS:
                raise TooLargeError
            self.kernels.append(term)
        return _GENERATORS[self.kernels.index(term)]


def power_rule(term: Term, variable: str) -> Term:
    """Integrate the summands that are a constant times a power of the variable, and mark the others as left to do."""
    done: list[Term] = []
    for part, coefficient in summands(term):
        factors = dict(part.factors) if isinstance(part, Product) else {part: 1}
        exponent = factors.pop(variable, 0)
        if not isinstance(exponent, int | Fraction) or any(
            holds(each, variable) for f in factors.items() for each in f
        ):
            done.append(_BUILD.multiply([coefficient, Call("Integral", (part,))]))
        else:
            last = Call("log", (variable,)) if exponent == -1 else 1 / Fraction(exponent + 1)
            done.append(_BUILD.multiply([coefficient, part, variable, last]))
    return _BUILD.add(done)


def parts(term: Term) -> Iterator[Term]:
    """Those one level down."""
    if isinstance(term, Call):
        yield from term.arguments
    elif isinstance(term, Sum | Product):
        for pair in term[-1]:
            yield from pair


def _size(term: Term) -> int:
    return 1 + sum(map(_size, parts(term)))


def holds(term: Term, variable: str) -> bool:
    return term == variable or any(holds(part, variable) for part in parts(term))


@lru_cache(maxsize=4096)
def _spelling(item: object) -> str:
    """A key to sort by. A set's own order changes from one process to the next."""
    if isinstance(item, frozenset):
        return " ".join(sorted(map(_spelling, item)))
    return f"({' '.join(map(_spelling, item))})" if isinstance(item, tuple) else str(item)


def _lowest(above: Polynomial, below: Polynomial) -> tuple[Polynomial, Polynomial]:
    above, below = _checked(above), _checked(below)
    if below == 0:
        raise ZeroDivisionError
    if below.is_one():
        return above, below
    common = above.gcd(below)
    return above / common, below / common


def _checked(polynomial: Polynomial) -> Polynomial:
    if len(polynomial) > _MAX_TERMS or polynomial.total_degree() > _MAX_DEGREE:
        raise TooLargeError
    if len(polynomial) and polynomial.leading_coefficient().height_bits() > _MAX_BITS:
        raise TooLargeError
    return polynomial


def _constant(number: Number) -> Polynomial:
    if max(abs(number.numerator), number.denominator).bit_length() > _MAX_BITS:
        raise TooLargeError
    return _RING.constant(fmpq(number.numerator, number.denominator))


def _number(number: Any) -> Number:
    return int(number.p) if number.q == 1 else Fraction(int(number.p), int(number.q))
