import contextlib

import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from sympy.abc import a, d, e, k, n, x, z

from lit_symrank.errors import ExpressionError
from lit_symrank.expr import skeleton
from lit_symrank.expr.size import dag_size
from lit_symrank.expr.symbolic import parse_sympy
from lit_symrank.expr.tree import tree_reader


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x^2 + x**3", x**2 + x**3),
        ("-x^2", -(x**2)),
        ("2^-x^2", 2 ** -(x**2)),
        ("2^3^2", sp.Integer(512)),
        ("1/2/x*3", 3 / (2 * x)),
        ("a/-x*z", -a * z / x),
        ("ln(Pi*x)*arctan(x)", sp.log(sp.pi * x) * sp.atan(x)),
        ("arctan(x, a)", sp.atan2(x, a)),
        ("log(x, 2) + log10(x)", sp.log(x, 2) + sp.log(x, 10)),
        ("GAMMA(x) + GAMMA(a, x)", sp.gamma(x) + sp.uppergamma(a, x)),
        ("Ei(x) + Ei(n, x)", sp.Ei(x) + sp.expint(n, x)),
        ("BesselJ_2(0, x) + erf_1(x)", sp.besselj(0, x) + sp.erf(x)),
        ("Psi(x) + psi(x)", sp.polygamma(0, x) + sp.Function("psi")(x)),
        ("dilog(x)", sp.polylog(2, 1 - x)),
        ("EllipticF(z, k)", sp.elliptic_f(sp.asin(z), k**2)),
        ("EllipticPi(z, n, k)", sp.elliptic_pi(n, sp.asin(z), k**2)),
        ("hypergeom([1, a], [2], x)", sp.hyper([1, a], [2], x)),
        ("Piecewise((x, (x > 0) & (a < 1)), (0, True))", sp.Piecewise((x, (x > 0) & (a < 1)), (0, True))),
        ("1.5e3*x", sp.Float("1.5e3") * x),
        ("x² \N{MINUS SIGN} π", x**2 - sp.pi),
        ("½x", None),
        ("eˣ⁺¹ + xⁿ⁻¹ + xᵃ + e²ˣ", sp.exp(x + 1) + x ** (n - 1) + x**a + sp.exp(2 * x)),
        ("e⁻ˣ²", None),
        ("xln(x)", None),
        ("2x + 3sin(x)", 2 * x + 3 * sp.sin(x)),
        ("(x+1)(x+2)", (x + 1) * (x + 2)),
        ("Sin[x]*ArcTan[x]", sp.sin(x) * sp.atan(x)),
        ("x*e^x", x * sp.exp(x)),
        ("(d + e*x)*e^x", (d + e * x) * e**x),
    ],
)
def test_reads_what_was_meant_or_refuses(text, expected):
    if expected is None:
        with pytest.raises(ExpressionError):
            parse_sympy(text)
    else:
        assert parse_sympy(text) == expected


def test_dialects_differ_only_where_a_spelling_has_two_meanings():
    assert parse_sympy("LambertW(-1, x)", dialect="maple") == parse_sympy("LambertW(x, -1)") == sp.LambertW(x, -1)
    assert parse_sympy("e^x*gamma", dialect="maple") == e**x * sp.EulerGamma


@pytest.mark.parametrize("read", [parse_sympy, skeleton])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("sin(x", "never closed"),
        ("x +", "stops too soon"),
        ("sin x", "brackets"),
        ("sinx", "brackets"),
        ("sin^2(x)", "brackets"),
        ("xsin(x)", "x\\*sin"),
        ("x(x+1)", "both a symbol and a function"),
        ("1/2x", "write \\*"),
        ("e^2x", "write \\*"),
        ("x dx", "final dx"),
        ("2dx", "final dx"),
        ("sin(t) dt", "final dt"),
        ("1,5*x", "decimal point"),
        ("sin(x, 2)", "takes 1 argument"),
        ("Log[2, x]", "square brackets"),
        ("sin⁻¹(x)", "ambiguous"),
        ("9^9^9", "digits"),
        ("(2*x)^(9^9)", "digits"),
        ("1e999999999", "digits"),
        pytest.param("9" * 5000, "digits", id="long number"),
        pytest.param("9^999*" * 3000 + "x", "digits", id="long product"),
        pytest.param("(" * 10_000 + "x" + ")" * 10_000, "nested", id="brackets"),
        pytest.param("x^" * 10_000 + "x", "nested", id="tower"),
        pytest.param("x+" * 200_000 + "x", "longer", id="long text"),
        ("__import__('os').getcwd()", "unexpected"),
        ("x.func", "unexpected"),
    ],
)
def test_refuses_with_the_cause(read, text, cause):
    with pytest.raises(ExpressionError, match=cause):
        read(text)


@pytest.mark.parametrize(
    "text", ["factorial(10^9)", "legendre(10^6, x)", "exp(9^9*ln(2))", "sqrt(2)^(9^9)", "9.0^9^9^9"]
)
def test_sympy_is_not_set_an_endless_computation(text):
    with pytest.raises(ExpressionError):
        parse_sympy(text)


PIECES = ["x", "a", "e", "0", "2", "1.5", "sin", "f", "Pi", "sqrt", "Piecewise", " ", "²", *"+-*/^()[],<&!.%"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=12))
def test_any_text_is_read_or_refused_cleanly(text):
    with contextlib.suppress(ExpressionError):
        assert skeleton(text)
    with contextlib.suppress(ExpressionError):
        assert isinstance(parse_sympy(text), sp.Basic)


@pytest.mark.parametrize("read", [parse_sympy, lambda text: tree_reader(False)(text, "x")])
@pytest.mark.parametrize("text", ["xe^x", "2ax + b", "sin(pix)", "sin2x", "xsinx", "√2x", "dx/(1+x^2)", "%e^x", "x%2"])
def test_letters_run_together_are_not_taken_for_a_symbol(read, text):
    with pytest.raises(ExpressionError, match=r"write|needs brackets"):
        read(text)


def test_other_names_and_declared_ones_are_symbols():
    names = ["xi", "x0", "k_x", "x_e", "xmax", "cost", "flux", "log_2", "a1x"]
    assert parse_sympy("+".join(names)) == sum(sp.symbols(names))
    assert parse_sympy("kx + 1e3 + fx(1)", symbols={"kx": k}).has(k)
    assert skeleton("kx*x") == skeleton("a*x")


def test_size_counts_a_repeated_part_once():
    assert dag_size(sp.sin(x + 1) * sp.cos(x + 1)) == 6
