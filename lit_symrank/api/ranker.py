"""Using a trained ranker, without Lightning."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from lit_symrank import shipped
from lit_symrank.errors import ExpressionError, InputError
from lit_symrank.expr import Expression, Tree
from lit_symrank.expr.tree import tree_reader
from lit_symrank.graphs import Forest, TreeBatch, batches_by_length
from lit_symrank.nn.network import Prediction, RankingNetwork
from lit_symrank.nn.storage import export_network, load_network

_BATCH_SIZE = 256


class Ranker:
    """Says in which order to try the methods on an integrand.

    Integrands are text, in SymPy or Maple syntax, or SymPy expressions. Unless `variable` is given, it is x, or the
    only symbol, or the only one with a usual name for a variable.
    """

    def __init__(self, network: RankingNetwork) -> None:
        self.network = network.eval()
        self.read = tree_reader(network.spec.architecture.algebra)

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None, device: str | torch.device = "cpu") -> "Ranker":
        """Load a Lightning checkpoint or an export. No other file is needed. With no path, the shipped model."""
        network = load_network(shipped.METHOD_RANKER if path is None else path)
        if not isinstance(network, RankingNetwork):
            raise InputError(f"{path}: is a model for `prove`, not for integrands")
        return cls(network.to(device))

    @property
    def methods(self) -> list[str]:
        return list(self.network.spec.methods)

    def rank(
        self, integrands: Iterable[Expression], variable: "Expression | None" = None, stage_one: bool = True
    ) -> list[list[str]]:
        """For each integrand, all the methods in the order to try."""
        return self.rank_trees(self._trees(integrands, variable), stage_one)

    def rank_trees(self, trees: Sequence[Tree], stage_one: bool = True) -> list[list[str]]:
        methods = self.network.spec.methods
        orders = self._map(lambda batch: self.network.order(self.network(batch), stage_one), trees)
        return [[methods[number] for number in order] for order in orders.tolist()]

    def predict(self, integrands: Iterable[Expression], variable: "Expression | None" = None) -> Prediction:
        """The raw outputs, each `[n, methods]` in the order of `methods`."""
        return self.predict_trees(self._trees(integrands, variable))

    def predict_trees(self, trees: Sequence[Tree]) -> Prediction:
        return Prediction(*self._map(lambda batch: torch.stack(self.network(batch).outputs(), dim=1), trees).unbind(1))

    def embed(self, integrands: Iterable[Expression], variable: "Expression | None" = None) -> Tensor:
        """`[n, width]`: what the encoder hands to the head. An ensemble's members are side by side."""
        return self._map(self.network.embed, self._trees(integrands, variable))

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write one small safetensors file that `load` reads, or, if the name ends in `.onnx`, an ONNX model."""
        export_network(self.network, Path(path))

    @torch.no_grad()
    def _map(self, function: Callable[[TreeBatch], Tensor], trees: Sequence[Tree]) -> Tensor:
        if not trees:
            return self._map(function, [self.read("x", None)])[:0]
        forest, device = Forest.of(trees), self.network.head.output.weight.device
        batches = batches_by_length(forest.lengths, _BATCH_SIZE)
        outputs = [function(forest.batch(rows).to(device)) for rows in batches]
        return torch.cat(outputs).cpu()[np.concatenate(batches).argsort()]

    def _trees(self, integrands: Iterable[Expression], variable: "Expression | None") -> list[Tree]:
        if isinstance(integrands, str) or not isinstance(integrands, Iterable):
            raise TypeError("expected a list of integrands; write [f] for one")
        trees = []
        for index, integrand in enumerate(integrands):
            try:
                trees.append(self.read(integrand, variable))
            except ExpressionError as error:
                raise ExpressionError(f"integrands[{index}]: {error}") from None
        return trees
