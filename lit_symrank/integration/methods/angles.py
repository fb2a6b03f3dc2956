"""An integrand as a function of the sine and cosine, circular or hyperbolic, of one angle."""

from dataclasses import dataclass, replace
from functools import lru_cache

import sympy
from sympy import Dummy, Expr, S, Symbol, chebyshevt_poly, chebyshevu_poly
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from lit_symrank.integration.methods.field import factored
from lit_symrank.integration.methods.search import Unsolved
from lit_symrank.integration.methods.shapes import (
    CIRCULAR,
    all_kernels,
    common_unit,
    derivative,
    kernels,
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
    pair: tuple[Expr, Expr]  # What SINE and COSINE stand for.

    def restore(self, e: Expr) -> Expr:
        return substitute(e, {SINE: self.pair[0], COSINE: self.pair[1]})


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
    return Angle(substitute(f, values), value, slope, circle, (circle.sin(value), circle.cos(value)))


def rotated(angle: Angle) -> Angle:
    """Shift the angle so that a + b*cos + c*sin, in a denominator or a radical, becomes a + r*cos."""
    bases = {e.base for e in angle.integrand.atoms(sympy.Pow) if not (e.exp.is_Integer and e.exp > 0)}
    mixed = [base for base in bases if base.has(SINE) and base.has(COSINE)]
    if len(mixed) != 1 or angle.circle is not TRIGONOMETRIC:
        raise Unsolved
    g, base = angle.integrand, mixed[0]
    if not base.is_polynomial(SINE, COSINE):
        g = factored(g, SINE)
        if g == angle.integrand or kernels(g, SINE):
            raise Unsolved
        return rotated(replace(angle, integrand=g))
    b, c = derivative(base, COSINE), derivative(base, SINE)
    if (b * c).has(SINE, COSINE) or (r := sympy.sqrt(factored(b**2 + c**2, SINE))) == 0:
        raise Unsolved
    turned = {COSINE: (b * COSINE - c * SINE) / r, SINE: (c * COSINE + b * SINE) / r}
    turned[base] = substitute(base, {SINE: S.Zero, COSINE: S.Zero}) + r * COSINE
    sine, cosine = angle.pair
    pair = (b * sine - c * cosine) / r, (b * cosine + c * sine) / r
    return replace(angle, integrand=substitute(g, turned), value=angle.value - sympy.atan2(c, b), pair=pair)


def only_angle(f: Expr, x: Symbol) -> Angle:
    """`one_angle`, for an integrand that holds x nowhere else."""
    angle = one_angle(f, x)
    if angle.integrand.has(x):
        raise Unsolved
    return angle
