"""From data files to batches."""

from lit_symrank.datamodules.integrands import IntegrandDataModule

__all__ = ["IntegrandDataModule"]
