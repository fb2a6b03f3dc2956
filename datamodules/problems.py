"""The LightningDataModule for the runs of E that `label` stored."""

import logging
from functools import cached_property
from pathlib import Path

import numpy as np
from torch.utils.data import DataLoader

from lit_symrank.corpus.proof_runs import Advice, ProblemRuns, find_runs, read_runs
from lit_symrank.datamodules.base import RankingDataModule
from lit_symrank.datamodules.batches import run_seed
from lit_symrank.datamodules.cache import digest_of
from lit_symrank.datamodules.pairs import Examples, PairBatch, PairDataset
from lit_symrank.datamodules.splits import Splits, split_rows
from lit_symrank.errors import InputError
from lit_symrank.graphs import Indices

log = logging.getLogger(__name__)


class ProblemDataModule(RankingDataModule[PairBatch]):
    """A row is a problem. Those of one family, such as a Mizar article, are in one part."""

    evaluation_batch_size = 16

    @cached_property
    def _files(self) -> tuple[Advice, list[Path]]:
        if (found := find_runs(self.path)) is None:
            raise InputError(f"{self.path}: holds no runs of `label --task=weights` or `label --task=precedence`")
        return found

    @property
    def advice(self) -> Advice:
        return self._files[0]

    @cached_property
    def _stored(self) -> ProblemRuns:
        return read_runs(*self._files)

    @cached_property
    def _examples(self) -> Examples:
        return Examples(self.advice, self._stored)

    def _split(self) -> Splits:
        problems = self._stored.problems
        return split_rows(problems["family"].to_numpy(), problems["split"], self._examples.usable)

    @cached_property
    def digest(self) -> str:
        return digest_of(self._files[1])

    @property
    def lengths(self) -> Indices:
        return np.ones(len(self._stored.problems), np.int64)  # Graphs are not padded.

    def dataset(self, *, training: bool) -> PairDataset:
        if self._spec.advice != self.advice:
            raise InputError(f"{self.path}: holds runs for {self.advice}, and the model is one of {self._spec.advice}")
        return PairDataset(self._examples, lambda: [run_seed(), 1 + self._trainer.current_epoch] if training else [0])

    def setup(self, stage: str) -> None:
        if stage == "fit":
            self.check_trainable()
            log.info("Problems with pairs: %d training, %d validation, %d test", *map(len, self.splits[:3]))

    def predict_dataloader(self) -> DataLoader[PairBatch]:
        raise InputError("predict is for integrands; for a problem's weights or precedence, use prove --options")
