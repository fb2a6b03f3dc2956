"""The rules that keep the variable: constants, sums and integration by parts."""

from collections.abc import Iterator
from functools import partial
from itertools import permutations

from sympy import Add, Expr, Mul, S, Symbol, cos, cosh, csc, sec, sin, sinh

from lit_symrank.integration.methods.applicability import factor_powers
from lit_symrank.integration.methods.field import factored
from lit_symrank.integration.methods.parts import SIMPLIFYING
from lit_symrank.integration.methods.search import Unsolved, scaled, split_constant
from lit_symrank.integration.methods.shapes import (
    all_kernels,
    degree,
    derivative,
    holds,
    is_algebraic,
    is_exponential,
    is_rational,
    kernels,
)
from lit_symrank.integration.methods.square_roots import normalised
from lit_symrank.integration.rules.step import Move, Solver, Step

PARTS_KINDS = ("function", "function2", "polynomial", "power", "wave", "numerator")
_MOST_TERMS = 5


def constant(solver: Solver, f: Expr, x: Symbol) -> Step:
    return Step("constant", f, x, f * x)


def constant_multiple(solver: Solver, f: Expr, x: Symbol) -> Step:
    factor, rest = split_constant(f, x)
    step = solver.solve(rest, x, factor)
    return Step("constant_multiple", f, x, scaled(factor, step.answer), (step,), factor)


def termwise(solver: Solver, f: Expr, x: Symbol) -> Step:
    steps = tuple(solver.solve(term, x, S.One) for term in f.args)
    return Step("sum", f, x, Add(*(step.answer for step in steps)), steps)


def product_rule(solver: Solver, f: Expr, x: Symbol) -> Step:
    """Two terms that are u*v' and u'*v, and may have no integral apart."""
    terms = [term for term in f.args if kernels(term, x)][:_MOST_TERMS]
    for term, other in permutations(terms, 2):
        for u in (factor for factor in Mul.make_args(term) if factor.has(x)):
            v = other / derivative(u, x)
            if v.has(x) and not (times := factored(term / u / derivative(v, x), x)).has(x):
                step = solver.solve(f - term - times * other, x, S.One)
                return Step("product_rule", f, x, times * u * v + step.answer, (step,), done=times * u * v)
    raise Unsolved


def by_parts(u: Expr, solver: Solver, f: Expr, x: Symbol) -> Step:
    other_part = solver.solve(f / u, x)
    v, slope = other_part.answer, derivative(u, x)
    if v.has(u) and u.is_Function and holds(v, x, SIMPLIFYING) and v != u:
        raise Unsolved  # What is left would hold u again, and more.
    if slope.is_Mul and slope.has(Add):
        slope = normalised(slope, x)
    step = solver.solve(v * slope, x, S.NegativeOne)
    answer = u * v - step.answer
    return Step("parts", f, x, answer, (step,), S.NegativeOne, u * v, u, other_part)


def parts_moves(f: Expr, x: Symbol) -> Iterator[Move]:
    seen = set()
    for kind, u in _factors_to_differentiate(f, x):
        if u not in seen:
            seen.add(u)
            yield Move(f"parts:{kind}", partial(by_parts, u), u)


def _factors_to_differentiate(f: Expr, x: Symbol) -> Iterator[tuple[str, Expr]]:
    if f.is_Add or is_rational(f, x):
        return
    powers = [(base**n, base, n) for base, n in factor_powers(f, x)]
    functions = [factor for factor, base, n in powers if n.is_Integer and n > 0 and holds(base, x, SIMPLIFYING)]
    yield from zip(("function", "function2"), functions, strict=False)
    polynomial = Mul(*(factor for factor, _, _ in powers if degree(factor, x)))
    if polynomial != 1:
        if not is_algebraic(f, x):
            yield "polynomial", polynomial
        # Leave the power of x that lets the rest be integrated by substitution.
        inner = max(degree(arg, x) or 0 for kernel in all_kernels(f, x) for arg in kernel.args)
        if polynomial.is_Pow and polynomial.base == x and 1 < inner <= polynomial.exp:
            yield "power", x ** (polynomial.exp - inner + 1)
    if any(is_exponential(base, x) for _, base, _ in powers) or len(powers) > 1:
        waves = [factor for factor, _, _ in powers if isinstance(factor, sin | cos | sinh | cosh)]
        if waves and polynomial == 1 and not functions:
            yield "wave", waves[0]
    elif isinstance(powers[0][1], sec | csc) and powers[0][2].is_odd and powers[0][2] > 2:
        yield "wave", powers[0][1] ** (powers[0][2] - 2)
    poles = [factor for factor, base, n in powers if degree(base, x) == 1 and n.is_Rational and n < -1]
    if poles and kernels(rest := f / poles[0], x):
        yield "numerator", rest
