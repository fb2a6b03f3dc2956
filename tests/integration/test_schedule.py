import csv
import io
import os
import subprocess
import sys

import pytest
import sympy
from sympy import cos, exp, sin

from lit_symrank import attempts, integrate, shipped
from lit_symrank.api.forecasts import load_model
from lit_symrank.errors import InputError
from lit_symrank.integration import portfolio
from lit_symrank.integration.engines import ENGINES
from lit_symrank.integration.registry import Method, methods
from lit_symrank.integration.schedule import Forecast, arrange, first_slice
from lit_symrank.integration.workers import POOL

x = sympy.Symbol("x")
FORECASTS = {
    "small": Forecast(0.9, True, 5.0, 0.1),
    "quick": Forecast(0.9, True, 0.0, 0.001),
    "nearly_as_small": Forecast(0.9, True, 4.9, 0.01),
    "unlikely": Forecast(0.01, False, 9.0, 0.01),
}


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("size", ["mine", "nearly_as_small", "small", "quick", "unlikely"]),
        ("time", ["mine", "quick", "nearly_as_small", "small", "unlikely"]),
    ],
)
def test_the_goal_decides_the_order(goal, expected):
    order = [Method(name, print) for name in (*FORECASTS, "mine")]
    assert [method.name for method in arrange(order, FORECASTS, goal)] == expected


def test_a_slice_follows_the_forecast_and_leaves_time_for_others():
    quick, slow = (first_slice(FORECASTS[name], 10) for name in ("quick", "small"))
    assert quick < slow <= 1
    assert first_slice(Forecast(1, True, 0, 1e9), 10) == 1


def test_a_confident_forecast_of_a_hanging_method_does_not_cost_the_answer(warm):
    order = [Method("hangs", lambda f, x: 7**7**12), Method("right", lambda f, x: sin(x))]
    forecasts = {"hangs": Forecast(0.99, True, 9, 0.001), "right": Forecast(0.001, False, -9, 0.1)}
    assert portfolio.best(portfolio.solve(cos(x), x, order, 60, "size", forecasts)).method == "right"


def test_the_shipped_model_spares_the_methods_that_would_fail(warm):
    made = attempts(x**2 * sympy.atan(x), x, timeout=60, prefer="time", engines=())
    assert [attempt.status for attempt in made if attempt.seconds] == ["solved"]


def test_a_users_checkpoint_replaces_ours(toy, cli, tmp_path):
    toy.write(tmp_path / "mine.csv", [[row[0], 9, 1] for row in toy.rows(100)], ["parts", "sympy_heurisch"])
    checkpoint = cli("fit", "--data.path=mine.csv", *toy.options, "--trainer.max_epochs=10", "--json").json[
        "checkpoint"
    ]
    forecasts = load_model(checkpoint).forecast(x * exp(x), x)
    assert forecasts["sympy_heurisch"].score > forecasts["parts"].score
    assert integrate(x * exp(x), x, 60, model=checkpoint).diff(x).expand() == x * exp(x)
    with pytest.raises(InputError, match="ranks other methods than ours"):
        integrate(x, x, model=shipped.PORTABLE_RULE_RANKER)


def test_integrating_needs_no_torch():
    code = "import sys, lit_symrank as s; s.integrate('x', timeout=60); s.steps('x', timeout=60); print(*sys.modules)"
    assert "torch" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_a_file_keeps_its_rows_in_order_with_bad_ones_in_place(cli, tmp_path):
    (tmp_path / "a.csv").write_text("integrand,variable\n-sin(x),\nsin(,\na*t,t\n-sin(x),\n")
    done = cli("integrate", "--file=a.csv", "--jobs=2", "--timeout=60", status=1)
    rows = list(csv.DictReader(io.StringIO(done.out)))
    assert [(row["row"], row["answer"]) for row in rows] == [
        ("2", "cos(x)"),
        ("3", ""),
        ("4", "a*t**2/2"),
        ("5", "cos(x)"),
    ]
    assert rows[0]["integrand"] == "'-sin(x)"
    assert "a.csv, row 3" in done.err
    assert "not both" in cli("integrate", "x", "--file=a.csv", status=2).err


def test_engines_that_never_start_do_not_starve_the_rest(tmp_path, monkeypatch):
    for name in ("giac", "fricas"):
        (tmp_path / name).write_text("#!/bin/sh\nsleep 100")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    order = [ENGINES["giac"].method, ENGINES["fricas"].method, methods()["parts"]]
    forecasts = {method.name: Forecast(0.9, True, 0, 0.001 * (1 + n)) for n, method in enumerate(order)}
    POOL.close()  # The server keeps the PATH that it started with.
    try:
        assert portfolio.best(portfolio.solve(x * exp(x), x, order, 30, "time", forecasts)).method == "parts"
    finally:
        POOL.close()


def test_a_quick_long_shot_does_not_wait_behind_a_slow_method():
    assert Forecast(1e-5, False, 0, 0.001).pace > Forecast(0.2, False, 0, 0.2).pace
