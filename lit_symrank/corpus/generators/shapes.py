"""SHAPES: the kinds of integrand that people write, which random trees seldom hit."""

import sympy
from sympy import Expr, Rational

from lit_symrank.corpus.generators.calculus import Pair, integrated
from lit_symrank.corpus.generators.trees import Draw, X

_HALVES = [Rational(numerator, 2) for numerator in (1, 1, -1, -1, -1, 3, -3, 5, -5)]
_ROOTS = [*_HALVES, Rational(1, 3), Rational(-1, 3), Rational(2, 3), Rational(-2, 3), Rational(1, 4), Rational(-1, 4)]
_CIRCULAR = (sympy.sin, sympy.cos, sympy.tan, sympy.sec, sympy.csc, sympy.cot)
_HYPERBOLIC = (sympy.sinh, sympy.cosh, sympy.tanh, sympy.sech, sympy.csch, sympy.coth)


def _weight(draw: Draw) -> Expr:
    """A factor that makes a standard form a little harder."""
    kind = draw.rng.random()
    if kind < 0.7:
        return X ** draw.exponent((0, 0, 1, 1, 2, 3, 4, -1, -1, -2, -3))
    return draw.polynomial(draw.choice((1, 1, 2))) ** draw.choice((1, 1, -1, -1, -2))


def _rational(draw: Draw, variable: Expr = X) -> Expr:
    degrees = draw.choice(((1,), (2,), (2,), (1, 1), (1, 2), (2, 2), (3,), (4,)))
    below = sympy.Mul(*(draw.polynomial(degree, variable) ** draw.choice((1, 1, 1, 2)) for degree in degrees))
    return draw.polynomial(draw.choice((0, 0, 1, 2, 3)), variable) / below


def _radical(draw: Draw) -> Expr:
    kind = draw.rng.randrange(6)
    if kind < 2:
        return _weight(draw) * draw.polynomial(2) ** draw.choice(_HALVES)
    if kind == 2:
        return _weight(draw) * (draw.coefficient() + draw.coefficient() * X ** draw.rng.randint(1, 4)) ** draw.exponent(
            _ROOTS
        )
    if kind == 3:
        first, second = draw.polynomial(1), draw.polynomial(1)
        roots = (sympy.sqrt(first / second), first ** draw.choice(_HALVES) * second ** draw.choice(_HALVES))
        return _weight(draw) * draw.choice(roots)
    root = draw.polynomial(draw.choice((1, 1, 2))) ** Rational(1, draw.choice((2, 2, 2, 3)))
    beside = draw.choice((draw.coefficient(), draw.coefficient(), X, sympy.sqrt(X)))
    return _weight(draw) * (beside + root) ** draw.choice((-1, -1, -2, 2, Rational(1, 2)))


def _trigonometric(draw: Draw) -> Expr:
    family = _CIRCULAR if draw.chance(0.75) else _HYPERBOLIC
    angle = X if draw.chance(0.7) else draw.polynomial(1)

    def power() -> Expr:
        return draw.choice(family[: draw.choice((2, 6))])(angle) ** draw.choice((1, 1, 2, 2, 3, 4, 5))

    def combination() -> Expr:
        terms = [draw.coefficient() * draw.choice(family[:4])(angle) ** draw.choice((1, 1, 2)) for _ in range(2)]
        return terms[0] + draw.choice((draw.coefficient(), draw.coefficient(), terms[1], terms[1] + draw.coefficient()))

    kind = draw.rng.randrange(6)
    if kind == 0:
        return power() * power()
    if kind == 1:
        return power() * draw.choice(family[:2])(draw.rng.randint(2, 5) * angle) ** draw.choice((1, 1, 2, -1))
    if kind == 2:
        return draw.choice((_weight(draw), sympy.exp(draw.polynomial(1)), X * sympy.exp(X))) * power()
    above = draw.choice((sympy.S.One, power(), power(), combination()))
    return above * combination() ** draw.exponent((-1, -1, -1, -2, 2, *_HALVES[1:3]))


def _inverse(draw: Draw) -> Expr:
    """An inverse function times a weight, or times a power of the radicand in its own derivative."""
    partners = {sympy.asin: -1, sympy.acos: -1, sympy.atan: 1, sympy.acot: 1, sympy.asinh: 1, sympy.atanh: -1}
    function = draw.choice([*partners, sympy.asin, sympy.atan, sympy.asec, sympy.acosh, *[sympy.log] * 4])
    inner = (
        draw.argument() if function is not sympy.log or draw.chance(0.6) else draw.choice((_rational, _radical))(draw)
    )
    weight = _weight(draw)
    if function in partners and draw.chance(0.4):
        weight *= (1 + partners[function] * inner**2) ** draw.choice((*_HALVES, -1, -2))
    return weight * function(inner) ** draw.choice((1, 1, 1, 1, 2, 2, 3, -1))


def _exponential(draw: Draw) -> Expr:
    power = sympy.exp(draw.polynomial(1)) if draw.chance(0.85) else draw.rng.randint(2, 5) ** X
    kind = draw.rng.randrange(3)
    if kind == 0:
        return _rational(draw, power)
    if kind == 1:
        return power ** draw.choice((0, 1, 2)) * draw.polynomial(draw.choice((1, 2)), power) ** draw.choice(_ROOTS)
    return _weight(draw) * sympy.exp(draw.choice((draw.argument(), draw.polynomial(2), draw.polynomial(1))))


def shapes(draw: Draw) -> Pair | None:
    """Radicals, rational functions of trigonometric functions, products with inverse functions, and the like."""
    if draw.group:
        return integrated(_weight(draw) * draw.special())
    return integrated(draw.weighted({_radical: 5, _trigonometric: 6, _inverse: 4, _rational: 2, _exponential: 2})(draw))
