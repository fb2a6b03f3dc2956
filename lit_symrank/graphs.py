"""Trees as tensors: flat storage, padded batches, and PyG graphs."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lit_symrank.expr import Tree
from lit_symrank.expr.tokens import PAD, TOKEN_IDS, VOCABULARY
from lit_symrank.expr.tree import MeasuredTree

if TYPE_CHECKING:
    from torch_geometric.data import Data

Indices = NDArray[np.int64]

PAD_ID = TOKEN_IDS[PAD]
# Batches of longer trees than this get fewer rows, as attention costs the square of the length.
FULL_BATCH_LENGTH = 128


class TreeBatch(NamedTuple):
    """Trees in prefix order, padded on the right.

    Attributes:
        tokens: `[trees, length]` ids in `VOCABULARY`. Column 0 is `[CLS]`, the root.
        parents: `[trees, length]` column of each node's parent. Roots and padding are their own parents.
        host_parents: `parents` in host memory, so that planning a traversal never waits for the device.
        measures: `[trees, MEASURES]`, for a model that uses `expr.measures`.
    """

    tokens: Tensor
    parents: Tensor
    host_parents: Indices | None = None
    measures: Tensor | None = None

    @property
    def mask(self) -> Tensor:
        """`[trees, length]`, true at real nodes."""
        return self.tokens != PAD_ID

    @property
    def sides(self) -> Tensor:
        """`[trees, length]`: 1 for a first child, 2 for a second, 0 for roots and padding."""
        return (torch.arange(self.parents.shape[1], device=self.parents.device) - self.parents).clamp(max=2)

    def to(self, device: torch.device, non_blocking: bool = False) -> "TreeBatch":
        tokens, parents = (tensor.to(device, non_blocking=non_blocking) for tensor in (self.tokens, self.parents))
        measures = None if self.measures is None else self.measures.to(device, non_blocking=non_blocking)
        return TreeBatch(tokens, parents, self.host_parents, measures)

    def to_graph(self) -> "Data":
        """The batch as one PyG graph, with an edge from each node to its parent and `sides` as edge types.

        Padding stays, as isolated nodes that `mask` marks, so that no shape depends on a tensor's values.
        """
        from torch_geometric.data import Data  # a slow import, which most encoders never need

        trees, length = self.tokens.shape
        nodes = torch.arange(trees * length, device=self.tokens.device)
        parents = self.parents + nodes.view(trees, length)[:, :1]
        return Data(
            x=self.tokens.flatten(),
            edge_index=torch.stack([nodes, parents.flatten()]),
            edge_type=self.sides.flatten(),
            batch=nodes // length,
            mask=self.mask.flatten(),
        )


class Forest(NamedTuple):
    """Many trees end to end: tree `i` is `starts[i]:starts[i + 1]` of `tokens` and `parents`."""

    tokens: NDArray[np.int16]
    parents: NDArray[np.int16]
    starts: Indices
    measures: NDArray[np.float32] | None = None

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> "Forest":
        measures = [tree.measures for tree in trees if isinstance(tree, MeasuredTree)]
        return cls(
            np.fromiter((TOKEN_IDS[token] for tree in trees for token in tree.tokens), np.int16),
            np.fromiter(chain.from_iterable(tree.parents for tree in trees), np.int16),
            np.cumsum([0, *(len(tree.tokens) for tree in trees)]),
            np.stack(measures) if measures else None,
        )

    @property
    def lengths(self) -> Indices:
        return np.diff(self.starts)

    def distinct_tokens(self, rows: Indices) -> list[str]:
        chosen = np.zeros(len(self.starts) - 1, bool)
        chosen[rows] = True
        return [VOCABULARY[token] for token in np.unique(self.tokens[np.repeat(chosen, self.lengths)])]

    def contain(self, tokens: Iterable[str]) -> NDArray[np.bool_]:
        """Whether each tree has any of `tokens`."""
        found = np.isin(self.tokens, [TOKEN_IDS[token] for token in tokens])
        return np.logical_or.reduceat(found, self.starts[:-1])

    def batch(self, rows: Indices) -> TreeBatch:
        starts = self.starts[rows, None]
        lengths = self.starts[rows + 1, None] - starts
        columns = np.arange(lengths.max())
        real = columns < lengths
        nodes = np.where(real, starts + columns, 0)
        tokens = np.where(real, self.tokens[nodes], PAD_ID).astype(np.int64)
        parents = np.where(real, self.parents[nodes], columns)
        measures = None if self.measures is None else torch.from_numpy(self.measures[rows])
        return TreeBatch(torch.from_numpy(tokens), torch.from_numpy(parents), parents, measures)


def batches_by_length(lengths: Indices, batch_size: int, sort_keys: NDArray[np.number] | None = None) -> list[Indices]:
    """Positions in `lengths`, in batches that need little padding.

    `sort_keys` (the lengths with some noise) varies which rows meet, but not the batches' sizes.
    """
    order = np.argsort(-(lengths if sort_keys is None else sort_keys), kind="stable")
    longest_first = np.sort(lengths)[::-1]
    batches, start = [], 0
    while start < len(order):
        affordable = batch_size * FULL_BATCH_LENGTH**2 // int(longest_first[start]) ** 2
        stop = start + max(1, min(batch_size, affordable))
        batches.append(order[start:stop])
        start = stop
    return batches
