import importlib
import random
import types

import pytest
import sympy
from sympy import Symbol, cos, exp, sin

from lit_symrank import steps
from lit_symrank.corpus.generators.sampling import Recipe, sample
from lit_symrank.errors import InputError
from lit_symrank.expr.symbolic import parse_sympy
from lit_symrank.integration.methods.stock import private_manualintegrate
from lit_symrank.integration.rules import catalogue
from lit_symrank.integration.rules.derive import SHIPPED_GUIDE, derive
from lit_symrank.integration.rules.search import Search, as_listed
from lit_symrank.integration.rules.stock import StockRules, UnsupportedSymPyError
from lit_symrank.integration.verifier import verify

x = Symbol("x")
TABLE_7 = [
    "exp(x) + acos(x)**2",
    "x + asin(x)**2",
    "sin(sqrt(x)*tan(5))",
    "acos(x)**2 + acos(x) + 1/4",
    "4*x**2 + 4*x*asin(x) - 20*x + asin(x)**2 - 10*asin(x) + 25",
    "2*sqrt(x)*exp(sqrt(x)) + exp(2*sqrt(x))",
]
CLASSROOM = [
    "exp(x)*sin(x)",
    "sin(log(x))",
    "sec(x)**3",
    "(x + 3)/(x**2 + 2*x + 5)",
    "1/(x**2 - 2)",
    "1/(x**2 + 1)**2",
    "1/(x**4 + 1)",
    "x**2/sqrt(x**2 + x + 1)",
    "1/sqrt(3 - 2*x - x**2)",
    "sin(a*x)**2*cos(a*x)**3",
    "x**n*log(x)",
    "x*exp(sin(x))*cos(x) + exp(sin(x))",
    "1/(exp(x) + 1)",
    "exp(-x**2)",
    "tanh(x)",
    "legendre(n, x)",
    "x*Heaviside(x - 1)",
]


def assert_every_line_is_true(derivation):
    for step in derivation.root.walk():
        assert verify(step.integrand, step.answer, step.variable).fault in (None, "jumps"), step.rule
        if (step.substeps and step.expression is None) or step.rule == "parts":
            left = step.factor * sum(each.integrand for each in step.substeps)
            assert verify(step.integrand - left + 1, step.done + step.variable, step.variable), step.rule


@pytest.mark.parametrize("order", [SHIPPED_GUIDE, as_listed], ids=["model", "no model"])
@pytest.mark.parametrize("text", TABLE_7 + CLASSROOM)
def test_derivations_are_right_at_every_step(text, order):
    derivation = derive(f := parse_sympy(text), x, order)
    assert verify(f, derivation.antiderivative, x)
    assert_every_line_is_true(derivation)


@pytest.mark.parametrize("seed", range(3))
def test_generated_derivations_are_right_at_every_step(seed):
    recipe = Recipe(seed, special=0, max_tokens=16)
    drawn = (sample(random.Random(n).choice(["BWD", "IBP"]), n, recipe) for n in range(20))
    derivations = [derive(parse_sympy(each.integrand), x, max_nodes=60) for each in drawn if each]
    solved = [each for each in derivations if each.root]
    assert len(solved) > 0.6 * len(derivations)
    for derivation in solved:
        assert_every_line_is_true(derivation)


def test_a_derivation_reads_as_text_and_latex():
    derivation = steps(x * cos(x), x, timeout=60)
    assert derivation.antiderivative == x * sin(x) + cos(x)
    assert str(derivation).splitlines() == [
        "By parts, differentiating x and integrating cos(x) to sin(x): ∫ x*cos(x) dx = x*sin(x) - ∫ sin(x) dx",
        "  A standard integral: ∫ sin(x) dx = -cos(x)",
        "So: ∫ x*cos(x) dx = x*sin(x) + cos(x)",
    ]
    assert r"\text{By parts, differentiating }x\text{ and integrating }" in derivation.latex()
    assert derivation._repr_latex_().startswith(r"$$\begin{aligned}")


def test_a_divisor_is_not_printed_inside_the_integral():
    assert "= -(1/3)*∫ x*exp(x) dx" in str(derive(-x * exp(x) / 3, x))


