"""Rational functions on FLINT's polynomials, seen as functions of their first variable."""

from __future__ import annotations

from typing import Any

# A flint.fmpq_mpoly in lexicographic order, so that division by it is division in the first variable.
Polynomial = Any


class Frac:
    """A quotient of polynomials in lowest terms. With a denominator free of x it serves as a polynomial in x."""

    __slots__ = ("den", "num")

    def __init__(self, num: Polynomial, den: Polynomial | None = None) -> None:
        if den is None:
            den = num.context().constant(1)
        elif not den.is_one():
            if den.is_zero():
                raise ZeroDivisionError
            common = num.gcd(den) * den.leading_coefficient()
            num, den = num / common, den / common
        self.num, self.den = num, den

    def _lift(self, other: Frac | int) -> Frac:
        return other if isinstance(other, Frac) else Frac(self.num.context().constant(other))

    def __add__(self, other: Frac | int) -> Frac:
        other = self._lift(other)
        if self.den == other.den:
            return Frac(self.num + other.num, self.den)
        common = self.den.gcd(other.den)
        left, right = other.den / common, self.den / common
        return Frac(self.num * left + other.num * right, self.den * left)

    def __neg__(self) -> Frac:
        return Frac(-self.num, self.den)

    def __sub__(self, other: Frac | int) -> Frac:
        return self + -other

    def __mul__(self, other: Frac | int) -> Frac:
        other = self._lift(other)
        return Frac(self.num * other.num, self.den * other.den)

    def __truediv__(self, other: Frac | int) -> Frac:
        other = self._lift(other)
        return Frac(self.num * other.den, self.den * other.num)

    def __pow__(self, n: int) -> Frac:
        return Frac(self.num**n, self.den**n) if n >= 0 else Frac(self.den**-n, self.num**-n)

    def __bool__(self) -> bool:
        return not self.num.is_zero()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frac) and self.num == other.num and self.den == other.den

    def __repr__(self) -> str:
        return f"({self.num})/({self.den})"

    @property
    def numerator(self) -> Frac:
        return Frac(self.num)

    @property
    def denominator(self) -> Frac:
        return Frac(self.den)

    @property
    def degree(self) -> int:
        """The numerator's degree in x; -1 for zero."""
        return int(self.num.degrees()[0])

    @property
    def lead(self) -> Frac:
        return self[self.degree]

    def __getitem__(self, power: int) -> Frac:
        """The coefficient of `x**power`."""
        x = self.num.context().gen(0)
        return Frac(self.num // x**power % x, self.den)

    def depends_on(self, index: int = 0) -> bool:
        return bool(self.num.degrees()[index] > 0 or self.den.degrees()[index] > 0)

    def diff(self, index: int = 0) -> Frac:
        if self.den.degrees()[index] == 0:
            return Frac(self.num.derivative(index), self.den)
        return Frac(self.num.derivative(index) * self.den - self.num * self.den.derivative(index), self.den**2)

    def divide(self, divisor: Frac) -> tuple[Frac, Frac]:
        """Quotient and remainder of two polynomials in x."""
        scale = divisor.numerator.lead.num ** max(self.degree - divisor.degree + 1, 0)
        quotient, remainder = divmod(self.num * scale, divisor.num)
        return Frac(quotient * divisor.den, self.den * scale), Frac(remainder, self.den * scale)

    def __mod__(self, modulus: Frac) -> Frac:
        """The polynomial of least degree that agrees with this function at the roots of `modulus`."""
        if self.den.degrees()[0] == 0:
            return self.divide(modulus)[1]
        previous, current = modulus, self.denominator % modulus
        before, inverse = self._lift(0), self._lift(1)
        while current.degree > 0:
            quotient, remainder = previous.divide(current)
            previous, current, before, inverse = current, remainder, inverse, before - quotient * inverse
        return (self.numerator % modulus * inverse / current) % modulus

    def at(self, value: Frac) -> Frac:
        """This function of `value` in place of x."""

        def horner(polynomial: Frac) -> Frac:
            total = self._lift(0)
            for power in range(polynomial.degree, -1, -1):
                total = total * value + polynomial[power]
            return total

        return horner(self.numerator) / horner(self.denominator)

    def factors(self) -> list[tuple[Frac, int]]:
        """The irreducible factors that hold x, with negative multiplicities for the denominator's."""
        return [
            (Frac(factor), sign * int(count))
            for sign, polynomial in ((1, self.num), (-1, self.den))
            if polynomial.degrees()[0] > 0
            for factor, count in polynomial.factor()[1]
            if factor.degrees()[0] > 0
        ]

    def poles(self) -> list[tuple[Frac, int]]:
        return self.denominator.factors()

    def powers(self) -> list[int]:
        """The powers of x that occur in the numerator."""
        return sorted({int(monomial[0]) for monomial in self.num.monoms()})

    @property
    def terms(self) -> int:
        """A cheap measure of complexity."""
        return len(self.num) + len(self.den)
