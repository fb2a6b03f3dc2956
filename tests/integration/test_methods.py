import random

import pytest
import sympy

from lit_symrank.corpus.generators.sampling import Recipe, sample
from lit_symrank.expr.symbolic import parse_sympy
from lit_symrank.integration.jobs import run_attempt
from lit_symrank.integration.methods import BUILT_IN

x = sympy.Symbol("x")
EXAMPLES = {
    "power": "(3*x + a)**n",
    "mixed_risch_norman": "(log(x) - 1)/(x + log(x))**2",
    "termwise": "sin(x) + 1/x",
    "primitive": "legendre(n, x)",
    "piecewise": "Abs(x - 1)*x",
    "derivative_divides": "cos(x)*exp(sin(x))",
    "shift": "x*(x + 1)**9",
    "polynomial": "(x**2 + a)**3",
    "power_substitution": "x**3*exp(x**2)",
    "rational": "(x + 3)/(x**4 + a**4)",
    "square_root": "x**2/sqrt(x**2 + x + 1)",
    "exponential_forms": "exp(-x**2 + x)*x",
    "wave": "sin(2*x)/(x + 1)",
    "sine_cosine": "sin(x)**3/cos(x)**4",
    "angle_elliptic": "sqrt(2 + cos(x))",
    "product_to_sum": "sin(3*x)*cos(5*x)",
    "angle_identities": "x*tan(x)*cos(x)",
    "tangent": "1/(1 + tan(x))",
    "angle_reduction": "sec(x)**3",
    "exponential_substitution": "1/(exp(x) + 2*exp(-x))",
    "weierstrass": "1/(3 + sin(x) + cos(x))",
    "chebyshev": "x**2*(1 + x**3)**(1/3)/x**3",
    "identities": "exp(atanh(x))",
    "polylogarithms": "log(x)/(x + 2)",
    "parts": "x**2*atan(x)",
    "osculating": "(1 + x)/((x - 2)*sqrt(1 + x**3))",
    "reciprocal_substitution": "(x**2 - 1)/((x**2 + 1)*sqrt(x**4 + 1))",
    "elliptic": "1/sqrt(1 - x**4)",
    "hermite": "exp(x)*x/(x + 1)**2",
    "conjugates": "1/(sqrt(x) + sqrt(x + 1))",
    "linear_radical": "sin(sqrt(x + 1))",
    "inverse_substitution": "asin(x)**3",
    "euler": "1/(x + sqrt(x**2 + 1))**3",
    "expansion": "(sin(x) + x)**2",
    "hypergeometric": "x**m*(1 + x**2)**n",
    "linear_substitution": "x*log(x + 3)",
    "hidden_constants": "sqrt(x**2)*x",
    "apart": "exp(x)/(x**2 - 1)",
    "risch_norman": "exp(x)*(tan(x) + tan(x)**2 + 1)",
    "product_substitution": "(1 + log(x))/(1 + x**2*log(x)**2)",
    "even_substitution": "sqrt(1 + sqrt(1 - x**2))",
    "series": "besselj(0, x)",
    "logarithmic_substitution": "x*exp(x)/sqrt(1 + exp(x))",
    "to_exponentials": "exp(x)*sinh(x)",
    "exponential_power": "exp(x)*(1 + sin(x))/(1 + cos(x))",
    "normal_form": "(x*exp(x) + exp(x))/(x + 1)",
    "trigonometric_substitution": "x**2*sqrt(4 - x**2)",
    "steps": "x*log(x)**2",
    "sympy_polynomial": "x**2 + 1",
    "sympy_rational": "1/(x**2 + 1)",
    "sympy_trigonometric": "sin(x)**2",
    "sympy_risch": "x*exp(x)",
    "sympy_manual": "log(x)",
    "sympy_heurisch": "x*cos(x)",
    "sympy_meijerg": "sin(x)/x",
}


@pytest.mark.parametrize("method", BUILT_IN, ids=lambda method: method.name)
def test_each_method_solves_its_kind_of_integrand(method):
    f = parse_sympy(EXAMPLES[method.name])
    assert method.applies(f, x)
    attempt = run_attempt(method, f, x)
    assert attempt.status == "solved", attempt.detail
    # By SymPy's own arithmetic, and not the verifier's.
    point = {symbol: sympy.Rational(2 + n, 7) for n, symbol in enumerate(sorted(f.free_symbols, key=str))}
    answer, step = attempt.answer.xreplace({s: v for s, v in point.items() if s != x}), sympy.Rational(1, 10**9)
    rise = (answer.subs(x, point[x] + step) - answer.subs(x, point[x] - step)).evalf(30)
    assert complex(rise / (2 * step)) == pytest.approx(complex(f.subs(point)), rel=1e-8)


@pytest.mark.parametrize("seed", range(4))
def test_our_methods_never_crash_on_generated_integrands(seed):
    drawn = (sample(random.Random(n).choice(["BWD", "SUB"]), n, Recipe(seed, max_tokens=25)) for n in range(12))
    integrands = [parse_sympy(each.integrand) for each in drawn if each]
    own = [method for method in BUILT_IN if not method.name.startswith("sympy_")]
    made = [[run_attempt(m, f, x).status for m in own if m.applies(f, x)] for f in integrands]
    assert sum("solved" in statuses for statuses in made) >= 0.8 * len(integrands) > 0


def test_the_rules_finish_a_sum_that_another_method_is_left_with():
    f = parse_sympy("x + erf(x)*cos(x)/x + 2*Ci(x)*exp(-x**2)/sqrt(pi)")
    assert run_attempt("termwise", f, x).answer == parse_sympy("x**2/2 + Ci(x)*erf(x)")
