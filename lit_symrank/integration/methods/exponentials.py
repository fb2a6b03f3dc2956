"""Rational functions and powers times an exponential or a sine: Ei, erf, Si, Fresnel and incomplete gamma forms."""

from collections import defaultdict

from sympy import Add, Chi, Ci, Dummy, Ei, Expr, Mul, S, Shi, Si, Symbol, erf, erfi, exp, fresnelc, fresnels, pi, sqrt

from lit_symrank.integration.methods.angles import TRIGONOMETRIC, Circle, circle_of, is_angular
from lit_symrank.integration.methods.field import Field
from lit_symrank.integration.methods.fractions import Frac
from lit_symrank.integration.methods.hermite import Product
from lit_symrank.integration.methods.roots import residues
from lit_symrank.integration.methods.search import Unsolved, antiderivative
from lit_symrank.integration.methods.shapes import any_root, is_rational, looks_negative, split_product, substitute

MAX_WAVES = 200
_UNIT = Dummy("j")


def exponential_forms(f: Expr, x: Symbol) -> Expr:
    product = Product(f, x)
    field, exponent = product.field, product.exponent
    reduction = product.reduce()
    terms = [product.sum_times(reduction.integrated)]
    if not reduction.remainder:
        return terms[0]
    if product.powers or exponent.denominator.degree > 0:
        raise Unsolved
    kernel = Mul(*product.exponentials)
    if exponent.degree == 1:
        rate = field.expr(exponent[1])
        for weight, root in residues(field, reduction.poles):
            terms.append(weight * substitute(kernel, {x: root}) * Ei(rate * (x - root)))
    elif exponent.degree == 2 and not reduction.poles:
        centre, lead = -exponent[1] / (exponent[2] * 2), field.constant(exponent[2])
        function, root = (erf, any_root(-lead)) if looks_negative(lead) else (erfi, any_root(lead))
        height = field.constant(reduction.polynomial) * exp(field.constant(exponent.at(centre)))
        terms.append(height * sqrt(pi) * function(Mul(*field.expr_factors(field.x - centre), root)) / (2 * root))
    else:
        raise Unsolved
    return Add(*terms)


def _is_wave(e: Expr, x: Symbol) -> bool:
    return is_angular(e) and e.func in (circle_of(e).sin, circle_of(e).cos) and e.has(x)


def wave(f: Expr, x: Symbol) -> Expr:
    """One sine or cosine of a rational function, as one part of exp(j*angle), where j**2 is -1 or 1."""
    found, rest = split_product(f, [factor for factor in Mul.make_args(f) if _is_wave(factor, x)])
    if not is_angular(found) or not is_rational(found.args[0], x):
        raise Unsolved
    circle, angle, carrier = circle_of(found), found.args[0], exp(_UNIT * found.args[0])
    product = Product(rest * carrier, x)
    if carrier not in product.exponentials:
        raise Unsolved
    field, reduction = product.field, product.reduce()
    product.exponentials.remove(carrier)
    index = field.adjoin(_UNIT, S(-circle.sign))

    def parts(value: Frac) -> tuple[Frac, Frac]:
        """The coefficients of sine and cosine in the wanted part of value*exp(j*angle)."""
        value = field.rationalise(value, [index])
        imaginary = value.diff(index)
        real = value - imaginary * field(_UNIT)
        return (real, imaginary) if found.func is circle.sin else (imaginary * -circle.sign, real)

    waves = circle.sin(angle), circle.cos(angle)
    pieces = [parts(term) for term in reduction.integrated]
    terms = [product.sum_times([piece[i] for piece in pieces if piece[i]]) * waves[i] for i in range(2)]
    phase = product.exponent.diff(index)
    is_plain = not product.powers and not product.exponentials and phase.denominator.degree == 0
    if is_plain and phase.degree == 1:
        for top, p in reduction.poles:
            terms += _sine_integrals(field, circle, angle, phase, parts(top), p)
    elif is_plain and phase.degree == 2 and not reduction.poles and circle is TRIGONOMETRIC:
        terms += _fresnel(field, phase, *parts(reduction.polynomial))
    elif reduction.integrated:
        left = zip(parts(reduction.remainder), waves, strict=True)
        terms += [antiderivative(product.times(weight) * w, x) for weight, w in left if weight]
    else:
        raise Unsolved
    return Add(*terms)


