"""Subtracts from an answer a step of the right height at each of its jumps.

The verifier says where the jumps are, as numbers. Here they get exact positions and heights.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from math import isclose
from math import pi as float_pi

import sympy
from sympy import Expr, Symbol, ceiling, floor, pi
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from lit_symrank.expr.size import dag_size
from lit_symrank.integration.one_sided import NoLimitError, is_zero, jump_across
from lit_symrank.integration.verifier import Jump

_FINEST = 24
"""The largest denominator of a multiple of pi that is recognised."""
_CLOSE = 2e-5

Patch = tuple[Expr, Expr, Expr]
"""What to subtract, with three choices for its value at the steps themselves."""


def patched(answer: Expr, x: Symbol, jumps: Sequence[Jump]) -> Iterator[Expr]:
    """`answer` without the jumps that can be placed exactly. The results differ only at those points."""
    try:
        patches = _periodic(answer, x, jumps) or _isolated(answer, x, jumps)
    except NoLimitError:
        return
    yield from dict.fromkeys(answer - sympy.Add(*choice) for choice in zip(*patches, strict=True))


def _number(expr: Expr, jump: Jump, x: Symbol) -> complex:
    values = {symbol: sympy.sympify(value, strict=True) for symbol, value in jump.parameters.items()}
    value = expr.xreplace(values | {x: sympy.Float(jump.position)}).evalf()
    return complex(value) if value.is_number and value.is_finite else complex("nan")


def _simplest(expr: Expr) -> Expr:
    return min(expr, sympy.factor_terms(expr), sympy.factor(expr), key=dag_size)


def _phase(answer: Expr, x: Symbol) -> Expr | None:
    """A linear `t` such that each periodic part of the answer repeats when `t` grows by 2*pi."""
    angles = {call.args[0] for call in answer.atoms(TrigonometricFunction)}
    angles |= {2 * pi * call.args[0] for call in answer.atoms(floor, ceiling)}
    angles |= {sympy.expand_mul(call.args[0] / sympy.I) for call in answer.atoms(sympy.exp) if call.has(sympy.I)}
    linear = [
        angle for angle in sorted(angles, key=sympy.default_sort_key) if angle.has(x) and not angle.diff(x).has(x)
    ]
    if not linear:
        return None
    ratios = [sympy.cancel(angle.diff(x) / linear[0].diff(x)) for angle in linear]
    return sympy.expand_mul(linear[0] * reduce(sympy.gcd, (ratio for ratio in ratios if ratio.is_Rational)))


def _periodic(answer: Expr, x: Symbol, jumps: Sequence[Jump]) -> list[Patch]:
    t = _phase(answer, x)
    if t is None or len({jump.position for jump in jumps}) < 2:
        return []
    turns = [_number(t, jump, x).real / float_pi for jump in jumps]
    nearest = [(Fraction(turn).limit_denominator(_FINEST), turn) for turn in turns if turn == turn]
    residues = sorted({sympy.Rational(near % 2) for near, turn in nearest if abs(near - turn) < _CLOSE})
    slope, k = t.diff(x), sympy.Dummy("k", integer=True)
    # With t itself as the variable, the parameters cancel out of the angles.
    u = sympy.Dummy("t", real=True)
    in_phase = answer.xreplace({x: (u - t.subs(x, 0)) / slope}).replace(
        lambda node: isinstance(node, TrigonometricFunction | floor | ceiling),
        lambda node: node.func(sympy.expand(node.args[0])),
    )
    heights = {residue: _simplest(jump_across(in_phase, u, pi * (residue + 2 * k))) for residue in residues}
    heights = {residue: height for residue, height in heights.items() if height != 0}
    period, count = sympy.Integer(2), len(heights)
    if count > 1:
        (first, height), *others = heights.items()
        spacing = period / count
        if not height.has(k) and all(
            r == first + i * spacing and is_zero(h - height) for i, (r, h) in enumerate(others, 1)
        ):
            heights, period = {first: height}, spacing
    return [_staircase(height, k, sympy.expand((t / pi - residue) / period)) for residue, height in heights.items()]


def _staircase(height: Expr, k: Symbol, position: Expr) -> Patch:
    """Rises by `height` where `position` passes the integer `k`."""
    n = sympy.Dummy(integer=True)
    total = sympy.summation(height, (k, 1, n)) if height.has(k) else height * n
    if total.has(sympy.Sum):
        raise NoLimitError
    after, before = (total.xreplace({n: count}) for count in (floor(position), ceiling(position) - 1))
    return after, before, (after + before) / 2


def _isolated(answer: Expr, x: Symbol, jumps: Sequence[Jump]) -> list[Patch]:
    patches, remaining = [], list(jumps)
    for point in _special_points(answer, x):
        here = [jump for jump in remaining if _is_at(jump, _number(point, jump, x))]
        if here:
            remaining = [jump for jump in remaining if jump not in here]
            height = _simplest(jump_across(answer, x, point))
            steps: list[Callable[[Expr], Expr]] = [lambda u: sympy.sign(u) / 2]
            steps += [lambda u: sympy.Heaviside(u, 1), lambda u: sympy.Heaviside(u, 0)]
            middle, after, before = (height * step(x - point) for step in steps)
            patches.append((middle, after, before))
        if not remaining:
            break
    return patches


def _is_at(jump: Jump, point: complex) -> bool:
    return abs(point.imag) < 1e-12 and isclose(point.real, jump.position, rel_tol=_CLOSE, abs_tol=_CLOSE / 10)


def _special_points(answer: Expr, x: Symbol) -> Iterator[Expr]:
    """Zeros and poles of the answer's parts, the simplest first."""
    yield sympy.S.Zero
    parts = {node for node in answer.atoms(sympy.Add, sympy.log) if node.has(x)}
    parts |= {r.lhs - r.rhs for r in answer.atoms(sympy.core.relational.Relational)}
    parts |= {
        call.args[0] + shift for call in answer.atoms(sympy.Function) for shift in (1, -1) if _ends_at_units(call)
    }
    for part in sorted(parts - {answer}, key=lambda part: (dag_size(part), sympy.default_sort_key(part)))[:40]:
        yield from _zeros(part, x)