def test_a_substitution_takes_a_name_that_is_free():
    u, w = sympy.symbols("u w")
    assert "Substitute t = " in str(derive(u * exp(w * x), x))
    g = sympy.Function("u")(x)
    assert "Substitute w = " in str(derive(exp(g) * g.diff(x), x))


@pytest.mark.parametrize("text", ["sqrt(a^2 - x^2)", "sqrt(a^2 + x^2)", "1/sqrt(a^2 - x^2)"])
def test_parameters_bring_no_cases_and_no_imaginary_unit(text):
    assert not any(step.answer.has(sympy.Piecewise, sympy.I) for step in derive(parse_sympy(text), x).root.walk())


def test_the_answer_does_not_jump_though_a_step_does():
    derivation = derive(1 / (2 + cos(x)), x)
    assert verify(derivation.integrand, derivation.root.answer, x).fault == "jumps"
    assert verify(derivation.integrand, derivation.antiderivative, x)
    assert "no jumps" in str(derivation).splitlines()[-1]


def test_floats_come_back_as_floats():
    assert steps(0.5 * x, x, timeout=60).antiderivative == 0.25 * x**2


def test_limits_end_the_search(warm):
    assert steps(x**3 * exp(x), x, max_nodes=3).failure == "out of nodes"
    unsolved = steps(x**x * sin(x), x, timeout=0.2)
    assert (unsolved.antiderivative, unsolved.lines()) == (None, [])
    assert str(unsolved).startswith("No derivation")
    with pytest.raises(InputError, match="max_nodes"):
        steps(x, x, max_nodes=0)


def test_the_order_decides_which_rule_is_used():
    def preferring(rule):
        return lambda f, x, moves: sorted(moves, key=lambda move: move.rule != rule)

    rules = ("expand", "substitution")
    assert tuple(derive(x * (x**2 + 1) ** 2, x, preferring(rule)).root.rule for rule in rules) == rules


def test_a_doubted_move_is_put_off_but_not_lost():
    doubting = lambda f, x, moves: [move._replace(doubted=True) for move in moves]  # noqa: E731
    assert derive(x * (x**2 + 1) ** 2, x, doubting).antiderivative is not None


@pytest.mark.parametrize("text", CLASSROOM)
def test_every_choice_has_a_name_that_the_model_can_learn(text):
    names = [move.name for move in catalogue.chosen_moves(parse_sympy(text), x)]
    assert len(set(names)) == len(names)
    assert set(names) <= set(catalogue.CHOICES)


def test_sympy_is_untouched():
    module = importlib.import_module("sympy.integrals.manualintegrate")
    before = dict(vars(module))
    derive(sympy.tan(x) ** 3, x)
    assert vars(module) == before


def test_a_later_sympy_may_drop_rules_and_add_ones_that_yield():
    module = private_manualintegrate()
    module.__dict__.pop("trig_sindouble_rule", None)

    def doubling_rule(integral):
        return module.ConstantTimesRule(*integral, 2, x, (yield module.IntegralInfo(x, x)))

    module.doubling_rule = doubling_rule
    moves = StockRules(module).moves
    assert "trig_sindouble" not in moves
    assert moves["doubling"].apply(Search(2 * x, x), 2 * x, x).answer == x**2


def test_a_sympy_that_cannot_be_driven_is_refused_clearly():
    with pytest.raises(UnsupportedSymPyError, match="has no Rule"):
        StockRules(types.ModuleType("manualintegrate"))
    module = private_manualintegrate()
    module.strange_rule = lambda integral, solver: None
    with pytest.raises(UnsupportedSymPyError, match="strange_rule takes more"):
        StockRules(module)


def test_the_command(cli, trained):
    assert "Substitute u = x**2" in cli("steps", "-x*exp(x^2)", "--timeout=60").out
    assert cli("steps", "2*t", "--latex", "--timeout=60").out.startswith(r"\begin{aligned}")
    step = cli("steps", "x*exp(x)", "--json", "--timeout=60").json["step"]
    assert (step["rule"], step["expression"], step["remaining"]) == ("parts", "x", "x*exp(x) - Integral(exp(x), x)")
    assert cli("steps", "x^x", "--max_nodes=5", "--json", status=1).json["answer"] is None
    assert "needs ONNX" in cli("steps", "x", "--ckpt_path", trained["checkpoint"], status=2).err
