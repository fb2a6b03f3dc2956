"""An integrand as a function of the sine and cosine, circular or hyperbolic, of one angle."""

from dataclasses import dataclass
from functools import lru_cache

import sympy
from sympy import Dummy, Expr, S, Symbol, chebyshevt_poly, chebyshevu_poly
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from lit_symrank.integration.methods.search import Unsolved
from lit_symrank.integration.methods.shapes import (
    CIRCULAR,
    all_kernels,
    common_unit,
    derivative,
    linear,
    looks_negative,
    multiple,
    substitute,
)
from lit_symrank.integration.methods.substitutions import from_pair

MAX_MULTIPLE = 30
SINE, COSINE = Dummy("s"), Dummy("c")


@dataclass(frozen=True)
class Circle:
    """cos**2 + sign*sin**2 == 1."""

    sign: int
    sin: type
    cos: type
    tan: type
    atan: type

    def square(self, variable: Symbol) -> Expr:
        """The square of SINE or COSINE in terms of the other."""
        return 1 - self.sign * SINE**2 if variable == COSINE else self.sign * (1 - COSINE**2)


TRIGONOMETRIC = Circle(1, sympy.sin, sympy.cos, sympy.tan, sympy.atan)
HYPERBOLIC = Circle(-1, sympy.sinh, sympy.cosh, sympy.tanh, sympy.atanh)


def circle_of(e: Expr) -> Circle:
    return HYPERBOLIC if isinstance(e, HyperbolicFunction) else TRIGONOMETRIC


def is_angular(e: Expr) -> bool:
    return isinstance(e, CIRCULAR) and not isinstance(e, sympy.sinc)


@dataclass(frozen=True)
class Angle:
    """`integrand` is the original in SINE and COSINE of `value`, a linear function with the given `slope`."""

    integrand: Expr
    value: Expr
    slope: Expr
    circle: Circle

    def restore(self, e: Expr) -> Expr:
        return substitute(e, {SINE: self.circle.sin(self.value), COSINE: self.circle.cos(self.value)})


@lru_cache(maxsize=256)
def one_angle(f: Expr, x: Symbol) -> Angle:
    found = [k for k in all_kernels(f, x) if is_angular(k) and linear(k.args[0], x)]
    if len({circle_of(k) for k in found}) != 1 or f.has(SINE, COSINE):
        raise Unsolved
    circle, arguments = circle_of(found[0]), [k.args[0] for k in found]
    value = common_unit(arguments) or common_unit([derivative(argument, x) * x for argument in arguments])
    if value is None:
        raise Unsolved
    value = -value if looks_negative(derivative(value, x)) else value
    slope, values = derivative(value, x), {}
    for kernel, argument in zip(found, arguments, strict=True):
        n = int(multiple(derivative(argument, x), slope))
        if abs(n) > MAX_MULTIPLE:
            raise Unsolved
        sine, cosine = SINE * chebyshevu_poly(abs(n) - 1, COSINE) * (n // abs(n)), chebyshevt_poly(abs(n), COSINE)
        if (phase := substitute(argument - n * value, {x: S.Zero}).expand()) != 0:
            s, c = circle.sin(phase), circle.cos(phase)
            sine, cosine = sine * c + cosine * s, cosine * c - circle.sign * sine * s
        values[kernel] = from_pair(kernel, sine, cosine)
    return Angle(substitute(f, values), value, slope, circle)


def only_angle(f: Expr, x: Symbol) -> Angle:
    """`one_angle`, for an integrand that holds x nowhere else."""
    angle = one_angle(f, x)
    if angle.integrand.has(x):
        raise Unsolved
    return angle
