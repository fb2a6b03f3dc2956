"""A problem as a graph of symbols, clauses, literals, terms and variables. No name reaches it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lit_symrank.prover.clauses import EQUALITY, VARIABLE, ClauseSet

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]

_SYMBOL, _CLAUSE, _GOAL, _POSITIVE, _NEGATIVE, _TERM, _VARIABLE = range(_KINDS := 7)
# A link makes an edge each way, with these types. Type 0 is for a node's edge to itself.
_HEAD, _MEMBER, _FIRST, _SECOND, _LATER = range(5)
_TO_WHOLE, _TO_PART = np.array([1, 1, 2, 3, 4]), np.array([1, 5, 5, 6, 7])
EDGE_TYPES = 8
_SYMBOL_FEATURES = 18
FEATURES = _KINDS + _SYMBOL_FEATURES
_FURTHEST = 3


class ClauseGraph(NamedTuple):
    """The arrays of a PyG graph. The first nodes are the symbols, in their order.

    Attributes:
        x: `[nodes, FEATURES]`: a node's kind and, for a symbol, how it is used.
        edge_weight: Falls with the number of edges of a type that meet at a node, so that no sum grows large.
    """

    x: Floats
    edge_index: Integers
    edge_type: Integers
    edge_weight: Floats


def clause_graph(problem: ClauseSet) -> ClauseGraph:
    kinds, links = _nodes_and_links(problem)
    whole, part, relation, position = np.array(links, np.int64).reshape(-1, 4).T
    nodes = np.arange(len(kinds))
    sources, targets = np.concatenate([nodes, part, whole]), np.concatenate([nodes, whole, part])
    types = np.concatenate([0 * nodes, _TO_WHOLE[relation], _TO_PART[relation]])
    # The arguments from the third on share a type, and their weights tell their order.
    order = 1 / np.maximum(position - 1, 1)
    slots = targets * EDGE_TYPES + types
    crowd = np.bincount(slots)[slots]
    weights = np.concatenate([np.ones(len(nodes)), order, order]) * (1 + np.log(crowd) / 2) / crowd
    x = np.zeros((len(nodes), FEATURES), np.float32)
    x[nodes, kinds] = 1
    x[: len(problem.names), _KINDS:] = _symbol_features(problem)
    return ClauseGraph(x, np.stack([sources, targets]), types, weights.astype(np.float32))


def _nodes_and_links(problem: ClauseSet) -> tuple[list[int], list[int]]:
    """Each node's kind, and links end to end as (whole, part, relation, position). Equal terms are one node."""
    kinds = [_SYMBOL] * len(problem.names)
    links: list[int] = []
    shared: dict[tuple[int, ...], int] = {}
    for clause in problem.clauses:
        own = len(kinds)
        kinds.append(_GOAL if clause.from_conjecture else _CLAUSE)
        for positive, atom in clause.literals:
            done: list[int] = []
            for place in range(len(atom) - 1, -1, -1):
                symbol = atom[place]
                if symbol < 0:
                    kind, head, arguments = _VARIABLE, VARIABLE, []
                    key: tuple[int, ...] = (kind, own, symbol)
                else:
                    kind, head = _TERM if place else _POSITIVE if positive else _NEGATIVE, symbol
                    arguments = [done.pop() for _ in range(problem.arities[symbol])]
                    key = (kind, symbol, *(sorted(arguments) if symbol == EQUALITY else arguments))
                if (node := shared.setdefault(key, len(kinds))) == len(kinds):
                    kinds.append(kind)
                    links += node, head, _HEAD, 0
                    for position, argument in enumerate(arguments):
                        links += node, argument, _FIRST if head == EQUALITY else _FIRST + min(position, 2), position
                done.append(node)
            links += own, done[0], _MEMBER, 0
    return kinds, links


def _symbol_features(problem: ClauseSet) -> NDArray[np.float64]:
    """`[symbols, _SYMBOL_FEATURES]`: counts that message passing would be slow to learn."""
    count, clauses = len(problem.names), problem.clauses
    uses = [
        (symbol, number, positive, place == 0)
        for number, clause in enumerate(clauses)
        for positive, atom in clause.literals
        for place, symbol in enumerate(atom)
    ]
    symbol, clause, positive, is_head = np.array(uses, np.int64).reshape(-1, 4).T
    symbol = symbol.clip(min=VARIABLE)
    is_goal = np.array([each.from_conjecture for each in clauses], bool)
    lengths = np.array([len(each.literals) for each in clauses])

    def total(values: NDArray[np.generic]) -> NDArray[np.float64]:
        return np.bincount(symbol, values, count).astype(np.float64)

    occurrences, in_goals = total(np.ones(len(symbol))), total(is_goal[clause])
    numbers, arities = np.arange(count), np.array(problem.arities)
    pairs = np.unique(clause * count + symbol)
    shares = [
        total(values) / occurrences.clip(min=1)
        for values in (is_goal[clause], positive, lengths[clause] == 1, np.log(lengths[clause]), is_head)
    ]
    logs = [
        np.log1p(values) / 2 for values in (arities, occurrences, in_goals, np.bincount(pairs % count, minlength=count))
    ]
    flags = [numbers == VARIABLE, numbers == EQUALITY, (arities == 0) & (numbers != VARIABLE), in_goals > 0]
    reach = _reached_from_goals(symbol, clause, total, occurrences, in_goals > 0, len(clauses))
    sizes = [np.full(count, np.log1p(size) / 4) for size in (len(clauses), is_goal.sum())]
    return np.stack([*flags, *logs, *shares, *reach, *sizes], axis=1)


def _reached_from_goals(
    symbol: Integers,
    clause: Integers,
    total: Callable[[NDArray[np.generic]], NDArray[np.float64]],
    occurrences: NDArray[np.float64],
    in_goal: NDArray[np.bool_],
    clauses: int,
) -> list[NDArray[np.float64]]:
    """How near each symbol is to the conjecture, after one step along shared clauses, two, and so on.

    A rare symbol counts for more in its clause than a common one, as in Hoder and Voronkov's axiom selection.
    """
    rarity = (symbol > EQUALITY) / occurrences[symbol]
    nearness, steps = in_goal.astype(np.float64), []
    for _ in range(_FURTHEST):
        of_clause = np.bincount(clause, rarity * nearness[symbol], clauses)
        of_clause = of_clause / np.bincount(clause, rarity, clauses).clip(min=1e-9)
        steps.append(spread := total(of_clause[clause]) / occurrences.clip(min=1))
        nearness = np.maximum(spread, in_goal)
    return steps
