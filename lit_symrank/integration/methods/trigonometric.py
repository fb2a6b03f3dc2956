"""Functions of one angle, circular or hyperbolic: u = sin, cos or tan, and the Weierstrass substitution."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from sympy import Add, Expr, I, Mul, S, Symbol, asin, asinh, atan, atanh, log, pi, sqrt

from lit_symrank.integration.methods.angles import COSINE, SINE, Angle, only_angle, rotated
from lit_symrank.integration.methods.elliptic import Amplitude, Z, branch_points, even_and_odd, legendre
from lit_symrank.integration.methods.field import Field, factored
from lit_symrank.integration.methods.fractions import Frac
from lit_symrank.integration.methods.hermite import Product
from lit_symrank.integration.methods.roots import residues
from lit_symrank.integration.methods.search import Unsolved, antiderivative, first, new_variable, scaled, split_constant
from lit_symrank.integration.methods.shapes import (
    INVERSE,
    all_kernels,
    any_root,
    degree,
    is_algebraic,
    is_power,
    is_radical,
    is_rational,
    kernels,
    monomial_degree,
    smallest,
    split_product,
    substitute,
    transform,
)
from lit_symrank.integration.methods.square_roots import integrate_square_root, normalised


@dataclass
class Halves:
    """An integrand as even(main) + other*odd(main), where `other` is the square root of `square`."""

    main: Symbol
    other: Symbol
    square: Expr
    even: Expr
    odd: Expr
    is_natural: bool  # Whether the denominator was free of `other`, so that no pole was made up.
    size: int


def _without(e: Expr, other: Symbol, square: Expr, main: Symbol) -> Expr:
    """`e` with `other` only outside its functions and radicals."""
    inner: dict[Expr, Expr] = {}
    for kernel in reversed(all_kernels(e, other)):
        arguments = [substitute(arg, inner) for arg in kernel.args]
        for i, argument in enumerate(arguments):
            if argument.has(other):
                field = Field(main, argument, square, other)
                index = field.adjoin(other, square)
                value = field.rationalise(field(argument), [index])
                if value.depends_on(index):
                    raise Unsolved
                arguments[i] = field.expr(value)
        inner[kernel] = kernel.func(*arguments)
    return substitute(e, inner)


def split_halves(g: Expr, main: Symbol, other: Symbol, square: Expr) -> Halves:
    g = _without(g, other, square, main)
    # Powers stay as they are written when they are plain factors, since the field would take them apart.
    powers, g = split_product(g, [factor for factor in Mul.make_args(g) if kernels(factor, main) == (factor,)])
    field = Field(main, g, square, other)
    index = field.adjoin(other, square)
    value = field.reduce(field(g))
    is_natural = not value.denominator.diff(index) or not (value.denominator / field(other)).depends_on(index)
    value = field.rationalise(value, [index])
    odd = value.diff(index)
    even = value - odd * field(other)
    return Halves(main, other, square, powers * field.expr(even), powers * field.expr(odd), is_natural, value.terms)


def _orientations(angle: Angle) -> list[Halves]:
    found = []
    for main, other in ((SINE, COSINE), (COSINE, SINE)):
        try:
            found.append(split_halves(angle.integrand, main, other, angle.circle.square(other)))
        except Unsolved:
            continue
    return sorted(found, key=lambda halves: halves.size)


def _speed(angle: Angle, main: Symbol) -> Expr:
    """d(main)/dx, over the other of sine and cosine."""
    return angle.slope if main == SINE else -angle.circle.sign * angle.slope


def _in_variable(g: Expr, main: Symbol, x: Symbol) -> Expr:
    u = new_variable(x)
    return substitute(antiderivative(substitute(g, {main: u}), u), {u: main})


def sine_cosine(f: Expr, x: Symbol) -> Expr:
    """u = sin for an integrand odd in cos, and u = cos for one odd in sin."""
    angle = only_angle(f, x)
    for halves in _orientations(angle):
        if halves.even == 0:
            answer = _in_variable(halves.odd, halves.main, x)
            return _restore(angle, halves, answer)
    raise Unsolved


def _restore(angle: Angle, halves: Halves, answer: Expr) -> Expr:
    def rule(e: Expr) -> Expr | None:
        if e.is_Pow and e.exp.is_Integer and e.base in (halves.square, -halves.square):
            return (halves.other**2 if e.base == halves.square else -(halves.other**2)) ** e.exp
        if e.func is log and e.args[0] in (halves.square, -halves.square) and not angle.integrand.has(log):
            return 2 * log(halves.other)
        return None

    return scaled(1 / _speed(angle, halves.main), angle.restore(transform(answer, rule)))


def angle_reduction(f: Expr, x: Symbol) -> Expr:
    """u = sin or cos for any integrand, with the other one carried along as a square root that has its own sign."""
    angle = only_angle(f, x)
    return first(
        partial(_by_halves, angle, x, _elementary_part),
        lambda: _by_halves(rotated(angle), x, _elementary_part),
        partial(_fractional_powers, angle, x, SINE, COSINE),
        partial(_fractional_powers, angle, x, COSINE, SINE),
        partial(_by_halves, angle, x, _by_square_root),
    )


def angle_elliptic(f: Expr, x: Symbol) -> Expr:
    """Elliptic integrals whose amplitude follows the angle, so that they have no jumps."""
    angle = only_angle(f, x)
    return first(partial(_by_halves, angle, x, _elliptic_part), lambda: _by_halves(rotated(angle), x, _elliptic_part))


def _by_halves(angle: Angle, x: Symbol, even_part: Callable[[Angle, Halves, Symbol], Expr]) -> Expr:
    for halves in _orientations(angle):
        if halves.even != 0 and (halves.is_natural or kernels(halves.even, halves.main)):
            try:
                even = even_part(angle, halves, x)
                return even + _restore(angle, halves, _in_variable(halves.odd, halves.main, x))
            except Unsolved:
                continue
    raise Unsolved


def _elementary_part(angle: Angle, halves: Halves, x: Symbol) -> Expr:
    product = Product(halves.even, halves.main, root=(halves.other, halves.square))
    if len(product.powers) == 1 and not product.exponentials:
        return _rational_even_part(angle, halves, product, x)
    return _restore(angle, halves, integrate_square_root(product))


def _elliptic_part(angle: Angle, halves: Halves, x: Symbol) -> Expr:
    main, other, sign = halves.main, halves.other, angle.circle.sign
    product = Product(halves.even, main, root=(other, halves.square))
    field, roots = product.field, branch_points(product)
    ends = (I, -I) if sign == -1 and main == SINE else (S.One, S.NegativeOne)
    others = [root for root in roots if root not in ends]
    if len(others) != len(roots) - 2:
        raise Unsolved
    reduction = product.reduce()
    done, rest = product.sum_times(reduction.integrated), reduction.remainder
    # With this angle, which is imaginary for hyperbolic functions, main/ends[0] is a sine or a cosine.
    unit = S.One if sign == 1 else I
    theta, turn = unit * angle.value, unit * angle.slope / (_speed(angle, main) * other)
    if len(others) == 2 and sum(others) == 0:
        rest, odd = even_and_odd(rest, field.x)
        if odd:
            raise Unsolved
        k = ends[0] ** -2
        phase = 0 if main == SINE else pi / 2
        amplitude = Amplitude(theta + phase, turn, k * main**2, sqrt(Z / k), factored(1 / (k * others[0] ** 2), main))
    elif ends[0] == 1:
        amplitude = _half_amplitude(theta - (pi / 2 if main == SINE else 0), turn, main, other * unit, others)
    else:
        raise Unsolved
    return _restore(angle, halves, done + (legendre(product, rest, amplitude) if rest else 0))


def _half_amplitude(theta: Expr, turn: Expr, cosine: Symbol, sine: Expr, roots: list[Expr]) -> Amplitude:
    """The angle with tangent k*tan(theta/2), where k sends the first of two `roots` to infinity."""
    if len(roots) == 1:
        return Amplitude(theta / 2, turn / 2, (1 - cosine) / 2, 1 - 2 * Z, factored(2 / (1 - roots[0]), cosine))
    first_root, second = sorted(roots, key=lambda root: root == 0)
    k2 = factored((first_root + 1) / (first_root - 1), cosine)
    k, below = sqrt(k2), 1 + cosine + k2 * (1 - cosine)
    square = factored(k2 * (1 - cosine) / below, cosine)
    sine = -sine if cosine == SINE else sine
    angle = theta / 2 + atan((k - 1) * sine / (1 + k + (1 - k) * cosine))
    inverse = (k2 - Z * (k2 + 1)) / (k2 + Z * (1 - k2))
    m = factored(1 / substitute(square, {cosine: second}), cosine)
    return Amplitude(angle, turn * k * factored(1 / below, cosine), square, inverse, m)


def _by_square_root(angle: Angle, halves: Halves, x: Symbol) -> Expr:
    """Integrate with the principal root for `other`, then give it back its sign."""
    main, other, square = halves.main, halves.other, halves.square
    if not is_algebraic(halves.even, main):
        raise Unsolved
    answer = _in_variable(halves.even / sqrt(square), main, x)
    roots = [k for k in all_kernels(answer, main) if is_radical(k) and k.base == square]
    is_elementary = all(is_power(k, main) or isinstance(k, (log, *INVERSE)) for k in all_kernels(answer, main))
    if not is_elementary or halves.even.has(sqrt(square), 1 / sqrt(square)) or any(k.exp.q != 2 for k in roots):
        return _restore(angle, halves, scaled(other / sqrt(square), answer))
    values = {k: other ** (2 * k.exp) for k in roots}
    values[(asin if angle.circle.sign == 1 else asinh)(main)] = _speed(angle, main) * x
    return _restore(angle, halves, substitute(answer, values))


def _rational_even_part(angle: Angle, halves: Halves, product: Product, x: Symbol) -> Expr:
    field, reduction = product.field, product.reduce()
    terms = [_restore(angle, halves, product.sum_times(reduction.integrated))]
    terms.append(field.constant(reduction.polynomial) * x)
    for top, p in reduction.poles:
        if p.degree == 1:
            terms.append(field.constant(top) * _reciprocal_of_linear(angle, halves, field, p, x))
        else:
            piece = replace(angle, integrand=field.expr(top / p))
            even = field.expr((top / p + (top / p).at(-field.x)) / 2)
            if all(n % 2 == 0 for n in p.powers()) and even == piece.integrand:
                terms.append(_by_tangent(piece, x))
            else:
                terms.append(_split_or_half_tangent(piece, halves, field, top, p, x))
    return Add(*terms)


def _split_or_half_tangent(piece: Angle, halves: Halves, field: Field, top: Frac, p: Frac, x: Symbol) -> Expr:
    if p.degree != 2 or field.constant(p[1] ** 2 - p[0] * p[2] * 4).is_negative:
        return _by_half_tangent(piece, x)
    terms = []
    for weight, root in residues(field, [(top, p)]):
        inner = Field(halves.main, root)
        terms.append(weight * _reciprocal_of_linear(piece, halves, inner, inner.x - inner(root), x))
    return Add(*terms)


def _reciprocal_of_linear(angle: Angle, halves: Halves, field: Field, p: Frac, x: Symbol) -> Expr:
    """The integral of 1/(a + b*main) in x, free of jumps."""
    a, b, main, other = field.constant(p[0]), field.constant(p[1]), halves.main, halves.other
    if angle.circle.sign == -1 and a != 0:
        return _by_half_tangent(replace(angle, integrand=1 / (a + b * main)), x)
    if angle.circle.sign == -1:
        return _restore(angle, halves, atan(SINE) / b if main == COSINE else -atanh(COSINE) / b)
    difference = field.constant(p[0] ** 2 - p[1] ** 2)
    if a == 0 or difference.is_negative:
        root = any_root(-difference)
        return _restore(angle, halves, -atanh(factored(root * other / (b + a * main), main)) / root)
    # The root must have the sign of a, or the denominator below would vanish.
    root = sqrt(difference) if a.is_positive else a * sqrt(1 - b**2 / a**2)
    return x / root + _restore(angle, halves, 2 * atan(b * other / (a + root + b * main)) / root)


def _fractional_powers(angle: Angle, x: Symbol, main: Symbol, other: Symbol) -> Expr:
    """A fractional power of `other` is a power of its square, which is in `main`, up to a constant."""
    exponents = {
        factor: n
        for factor in Mul.make_args(angle.integrand)
        if kernels(factor, other) and not factor.has(main) and (n := monomial_degree(factor, other)) is not None
    }
    if not exponents:
        raise Unsolved
    powers, rest = split_product(angle.integrand, list(exponents))
    square, n, terms = angle.circle.square(other), Add(*exponents.values()), []
    halves = split_halves(rest, main, other, square)
    for part, k in ((halves.even, 1), (halves.odd, 0)):
        stand_in = square ** ((n - k) / 2)
        terms.append(scaled(powers / (other**k * stand_in), _in_variable(part * stand_in, main, x)))
    return scaled(1 / _speed(angle, main), angle.restore(substitute(Add(*terms), {square: other**2})))


def tangent(f: Expr, x: Symbol) -> Expr:
    """u = tan, for an integrand that does not change when sin and cos both change sign."""
    return _by_tangent(only_angle(f, x), x)


def _by_tangent(angle: Angle, x: Symbol) -> Expr:
    t, tan = new_variable(x), angle.circle.tan(angle.value)
    secant = 1 + angle.circle.sign * t**2
    g, constant, total = substitute(angle.integrand, {SINE: t * COSINE}), S.One, S.Zero
    factors = []
    for factor in Mul.make_args(g):
        if is_power(factor, COSINE) and not factor.exp.is_Integer and factor.base.has(COSINE):
            base = split_halves(factor.base, t, COSINE, 1 / secant)
            if base.even == 0:
                # A power of something odd is a power of cos times a function of tan, up to a constant.
                new = normalised(base.odd, t)
                constant, total, factor = constant * factor / new**factor.exp, total + factor.exp, new**factor.exp
        factors.append(factor)
    if not total.is_Integer:
        raise Unsolved
    halves = split_halves(Mul(*factors) * COSINE**total, t, COSINE, 1 / secant)
    if halves.odd != 0 and (not kernels(halves.odd, t) or halves.odd.has(sqrt(secant), 1 / sqrt(secant))):
        raise Unsolved
    answer = S.Zero
    if halves.even != 0:
        answer = _from_tangent(antiderivative(halves.even / secant, t), t, angle, angle.value, g.has(log))
    if halves.odd != 0:
        odd = antiderivative(halves.odd / secant ** (3 * S.Half), t)
        roots = {k: COSINE ** (-2 * k.exp) for k in all_kernels(odd, t) if is_radical(k) and k.base == secant}
        answer += substitute(odd, roots | {t: tan, asinh(t): atanh(SINE), asin(t): atan(SINE)})
    constant = substitute(substitute(constant / COSINE**total, {t * COSINE: SINE}), {t: tan})
    return angle.restore(scaled(constant / angle.slope, answer))


def weierstrass(f: Expr, x: Symbol) -> Expr:
    """u = tan of half the angle."""
    return _by_half_tangent(only_angle(f, x), x)


def _by_half_tangent(angle: Angle, x: Symbol) -> Expr:
    t = new_variable(x)
    secant = 1 + angle.circle.sign * t**2
    g = substitute(angle.integrand, {SINE: 2 * t / secant, COSINE: (2 - secant) / secant})
    answer = antiderivative(normalised(2 * g / secant, t), t)
    return scaled(1 / angle.slope, angle.restore(_from_tangent(answer, t, angle, angle.value / 2, g.has(log))))


def _from_tangent(answer: Expr, t: Symbol, angle: Angle, phi: Expr, has_logs: bool) -> Expr:
    """Put tan(phi) for t, in forms that stay continuous where the tangent does not."""
    circle = angle.circle
    secant, sine, cosine, tan = 1 + circle.sign * t**2, circle.sin(phi), circle.cos(phi), circle.tan(phi)
    values = {t: tan, circle.atan(t): phi}
    logs = [k for k in all_kernels(answer, t) if k.func is log and degree(k.args[0], t)]
    if not has_logs and any(k.args[0] in (secant, -secant) for k in logs):
        for k in logs:
            n = degree(k.args[0], t)
            whole = substitute(k.args[0], {t: SINE / COSINE}) * COSINE**n
            whole = substitute(factored(whole, SINE), {SINE: sine, COSINE: cosine})
            values[k] = (0 if k.args[0] in (secant, -secant) else log(whole)) - n * log(cosine)
    fraction = Add(*(term for term in Add.make_args(answer) if is_rational(term, t)))
    forms = [substitute(fraction, values)]
    if fraction != 0:
        g = substitute(fraction, {t: SINE / COSINE if phi == angle.value else SINE / (1 + COSINE)})
        for main, other in ((SINE, COSINE), (COSINE, SINE)):
            field = Field(main, g, other)
            field.adjoin(other, circle.square(other))
            forms.append(angle.restore(field.constant(field(g))))
    parts = (split_constant(term, t) for term in Add.make_args(answer) if not is_rational(term, t))
    rest = (scaled(constant, substitute(part, values)) for constant, part in parts)
    return Add(smallest(*forms), *rest)
