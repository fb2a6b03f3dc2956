import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy
from sympy import Function, Integral, Symbol, cos, exp, log, sin
from sympy.physics.units import meter

from lit_symrank import attempts, integrate, steps
from lit_symrank.errors import InputError
from lit_symrank.integration import portfolio, runs, workers
from lit_symrank.integration.floats import with_floats_of
from lit_symrank.integration.registry import Method

x, y = sympy.symbols("x y")
pytestmark = pytest.mark.usefixtures("warm")


def hang(f, x):
    return 7**7**12  # One call into C, which no signal handler can interrupt.


@pytest.mark.parametrize(
    ("f", "variable", "expected"),
    [
        (x * exp(x**2), x, exp(x**2) / 2),
        ("cos(x)", "x", sin(x)),
        (cos(y), None, sin(y)),
        (3, x, 3 * x),
        (0, x, 0),
        (y, (x,), x * y),
        (sympy.Poly(2 * x, x), x, x**2),
        (sympy.Add(x, x, evaluate=False), x, x**2),
        (0.5 * x, x, 0.25 * x**2),
        (Function("g")(x).diff(x) * Function("g")(x), x, Function("g")(x) ** 2 / 2),
    ],
)
def test_answers(f, variable, expected):
    assert integrate(f, variable, timeout=60, engines=()) == expected


def test_text_takes_the_assumptions_of_the_variable():
    real = Symbol("x", real=True)
    assert integrate("1/x", real, timeout=60) == log(abs(real))
    assert integrate(1 / real, "x", timeout=60) == log(abs(real))


def test_unsolved_is_the_integral():
    assert integrate(x**x, x, timeout=0.5, engines=()) == Integral(x**x, x)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((x, (x, 0, 1)), {}, "only indefinite integrals"),
        ((x * y,), {}, "which symbol"),
        ((x * y, x, y), {}, "one variable"),
        ((x, x + 1), {}, "must be a symbol"),
        ((x, Symbol("x", positive=True)), {}, "another symbol named x"),
        ((x > 1, x), {}, "must be an expression"),
        (([x], x), {}, "must be an expression"),
        (("__import__('os')", x), {}, "'"),
        ((x, x), {"timeout": 0}, "positive number"),
        ((x, x), {"timeout": float("nan")}, "positive number"),
        ((x, x), {"prefer": "beauty"}, "prefer"),
        ((x, x), {"engines": ["maple"]}, "unknown engine"),
    ],
)
def test_mistakes_are_explained(arguments, options, message):
    with pytest.raises(InputError, match=message):
        integrate(*arguments, **options)


def test_deep_nesting_is_refused():
    f = x
    for _ in range(500):
        f = sin(f, evaluate=False)
    with pytest.raises(InputError, match="nested"):
        integrate(f, x)


def test_every_way_to_fail_has_its_status():
    lock = threading.Lock()
    order = [
        Method("inapplicable", hang, lambda f, x: False),
        Method("gives_up", lambda f, x: Integral(f, x)),
        Method("lies", lambda f, x: cos(x)),
        Method("raises", lambda f, x: 1 / 0),
        Method("bad_shape_test", hang, lambda f, x: 1 / 0),
        Method("dies", lambda f, x: os.kill(os.getpid(), signal.SIGKILL)),
        Method("greedy", lambda f, x: bytearray(8 << 30)),
        Method("unpicklable", lambda f, x: lock),
        Method("right", lambda f, x: sin(x)),
    ]
    made = {attempt.method: attempt for attempt in portfolio.solve(cos(x), x, order, 60, "all")}
    assert [made[method.name].status for method in order] == ["declined"] * 2 + ["rejected"] + ["error"] * 5 + [
        "solved"
    ]
    assert "MemoryError" in made["greedy"].detail
    assert "derivative differs" in made["lies"].detail
    assert (made["right"].answer, made["right"].size) == (sin(x), 2)


def test_a_hanging_method_does_not_cost_the_answer(add_method):
    add_method("hangs", hang)
    made = attempts(cos(x), x, timeout=60, prefer="time", engines=())
    assert portfolio.best(made).answer == sin(x)
    assert (made[-1].method, made[-1].status) == ("hangs", "timeout")


