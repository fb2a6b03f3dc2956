"""The LightningModule, its metrics and its command line."""

from lit_symrank.training.module import RankerModule

__all__ = ["RankerModule"]
