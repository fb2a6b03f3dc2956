"""An integrand and its claimed antiderivative along the real line, at one setting of the parameters."""

from collections.abc import Sequence
from enum import Enum, auto
from fractions import Fraction

from flint import acb, arb, ctx

from lit_symrank.integration.verifier.breakpoints import Breakpoint
from lit_symrank.integration.verifier.program import Program, Step, run_balls

PRECISIONS = (160, 384, 1280)
"""Bits. Each is tried only where the one before could not decide."""


class Slope(Enum):
    """What one point says about `F' = f`."""

    MATCHES = auto()
    VANISHES = auto()
    """Both sides are too small to tell from zero."""
    DIFFERS = auto()
    UNDEFINED = auto()
    """The integrand has a value and the answer has none."""
    OUTSIDE = auto()
    """The integrand has no value, or none that counts."""


def _known(value: acb) -> bool:
    """Whether a ball says anything: `cos(exp(exp(30)))` comes out as "between -1 and 1"."""
    return bool(value.is_finite() and (value.rel_accuracy_bits() > 30 or value.rad() < 1e-30))


def _astronomical(value: acb) -> bool:
    """So far past a double's range that an answer may overflow even a ball, or change too fast to differentiate."""
    return bool(not value.is_zero() and not abs(value.abs_upper().log()) < 1e4)


def _round_number(at: Breakpoint) -> acb | None:
    """The breakpoint exactly, if it is a simple fraction or a simple multiple of pi."""
    for unit in (acb(1), acb.pi()):
        fraction = Fraction(at.position / float(unit.real)).limit_denominator(24)
        if abs(fraction * float(unit.real) - at.position) < at.margin:
            return unit * fraction.numerator / fraction.denominator
    return None


class Pair:
    """Both expressions, compiled together."""

    def __init__(self, program: Program, integrand: int, answer: int, tolerance: float) -> None:
        self.program, self.tolerance = program, tolerance
        self.integrand = integrand, program.varying(program.needed_for([integrand]))
        self.answer = answer, program.varying(program.needed_for([answer]))


class Line:
    """Evaluates a pair in ball arithmetic. Call it inside `ctx.workprec`, as it changes the precision."""

    def __init__(self, pair: Pair, parameters: Sequence[complex]) -> None:
        self._pair, self._parameters = pair, parameters
        self._values: dict[int, list[acb]] = {}
        self.real_only = True
        self.answer_is_real = True
        """So far as has been seen."""

    def constants(self, precision: int = PRECISIONS[0]) -> list[acb]:
        """Switch to `precision` and return the slots that are free of the variable."""
        ctx.prec = precision
        if precision not in self._values:
            self._values[precision] = self._pair.program.constants(self._parameters)
        return self._values[precision]

    def _at(self, output: tuple[int, list[Step]], point: acb) -> acb:
        values = self._values[ctx.prec]
        values[0] = point
        run_balls(output[1], values)
        return values[output[0]]

    def _counts(self, value: acb) -> bool:
        return not self.real_only or bool(value.imag.contains(0))

    def _rise(self, point: acb, reach: acb) -> acb:
        return self._at(self._pair.answer, point + reach) - self._at(self._pair.answer, point - reach)

    def slope(self, position: complex, scale: float) -> Slope:
        """Compare the integrand with a central difference, whose step is far below `scale`."""
        verdict, point = Slope.OUTSIDE, acb(position)
        for precision in PRECISIONS:
            self.constants(precision)
            expected = self._at(self._pair.integrand, point)
            if not _known(expected):
                continue
            if not self._counts(expected):
                return Slope.OUTSIDE
            step = acb(arb(scale) * arb(2) ** (-precision * 5 // 16))
            error = self._rise(point, step) / (2 * step) - expected
            if error.abs_upper() < expected.abs_lower() * self._pair.tolerance:
                self.answer_is_real &= self._values[precision][self._pair.answer[0]].imag.contains(0)
                return Slope.MATCHES
            verdict = Slope.OUTSIDE if _astronomical(expected) else Slope.UNDEFINED
            if not error.contains(0):
                # The step is not to blame if a smaller one changes nothing, and the integrand is level across it.
                again = self._rise(point, step / 16) / (step / 8) - expected
                drift = self._at(self._pair.integrand, point + step) - expected
                if abs(again - error) + abs(drift) < abs(error) / 2**20:
                    return Slope.DIFFERS
            if error.abs_upper() < arb(2) ** (-precision // 2):
                verdict = Slope.VANISHES
                if error.is_zero() or (precision > PRECISIONS[0] and expected.contains(0) and error.contains(0)):
                    break
        return verdict

    def stray(self, at: Breakpoint) -> complex:
        """How far the answer's value at a breakpoint lies from its values beside it, if it has one there.

        `sign(0)` or `floor(1)` can leave one wrong point, and it is at a number that people use as a limit.
        """
        self.constants()
        point = _round_number(at)
        if point is None:
            return 0
        reach = acb(arb(2) ** -64)
        integrands = [self._at(self._pair.integrand, point + side * reach) for side in (-1, 1)]
        value = self._at(self._pair.answer, point)
        sides = [
            self._at(self._pair.answer, point + side * reach) - value
            for side, integrand in zip((-1, 1), integrands, strict=True)
            if self._counts(integrand) and abs(integrand) < 2**24
        ]
        strays = [gap for gap in sides if abs(gap) > 2**-30 and gap.rel_accuracy_bits() > 20]
        return -complex(strays[0]) if strays else 0

    def jump(self, at: Breakpoint) -> complex | None:
        """How far the answer jumps: 0 if it does not or may, None if that cannot be told."""
        for precision in PRECISIONS:
            self.constants(precision)
            point, margin = acb(at.position), acb(at.margin)
            near = [self._at(self._pair.integrand, point + side * margin) for side in (-1, 1)]
            if not all(map(self._counts, near)):
                return 0
            if not all(map(_known, near)):
                if precision > PRECISIONS[0]:
                    return 0
                continue
            gap = self._rise(point, margin) - margin * (near[0] + near[1])
            # The trapezium rule is out by no more than the width times the variation of the integrand.
            variation = abs(near[0] - near[1]) + abs(near[0]) * self._pair.tolerance
            if gap.abs_upper() <= 2 * at.margin * variation:
                return 0
            middle, far = (
                [self._at(self._pair.integrand, point + side * margin) for side in (-reach, reach)]
                for reach in (16, 256)
            )
            closing = [abs(a - b) for a, b in zip(near, middle, strict=True)]
            if gap.abs_upper() <= 4 * at.margin * (variation + closing[0] + closing[1]):
                return 0
            # An integrand that is not settling down as we close in is unbounded, and there a jump is allowed.
            if any(inner > 0.8 * abs(a - b) for inner, a, b in zip(closing, middle, far, strict=True)):
                return 0
            if gap.rel_accuracy_bits() > 20 and not gap.contains(0):
                return complex(gap) or None
            if gap.abs_upper() < arb(2) ** (-precision // 2):
                return 0
        return None
