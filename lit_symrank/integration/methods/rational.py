"""Powers, sums and rational functions with parameters, in real closed forms."""

from contextlib import suppress
from itertools import combinations

from sympy import Add, Dummy, Expr, Lambda, Mul, PurePoly, RootSum, S, Symbol, atan, atanh, cos, log, sin

from lit_symrank.integration.methods.field import Field, factored
from lit_symrank.integration.methods.fractions import Frac
from lit_symrank.integration.methods.hermite import Product
from lit_symrank.integration.methods.roots import binomial_roots, over_split
from lit_symrank.integration.methods.search import Unsolved, antiderivative, scaled
from lit_symrank.integration.methods.shapes import any_root, linear, looks_negative, substitute

MAX_TERMS = 24
_ROOT = Dummy("r")


def power(f: Expr, x: Symbol) -> Expr:
    """A power of a linear function."""
    if not f.has(x):
        return f * x
    parts = [factor.as_base_exp() for factor in Mul.make_args(f)]
    base, exponent = parts[0][0], Add(*(exponent for _, exponent in parts))
    if exponent.has(x) or any(other != base for other, _ in parts) or not (line := linear(base, x)):
        raise Unsolved
    if f.is_Add:
        return line[0] * x + line[1] * x**2 / 2
    return log(base) / line[1] if exponent == -1 else Mul(base ** (exponent + 1), 1 / line[1], 1 / (exponent + 1))


def termwise(f: Expr, x: Symbol) -> Expr:
    """Each term of a sum; those that fail alone are tried together."""
    done, left = [], []
    for term in f.args:
        try:
            done.append(antiderivative(term, x))
        except Unsolved:
            left.append(term)
    if not done or len(left) == 1:
        raise Unsolved
    return Add(*done, antiderivative(Add(*left), x) if left else S.Zero)


def rational(f: Expr, x: Symbol) -> Expr:
    product = Product(f, x)
    reduction = product.reduce()
    return product.sum_times(reduction.integrated) + logarithmic_part(product.field, reduction.poles)


def logarithmic_part(field: Field, poles: list[tuple[Frac, Frac]]) -> Expr:
    """The integral of a sum of proper fractions with irreducible denominators."""
    logs, others = [], []
    for top, p in poles:
        weight = top[p.degree - 1] / p.diff().lead
        rest = field.reduce(top - weight * p.diff())
        if rest and p.degree > 2:
            others.append(_high_degree(field, top, p))
            continue
        if field.reduce(weight):
            logs.append((weight, p))
        if rest:
            others.append(_quadratic(field, rest, p))
    return Add(*_logarithms(field, logs), *others)


def _logarithms(field: Field, logs: list[tuple[Frac, Frac]]) -> list[Expr]:
    """Terms weight*log(p), with mirror-image pairs as one atanh or one log."""
    terms = []
    used: set[int] = set()
    for (i, (a, p)), (j, (b, q)) in combinations(enumerate(logs), 2):
        if {i, j} & used or p.degree != q.degree or p.degree > 2:
            continue
        q = q * p.lead / q.lead
        odd, even = sorted((p - q, p + q), key=lambda half: half.degree % 2 == 0)
        if any(n % 2 == 0 for n in odd.powers()) or any(n % 2 for n in even.powers()):
            continue
        if not field.reduce(a + b):
            sign = 1 if odd == p - q or odd.degree == p.degree else -1
            terms.append(field.constant(a * 2 * sign) * atanh(field.constant(odd / even)))
        elif not field.reduce(a - b):
            terms.append(field.constant(a) * log(field.shape(field.reduce(p * q).numerator)))
        else:
            continue
        used |= {i, j}
    return terms + [field.constant(a) * log(field.shape(p)) for i, (a, p) in enumerate(logs) if i not in used]


def _quadratic(field: Field, top: Frac, p: Frac) -> Expr:
    discriminant = field.reduce(p[1] ** 2 - p[0] * p[2] * 4)
    value = field.constant(discriminant)
    # With parameters either form holds for both signs, so the one with fewer minus signs is taken.
    function, sign = (atan, -1) if looks_negative(value) else (atanh, 1)
    root = any_root(field.constant(discriminant * sign))
    argument = Mul(*field.expr_factors(field.reduce(p.diff())), 1 / root)
    return Mul(-2 * sign, field.constant(top), 1 / root, function(argument))


def _high_degree(field: Field, top: Frac, p: Frac) -> Expr:
    x = field.symbol
    if len(p.powers()) == 2:
        return _binomial(field, top, p)
    if (closed := _one_arctangent(field, top, p)) is not None:
        return closed
    with suppress(Unsolved):
        return antiderivative(over_split(field, top, p), x)
    summand = substitute(field.expr(top / p.diff()), {x: _ROOT}) * log(x - _ROOT)
    return RootSum._new(PurePoly(substitute(field.shape(p), {x: _ROOT}), _ROOT), Lambda(_ROOT, summand))


def _one_arctangent(field: Field, top: Frac, p: Frac) -> Expr | None:
    """The case where the residues are the two roots of one quadratic, whatever the degree of `p`."""
    if p.degree % 2 or top.terms + p.terms > MAX_TERMS:
        return None
    residue = top / p.diff() % p
    square = residue**2 % p
    mean = square[residue.degree] / residue.lead / 2
    offset = residue - mean
    spread = offset**2 % p
    if spread.degree != 0:
        return None
    # p is a multiple of a**2 - spread*b**2, with a = b*offset modulo p: stop Euclid's algorithm half way.
    previous, a, before, b = p, offset, field.zero, field.one
    while 2 * a.degree > p.degree:
        quotient, remainder = previous.divide(a)
        previous, a, before, b = a, remainder, b, before - quotient * b
    logarithm = field.constant(mean) * log(field.shape(p))
    if not looks_negative(field.constant(spread)):
        root = any_root(field.constant(spread))
        return logarithm + root * (
            log(field.expr(a) - root * field.expr(b)) - log(field.expr(a) + root * field.expr(b))
        )
    root = any_root(field.constant(-spread))
    return logarithm - scaled(2 * root, _continuous_atan(field, a, b, -spread, root))


def _continuous_atan(field: Field, a: Frac, b: Frac, square: Frac, root: Expr) -> Expr:
    """atan(a/(root*b)) as arctangents of polynomials, after Rioboo."""
    if not a % b:
        return atan(field.expr(a / b) / root)
    d = field.one / b % a
    c = (b * d - 1) / a
    step = atan(field.expr(a * d + b * c * square) / root)
    return step + _continuous_atan(field, d, c, square, root) if c else step


def _binomial(field: Field, top: Frac, p: Frac) -> Expr:
    x, n, terms = field.symbol, p.degree, []
    radius, angles = binomial_roots(field, p)
    weights = [(m + 1, field.constant(-top[m] / (p[0] * n)) * radius ** (m + 1)) for m in top.powers()]
    for angle in angles:
        real, imaginary = (Add(*(w * part(k * angle) for k, w in weights)) for part in (cos, sin))
        if sin(angle) == 0:
            terms.append(real * log(x - radius * cos(angle)))
        else:
            terms.append(real * log(x**2 - 2 * radius * cos(angle) * x + radius**2))
            terms.append(-2 * imaginary * atan(factored(x / radius - cos(angle), x) / sin(angle)))
    return Add(*terms)


def polynomial(f: Expr, x: Symbol) -> Expr:
    field = Field(x, f)
    p = field.reduce(field(f))
    return Add(*(Mul(*field.expr_factors(p[n] / (n + 1)), x ** (n + 1)) for n in p.powers()))
