"""The built-in methods, in their fixed order: the quick and sure ones first."""

from dataclasses import replace
from functools import partial

import sympy

from lit_symrank.integration.methods import applicability as on
from lit_symrank.integration.methods import (
    elliptic,
    exponentials,
    hermite,
    hypergeometric,
    inverses,
    norman,
    parts,
    piecewise,
    polylogarithms,
    pseudo_elliptic,
    radicals,
    rational,
    rewriting,
    special,
    square_roots,
    stock,
    substitutions,
    trigonometric,
)
from lit_symrank.integration.methods.search import Reducer, Step, Unsolved, antiderivative, new_variable
from lit_symrank.integration.methods.shapes import INVERSE, is_rational
from lit_symrank.integration.registry import Method

__all__ = ["BUILT_IN", "REDUCERS", "Reducer", "Unsolved", "antiderivative", "new_variable"]


def _method(name: str, step: Step, *shapes: on.Shape, version: str = "1") -> Method:
    return Method(name, Reducer(step), on.both(*shapes), version)


def _by_rules(max_nodes: int, f: sympy.Expr, x: sympy.Symbol) -> sympy.Expr:
    # Imported here because the rules are built on the methods' parts.
    from lit_symrank.integration.rules.derive import by_rules

    return by_rules(f, x, max_nodes)


def _alone(step: Step, f: sympy.Expr, x: sympy.Symbol) -> sympy.Expr | None:
    """For a step that hands nothing back, and has limits of its own."""
    try:
        return step(f, x)
    except Unsolved:
        return None


_SMOOTH = on.negated(on.with_function(sympy.Piecewise))
_OWN = (
    _method("power", rational.power, on.linear_power),
    _method("mixed_risch_norman", norman.risch_norman, on.mixed_denominator),
    _method("termwise", rational.termwise, on.sum_),
    _method("primitive", special.primitive, on.with_function(*special.WITH_PRIMITIVE)),
    _method("piecewise", piecewise.piecewise, on.with_function(*piecewise.STEPPED)),
    _method("derivative_divides", substitutions.derivative_divides, on.composite),
    _method("shift", substitutions.shift, on.high_linear_power, on.composite),
    _method("polynomial", rational.polynomial, on.polynomial),
    _method("power_substitution", substitutions.power_substitution, on.composite, on.power_of_x),
    _method("rational", rational.rational, is_rational, on.negated(on.polynomial)),
    _method("square_root", square_roots.square_root, on.radical_product),
    _method("exponential_forms", exponentials.exponential_forms, on.irrational_product),
    _method("wave", exponentials.wave, on.one_wave),
    _method("sine_cosine", trigonometric.sine_cosine, on.only_angles),
    _method("angle_elliptic", trigonometric.angle_elliptic, on.only_angles, on.radical),
    _method("product_to_sum", exponentials.product_to_sum, on.several_waves),
    _method("angle_identities", rewriting.angle_identities, on.angular, on.negated(on.only_angles)),
    _method("tangent", trigonometric.tangent, on.only_angles),
    _method("angle_reduction", trigonometric.angle_reduction, on.only_angles),
    _method("exponential_substitution", substitutions.exponential_substitution, on.only_exponentials),
    _method("weierstrass", trigonometric.weierstrass, on.only_angles),
    _method("chebyshev", radicals.chebyshev, on.radical_product),
    _method("identities", rewriting.identities, on.exponential_of_inverse),
    _method("polylogarithms", polylogarithms.polylogarithms, on.transcendental, on.irrational_term),
    _method("parts", parts.parts, on.irrational_term, on.negated(on.radical_product)),
    _method("osculating", pseudo_elliptic.osculating, on.radical_product),
    _method("reciprocal_substitution", pseudo_elliptic.reciprocal_substitution, on.radical_product),
    _method("elliptic", elliptic.elliptic, on.radical_product),
    _method("hermite", hermite.hermite, on.irrational_product),
    _method("conjugates", radicals.conjugates, on.root_in_sum),
    _method("linear_radical", radicals.linear_radical, on.radical),
    _method(
        "inverse_substitution", inverses.inverse_substitution, on.with_function(sympy.log, sympy.LambertW, *INVERSE)
    ),
    _method("euler", square_roots.euler, on.quadratic_root),
    _method("expansion", rewriting.expansion, on.expandable),
    _method("hypergeometric", hypergeometric.hypergeometric, on.series_product),
    _method("linear_substitution", substitutions.linear_substitution, on.shifted_argument),
    _method("hidden_constants", piecewise.hidden_constants, on.hides_constant),
    _method("apart", rewriting.apart, on.rational_factor),
    _method("risch_norman", norman.risch_norman, on.irrational, on.negated(on.mixed_denominator), _SMOOTH),
    _method("product_substitution", substitutions.product_substitution, on.function_in_sum),
    _method("even_substitution", substitutions.even_substitution, on.nested_radical),
    _method("series", special.series, on.with_function(*special.WITH_SERIES)),
    _method("logarithmic_substitution", substitutions.logarithmic_substitution, on.exponential, on.radical),
    _method("to_exponentials", rewriting.to_exponentials, on.angular),
    _method("exponential_power", substitutions.exponential_power, on.exponential, on.angular),
    _method("normal_form", rewriting.normal_form, on.irrational),
)
BUILT_IN: tuple[Method, ...] = (
    *_OWN,
    _method("trigonometric_substitution", inverses.trigonometric_substitution, on.quadratic_root),
    Method("steps", partial(_alone, partial(_by_rules, 100))),
    *stock.METHODS,
)

# For a product of powers, Hermite reduction has already done all that these could.
_NOT_FOR_PRODUCTS = {"parts", "euler", "apart", "risch_norman", "normal_form"}
REDUCERS = tuple(
    replace(method, applies=on.both(method.applies, on.negated(hermite.is_product)))
    if method.name in _NOT_FOR_PRODUCTS
    else method
    for method in (*_OWN, _method("steps", partial(_by_rules, 30), on.sum_, on.transcendental))
)
"""The methods that a reduced integral is offered to. The rules come last, for the sums that only they can do."""
