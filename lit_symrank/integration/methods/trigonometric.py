"""Functions of one angle, circular or hyperbolic: u = sin, cos or tan, and the Weierstrass substitution."""

from dataclasses import dataclass

from sympy import Add, Expr, I, Mul, S, Symbol, asin, asinh, atan, atanh, log, pi, sqrt

from lit_symrank.integration.methods.angles import COSINE, SINE, Angle, only_angle
from lit_symrank.integration.methods.elliptic import half_angle_elliptic
from lit_symrank.integration.methods.field import Field, factored
from lit_symrank.integration.methods.fractions import Frac
from lit_symrank.integration.methods.hermite import Product, is_product
from lit_symrank.integration.methods.search import Unsolved, antiderivative, first, new_variable, scaled, split_constant
from lit_symrank.integration.methods.shapes import (
    all_kernels,
    any_root,
    degree,
    is_power,
    is_radical,
    is_rational,
    kernels,
    smallest,
    split_product,
    substitute,
    transform,
)
from lit_symrank.integration.methods.square_roots import integrate_square_root, normalised


@dataclass
class _Halves:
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
    inner = {}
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


def _halves(g: Expr, main: Symbol, other: Symbol, square: Expr) -> _Halves:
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
    return _Halves(main, other, square, powers * field.expr(even), powers * field.expr(odd), is_natural, value.terms)


def _orientations(angle: Angle) -> list[_Halves]:
    found = []
    for main, other in ((SINE, COSINE), (COSINE, SINE)):
        try:
            found.append(_halves(angle.integrand, main, other, angle.circle.square(other)))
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


def _restore(angle: Angle, halves: _Halves, answer: Expr) -> Expr:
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
    natural = [halves for halves in _orientations(angle) if halves.is_natural or kernels(halves.even, halves.main)]
    for halves in natural:
        try:
            even = _even_part(angle, halves, x)
            odd = _in_variable(halves.odd, halves.main, x) if halves.odd != 0 else S.Zero
        except Unsolved:
            continue
        return _restore(angle, halves, odd) + even
    return _fractional_powers(angle, x)


def _even_part(angle: Angle, halves: _Halves, x: Symbol) -> Expr:
    if halves.even == 0:
        return S.Zero
    if not is_product(halves.even, halves.main):
        return _by_square_root(angle, halves, x)
    product = Product(halves.even, halves.main, root=(halves.other, halves.square))
    if len(product.powers) == 1 and not product.exponentials:
        return _rational_even_part(angle, halves, product, x)
    circular = angle.circle.sign == 1

    def algebraic() -> Expr:
        return _restore(angle, halves, integrate_square_root(product))

    def elliptic() -> Expr:
        if not circular and halves.main == SINE:
            raise Unsolved
        phase = angle.value - pi / 2 if halves.main == SINE else angle.value if circular else I * angle.value
        done, rest = half_angle_elliptic(product, halves.other, phase / 2)
        return _restore(angle, halves, done) + scaled(1 / angle.slope / (1 if circular else I), angle.restore(rest))

    return first(algebraic, elliptic, lambda: _by_square_root(angle, halves, x))


def _by_square_root(angle: Angle, halves: _Halves, x: Symbol) -> Expr:
    """Integrate with the principal root for `other`, then give it back its sign."""
    main, other, square = halves.main, halves.other, halves.square
    answer = _in_variable(halves.even / sqrt(square), main, x)
    roots = [k for k in all_kernels(answer, main) if is_radical(k) and k.base == square]
    if halves.even.has(sqrt(square), 1 / sqrt(square)) or any(k.exp.q != 2 for k in roots):
        return _restore(angle, halves, scaled(other / sqrt(square), answer))
    values = {k: other ** (2 * k.exp) for k in roots}
    values[(asin if angle.circle.sign == 1 else asinh)(main)] = _speed(angle, main) * x
    return _restore(angle, halves, substitute(answer, values))


def _rational_even_part(angle: Angle, halves: _Halves, product: Product, x: Symbol) -> Expr:
    field, reduction = product.field, product.reduce()
    terms = [_restore(angle, halves, product.sum_times(reduction.integrated))]
    terms.append(field.constant(reduction.polynomial) * x)
    for top, p in reduction.poles:
        if p.degree == 1:
            terms.append(field.constant(top) * _reciprocal_of_linear(angle, halves, field, p, x))
        else:
            piece = Angle(field.expr(top / p), angle.value, angle.slope, angle.circle)
            even = field.expr((top / p + (top / p).at(-field.x)) / 2)
            if all(n % 2 == 0 for n in p.powers()) and even == piece.integrand:
                terms.append(_by_tangent(piece, x))
            else:
                terms.append(_by_half_tangent(piece, x))
    return Add(*terms)


def _reciprocal_of_linear(angle: Angle, halves: _Halves, field: Field, p: Frac, x: Symbol) -> Expr:
    """The integral of 1/(a + b*main) in x, free of jumps."""
    a, b, main, other = field.constant(p[0]), field.constant(p[1]), halves.main, halves.other
    if angle.circle.sign == -1 and a != 0:
        return _by_half_tangent(Angle(1 / (a + b * main), angle.value, angle.slope, angle.circle), x)
    if angle.circle.sign == -1:
        return _restore(angle, halves, atan(SINE) / b if main == COSINE else -atanh(COSINE) / b)
    difference = field.constant(p[0] ** 2 - p[1] ** 2)
    if a == 0 or difference.is_negative:
        root = any_root(-difference)
        return _restore(angle, halves, -atanh(factored(root * other / (b + a * main), main)) / root)
    # The root must have the sign of a, or the denominator below would vanish.
    root = sqrt(difference) if a.is_positive else a * sqrt(1 - b**2 / a**2)
    return x / root + _restore(angle, halves, 2 * atan(b * other / (a + root + b * main)) / root)


def _fractional_powers(angle: Angle, x: Symbol) -> Expr:
    """sin**m * cos**n with neither power whole: all but one cos is a power of 1 - sin**2, up to a constant."""
    factors = [factor for factor in Mul.make_args(angle.integrand) if factor.is_Pow and factor.base == COSINE]
    if not factors:
        raise Unsolved
    powers, rest = split_product(angle.integrand, factors)
    square = angle.circle.square(COSINE)
    stand_in = square ** ((Add(*(factor.exp for factor in factors)) - 1) / 2)
    halves = _halves(rest * COSINE, SINE, COSINE, square)
    if halves.even != 0 or not kernels(powers, COSINE):
        raise Unsolved
    answer = _in_variable(halves.odd * stand_in, SINE, x) * powers / (COSINE * stand_in)
    return angle.restore(substitute(answer, {square: COSINE**2})) / angle.slope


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
            base = _halves(factor.base, t, COSINE, 1 / secant)
            if base.even == 0:
                # A power of something odd is a power of cos times a function of tan, up to a constant.
                new = normalised(base.odd, t)
                constant, total, factor = constant * factor / new**factor.exp, total + factor.exp, new**factor.exp
        factors.append(factor)
    if not total.is_Integer:
        raise Unsolved
    halves = _halves(Mul(*factors) * COSINE**total, t, COSINE, 1 / secant)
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
