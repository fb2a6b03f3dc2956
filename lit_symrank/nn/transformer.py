"""The transformer and the tree transformer, which differ only in their positions."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lit_symrank.errors import InputError
from lit_symrank.graphs import TreeBatch
from lit_symrank.nn.encoder import Encoder, register_encoder
from lit_symrank.nn.layers import ChannelDropout, SequencePositions, TreePositions
from lit_symrank.nn.spec import Architecture


class Block(nn.Module):
    """The arithmetic of `nn.TransformerEncoderLayer(norm_first=True)`, able to compute `[CLS]`'s output alone."""

    def __init__(self, architecture: Architecture, dropout: float) -> None:
        super().__init__()
        channels = architecture.hidden_channels
        self.num_heads = architecture.num_heads
        self.attention_norm = nn.LayerNorm(channels)
        self.query = nn.Linear(channels, channels)
        self.key = nn.Linear(channels, channels, bias=False)  # softmax would cancel a bias
        self.value = nn.Linear(channels, channels, bias=False)  # and the projection's serves for this one
        self.projection = nn.Linear(channels, channels)
        self.feedforward_norm = nn.LayerNorm(channels)
        self.widen = nn.Linear(channels, architecture.feedforward_channels)
        self.narrow = nn.Linear(architecture.feedforward_channels, channels)
        self.dropout = ChannelDropout(dropout)

    def forward(self, x: Tensor, padding: Tensor, root_only: bool) -> Tensor:
        """`x` is `[trees, length, channels]`; `padding` is `[trees, 1, 1, length]`, minus infinity at padding."""
        normed = asking = self.attention_norm(x)
        if root_only:
            x, asking = x[:, :1], normed[:, :1]
        query, key, value = (
            part.unflatten(-1, (self.num_heads, -1)).transpose(1, 2)
            for part in (self.query(asking), self.key(normed), self.value(normed))
        )
        attended = F.scaled_dot_product_attention(query, key, value, padding.to(query.dtype))
        x = x + self.dropout(self.projection(attended.transpose(1, 2).flatten(2)))
        output: Tensor = x + self.dropout(self.narrow(self.widen(self.feedforward_norm(x)).relu()))
        return output


@register_encoder("transformer")
class Transformer(Encoder):
    positions_class: type[SequencePositions | TreePositions] = SequencePositions

    def __init__(self, architecture: Architecture, vocabulary: Sequence[str], dropout: float) -> None:
        super().__init__(architecture, vocabulary, dropout)
        if architecture.hidden_channels % architecture.num_heads:
            raise InputError("hidden_channels must be a multiple of num_heads")
        self.positions = self.positions_class(architecture.hidden_channels)
        self.blocks = nn.ModuleList(Block(architecture, dropout) for _ in range(architecture.num_layers))
        self.norm = nn.LayerNorm(architecture.hidden_channels)

    def forward(self, trees: TreeBatch) -> Tensor:
        x = self.dropout(self.embedding(trees.tokens) + self.positions(trees))
        padding = torch.where(trees.mask, 0.0, -torch.inf)[:, None, None]
        for number, block in enumerate(self.blocks, 1):
            x = block(x, padding, root_only=number == len(self.blocks))
        root: Tensor = self.norm(x[:, 0])
        return root


@register_encoder("tree_transformer")
class TreeTransformer(Transformer):
    positions_class = TreePositions
