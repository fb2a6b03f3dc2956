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

Goal = Literal["time", "size", "all"]
"""The first verified answer; a small one, for a little more time; or every method's."""

_FIRST_SLICE = 0.15
_GROWTH = 3
_PATIENCE = 0.15
"""With the goal "size", the least time spent on bettering the first answer."""
_ENGINE_STARTUP = 1.0


def fixed_order(engines: Iterable[Engine]) -> list[Method]:
    """Users' methods, ours, the engines, then SymPy's, which are the slowest."""
    registered = methods()
    slow = [method for name, method in registered.items() if name.startswith("sympy_")]
    quick = [method for method in registered.values() if method not in slow]
    return [*quick, *(engine.method for engine in engines if engine.name not in registered), *slow]


def best(attempts: Iterable[Attempt]) -> Attempt | None:
    """The smallest answer, and the earliest of those."""
    solved = [attempt for attempt in attempts if attempt.status == "solved"]
    return min(solved, key=lambda attempt: attempt.size or 0, default=None)


def solve(integrand: Expr, x: Symbol, order: Sequence[Method], timeout: float, goal: Goal) -> list[Attempt]:
    """Try the methods in order, and return the attempts in the order they ended.

    A method that outlasts its slice of time is paused. It carries on, for a longer slice, when the others have had theirs.
    """
    started = time.monotonic()
    deadline = started + timeout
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
            attempts.append(attempt)
            if attempt.status != "solved" or goal == "all":
                continue
            if goal == "time" or (attempt.size or 0) <= dag_size(integrand) + 1:
                break
            if not answered:
                answered, now = True, time.monotonic()
                deadline = min(deadline, now + max(_PATIENCE, (now - started) / 2))
        return attempts + [run.timed_out() for run, _ in queue if run.started or goal == "all"]
    finally:
        for run in runs:
            run.close()
