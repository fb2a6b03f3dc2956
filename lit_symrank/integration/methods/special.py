"""Special and undefined functions: those that integrate to their own kind, and those with a hypergeometric series."""

from collections.abc import Callable

import sympy
from sympy import Derivative, Expr, Mul, S, Symbol, gamma, hyper, pi, sqrt

from lit_symrank.integration.methods.search import Unsolved
from lit_symrank.integration.methods.shapes import linear, monomial_degree, split_product

MAX_STEPS = 8

_PRIMITIVES: dict[type, Callable[[Expr, Expr], Expr]] = {
    sympy.polygamma: lambda n, z: sympy.loggamma(z) if n == 0 else sympy.polygamma(n - 1, z),
    sympy.expint: lambda n, z: -sympy.expint(n + 1, z),
    sympy.zeta: lambda s, z: sympy.polygamma(0, z) if s == 2 else sympy.zeta(s - 1, z) / (1 - s),
    sympy.legendre: lambda n, z: (sympy.legendre(n + 1, z) - sympy.legendre(n - 1, z)) / (2 * n + 1),
    sympy.hermite: lambda n, z: sympy.hermite(n + 1, z) / (2 * n + 2),
    sympy.laguerre: lambda n, z: sympy.laguerre(n, z) - sympy.laguerre(n + 1, z),
    sympy.chebyshevu: lambda n, z: sympy.chebyshevt(n + 1, z) / (n + 1),
}

# Each function as (front, upper parameters, lower parameters, argument) of its series.
_Series = tuple[Expr, tuple[Expr, ...], tuple[Expr, ...], Expr]
_HALF, _QUARTER = S.Half, S.One / 4
_SERIES: dict[type, Callable[..., _Series]] = {
    sympy.hyper: lambda a, b, z: (S.One, tuple(a), tuple(b), z),
    sympy.erf: lambda z: (2 * z / sqrt(pi), (_HALF,), (3 * _HALF,), -(z**2)),
    sympy.erfi: lambda z: (2 * z / sqrt(pi), (_HALF,), (3 * _HALF,), z**2),
    sympy.Si: lambda z: (z, (_HALF,), (3 * _HALF, 3 * _HALF), -(z**2) / 4),
    sympy.Shi: lambda z: (z, (_HALF,), (3 * _HALF, 3 * _HALF), z**2 / 4),
    sympy.fresnels: lambda z: (pi * z**3 / 6, (3 * _QUARTER,), (3 * _HALF, 7 * _QUARTER), -(pi**2) * z**4 / 16),
    sympy.fresnelc: lambda z: (z, (_QUARTER,), (_HALF, 5 * _QUARTER), -(pi**2) * z**4 / 16),
    sympy.besselj: lambda n, z: ((z / 2) ** n / gamma(n + 1), (), (n + 1,), -(z**2) / 4),
    sympy.besseli: lambda n, z: ((z / 2) ** n / gamma(n + 1), (), (n + 1,), z**2 / 4),
    sympy.elliptic_k: lambda z: (pi / 2, (_HALF, _HALF), (S.One,), z),
}
# The series that is left of each of these when its logarithm is taken away.
_LOGARITHMIC: dict[type, Callable[[Expr], _Series]] = {
    sympy.Ei: lambda z: (z, (S.One, S.One), (S(2), S(2)), z),
    sympy.Ci: lambda z: (-(z**2) / 4, (S.One, S.One), (S(2), S(2), 3 * _HALF), -(z**2) / 4),
    sympy.Chi: lambda z: (z**2 / 4, (S.One, S.One), (S(2), S(2), 3 * _HALF), z**2 / 4),
}
WITH_PRIMITIVE = (*_PRIMITIVES, Derivative)
WITH_SERIES = (*_SERIES, *_LOGARITHMIC)


def primitive(f: Expr, x: Symbol) -> Expr:
    """A function whose integral is one of its own family."""
    if f.func is Derivative and x in f.variables:
        variables = list(f.variables)
        variables.remove(x)
        return Derivative(f.expr, *variables) if variables else f.expr
    if f.func in _PRIMITIVES and len(f.args) == 2 and not f.args[0].has(x) and (line := linear(f.args[1], x)):
        return _PRIMITIVES[f.func](*f.args) / line[1]
    raise Unsolved


def series(f: Expr, x: Symbol) -> Expr:
    """A power of x times one function of another, term by term in the function's series."""
    function, rest = split_product(f, [factor for factor in Mul.make_args(f) if factor.func in WITH_SERIES])
    if function.func not in WITH_SERIES or any(arg.has(x) for arg in function.args[:-1]):
        raise Unsolved
    front, upper, lower, z = (_SERIES | _LOGARITHMIC)[function.func](*function.args)
    m, n = monomial_degree(front * rest, x), monomial_degree(z, x)
    if m is None or n is None or (((m + 1) / n).is_Integer and (m + 1) / n <= 0):
        raise Unsolved
    answer = x * front * rest / (m + 1) * hyper((*upper, (m + 1) / n), (*lower, (m + 1) / n + 1), z)
    if function.func in _SERIES:
        return answer
    if rest != 1 / x:
        raise Unsolved
    # What the series leaves of the function is a multiple of log(x), plus a constant.
    logarithmic = function - front * hyper(upper, lower, z)
    return answer + sympy.log(x) * (logarithmic - monomial_degree(function.args[0], x) * sympy.log(x) / 2)


# The signs (a, b) in C(n + 1) = a*(b*C(n - 1) - 2*n/z*C(n)).
_BESSEL = {sympy.besselj: (-1, 1), sympy.bessely: (-1, 1), sympy.besseli: (1, 1), sympy.besselk: (-1, -1)}


def bessel_pair(e: Expr) -> Expr | None:
    """A Bessel function in terms of the two of its family whose orders start from zero; None for anything else."""
    return _by_recurrence(e.func, *e.args) if e.func in _BESSEL else None


def _by_recurrence(kind: type, order: Expr, z: Expr) -> Expr:
    (a, b), steps = _BESSEL[kind], order.as_coeff_Add()[0] // 1
    if steps in (0, 1) or abs(steps) > MAX_STEPS:
        return kind(order, z)
    direction = -1 if steps > 1 else 1
    near, far = (_by_recurrence(kind, order + k * direction, z) for k in (1, 2))
    return a * (b * far - 2 * (order - 1) / z * near) if steps > 1 else b * (a * far + 2 * (order + 1) / z * near)
