"""Training data for the rule ranker: along a derivation, what each move that might have been made comes to."""

import time
from functools import lru_cache
from typing import NamedTuple

from sympy import Expr, Symbol, sstr
from sympy.core.cache import clear_cache

from lit_symrank.expr.size import dag_size
from lit_symrank.integration.floats import rationalise
from lit_symrank.integration.rules import catalogue
from lit_symrank.integration.rules.search import ROUNDS, Goal, Order, Search
from lit_symrank.integration.rules.step import Move

MOST_CHOICES = 6
"""From one derivation. A long one repeats itself."""
MOST_DEAD_ENDS = 2


class Trial(NamedTuple):
    """A move on a sub-integrand, followed to the end.

    Its status is "solved", "failed" or "timeout"; "dead end" if the sub-integrand was itself met after a wrong move; or
    "forced" if there was no other move. The last two have no costs.
    """

    integrand: str
    variable: str
    move: str
    expression: str | None
    status: str
    seconds: float | None = None
    nodes: int | None = None
    size: int | None = None


def trials(integrand: Expr, x: Symbol, order: Order, limit: float) -> list[Trial]:
    """None, unless the search solves the integrand. Each move has `limit` seconds of CPU time."""
    root = Search(rationalise(integrand), x, order, deadline=time.process_time() + 2 * limit, clock=time.process_time)
    solved = root.run(ROUNDS[:-1])
    found: list[Trial] = []
    dead_ends: dict[Goal, list[Move]] = {}
    choices = 0
    for step in {(step.integrand, step.variable): step for step in solved.walk()}.values() if solved else ():
        moves = root.choices.get((step.integrand, step.variable), [])
        if len(moves) < 2:
            found.append(_trial((step.integrand, step.variable), step.rule, step.expression, "forced"))
        elif (choices := choices + 1) <= MOST_CHOICES:
            goal = step.integrand, step.variable
            for move in catalogue.chosen_moves(*goal):
                trial, search = _tried(goal, move, order, limit)
                found.append(trial)
                if trial.status != "solved":
                    dead_ends |= {end: tried for end, tried in search.dead_ends.items() if end != goal and tried[1:]}
    for goal, tried in list(dead_ends.items())[-MOST_DEAD_ENDS:]:
        found += [_trial(goal, move.name, move.expression, "dead end") for move in tried]
    return found


def _tried(goal: Goal, move: Move, order: Order, limit: float) -> tuple[Trial, Search]:
    clear_cache()  # Or a move would gain from the work of those before it.
    started = time.process_time()
    search = Search(*goal, order, deadline=started + limit, clock=time.process_time)
    solved = search.run(ROUNDS[:2], first=move)
    seconds = time.process_time() - started
    trial = _trial(
        goal, move.name, move.expression, "solved" if solved else "timeout" if seconds >= limit else "failed"
    )
    return trial._replace(seconds=seconds, nodes=search.nodes, size=solved and dag_size(solved.answer)), search


def _trial(goal: Goal, move: str, expression: Expr | None, status: str) -> Trial:
    return Trial(_text(goal[0]), str(goal[1]), move, None if expression is None else _text(expression), status)


@lru_cache(maxsize=64)
def _text(e: Expr) -> str:
    return str(sstr(e, order="none"))  # Sorting the terms would take as long as most moves do.
