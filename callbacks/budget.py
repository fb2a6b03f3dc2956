"""Training for a set time, so that architectures can be compared at equal cost."""

import time
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer

from lit_symrank.errors import InputError

# Processes have to agree on the time, which is not worth doing at every step.
_STEPS_BETWEEN_CHECKS = 10


class TimeBudget(Callback):
    """Ends training after a set time, with the learning rate falling to zero by then.

    Args:
        seconds: Counted on the training thread's CPU clock, so a busy machine does not shorten the run.
    """

    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not seconds > 0:
            raise InputError(f"budget.seconds is {seconds}, and must be above 0")
        self.seconds = seconds
        self.elapsed = 0.0

    def state_dict(self) -> dict[str, Any]:
        return {"elapsed": self.elapsed}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.elapsed = state_dict["elapsed"]

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._began = time.thread_time() - self.elapsed

    def on_train_batch_start(self, trainer: Trainer, pl_module: LightningModule, batch: Any, batch_idx: int) -> None:
        if self.seconds is None or batch_idx % _STEPS_BETWEEN_CHECKS:
            return
        self.elapsed = trainer.strategy.broadcast(time.thread_time() - self._began)
        pl_module.budget_spent = self.elapsed / self.seconds  # type: ignore[assignment]
        trainer.should_stop |= self.elapsed >= self.seconds
