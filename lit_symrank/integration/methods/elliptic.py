"""Square roots of cubics and quartics, as Legendre's three kinds of elliptic integral."""

from dataclasses import dataclass
from itertools import permutations

from sympy import Add, Dummy, Expr, Mul, S, Symbol, asin, elliptic_e, elliptic_f, elliptic_pi, sqrt

from lit_symrank.integration.methods.field import factored
from lit_symrank.integration.methods.fractions import Frac
from lit_symrank.integration.methods.hermite import Product
from lit_symrank.integration.methods.roots import all_roots, residues
from lit_symrank.integration.methods.search import Unsolved, antiderivative
from lit_symrank.integration.methods.shapes import any_root, derivative, looks_negative, substitute

Z = Dummy("z")
_ROOT = Dummy("y")


@dataclass(frozen=True)
class Amplitude:
    """An angle whose `square` of sine is 0, 1, 1/m and infinity at the four branch points."""

    angle: Expr
    slope: Expr
    square: Expr
    inverse: Expr  # x in terms of Z, the square of the sine.
    m: Expr


def legendre(product: Product, remainder: Frac, amplitude: Amplitude) -> Expr:
    """The integral of remainder*H."""
    x, m, phi, kernel = product.field.symbol, amplitude.m, amplitude.angle, product.times(product.field.one)
    reduced = Product(substitute(product.field.expr(remainder), {x: amplitude.inverse}), Z, root=(_ROOT, _cubic(m)))
    field, reduction = reduced.field, reduced.reduce()
    linear = reduction.polynomial[1] / field(m)
    kinds = [
        field.constant(reduction.polynomial[0] + linear) * elliptic_f(phi, m),
        field.constant(-linear) * elliptic_e(phi, m),
        *(factored(-w / r, x) * elliptic_pi(factored(1 / r, x), phi, m) for w, r in residues(field, reduction.poles)),
    ]
    total = substitute(field.expr(sum(reduction.integrated, field.zero)), {Z: amplitude.square})
    algebraic = kernel * factored(total / derivative(amplitude.square, x), x)
    # Constant between the branch points: it carries the signs that the integrand's own radicals have.
    scale = Mul(kernel, sqrt(factored(1 - m * amplitude.square, x)), 1 / amplitude.slope)
    return algebraic + scale * Add(*kinds)


def _cubic(m: Expr) -> Expr:
    return Z * (1 - Z) * (1 - m * Z)


def branch_points(product: Product) -> list[Expr]:
    if product.square is None or product.square.degree not in (3, 4):
        raise Unsolved
    return [root for p, _ in product.branches for root in all_roots(product.field, p)]


def even_and_odd(f: Frac, x: Frac) -> tuple[Frac, Frac]:
    even = (f + f.at(-x)) / 2
    return even, f - even


def elliptic(f: Expr, x: Symbol) -> Expr:
    product = Product(f, x)
    field, square = product.field, product.square
    if square is None or square.degree not in (3, 4):
        raise Unsolved
    reduction = product.reduce()
    done, rest = product.sum_times(reduction.integrated), reduction.remainder
    if not rest:
        return done
    if square.degree == 4 and not square[1] and not square[3]:
        rest, odd = even_and_odd(rest, field.x)
        done += antiderivative(product.times(odd), x) if odd else S.Zero
        return done + legendre(product, rest, _biquadratic(product, square)) if rest else done
    return done + legendre(product, rest, _general(product))


def _biquadratic(product: Product, square: Frac) -> Amplitude:
    field, x = product.field, product.field.symbol
    # The square is a multiple of (1 - k*x**2)*(1 - m*k*x**2).
    reverse = square[0] * field.x**2 + square[2] * field.x + square[4]
    values = [root for p, _ in reverse.factors() for root in all_roots(field, p)]
    k, other = sorted(values, key=lambda v: (looks_negative(v), -abs(complex(v)) if v.is_number else 0))
    root = any_root(k)
    return Amplitude(asin(root * x), root / sqrt(1 - k * x**2), k * x**2, sqrt(Z / k), factored(other / k, x))


def _general(product: Product) -> Amplitude:
    x, roots = product.field.symbol, branch_points(product)
    orders = list(permutations(roots))
    a, b, c, *last = next((order for order in orders if _is_real_between(product, order)), orders[0])
    if last:
        scale = (b - last[0]) / (b - a)
        square, inverse = scale * (x - a) / (x - last[0]), (Z * last[0] - scale * a) / (Z - scale)
    else:
        square, inverse = (x - a) / (b - a), a + (b - a) * Z
    square, rest = factored(square, x), factored(1 - square, x)
    slope = factored(derivative(square, x) / 2, x) / (sqrt(square) * sqrt(rest))
    return Amplitude(asin(sqrt(square)), slope, square, inverse, factored(1 / substitute(square, {x: c}), x))


def _is_real_between(product: Product, order: tuple[Expr, ...]) -> bool:
    """Whether the integrand is real between the first two roots, with no other between them or beyond the second."""
    if not all(root.is_comparable for root in order):
        return False
    a, b, *others = order
    middle = substitute(product.root, {product.field.symbol: (a + b) / 2})
    # Beyond the second the amplitude is on a branch cut, where numerical libraries disagree.
    return bool(middle.is_real) and all((other - a) / (b - a) < 0 for other in others)
