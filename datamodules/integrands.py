"""The LightningDataModule for labelled integrands, in any format that `corpus.discovery` reads."""

import logging
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
import platformdirs
import torch
from lightning.pytorch import LightningDataModule, Trainer
from torch.utils.data import DataLoader, Sampler

from lit_symrank import shipped
from lit_symrank.corpus.discovery import find_files
from lit_symrank.corpus.rows import Objective
from lit_symrank.corpus.tables import write_csv
from lit_symrank.datamodules.batches import Batch, BatchDataset, EvaluationSampler, TrainingSampler, run_seed
from lit_symrank.datamodules.cache import Corpus, open_corpus
from lit_symrank.datamodules.splits import Splits, split_rows
from lit_symrank.errors import InputError
from lit_symrank.graphs import Indices
from lit_symrank.nn.spec import ModelSpec

log = logging.getLogger(__name__)

_BAD_ROWS_SHOWN = 20
_EVALUATION_BATCH_SIZE = 256


class IntegrandDataModule(LightningDataModule):
    """Integrands and what each method's answer costs.

    Args:
        path: A data file, or a folder of them. By default, the corpus that comes with the package.
        batch_size: Rows in an optimiser step, over all processes together.
        objective: What to rank by, for data that records both size and time.
        length_blur: Trees of like length are batched together, which saves most of the padding. Their lengths are first
            blurred by up to this much, on a log scale, so that a batch is not all of one kind. None shuffles freely.
        cache_dir: Where encoded data is kept. By default, the user's cache folder.
    """

    def __init__(
        self,
        path: str | Path | None = None,
        batch_size: int = 128,
        objective: Objective = "size",
        length_blur: float | None = 0.05,
        cache_dir: str | Path | None = None,
    ) -> None:
        super().__init__()
        if batch_size < 1:
            raise InputError(f"batch_size is {batch_size}, and must be at least 1")
        if length_blur is not None and not 0 <= length_blur <= 10:
            raise InputError(f"length_blur is {length_blur}, and must be from 0 to 10, or null")
        self.path = shipped.CORPUS if path is None else Path(path).expanduser().resolve()
        self.batch_size, self.objective, self.length_blur = batch_size, objective, length_blur
        self.cache_dir = Path(cache_dir or platformdirs.user_cache_path("lit_symrank")).expanduser()
        self.save_hyperparameters(
            {
                "path": None if path is None else str(self.path),
                "batch_size": batch_size,
                "objective": objective,
                "length_blur": length_blur,
            }
        )
        self._reported = False

    @cached_property
    def corpus(self) -> Corpus:
        corpus = open_corpus(find_files(self.path), self.objective, self.cache_dir)
        if not len(corpus.table):
            raise InputError(f"{self.path}: has no rows")
        return corpus

    @cached_property
    def splits(self) -> Splits:
        return split_rows(self.corpus.table)

    @property
    def provenance(self) -> dict[str, Any]:
        """What identifies this data in a model file, which may be published: no folder names above its own."""
        return {
            "data_name": self.path.name,
            "data_sha256": self.corpus.digest,
            "objective": self.objective,
            "training_rows": len(self.splits.train),
        }

    def setup(self, stage: str) -> None:
        if stage != "predict" and not self.corpus.methods:
            raise InputError(f"{self.path}: has no column of costs")
        if stage != "predict" and self._trainer.is_global_zero and not self._reported:
            self._reported = True
            self._report_bad_rows()
        if stage == "fit":
            train, valid, test, leaked, _ = self.splits
            if not (len(train) and len(valid)):
                raise InputError(
                    f"{self.path}: too few usable rows: {len(train)} to train and {len(valid)} to validate"
                )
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

    def train_dataloader(self) -> DataLoader[Batch]:
        trainer, rows = self._trainer, self.splits.train
        return self._loader(
            TrainingSampler(
                rows,
                self.corpus.forest.lengths[rows],
                self.batch_size,
                trainer.global_rank,
                trainer.world_size,
                self.length_blur,
                seed=run_seed(),
                epoch=lambda: trainer.current_epoch,
            )
        )

    def val_dataloader(self) -> DataLoader[Batch]:
        return self._evaluation_loader(self._evaluated(self.splits.valid, "validation"))

    def test_dataloader(self) -> DataLoader[Batch]:
        return self._evaluation_loader(self._evaluated(self.splits.test, "test"))

    def predict_dataloader(self) -> DataLoader[Batch]:
        return self._evaluation_loader(np.arange(len(self.corpus.table)))

    def _evaluated(self, part: Indices, name: str) -> Indices:
        """Data that names no parts is scored whole, unless it is what the model was trained on."""
        trained_on = self._spec.provenance
        is_new = self.corpus.digest != trained_on.get("data_sha256") and self.path.name != trained_on.get("data_name")
        if self.splits.unnamed and is_new and self._trainer.state.fn != "fit":
            part = np.sort(np.concatenate(self.splits[:3]))
        if not len(part):
            raise InputError(f"{self.path}: has no usable {name} rows")
        if not BatchDataset(self.corpus, self._spec.methods).present.any():
            raise InputError(f"{self.path}: has none of the model's methods: {', '.join(self._spec.methods)}")
        return part

    def _evaluation_loader(self, rows: Indices) -> DataLoader[Batch]:
        trainer, lengths = self._trainer, self.corpus.forest.lengths[rows]
        return self._loader(
            EvaluationSampler(rows, lengths, _EVALUATION_BATCH_SIZE, trainer.global_rank, trainer.world_size)
        )

    def _loader(self, sampler: Sampler[Indices]) -> DataLoader[Batch]:
        if self._trainer.world_size > 1 and self._trainer._accelerator_connector.use_distributed_sampler:
            raise InputError("this data module shards itself: give the Trainer use_distributed_sampler=False")
        return DataLoader(
            BatchDataset(self.corpus, self._spec.methods),
            batch_size=None,
            sampler=sampler,
            collate_fn=_unchanged,
            pin_memory=self._trainer.strategy.root_device.type == "cuda",
            generator=torch.Generator(),  # or each new iterator would draw from the model's random stream
        )

    @property
    def _trainer(self) -> Trainer:
        if self.trainer is None:
            raise RuntimeError("give this data module to a Trainer")
        return self.trainer

    @property
    def _spec(self) -> ModelSpec:
        return cast(ModelSpec, self._trainer.lightning_module.spec)


def _unchanged(batch: Any) -> Any:
    """The default would turn the batch's host-side arrays into tensors."""
    return batch
