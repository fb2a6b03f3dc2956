"""Means that are the same on any number of processes."""

import torch
from torch import Tensor
from torchmetrics import Metric


class ExactMean(Metric):
    """Column means, summed as integers so that they do not depend on how rows were shared among processes."""

    SCALE = 2**24
    full_state_update = False
    totals: Tensor
    rows: Tensor

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.add_state("totals", torch.zeros(columns, dtype=torch.int64), dist_reduce_fx="sum")
        self.add_state("rows", torch.zeros((), dtype=torch.int64), dist_reduce_fx="sum")

    def update(self, values: Tensor, counted: Tensor) -> None:
        """`values` is `[rows, columns]`; `counted` marks the rows to include."""
        self.totals += (torch.where(counted[:, None], values, 0) * self.SCALE).round().long().sum(0)
        self.rows += counted.sum()

    def compute(self) -> Tensor:
        return self.totals.cpu().double() / self.SCALE / self.rows.cpu()