def _ends_at_units(call: Expr) -> bool:
    return isinstance(call, sympy.atanh | sympy.acoth | sympy.asin | sympy.acos | sympy.acosh | sympy.asec | sympy.acsc)


def _zeros(part: Expr, x: Symbol) -> list[Expr]:
    """Those that come from a polynomial of low degree in `x`, or in one exponential, logarithm or root of it."""
    u = sympy.Dummy()
    numerator = part.as_numer_denom()[0]
    kernels = [x, *(node for node in numerator.atoms(sympy.exp, sympy.log, sympy.Pow) if node.has(x))]
    for kernel in sorted(kernels, key=dag_size):
        polynomial = numerator.subs(kernel, u)
        if not polynomial.has(x) and polynomial.is_polynomial(u) and polynomial.has(u):
            roots = sympy.roots(polynomial, u, cubics=False, quartics=False, multiple=True)
            if kernel == x:
                return list(dict.fromkeys(roots))
            return [point for root in dict.fromkeys(roots) for point in sympy.solve(kernel - root, x, check=False)]
    radicals = [node for node in numerator.atoms(sympy.Pow) if node.has(x) and node.exp == sympy.S.Half]
    if len(radicals) == 1 and (linear := numerator.xreplace({radicals[0]: u}).as_poly(u)) and linear.degree() == 1:
        factor, rest = linear.all_coeffs()
        if (norm := sympy.expand(rest**2 - factor**2 * radicals[0].base)).is_polynomial(x):
            return _zeros(norm, x)
    return []
