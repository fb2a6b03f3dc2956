"""The LightningDataModule for labelled integrands, in any format that `corpus.discovery` reads."""

import logging
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from torch.utils.data import DataLoader

from lit_symrank.corpus.discovery import find_files
from lit_symrank.corpus.tables import write_csv
from lit_symrank.datamodules.base import RankingDataModule
from lit_symrank.datamodules.batches import Batch, BatchDataset
from lit_symrank.datamodules.cache import Corpus, open_corpus, with_measures
from lit_symrank.datamodules.splits import Splits, split_rows
from lit_symrank.errors import InputError
from lit_symrank.graphs import Indices

log = logging.getLogger(__name__)

_BAD_ROWS_SHOWN = 20


class IntegrandDataModule(RankingDataModule[Batch]):
    """Integrands and what each method's answer costs."""

    _reported = False

    @cached_property
    def corpus(self) -> Corpus:
        corpus = open_corpus(find_files(self.path), self.objective, self.cache_dir)
        if not len(corpus.table):
            raise InputError(f"{self.path}: has no rows")
        return corpus

    def _split(self) -> Splits:
        table = self.corpus.table
        return split_rows(table["skeleton"].to_numpy(), table["split"], table["error"].is_null().to_numpy())

    @property
    def digest(self) -> str:
        return self.corpus.digest

    @property
    def lengths(self) -> Indices:
        return self.corpus.forest.lengths

    @property
    def provenance(self) -> dict[str, Any]:
        return super().provenance | {"objective": self.objective}

    def dataset(self, *, training: bool) -> BatchDataset:
        corpus = with_measures(self.corpus) if self._spec.architecture.algebra else self.corpus
        return BatchDataset(corpus, self._spec.methods)

    def setup(self, stage: str) -> None:
        if stage != "predict" and not self.corpus.methods:
            raise InputError(f"{self.path}: has no column of costs")
        if stage != "predict" and self._trainer.is_global_zero and not self._reported:
            self._reported = True
            self._report_bad_rows()
        if stage == "fit":
            self.check_trainable()
            train, valid, test, leaked, _ = self.splits
            log.info("Methods: %s", ", ".join(self.corpus.methods))
            log.info("Rows: %d training, %d validation, %d test", len(train), len(valid), len(test))
            if leaked:
                log.info("Left out %d training rows whose skeleton is in the validation or test part", leaked)

    def _report_bad_rows(self) -> None:
        table = self.corpus.table
        bad = table.select(["file", "row", "error", "integrand"]).filter(table["error"].is_valid()).to_pylist()
        if not bad:
            return
        for row in bad[:_BAD_ROWS_SHOWN]:
            log.warning("%s, row %d: %s", row["file"], row["row"], row["error"])
        listing = Path(self._trainer.default_root_dir) / "bad_rows.csv"
        listing.parent.mkdir(parents=True, exist_ok=True)
        with listing.open("w", encoding="utf-8", newline="") as stream:
            write_csv(stream, [list(bad[0]), *(list(row.values()) for row in bad)])
        log.warning("Skipped %d bad rows of %d; %s lists them all", len(bad), len(table), listing)

    def predict_dataloader(self) -> DataLoader[Batch]:
        return self._evaluation_loader(np.arange(len(self.corpus.table)))

    def _evaluated(self, part: Indices, name: str) -> Indices:
        rows = super()._evaluated(part, name)
        if not BatchDataset(self.corpus, self._spec.methods).present.any():
            raise InputError(f"{self.path}: has none of the model's methods: {', '.join(self._spec.methods)}")
        return rows
