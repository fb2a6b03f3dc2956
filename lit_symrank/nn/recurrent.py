"""The LSTM, which reads the prefix sequence, and the TreeLSTM, which reads the tree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lit_symrank.graphs import Indices, TreeBatch
from lit_symrank.nn.encoder import Encoder, register_encoder
from lit_symrank.nn.spec import Architecture


@register_encoder("lstm")
class LSTM(Encoder):
    """Reads from right to left, so that operands come before their operator and `[CLS]` comes last."""

    def __init__(self, architecture: Architecture, vocabulary: Sequence[str], dropout: float) -> None:
        super().__init__(architecture, vocabulary, dropout)
        channels = architecture.hidden_channels
        self.layers = nn.ModuleList(
            nn.LSTM(channels, channels, batch_first=True) for _ in range(architecture.num_layers)
        )
        self.norm = nn.LayerNorm(channels)

    def forward(self, trees: TreeBatch) -> Tensor:
        # With the padding kept at the end it cannot reach a real output, and no slow packed sequence is needed.
        last = trees.mask.sum(1, keepdim=True) - 1
        backwards = (last - torch.arange(trees.tokens.shape[1], device=last.device)).clamp(min=0)
        x = self.embedding(trees.tokens.gather(1, backwards))
        # oneDNN's LSTM has no bf16 kernel for most processors, and autocast would ask for it regardless.
        with torch.autocast("cpu", enabled=False):
            for layer in self.layers:
                x = x + layer(self.dropout(x))[0]
        root: Tensor = self.norm(x.gather(1, last[..., None].expand(-1, 1, x.shape[-1])).squeeze(1))
        return root


class Levels(NamedTuple):
    """A batch's real nodes grouped by depth, deepest first, so that the last level is the roots.

    Attributes:
        nodes: Positions in the flattened batch.
        children: `[nodes, 2]`: each child's place in the level before, counted from 1; 0 where there is none.
        sizes: The number of nodes in each level.
    """

    nodes: Indices
    children: Indices
    sizes: list[int]

    @classmethod
    def of(cls, parents: Indices) -> "Levels":
        trees, length = parents.shape
        own = np.arange(trees * length)
        parent = (parents + own[::length, None]).ravel()
        is_child = parent != own
        depth, ancestor = is_child.astype(np.int64), parent
        while (further := depth[ancestor]).any():
            depth, ancestor = depth + further, ancestor[ancestor]
        real = np.flatnonzero(is_child | (own % length == 0))
        nodes = real[np.argsort(-depth[real], kind="stable")]
        sizes = np.bincount(depth[nodes])[::-1]
        place = np.zeros_like(own)
        place[nodes] = np.arange(1, len(nodes) + 1) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        children = np.zeros((len(own), 2), np.int64)
        children[parent[is_child], (own - parent > 1)[is_child].astype(np.int64)] = place[is_child]
        return cls(nodes, children[nodes], sizes.tolist())


@register_encoder("tree_lstm")
class TreeLSTM(Encoder):
    """Tai, Socher and Manning's binary TreeLSTM, run on a whole level of the batch at a time. It has one layer."""

    def __init__(self, architecture: Architecture, vocabulary: Sequence[str], dropout: float) -> None:
        super().__init__(architecture, vocabulary, dropout)
        channels = architecture.hidden_channels
        self.from_token = nn.Linear(channels, 5 * channels)
        self.from_children = nn.Linear(2 * channels, 5 * channels, bias=False)
        self.norm = nn.LayerNorm(channels)
        # Open forget gates let a deep leaf reach the root from the first step.
        nn.init.ones_(self.from_token.bias[: 2 * channels])

    def forward(self, trees: TreeBatch) -> Tensor:
        # There are far fewer distinct tokens than nodes, so their share of the gates is a table.
        table = self.from_token(self.embedding.weight)
        traverse = self._in_a_graph_loop if torch.compiler.is_exporting() else self._by_level
        root: Tensor = self.norm(traverse(trees, table))
        return root

    def _cell(self, gates: Tensor, hidden: Tensor, cell: Tensor, children: Tensor) -> tuple[Tensor, Tensor]:
        """New states for some nodes. `children` is `[nodes, 2]`, rows of `hidden` and `cell` from 1; 0 is no child."""
        channels = self.embedding.embedding_dim
        hiddens, cells = (
            F.pad(state, (0, 0, 1, 0)).index_select(0, children.flatten()).view(-1, 2 * channels)
            for state in (hidden, cell)
        )
        gates = torch.addmm(gates, hiddens, self.from_children.weight.T).sigmoid()
        forget, enter, leave, update = gates.split([2 * channels, channels, channels, channels], dim=1)
        # 2 * sigmoid - 1 is tanh at half the scale, which lets one call activate every gate.
        cell = torch.addcmul((forget * cells).view(-1, 2, channels).sum(1), enter, 2 * update - 1)
        return leave * cell.tanh(), cell

    @torch.compiler.disable  # type: ignore[untyped-decorator]  # every batch would be a new graph
    def _by_level(self, trees: TreeBatch, table: Tensor) -> Tensor:
        levels = Levels.of(trees.parents.cpu().numpy() if trees.host_parents is None else trees.host_parents)
        nodes, children = (
            torch.from_numpy(array).to(table.device, non_blocking=True) for array in (levels.nodes, levels.children)
        )
        inputs = F.embedding(self.embedding.rows[trees.tokens.flatten()[nodes]], table)
        rows, length = trees.tokens.shape
        hidden = cell = table.new_zeros(0, self.embedding.embedding_dim)
        kept = self.dropout(table.new_ones(rows, 1, hidden.shape[1])).squeeze(1).index_select(0, nodes // length)
        for gates, below, keep in zip(*(part.split(levels.sizes) for part in (inputs, children, kept)), strict=True):
            hidden, cell = self._cell(gates, hidden, cell, below)
            hidden = hidden * keep
        return hidden

    def _in_a_graph_loop(self, trees: TreeBatch, table: Tensor) -> Tensor:
        """For ONNX, where the host cannot plan the levels: update every node at once until the roots are final."""
        rows, length = trees.tokens.shape
        nodes = torch.arange(rows * length, device=table.device)
        slots = 3 * (trees.parents + nodes.view(rows, length)[:, :1]) + trees.sides
        children = (
            nodes.new_zeros(3 * rows * length).scatter(0, slots.flatten(), nodes + 1).view(-1, 3)[:, 1:].contiguous()
        )
        inputs = F.embedding(self.embedding.rows[trees.tokens.flatten()], table)

        def step(hidden: Tensor, cell: Tensor, pending: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            waiting = F.pad(pending, (1, 0))[children].amax(1)
            return *self._cell(inputs, hidden, cell, children), waiting

        start = table.new_zeros(rows * length, self.embedding.embedding_dim)
        hidden: Tensor
        hidden, _, _ = torch.while_loop(
            lambda hidden, cell, pending: pending.sum() > 0, step, (start, start.clone(), torch.ones_like(nodes))
        )
        return hidden.view(rows, length, -1)[:, 0]
