"""A cheap tidy-up of an antiderivative, kept only where it is smaller."""

from collections import Counter, defaultdict
from itertools import combinations
from math import gcd, lcm

import sympy
from sympy import Add, Expr, Mul, Rational, S, Symbol, exp

from lit_symrank.expr.size import dag_size
from lit_symrank.integration.methods.field import Field, factored
from lit_symrank.integration.methods.search import Unsolved, split_constant
from lit_symrank.integration.methods.shapes import all_kernels, is_rational, kernels, smallest, substitute, transform

MAX_SIZE = 1500
MAX_BASE = 30
_QUOTIENTS = (
    (sympy.sin, sympy.cos, sympy.tan, sympy.cot, sympy.csc, sympy.sec),
    (sympy.sinh, sympy.cosh, sympy.tanh, sympy.coth, sympy.csch, sympy.sech),
)
_OPAQUE = (sympy.RootSum, sympy.Piecewise, sympy.Derivative, sympy.Subs, sympy.meijerg)


def tidy(answer: Expr, x: Symbol) -> Expr:
    """An antiderivative of the same function that is no larger. It may differ by a constant."""
    best = _without_constant(answer, x)
    size = dag_size(best)
    if not 4 < size <= MAX_SIZE:
        return best
    for rewrite in (_radicals, _arguments, _flattened, _logarithms, _collected, _pulled_out, _products):
        try:
            form = _without_constant(rewrite(best, x), x)
        except (Unsolved, ZeroDivisionError):
            continue
        if form != best and (new_size := dag_size(form)) < size:
            best, size = form, new_size
    return best


def _without_constant(e: Expr, x: Symbol) -> Expr:
    terms = Add.make_args(e)
    varying = [term for term in terms if term.has(x)]
    return e if len(varying) == len(terms) else Add(*varying)


def _radicals(e: Expr, x: Symbol) -> Expr:
    """Take positive numbers out of radicals, so that those that differ only by one cancel."""
    values = {}
    for kernel in kernels(e, x):
        if kernel.is_Pow and kernel.base.is_Mul and not kernel.exp.has(x) and dag_size(kernel.base) < MAX_BASE:
            values[kernel] = smallest(kernel.base, factored(kernel.base, x)) ** kernel.exp
        elif kernel.is_Pow and kernel.base.is_Add and not kernel.exp.has(x):
            content, base = kernel.base.primitive()
            if content != 1:
                values[kernel] = content**kernel.exp * base**kernel.exp
    return substitute(e, values) if values else e


def _arguments(e: Expr, x: Symbol) -> Expr:
    """Factor the arguments of functions, where that shortens them."""
    values = {}
    for kernel in all_kernels(e, x) if not e.has(*_OPAQUE) else ():
        if kernel.is_Function and len(kernel.args) == 1 and dag_size(argument := kernel.args[0]) > 6:
            new = smallest(factored(argument, x), Add(*_terms(argument, x)))
            if dag_size(new) < dag_size(argument):
                values[kernel] = kernel.func(new)
    return substitute(e, values) if values else e


def _terms(e: Expr, x: Symbol) -> list[Expr]:
    """The terms of `e`, with factors distributed over a sum of functions."""
    terms = []
    for term in Add.make_args(e):
        sums = [factor for factor in Mul.make_args(term) if factor.is_Add and factor.has(x)]
        sums = [factor for factor in sums if not is_rational(factor, x) or split_constant(term, x)[1] == factor]
        if len(sums) == 1:
            rest = Mul(*(factor for factor in Mul.make_args(term) if factor != sums[0]))
            terms += [rest * inner for inner in _terms(sums[0], x)]
        else:
            terms.append(term)
    return terms


def _flattened(e: Expr, x: Symbol) -> Expr:
    return Add(*_terms(e, x))


def _logarithms(e: Expr, x: Symbol) -> Expr:
    """Take powers out of logarithms, and write log(a + b) - log(a - b) as an atanh where that cannot jump."""
    weights: dict[Expr, Expr] = defaultdict(lambda: S.Zero)
    others = []
    for term in _terms(e, x):
        constant, rest = split_constant(term, x)
        if rest.func is sympy.log and rest.args[0].func is exp:
            others.append(constant * rest.args[0].exp)
        elif rest.func is sympy.log:
            base, n = split_constant(rest.args[0], x)[1].as_base_exp()
            weights[base if n.is_Rational else rest.args[0]] += constant * n if n.is_Rational else constant
        else:
            others.append(term)
    for p, q in combinations([base for base in weights if base.is_Add], 2):
        a, b = sorted(((p + q) / 2, (p - q) / 2), key=lambda half: (half.has(x), -len(Add.make_args(half))))
        is_mirrored = len(Add.make_args(a)) + len(Add.make_args(b)) == len(p.args) == len(q.args)
        # Either a is constant, or both arguments are quadratics without a real root, so that a exceeds b.
        if is_mirrored and weights[p] == -weights[q] != 0 and (not a.has(x) or (a.is_Add and len(p.args) == 3)):
            others.append(2 * weights[p] * sympy.atanh(b / a))
            weights[p] = weights[q] = S.Zero
    return Add(*others, *(weight * sympy.log(base) for base, weight in weights.items())) if weights else e


