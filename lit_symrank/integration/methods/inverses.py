"""Substitutions by an inverse function: u = log, asin, atan, LambertW and their kin."""

from collections.abc import Callable

import sympy
from sympy import Dummy, Expr, LambertW, Mul, S, Symbol, exp, expand_trig, log

from lit_symrank.integration.methods.field import Field, factored
from lit_symrank.integration.methods.hermite import SPARE, Product
from lit_symrank.integration.methods.radicals import inverse_of
from lit_symrank.integration.methods.search import Unsolved, antiderivative, new_variable, scaled
from lit_symrank.integration.methods.shapes import (
    CIRCULAR,
    INVERSE,
    all_kernels,
    any_root,
    derivative,
    is_power,
    is_radical,
    is_rational,
    kernels,
    linear,
    looks_negative,
    split_product,
    substitute,
    transform,
)
from lit_symrank.integration.methods.square_roots import quadratic_bases, vertex_form

# For z = forward(u): a companion function of u, and its square in terms of z.
_INVERSES: dict[type, tuple[type, type, Callable[[Expr], Expr]]] = {
    sympy.asin: (sympy.sin, sympy.cos, lambda z: 1 - z**2),
    sympy.acos: (sympy.cos, sympy.sin, lambda z: 1 - z**2),
    sympy.atan: (sympy.tan, sympy.sec, lambda z: 1 + z**2),
    sympy.acot: (sympy.cot, sympy.csc, lambda z: 1 + z**2),
    sympy.asec: (sympy.sec, sympy.tan, lambda z: z**2 - 1),
    sympy.acsc: (sympy.csc, sympy.cot, lambda z: z**2 - 1),
    sympy.asinh: (sympy.sinh, sympy.cosh, lambda z: 1 + z**2),
    sympy.acosh: (sympy.cosh, sympy.sinh, lambda z: z**2 - 1),
    sympy.atanh: (sympy.tanh, sympy.sech, lambda z: 1 - z**2),
    sympy.acoth: (sympy.coth, sympy.csch, lambda z: z**2 - 1),
    sympy.asech: (sympy.sech, sympy.tanh, lambda z: 1 - z**2),
    sympy.acsch: (sympy.csch, sympy.coth, lambda z: 1 + z**2),
}


def inverse_substitution(f: Expr, x: Symbol) -> Expr:
    for kernel in all_kernels(f, x):
        try:
            if type(kernel) in _INVERSES:
                return _by_angle(f, x, kernel)
            if isinstance(kernel, (log, LambertW)) and len(kernel.args) == 1:
                return _by_exponent(f, x, kernel)
        except Unsolved:
            continue
    raise Unsolved


def trigonometric_substitution(f: Expr, x: Symbol) -> Expr:
    """x = sin, tan or sec of u, to remove the square root of a quadratic."""
    return _by_angle(f, x, angle_for(quadratic_bases(f, x)[0], x))


def angle_for(quadratic: Expr, x: Symbol) -> Expr:
    """The inverse sine, tangent or secant in terms of which `quadratic` is a square."""
    lead, centre, peak = vertex_form(quadratic, x)
    inverse = sympy.asin if looks_negative(lead) else sympy.asec if looks_negative(peak) else sympy.atan
    scale = any_root(lead / peak if inverse is sympy.atan else -lead / peak)
    return inverse(scale * (x - centre), evaluate=False)


def _by_angle(f: Expr, x: Symbol, angle: Expr) -> Expr:
    u = new_variable(x)
    constant, reduced = in_angle(f, x, angle, u)
    return scaled(constant, from_angle(antiderivative(reduced, u), u, angle))


