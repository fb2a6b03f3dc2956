"""One-sided limits by leading terms. `sympy.limit` takes seconds, and gives up on parameters of unknown sign."""

import sympy
from sympy import Expr, S, Symbol

Term = tuple[Expr, Expr]
"""A coefficient and an order: `coefficient * epsilon**order`."""

_LOG_EPSILON = sympy.Dummy("L", negative=True)
_DEEPEST = 4
_RATIOS = {
    sympy.tan: lambda u: sympy.sin(u) * sympy.Pow(sympy.cos(u), -1),
    sympy.cot: lambda u: sympy.cos(u) / sympy.sin(u),
    sympy.sec: lambda u: 1 / sympy.cos(u),
    sympy.csc: lambda u: 1 / sympy.sin(u),
    sympy.coth: lambda u: sympy.cosh(u) / sympy.sinh(u),
    sympy.csch: lambda u: 1 / sympy.sinh(u),
}
_OF_RECIPROCAL = {
    sympy.acot: sympy.atan,
    sympy.acoth: sympy.atanh,
    sympy.asec: sympy.acos,
    sympy.acsc: sympy.asin,
    sympy.acsch: sympy.asinh,
    sympy.asech: sympy.acosh,
}


class NoLimitError(Exception):
    """The limit is infinite, or beyond this method."""


def jump_across(expr: Expr, x: Symbol, point: Expr, slope: Expr = S.One) -> Expr:
    """How much `expr` rises at `point` as `slope * x` increases. Terms that are infinite there are left out."""
    total = S.Zero
    for term in sympy.Add.make_args(expr):
        after, before = (_Side(x, point, side / slope).lead(term) for side in (1, -1))
        if after[1] < 0 or before[1] < 0:
            return _jump_of_sum(expr, x, point, slope)
        total += _value(after) - _value(before)
    total = sympy.expand_mul(total)
    if total.has(_LOG_EPSILON, S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity):
        raise NoLimitError
    return total


def _jump_of_sum(expr: Expr, x: Symbol, point: Expr, slope: Expr) -> Expr:
    """For terms whose poles cancel."""
    epsilon = sympy.Dummy(positive=True)
    try:
        jump = sympy.limit(expr.subs(x, point + epsilon / slope) - expr.subs(x, point - epsilon / slope), epsilon, 0)
    except (NotImplementedError, ValueError, TypeError, sympy.PoleError) as error:
        raise NoLimitError from error
    if jump.has(sympy.Limit, sympy.AccumBounds) or jump.is_finite is False:
        raise NoLimitError
    return jump


def is_zero(expr: Expr) -> bool:
    """Whether it vanishes at an arbitrary value of its symbols."""
    if expr.is_Atom:
        return bool(expr == 0)
    symbols = sorted(expr.free_symbols, key=sympy.default_sort_key)
    values = {
        s: sympy.Integer(3 + i) if s.is_integer else sympy.Rational(31 + 12 * i, 43) for i, s in enumerate(symbols)
    }
    value = expr.xreplace(values).evalf(20, maxn=40)
    return bool(value.is_number and value.is_finite and abs(value) < 1e-30)


def _value(term: Term) -> Expr:
    if term[1] < 0:
        raise NoLimitError
    return term[0] if term[1] == 0 else S.Zero


class _Side:
    """Behaviour at `x = point + direction * epsilon`, as epsilon falls to 0."""

    def __init__(self, x: Symbol, point: Expr, direction: Expr) -> None:
        self._x, self._point, self._direction = x, point, direction
        self._depth = 0

    def lead(self, node: Expr) -> Term:
        if not node.has(self._x):
            return node, S.Zero
        if node == self._x:
            return (self._direction, S.One) if self._point == 0 else (self._point, S.Zero)
        if node.is_Mul:
            terms = [self.lead(factor) for factor in node.args]
            return sympy.Mul(*(c for c, _ in terms)), sympy.Add(*(order for _, order in terms))
        if node.is_Pow and not node.exp.has(self._x):
            coefficient, order = self.lead(node.base)
            if order != 0 and not node.exp.is_Rational:
                raise NoLimitError
            return coefficient**node.exp, order * node.exp
        if node.func in _RATIOS:
            return self.lead(_RATIOS[node.func](*node.args))
        if node.is_Add:
            terms = [term for term in map(self.lead, node.args) if term[0] != 0] or [(S.Zero, S.Zero)]
            order = min(order for _, order in terms)
            return self._unless_zero(node, sympy.Add(*(c for c, each in terms if each == order)), order)
        if node.func in _OF_RECIPROCAL:
            return self.lead(_OF_RECIPROCAL[node.func](1 / node.args[0], evaluate=False))
        if isinstance(node, sympy.Piecewise):
            return self.lead(next((value for value, condition in node.args if self._holds(condition)), S.NaN))
        return self._call(node)

    def _holds(self, condition: sympy.Basic) -> bool:
        relations = condition.atoms(sympy.core.relational.Relational)
        decided = condition.xreplace({r: r.func(self.lead(r.lhs - r.rhs)[0], 0) for r in relations})
        if decided not in (S.true, S.false):
            raise NoLimitError
        return bool(decided)

    def _call(self, node: Expr) -> Term:
        if isinstance(node, sympy.hyper):
            return sympy.hyper(node.ap, node.bq, _value(self.lead(node.argument))), S.Zero
        if not all(isinstance(arg, Expr) for arg in node.args) or isinstance(node, sympy.RootSum):
            raise NoLimitError
        coefficient, order = self.lead(node.args[0])
        if isinstance(node, sympy.Abs):
            return abs(coefficient), order
        if isinstance(node, sympy.sign | sympy.Heaviside):
            return node.func(coefficient), S.Zero
        if isinstance(node, sympy.floor | sympy.ceiling):
            limit = sympy.expand(_value((coefficient, order)))
            nudge = sympy.sign(self.lead(node.args[0] - limit)[0]) / 2 if limit.is_integer else 0
            return node.func(limit + nudge), S.Zero
        if isinstance(node, sympy.log) and order != 0:
            return sympy.log(coefficient) + order * _LOG_EPSILON, S.Zero
        if isinstance(node, sympy.atan) and order < 0:
            return sympy.pi / 2 * sympy.sqrt(coefficient**2) / coefficient, S.Zero
        if isinstance(node, sympy.atanh) and order < 0:
            return -sympy.pi / 2 * sympy.sqrt(-(coefficient**2)) / coefficient, S.Zero
        if isinstance(node, sympy.atan2):
            (y, y_order), (x, x_order) = (coefficient, order), self.lead(node.args[1])
            if y_order > x_order and x.is_negative:
                return sympy.pi * sympy.sign(y), S.Zero
            return sympy.atan2(y if y_order <= x_order else 0, x if x_order <= y_order else 0), S.Zero
        value = node.func(*(sympy.expand_mul(_value(self.lead(arg))) for arg in node.args))
        return self._unless_zero(node, value, S.Zero)

    def _unless_zero(self, node: Expr, coefficient: Expr, order: Expr) -> Term:
        """Where the expected term cancels, the derivative gives the next: l'Hopital's rule."""
        if not is_zero(coefficient):
            return coefficient, order
        if order < 0 or self._depth >= _DEEPEST:
            raise NoLimitError
        self._depth += 1
        derivative = (
            node.diff(self._x).replace(sympy.Subs, lambda *_: S.Zero).replace(sympy.Derivative, lambda *_: S.Zero)
        )
        coefficient, order = self.lead(derivative)
        self._depth -= 1
        if order <= -1:
            raise NoLimitError
        return coefficient * self._direction / (order + 1), order + 1
