"""Rational functions of x and the square root y of a linear or quadratic polynomial."""

from sympy import Add, Expr, Mul, S, Symbol, acosh, asin, asinh, log, sqrt

from lit_symrank.integration.methods.field import Field, factored
from lit_symrank.integration.methods.fractions import Frac
from lit_symrank.integration.methods.hermite import Product
from lit_symrank.integration.methods.rational import logarithmic_part
from lit_symrank.integration.methods.roots import all_roots, over_split
from lit_symrank.integration.methods.search import Unsolved, antiderivative, new_variable
from lit_symrank.integration.methods.shapes import (
    all_kernels,
    any_root,
    arctangent,
    degree,
    derivative,
    is_radical,
    looks_negative,
    smallest,
    substitute,
)


def square_root(f: Expr, x: Symbol) -> Expr:
    return integrate_square_root(Product(f, x))


def integrate_square_root(product: Product) -> Expr:
    field, square = product.field, product.square
    if product.exponentials or (product.branches and (square is None or square.degree > 2)):
        raise Unsolved
    reduction = product.reduce()
    done = product.sum_times(reduction.integrated)
    if square is None or square.degree == 0:
        return done + product.times(field.one) * logarithmic_part(field, reduction.poles)
    lines = [p for p, _ in product.branches if p.degree == 1]
    if square.degree == 1:
        return done + _by_quotient(product, reduction.remainder, square, field.one)
    if lines and any(written is not None for _, _, written in product.powers):
        # A sine passes through its roots at 1 and -1, so the pole of t goes to the other root.
        line = min(lines, key=lambda p: p in (field.x - 1, field.x + 1))
        return done + _by_quotient(product, reduction.remainder, square, line)
    terms = [_pole(product, square, top, p) for top, p in reduction.poles]
    if reduction.polynomial:
        terms.append(field.constant(reduction.polynomial) * _reciprocal(product, square))
    forms = [Add(*terms)]
    if lines and reduction.remainder and all(p.degree == 1 for _, p in reduction.poles):
        forms.append(_by_quotient(product, reduction.remainder, square, lines[-1]))
    return done + smallest(*forms)


def _by_quotient(product: Product, remainder: Frac, square: Frac, below: Frac) -> Expr:
    """The integral of remainder/y by t = y/below, whose square is above/below with both linear."""
    field, above = product.field, square / below
    t = field.x
    value = (t**2 * below[0] - above[0]) / (above[1] - t**2 * below[1])
    reduced = (remainder * below * 2 / (above[1] * below[0] - above[0] * below[1])).at(value)
    return substitute(antiderivative(field.expr(reduced), field.symbol), {field.symbol: product.times(above)})


def _arctangent(product: Product, t: Frac, k: Frac, square: Frac) -> Expr:
    """The integral of 1/(1 + k*z**2) at z = t/y, written so that it is real where that can be told."""
    field = product.field
    # An atanh is real for one of z and 1/z. At a root of y, or beyond all roots, it is z that is too large.
    discriminant = field.constant(square[1] ** 2 - square[0] * square[2] * 4)
    if looks_negative(field.constant(k)) and discriminant.is_positive:
        return arctangent(product.times(square / (t * -k)), field.constant(k))
    return arctangent(product.times(t), field.constant(k))


def _reciprocal(product: Product, square: Frac) -> Expr:
    """The integral of 1/y."""
    field, y, x = product.field, product.root, product.field.symbol
    centre, lead = -square[1] / (square[2] * 2), field.constant(square[2])
    offset, peak = field.x - centre, field.constant(square.at(centre))
    forms = [_arctangent(product, offset, -square[2], square)]
    radicals = [factor for factor in Mul.make_args(y) if factor.has(x)]
    plain = all(written is None for _, _, written in product.powers)
    if plain and all(factor.is_Pow and factor.exp is S.Half and degree(factor.base, x) for factor in radicals):
        function, size = (asin, -square[2]) if looks_negative(lead) else (asinh, square[2])
        root = any_root(field.constant(size))
        if function is asinh and len(radicals) == 1:
            forms.insert(0, log(y + Mul(*field.expr_factors(offset), root)) / root)
        if peak.is_positive and substitute(y, {x: field.constant(centre)}).is_positive:
            if len(radicals) == 1 or function is asin:
                forms.insert(0, function(Mul(*field.expr_factors(offset), root / sqrt(peak))) / root)
        elif len(radicals) == 2:
            z = (radicals[0].base + radicals[1].base) / 2
            if y == sqrt(z - 1) * sqrt(z + 1):
                forms.insert(0, acosh(z) / derivative(z, x))
    return smallest(*forms)


