"""Each function the verifier knows: its value as a ball, its value in doubles, and where it is not analytic.

Values on branch cuts follow SymPy's `evalf`, since that is what users will get from an answer.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import add, mul
from typing import Any

import mpmath
import numpy as np
import sympy
from flint import acb, acb_poly, arb, ctx
from numpy.typing import NDArray

Doubles = NDArray[np.complex128]
Edges = Callable[..., Sequence[Doubles]]

NAN = acb("nan", "nan")
_ZERO, _HALF = acb(0), acb(0.5)
NOISE = 1e-12
"""A part of a double this much smaller than the other part is rounding error."""


@dataclass(frozen=True)
class Primitive:
    """One operation of a compiled expression."""

    ball: Callable[..., Any]
    double: Callable[..., Any] | None = None
    """Vectorised. Without one, `ball` is called point by point."""
    edges: Edges | None = None
    """Quantities whose real or imaginary part vanishes wherever the operation is not analytic."""
    steps: bool = False
    """Whether it is piecewise, and so neither holomorphic nor continuous in parameters."""


def snap(z: acb) -> acb:
    """Put a ball that straddles an axis on it, so that rounding never picks the side of a branch cut."""
    imag = z.imag
    if imag.is_zero():
        return z
    real = z.real
    if imag.contains(0):
        return acb(real) if imag.rad() < abs(real) * NOISE else z
    return acb(0, imag) if real.contains(0) and real.rad() < abs(imag) * NOISE else z


def _snap_doubles(z: Doubles) -> Doubles:
    return np.where(np.abs(z.imag) <= NOISE * np.abs(z.real), z.real, z)


def _below_right_cut(function: Callable[[Doubles], Doubles]) -> Callable[[Doubles], Doubles]:
    """NumPy continues `asin` and `atanh` on to (1, oo) from above, SymPy from below."""

    def evaluate(z: Doubles) -> Doubles:
        z = _snap_doubles(z)
        return function(np.where((z.imag == 0) & (z.real > 1), z.conj(), z))

    return evaluate


def to_double(z: acb) -> complex:
    return complex(z) if z.is_finite() else complex("nan")


def to_sympy(z: acb) -> sympy.Expr:
    real, imag = (sympy.Float(mpmath.mp.make_mpf(part.mid()._mpf_), precision=ctx.prec) for part in (z.real, z.imag))
    if z.is_exact() and z.imag.is_zero() and z.real.is_integer():
        return sympy.Integer(int(z.real.unique_fmpz()))
    return real + sympy.I * imag


def by_sympy(build: Callable[..., sympy.Expr], *args: acb) -> acb:
    """Evaluate what FLINT cannot, with an error that is estimated and not proved."""
    if not all(arg.is_finite() for arg in args):
        return NAN
    digits = int(ctx.prec * 0.30103)
    try:
        parts = build(*(to_sympy(snap(arg)) for arg in args)).evalf(digits).as_real_imag()
    except (ArithmeticError, ValueError, TypeError, NotImplementedError, mpmath.libmp.NoConvergence):
        return NAN
    if not all(part.is_Number and part.is_finite for part in parts):
        return NAN
    value = acb(*(arb(mpmath.mp.make_mpf(sympy.Float(part, digits)._mpf_)) for part in parts))
    accuracy = min([ctx.prec, *(arg.rel_accuracy_bits() for arg in args if not arg.contains(0))])
    error = arb(0, abs(value).upper() * arb(2) ** (16 - accuracy))
    return value + (acb(error) if value.imag.is_zero() else acb(error, error))


def _at_zero(*args: Doubles) -> Sequence[Doubles]:
    return args[-1:]


def _at_one(*args: Doubles) -> Sequence[Doubles]:
    return (args[-1] - 1,)


def _at_units(z: Doubles) -> Sequence[Doubles]:
    return z - 1, z + 1


def _at_imaginary_units(z: Doubles) -> Sequence[Doubles]:
    return (1 + z * z,)


def _anywhere_usual(*args: Doubles) -> Sequence[Doubles]:
    return [z + shift for z in args for shift in (0, 1, -1)]


def _at_integers(z: Doubles) -> Sequence[Doubles]:
    return (np.sin(np.pi * z.real) + 1j * np.sin(np.pi * z.imag),)


def _at_equality(a: Doubles, b: Doubles) -> Sequence[Doubles]:
    return (a - b,)


def _elliptic_edges(*args: Doubles) -> Sequence[Doubles]:
    *characteristic, angle, parameter = args
    square = np.sin(angle) ** 2
    return [np.cos(angle), *(1 - factor * square for factor in (parameter, *characteristic))]


def _cut(ball: Callable[..., acb], edges: Edges = _at_zero, double: Callable[..., Any] | None = None) -> Primitive:
    """A function with a branch cut, its arguments in SymPy's order."""
    return Primitive(lambda *args: ball(*map(snap, args)), double, edges)


