"""Ordered pairs from a prover's runs: of clauses, or of precedences. Each item is a sum over the problem's symbols."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import Dataset

from lit_symrank.corpus.proof_runs import OTHER_CLAUSES, Advice, ProblemRuns
from lit_symrank.graphs import Indices
from lit_symrank.nn.symbols import GraphTensors
from lit_symrank.prover.clauses import EQUALITY, ClauseSet
from lit_symrank.prover.graph import Floats, clause_graph

PAIRS = 256
"""Drawn from a problem each time that it is in a batch."""
# A run that found no proof is taken to need this many times its limit.
_CENSORED = 2


class Pairs(NamedTuple):
    """`first` and `second` are `[pairs, symbols]`; `targets` is the probability that the first is the better."""

    first: Floats
    second: Floats
    targets: Floats
    importance: float


class PairBatch(NamedTuple):
    """Some problems' `Pairs`, padded to the most symbols.

    Attributes:
        symbols: `[problems, symbols]`, their nodes in `graph`.
        baseline: `[problems, symbols]`: equal weights, or the costs that put rare symbols first.
        rows: The problems' numbers. With none, the batch holds one problem that counts for nothing.
    """

    graph: GraphTensors
    symbols: Tensor
    first: Tensor
    second: Tensor
    targets: Tensor
    importance: Tensor
    baseline: Tensor
    rows: Indices


class _Sequences(NamedTuple):
    """Lists of symbols, end to end."""

    symbols: NDArray[np.int32]
    starts: Indices

    @classmethod
    def of(cls, lists: pa.Array) -> "_Sequences":
        return cls(lists.flatten().to_numpy(), np.cumsum([0, *lists.value_lengths().fill_null(0).to_numpy()]))

    def totals(self, chosen: Indices, width: int, *, by_position: bool = False) -> Floats:
        """`[chosen, width]`: each symbol's count in a clause, or its coefficient in the cost of a precedence."""
        lengths = self.starts[chosen + 1] - self.starts[chosen]
        item = np.repeat(np.arange(len(chosen)), lengths)
        position = np.arange(len(item)) - (np.cumsum(lengths) - lengths)[item]
        amounts = 2 * (position + 1) / (lengths * (lengths + 1))[item] if by_position else None
        cells = item * width + self.symbols[self.starts[chosen][item] + position]
        return np.bincount(cells, amounts, len(chosen) * width).reshape(-1, width).astype(np.float32)


class ClausePairs:
    """A clause of a proof, and one that the same run processed in vain."""

    def __init__(self, runs: pa.Table, problem: ClauseSet) -> None:
        columns = [runs[name].combine_chunks() for name in ("proof", "others")]
        self._clauses = [_Sequences.of(column.flatten()) for column in columns]
        self._counts = np.array([column.value_lengths() for column in columns], np.int64)
        # A run that wasted few clauses has little to teach.
        self._worth = (self._counts[0] > 0) * self._counts[1] / OTHER_CLAUSES
        self.usable = bool(self._worth.any())
        self.baseline = np.ones(len(problem.names), np.float32)
        self.baseline[EQUALITY] = 0

    def draw(self, random: np.random.Generator, width: int) -> Pairs:
        runs = random.choice(len(self._worth), PAIRS, p=self._worth / self._worth.sum())
        first, second = (
            clauses.totals((np.cumsum(counts) - counts)[runs] + random.integers(counts[runs]), width)
            for clauses, counts in zip(self._clauses, self._counts, strict=True)
        )
        first[:, EQUALITY] = second[:, EQUALITY] = 0  # E gives it no weight.
        return Pairs(first, second, np.ones(PAIRS, np.float32), self._worth.max())


class PrecedencePairs:
    """Two precedences that ran under the same settings. The sooner one proves, the likelier it is to be the better."""

    def __init__(self, runs: pa.Table, problem: ClauseSet) -> None:
        self._precedences = _Sequences.of(runs["precedence"].combine_chunks())
        limits, comparisons, queues, proved = (
            runs[name].to_numpy() for name in ("clause_limit", "literal_comparison", "queues", "proved")
        )
        self._effort = np.where(proved, runs["processed"].fill_null(0).to_numpy() + 1, _CENSORED * limits)
        alike = (limits[:, None] == limits) & (comparisons[:, None] == comparisons) & (queues[:, None] == queues)
        self._pairs = np.argwhere(alike & (self._effort[:, None] < self._effort))
        self.usable = bool(len(self._pairs))
        occurrences = [symbol for clause in problem.clauses for symbol in clause.symbols()]
        self.baseline = -np.log1p(np.bincount(occurrences, minlength=len(problem.names))).astype(np.float32)

    def draw(self, random: np.random.Generator, width: int) -> Pairs:
        sooner, later = self._pairs[random.integers(len(self._pairs), size=PAIRS)].T
        first, second = (self._precedences.totals(runs, width, by_position=True) for runs in (sooner, later))
        targets = self._effort[later] / (self._effort[sooner] + self._effort[later])
        return Pairs(first, second, targets.astype(np.float32), 1.0)


class Examples:
    """Every problem's graph and its source of pairs."""

    def __init__(self, advice: Advice, stored: ProblemRuns) -> None:
        from torch_geometric.data import Data

        source = ClausePairs if advice == "weights" else PrecedencePairs
        self.graphs, self.sources = [], []
        for text, rows in zip(stored.problems["clauses"].to_pylist(), stored.rows, strict=True):
            problem = ClauseSet(text)
            self.graphs.append(Data(**GraphTensors.of(clause_graph(problem))._asdict()))
            self.sources.append(source(stored.runs.take(rows), problem))
        self.usable = np.array([source.usable for source in self.sources], bool)


class PairDataset(Dataset[PairBatch]):
    """The pairs depend only on the problem and on `entropy()`, so a resumed run repeats an unbroken one."""

    def __init__(self, examples: Examples, entropy: Callable[[], Sequence[int]]) -> None:
        self.examples, self.entropy = examples, entropy

    def __getitem__(self, rows: Indices) -> PairBatch:
        from torch_geometric.data import Batch

        if not len(rows):
            batch = self[np.flatnonzero(self.examples.usable)[:1]]
            return batch._replace(importance=torch.zeros(1), rows=rows)
        graph = Batch.from_data_list([self.examples.graphs[row] for row in rows])
        sources = [self.examples.sources[row] for row in rows]
        counts = torch.tensor([len(source.baseline) for source in sources])
        width = int(counts.max())
        drawn = [
            source.draw(np.random.default_rng([*self.entropy(), row]), width)
            for source, row in zip(sources, rows, strict=True)
        ]
        first, second, targets, importance = (
            torch.from_numpy(np.stack(column).astype(np.float32, copy=False)) for column in zip(*drawn, strict=True)
        )
        symbols = graph.ptr[:-1, None] + torch.arange(width).minimum(counts[:, None] - 1)
        baseline = np.stack([np.pad(source.baseline, (0, width - len(source.baseline))) for source in sources])
        tensors = GraphTensors(*(graph[name] for name in GraphTensors._fields))
        return PairBatch(tensors, symbols, first, second, targets, importance, torch.from_numpy(baseline), rows)
