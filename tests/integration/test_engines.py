import pytest
import sympy
from sympy import Symbol, exp, sqrt

from lit_symrank.errors import InputError
from lit_symrank.expr.symbolic import parse_sympy
from lit_symrank.integration import workers
from lit_symrank.integration.engines import ENGINES, select_engines
from lit_symrank.integration.runs import run_with_cpu_limit

x = Symbol("x")


def installed(name):
    return pytest.param(name, marks=pytest.mark.skipif(not ENGINES[name].installed, reason=f"{name} is not installed"))


every_engine = pytest.mark.parametrize("name", list(map(installed, ENGINES)))


def attempt(name, f, variable=x):
    return run_with_cpu_limit(ENGINES[name].method, f, variable, 20)


def engine_process(name):
    return select_engines(name)[0].process.pid


@every_engine
@pytest.mark.parametrize(
    "text",
    ["1/sqrt(1 + x**2)", "exp(-x**2)", "exp(x)/x", "pi*exp(I*x + 1)", "x*atan(x)", "1/(2 + cos(x))", "x**(-2/3)"],
)
def test_both_directions_of_translation(name, text):
    assert attempt(name, parse_sympy(text)).status == "solved"


@every_engine
def test_names_mean_nothing_to_the_engine(name):
    i, e, command = Symbol("i"), Symbol("e"), Symbol('quit();")system')
    assert attempt(name, e * command * exp(i), i).answer == e * command * exp(i)


@every_engine
def test_it_stays_running_after_an_answer_and_a_failure(name):
    before = workers.call(engine_process, name, cpu_limit=5, kind=name)
    assert [attempt(name, f).status for f in (x**x, 2 * x)] == ["declined", "solved"]
    assert workers.call(engine_process, name, cpu_limit=5, kind=name) == before


@every_engine
def test_a_long_answer_arrives_whole(name):
    f = sympy.Add(*(10**30 * (n + 1) * x**n for n in range(150)))
    assert sympy.expand(attempt(name, f).answer) == sympy.Add(*(10**30 * x ** (n + 1) for n in range(150)))


@pytest.mark.parametrize("name", [installed("maxima")])
def test_a_question_is_a_decline_and_assumptions_answer_it_for_one_call(name):
    positive, unknown = Symbol("a", positive=True), Symbol("a")
    assert attempt(name, 1 / (positive + x**2)).answer == sympy.atan(x / sqrt(positive)) / sqrt(positive)
    assert attempt(name, 1 / (unknown + x**2)).status == "declined"


def test_what_an_engine_cannot_be_told_is_declined_at_once():
    assert not any(engine.applies(sympy.Function("sin")(x) + sympy.Function("g")(x), x) for engine in ENGINES.values())


def test_engines_off_the_path_are_skipped_unless_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert select_engines("auto") == select_engines(()) == []
    with pytest.raises(InputError, match="not on the PATH"):
        select_engines(["giac"])
