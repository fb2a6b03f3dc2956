import random

import numpy as np
import pytest
import sympy
from flint import acb, ctx
from sympy import Rational, Symbol

from lit_symrank.corpus.generators.trees import Draw
from lit_symrank.expr.symbolic import parse_sympy
from lit_symrank.integration.verifier import verify
from lit_symrank.integration.verifier.primitives import FUNCTIONS, by_sympy

x = Symbol("x")
SYMBOLS = {
    "p": Symbol("p", positive=True),
    "k": Symbol("k", integer=True),
    "m": Symbol("m", integer=True, positive=True),
}


def check(integrand, answer, variable=x):
    symbols = SYMBOLS | {"x": variable}
    return verify(parse_sympy(integrand, symbols=symbols), parse_sympy(answer, symbols=symbols), variable)


@pytest.mark.parametrize(
    ("integrand", "answer"),
    [
        ("0", "7"),
        ("sin(x)**2 + cos(x)**2 - 1", "0"),
        ("1/x", "log(x)"),
        ("1/x", "log(Abs(x))"),
        ("tan(x)", "-log(cos(x))"),
        ("x**n", "x**(n + 1)/(n + 1)"),
        ("x**k", "x**(k + 1)/(k + 1)"),
        ("sin(pi*m)*x + 1", "x"),
        ("1/sqrt(p**2 - x**2)", "asin(x/p)"),
        ("1/sqrt(x**2 - 1)", "log(x + sqrt(x**2 - 1))"),
        ("exp(a*x)", "Piecewise((exp(a*x)/a, Ne(a, 0)), (x, True))"),
        ("1/(2 + cos(x))", "2*(atan(tan(x/2)/sqrt(3)) + pi*floor((x - pi)/(2*pi)))/sqrt(3)"),
        ("floor(x)", "x*floor(x) - floor(x)*(floor(x) + 1)/2"),
        ("Abs(x)", "x*Abs(x)/2"),
        ("Max(x, 0)", "Max(x, 0)**2/2"),
        ("1/(x**3 + x + 1)", "RootSum(31*t**3 - 3*t - 1, Lambda(t, t*log(-62*t**2/9 + 31*t/9 + x + 4/9)))"),
        ("1/(x**5 + a*x + 1)", "RootSum(t**5 + a*t + 1, Lambda(t, log(x - t)/(5*t**4 + a)), t)"),
        ("1/sqrt(1 + x**4)", "x*hyper((1/4, 1/2), (5/4,), x**4*exp_polar(I*pi))"),
        ("sin(x**3)", "x**4*hyper((2/3,), (3/2, 5/3), -x**6/4)/4"),
        ("1/sqrt(1 - sin(x)**2/2)", "elliptic_f(x, 1/2)"),
        ("log(1 - x)/x", "-polylog(2, x)"),
        ("exp(erfinv(x)**2)*sqrt(pi)/2", "erfinv(x)"),
        ("g(x)*Derivative(g(x), x)", "g(x)**2/2"),
        ("exp(x + exp(x) + exp(exp(x)))", "exp(exp(exp(x)))"),
        ("exp(1000*x)", "exp(1000*x)/1000"),
        ("exp(-x**2)", "sqrt(pi)*erf(x)/2"),
        ("(x - 1)**60", "x**61/61 - x**61/61 + (x - 1)**61/61 + 10**80"),
        ("exp(I*x)", "-I*exp(I*x)"),
        ("0.1*x**0.5", "0.0666666666666667*x**1.5"),
    ],
)
def test_right_answers_pass(integrand, answer):
    verdict = check(integrand, answer)
    assert verdict, verdict.detail


