"""Which rows make up each batch on each process, and their tensors."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch.utils.data import Dataset, Sampler

from lit_symrank.datamodules.cache import Corpus, Labels
from lit_symrank.graphs import Indices, TreeBatch, batches_by_length
from lit_symrank.nn.losses import Outcomes


def run_seed() -> int:
    """What `seed_everything` was given. Lightning hands it to every process of a run."""
    return int(os.environ.get("PL_GLOBAL_SEED", 0))


class Batch(NamedTuple):
    """Some rows' tensors.

    Attributes:
        rows: Row numbers in the corpus. With none, the batch holds one unlabelled row that counts for nothing.
        times: If the data is timed, each method's seconds as its cost, and whether it finished as `solved`.
        tree_of: `[rows, methods]`: which of `trees` each method is scored on, if there is more than one a row.
    """

    trees: TreeBatch
    outcomes: Outcomes
    rows: Indices
    times: Outcomes | None = None
    tree_of: torch.Tensor | None = None


class BatchDataset(Dataset[Batch]):
    """Indexed by a whole batch of row numbers. Outcomes come in the order of `methods`, NaN for any not in the data."""

    def __init__(self, corpus: Corpus, methods: list[str]) -> None:
        self.corpus = corpus
        columns = {method.lower(): column for column, method in enumerate(corpus.methods)}
        self.present = np.array([method.lower() in columns for method in methods])
        self.columns = np.array([columns[method.lower()] for method in methods if method.lower() in columns], np.int64)

    def __getitem__(self, rows: Indices) -> Batch:
        if not len(rows):
            batch = self[np.zeros(1, np.int64)]
            unknown = Outcomes(*(torch.full_like(labels, torch.nan) for labels in batch.outcomes))
            return batch._replace(outcomes=unknown, rows=rows, times=batch.times and unknown)
        times = self.corpus.times and self._select(rows, self.corpus.times)
        trees, tree_of = self.trees(rows)
        return Batch(self.corpus.forest.batch(trees), self.outcomes(rows), rows, times, tree_of)

    def trees(self, rows: Indices) -> tuple[Indices, torch.Tensor | None]:
        """The trees that these rows need, and `Batch.tree_of`."""
        if self.corpus.tree_of is None:
            return rows, None
        wanted = np.repeat(rows[:, None], len(self.present), axis=1)
        wanted[:, self.present] = self.corpus.tree_of[rows[:, None], self.columns]
        trees, places = np.unique(wanted, return_inverse=True)
        return trees, torch.from_numpy(places.reshape(wanted.shape))

    def outcomes(self, rows: Indices) -> Outcomes:
        return self._select(rows, (self.corpus.costs, self.corpus.solved))

    def _select(self, rows: Indices, pair: tuple[Labels, Labels]) -> Outcomes:
        labels = np.full((2, len(rows), len(self.present)), np.nan, np.float32)
        for selected, whole in zip(labels, pair, strict=True):
            selected[:, self.present] = whole[rows[:, None], self.columns]
        return Outcomes(*torch.from_numpy(labels))


@dataclass
class EvaluationSampler(Sampler[Indices]):
    """Deals whole batches to the processes, so that each row is scored once, in the batch one process would use."""

    rows: Indices
    lengths: Indices
    batch_size: int
    rank: int
    world_size: int

    def __post_init__(self) -> None:
        batches = [self.rows[batch] for batch in batches_by_length(self.lengths, self.batch_size)]
        batches += [self.rows[:0]] * (-len(batches) % self.world_size)
        self.batches = batches[self.rank :: self.world_size]

    def __len__(self) -> int:
        return len(self.batches)

    def __iter__(self) -> Iterator[Indices]:
        return iter(self.batches)


@dataclass
class TrainingSampler(Sampler[Indices]):
    """Shares out each batch among the processes, so that any number of them take the steps that one would.

    The order depends only on the seed and the trainer's epoch, which makes a resumed run repeat an unbroken one.
    """

    rows: Indices
    lengths: Indices
    batch_size: int
    rank: int
    world_size: int
    length_blur: float | None
    """None for batches that ignore length."""
    seed: int
    epoch: Callable[[], int]

    def __post_init__(self) -> None:
        self.count = len(self._batches(np.random.default_rng(self.seed)))

    def _batches(self, random: np.random.Generator) -> list[Indices]:
        if self.length_blur is None:
            return np.split(random.permutation(len(self.rows)), range(self.batch_size, len(self.rows), self.batch_size))
        blurred = self.lengths * np.exp(random.uniform(-self.length_blur, self.length_blur, len(self.rows)))
        return batches_by_length(self.lengths, self.batch_size, blurred)

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Indices]:
        # As a generator this runs at the first batch, by when a resumed trainer knows its epoch.
        random = np.random.default_rng([self.seed, self.epoch()])
        batches = self._batches(random)
        for index in random.permutation(len(batches)):
            yield self.rows[batches[index][self.rank :: self.world_size]]
