"""The network that gives each symbol of a prover's problem a weight, or a cost in the precedence."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lit_symrank.errors import InputError
from lit_symrank.nn.spec import Architecture, SymbolSpec
from lit_symrank.prover.graph import EDGE_TYPES, FEATURES, ClauseGraph, Floats

_RIVALS = 64
# From a difference in log weight, or in cost, to log-odds. Chosen by cross-validation.
_SHARPNESS = {"weights": 4.0, "precedence": 10.0}


class GraphTensors(NamedTuple):
    """A `ClauseGraph`, or several side by side."""

    x: Tensor
    edge_index: Tensor
    edge_type: Tensor
    edge_weight: Tensor

    @classmethod
    def of(cls, graph: ClauseGraph) -> "GraphTensors":
        return cls(*map(torch.from_numpy, graph))


class DirectRanker(nn.Module):
    """Köppel et al.'s head: one neuron with no bias, on the difference of two items' features.

    Whatever its weights, the comparison is reflexive, antisymmetric and transitive, and agrees with `score`.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.output = nn.Linear(channels, 1, bias=False)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        """`[..., channels]` twice to `[...]`: the log-odds that `first` scores higher."""
        return self.score(first - second)

    def score(self, features: Tensor) -> Tensor:
        scores: Tensor = self.output(features).squeeze(-1)
        return scores


class ClauseGNN(nn.Module):
    def __init__(self, architecture: Architecture, dropout: float) -> None:
        from lit_symrank.nn.message_passing import TypedConv  # PyG takes seconds to import

        super().__init__()
        self.channels = channels = architecture.hidden_channels
        self.embedding = nn.Linear(FEATURES, channels)
        self.convs = nn.ModuleList(
            TypedConv(channels, architecture.feedforward_channels, EDGE_TYPES) for _ in range(architecture.num_layers)
        )
        self.readout = nn.Sequential(nn.LayerNorm(channels), nn.Linear(channels, channels), nn.GELU())
        self.dropout = nn.Dropout(dropout)

    def forward(self, graph: GraphTensors, wanted: Tensor | slice) -> Tensor:
        sources, targets = graph.edge_index
        edge_index = torch.stack([sources, targets * EDGE_TYPES + graph.edge_type])
        x = start = self.embedding(graph.x)
        for conv in self.convs:
            x = x + conv(x, edge_index, graph.edge_weight)
        # Dropping what the neighbours said, and not a symbol's own counts, keeps the model from leaning on them.
        features: Tensor = self.readout(start[wanted] + self.dropout((x - start)[wanted]))
        return features


class SymbolCounts(nn.Module):
    """The baseline: each symbol's own features, so that the whole model is a linear RankNet."""

    channels = FEATURES

    def __init__(self, architecture: Architecture, dropout: float) -> None:
        super().__init__()

    def forward(self, graph: GraphTensors, wanted: Tensor | slice) -> Tensor:
        return graph.x[wanted]


_ENCODERS: dict[str, type[ClauseGNN | SymbolCounts]] = {"gnn": ClauseGNN, "linear": SymbolCounts}


class SymbolNetwork(nn.Module):
    def __init__(self, spec: SymbolSpec, dropout: float = 0.0) -> None:
        super().__init__()
        if (name := spec.architecture.encoder) not in _ENCODERS:
            raise InputError(f"a prover's problems need the encoder {' or '.join(_ENCODERS)}, not {name}")
        self.spec = spec
        self.encoder = _ENCODERS[name](spec.architecture, dropout)
        self.head = DirectRanker(self.encoder.channels)

    @property
    def encoders(self) -> list[nn.Module]:
        return [self.encoder]

    def forward(self, graph: GraphTensors, wanted: Tensor | slice = slice(None)) -> Tensor:
        """The weight or cost of each `wanted` node. Only a symbol's means anything."""
        outputs = self.head.score(self.encoder(graph, wanted)).float()
        return 1 + F.softplus(outputs) if self.spec.advice == "weights" else outputs

    def margins(self, graph: GraphTensors, symbols: Tensor, first: Tensor, second: Tensor) -> Tensor:
        """`[problems, items, rivals]`: the log-odds that an item of `first` is the lighter or cheaper of a pair.

        A precedence has one rival, at its own place in `second`. Every clause has the same `_RIVALS`.

        Args:
            symbols: `[problems, symbols]`, their nodes.
            first: `[problems, items, symbols]`: how much each symbol counts in a clause, or in a precedence.
            second: The same.
        """
        if self.spec.advice == "weights":
            weights: Tensor = self(graph, symbols)[:, None]
            # E's choice depends on ratios of weights, and a difference would be ruled by the longest clauses.
            own, rivals = ((counts * weights).sum(-1).log1p() for counts in (first, second[:, :_RIVALS]))
            return _SHARPNESS["weights"] * (rivals[:, None] - own[..., None])
        features = self.encoder(graph, symbols)
        margins: Tensor = self.head(second @ features, first @ features).float()
        return _SHARPNESS["precedence"] * margins[..., None]

    @torch.no_grad()
    def values(self, graph: ClauseGraph) -> Floats:
        values: Floats = self(GraphTensors.of(graph)).numpy()
        return values