def in_angle(f: Expr, x: Symbol, angle: Expr, u: Symbol) -> tuple[Expr, Expr]:
    """(c, g) with `f dx == c*g du` at u = `angle`. If c holds x, it is constant between the zeros of the radicals."""
    forward, companion, square_of = _INVERSES[type(angle)]
    z = angle.args[0]
    value = inverse_of(z, x, forward(u))
    if value is None or any(isinstance(k, INVERSE) and k != angle for k in all_kernels(f, x)):
        raise Unsolved
    square, root = square_of(z), companion(angle)
    radicals, rest = split_product(f, [k for k in Mul.make_args(f) if is_radical(k) and is_rational(k.base, x)])
    constant = S.One
    if radicals != 1:
        # What is left of the radicals beside the companion is constant between its zeros, and rational.
        quotient = Product(radicals, x, root=(root, square))
        if quotient.branches:
            rest = f
        else:
            constant = quotient.times(quotient.field.one)
            rest *= quotient.field.expr(quotient.rational) * SPARE

    def rule(e: Expr) -> Expr | None:
        if e in (angle, x, SPARE):
            return {angle: u, x: value, SPARE: companion(u)}[e]
        if is_power(e, x) and e.base.is_Add and is_rational(e.base, x) and e.base.has(x):
            ratio = factored(e.base / square, x)
            if not ratio.has(x) and (e.exp.is_Integer or (ratio.is_positive and root ** (2 * e.exp) == square**e.exp)):
                return ratio**e.exp * companion(u) ** (2 * e.exp)
        return None

    slope = derivative(substitute(value, {forward(u): x}), x)
    speed = {sympy.tan: companion(u) ** 2, sympy.cot: -(companion(u) ** 2), sympy.tanh: companion(u) ** 2}
    reduced = transform(rest, rule) * substitute(slope, {x: forward(u)}) * speed.get(forward, forward(u).diff(u))
    return constant, reduced


def from_angle(answer: Expr, u: Symbol, angle: Expr) -> Expr:
    expanded = {k: expand_trig(k) for k in all_kernels(answer, u) if isinstance(k, CIRCULAR) and k.args[0].is_Mul}
    return substitute(substitute(answer, expanded), {u: angle})


def _by_exponent(f: Expr, x: Symbol, kernel: Expr) -> Expr:
    """u = log(z) or LambertW(z), where z is a constant times a power of a (fractional) linear function."""
    z, u = kernel.args[0], new_variable(x)
    target = exp(u) if isinstance(kernel, log) else u * exp(u)
    constant, n, core = Dummy("k"), S.One, z
    value = inverse_of(z, x, target)
    if value is None:
        core, n = _as_power(z, x)
        value = inverse_of(core, x, constant * exp(u / n)) if isinstance(kernel, log) else None
        if value is None:
            raise Unsolved

    def forward(e: Expr) -> Expr | None:
        if is_power(e, x) and not e.exp.is_Integer and linear(e.base, x) and isinstance(kernel, log):
            scale = factored(substitute(e.base, {x: value}) / exp(u / n), u)
            if not scale.has(u):
                return scale**e.exp * exp(u * e.exp / n)
        return u if e == kernel else value if e == x else None

    reduced = transform(f, forward) * derivative(value, u)
    if any(isinstance(k, (log, LambertW)) and k.has(exp) for k in kernels(reduced, u)) and not f.has(exp):
        raise Unsolved
    answer = antiderivative(factored(reduced, u), u)

    def back(e: Expr) -> Expr | None:
        if isinstance(e, exp) and isinstance(kernel, log) and (line := linear(e.exp, u)):
            return exp(line[0]) * z ** line[1]
        if isinstance(e, exp) and (line := linear(e.exp, u)) and line[1].is_Integer:
            return exp(line[0]) * (z / kernel) ** line[1]
        return kernel if e == u else core * z ** (-1 / n) if e == constant else None

    return transform(answer, back)


def _as_power(z: Expr, x: Symbol) -> tuple[Expr, Expr]:
    """(core, n) such that z/core**n is constant between the zeros and poles of `core`."""
    rate = logarithmic_derivative(z, x)
    if not is_rational(rate, x):
        raise Unsolved
    field = Field(x, rate)
    poles = [p for p, _ in field(rate).poles()]
    if not 0 < len(poles) <= 2 or any(p.degree > 1 for p in poles):
        raise Unsolved
    core = poles[0] if len(poles) == 1 else poles[0] / poles[1]
    n = field(rate) * core / core.diff()
    if n.depends_on():
        raise Unsolved
    if len(poles) == 2 and looks_negative(field.expr(n)):
        core, n = core**-1, -n
    return field.expr(core), field.expr(n)


def logarithmic_derivative(z: Expr, x: Symbol) -> Expr:
    """z'/z, with the powers in z cancelled."""
    if z.is_Mul:
        return sympy.Add(*(logarithmic_derivative(factor, x) for factor in z.args))
    if is_power(z, x):
        return z.exp * logarithmic_derivative(z.base, x)
    return derivative(z, x) / z
