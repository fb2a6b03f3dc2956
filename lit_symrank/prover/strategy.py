"""Symbol weights and precedences, as options for E."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

import numpy as np

from lit_symrank.prover.clauses import EQUALITY, VARIABLE, ClauseSet
from lit_symrank.prover.graph import Floats

LiteralComparison = Literal["Normal", "TFOEqMin", "TFOEqMax"]
Queues = Literal["layered", "plain"]

# E takes clauses from each queue in turn, as many as its number says.
_QUEUES = {
    # The lightest of all, of those with no variable, and of those fewest steps from the axioms.
    "layered": "2*FunWeight(ConstPrio,{0}),1*FunWeight(PreferGround,{0}),2*FunWeight(ByDerivationDepth,{0})",
    # The lightest, and the oldest.
    "plain": "5*FunWeight(ConstPrio,{0}),1*FIFOWeight(ConstPrio)",
}
_FIXED = ("-tKBO6", "-Ginvfreq", "-wconstant", "-c1", "-WSelectMaxLComplexAvoidPosPred", "--no-eq-unfolding")
# E takes whole numbers.
_WEIGHT_UNIT = 100
# Linux allows one argument 128 KiB.
_ARGUMENT_BYTES = 130_000
# E closes a precedence under transitivity, which costs the cube of the number of symbols: 4 s for 1,000.
MAX_ORDERED_SYMBOLS = 200


class Strategy(NamedTuple):
    """How E searches. The defaults are the baseline: every symbol weighs the same, and the rarer of two is the greater.

    Attributes:
        weights: Of each symbol. A clause weighs the sum of its symbols.
        precedence: Symbols from the greatest down.
    """

    weights: Floats | None = None
    precedence: Sequence[int] | None = None
    literal_comparison: LiteralComparison = "Normal"
    clause_limit: int | None = None
    queues: Queues = "plain"

    def options(self, problem: ClauseSet) -> list[str]:
        """
        >>> Strategy(np.array([2, 1, 3.5]), [2]).options(ClauseSet("cnf(a, plain, p(X1)).\\n"))[-1]
        '-H(5*FunWeight(ConstPrio,350,200,1,1,1,$true:0,p:350),1*FIFOWeight(ConstPrio))'
        """
        options = list(_FIXED)
        if self.clause_limit is not None:
            options.append(f"-C{self.clause_limit}")
        if self.literal_comparison != "Normal":
            options.append(f"--literal-comparison={self.literal_comparison}")
        if self.precedence is not None and 1 < len(self.precedence) <= MAX_ORDERED_SYMBOLS:
            chain = _fitting([problem.names[symbol] for symbol in self.precedence], _ARGUMENT_BYTES)
            options.append(f"--precedence={'>'.join(chain)}")
        queues = _QUEUES[self.queues]
        room = _ARGUMENT_BYTES // queues.count("{0}")
        weights = "100,100,1,1,1" if self.weights is None else _weight_arguments(problem, self.weights, room)
        return [*options, f"-H({queues.format(weights)})"]


def own_symbols(problem: ClauseSet) -> list[int]:
    """Those that take a weight: not equality, and not E's own."""
    return [symbol for symbol, name in enumerate(problem.names) if not name.startswith("$")]


def ordered_symbols(problem: ClauseSet) -> list[int]:
    """Those that take a place in the precedence. E fixes that of "objects", and of numbers that have a type."""
    fixed = '"+-0123456789' if problem.typed else '"'
    return [symbol for symbol in own_symbols(problem) if problem.names[symbol][0] not in fixed]


def cheapest_precedence(problem: ClauseSet, costs: Floats) -> list[int]:
    """Position times cost is least when the dearest symbol comes first."""
    return sorted(ordered_symbols(problem), key=lambda symbol: -costs[symbol])


def conjecture_weights(problem: ClauseSet, factor: float = 0.3) -> Floats:
    """The usual hand-made heuristic: the conjecture's symbols are lighter."""
    weights = np.ones(len(problem.names), np.float32)
    in_conjecture = {symbol for clause in problem.clauses if clause.from_conjecture for symbol in clause.symbols()}
    weights[list(in_conjecture - {VARIABLE, EQUALITY})] = factor
    return weights


def _weight_arguments(problem: ClauseSet, weights: Floats, room: int) -> str:
    whole = np.rint(weights.clip(0, 1e4) * _WEIGHT_UNIT).astype(int).tolist()
    symbols = own_symbols(problem)
    usual = int(np.median([whole[symbol] for symbol in symbols or [VARIABLE]]))
    # If there is not room for all, those nearest the usual weight are left to it.
    symbols.sort(key=lambda symbol: -abs(whole[symbol] - usual))
    listed = _fitting([f"{problem.names[symbol]}:{whole[symbol]}" for symbol in symbols], room)
    # Inside E, an atom is an equation with $true.
    return ",".join([f"{usual},{whole[VARIABLE]},1,1,1,$true:0", *listed])


def _fitting(words: list[str], room: int) -> list[str]:
    return words[: bisect_right(list(accumulate(len(word.encode()) + 1 for word in words)), room)]
