"""Logs how fast training runs."""

import time
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer

from lit_symrank.datamodules.batches import Batch


class Throughput(Callback):
    """Logs each epoch's `train/rows_per_second` over all processes: batching and the optimiser, but not validation."""

    def __init__(self) -> None:
        self._began = self._latest = 0.0
        self._rows = 0

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._began = self._latest = time.perf_counter()
        self._rows = 0

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Batch, batch_idx: int
    ) -> None:
        self._rows += len(batch.rows)
        self._latest = time.perf_counter()

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self._latest > self._began:
            rate = self._rows / (self._latest - self._began)
            pl_module.log("train/rows_per_second", rate, sync_dist=True, reduce_fx="sum")
            pl_module.log("train/learning_rate", trainer.optimizers[0].param_groups[0]["lr"], sync_dist=True)
            # Lightning syncs a value when it is first read. Left to the progress bar, which only the first process
            # has, that would deadlock.
            _ = trainer.callback_metrics
