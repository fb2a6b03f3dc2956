"""Shares one time budget between methods, so that no hanging method costs the answer."""

import time
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Literal

from sympy import Expr, Symbol

from lit_symrank.expr.size import dag_size
from lit_symrank.integration.engines import Engine
from lit_symrank.integration.jobs import Attempt
from lit_symrank.integration.registry import Method, methods
from lit_symrank.integration.runs import Run, worker_kind
from lit_symrank.integration.workers import NOT_STARTED

Goal = Literal["time", "size", "all"]
"""The first verified answer; a small one, for a little more time; or every method's."""

_FIRST_SLICE = 0.15
_GROWTH = 3
_PATIENCE = 0.05
"""With the goal "size", the least time allowed for bettering the first answer."""
_ENGINE_STARTUP = 1.0


def _tier(method: Method) -> int:
    return 1 if worker_kind(method) else 2 if method.name.startswith("sympy_") else 0


def fixed_order(engines: Iterable[Engine]) -> list[Method]:
    """Users' methods and ours, the engines, then SymPy's, which are the slowest."""
    return sorted(({engine.name: engine.method for engine in engines} | methods()).values(), key=_tier)


def best(attempts: Iterable[Attempt]) -> Attempt | None:
    """The smallest answer, and the earliest of those."""
    solved = [attempt for attempt in attempts if attempt.status == "solved"]
    return min(solved, key=lambda attempt: attempt.size or 0, default=None)


def solve(integrand: Expr, x: Symbol, order: Sequence[Method], timeout: float, goal: Goal) -> list[Attempt]:
    """Try the methods in order, and return the attempts in the order they ended.

    A method that outlasts its slice of time is paused. It gets a longer slice when the others have had theirs.
    """
    deadline = time.monotonic() + timeout
    runs = [Run(method, integrand, x) for method in order]
    queue = deque((run, min(_FIRST_SLICE, timeout / 20)) for run in runs)
    attempts: list[Attempt] = []
    answered = False
    try:
        while queue and (left := deadline - time.monotonic()) > 0:
            run, share = queue.popleft()
            if not run.started:
                # An engine that is slow to start is left starting, and asked on a later round.
                engine_wait = min(left, 0.005 if answered else min(left / 4, _ENGINE_STARTUP))
                run.start(engine_wait if queue and worker_kind(run.method) else left)
            left = deadline - time.monotonic()
            run.advance(min(share, left) if queue else left)
            if (attempt := run.attempt) is None:
                queue.append((run, share * _GROWTH if run.started else share))
                continue
            if run.broken and not worker_kind(run.method):
                raise ChildProcessError(NOT_STARTED)
            attempts.append(attempt)
            if attempt.status != "solved" or goal == "all":
                continue
            if goal == "time" or (attempt.size or 0) <= dag_size(integrand) + 2:
                break
            if not answered:
                answered, spent = True, sum(each.seconds + each.checking_seconds for each in attempts)
                deadline = min(deadline, time.monotonic() + max(_PATIENCE, spent))
                # A slower kind of method is seldom the smaller, and is costly to interrupt.
                queue = deque(each for each in queue if _tier(each[0].method) <= _tier(run.method))
        unfinished = [run for run in runs if run.attempt is None]
        return attempts + [run.timed_out() for run in unfinished if run.started or not best(attempts) or goal == "all"]
    finally:
        for run in runs:
            run.close()
