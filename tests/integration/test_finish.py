import mpmath
import pytest
import sympy
from sympy import Abs, Float, I, Rational, Symbol, atan, log

from lit_symrank.expr.symbolic import parse_sympy
from lit_symrank.integration.finish import finish
from lit_symrank.integration.floats import rationalise, with_floats_of

x = Symbol("x")
VALUES = {Symbol(name): value for name, value in zip("abcd", (3, -2, Rational(1, 2), Rational(-3, 2)), strict=True)}


@pytest.mark.parametrize(
    ("integrand", "jumping"),
    [
        ("1/(2 + cos(x))", "2*atan(tan(x/2)/sqrt(3))/sqrt(3)"),
        ("3/(5 + 4*sin(x))", "2*atan(4/3 + 5*tan(x/2)/3)"),
        ("1/(a + b*sin(c + d*x))", "2*atan((a*tan((c + d*x)/2) + b)/sqrt(a**2 - b**2))/(d*sqrt(a**2 - b**2))"),
        ("1/(sin(x)**4 + cos(x)**4)", "atan((tan(x) - 1/tan(x))/sqrt(2))/sqrt(2)"),
        ("(x**2 + 1)/(x**4 + 1)", "atan((x - 1/x)/sqrt(2))/sqrt(2)"),
        ("sqrt(cos(x) + 1)", "2*sin(x)/sqrt(cos(x) + 1)"),
        ("sqrt(a*cos(c + d*x) + a)", "2*a*sin(c + d*x)/sqrt(a*cos(c + d*x) + a)/d"),
        ("Abs(sin(x))", "-cos(x)*sign(sin(x))"),
        ("x*Abs(sin(x))", "(sin(x) - x*cos(x))*sign(sin(x))"),
        ("floor(x)", "x*floor(x)"),
        ("Heaviside(x - a)", "x*Heaviside(x - a)"),
        ("Abs(x**2 - 1)", "(x**3/3 - x)*sign(x**2 - 1)"),
        ("Abs(exp(x) - 2)", "(exp(x) - 2*x)*sign(exp(x) - 2)"),
        ("sqrt((a + b*x)**2)", "sqrt((a + b*x)**2)/(a + b*x)*(a*x + b*x**2/2)"),
        ("sin(x)*atan2(sin(x), cos(x))", "sin(x) - cos(x)*atan2(sin(x), cos(x))"),
        ("Piecewise((x, x < 1), (2, True))", "Piecewise((x**2/2, x < 1), (2*x, True))"),
    ],
)
def test_a_repaired_answer_gives_the_definite_integral(integrand, jumping):
    f = parse_sympy(integrand)
    answer = finish(f, parse_sympy(jumping), x).answer.xreplace(VALUES)
    low, high, cells = Rational(-71, 10), Rational(79, 10), 3000
    function = sympy.lambdify(x, f.xreplace(VALUES), "mpmath")
    area = mpmath.fsum(function(float(low) + (i + 0.5) * 15 / cells) for i in range(cells)) * 15 / cells
    assert complex(answer.subs(x, high) - answer.subs(x, low)) == pytest.approx(complex(area), rel=1e-5, abs=2e-3)


def test_the_classic_is_rectified_and_has_a_value_at_pi():
    answer = finish(1 / (2 + sympy.cos(x)), parse_sympy("2*atan(tan(x/2)/sqrt(3))/sqrt(3)"), x).answer
    assert not answer.has(sympy.floor)
    assert sympy.simplify(answer.subs(x, sympy.pi) - answer.subs(x, 0)) == sympy.pi / sympy.sqrt(3)


def test_a_wrong_answer_is_not_repaired():
    assert finish(sympy.sqrt(x**2), x**2 / 2, x).answer is None


def test_complex_logarithms_become_arctangents():
    y = Symbol("y")
    assert finish(1 / (x**2 + 1), I * log(x + I) / 2 - I * log(x - I) / 2, x).answer == atan(x)
    assert finish(2 * y / (x**2 + y**2), I * log(x + I * y) - I * log(x - I * y), x).answer == 2 * atan(x / y)


def test_logarithms_are_real_for_a_real_symbol_and_only_where_needed():
    r, p = Symbol("r", real=True), Symbol("p", positive=True)
    assert finish(1 / r, log(r), r).answer == log(Abs(r))
    assert finish(1 / p, log(p), p).answer == log(p)
    assert finish(1 / x, log(x), x).answer == log(x)
    assert finish((2 * r + 1) / (r**2 + r + 1), log(r**2 + r + 1), r).answer == log(r**2 + r + 1)
    assert finish(1 / (1 - r**2), sympy.atanh(r), r).answer.subs(r, 3) == log(2) / 2


@pytest.mark.parametrize(("number", "exact"), [(0.1, "1/10"), (1 / 3, "1/3"), (2.06, "103/50"), (1e-30, "1/10**30")])
def test_floats_are_read_as_their_writer_meant(number, exact):
    assert rationalise(Float(number) * x) == parse_sympy(exact) * x


def test_floats_come_back_at_their_precision_and_leave_roots_alone():
    assert with_floats_of(0.5 * sympy.sqrt(x), x ** Rational(3, 2) / 3) == Float(1 / 3) * x ** Rational(3, 2)
    assert with_floats_of(Float("0.5", 40) * x**2, x**3 / 6) == Rational(1, 6).evalf(40) * x**3
