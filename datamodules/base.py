"""What the data modules share: their options, and dealing batches to the processes."""

from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import platformdirs
import torch
from lightning.pytorch import LightningDataModule, Trainer
from torch.utils.data import DataLoader, Dataset, Sampler

from lit_symrank import shipped
from lit_symrank.corpus.rows import Objective
from lit_symrank.datamodules.batches import EvaluationSampler, TrainingSampler, run_seed
from lit_symrank.datamodules.splits import Splits
from lit_symrank.errors import InputError
from lit_symrank.graphs import Indices

Batch = TypeVar("Batch")


class RankingDataModule(LightningDataModule, Generic[Batch]):
    """Labelled integrands, or a prover's runs.

    Args:
        path: A data file, or a folder of them. By default, the corpus that comes with the package.
        batch_size: Rows in an optimiser step, over all processes together.
        objective: What to rank by, for data that records both size and time.
        length_blur: Trees of like length are batched together, which saves most of the padding. Their lengths are first
            blurred by up to this much, on a log scale, so that a batch is not all of one kind. None shuffles freely.
        cache_dir: Where encoded data is kept. By default, the user's cache folder.
        max_training_rows: Train on no more than this many, drawn by the seed. For a learning curve.
    """

    evaluation_batch_size = 256

    def __init__(
        self,
        path: str | Path | None = None,
        batch_size: int = 128,
        objective: Objective = "size",
        length_blur: float | None = 0.05,
        cache_dir: str | Path | None = None,
        max_training_rows: int | None = None,
    ) -> None:
        super().__init__()
        for name, count in {"batch_size": batch_size, "max_training_rows": max_training_rows}.items():
            if count is not None and count < 1:
                raise InputError(f"{name} is {count}, and must be at least 1")
        self.max_training_rows = max_training_rows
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
                "max_training_rows": max_training_rows,
            }
        )

    @cached_property
    def splits(self) -> Splits:
        splits = self._split()
        drawn = np.random.default_rng(run_seed()).permutation(splits.train)[: self.max_training_rows]
        return splits._replace(train=np.sort(drawn))

    def _split(self) -> Splits:
        raise NotImplementedError

    @property
    def digest(self) -> str:
        raise NotImplementedError

    @property
    def lengths(self) -> Indices:
        """Each row's, as far as it is padded to the longest in its batch."""
        raise NotImplementedError

    def dataset(self, *, training: bool) -> Dataset[Batch]:
        """Indexed by a whole batch of row numbers."""
        raise NotImplementedError

    @property
    def provenance(self) -> dict[str, Any]:
        """What identifies this data in a model file, which may be published: no folder names above its own."""
        return {"data_name": self.path.name, "data_sha256": self.digest, "training_rows": len(self.splits.train)}

    def check_trainable(self) -> None:
        train, valid, *_ = self.splits
        if not (len(train) and len(valid)):
            raise InputError(f"{self.path}: too few usable rows: {len(train)} to train and {len(valid)} to validate")

    def train_dataloader(self) -> DataLoader[Batch]:
        trainer, rows = self._trainer, self.splits.train
        sampler = TrainingSampler(
            rows,
            self.lengths[rows],
            self.batch_size,
            trainer.global_rank,
            trainer.world_size,
            self.length_blur,
            seed=run_seed(),
            epoch=lambda: trainer.current_epoch,
        )
        return self._loader(sampler, training=True)

    def val_dataloader(self) -> DataLoader[Batch]:
        return self._evaluation_loader(self._evaluated(self.splits.valid, "validation"))

    def test_dataloader(self) -> DataLoader[Batch]:
        return self._evaluation_loader(self._evaluated(self.splits.test, "test"))

    def _evaluated(self, part: Indices, name: str) -> Indices:
        """Data that names no parts is scored whole, unless it is what the model was trained on."""
        trained_on = self._spec.provenance
        is_new = self.digest != trained_on.get("data_sha256") and self.path.name != trained_on.get("data_name")
        if self.splits.unnamed and is_new and self._trainer.state.fn != "fit":
            part = self.splits.usable
        if not len(part):
            raise InputError(f"{self.path}: has no usable {name} rows")
        return part

    def _evaluation_loader(self, rows: Indices) -> DataLoader[Batch]:
        trainer, size = self._trainer, self.evaluation_batch_size
        sampler = EvaluationSampler(rows, self.lengths[rows], size, trainer.global_rank, trainer.world_size)
        return self._loader(sampler, training=False)

    def _loader(self, sampler: Sampler[Indices], *, training: bool) -> DataLoader[Batch]:
        if self._trainer.world_size > 1 and self._trainer._accelerator_connector.use_distributed_sampler:
            raise InputError("this data module shards itself: give the Trainer use_distributed_sampler=False")
        return DataLoader(
            self.dataset(training=training),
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
    def _spec(self) -> Any:
        return self._trainer.lightning_module.spec


def _unchanged(batch: Any) -> Any:
    """The default would turn the batch's host-side arrays into tensors."""
    return batch
