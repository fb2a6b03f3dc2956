"""Rewrites that keep the derivative and make an answer real. They are guesses: the verifier has the last word."""

from collections.abc import Callable

import sympy
from sympy import Abs, Expr, I, Symbol, atan, log

from lit_symrank.expr.size import dag_size

_LARGEST = 150
"""Expanding a larger answer takes longer than asking another method."""


def rewrite_terms(expr: Expr, x: Symbol, rewrite: Callable[[Expr], Expr]) -> Expr:
    """Apply `rewrite` to each part that `expr` depends on linearly, where adding a constant does no harm."""
    if expr.is_Add:
        return sympy.Add(*(rewrite_terms(term, x, rewrite) for term in expr.args))
    if expr.is_Mul:
        constant, varying = expr.as_independent(x, as_Add=False)
        if not varying.is_Mul:
            return constant * rewrite_terms(varying, x, rewrite)
    if isinstance(expr, sympy.Piecewise):
        return sympy.Piecewise(*((rewrite_terms(value, x, rewrite), condition) for value, condition in expr.args))
    return rewrite(expr) if expr.has(x) else expr


def with_real_logarithms(answer: Expr, x: Symbol) -> Expr:
    """`log(Abs(u))` for `log(u)`, and the same for the logarithms inside `atanh` and `acoth`."""

    def rewrite(node: Expr) -> Expr:
        if not isinstance(node, log | sympy.atanh | sympy.acoth) or node.has(I):
            return node
        u = node.args[0]
        if isinstance(node, log):
            return node if u.is_nonnegative or isinstance(u, Abs) else log(_magnitude(u))
        if isinstance(u, sympy.sin | sympy.cos | sympy.tanh):
            return node
        return log(_magnitude(sympy.together((u + 1) / (u - 1)))) / 2

    return rewrite_terms(answer, x, rewrite)


def _magnitude(u: Expr) -> Expr:
    """Where SymPy cannot tell that `u` is real, it would spell out the real and imaginary parts."""
    return min(Abs(u), Abs(u, evaluate=False), key=dag_size)


def without_imaginary_unit(answer: Expr, x: Symbol) -> Expr | None:
    """Turn complex logarithms into `log` and `atan`, and exponentials into `sin` and `cos`, if that removes `I`."""
    elementary = all(
        call.func.__module__.startswith("sympy.functions.elementary") or not call.has(I)
        for call in answer.atoms(sympy.Function)
    )
    if not elementary or dag_size(answer) > _LARGEST:
        return None
    parts = _split(answer, x)
    # The integrand is real, so the imaginary part is a constant.
    return None if parts is None else sympy.expand_mul(parts[0])


def _split(node: Expr, x: Symbol) -> tuple[Expr, Expr] | None:
    """Real and imaginary parts, up to multiples of pi in logarithms, taking whatever has no `I` for real."""
    if not node.has(I):
        return node, sympy.S.Zero
    if node is I:
        return sympy.S.Zero, sympy.S.One
    if isinstance(node, atan | sympy.atanh):
        return _split(node.rewrite(log, deep=False), x)
    if not isinstance(node, sympy.Add | sympy.Mul | sympy.Pow | sympy.exp | log):
        return None
    if node.is_Pow and not node.exp.is_Integer:
        if not node.is_number:
            return None
        return node.as_real_imag()  # type: ignore[no-any-return]
    parts = []
    for arg in node.args:
        if (part := _split(arg, x)) is None:
            return None
        parts.append(part)
    if node.is_Add:
        return sympy.Add(*(a for a, _ in parts)), sympy.Add(*(b for _, b in parts))
    a, b = parts[0]
    if isinstance(node, sympy.exp):
        return sympy.exp(a) * sympy.cos(b), sympy.exp(a) * sympy.sin(b)
    if node.is_Mul:
        return _product(parts)
    square = _pythagoras(sympy.expand(a**2 + b**2))
    if node.is_Pow:
        return _product([(a, b) if node.exp > 0 else (a / square, -b / square)] * abs(int(node.exp)))
    # The simpler part goes underneath, where it is less likely to vanish.
    angle = 0 if 0 in (a, b) else -atan(a / b) if not b.has(x) or dag_size(b) < dag_size(a) else atan(b / a)
    return log(square) / 2, sympy.sympify(angle, strict=True)


def _product(factors: list[tuple[Expr, Expr]]) -> tuple[Expr, Expr]:
    a, b = factors[0]
    for c, d in factors[1:]:
        a, b = a * c - b * d, a * d + b * c
    return a, b


def _pythagoras(expr: Expr) -> Expr:
    reduced = sympy.expand(expr.subs({s**2: 1 - sympy.cos(s.args[0]) ** 2 for s in expr.atoms(sympy.sin)}))
    return min(expr, reduced, key=dag_size)
