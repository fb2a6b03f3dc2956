"""RISCH and LIOUVILLE: pairs built in a differential field, in the shape that Liouville's theorem allows."""

from collections.abc import Sequence

import sympy
from sympy import Dummy, Expr
from sympy.polys.fields import sfield

from lit_symrank.corpus.generators.calculus import Pair, rate
from lit_symrank.corpus.generators.trees import Draw, X
from lit_symrank.integration.methods.shapes import derivative


def _constant(draw: Draw) -> Expr:
    return draw.coefficient() / draw.choice((1, 1, 1, 2, 3))


def _normalised(expr: Expr, extensions: Sequence[Expr]) -> Expr:
    """One fraction in lowest terms, with its denominator in factors."""
    names = {extension: Dummy() for extension in extensions}
    field, fraction = sfield(expr.xreplace(names))
    if not field.gens:
        return expr
    content, factors = fraction.denom.factor_list()
    below = sympy.Mul(*(factor.as_expr() ** power for factor, power in factors))
    scale, above = fraction.numer.primitive()
    quotient = sympy.Mul(sympy.S(scale) / sympy.S(content), above.as_expr(), 1 / below)
    return quotient.xreplace({name: extension for extension, name in names.items()})


def risch(draw: Draw) -> Pair | None:
    """A polynomial or a fraction in one exponential or logarithm `t`, over the rational functions of `x`.

    The Risch algorithm puts conditions on the coefficients of an integrable one. This draws the free coefficients and
    computes the others. For a polynomial, the conditions are Risch's differential equations. For a fraction, they are
    that Hermite reduction leaves constant residues.
    """
    inner = draw.choice((X, X, X + draw.coefficient(), X**2, X**3, 1 / X, draw.coefficient() * X))
    exponential = draw.chance(0.5)
    extension, t = (sympy.exp if exponential else sympy.log)(inner), Dummy()
    growth = derivative(inner, X) * (t if exponential else 1 / inner)

    def coefficient() -> Expr:
        powers = draw.rng.sample((-1, 0, 0, 1, 2), draw.choice((1, 2, 2)))
        return sympy.Add(*(draw.coefficient() * X**power for power in powers))

    def differentiate(expr: Expr) -> Expr:
        return derivative(expr, X) + growth * derivative(expr, t)

    if draw.chance(0.35):
        degrees = draw.rng.sample((-1, 1, 2, 3) if exponential else (0, 1, 2, 3), draw.choice((1, 2, 2, 3)))
        integral = sympy.Add(*(coefficient() / draw.polynomial(draw.choice((0, 0, 1))) * t**i for i in degrees))
        powers = sympy.collect(sympy.expand_mul(differentiate(integral), deep=False), t, evaluate=False)
        integrand = sympy.Add(*(_normalised(factor, ()) * power for power, factor in powers.items()))
    else:
        integrand = integral = sympy.S.Zero
        for _ in range(draw.choice((1, 1, 2))):
            leading, rest, residue = coefficient(), coefficient(), _constant(draw)
            factor, monic = leading * t + rest, t + _normalised(rest / leading, ())
            # The logarithmic derivative of an exponential factor has a polynomial part, which is taken out.
            piece = residue * (sympy.log(monic) - (inner if exponential else 0))
            if draw.chance(0.35):
                piece += coefficient() / factor
            integral += piece
            integrand += _partial_fractions(differentiate(piece), t, leading, rest)
    return integrand.xreplace({t: extension}), integral.xreplace({t: extension})


def _partial_fractions(expr: Expr, t: Dummy, leading: Expr, rest: Expr) -> Expr:
    """`expr`, whose only pole in `t` is that of `1/(leading*t + rest)`, as a sum of powers of that."""
    factor = Dummy()
    _, fraction = sfield(expr.xreplace({t: (factor - rest) / leading}))
    below = fraction.denom.as_expr()
    terms = sympy.collect(fraction.numer.as_expr(), factor, evaluate=False)
    total = sympy.Add(*(_normalised(above * power / below, ()) for power, above in terms.items()))
    return total.xreplace({factor: leading * t + rest})


def _tower(draw: Draw) -> list[Expr]:
    """The extensions after `x`. A special function comes last, after the functions that its derivative brings in."""
    if draw.group:
        top = draw.special()
        brought = rate(top).atoms(sympy.Function) - {top}
        return [*sorted((call for call in brought if call.has(X)), key=sympy.default_sort_key), top]
    kinds = {sympy.exp: 5, sympy.log: 5, sympy.tan: 1, sympy.sin: 1, sympy.cos: 1, sympy.sqrt: 1}
    inners = (X, draw.coefficient() * X, draw.polynomial(1), draw.coefficient() * X**2, draw.coefficient() / X)
    return [draw.weighted(kinds)(draw.choice(inners)) for _ in range(draw.choice((1, 1, 1, 2)))]


def liouville(draw: Draw) -> Pair | None:
    """The paper's Algorithm 2: a fraction, logarithms of its denominator's factors, and logarithms that are new."""
    tower = _tower(draw)
    *lower, top = tower
    t = Dummy()

    def polynomial(degree: int) -> Expr:
        def coefficient() -> Expr:
            return draw.coefficient() * draw.choice((1, 1, X, *lower))

        return coefficient() * t**degree + sympy.Add(*(coefficient() * t**i for i in range(degree)))

    factors = [polynomial(1) for _ in range(draw.choice((1, 1, 1, 1, 2)))]
    powers = [draw.choice((1, 1, 1, 2)) if len(factors) == 1 else 1 for _ in factors]
    below = sympy.Mul(*(factor**power for factor, power in zip(factors, powers, strict=True)))
    fraction = polynomial(draw.rng.randint(0, sum(powers) - draw.chance(0.7))) / below
    old = sympy.Add(
        *(_constant(draw) * sympy.log(q) for q in draw.rng.sample(factors, draw.rng.randint(0, len(factors))))
    )
    new = sympy.Add(*(_constant(draw) * sympy.log(polynomial(1)) for _ in range(draw.choice((0, 1, 1, 1, 2)))))
    normal = draw.chance(0.7)
    if not normal and sum(powers) > 1:
        fraction = _split(fraction, factors, t)
    main, new = (fraction + old).xreplace({t: top}), new.xreplace({t: top})
    if not normal:
        return rate(main + new), main + new
    logarithms = sorted(old.xreplace({t: top}).atoms(sympy.log), key=sympy.default_sort_key)
    return _normalised(rate(main), tower) + rate(new), _normalised(main, tower + logarithms) + new


def _split(fraction: Expr, factors: Sequence[Expr], t: Dummy) -> Expr:
    """Partial fractions in `t`, over linear factors."""
    if len(factors) == 1:
        return _partial_fractions(fraction, t, factors[0].coeff(t), factors[0].subs(t, 0))
    poles = [
        _normalised((fraction * factor).subs(t, -factor.subs(t, 0) / factor.coeff(t)), ()) / factor
        for factor in factors
    ]
    return sympy.Add(*poles, _normalised(fraction - sympy.Add(*poles), ()))
