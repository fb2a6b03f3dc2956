"""Integrands from SymPy's public bug reports. The references are model-labelled, and were checked numerically."""

import json
from itertools import pairwise
from pathlib import Path

import pytest
import sympy

from lit_symrank import integrate
from lit_symrank.expr.symbolic import parse_sympy
from lit_symrank.integration.problem import assumed_symbols

CASES = [json.loads(line) for line in Path(__file__).with_name("reported.jsonl").read_text().splitlines()]
# Each spans some of the places where an answer might jump.
INTERVALS = [(0.21, 0.43), (0.31, 2.9), (0.4, 7.3), (-5.3, -0.6), (-6.1, 8.2)]


def is_bounded_and_real(f, x, low, high):
    heights = [complex(f.xreplace({x: sympy.Float(low + (high - low) * i / 60)}).evalf()) for i in range(61)]
    over_a_pole = any((a * b).real < -1 for a, b in pairwise(heights))
    return not over_a_pole and all(abs(height.imag) < 1e-12 and abs(height) < 15 for height in heights)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["integrand"][:40])
def test_the_answer_rises_as_the_reference_does(case):
    symbols = assumed_symbols(case["assumptions"])
    x = symbols.setdefault(case["variable"], sympy.Symbol(case["variable"]))
    f, reference = (parse_sympy(case[name], symbols=symbols) for name in ("integrand", "reference"))
    answer = integrate(f, x, timeout=60, engines=())
    assert not answer.has(sympy.Integral)

    values = {symbol: n for n, symbol in enumerate(sorted(f.free_symbols - {x}, key=str), 2)}
    f, difference = f.subs(values), (answer - reference).subs(values)
    allowed = [(a, b) for a, b in INTERVALS if not (x.is_positive and a < 0) and not (x.is_negative and b > 0)]
    for low, high in [each for each in allowed if is_bounded_and_real(f, x, *each)] or allowed[:1]:
        ends = [complex(difference.xreplace({x: sympy.Float(end, 30)}).evalf()) for end in (low, high)]
        assert ends[0] == pytest.approx(ends[1], abs=1e-7)