def _collected(e: Expr, x: Symbol) -> Expr:
    """Add up the rational coefficients of each product of functions and radicals."""
    groups: dict[tuple[Expr, frozenset[Expr]], list[Expr]] = defaultdict(list)
    for term in _terms(_without_constant(_flattened(e, x), x), x):
        kept: list[Expr] = []
        coefficient: list[Expr] = []
        for factor in Mul.make_args(term):
            is_algebraic = is_rational(factor, x) or (factor.is_Pow and is_rational(factor.base, x))
            (coefficient if is_algebraic else kept).append(factor)
        radicals = frozenset(factor.base for factor in coefficient if not is_rational(factor, x))
        groups[Mul(*kept), radicals].append(Mul(*coefficient))
    return Add(*(kept * _shorter_sum(parts, x, kept == 1) for (kept, _), parts in groups.items()))


def _shorter_sum(parts: list[Expr], x: Symbol, is_alone: bool) -> Expr:
    total = Add(*parts)
    if len(parts) == 1 and not total.has(Add):
        return total
    field = Field(x, total)
    value = field.reduce(field(total))
    forms = [total, field.expr(value)]
    if is_alone and not field.varying():
        # A rational function is only fixed up to a constant.
        forms.append(field.expr(value - value.numerator.divide(value.denominator)[0][0]))
    return min(forms, key=dag_size)


def _pulled_out(e: Expr, x: Symbol) -> Expr:
    """Take out what all terms share, and then what most do."""
    constant, rest = split_constant(e, x)
    if not rest.is_Add:
        return e
    parts = [term.as_coeff_Mul(rational=True) for term in rest.args]
    powers = [dict(factor.as_base_exp() for factor in Mul.make_args(m)) for _, m in parts]
    counts = Counter(factor for _, m in parts for factor in Mul.make_args(m))
    shared = Mul(*(factor for factor, count in counts.items() if count == len(parts)))
    columns = {base: [row.get(base, S.Zero) for row in powers] for base in powers[0]}
    lowest = Mul(*(base ** min(found, key=abs) for base, found in columns.items() if all(n.is_Rational for n in found)))
    content = Rational(gcd(*(c.p for c, _ in parts)), lcm(*(c.q for c, _ in parts)))
    forms = []
    for factor in dict.fromkeys((shared, lowest)):
        bare = [m / factor for _, m in parts]
        for number in dict.fromkeys((S.One, content, -content, parts[0][0])):
            inner = Add(*(c / number * m for (c, _), m in zip(parts, bare, strict=True)))
            outer = constant * factor * number
            forms.append(outer * inner)
    return min(forms, key=dag_size)


def _products(e: Expr, x: Symbol) -> Expr:
    """Merge powers of one base, and write quotients of sines and cosines as the functions that name them."""

    def rule(part: Expr) -> Expr | None:
        if part.is_Atom or isinstance(part, _OPAQUE):
            return part
        if part.func is sympy.Ei and part.args[0].func is sympy.log:
            return sympy.li(part.args[0].args[0])
        if not (part.is_Mul or (part.is_Pow and part.exp.is_Integer)):
            return None
        powers: dict[Expr, Expr] = defaultdict(lambda: S.Zero)
        for factor in Mul.make_args(part):
            base, n = (factor.base, factor.exp) if factor.is_Pow or factor.func is exp else (factor, S.One)
            powers[transform(base, rule)] += n
        _name_quotients(powers)
        return Mul(*(base ** (smallest(n, sympy.factor_terms(n)) if n.is_Add else n) for base, n in powers.items()))

    return transform(e, rule)


def _name_quotients(powers: dict[Expr, Expr]) -> None:
    for sin, cos, tan, cot, csc, sec in _QUOTIENTS:
        weights = {sin: (1, 0), cos: (0, 1), tan: (1, -1), cot: (-1, 1), csc: (-1, 0), sec: (0, -1)}
        found = [base for base, n in powers.items() if base.func in weights and n.is_Integer]
        for z in dict.fromkeys(base.args[0] for base in found):
            counts = {base: powers.pop(base) for base in found if base.args[0] == z}
            s, c = (sum(weights[base.func][i] * n for base, n in counts.items()) for i in range(2))
            if s == -c:
                powers[(tan if s > 0 else cot)(z)] += abs(s)
            else:
                powers[(sin if s >= 0 else csc)(z)] += abs(s)
                powers[(cos if c >= 0 else sec)(z)] += abs(c)