def _of_reciprocal(inner: Primitive, at_zero: Callable[[], acb] = lambda: NAN) -> Primitive:
    double, edges = inner.double, inner.edges
    assert double is not None
    assert edges is not None
    return Primitive(
        lambda z: at_zero() if z.is_zero() else inner.ball(1 / z), lambda z: double(1 / z), lambda z: (z, *edges(1 / z))
    )


def _sign(z: acb) -> acb:
    """-1, 0 or 1 for a real ball. One too narrow round zero to be anything else is zero."""
    z = snap(z)
    if z.contains(0):
        return _ZERO if z.rad() < arb(2) ** (-ctx.prec * 3 // 4) else NAN
    return acb(z.real.sgn()) if z.imag.is_zero() else NAN


def _comparison(*accepted: int) -> Primitive:
    def ball(a: acb, b: acb) -> acb:
        sign = _sign(a - b)
        return acb(int(float(sign.real) in accepted)) if sign.is_finite() else NAN

    return Primitive(ball, lambda a, b: np.isin(np.sign((a - b).real), accepted) + 0j, _at_equality, steps=True)


def _floor(z: acb) -> acb:
    nearest = acb((z.real.mid() + 0.5).floor(), (z.imag.mid() + 0.5).floor())
    below = [_sign(acb(part)) for part in ((z - nearest).real, (z - nearest).imag)]
    return nearest - acb(*(int(sign == -1) for sign in below)) if all(s.is_finite() for s in below) else NAN


def _select(condition: acb, chosen: acb, otherwise: acb) -> acb:
    return otherwise if condition.is_zero() else chosen if condition.is_finite() else NAN


def _atan2(y: acb, x: acb) -> acb:
    y, x = snap(y), snap(x)
    if y.imag.is_zero() and x.imag.is_zero():
        return acb(arb.atan2(y.real, x.real))
    return -1j * snap((x + 1j * y) / snap(x * x + y * y).sqrt()).log()


def _hypergeometric(upper_count: int, *args: acb) -> acb:
    upper, lower, z = list(args[:upper_count]), list(args[upper_count:-1]), args[-1]
    if (len(upper), len(lower)) == (2, 1):
        (a, b), (c,) = upper, lower
        # FLINT must be told which differences are integers: thirds are not exact as balls.
        whole = {"ab": a - b, "ac": a - c, "bc": b - c, "abc": a + b - c}
        return z.hypgeom_2f1(a, b, c, **{name: value.contains_integer() for name, value in whole.items()})
    if len(upper) <= len(lower) or abs(z) < 0.9:
        value = z.hypgeom(upper, lower)
        if value.rel_accuracy_bits() > ctx.prec // 2:
            return value
    return by_sympy(lambda *exact: sympy.hyper(exact[:upper_count], exact[upper_count:-1], exact[-1]), *args)


def hypergeometric(upper_count: int, lower_count: int) -> Primitive:
    ball = partial(_hypergeometric, upper_count)
    return _cut(ball, _at_one) if upper_count > lower_count else Primitive(ball)


def through_sympy(build: Callable[..., sympy.Expr], *, steps: bool = False) -> Primitive:
    """Any other function that SymPy can evaluate."""
    return Primitive(partial(by_sympy, build), None, _anywhere_usual, steps)


def _elliptic(ball: Callable[..., acb], build: Callable[..., sympy.Expr]) -> Primitive:
    def evaluate(*args: acb) -> acb:
        value = ball(*args)
        # At `asin(z)` with z > 1 the angle lies on a cut that no ball can hold exactly.
        return value if value.rel_accuracy_bits() > ctx.prec // 2 else by_sympy(build, *args)

    return _cut(evaluate, _elliptic_edges)


def _polynomial_root(index: int, *coefficients: acb) -> acb:
    try:
        roots = acb_poly(list(coefficients)).roots(tol=arb(2) ** (40 - ctx.prec), maxprec=4 * ctx.prec)
    except ValueError:
        return NAN
    return snap(roots[index]) if len(roots) == len(coefficients) - 1 else NAN


def polynomial_root(index: int) -> Primitive:
    """One root of the polynomial whose coefficients, lowest first, are the arguments."""
    return Primitive(partial(_polynomial_root, index))


def integer_power(exponent: int) -> Primitive:
    return Primitive(lambda z: z**exponent, lambda z: z**exponent, _at_zero if exponent < 0 else None)


def _both(function: Callable[..., Any]) -> Primitive:
    return Primitive(function, function)


def _piecewise(ball: Callable[..., acb], double: Callable[..., Any], edges: Edges | None = _at_zero) -> Primitive:
    return Primitive(ball, double, edges, steps=True)


ADD, MULTIPLY = _both(add), _both(mul)
SQUARE_ROOT = Primitive(lambda z: snap(z).sqrt(), lambda z: np.sqrt(_snap_doubles(z)), _at_zero)
POWER = Primitive(lambda z, w: snap(z) ** w, lambda z, w: _snap_doubles(z) ** w, lambda z, w: (z,))
SELECT = _piecewise(_select, lambda condition, a, b: np.where(condition != 0, a, b), None)

_asin, _atanh = _below_right_cut(np.arcsin), _below_right_cut(np.arctanh)
_EXP = Primitive(acb.exp, np.exp)
_ASIN = _cut(acb.asin, _at_units, _asin)
_ACOS = _cut(acb.acos, _at_units, lambda z: np.pi / 2 - _asin(z))
_ATAN = _cut(acb.atan, _at_imaginary_units, lambda z: -1j * _atanh(1j * z))
_ASINH = _cut(acb.asinh, _at_imaginary_units, lambda z: -1j * _asin(1j * z))
_ACOSH = _cut(acb.acosh, _at_units, lambda z: np.arccosh(_snap_doubles(z)))
_ATANH = _cut(acb.atanh, _at_units, _atanh)

FUNCTIONS: dict[tuple[str, int], Primitive] = {
    ("exp", 1): _EXP,
    ("exp_polar", 1): _EXP,
    ("polar_lift", 1): _both(lambda z: z),
    ("log", 1): _cut(acb.log, _at_zero, lambda z: np.log(_snap_doubles(z))),
    ("sin", 1): Primitive(acb.sin, np.sin),
    ("cos", 1): Primitive(acb.cos, np.cos),
    ("tan", 1): Primitive(acb.tan, np.tan, lambda z: (np.cos(z),)),
    ("cot", 1): Primitive(acb.cot, lambda z: 1 / np.tan(z), lambda z: (np.sin(z),)),
    ("sec", 1): Primitive(acb.sec, lambda z: 1 / np.cos(z), lambda z: (np.cos(z),)),
    ("csc", 1): Primitive(acb.csc, lambda z: 1 / np.sin(z), lambda z: (np.sin(z),)),
    ("sinc", 1): Primitive(acb.sinc, lambda z: np.sinc(z / np.pi)),
    ("sinh", 1): Primitive(acb.sinh, np.sinh),
    ("cosh", 1): Primitive(acb.cosh, np.cosh),
    ("tanh", 1): Primitive(acb.tanh, np.tanh, lambda z: (np.cosh(z),)),
    ("coth", 1): Primitive(acb.coth, lambda z: 1 / np.tanh(z), lambda z: (np.sinh(z),)),
    ("sech", 1): Primitive(acb.sech, lambda z: 1 / np.cosh(z), lambda z: (np.cosh(z),)),
    ("csch", 1): Primitive(acb.csch, lambda z: 1 / np.sinh(z), lambda z: (np.sinh(z),)),
    ("asin", 1): _ASIN,
    ("acos", 1): _ACOS,
    ("atan", 1): _ATAN,
    ("asinh", 1): _ASINH,
    ("acosh", 1): _ACOSH,
    ("atanh", 1): _ATANH,
    ("acsc", 1): _of_reciprocal(_ASIN),
    ("asec", 1): _of_reciprocal(_ACOS),
    ("acot", 1): _of_reciprocal(_ATAN, lambda: acb.pi() / 2),
    ("acsch", 1): _of_reciprocal(_ASINH),
    ("asech", 1): _of_reciprocal(_ACOSH),
    ("acoth", 1): _of_reciprocal(_ATANH, lambda: acb.pi() * 0.5j),
    ("atan2", 2): _piecewise(_atan2, lambda y, x: np.arctan2(y.real, x.real) + 0j, lambda y, x: (y, x)),
    ("Abs", 1): _piecewise(lambda z: acb(abs(z)), lambda z: np.abs(z) + 0j),
    ("sign", 1): _piecewise(lambda z: _sign(z) if z.contains(0) else snap(z).sgn(), lambda z: z / np.abs(z)),
    ("arg", 1): _piecewise(lambda z: acb(snap(z).arg()), lambda z: np.angle(_snap_doubles(z)) + 0j),
    ("re", 1): _piecewise(lambda z: acb(z.real), lambda z: z.real + 0j, None),
    ("im", 1): _piecewise(lambda z: acb(z.imag), lambda z: z.imag + 0j, None),
    ("conjugate", 1): _piecewise(lambda z: z.conjugate(), np.conj, None),
    ("floor", 1): _piecewise(_floor, lambda z: np.floor(z.real) + 1j * np.floor(z.imag), _at_integers),
    ("Heaviside", 2): _piecewise(
        lambda z, at_zero: _select(_sign(z), (_sign(z) + 1) * _HALF, at_zero),
        lambda z, at_zero: (z.real > 0) + 0j,
        lambda z, at_zero: (z,),
    ),
    ("StrictLessThan", 2): _comparison(-1),
    ("LessThan", 2): _comparison(-1, 0),
    ("StrictGreaterThan", 2): _comparison(1),
    ("GreaterThan", 2): _comparison(0, 1),
    ("Equality", 2): _piecewise(lambda a, b: 1 - _sign(acb(abs(a - b))), lambda a, b: (a == b) + 0j, None),
    ("Unequality", 2): _piecewise(lambda a, b: _sign(acb(abs(a - b))), lambda a, b: (a != b) + 0j, None),
    ("erf", 1): Primitive(acb.erf),
    ("erfc", 1): Primitive(acb.erfc),
    ("erfi", 1): Primitive(acb.erfi),
    ("fresnels", 1): Primitive(acb.fresnel_s),
    ("fresnelc", 1): Primitive(acb.fresnel_c),
    ("Si", 1): Primitive(acb.si),
    ("Shi", 1): Primitive(acb.shi),
    ("airyai", 1): Primitive(acb.airy_ai),
    ("airybi", 1): Primitive(acb.airy_bi),
    ("airyaiprime", 1): Primitive(lambda z: z.airy_ai(derivative=1)),
    ("airybiprime", 1): Primitive(lambda z: z.airy_bi(derivative=1)),
    ("Ei", 1): _cut(acb.ei),
    ("Ci", 1): _cut(acb.ci),
    ("Chi", 1): _cut(acb.chi),
    ("li", 1): _cut(acb.li, lambda z: (z, z - 1)),
    ("Li", 1): _cut(lambda z: z.li(offset=True), lambda z: (z, z - 1)),
    ("expint", 2): _cut(lambda order, z: z.expint(order)),
    ("gamma", 1): Primitive(acb.gamma),
    ("loggamma", 1): _cut(acb.lgamma, lambda z: (z, *_at_integers(z))),
    ("polygamma", 2): _cut(lambda order, z: z.polygamma(order)),
    ("zeta", 1): Primitive(acb.zeta),
    ("hermite", 2): Primitive(lambda degree, z: z.hermite_h(degree)),
    ("legendre", 2): _cut(lambda degree, z: z.legendre_p(degree), lambda degree, z: (z + 1,)),
    ("chebyshevt", 2): _cut(lambda degree, z: z.chebyshev_t(degree), lambda degree, z: (z + 1,)),
    ("chebyshevu", 2): _cut(lambda degree, z: z.chebyshev_u(degree), lambda degree, z: (z + 1,)),
    ("uppergamma", 2): _cut(lambda order, z: z.gamma_upper(order)),
    ("lowergamma", 2): _cut(lambda order, z: z.gamma_lower(order)),
    ("polylog", 2): _cut(lambda order, z: z.polylog(order), _at_one),
    ("LambertW", 1): _cut(acb.lambertw, lambda z: (z + 1 / np.e,)),
    ("besselj", 2): _cut(lambda order, z: z.bessel_j(order)),
    ("bessely", 2): _cut(lambda order, z: z.bessel_y(order)),
    ("besseli", 2): _cut(lambda order, z: z.bessel_i(order)),
    ("besselk", 2): _cut(lambda order, z: z.bessel_k(order)),
    ("elliptic_k", 1): _cut(acb.elliptic_k, _at_one),
    ("elliptic_e", 1): _cut(acb.elliptic_e, _at_one),
    ("elliptic_f", 2): _elliptic(acb.elliptic_f, sympy.elliptic_f),
    ("elliptic_e", 2): _elliptic(acb.elliptic_e_inc, sympy.elliptic_e),
    ("elliptic_pi", 3): _elliptic(acb.elliptic_pi_inc, sympy.elliptic_pi),
}
