"""Parts that the encoders share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from lit_symrank.expr.tokens import CHILDREN, KINDS, UNKNOWN_BINARY, UNKNOWN_CONSTANT, UNKNOWN_UNARY, VOCABULARY
from lit_symrank.graphs import TreeBatch


class TokenEmbedding(nn.Embedding):
    """Looks up ids of today's `VOCABULARY` in a table that keeps the vocabulary it was trained with."""

    rows: Tensor

    def __init__(self, vocabulary: Sequence[str], channels: int) -> None:
        super().__init__(len(vocabulary), channels)
        self.row_of = {token: row for row, token in enumerate(vocabulary)}
        unknown = [self.row_of[token] for token in (UNKNOWN_CONSTANT, UNKNOWN_UNARY, UNKNOWN_BINARY)]
        rows = [self.row_of.get(token, unknown[CHILDREN[token]]) for token in VOCABULARY]
        self.register_buffer("rows", torch.tensor(rows), persistent=False)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(self.rows[input])

    @torch.no_grad()
    def fill_unseen(self, seen: set[str]) -> None:
        """Give each token that training never met the mean of those of its kind that it did, instead of noise."""
        for _, kind in KINDS:
            known = [self.row_of[token] for token in kind if token in seen and token in self.row_of]
            unseen = [self.row_of[token] for token in kind if token not in seen and token in self.row_of]
            if known and unseen:
                self.weight[unseen] = self.weight[known].mean(0)


class ChannelDropout(nn.Module):
    """Dropout with one mask for all nodes of a tree. A mask for each node costs more than the layer it follows."""

    def __init__(self, p: float) -> None:
        super().__init__()
        self.keep = 1 - p

    def forward(self, x: Tensor) -> Tensor:
        """`[trees, length, channels]` to the same."""
        if not self.training or self.keep == 1:
            return x
        kept = torch.rand(x.shape[0], 1, x.shape[2], device=x.device) < self.keep
        return x * (kept.to(x.dtype) / self.keep)


class SequencePositions(nn.Module):
    """Vaswani et al.'s sines and cosines of a token's place in the prefix sequence."""

    frequencies: Tensor
    phases: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        channel = torch.arange(channels)
        self.register_buffer("frequencies", 10_000 ** (-(channel - channel % 2) / channels), persistent=False)
        self.register_buffer("phases", channel % 2 * torch.pi / 2, persistent=False)

    def forward(self, trees: TreeBatch) -> Tensor:
        """`[length, channels]`."""
        places = torch.arange(trees.tokens.shape[1], device=trees.tokens.device)
        return torch.sin(places[:, None] * self.frequencies + self.phases)


class TreePositions(nn.Module):
    """Shiv and Quirk's positions: the stack of left and right turns from a node up towards the root.

    Turn k is damped by a learned p**k, with one p for each channel, and the stack is projected to the model's width.
    A tree may have any depth; as in their paper, the stack forgets all but the nearest turns.
    """

    DOUBLINGS = 4
    TURNS = 2**DOUBLINGS

    heights: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.decay = nn.Parameter(torch.linspace(0.0, 3.0, channels))
        self.projection = nn.Parameter(torch.randn(2 * self.TURNS, channels) * 0.5)
        self.register_buffer("heights", torch.arange(self.TURNS).repeat(2)[:, None], persistent=False)

    @classmethod
    def turns(cls, trees: TreeBatch) -> Tensor:
        """`[trees, length, TURNS]`: the `sides` of each node, its parent, its grandparent and so on."""
        rows, length = trees.tokens.shape
        ancestors = (trees.parents + torch.arange(rows, device=trees.parents.device)[:, None] * length).flatten()
        turns = trees.sides.reshape(-1, 1).float()
        for _ in range(cls.DOUBLINGS):
            turns = torch.cat([turns, turns.index_select(0, ancestors)], dim=1)
            ancestors = ancestors.index_select(0, ancestors)
        return turns.view(rows, length, cls.TURNS)

    def forward(self, trees: TreeBatch) -> Tensor:
        """`[trees, length, channels]`."""
        turns = self.turns(trees)
        one_hot = torch.cat([turns == 1, turns == 2], dim=-1).to(self.projection.dtype)
        return one_hot @ (self.projection * self.decay.sigmoid() ** self.heights)
