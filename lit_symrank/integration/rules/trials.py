"""Training data for the rule ranker: along a derivation, what each move that might have been made comes to."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from sympy import Expr, Symbol
from sympy.core.cache import clear_cache

from lit_symrank.expr.size import dag_size
from lit_symrank.integration.floats import rationalise
from lit_symrank.integration.rules import catalogue
from lit_symrank.integration.rules.search import ROUNDS, Order, Search
from lit_symrank.integration.rules.step import Move, Step

MOST_CHOICES = 6
"""From one derivation. A long one repeats itself."""


class Trial(NamedTuple):
    """A move on a sub-integrand, followed to the end. One that was no choice has status "forced" and no costs."""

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
    root = Search(rationalise(integrand), x, order, deadline=time.process_time() + 3 * limit, clock=time.process_time)
    solved = root.run(ROUNDS[:-1])
    found: list[Trial] = []
    choices = 0
    for step in {(step.integrand, step.variable): step for step in solved.walk()}.values() if solved else ():
        moves = root.choices.get((step.integrand, step.variable), [])
        if len(moves) < 2:
            expression = None if step.expression is None else str(step.expression)
            found.append(Trial(str(step.integrand), str(step.variable), step.rule, expression, "forced"))
        elif (choices := choices + 1) <= MOST_CHOICES:
            found += _alternatives(step, catalogue.chosen_moves(step.integrand, step.variable), order, limit)
    return found


def _alternatives(step: Step, moves: list[Move], order: Order, limit: float) -> Iterator[Trial]:
    f, x, text = step.integrand, step.variable, str(step.integrand)
    for move in moves:
        clear_cache()  # Or a move would gain from the work of those before it.
        started = time.process_time()
        search = Search(f, x, order, deadline=started + limit, clock=time.process_time)
        solved = search.run(ROUNDS[:1], first=move)
        seconds = time.process_time() - started
        status = "solved" if solved else "timeout" if seconds >= limit else "failed"
        expression = None if move.expression is None else str(move.expression)
        size = dag_size(solved.answer) if solved else None
        yield Trial(text, str(x), move.name, expression, status, seconds, search.nodes, size)
