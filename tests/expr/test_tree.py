import random

import pytest
import sympy as sp

from lit_symrank.errors import ExpressionError
from lit_symrank.expr import skeleton, to_tree
from lit_symrank.expr.symbolic import parse_sympy
from lit_symrank.expr.tokens import CHILDREN, VOCABULARY


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("x^2", "pow x INT+ 2"),
        ("-7*x", "mul INT- CONST1 x"),
        ("x + 42", "add INT+ CONST2 x"),
        ("1000/x", "mul INT+ CONST3 pow x INT- 1"),
        ("sqrt(t)", "pow x div INT+ 1 INT+ 2"),
        ("a*x + 0.5", "add INT+ FLOAT mul INT+ PARAM x"),
        ("f(x) * g(x, 1, 0)", "mul FUNC1 x FUNC2 x args INT+ 1 INT+ 0"),
        ("BesselJ(0, x)", "besselj_2 INT+ 0 x"),
        ("JacobiSN(x, Pi)", "JacobiSN_2 x pi"),
        ("x*x/x^3 + x - x", "pow x INT- 1"),
    ],
)
def test_tokens(text, tokens):
    assert to_tree(text).tokens == ("[CLS]", *tokens.split())


def test_vocabulary_has_no_repeats():
    assert len(set(VOCABULARY)) == len(VOCABULARY)


def test_order_and_bracketing_of_sums_and_products_do_not_matter(toy):
    rng = random.Random(0)
    for _ in range(200):
        parts = [f"{rng.choice(['1', '-2', '3/7', 'a'])}*{toy.integrand(rng, 2)}" for _ in range(4)]
        for operator in "+*":
            first, second, *rest = rng.sample(parts, 4)
            shuffled = f"({first} {operator} {second}) {operator} ({operator.join(rest)})"
            assert to_tree(shuffled, "x") == to_tree(operator.join(parts), "x")


def test_a_sympy_expression_and_its_printed_form_give_one_tree(toy):
    rng = random.Random(1)
    extras = ["Heaviside(x)*exp(1)", "-2.5*x", "I*besselk(1, x)", "Piecewise((x, x < 1), (2, True))"]
    for text in [*(toy.integrand(rng) for _ in range(150)), *extras]:
        expression = parse_sympy(text)
        assert to_tree(expression) == to_tree(str(expression)), expression


def test_every_node_has_as_many_children_as_its_token_says(toy):
    rng = random.Random(2)
    for _ in range(100):
        tokens, parents = to_tree(toy.integrand(rng))
        assert [parents[1:].count(node) for node in range(len(tokens))] == [CHILDREN[token] for token in tokens]


def test_the_variable_may_have_any_name():
    expected = skeleton("a*sin(x)")
    assert skeleton("b*sin(t)") == skeleton("x*sin(w)", "w") == skeleton("k*sin(E)", sp.Symbol("E")) == expected
    with pytest.raises(ExpressionError, match="which of p, q is the variable"):
        skeleton("p*q")


def test_long_sums_and_the_deepest_nesting_allowed_are_read():
    assert len(skeleton("+".join(f"sin(x^{n})" for n in range(2, 1002)))) == 5999
    deep = "x"
    for _ in range(98):
        deep = f"sin(1+2*{deep}^2)"
    assert skeleton(deep).count("sin") == 98
    with pytest.raises(ExpressionError, match="nodes"):
        skeleton("+".join(f"sin(x^{n})" for n in range(5000)))
