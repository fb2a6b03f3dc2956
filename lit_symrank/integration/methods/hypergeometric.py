"""A power of x times a binomial or an exponential in x**n, as hypergeometric and incomplete gamma functions."""

from functools import partial

from sympy import Add, Expr, Mul, S, Symbol, cos, exp, expint, hyper, log, sin

from lit_symrank.integration.methods.field import Field, factored
from lit_symrank.integration.methods.search import Unsolved, first, new_variable, split_constant
from lit_symrank.integration.methods.shapes import degree, is_exponential, monomial_degree, substitute
from lit_symrank.integration.methods.square_roots import normalised


def _binomial(e: Expr, x: Symbol) -> tuple[Expr, Expr, Expr]:
    """(a, b*x**n, n) for a + b*x**n."""
    for form in (lambda: e, e.expand):
        constant, term = form().as_independent(x, as_Add=True)
        term = factored(term, x) if term.is_Add else term
        if (n := monomial_degree(term, x)) not in (None, 0):
            return constant, term, n
    raise Unsolved


def hypergeometric(f: Expr, x: Symbol) -> Expr:
    """Try the series about zero, then about the root or vertex of each base."""
    bases = [factor.as_base_exp() for factor in Mul.make_args(f)]
    centres = []
    for base, _ in sorted(bases, key=lambda pair: (bool(pair[1].is_Integer), bool(pair[1].as_coeff_Add()[0] <= -1))):
        if degree(base, x) in (1, 2):
            field = Field(x, base)
            p = field(base)
            centres.append(field.constant(-p[p.degree - 1] / (p.lead * p.degree)))
    return first(*(partial(_about, f, x, centre) for centre in dict.fromkeys([S.Zero, *centres])))


def _about(f: Expr, x: Symbol, centre: Expr) -> Expr:
    if centre == 0:
        return _series(f, x)
    u = new_variable(x)
    constant, g = split_constant(Mul(*(normalised(substitute(e, {x: u + centre}), u) for e in Mul.make_args(f))), u)
    answer = substitute(_series(g, u), {u: x - centre})
    return constant * Mul(*(normalised(factor, x) for factor in Mul.make_args(answer)))


def _series(f: Expr, x: Symbol) -> Expr:
    m, monomials, binomials, others = S.Zero, [], [], []
    for factor in Mul.make_args(f):
        base, p = factor.as_base_exp()
        if (power := monomial_degree(factor, x)) is not None:
            m += power
            monomials.append(factor)
        elif is_exponential(factor, x) or factor.func in (sin, cos):
            others.append(factor)
        elif not p.has(x) and not (p.is_Integer and p > 0):
            binomials.append((factor, p, *_binomial(base, x)))
        else:
            raise Unsolved
    front = x * Mul(*monomials)
    if others and all(is_exponential(factor, x) for factor in others):
        others = [exp(Add(*(factor.exp * log(factor.base) for factor in others)))]
    if len(others) == 1 and not binomials:
        return _confluent(others[0], x, m, front)
    if others or len(binomials) != 1:
        raise Unsolved
    factor, p, a, term, n = binomials[0]
    s = factored((m + 1) / n, x)
    if a == 0 or (s.is_Integer and s <= 0):
        raise Unsolved
    front *= a**p if a.is_positive or p.is_Integer else factor / (1 + term / a) ** p
    return front / (m + 1) * hyper((-p, s), (s + 1,), -term / a)


def _confluent(factor: Expr, x: Symbol, m: Expr, front: Expr) -> Expr:
    """The integral of x**m times exp, sin or cos of a + b*x**n; `front` is x**(m + 1)."""
    a, term, n = _binomial(factor.exp * log(factor.base) if is_exponential(factor, x) else factor.args[0], x)
    s = factored((m + 1) / n, x)
    # The entire series is continuous at zero, where the incomplete gamma function has a branch point.
    is_entire = bool(m.is_Integer and m >= 0 and n.is_Integer and n > 0)
    if is_exponential(factor, x):
        if is_entire:
            return exp(a) * front / (m + 1) * hyper((s,), (s + 1,), term)
        return -exp(a) * front / n * expint(1 - s, -term)
    if s.is_Integer:
        raise Unsolved
    even = hyper((s / 2,), (S.Half, s / 2 + 1), -(term**2) / 4) / (m + 1)
    odd = term * hyper(((s + 1) / 2,), (3 * S.Half, (s + 3) / 2), -(term**2) / 4) / (m + n + 1)
    return front * (sin(a) * even + cos(a) * odd if factor.func is sin else cos(a) * even - sin(a) * odd)
