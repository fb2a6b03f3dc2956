"""Floats are integrated as exact rationals and come back as floats."""

from fractions import Fraction
from functools import lru_cache

import sympy
from sympy import Expr, Float, Rational

_DOUBLE_BITS = 53
_ALL_DIGITS = 10**15
"""Past this, a whole number has more digits than a double is sure of."""


@lru_cache(maxsize=16)  # Each method of a portfolio asks again.
def rationalise(expr: Expr) -> Expr:
    """Replace each float by the rational its writer meant: `0.1` by 1/10, the double nearest 1/3 by 1/3."""
    return expr.xreplace({number: _rational(number) for number in expr.atoms(Float)})


def _rational(number: Float) -> Rational:
    double = float(number)
    if number._prec > _DOUBLE_BITS or Float(double) != number:
        return Rational(str(number))
    simple = Fraction(double).limit_denominator(1000)
    return Rational(simple if float(simple) == double and abs(double) < _ALL_DIGITS else Fraction(repr(double)))


def with_floats_of(integrand: Expr, answer: Expr) -> Expr:
    """Write the fractions of `answer` as floats, as precise as those of `integrand`, if it has any."""
    floats = integrand.atoms(Float)
    if not floats:
        return answer
    digits = max(15, *(sympy.core.evalf.prec_to_dps(number._prec) for number in floats))
    exponents = {_rational(power.exp) for power in integrand.atoms(sympy.Pow) if power.exp.is_Float}

    def convert(node: Expr) -> Expr:
        if isinstance(node, Expr) and node.is_number and node.is_real:
            return node if node.is_Integer and abs(node) < _ALL_DIGITS else node.evalf(digits)
        # Rounding would move the steps of these, or break their structure.
        if not node.args or isinstance(node, sympy.RootSum | sympy.floor | sympy.Derivative):
            return node
        if node.is_Pow and node.exp.is_Rational and all(node.exp.q != exponent.q for exponent in exponents):
            return convert(node.base) ** node.exp
        number, sums = node.args[0], [factor for factor in node.args if factor.is_Add]
        if node.is_Mul and sums and number.is_Rational and number.q > 1:
            # A common denominator shortens fractions, but only obscures floats.
            return convert(number * sums[0]) * convert(node / number / sums[0])
        return node.func(*map(convert, node.args))

    return convert(answer)
