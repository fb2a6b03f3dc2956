"""A message-passing network on PyG graphs."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing
from torch_geometric.typing import OptTensor

from lit_symrank.graphs import TreeBatch
from lit_symrank.nn.encoder import Encoder, register_encoder
from lit_symrank.nn.spec import Architecture


class TypedConv(MessagePassing):  # type: ignore[misc]
    """Gives each node the sum of its neighbours along each type of edge, side by side, and mixes them with an MLP."""

    def __init__(self, channels: int, feedforward_channels: int, edge_types: int) -> None:
        super().__init__(aggr="sum")
        self.edge_types = edge_types
        self.norm = nn.LayerNorm(channels)
        self.mlp = nn.Sequential(
            nn.Linear(edge_types * channels, feedforward_channels), nn.ReLU(), nn.Linear(feedforward_channels, channels)
        )

    def _set_jittable_templates(self, raise_on_error: bool = False) -> None:
        """They are for TorchScript, and PyG would leave a file of them in the temporary folder at every run."""

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: OptTensor = None) -> Tensor:
        """`edge_index[1]` is `target * edge_types + type`, so that one aggregation serves every type."""
        nodes = x.shape[0]
        size = (nodes, nodes * self.edge_types)
        received = self.propagate(edge_index, x=(self.norm(x), None), edge_weight=edge_weight, size=size)
        output: Tensor = self.mlp(received.view(nodes, -1))
        return output

    def message(self, x_j: Tensor, edge_weight: OptTensor) -> Tensor:
        return x_j if edge_weight is None else x_j * edge_weight[:, None]

    def aggregate(self, inputs: Tensor, index: Tensor, dim_size: int) -> Tensor:
        # On a CPU, faster both ways than the default's scatter over a broadcast index.
        return inputs.new_zeros(dim_size, inputs.shape[1]).index_add_(0, index, inputs)


@register_encoder("gnn")
class GNN(Encoder):
    """Each node hears itself, its first and second child and its parent. The nodes' mean and maximum are read out."""

    EDGE_TYPES = 4
    FROM_PARENT = 3

    def __init__(self, architecture: Architecture, vocabulary: Sequence[str], dropout: float) -> None:
        super().__init__(architecture, vocabulary, dropout)
        channels = architecture.hidden_channels
        self.convs = nn.ModuleList(
            TypedConv(channels, architecture.feedforward_channels, self.EDGE_TYPES)
            for _ in range(architecture.num_layers)
        )
        self.readout = nn.Sequential(nn.Linear(3 * channels, channels), nn.LayerNorm(channels))

    def forward(self, trees: TreeBatch) -> Tensor:
        graph = trees.to_graph()
        node, parent = graph.edge_index
        slots = self.EDGE_TYPES
        targets = [node * slots, parent * slots + graph.edge_type, node * slots + self.FROM_PARENT]
        edge_index = torch.stack([torch.cat([node, node, parent]), torch.cat(targets)])
        x = self.dropout(self.embedding(trees.tokens))
        for conv in self.convs:
            x = x + self.dropout(conv(x.flatten(0, 1), edge_index).view_as(x))
        mask = trees.mask[..., None]
        mean = (x * mask).sum(1) / mask.sum(1)
        pooled: Tensor = self.readout(torch.cat([x[:, 0], mean, x.masked_fill(~mask, -torch.inf).max(1).values], dim=1))
        return pooled
