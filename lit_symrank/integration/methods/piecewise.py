"""Integrands with parts that are constant between breakpoints: sign, floor, Piecewise, and sqrt(u**2)/u.

Those parts are integrated as constants. The steps that this leaves in the answer are removed when it is finished.
"""

import sympy
from sympy import Dummy, Expr, Heaviside, Mul, Piecewise, S, Symbol, floor, log, sign

from lit_symrank.integration.methods.field import Field, factored
from lit_symrank.integration.methods.search import Unsolved, antiderivative
from lit_symrank.integration.methods.shapes import (
    CIRCULAR,
    INVERSE,
    all_kernels,
    degree,
    derivative,
    is_power,
    is_rational,
    linear,
    peel,
    substitute,
    transform,
)

_ROUNDED = (floor, sympy.ceiling, sympy.frac, sympy.Mod)
STEPPED = (*_ROUNDED, sympy.Abs, sign, Heaviside, sympy.Max, sympy.Min, Piecewise, sympy.DiracDelta)


def piecewise(f: Expr, x: Symbol) -> Expr:
    constants: dict[Expr, Symbol] = {}

    def freeze(e: Expr) -> Symbol:
        return constants.setdefault(e, Dummy("k", integer=e.func is floor or None))

    def rule(e: Expr) -> Expr | None:
        if not (isinstance(e, STEPPED) and e.has(x)):
            return None
        a = e.args[0]
        if isinstance(e, (sign, Heaviside, floor)):
            return freeze(e)
        if isinstance(e, sympy.Abs):
            return freeze(sign(a)) * transform(a, rule)
        if isinstance(e, sympy.ceiling):
            return -freeze(floor(-a))
        if isinstance(e, (sympy.frac, sympy.Mod)):
            period = e.args[1] if isinstance(e, sympy.Mod) else S.One
            return transform(a, rule) - period * freeze(floor(a / period))
        if isinstance(e, (sympy.Max, sympy.Min)):
            b, side = e.func(*e.args[1:]), 1 if isinstance(e, sympy.Max) else -1
            return transform((a + b) / 2, rule) + side * freeze(sign(a - b)) * transform((a - b) / 2, rule)
        raise Unsolved

    if f.has(sympy.DiracDelta):
        return _impulse(f, x)
    if f.has(Piecewise):
        return _by_cases(f, x)
    g = transform(f, rule)
    steps = [value for value in constants if value.func is floor]
    answer = antiderivative(g, x)
    if len(constants) == 1 and steps and (line := linear(steps[0].args[0], x)):
        answer -= _sum_of_steps(answer, x, constants[steps[0]], *line)
    elif len(constants) == 1 and (line := linear(next(iter(constants)).args[0], x)):
        answer -= _step(answer, x, *next(iter(constants.items())), -line[0] / line[1])
    signs = {symbol: value.args[0] for value, symbol in constants.items() if value.func is sign}
    return substitute(_with_moduli(answer, signs), {symbol: value for value, symbol in constants.items()})


def _with_moduli(e: Expr, signs: dict[Symbol, Expr]) -> Expr:
    """Use k**2 == 1, so that nothing is divided by a sign, and write k*a as Abs(a), for each k = sign(a)."""

    def lowered(part: Expr) -> Expr | None:
        return part.base ** (part.exp % 2) if part.is_Pow and part.base in signs and part.exp.is_Integer else None

    def joined(part: Expr) -> Expr | None:
        for k, a in signs.items() if part.is_Mul else ():
            if k in part.args and any(
                arg.as_base_exp()[0] == a and arg.as_base_exp()[1].is_positive for arg in part.args
            ):
                return transform(part / k / a, joined) * sympy.Abs(a, evaluate=False)
        return None

    return transform(transform(e, lowered), joined)


def _step(answer: Expr, x: Symbol, value: Expr, k: Symbol, at: Expr) -> Expr:
    """What `answer` is at the breakpoint, on either side, if that is finite."""
    height = substitute(answer, {x: at})
    return S.Zero if height.has(S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity) else height


def _sum_of_steps(answer: Expr, x: Symbol, k: Symbol, a: Expr, b: Expr) -> Expr:
    """The sum of the jumps of `answer` as k = floor(a + b*x) counts up from zero."""
    j = Dummy("j", integer=True)
    jump = substitute(answer, {k: j, x: (j - a) / b}) - substitute(answer, {k: j - 1, x: (j - a) / b})
    total = sympy.summation(jump.expand(), (j, 1, k))
    if total.has(sympy.Sum):
        raise Unsolved
    return total


def _impulse(f: Expr, x: Symbol) -> Expr:
    for factor in Mul.make_args(f):
        if factor.func is sympy.DiracDelta and len(factor.args) == 1 and (line := linear(factor.args[0], x)):
            at = -line[0] / line[1]
            return substitute(f / factor, {x: at}) * Heaviside(x - at) / abs(line[1])
    raise Unsolved


def _by_cases(f: Expr, x: Symbol) -> Expr:
    folded = sympy.piecewise_fold(f)
    if folded.func is not Piecewise:
        raise Unsolved
    return Piecewise(*((antiderivative(value, x), condition) for value, condition in folded.args))


def hidden_constants(f: Expr, x: Symbol) -> Expr:
    """Take apart powers of products, and functions of their own inverses, at the price of a constant each."""
    constants: dict[Expr, Symbol] = {}
    values = {}
    for kernel in all_kernels(f, x):
        if is_power(kernel, x) and (plain := distributed_power(kernel, x)) != kernel:
            values[kernel] = constants.setdefault(kernel / plain, Dummy("k")) * plain
        elif (slope := _undone(kernel, x)) is not None:
            values[kernel] = constants.setdefault(kernel - slope * x, Dummy("k")) + slope * x
    if not values:
        raise Unsolved
    answer = antiderivative(substitute(f, values), x)
    return substitute(answer, {symbol: value for value, symbol in constants.items()})


def distributed_power(power: Expr, x: Symbol) -> Expr:
    """The product of the powers of the base's square-free factors."""
    if not power.is_Pow or power.base == x:
        return power
    m, rest = peel(power.base, x)
    if m != 0 and rest.is_Add and not is_rational(rest, x):
        return x ** (m * power.exp) * rest**power.exp
    groups: dict[Expr, list[Expr]] = {}
    singles = []
    for factor in Mul.make_args(factored(power.base, x)):
        base, n = factor.as_base_exp()
        if factor.has(x) and base.is_Add:
            groups.setdefault(n, []).append(base)
        elif factor.has(x):
            singles.append(base ** (n * power.exp))
    if not singles and list(groups) == [1]:
        return power
    return Mul(*singles, *((Mul(*bases).expand(deep=False)) ** (n * power.exp) for n, bases in groups.items()))


def _undone(kernel: Expr, x: Symbol) -> Expr | None:
    """The constant derivative of something like atan(tan(x)) or log(exp(x)), if it has one."""
    if not isinstance(kernel, (log, sympy.atan2, *INVERSE)) or not kernel.has(sympy.exp, *CIRCULAR):
        return None
    arguments = {k.args[0] for k in all_kernels(kernel, x) if isinstance(k, (sympy.exp, *CIRCULAR))}
    if len(arguments) != 1 or degree(next(iter(arguments)), x) != 1:
        return None
    slope = derivative(kernel, x).rewrite(CIRCULAR, sympy.exp)
    field = Field(x, slope)
    slope = field.constant(field(slope))
    return None if slope.has(x) else slope