@pytest.mark.parametrize(
    ("integrand", "answer", "fault"),
    [
        ("x", "x**2/2 + x/10**15", "wrong"),
        ("exp(-x**2)/10**40", "0", "wrong"),
        ("sqrt(x**2)", "x**2/2", "wrong"),
        ("1/sqrt(x**2 - 1)", "acosh(x)", "wrong"),
        ("1/sqrt(a**2 - x**2)", "asin(x/a)", "wrong"),
        ("sqrt(a**2*b**2*c**2)", "Abs(a*b)*c*x", "wrong"),
        ("Abs(a - 100)", "(100 - a)*x", "wrong"),
        ("Abs(x - 10**6)", "10**6*x - x**2/2", "wrong"),
        ("Abs(x**2 - 1/10**12)", "x**3/3 - x/10**12", "wrong"),
        ("Abs(x**2 - 6*x + 8999999/10**6)", "x**3/3 - 3*x**2 + 8999999*x/10**6", "wrong"),
        ("sqrt(1 + sin(x))", "2*sin(x/2) - 2*cos(x/2)", "wrong"),
        ("sqrt(x**2 - 40*x + 400)", "20*x - x**2/2", "wrong"),
        ("cos(pi*k)", "x", "wrong"),
        ("exp(a*x)", "Piecewise((exp(a*x)/a, Ne(a, 0)), (0, True))", "wrong"),
        ("x**n", "Piecewise((x**(n + 1)/(n + 1), Ne(n, -1)), (x, True))", "wrong"),
        ("cos((a - 2*b)*x)", "Piecewise((sin((a - 2*b)*x)/(a - 2*b), Ne(a, 2*b)), (2*x, True))", "wrong"),
        ("1", "x*sign(a)**2", "wrong"),
        ("g(x)", "x*g(x)", "wrong"),
        ("exp(I*x)", "I*exp(I*x)", "wrong"),
        ("I*sqrt(x**2)", "I*x*Abs(x)/2", "wrong"),
        ("1/(2 + cos(x))", "2*atan(tan(x/2)/sqrt(3))/sqrt(3)", "jumps"),
        ("1/(2 + cos(x/500))", "1000*atan(tan(x/1000)/sqrt(3))/sqrt(3)", "jumps"),
        ("10**9*x + 1/(2 + cos(x))", "10**9*x**2/2 + 2*atan(tan(x/2)/sqrt(3))/sqrt(3)", "jumps"),
        ("1/(a + cos(x))", "2*atan((a - 1)*tan(x/2)/sqrt(a**2 - 1))/sqrt(a**2 - 1)", "jumps"),
        ("1/(1 + x**2)", "-atan(1/x)", "jumps"),
        ("1/(1 + x**2)", "atan((1000*x + 1)/(1000 - x))", "jumps"),
        ("sqrt(1 + cos(x))", "2*sin(x)/sqrt(1 + cos(x))", "jumps"),
        ("exp(1/x)/(x*(1 + exp(1/x)))**2", "1/(1 + exp(1/x))", "jumps"),
        ("1", "-I*log(exp(I*x))", "jumps"),
        ("floor(x)", "x*floor(x)", "jumps"),
        ("Heaviside(x - 1)", "x*Heaviside(x - 1)", "jumps"),
        ("Abs(sin(x))", "2*floor(x/pi) - cos(x)*sign(sin(x))", "jumps"),
        ("1", "x + 0**x", "undefined"),
        ("1", "Piecewise((x, x < 500))", "undefined"),
        ("x", "h(x)", "unchecked"),
        ("x", "Integral(x, x)", "unchecked"),
        ("DiracDelta(x)", "0", "unchecked"),
    ],
)
def test_faults_are_named(integrand, answer, fault):
    assert check(integrand, answer).fault == fault


def test_assumptions_narrow_the_domain():
    assert check("sqrt(x**2)", "x**2/2", Symbol("x", positive=True))
    assert check("sqrt(x**2)", "-x**2/2", Symbol("x", negative=True))
    assert not check("sqrt(x**2)", "x**2/2", Symbol("x", negative=True))


def test_jumps_are_located():
    nearest = check("1/(1 + x**2)", "atan((x + 1/3)/(1 - x/3))").jumps[0]
    assert nearest.position == pytest.approx(3)
    assert nearest.size == pytest.approx(-np.pi)


@pytest.mark.parametrize(("name", "arity"), [key for key in FUNCTIONS if key[0][0].islower() and "polar" not in key[0]])
def test_every_function_agrees_with_sympy_on_and_off_its_cuts(name, arity):
    primitive = FUNCTIONS[name, arity]
    leading = [2 if name.startswith("poly") else 0.25] * (arity - 1)
    points = [2.5, -2.5, 0.375, -0.375] + ([] if name == "atan2" else [2j, -2j, 0.5 - 0.25j])
    for point in points[2:4] if name == "elliptic_pi" else points:
        exact = [sympy.nsimplify(value) for value in (*leading, point)]
        expected = complex(getattr(sympy, name)(*exact, evaluate=False).evalf())
        with ctx.workprec(100):
            assert complex(primitive.ball(*map(acb, (*leading, point)))) == pytest.approx(expected), point
        if primitive.double:
            value = primitive.double(*(np.array([each], complex) for each in (*leading, point)))
            assert value[0] == pytest.approx(expected), point


def test_functions_left_to_sympy_keep_their_precision():
    with ctx.workprec(200):
        assert abs(by_sympy(sympy.sin, acb(1) / 3) - (acb(1) / 3).sin()) < 1e-50


def mutations(answer, rng):
    yield answer * (1 + Rational(1, 10**9))
    yield answer + x / 10**9
    yield answer.xreplace({x: x + Rational(1, 10**6)})
    calls = sorted((call for call in answer.atoms(sympy.Function) if call.has(x)), key=str)
    for call in rng.sample(calls, min(2, len(calls))):
        yield answer.xreplace({call: sympy.erf(call.args[0])})


def differs(f, g):
    """By SymPy's own evaluation, at a point where `f` is real."""
    for point in (Rational(3, 7), Rational(-5, 9), Rational(13, 8)):
        values = {symbol: point if symbol == x else Rational(5, 4) for symbol in f.free_symbols | g.free_symbols}
        first, second = (side.xreplace(values).evalf(40) for side in (f, g))
        if first.is_real and second.is_finite and abs(first - second) > 1e-15 * (1 + abs(first)):
            return True
    return False


@pytest.mark.parametrize("seed", range(40))
def test_mutated_answers_are_rejected(seed):
    rng = random.Random(seed)
    answer = Draw(rng, symbolic=seed % 4 == 0).tree(4)
    f = answer.diff(x)
    assert verify(f, answer, x).fault != "wrong"
    for mutant in mutations(answer, rng):
        assert not (differs(f, mutant.diff(x)) and verify(f, mutant, x)), mutant