def _pole(product: Product, square: Frac, top: Frac, p: Frac) -> Expr:
    """The integral of top/(p*y)."""
    field = product.field
    if p.degree == 1:
        root = -p[0] / p[1]
        tangent = square.at(root) + square.diff().at(root) * (field.x - root) / 2
        weight = field.constant(-top / p[1] / square.at(root))
        return weight * _arctangent(product, tangent, -(square.at(root) ** -1), square)
    if p.degree == 2:
        return _quadratic_pole(product, square, top, p)
    return antiderivative(over_split(field, top, p) * product.times(field.one), field.symbol)


def _quadratic_pole(product: Product, square: Frac, top: Frac, p: Frac) -> Expr:
    """For two values of w, y**2 - w*p is m*L**2 with L linear; then t = L/y integrates one numerator each."""
    field, x, w = product.field, product.field.symbol, product.field.x
    pencil = [square[n] - w * p[n] for n in range(3)]
    condition = pencil[1] ** 2 - pencil[0] * pencil[2] * 4
    values = [root for factor, _ in condition.factors() for root in all_roots(field, factor)]
    if len(values) != 2:
        raise Unsolved
    parts = [field.expr(part) for part in (square, top, p)]
    inner = Field(x, *values, *parts)
    q, numerator, denominator = map(inner, parts)
    lines = []
    for value in map(inner, values):
        rest = inner.reduce(q - value * denominator)
        line = inner.rationalise(rest.diff() / (rest[2] * 2)) if rest.degree == 2 else inner.one
        lines.append((line, rest.lead, inner.reduce((line.diff() * q - line * q.diff() / 2) / value)))
    terms = []
    for (line, m, own), (_, _, other) in (lines, lines[::-1]):
        weight = (numerator[1] * other[0] - numerator[0] * other[1]) / (own[1] * other[0] - own[0] * other[1])
        t = inner.constant(line) * product.times(field.one)
        terms.append(inner.constant(weight) * arctangent(t, inner.constant(-m)))
    return Add(*terms)


def quadratic_bases(f: Expr, x: Symbol) -> list[Expr]:
    """The quadratics whose square roots occur in `f`, at any depth."""
    kernels = (kernel for kernel in all_kernels(f, x) if is_radical(kernel) and kernel.exp.q == 2)
    return list(dict.fromkeys(kernel.base for kernel in kernels if degree(kernel.base, x) == 2))


def replace_root(f: Expr, x: Symbol, base: Expr, root: Expr, value: Expr, n: int = 2) -> Expr:
    """`f` with `root` for the nth root of `base`, and `value` for x elsewhere."""
    radicals = (kernel for kernel in all_kernels(f, x) if is_radical(kernel) and kernel.base == base)
    return substitute(f, {x: value} | {k: root ** (k.exp * n) for k in radicals if (k.exp * n).is_Integer})


def vertex_form(base: Expr, x: Symbol) -> tuple[Expr, Expr, Expr]:
    """(lead, centre, peak), where `base` is lead*(x - centre)**2 + peak."""
    field = Field(x, base)
    q = field(base)
    centre = -q[1] / (q[2] * 2)
    if not q.at(centre):
        raise Unsolved
    return field.constant(q[2]), field.constant(centre), field.constant(q.at(centre))


def euler(f: Expr, x: Symbol) -> Expr:
    """Euler's substitutions, which make x and y rational in t wherever in the integrand they occur."""
    base, t = quadratic_bases(f, x)[0], new_variable(x)
    lead, centre, peak = vertex_form(base, x)
    if looks_negative(lead):
        height, width = any_root(peak), any_root(-peak / lead)
        offset, y = 2 * width * t / (1 + t**2), height * (1 - t**2) / (1 + t**2)
        back = (x - centre) / (width * (1 + sqrt(base) / height))
    else:
        slope = any_root(lead)
        # Of y + slope*x and y - slope*x, take the one that the integrand is written with.
        if f.has(sqrt(base) - slope * x) or f.has(slope * x - sqrt(base)):
            slope = -slope
        offset, y = (t**2 - peak) / (2 * slope * t), (t**2 + peak) / (2 * t)
        back = sqrt(base) + slope * (x - centre)
    reduced = replace_root(f, x, base, y, centre + offset) * derivative(offset, t)
    return substitute(antiderivative(normalised(reduced, t), t), {t: back})


def normalised(f: Expr, x: Symbol) -> Expr:
    """`f` factored, and likewise inside each of its functions and radicals."""
    inner: dict[Expr, Expr] = {}
    for kernel in reversed(all_kernels(f, x)):
        if kernel.is_Pow or (kernel.is_Function and len(kernel.args) == 1):
            argument = factored(substitute(kernel.args[0], inner), x)
            inner[kernel] = kernel.func(argument, *(substitute(arg, inner) for arg in kernel.args[1:]))
    return factored(substitute(f, inner), x)
