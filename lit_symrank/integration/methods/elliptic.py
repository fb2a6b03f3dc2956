"""Elliptic integrals, in Legendre's three kinds."""

from sympy import Add, Expr, Symbol, elliptic_e, elliptic_f, elliptic_pi, sqrt

from lit_symrank.integration.methods.hermite import Product
from lit_symrank.integration.methods.roots import residues
from lit_symrank.integration.methods.search import Unsolved


def half_angle_elliptic(product: Product, sine: Symbol, phi: Expr) -> tuple[Expr, Expr]:
    """For u = cos(2*phi) and one root of a linear function of u: the algebraic part in u, and the rest in 2*phi."""
    field = product.field
    others = [p for p, _ in product.branches if p not in (field.x + 1, field.x - 1)]
    if product.square is None or product.square.degree != 3 or len(others) != 1 or others[0].degree != 1:
        raise Unsolved
    line = others[0] / others[0].at(field.one)
    m = field.constant(line[1] * 2)
    # `line` is 1 - m*sin(phi)**2, so this factor is constant between zeros.
    scale = 2 * product.times(field.one) * sine * sqrt(field.expr(line))
    reduction = product.reduce()
    slope = reduction.polynomial[1] / line[1]
    terms = [
        field.constant(slope) * elliptic_e(phi, m),
        field.constant(reduction.polynomial[0] - slope * line[0]) * elliptic_f(phi, m),
        *(w / (1 - r) * elliptic_pi(2 / (1 - r), phi, m) for w, r in residues(field, reduction.poles)),
    ]
    return product.sum_times(reduction.integrated), scale * Add(*terms)
