"""Which rows make up each batch on each process, and their tensors."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch.utils.data import Dataset, Sampler

from lit_symrank.datamodules.cache import Corpus
from lit_symrank.graphs import Indices, TreeBatch, batches_by_length
from lit_symrank.nn.losses import Outcomes

# Lengths are blurred by up to this much, on a log scale, so that a batch is not all of one length and one generator.
_LENGTH_NOISE = 0.05


def run_seed() -> int:
    """What `seed_everything` was given. Lightning hands it to every process of a run."""
    return int(os.environ.get("PL_GLOBAL_SEED", 0))


class Batch(NamedTuple):
    """`rows` are row numbers in the corpus. With none, the batch holds one unlabelled tree that counts for nothing."""

    trees: TreeBatch
    outcomes: Outcomes
    rows: Indices


class BatchDataset(Dataset[Batch]):
    """Indexed by a whole batch of row numbers. Outcomes come in the order of `methods`, NaN for any not in the data."""

    def __init__(self, corpus: Corpus, methods: list[str]) -> None:
        self.corpus = corpus
        columns = {method.lower(): column for column, method in enumerate(corpus.methods)}
        self.present = np.array([method.lower() in columns for method in methods])
        self.columns = np.array([columns[method.lower()] for method in methods if method.lower() in columns], np.int64)

    def __getitem__(self, rows: Indices) -> Batch:
        if not len(rows):
            trees, outcomes, _ = self[np.zeros(1, np.int64)]
            return Batch(trees, Outcomes(*(torch.full_like(labels, torch.nan) for labels in outcomes)), rows)
        return Batch(self.corpus.forest.batch(rows), self.outcomes(rows), rows)

    def outcomes(self, rows: Indices) -> Outcomes:
        labels = np.full((2, len(rows), len(self.present)), np.nan, np.float32)
        labels[0][:, self.present] = self.corpus.costs[rows[:, None], self.columns]
        labels[1][:, self.present] = self.corpus.solved[rows[:, None], self.columns]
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
    group_by_length: bool
    seed: int
    epoch: Callable[[], int]

    def __post_init__(self) -> None:
        self.count = len(self._batches(np.random.default_rng(self.seed)))

    def _batches(self, random: np.random.Generator) -> list[Indices]:
        if not self.group_by_length:
            return np.split(random.permutation(len(self.rows)), range(self.batch_size, len(self.rows), self.batch_size))
        blurred = self.lengths * np.exp(random.uniform(-_LENGTH_NOISE, _LENGTH_NOISE, len(self.rows)))
        return batches_by_length(self.lengths, self.batch_size, blurred)

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Indices]:
        # As a generator this runs at the first batch, by when a resumed trainer knows its epoch.
        random = np.random.default_rng([self.seed, self.epoch()])
        batches = self._batches(random)
        for index in random.permutation(len(batches)):
            yield self.rows[batches[index][self.rank :: self.world_size]]
