"""Substitution by a given expression, and the expressions worth trying."""

from collections.abc import Iterator
from functools import partial
from math import lcm

import sympy
from sympy import Expr, Rational, S, Symbol, exp, log

from lit_symrank.integration.methods import applicability as on
from lit_symrank.integration.methods.angles import COSINE, SINE, Angle, only_angle
from lit_symrank.integration.methods.field import factored
from lit_symrank.integration.methods.hermite import SPARE
from lit_symrank.integration.methods.inverses import angle_for, from_angle, in_angle
from lit_symrank.integration.methods.piecewise import STEPPED
from lit_symrank.integration.methods.radicals import inverse_of
from lit_symrank.integration.methods.search import Unsolved, scaled
from lit_symrank.integration.methods.shapes import (
    CIRCULAR,
    INVERSE,
    all_kernels,
    common_unit,
    degree,
    derivative,
    is_exponential,
    is_power,
    is_radical,
    is_rational,
    linear,
    looks_negative,
    multiple,
    peel,
    substitute,
    transform,
)
from lit_symrank.integration.methods.square_roots import normalised
from lit_symrank.integration.methods.substitutions import in_terms_of, powers_of
from lit_symrank.integration.methods.trigonometric import split_halves
from lit_symrank.integration.rules.rewrites import QUOTIENTS, in_sines
from lit_symrank.integration.rules.step import Move, Solver, Step

_NUMBERED = {"argument": 3, "base": 2, "function": 2, "root": 2}
KINDS = (
    *(f"{kind}{n or ''}" for kind, count in _NUMBERED.items() for n in (0, *range(2, count + 1))),
    *("power", "centre", "exponential", "sine", "cosine", "tangent", "angle", "half_angle"),
)


def substitution_moves(f: Expr, x: Symbol) -> Iterator[Move]:
    seen, counts = {x}, dict.fromkeys(_NUMBERED, 0)
    for kind, g in _candidates(f, x):
        if g in seen or counts.get(kind, 0) >= _NUMBERED.get(kind, 1):
            continue
        seen.add(g)
        counts[kind] = count = counts.get(kind, 0) + 1
        rule = partial(_by_angle_function, kind) if kind in _OF_ANGLE else substitution
        yield Move(f"substitution:{kind}{count if count > 1 else ''}", partial(rule, g), g)


def _candidates(f: Expr, x: Symbol) -> Iterator[tuple[str, Expr]]:
    found = all_kernels(f, x)
    if (n := _common_power(f, x)) is not None:
        yield "power", x**n
    slopes = [derivative(k.exp, x) for k in found if k.func is exp and linear(k.exp, x)]
    if slopes and f.func is not exp and on.only_exponentials(f, x) and (rate := common_unit(slopes)) is not None:
        yield "exponential", exp((rate if looks_negative(rate) == all(map(looks_negative, slopes)) else -rate) * x)
    if on.only_angles(f, x) and not (f.is_Function and degree(f.args[0], x) == 1):
        yield from _angle_functions(f, x)
    for kernel in found:
        if is_radical(kernel):
            n = lcm(*(k.exp.q for k in found if is_radical(k) and k.base == kernel.base))
            yield "root", kernel.base ** Rational(1, n)
        for argument in kernel.args:
            if isinstance(argument, Expr) and argument.has(x) and not _rescales(argument, found, x):
                yield "base" if is_power(kernel, x) else "argument", argument
        if not (is_power(kernel, x) or isinstance(kernel, STEPPED)) and (
            kernel != f or isinstance(kernel, (log, *INVERSE))
        ):
            yield "function", kernel
    quadratics = [k.base for k in found if is_radical(k) and k.exp.q == 2 and degree(k.base, x) == 2]
    for base, n in on.factor_powers(f, x):
        if base.is_Add and base != f and (n != 1 or degree(base, x) != 1):
            yield "base", base
            if degree(base, x) == 2 and n.is_Rational and (n < 0 or n.q == 2):
                quadratics += [base] if n < -1 else []
                slope = derivative(base, x)
                if (line := linear(slope, x)) and line[0] != 0:
                    yield "centre", x + line[0] / line[1]
    if quadratics:
        try:
            yield "angle", angle_for(quadratics[0], x)
        except Unsolved:
            return


def _rescales(argument: Expr, found: tuple[Expr, ...], x: Symbol) -> bool:
    """Whether naming this linear argument would only move its coefficients to another function."""
    others = (each for kernel in found if kernel.is_Function for each in kernel.args if degree(each, x) == 1)
    return degree(argument, x) == 1 and any(not multiple(other, argument).is_Integer for other in others)


def _common_power(f: Expr, x: Symbol) -> Expr | None:
    m, rest = peel(f, x)
    inner = powers_of(rest, x)
    n = common_unit([*inner, m + 1]) if inner else None
    if n is None or n.has(x):
        return None
    return n if looks_negative(n) == all(map(looks_negative, inner)) else -n


def substitution(g: Expr, solver: Solver, f: Expr, x: Symbol) -> Step:
    u, factor = solver.next_variable(x), S.One
    reduced = _divided_by_slope(f, x, g, u)
    by_angle = reduced is None and isinstance(g, INVERSE)
    if by_angle:
        factor, reduced = in_angle(f, x, g, u)
        if any(isinstance(base, QUOTIENTS) and n.is_negative for base, n in on.factor_powers(reduced, u)):
            reduced = normalised(in_sines(reduced, u), u)
    elif reduced is None:
        reduced = _by_inverse(f, x, g, u)
    step = solver.solve(reduced, u)
    values = {u: g, log(u): g.exp} if g.func is exp and not reduced.has(log) else {u: g}
    answer = scaled(factor, from_angle(step.answer, u, g)) if by_angle else substitute(step.answer, values)
    return Step("substitution", f, x, answer, (step,), factor, expression=g)


