"""A network as ONNX, for a program that has no Python."""

import json
import logging
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lit_symrank.errors import InputError
from lit_symrank.expr.tokens import VOCABULARY
from lit_symrank.expr.tree import tree_reader
from lit_symrank.files import DESCRIPTION, atomic_path
from lit_symrank.graphs import Forest, TreeBatch
from lit_symrank.nn.network import Prediction, RankingNetwork
from lit_symrank.nn.symbols import GraphTensors, SymbolNetwork
from lit_symrank.prover.clauses import ClauseSet
from lit_symrank.prover.graph import clause_graph


class _OnTrees(nn.Module):
    """The inputs are a `TreeBatch`'s tensors and the outputs a `Prediction`'s."""

    def __init__(self, network: RankingNetwork) -> None:
        super().__init__()
        self.network = network
        read = tree_reader(network.spec.architecture.algebra)
        example = Forest.of([read(text, None) for text in ("x*sin(x)", "x", "1/x")]).batch(np.arange(3))
        self.inputs = {"tokens": example.tokens, "parents": example.parents}
        self.shapes = [{0: "trees", 1: "length"}] * 2
        if example.measures is not None:
            self.inputs["measures"] = example.measures
            self.shapes.append({0: "trees"})
        self.outputs = Prediction._fields[: 2 + network.spec.timed]

    def forward(self, tokens: Tensor, parents: Tensor, measures: Tensor | None = None) -> tuple[Tensor, ...]:
        prediction: Prediction = self.network(TreeBatch(tokens, parents, measures=measures))
        return prediction.outputs()


class _OnGraph(nn.Module):
    """The inputs are a `ClauseGraph`'s arrays, and the output is each node's weight or cost."""

    def __init__(self, network: SymbolNetwork) -> None:
        super().__init__()
        self.network = network
        self.inputs = GraphTensors.of(clause_graph(ClauseSet("cnf(a, plain, (f(X1)=c|~p(X1))).")))._asdict()
        self.shapes = [{0: "nodes"}, {1: "edges"}, {0: "edges"}, {0: "edges"}]
        self.outputs = ("values",)

    def forward(self, x: Tensor, edge_index: Tensor, edge_type: Tensor, edge_weight: Tensor) -> Tensor:
        values: Tensor = self.network(GraphTensors(x, edge_index, edge_type, edge_weight))
        return values


def save_onnx(network: RankingNetwork | SymbolNetwork, description: dict[str, Any], path: Path) -> None:
    if find_spec("onnxscript") is None:
        raise InputError("ONNX export needs the onnx extra: pip install '.[onnx]' in the checkout")
    wrapped = _OnGraph(network) if isinstance(network, SymbolNetwork) else _OnTrees(network)
    if "vocabulary" in description:
        description = description | {"vocabulary": VOCABULARY}  # The graph takes today's token numbers.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():  # the exporter's notes on its own internals
        program = torch.onnx.export(
            wrapped.eval(),
            tuple(wrapped.inputs.values()),
            input_names=list(wrapped.inputs),
            output_names=wrapped.outputs,
            dynamic_shapes=tuple(wrapped.shapes),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    # The exporter notes each node's Python stack, with paths from this machine.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    program.model.metadata_props[DESCRIPTION] = json.dumps(description)
    with atomic_path(path) as scratch:
        scratch.write_bytes(program.model_proto.SerializeToString())
