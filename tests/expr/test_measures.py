import random
from fractions import Fraction

import numpy as np
import pytest

from lit_symrank.expr.forms import Quotient, power_rule
from lit_symrank.expr.measures import MEASURES, measured_tree
from lit_symrank.expr.terms import Product, Sum
from lit_symrank.expr.tree import read_term, to_tree


def term(text):
    return read_term(text, "x")[0]


def value(term, x):
    if isinstance(term, Sum):
        return sum(value(part, x) * coefficient for part, coefficient in term.terms)
    if isinstance(term, Product):
        return term.coefficient * np.prod([value(base, x) ** exponent for base, exponent in term.factors])
    return x if term == "x" else Fraction(term)


def test_worked_forms():
    assert Quotient(term("(x + 1)*(x - 1)*sin(x)"), "x").expanded() == term("x^2*sin(x) - sin(x)")
    assert Quotient(term("(x^3 - x)/(x + 1)"), "x").factored() == term("x*(x - 1)")
    assert power_rule(term("3*x^2 + 1/x"), "x") == term("x^3 + log(x)")


@pytest.mark.parametrize("seed", range(20))
def test_every_form_has_the_same_value(seed):
    rng = random.Random(seed)
    a, b, c, d = (f"({rng.randint(1, 9)}*x^{rng.randint(1, 3)} - {rng.randint(1, 9)}/2)" for _ in range(4))
    given, x = term(f"{a}*{b}/{c} + x/{d}^2"), Fraction(13, 17)
    quotient = Quotient(given, "x")
    forms = (quotient.expanded(), quotient.factored(), quotient.collected())
    assert {value(form, x) for form in forms} == {value(given, x)}


def test_measures_see_the_constants_that_tokens_hide_but_not_order_or_names():
    factors, prime, turned = (measured_tree(text) for text in ("1/(x^2 - 4)", "1/(x^2 - 5)", "1/(-4 + t^2)"))
    assert factors.tokens == prime.tokens
    assert not np.array_equal(factors.measures, prime.measures)
    assert np.array_equal(factors.measures, turned.measures)


@pytest.mark.parametrize("text", ["(x + 1)^1000", "(x + sin(x) + cos(x) + pi)^40", "1/((x + 1)^2 - x^2 - 2*x - 1)"])
def test_algebra_that_is_too_long_or_undefined_gives_zeros(text):
    tree = measured_tree(text)
    assert (tree.tokens, tree.measures.tolist()) == (to_tree(text).tokens, [0] * MEASURES)


@pytest.mark.parametrize("level", ["sin({})^(-1/2)", "1/sqrt(1 + {})", "(x + 1)*(x + sin({}))"])
def test_nesting_does_not_take_exponential_time(level):
    text = "x"
    for _ in range(25):
        text = level.format(text)
    assert np.isfinite(measured_tree(text).measures).all()


def test_measures_are_finite(toy):
    assert all(np.isfinite(measured_tree(row[0]).measures).all() for row in toy.rows(200))