def _rotated(circle: Circle, a: Expr, b: Expr, shift: Expr) -> tuple[Expr, Expr]:
    """a*sin(z + shift) + b*cos(z + shift), as the coefficients of sin(z) and cos(z)."""
    s, c = circle.sin(shift), circle.cos(shift)
    return a * c - circle.sign * b * s, a * s + b * c


def _sine_integrals(
    field: Field, circle: Circle, angle: Expr, phase: Frac, tops: tuple[Frac, Frac], p: Frac
) -> list[Expr]:
    terms, functions = [], (Si, Ci) if circle is TRIGONOMETRIC else (Shi, Chi)
    for (a, root), (b, _) in zip(*(residues(field, [(top, p)]) for top in tops), strict=True):
        z = field.expr(phase[1]) * (field.symbol - root)
        weights = _rotated(circle, a, b, substitute(angle, {field.symbol: root}))
        terms += [weight * function(z) for weight, function in zip(weights, functions, strict=True)]
    return terms


def _fresnel(field: Field, phase: Frac, a: Frac, b: Frac) -> list[Expr]:
    if looks_negative(field.constant(phase[2])):
        phase, a = -phase, -a
    centre, scale = -phase[1] / (phase[2] * 2), any_root(2 * field.constant(phase[2]) / pi)
    z = Mul(*field.expr_factors(field.x - centre), scale)
    weights = _rotated(TRIGONOMETRIC, field.constant(a), field.constant(b), field.constant(phase.at(centre)))
    return [weight * function(z) / scale for weight, function in zip(weights, (fresnels, fresnelc), strict=True)]


def product_to_sum(f: Expr, x: Symbol) -> Expr:
    return Add(*(antiderivative(term, x) for term in summed_waves(f, x)))


def summed_waves(f: Expr, x: Symbol) -> list[Expr]:
    """The terms of `f`, once its product of sines and cosines is written as a sum of them."""
    powers = [(factor, *factor.as_base_exp()) for factor in Mul.make_args(f)]
    powers = [(factor, base, n) for factor, base, n in powers if _is_wave(base, x) and n.is_Integer and n > 0]
    powers = [power for power in powers if circle_of(power[1]) is circle_of(powers[0][1])]
    if not 2 <= sum(n for _, _, n in powers) <= MAX_WAVES:
        raise Unsolved
    circle, rest = circle_of(powers[0][1]), split_product(f, [factor for factor, _, _ in powers])[1]
    # The coefficient of each exp(j*angle), up to a power of j; sin is (exp(j*z) - exp(-j*z))/(2*j).
    spectrum: dict[Expr, Expr] = {S.Zero: S.One}
    sines = sum(n for _, base, n in powers if base.func is circle.sin)
    for base in (base for _, base, n in powers for _ in range(n)):
        shifted: dict[Expr, Expr] = defaultdict(lambda: S.Zero)
        for angle, weight in spectrum.items():
            shifted[angle + base.args[0]] += weight / 2
            shifted[angle - base.args[0]] += (-weight if base.func is circle.sin else weight) / 2
        spectrum = shifted
        if len(spectrum) > MAX_WAVES:
            raise Unsolved
    function, sign = circle.sin if sines % 2 else circle.cos, (-circle.sign) ** (sines // 2)
    total = Add(*(sign * weight * function(angle) for angle, weight in spectrum.items()))
    return [term * rest for term in Add.make_args(total)]
