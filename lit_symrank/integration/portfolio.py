"""Shares one time budget between methods, so that no hanging method costs the answer."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sympy import Expr, Symbol

from lit_symrank.integration.engines import Engine
from lit_symrank.integration.jobs import Attempt
from lit_symrank.integration.registry import Method, methods
from lit_symrank.integration.runs import Run, worker_kind
from lit_symrank.integration.schedule import SMALL, Forecast, Forecasts, Goal, arrange, first_slice, may_beat, patience
from lit_symrank.integration.workers import NOT_STARTED

_GROWTH = 3
_ENGINE_STARTUP = 1.0


class _Turn(NamedTuple):
    run: Run
    seconds: float
    forecast: Forecast | None


def _tier(method: Method) -> int:
    return 1 if worker_kind(method) else 2 if method.name.startswith("sympy_") else 0


def fixed_order(engines: Iterable[Engine]) -> list[Method]:
    """Users' methods and ours, the engines, then SymPy's, which are the slowest."""
    return sorted(({engine.name: engine.method for engine in engines} | methods()).values(), key=_tier)


def best(attempts: Iterable[Attempt]) -> Attempt | None:
    """The smallest answer, and the earliest of those."""
    solved = [attempt for attempt in attempts if attempt.status == "solved"]
    return min(solved, key=lambda attempt: attempt.size or 0, default=None)


def solve(
    integrand: Expr, x: Symbol, order: Sequence[Method], timeout: float, goal: Goal, forecasts: Forecasts | None = None
) -> list[Attempt]:
    """Try the methods, as a model's forecasts suggest or else in order, and return the attempts as they ended.

    A method that outlasts its slice of time is paused. It gets a longer slice once likelier ones have had theirs.
    """
    deadline, forecasts = time.monotonic() + timeout, forecasts or {}
    runs = [Run(method, integrand, x) for method in arrange(order, forecasts, goal)]
    queue = [_Turn(run, first_slice(each := forecasts.get(run.method.name), timeout), each) for run in runs]
    attempts: list[Attempt] = []
    answered = False
    try:
        while queue and (left := deadline - time.monotonic()) > 0:
            run, share, forecast = turn = queue.pop(0)
            if not run.started:
                run.start(_engine_wait(queue, left, answered) if queue and worker_kind(run.method) else left)
            left = deadline - time.monotonic()
            run.advance(min(share, left) if queue else left)
            if (attempt := run.attempt) is None:
                _requeue(queue, turn)
                continue
            if run.broken and not worker_kind(run.method):
                raise ChildProcessError(NOT_STARTED)
            attempts.append(attempt)
            if attempt.status != "solved" or goal == "all":
                continue
            if goal == "time" or (attempt.size or 0) <= SMALL:
                break
            if not answered:
                answered, spent = True, sum(each.seconds + each.checking_seconds for each in attempts)
                deadline = min(deadline, time.monotonic() + patience(spent))
                if forecasts:
                    queue = [each for each in queue if may_beat(each.forecast, forecast)]
                else:  # A slower kind of method is seldom the smaller, and is costly to interrupt.
                    queue = [each for each in queue if _tier(each.run.method) <= _tier(run.method)]
        unfinished = [run for run in runs if run.attempt is None]
        return attempts + [run.timed_out() for run in unfinished if run.started or not best(attempts) or goal == "all"]
    finally:
        for run in runs:
            run.close()


def _engine_wait(queue: list[_Turn], left: float, answered: bool) -> float:
    """While there is something better to do, an engine that is slow to start is left starting, and asked later."""
    hopeful = any(each.forecast and each.forecast.passes and not worker_kind(each.run.method) for each in queue)
    return min(left, 0.005) if answered or hopeful else min(left / 4, _ENGINE_STARTUP)


def _requeue(queue: list[_Turn], turn: _Turn) -> None:
    run, seconds, forecast = turn
    if run.started:
        seconds *= _GROWTH
        forecast = forecast and forecast.overdue(seconds)
    pace = forecast.pace if forecast else 0
    # After one that can run now, or engines that are still starting would take all the turns.
    ready = next(
        (i for i, each in enumerate(queue) if each.run.started or not worker_kind(each.run.method)), len(queue)
    )
    later = (i for i, each in enumerate(queue) if i > ready and each.forecast and each.forecast.pace < pace)
    queue.insert(next(later, len(queue)), _Turn(run, seconds, forecast))
