"""Random expressions: the elementary trees of Lample and Charton, and the special terms of the paper's Algorithm 1."""

import operator
import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import sympy
from sympy import Expr, Integer, Rational, Symbol

T = TypeVar("T")
Unary = Callable[[Expr], Expr]

X = Symbol("x")
PARAMETERS = sympy.symbols("a b c")
EXPONENT = Symbol("n")

_UNARY: dict[Unary, float] = {
    **dict.fromkeys((sympy.sqrt, sympy.exp, sympy.log, sympy.sin, sympy.cos), 4),
    sympy.tan: 2,
    **dict.fromkeys((sympy.atan, sympy.asin, sympy.sinh, sympy.cosh), 1),
    **dict.fromkeys((sympy.acos, sympy.tanh, sympy.asinh, sympy.acosh, sympy.atanh, sympy.sec, sympy.cot), 0.5),
}
_BINARY = {operator.add: 4, operator.sub: 2, operator.mul: 5, operator.truediv: 3}


def _with_order(*functions: Callable[..., Expr], orders: Sequence[int]) -> list[Callable[["Draw", Expr], Expr]]:
    def bind(function: Callable[..., Expr]) -> Callable[["Draw", Expr], Expr]:
        return lambda draw, z: function(draw.choice(orders), z)

    return [bind(function) for function in functions]


def _plain(*functions: Unary) -> list[Callable[["Draw", Expr], Expr]]:
    def bind(function: Unary) -> Callable[["Draw", Expr], Expr]:
        return lambda draw, z: function(z)

    return [bind(function) for function in functions]


# Evaluating it means asking `simplify` whether the argument is 1.
_polylog = partial(sympy.polylog, evaluate=False)
_THIRDS = [Rational(1, 3), Rational(2, 3), Rational(4, 3)]
GROUPS = {
    "bessel": _with_order(sympy.besseli, sympy.besselj, sympy.besselk, sympy.bessely, orders=(0, 1, 2)),
    "gamma": _plain(sympy.gamma, sympy.loggamma, sympy.digamma),
    "gamma2": [*_with_order(sympy.uppergamma, orders=_THIRDS), *_with_order(sympy.polygamma, orders=(1, 2))],
    # At a numeric degree these are mere polynomials.
    "orthogonal": _with_order(sympy.chebyshevt, sympy.chebyshevu, sympy.hermite, sympy.legendre, orders=[EXPONENT]),
    "elliptic": _plain(sympy.elliptic_e, sympy.elliptic_k),
    "elliptic2": [
        lambda draw, z: sympy.elliptic_e(z, draw.choice(_THIRDS[:2])),
        lambda draw, z: sympy.elliptic_f(z, draw.choice(_THIRDS[:2])),
    ],
    "error": _plain(sympy.erf, sympy.erfc, sympy.erfi, sympy.fresnelc, sympy.fresnels),
    "exponential_integral": _plain(sympy.Ei, sympy.Si, sympy.Ci, sympy.Shi, sympy.Chi),
    "polylog": _with_order(_polylog, orders=(2, 3, 4)),
    "dilog": _plain(lambda z: _polylog(2, 1 - z)),
    "piecewise": _plain(sympy.Abs, sympy.Abs, sympy.sign, sympy.floor, sympy.ceiling),
}
"""The groups of the paper's Table 4, each with those of its functions that SymPy can differentiate and evaluate."""


class Draw:
    """The random choices of one sample. `symbolic` allows symbols as coefficients; `group` is a key of GROUPS."""

    def __init__(self, rng: random.Random, symbolic: bool = False, group: str | None = None) -> None:
        self.rng, self.group = rng, group
        self._symbols = PARAMETERS[: rng.choice((1, 1, 2, 2, 3))] if symbolic else ()
        self._symbols_drawn = 0

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def choice(self, options: Sequence[T]) -> T:
        return self.rng.choice(options)

    def weighted(self, weights: dict[T, float] | dict[T, int]) -> T:
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def integer(self, largest: int = 5) -> Expr:
        return Integer(self.choice((1, 1, -1)) * self.rng.randint(1, largest))

    def coefficient(self) -> Expr:
        """Never zero."""
        if self._symbols and self.chance(0.6):
            self._symbols_drawn += 1
            return self._symbols[(self._symbols_drawn - 1) % len(self._symbols)]
        return self.integer()

    def exponent(self, options: Sequence[int | Expr]) -> Expr:
        return EXPONENT if self._symbols and self.chance(0.12) else sympy.sympify(self.choice(options), strict=True)

    def polynomial(self, degree: int, variable: Expr = X) -> Expr:
        """Of exactly this degree, and sparse."""
        powers = [degree, *(power for power in range(degree) if self.chance(0.8 if power == 0 else 0.4))]
        return sympy.Add(*((self.coefficient() if self.chance(0.7) else 1) * variable**power for power in powers))

    def argument(self) -> Expr:
        """What people put inside a function: mostly `x`, or something linear."""
        kind = self.rng.random()
        if kind < 0.45:
            return X
        if kind < 0.8:
            return self.polynomial(1)
        return self.choice((X**2, 1 / X, sympy.sqrt(X), sympy.log(X), sympy.exp(X), self.coefficient() * X**2))

    def tree(self, operators: int) -> Expr:
        """An elementary expression in `x`, with this many operators."""
        if operators == 0:
            return X
        kind = self.rng.random()
        if kind < 0.3:
            return self.weighted(_UNARY)(self.tree(operators - 1))
        if kind < 0.4:
            return self.tree(operators - 1) ** self.exponent((2, 2, 2, 3, 3, 4, -1, -2, Rational(1, 3), Rational(3, 2)))
        left = self.rng.randrange(operators)
        parts = [self.tree(left), self.tree(operators - 1 - left)]
        if X in parts and self.chance(0.55):
            parts[parts.index(X)] = self.coefficient()
        return self.weighted(_BINARY)(*parts)

    def special(self) -> Expr:
        assert self.group
        return self.choice(GROUPS[self.group])(self, self.argument())

    def expression(self, operators: int) -> Expr:
        """An elementary tree or, if there is a group, one of its functions combined with a few more terms."""
        if not self.group:
            return self.tree(operators)
        result = self.special()
        for _ in range(self.rng.randint(0, min(2, operators))):
            term = self.special() if self.chance(0.5) else self.tree(self.rng.randint(0, 2))
            result = self.weighted(_BINARY)(result, term)
        return result
