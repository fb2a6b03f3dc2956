"""The verifier's rules: where an answer is looked at, and what it must do there."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf
from typing import Literal, NamedTuple

import numpy as np
import sympy
from flint import ctx
from sympy import Expr, Symbol
from sympy.core.function import AppliedUndef

from lit_symrank.integration.floats import rationalise
from lit_symrank.integration.verifier.breakpoints import Breakpoint, Scanner
from lit_symrank.integration.verifier.line import PRECISIONS, Line, Pair, Slope
from lit_symrank.integration.verifier.program import Program, UncheckableError
from lit_symrank.integration.verifier.settings import Setting, choose_settings

Fault = Literal["wrong", "jumps", "undefined", "unchecked"]

_EXACT_TOLERANCE, _FLOAT_TOLERANCE = 1e-22, 1e-8
_SCATTERED = (0.7316, -1.3759, 2.6843, -4.8127, 13.291, -27.653)
_COMPLEX_POINTS = (0.431 + 0.617j, -0.763 + 0.389j, -1.371 - 0.829j, 1.913 - 1.247j)
_FAR = 30.0
"""Beyond this, a special function may defeat its numerical method: a point there counts only if it has a value."""

# FLINT's precision is one global.
_PRECISION_LOCK = threading.RLock()


class Jump(NamedTuple):
    position: float
    size: complex
    parameters: dict[Symbol, complex]


@dataclass(frozen=True)
class Verdict:
    """True if the answer passed."""

    fault: Fault | None = None
    detail: str = ""
    jumps: tuple[Jump, ...] = ()
    """If the only fault is that the answer jumps, the jumps that were seen."""
    real: bool = False
    """Whether an answer that passed is real wherever the integrand is."""
    on_real_line: bool = False
    """Whether it passed with an integrand that is real, and not zero, somewhere."""

    def __bool__(self) -> bool:
        return self.fault is None


def verify(integrand: Expr, answer: Expr, variable: Symbol) -> Verdict:
    """Check that `answer` is an antiderivative of `integrand`.

    Its derivative must match wherever the integrand is real, for every sign of the variable and the parameters that
    their assumptions allow, or in the complex plane if the integrand is nowhere real. It must not jump where the
    integrand is bounded. At a degenerate value of a parameter it may be undefined, but not finite and wrong.

    >>> from sympy import Symbol, atan, cos, sin, sqrt, tan
    >>> x = Symbol("x")
    >>> bool(verify(cos(x), sin(x), x))
    True
    >>> verify(1 / (2 + cos(x)), 2 * atan(tan(x / 2) / sqrt(3)) / sqrt(3), x).fault
    'jumps'
    """
    with _PRECISION_LOCK, ctx.workprec(PRECISIONS[0]), np.errstate(all="ignore"):
        try:
            return _Check(integrand, answer, variable).run()
        except (UncheckableError, RecursionError) as error:
            return Verdict("unchecked", str(error))


def _concrete(integrand: Expr, answer: Expr) -> tuple[Expr, Expr]:
    """Stand an arbitrary smooth function, which takes both signs, in for each undefined one."""
    names = sorted({call.func.__name__ for call in integrand.atoms(AppliedUndef)})

    def stand_in(call: AppliedUndef) -> Expr:
        if call.func.__name__ not in names:
            raise UncheckableError(f"{call.func.__name__} is not a known function")
        index = names.index(call.func.__name__)
        inner = sum(arg * sympy.Rational(7 + index, 9 + 4 * place) for place, arg in enumerate(call.args))
        value = sympy.sin(inner + sympy.Rational(2 + index, 7)) / 3 + sympy.exp(inner / 5) + inner / (2 + index)
        return sympy.exp(value / 3) if call.is_nonnegative else -sympy.exp(value / 3) if call.is_nonpositive else value

    def evaluated(expr: Expr) -> Expr:
        expr = expr.replace(lambda node: isinstance(node, AppliedUndef), stand_in)
        return expr.replace(lambda node: isinstance(node, sympy.Derivative | sympy.Subs), lambda n: n.doit(deep=False))

    return evaluated(integrand), evaluated(answer)


def _survey(*expressions: Expr) -> tuple[set[Symbol], set[type]]:
    """The free symbols and the kinds of node, visiting shared subexpressions once."""
    symbols, kinds, seen, pending = set(), set(), set(), list(expressions)
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            kinds.add(type(node))
            if node.is_Symbol or isinstance(node, sympy.RootSum | sympy.CRootOf | sympy.Subs):
                symbols |= node.free_symbols
            if not isinstance(node, sympy.RootSum | sympy.CRootOf | sympy.Subs):
                pending += node.args
    return symbols, kinds


class _Check:
    def __init__(self, integrand: Expr, answer: Expr, variable: Symbol) -> None:
        symbols, kinds = _survey(integrand, answer)
        if sympy.Float in kinds:
            integrand, answer = rationalise(integrand), rationalise(answer)
        if any(issubclass(kind, AppliedUndef | sympy.Derivative | sympy.Subs) for kind in kinds):
            integrand, answer = _concrete(integrand, answer)
        self._variable = variable
        self._parameters = sorted(symbols - {variable}, key=lambda symbol: symbol.name)
        self._program = program = Program(variable, self._parameters)
        slot = program.add(integrand)
        self._holomorphic = not any(step.primitive.steps for step in program.varying(program.steps))
        tolerance = _FLOAT_TOLERANCE if sympy.Float in kinds else _EXACT_TOLERANCE
        pair = Pair(program, slot, program.add(answer), tolerance)
        self._settings = choose_settings(program, self._parameters, (integrand, answer))
        self._lines = [Line(pair, setting.values) for setting in self._settings]
        self._low, self._high = (0 if variable.is_nonnegative else -inf), (0 if variable.is_nonpositive else inf)
        self._far = inf if all(step.primitive.double for step in program.varying(program.steps)) else _FAR
        self._seen = Counter[Slope]()

    def run(self) -> Verdict:
        # Most wrong answers are wrong everywhere: find that out before scanning.
        first = self._slopes(self._settings[0], self._lines[0], self._scattered(len(_SCATTERED))[:1])
        if not first:
            return first
        scanner = Scanner(self._program, [line.constants() for line in self._lines])
        breakpoints = [
            [point for point in points if self._low + point.margin < point.position < self._high - point.margin]
            for points in scanner.breakpoints(most=4 if self._parameters else 6)
        ]
        verdict = self._along_real_line(breakpoints)
        if verdict and not self._seen[Slope.MATCHES]:
            for line in self._lines:
                line.real_only = False
            verdict = self._along_real_line(breakpoints)
            if verdict and self._holomorphic and self._seen[Slope.MATCHES] and not self._variable.is_real:
                verdict = self._in_complex_plane()
        if verdict and not (self._seen[Slope.MATCHES] or self._seen[Slope.VANISHES]):
            return Verdict("unchecked", "no point was found where both sides have a value")
        return self._continuity(breakpoints) if verdict else verdict

    def _along_real_line(self, breakpoints: Sequence[Sequence[Breakpoint]]) -> Verdict:
        for index, (setting, line, points) in enumerate(zip(self._settings, self._lines, breakpoints, strict=True)):
            extra = self._scattered(len(_SCATTERED) if index == 0 else 0)[1:]
            verdict = self._slopes(setting, line, [*self._between(points), *extra])
            if not verdict:
                return verdict
        return Verdict()

    def _in_complex_plane(self) -> Verdict:
        points = [(point, 1.0) for point in _COMPLEX_POINTS]
        verdicts = (
            self._slopes(setting, line, points) for setting, line in zip(self._settings, self._lines, strict=True)
        )
        return next((verdict for verdict in verdicts if not verdict), Verdict())

    def _scattered(self, count: int) -> list[tuple[complex, float]]:
        return [(point, 1.0) for point in _SCATTERED[:count] if self._low < point < self._high]

    def _between(self, points: Sequence[Breakpoint]) -> Iterator[tuple[complex, float]]:
        """A point of each interval, towards its end nearer the origin, and its distance from that end."""
        for low, high in pairwise([self._low, *(point.position for point in points), self._high]):
            if low == -inf and high == inf:
                yield from ((point, 1.0) for point in (0.5813, -2.1377))
                continue
            start, direction = (low, 1) if abs(low) <= abs(high) else (high, -1)
            reach = min(0.4137 * (high - low), 0.8291 + 0.0137 * abs(start))
            yield start + direction * reach, reach

    def _slopes(self, setting: Setting, line: Line, points: Sequence[tuple[complex, float]]) -> Verdict:
        for position, scale in points:
            slope = line.slope(position, scale)
            self._seen[slope] += 1
            if slope is Slope.DIFFERS:
                return Verdict("wrong", f"the derivative differs from the integrand {self._where(position, setting)}")
            if slope is Slope.UNDEFINED and not setting.degenerate and abs(position) < self._far:
                return Verdict("undefined", f"the answer has no value {self._where(position, setting)}")
        return Verdict()

    def _continuity(self, breakpoints: Sequence[Sequence[Breakpoint]]) -> Verdict:
        jumps, detail = [], ""
        for setting, line, points in zip(self._settings, self._lines, breakpoints, strict=True):
            for point in sorted(points, key=lambda point: abs(point.position)):
                size = line.jump(point)
                if size is None and not setting.degenerate and abs(point.position) < _FAR:
                    return Verdict("unchecked", f"continuity cannot be told {self._where(point.position, setting)}")
                if size:
                    jumps.append(Jump(point.position, size, dict(zip(self._parameters, setting.values, strict=True))))
                    detail = detail or f"the answer jumps by {abs(size):.4g} {self._where(point.position, setting)}"
        if jumps:
            return Verdict("jumps", detail, tuple(jumps))
        if any(step.primitive.steps for step in self._program.varying(self._program.steps)):
            for setting, line, points in zip(self._settings, self._lines, breakpoints, strict=True):
                for point in points:
                    if size := line.stray(point):
                        return Verdict(
                            "jumps",
                            f"the answer is out by {abs(size):.4g} {self._where(point.position, setting)} alone",
                        )
        return Verdict(real=all(line.answer_is_real for line in self._lines), on_real_line=self._lines[0].real_only)

    def _where(self, position: complex, setting: Setting) -> str:
        shown = round(position, 6) + 0 if isinstance(position, float) else position
        values = zip([self._variable, *self._parameters], [shown, *setting.values], strict=True)
        return "at " + ", ".join(f"{symbol} = {value:.5g}" for symbol, value in values)