def test_the_timeout_ends_a_method_inside_c():
    (attempt,) = portfolio.solve(x, x, [Method("hangs", hang)], 0.3, "time")
    assert attempt.status == "timeout"
    assert workers.call(int, "5", cpu_limit=5) == 5


def test_a_paused_method_carries_on_where_it_was(tmp_path):
    def slow(f, x):
        with (tmp_path / "starts").open("a") as log:
            log.write(".")
        time.sleep(0.5)
        return sin(x)

    made = portfolio.solve(cos(x), x, [Method("slow", slow), Method("hangs", lambda f, x: time.sleep(99))], 60, "time")
    assert portfolio.best(made).method == "slow"
    assert (tmp_path / "starts").read_text() == "."


def test_prefer_size_looks_past_the_first_answer(monkeypatch):
    monkeypatch.setattr(portfolio, "patience", lambda spent: 30)
    bloated = sin(x) * (exp(x) + sympy.erf(x**3 + 2) + sympy.erfc(x**3 + 2) - 1) / exp(x)
    order = [Method("long", lambda f, x: bloated), Method("short", lambda f, x: sin(x))]
    chosen = {goal: portfolio.best(portfolio.solve(cos(x), x, order, 60, goal)).method for goal in ("time", "size")}
    assert chosen == {"time": "long", "size": "short"}


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(4) as threads:
        answers = threads.map(lambda n: integrate(x**n, x, timeout=60, engines=()), range(12))
    assert list(answers) == [x ** (n + 1) / (n + 1) for n in range(12)]


def test_the_command_prints_an_answer(cli):
    assert cli("integrate", "-sin(x)*a", "--timeout=60").out == "a*cos(x)\n"
    assert cli("integrate", "1/t", "t", "--assume", "t=real", "--timeout=60").out == "log(Abs(t))\n"
    assert cli("integrate", "x^x", "--timeout=0.3", "--engines=none", status=1).out == "Integral(x**x, x)\n"
    assert "only indefinite" in cli("integrate", "x", "(x, 0, 1)", status=2).err
    assert "not an assumption" in cli("integrate", "x", "--assume", "x=big", status=2).err


def test_the_command_shows_every_attempt(cli):
    result = cli("integrate", "2*x", "--all", "--json", "--engines=none", "--timeout=60").json
    statuses = {attempt["method"]: attempt["status"] for attempt in result["attempts"]}
    assert list(statuses).count("sympy_risch") == 1
    assert len(statuses) == len(portfolio.fixed_order([]))
    assert (result["answer"], statuses["sympy_polynomial"]) == ("x**2", "solved")
    assert "sympy_polynomial" in cli("integrate", "2*x", "--all", "--engines=none", "--timeout=60").out


@pytest.mark.parametrize(
    "constant",
    [
        sympy.IndexedBase("A")[y],
        sympy.MatrixSymbol("M", 2, 2)[0, 1],
        sympy.Sum(1 / y**2, (y, 1, Symbol("n"))),
        Integral(Function("g")(y), (y, 0, 1)),
        Function("g")(sympy.Rational(1, 3)),
        meter,
    ],
    ids=str,
)
def test_a_constant_with_no_numerical_value_is_a_parameter(constant):
    assert integrate(0.5 * constant * x, x, timeout=60, engines=()) == 0.25 * constant * x**2
    assert steps(2 * constant * x, x, timeout=60).antiderivative == constant * x**2


def test_a_large_float_gains_no_digits():
    assert integrate(6.022e23 * x, x, timeout=60) == 3.011e23 * x**2


def test_floats_are_not_put_over_a_common_denominator():
    assert with_floats_of(0.5 * x, x * (2 * x + 1) / 8) == x * (0.25 * x + 0.125)


def test_the_caller_does_not_evaluate_a_long_sum_of_floats(monkeypatch):
    monkeypatch.setattr(runs, "rationalise", hang)
    f = sympy.Add(*((k + 0.5) * x**k for k in range(1, 120)))
    assert integrate(f, x, timeout=60, engines=()).expand().coeff(x, 2) == 0.75


def test_an_assumption_on_a_missing_symbol_is_refused(cli):
    assert "does not have" in cli("integrate", "1/(a + x^2)", "--assume", "A=positive", status=2).err
