"""What every encoder is, and the registry that lets a model file name one without naming code."""

from collections.abc import Callable, Sequence
from importlib import import_module

from torch import Tensor, nn

from lit_symrank.errors import InputError
from lit_symrank.graphs import TreeBatch
from lit_symrank.nn.layers import ChannelDropout, TokenEmbedding
from lit_symrank.nn.spec import Architecture


class Encoder(nn.Module):
    """Turns a batch of trees into `[trees, hidden_channels]`. A tree's vector does not depend on the others."""

    def __init__(self, architecture: Architecture, vocabulary: Sequence[str], dropout: float) -> None:
        super().__init__()
        self.embedding = TokenEmbedding(vocabulary, architecture.hidden_channels)
        self.dropout = ChannelDropout(dropout)

    def forward(self, trees: TreeBatch) -> Tensor:
        raise NotImplementedError


# Imported when first asked for, since PyG takes seconds to import.
BUILT_IN_ENCODERS = {
    "lstm": "lit_symrank.nn.recurrent",
    "tree_lstm": "lit_symrank.nn.recurrent",
    "transformer": "lit_symrank.nn.transformer",
    "tree_transformer": "lit_symrank.nn.transformer",
    "gnn": "lit_symrank.nn.message_passing",
}
_REGISTERED: dict[str, type[Encoder]] = {}


def register_encoder(name: str) -> Callable[[type[Encoder]], type[Encoder]]:
    """A class decorator that makes an encoder available as `--model.encoder=NAME`."""

    def register(cls: type[Encoder]) -> type[Encoder]:
        _REGISTERED[name] = cls
        return cls

    return register


def encoder_class(name: str) -> type[Encoder]:
    if name in BUILT_IN_ENCODERS:
        import_module(BUILT_IN_ENCODERS[name])
    if name not in _REGISTERED:
        raise InputError(f"no encoder is named {name!r}; there are {', '.join(BUILT_IN_ENCODERS | _REGISTERED)}")
    return _REGISTERED[name]