def _named(e: Expr, x: Symbol, g: Expr, u: Symbol) -> Expr:
    """`e` with u for g, and a power of u for each whole power of g."""
    base, exponent = g.as_base_exp()

    def rule(part: Expr) -> Expr | None:
        if part == g or not part.has(x) or not isinstance(part, Expr):
            return u if part == g else part
        its_base, its_exponent = part.as_base_exp()
        if exponent is S.One or its_base != base:
            return None
        if is_exponential(g, x) and linear(its_exponent, x) and linear(exponent, x):
            n = multiple(derivative(its_exponent, x), derivative(exponent, x))
            return u**n * base ** (its_exponent - n * exponent).expand() if n.is_Integer else None
        n = multiple(its_exponent, exponent)
        return u**n if n.is_Integer else None

    return transform(e, rule)


def _divided_by_slope(f: Expr, x: Symbol, g: Expr, u: Symbol) -> Expr | None:
    """The function of u that `f` is g' times, if it can be seen without solving for x."""
    slope = derivative(g, x)
    if slope == 0:
        raise Unsolved
    if isinstance(g, sympy.tan | sympy.cot) and f.has(sympy.sec, sympy.csc):
        z = g.args[0]
        slope = derivative(z, x) * (sympy.sec(z) ** 2 if g.func is sympy.tan else -(sympy.csc(z) ** 2))
    quotient = _named(f / slope, x, g, u)
    if not quotient.has(x):
        return quotient
    found = in_terms_of(f, x, g)
    return None if found is None else substitute(found, {SPARE: u})


def _by_inverse(f: Expr, x: Symbol, g: Expr, u: Symbol) -> Expr:
    value = _solved_for(x, g, u)
    reduced = substitute(_named(f, x, g, u), {x: value})
    if degree(value, u) and value.is_Add:
        reduced = transform(reduced, lambda e: e.expand() if e.is_Add and degree(e, u) else None)
    reduced *= derivative(value, u)
    # A logarithm or a root that the inverse brought in leaves the integral no simpler.
    if len(all_kernels(reduced, u)) > len(all_kernels(f, x)) + (g.func is log) or reduced.has(log(u)):
        raise Unsolved
    return reduced if degree(value, u) else normalised(reduced, u)


def _solved_for(x: Symbol, g: Expr, value: Expr) -> Expr:
    """The x at which `g` is `value`, for a g that takes no value twice."""
    if g == x:
        return value
    if is_rational(g, x):
        if (found := inverse_of(g, x, value)) is None:
            raise Unsolved
        return found
    if g.is_Add or g.is_Mul:
        fixed, varying = g.as_independent(x)
        if varying.func is g.func:
            raise Unsolved
        return _solved_for(x, varying, value - fixed if g.is_Add else value / fixed)
    if is_radical(g) and abs(g.exp.p) == 1:
        return _solved_for(x, g.base, value ** (1 / g.exp))
    if g.func is exp:
        return _solved_for(x, g.exp, log(value))
    if g.func is log:
        return _solved_for(x, g.args[0], exp(value))
    raise Unsolved


_OF_ANGLE = ("sine", "cosine", "tangent", "half_angle")


def _angle_functions(f: Expr, x: Symbol) -> Iterator[tuple[str, Expr]]:
    try:
        angle = only_angle(f, x)
    except Unsolved:
        return
    yield from zip(_OF_ANGLE, (*angle.pair, angle.circle.tan(angle.value)), strict=False)
    if is_rational(angle.integrand, SINE) and is_rational(angle.integrand, COSINE):
        yield "half_angle", angle.circle.tan(angle.value / 2)


def _by_angle_function(kind: str, g: Expr, solver: Solver, f: Expr, x: Symbol) -> Step:
    """u = a sine, cosine or tangent, with the others written through it by Pythagoras' identity."""
    angle, u = only_angle(f, x), solver.next_variable(x)
    step = solver.solve(_in_angle_function(angle, kind, u) / angle.slope, u)
    values = {u: g}
    if isinstance(g, CIRCULAR) and kind in ("tangent", "half_angle") and not f.has(angle.circle.atan):
        values[angle.circle.atan(u)] = g.args[0]
    return Step("substitution", f, x, substitute(step.answer, values), (step,), expression=g)


def _in_angle_function(angle: Angle, kind: str, u: Symbol) -> Expr:
    g, circle = angle.integrand, angle.circle
    secant_squared = 1 + circle.sign * u**2
    if kind == "half_angle":
        values = {SINE: 2 * u / secant_squared, COSINE: (1 - circle.sign * u**2) / secant_squared}
        return factored(2 * substitute(g, values) / secant_squared, u)
    if kind == "tangent":
        halves = split_halves(substitute(g, {SINE: u * COSINE}) * COSINE**2, u, COSINE, 1 / secant_squared)
        wanted, unwanted = halves.even, halves.odd
    else:
        main, other = (SINE, COSINE) if kind == "sine" else (COSINE, SINE)
        halves = split_halves(g, main, other, circle.square(other))
        wanted, unwanted = substitute(halves.odd, {main: u}) * (1 if kind == "sine" else -circle.sign), halves.even
    if unwanted != 0:
        raise Unsolved
    return wanted
