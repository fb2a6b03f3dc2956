"""A depth-first search over the rules that stops at the first success, with a memo and limits."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, count
from math import inf

from sympy import Dummy, Expr, Mul, S, Symbol
from sympy.core.function import AppliedUndef

from lit_symrank.errors import InputError
from lit_symrank.expr.size import dag_size
from lit_symrank.integration.methods.field import factored
from lit_symrank.integration.methods.search import Unsolved, scaled
from lit_symrank.integration.methods.shapes import derivative, substitute
from lit_symrank.integration.rules import catalogue
from lit_symrank.integration.rules.step import Move, Step

Order = Callable[[Expr, Symbol, list[Move]], list[Move]]
"""Sorts the moves that may apply to an integral, the first to try first."""
Goal = tuple[Expr, Symbol]

MAX_DEPTH = 60
MAX_NODES = 3000
# How many wrong turns each round allows along one path. The last round also has SymPy's slow rules.
ROUNDS = (1, 3, inf)
_GROWTH = 3
_VARIABLE_NAMES = "uwtzsyrpq"
_UNKNOWNS = [Dummy("I") for _ in range(MAX_DEPTH + 1)]


class LimitReached(BaseException):
    """Out of nodes or time. Not an Exception, so that no rule recovers from it."""


def as_listed(f: Expr, x: Symbol, moves: list[Move]) -> list[Move]:
    return moves


@dataclass
class _Open:
    """An integral being worked on. It counts `weight` times in the one before, if that is all there is to it."""

    goal: Goal
    weight: Expr | None
    came_back: bool = False


@dataclass
class Search:
    """One integrand's search.

    Attributes:
        nodes: How many times a rule has been tried.
        dead_ends: The chosen moves that were tried on each integral that could not be done.
        choices: The moves that were open at each integral where no rule was forced, in the order tried.
        accept: If given, a step that changes the variable or comes from a table is kept only if this passes it.
    """

    integrand: Expr
    variable: Symbol
    order: Order = as_listed
    max_nodes: float = MAX_NODES
    deadline: float = inf
    accept: Callable[[Step], bool] | None = None
    clock: Callable[[], float] = time.monotonic
    nodes: int = 0
    _solved: dict[Goal, Step] = field(default_factory=dict)
    dead_ends: dict[Goal, list[Move]] = field(default_factory=dict)
    _failed: dict[Goal, tuple[int, float]] = field(default_factory=dict)
    choices: dict[Goal, list[Move]] = field(default_factory=dict)
    _path: list[_Open] = field(default_factory=list)
    _round: int = 0
    _allowance: float = 0
    _goals_seen: int = 0

    def __post_init__(self) -> None:
        self._largest = _GROWTH * dag_size(self.integrand) + 30
        self._taken = {str(symbol) for symbol in (self.variable, *self.integrand.free_symbols)}
        self._taken |= {call.func.__name__ for call in self.integrand.atoms(AppliedUndef)}
        self._variables = [self.variable]

    def run(self, rounds: tuple[float, ...] = ROUNDS, first: Move | None = None) -> Step | None:
        """The derivation, or None. With `first`, only one that starts with that move."""
        if first:
            self.choices[self.integrand, self.variable] = [first]
        try:
            for self._round, self._allowance in enumerate(rounds):
                try:
                    return self.solve(self.integrand, self.variable)
                except Unsolved:
                    continue
        except (LimitReached, RecursionError):
            pass
        return None

    def next_variable(self, x: Symbol) -> Symbol:
        if x == self._variables[-1]:
            names = chain(_VARIABLE_NAMES, (f"u{n}" for n in count(1)))
            name = next(name for name in names if name not in self._taken)
            self._taken.add(name)
            self._variables.append(Symbol(name))
        return self._variables[self._variables.index(x) + 1]

    def solve(self, f: Expr, x: Symbol, weight: Expr | None = None) -> Step:
        goal = f, x
        self._goals_seen += 1
        if (step := self._solved.get(goal)) is not None:
            return step
        # Up to the name of the variable, or substitutions could go round in circles.
        shape = substitute(f, {x: self.variable}), self.variable
        if any(each.goal == shape for each in self._path):
            return self._come_back(goal, shape, weight)
        if self._failed.get(shape, (-1, 0)) >= (self._round, self._allowance) or len(self._path) >= MAX_DEPTH:
            raise Unsolved
        self._path.append(current := _Open(shape, weight))
        try:
            step = self._first_success(f, x, current)
        except Unsolved:
            self._failed[shape] = self._round, self._allowance
            raise
        finally:
            self._path.pop()
        if not any(each.came_back for each in self._path):
            self._solved[goal] = step
        return step

    def _come_back(self, goal: Goal, shape: Goal, weight: Expr | None) -> Step:
        """An integral that leads to a multiple of itself, as by parts twice, is left as an unknown to solve for."""
        depth = next(depth for depth, each in enumerate(self._path) if each.goal == shape)
        weights = [weight, *(each.weight for each in self._path[depth + 1 :])]
        if None in weights or _is_one(Mul(*weights)):
            raise Unsolved
        self._path[depth].came_back = True
        return Step("recurrence", *goal, _UNKNOWNS[depth])

    def _first_success(self, f: Expr, x: Symbol, current: _Open) -> Step:
        allowance, tried = self._allowance, []
        try:
            for move, is_choice in self._moves(f, x):
                self.nodes += 1
                if self.nodes > self.max_nodes or self.clock() > self.deadline:
                    raise LimitReached
                goals_seen = self._goals_seen
                try:
                    return self._completed(move.apply(self, f, x), current)
                except (InputError, RecursionError):
                    raise
                except Exception:  # Besides Unsolved, SymPy fails in many ways on an integrand that is unusual.
                    current.came_back = False
                tried += [move] if is_choice else []
                self._allowance -= is_choice and self._goals_seen > goals_seen
                if self._allowance < 0:
                    break
        finally:
            self._allowance = allowance
        self.dead_ends[f, x] = tried
        raise Unsolved

    def _moves(self, f: Expr, x: Symbol) -> Iterator[tuple[Move, bool]]:
        if forced := catalogue.forced_move(f, x):
            yield forced, False
            return
        for move in catalogue.certain_moves(f, x):
            yield move, False
        if dag_size(f) > self._largest:
            return
        if (moves := self.choices.get((f, x))) is None:
            moves = catalogue.chosen_moves(f, x)
            moves = self.choices[f, x] = self.order(f, x, moves) if len(moves) > 1 else moves
        for move in chain(moves, catalogue.last_resorts(f, x) if self._allowance == inf else ()):
            if not (move.doubted and self._round == 0):
                yield move, True

    def _completed(self, step: Step, current: _Open) -> Step:
        if current.came_back:
            unknown = _UNKNOWNS[len(self._path) - 1]
            share = 1 - derivative(step.answer, unknown)
            if share.has(step.variable) or _is_one(1 - share):
                raise Unsolved
            answer = scaled(1 / share, substitute(step.answer, {unknown: S.Zero}))
            step = step.with_answer(unknown, answer)._replace(answer=answer)
        if step.answer.has(S.NaN, S.ComplexInfinity):
            raise Unsolved
        risky = step.rule == "substitution" or not step.substeps
        if self.accept and risky and not self.accept(step):
            raise Unsolved
        return step


def _is_one(e: Expr) -> bool:
    return bool((e if e.is_Rational else factored(e, _UNKNOWNS[-1])) == 1)
