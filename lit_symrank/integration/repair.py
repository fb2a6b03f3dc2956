"""Removes the jumps from an answer whose derivative is right.

First by rewriting the functions that jump, which gives a smooth formula; failing that, by subtracting steps.
"""

from collections.abc import Callable, Iterator
from functools import partial

import sympy
from sympy import Expr, Symbol, atan, cos, sin
from sympy.integrals.rationaltools import log_to_atan

from lit_symrank.expr.size import dag_size
from lit_symrank.integration.patches import patched
from lit_symrank.integration.real_forms import rewrite_terms
from lit_symrank.integration.tidy import tidy
from lit_symrank.integration.verifier import Verdict, verify

_MOST_REWRITES = 16
_PATCH_ROUNDS = 3


def repair(f: Expr, answer: Expr, x: Symbol, verdict: Verdict) -> Expr | None:
    """A verified antiderivative that differs from `answer` by a piecewise constant, if one is found."""
    rewritten, remaining = _rewrite(f, answer, x, verdict)
    if remaining:
        return _tidied(f, rewritten, x)
    # A rewrite that removed only some jumps may have moved others to where they have no closed form.
    for start, seen in {answer: verdict, rewritten: remaining}.items():
        repaired = _patch(f, start, x, seen)
        if repaired is not None:
            return _tidied(f, repaired, x)
    return None


def _tidied(f: Expr, answer: Expr, x: Symbol) -> Expr:
    smaller = tidy(answer, x)
    return smaller if dag_size(smaller) < dag_size(answer) and verify(f, smaller, x) else answer


def _patch(f: Expr, answer: Expr, x: Symbol, verdict: Verdict) -> Expr | None:
    for _ in range(_PATCH_ROUNDS):
        for candidate in patched(answer, x, verdict.jumps):
            verdict = verify(f, candidate, x)
            if verdict:
                return candidate
            if verdict.jumps or verdict.fault != "jumps":
                break  # The other candidates differ only in their values at the steps.
        else:
            return None
        answer = candidate
    return None


def _rewrite(f: Expr, answer: Expr, x: Symbol, verdict: Verdict) -> tuple[Expr, Verdict]:
    """Keep each rewrite that leaves fewer jumps."""
    tried = {answer}
    for rule in (_rectified, _polynomial_arctangents, _reciprocal, _squared, partial(_angle, 1), partial(_angle, -1)):
        for change in _changes(answer, x, rule):
            candidate = rewrite_terms(answer, x, partial(_look_up, change))
            if candidate in tried or len(tried) > _MOST_REWRITES:
                continue
            tried.add(candidate)
            outcome = verify(f, candidate, x)
            if outcome:
                return candidate, outcome
            if outcome.jumps and len(outcome.jumps) < len(verdict.jumps):
                answer, verdict = candidate, outcome
    return answer, verdict


def _look_up(change: dict[Expr, Expr], node: Expr) -> Expr:
    return change.get(node, node)


def _changes(answer: Expr, x: Symbol, rule: Callable[[Expr, Symbol], Expr | None]) -> Iterator[dict[Expr, Expr]]:
    """The rule applied to every call at once, then to each alone."""
    calls = sorted(answer.atoms(atan, sympy.atanh, sympy.acoth, sympy.acot, sympy.log), key=sympy.default_sort_key)
    change = {call: new for call in calls if call.has(x) and (new := rule(call, x)) is not None}
    yield change
    yield from ({call: new} for call, new in change.items())


def _rectified(call: Expr, x: Symbol) -> Expr | None:
    """Jeffrey and Rich: `atan(a*tan(t) + b)` is `t` plus an arctangent that is smooth."""
    tangents = [node for node in call.atoms(sympy.tan, sympy.cot) if node.has(x)]
    if not isinstance(call, atan | sympy.atanh) or len(tangents) != 1:
        return None
    tangent, u = tangents[0], sympy.Dummy()
    unit = 1 if isinstance(call, atan) else sympy.I
    inner = (unit * call.args[0]).xreplace({tangent: u})
    if inner.has(x) or not inner.is_rational_function(u):
        return None
    a, b = inner.diff(u), inner.subs(u, 0)
    if a.has(u):
        if unit != 1 or (parts := _polynomial_arctangents(atan(inner), u)) is None:
            return None
        return rewrite_terms(parts.xreplace({u: tangent}), x, partial(_rectified_if_linear, x, tangent))
    if unit != 1 and a.is_number:
        return None
    t = tangent.args[0] if isinstance(tangent, sympy.tan) else sympy.pi / 2 - tangent.args[0]
    size = sympy.sqrt(sympy.factor(a**2))
    sign = a / size
    p, q = 1 - a**2 + b**2, 2 * a * b
    above = q * cos(2 * t) - p * sin(2 * t)
    below = (1 + size) ** 2 + b**2 + p * cos(2 * t) + q * sin(2 * t)
    if b == 0:
        above, below = (size - 1) * sin(2 * t), 1 + size + (1 - size) * cos(2 * t)
    fractions = [above / below, sympy.factor_terms(sympy.expand(above) / sympy.expand(below))]
    for wave in (cos(2 * t), sin(2 * t)):
        if a.is_number and b.is_number and (scale := below.coeff(wave)) != 0:
            top, bottom = (sympy.expand(part * sympy.radsimp(1 / scale)) for part in (above, below))
            fractions.append(sympy.collect(top, [sin(2 * t), cos(2 * t)]) / bottom)
    return sign * (t + atan(min(fractions, key=dag_size))) / unit


def _rectified_if_linear(x: Symbol, tangent: Expr, call: Expr) -> Expr:
    u = sympy.Dummy()
    linear = isinstance(call, atan) and not call.args[0].xreplace({tangent: u}).diff(u).has(u)
    return (_rectified(call, x) if linear else None) or call


def _polynomial_arctangents(call: Expr, x: Symbol) -> Expr | None:
    """Rioboo: the arctangent of a rational function is a sum of arctangents of polynomials."""
    if not isinstance(call, atan) or not call.args[0].is_rational_function(x):
        return None
    (above, below), _ = sympy.parallel_poly_from_expr(call.args[0].as_numer_denom(), x, field=True, extension=True)
    return None if below.degree() < 1 else log_to_atan(above, below) / 2


def _reciprocal(call: Expr, x: Symbol) -> Expr | None:
    """Moves the jump from the poles of the argument to its zeros."""
    flipped = {atan: lambda u: -atan(1 / u), sympy.acot: lambda u: -atan(u), sympy.acoth: sympy.atanh}
    flipped[sympy.atanh] = lambda u: sympy.atanh(1 / u)
    return flipped[call.func](call.args[0]) if call.func in flipped else None


def _squared(call: Expr, x: Symbol) -> Expr | None:
    """Drops the `I*pi` that comes and goes with the sign of a real argument."""
    u = call.args[0]
    if isinstance(call, sympy.atanh | sympy.acoth):
        return sympy.log(sympy.together((u + 1) / (u - 1)) ** 2) / 4
    return sympy.log(u**2) / 2 if isinstance(call, sympy.log) and not u.has(sympy.I) else None


def _angle(side: int, call: Expr, x: Symbol) -> Expr | None:
    """The angle of a curve that never crosses one half of the horizontal axis."""
    if not isinstance(call, atan):
        return None
    above, below = call.args[0].as_numer_denom()
    return sympy.atan2(side * above, side * below, evaluate=False) if below.has(x) else None
