"""Substitutions that remove roots of any order."""

from collections.abc import Iterator
from itertools import product as combinations_of
from math import gcd, lcm, prod

from sympy import Add, Expr, Rational, Symbol, log

from lit_symrank.integration.methods.field import Field
from lit_symrank.integration.methods.fractions import Frac
from lit_symrank.integration.methods.hermite import SPARE, Product
from lit_symrank.integration.methods.search import Unsolved, antiderivative, new_variable
from lit_symrank.integration.methods.shapes import (
    all_kernels,
    derivative,
    is_radical,
    is_rational,
    substitute,
    transform,
)
from lit_symrank.integration.methods.square_roots import normalised, replace_root

MAX_BRANCHES = 4


def inverse_of(g: Expr, x: Symbol, value: Expr) -> Expr | None:
    """The x at which `g` is `value`, if `g` is (a + b*x)/(c + d*x)."""
    if not is_rational(g, x):
        return None
    field = Field(x, g, SPARE)
    equation = (field(g) - field(SPARE)).numerator
    return substitute(field.expr(-equation[0] / equation[1]), {SPARE: value}) if equation.degree == 1 else None


def linear_radical(f: Expr, x: Symbol) -> Expr:
    """t = the root of a linear or fractional linear function, wherever in the integrand it occurs."""
    t, radicals = new_variable(x), [kernel for kernel in all_kernels(f, x) if is_radical(kernel)]
    for base in dict.fromkeys(kernel.base for kernel in reversed(radicals)):
        n = lcm(*(kernel.exp.q for kernel in radicals if kernel.base == base))
        if (value := inverse_of(base, x, t**n)) is not None:
            reduced = replace_root(f, x, base, t, value, n) * derivative(value, t)
            answer = antiderivative(normalised(reduced, t), t)
            return substitute(answer, {t: base ** Rational(1, n), log(t): log(base) / n})
    raise Unsolved


def chebyshev(f: Expr, x: Symbol) -> Expr:
    """t = a radical times a rational function, when the integrand is rational in t.

    This covers Chebyshev's binomials, roots of quotients, and pseudo-elliptic integrals such as those in x + 1/x.
    """
    product = Product(f, x)
    field, t = product.field, new_variable(x)
    if not 0 < len(product.branches) <= MAX_BRANCHES or not all(power.is_Rational for _, power in product.branches):
        raise Unsolved
    n = lcm(*(power.q for _, power in product.branches))
    whole = product.power(n)
    if whole is None:
        raise Unsolved
    for j, r in _candidates(product, n):
        # t = r * H**j, so t**n is rational, and H is t**k times a rational function.
        k, raised = pow(j, -1, n), whole**j * r**n
        if not raised.depends_on():
            continue
        wanted = product.rational * whole ** ((1 - j * k) // n) / r**k * raised * n / raised.diff()
        if (found := as_function_of(field, wanted, raised)) is not None:
            answer = antiderivative(t ** (k - 1) * substitute(found, {SPARE: t**n}), t)
            return _restore(answer, t, product.times(r, j), n, field.expr(raised))
    raise Unsolved


def _restore(answer: Expr, t: Symbol, value: Expr, n: int, raised: Expr) -> Expr:
    return transform(answer, lambda e: value if e == t else raised if e == t**n else None)


def _candidates(product: Product, n: int) -> Iterator[tuple[int, Frac]]:
    field, x = product.field, product.field.x
    poles = [p for p, _ in product.rational.poles() if p.degree <= 2]
    lines = [p for p, _ in product.branches if p.degree == 1]
    for extra in {repr(e): e for e in (field.one, x, *lines, *poles, x + 1, x - 1)}.values():
        for j in (j for j in range(1, n) if gcd(j, n) == 1):
            powers = [j * power % 1 for _, power in product.branches]
            if min(min(powers), 1 - max(powers)) * n > 1:
                continue
            # The radical goes above the line alone, or below it with a factor, so that t has no new pole.
            choices = [(0, 1) if extra == field.one else (1,) for _ in powers]
            for lowered in combinations_of(*choices):
                if extra == field.one and len(powers) > 2 and len(set(lowered)) > 1:
                    continue
                steps = (int(a - j * b) - low for a, (_, b), low in zip(powers, product.branches, lowered, strict=True))
                if (
                    all(abs(power - low) * n == 1 for power, low in zip(powers, lowered, strict=True))
                    or len(powers) > 1
                ):
                    yield j, prod((p**step for (p, _), step in zip(product.branches, steps, strict=True)), start=extra)


def as_function_of(field: Field, f: Frac, g: Frac) -> Expr | None:
    """The rational function of SPARE that is `f` at SPARE = `g`, if there is one."""
    order = max(g.degree, g.denominator.degree)
    if max(f.degree, f.denominator.degree) % order:
        return None
    modulus = (g - field(SPARE)).numerator
    above, below = f.numerator % modulus, f.denominator % modulus
    ratio = above.lead / below.lead
    return None if field.reduce(above - ratio * below) else field.expr(field.reduce(ratio))


def conjugates(f: Expr, x: Symbol) -> Expr:
    return Add(*(antiderivative(term, x) for term in cleared_of_roots(f, x)))


def cleared_of_roots(f: Expr, x: Symbol) -> list[Expr]:
    """The terms of `f` with no square root in a denominator, one for each product of roots."""
    field = Field(x, f)
    varying = field.varying()
    cleared = field.rationalise(field(f), varying)
    if any(cleared.den.degrees()[i] for i in varying):
        raise Unsolved
    return [field.expr(c) * monomial for monomial, c in field.by_generators(cleared, varying)]
