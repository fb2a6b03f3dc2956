"""Trainer hooks. The command line adds them all; each also works in a Trainer of your own."""

from lit_symrank.callbacks.budget import TimeBudget
from lit_symrank.callbacks.checkpoints import Checkpoints, EpochSeed
from lit_symrank.callbacks.outputs import Predictions, RowResults
from lit_symrank.callbacks.throughput import Throughput

__all__ = ["Checkpoints", "EpochSeed", "Predictions", "RowResults", "Throughput", "TimeBudget"]
