"""Checkpoints that survive a kill, load safely, and resume exactly."""

import io
import math
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.loggers import WandbLogger
from lightning.pytorch.plugins import TorchCheckpointIO

from lit_symrank.datamodules.batches import run_seed
from lit_symrank.files import atomic_path
from lit_symrank.nn.storage import read_checkpoint

BEST, LAST = "best.ckpt", "last.ckpt"


class SafeCheckpointIO(TorchCheckpointIO):
    """Replaces a checkpoint in one step, and reads only local files of ours, as plain data."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None) -> None:
        content = io.BytesIO()  # Writing to a full disk, torch would hide the cause behind an error of its own.
        torch.save(checkpoint, content)
        with atomic_path(Path(path)) as scratch:
            scratch.write_bytes(content.getbuffer())

    def load_checkpoint(self, path: str | Path, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return read_checkpoint(path)


class Checkpoints(Checkpoint):
    """Keeps `last.ckpt` from before the first step on, and `best.ckpt` by the task's first validation measure.

    Args:
        run_options: Plain values to keep in each checkpoint, for resuming without the config file.
    """

    def __init__(self, run_options: dict[str, Any] | None = None) -> None:
        self.run_options = run_options or {}
        self.best_score = -math.inf
        self.best_step: int | None = None

    def state_dict(self) -> dict[str, Any]:
        return {"best_score": self.best_score, "best_step": self.best_step}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best_score, self.best_step = state_dict["best_score"], state_dict["best_step"]

    def on_save_checkpoint(self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]) -> None:
        checkpoint["run_options"] = self.run_options

    def on_fit_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.ckpt_path is not None:
            self.best_score = trainer.strategy.broadcast(self._carry_over(trainer) if trainer.is_global_zero else 0)

    def _carry_over(self, trainer: Trainer) -> float:
        """Copy into a resumed run's new folder its starting point, and the best before it if that is still there."""
        resumed, folder = Path(str(trainer.ckpt_path)), Path(trainer.default_root_dir)
        _copy(resumed, folder / LAST)
        best = resumed.with_name(BEST)
        if not best.exists() or read_checkpoint(best).get("global_step") != self.best_step:
            return -math.inf
        _copy(best, folder / BEST)
        return self.best_score

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.ckpt_path is None:
            trainer.save_checkpoint(Path(trainer.default_root_dir) / LAST)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.state.fn != "fit" or trainer.sanity_checking:
            return
        monitored = f"val/{pl_module.task.measures[0]}"  # type: ignore[union-attr, index]
        if (score := float(trainer.callback_metrics[monitored])) >= self.best_score:
            self.best_score, self.best_step = score, trainer.global_step
            trainer.save_checkpoint(Path(trainer.default_root_dir) / BEST)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        trainer.save_checkpoint(Path(trainer.default_root_dir) / LAST)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        best = Path(trainer.default_root_dir) / BEST
        if self.best_score == -math.inf:  # nothing was validated, so the latest weights are the best we know
            trainer.save_checkpoint(best)
        for logger in trainer.loggers:
            if isinstance(logger, WandbLogger) and trainer.is_global_zero:
                logger.experiment.log_artifact(str(best), name=f"model-{logger.experiment.id}", type="model")


class EpochSeed(Callback):
    """Seeds each epoch from the run's seed, so that a resumed run draws the dropout masks an unbroken one would."""

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        entropy = [run_seed(), trainer.current_epoch, trainer.global_rank]
        torch.manual_seed(int(np.random.SeedSequence(entropy).generate_state(1)[0]))


def _copy(source: Path, target: Path) -> None:
    with atomic_path(target) as scratch:
        shutil.copyfile(source, scratch)
