"""From data files to batches."""

from lit_symrank.datamodules.integrands import IntegrandDataModule
from lit_symrank.datamodules.problems import ProblemDataModule

__all__ = ["IntegrandDataModule", "ProblemDataModule"]
