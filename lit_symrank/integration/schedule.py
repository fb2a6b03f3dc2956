"""From a model's forecasts to the order of the methods, their slices of time, and when to stop."""

from collections.abc import Mapping, Sequence
from math import inf, log
from typing import Literal, NamedTuple

from lit_symrank.integration.registry import Method

Goal = Literal["time", "size", "all"]
"""The first verified answer; a small one, for a little more time; or every method's."""

# Chosen on the corpus's validation rows.
TIME_WEIGHT = 0.5
"""How much of stage two's score a method gives up for taking e times as long."""
MARGIN = 2.5
"""After an answer, methods that score within this of the one that gave it are still worth their time."""
SMALL = 10
"""An answer of this size is not worth trying to better."""
LAST_RESORTS = frozenset({"sympy_risch", "sympy_manual", "sympy_heurisch", "sympy_meijerg"})
"""They never pass stage one. Their answers are seldom smaller, and their times are long and hard to forecast."""

_PATIENCE = 0.02
_ROUND_TRIP = 0.0005
# A model's smallest chances are too small, and would keep a quick method waiting behind slow ones.
_SURPRISE = 0.005
_USUAL_SLICE = 0.15
_SHORTEST_SLICE = 0.04
_SLICE_PER_FORECAST = 6


class Forecast(NamedTuple):
    """What a model expects of one method on one integrand.

    Attributes:
        chance: That it gives a verified answer.
        passes: Whether that is enough for stage one.
        score: Stage two: higher means a smaller answer.
        seconds: How long it will run. None from a model that was not trained on times.
    """

    chance: float
    passes: bool
    score: float
    seconds: float | None

    @property
    def pace(self) -> float:
        """Trying methods by falling chance for each second spent gives the least expected wait."""
        return (self.chance + _SURPRISE) / ((self.seconds or 0) + _ROUND_TRIP)

    def overdue(self, seconds: float) -> "Forecast":
        """The outlook for a method that has outlasted its slice, and gets `seconds` more."""
        return self._replace(chance=self.chance / 2, seconds=seconds)

    @property
    def merit(self) -> float:
        return self.score - TIME_WEIGHT * log((self.seconds or 0) + _ROUND_TRIP)


Forecasts = Mapping[str, Forecast]


def arrange(methods: Sequence[Method], forecasts: Forecasts, goal: Goal) -> list[Method]:
    """Methods that the model does not know, such as a user's own, come first and keep their order."""

    def promise(method: Method) -> tuple[int, float]:
        if (forecast := forecasts.get(method.name)) is None:
            return 2, inf
        return (1, forecast.merit) if goal == "size" and forecast.passes else (0, forecast.pace)

    return sorted(methods, key=promise, reverse=True)


def first_slice(forecast: Forecast | None, timeout: float) -> float:
    if forecast is None or forecast.seconds is None:
        return min(_USUAL_SLICE, timeout / 20)
    return min(max(_SLICE_PER_FORECAST * forecast.seconds, _SHORTEST_SLICE), timeout / 10)


def may_beat(candidate: Forecast | None, answered: Forecast | None) -> bool:
    if candidate is None or answered is None:
        return candidate is None or candidate.passes
    return candidate.passes and candidate.merit > answered.merit - MARGIN


def patience(spent: float) -> float:
    """The seconds allowed for bettering a first answer that took `spent`."""
    return max(_PATIENCE, spent)
