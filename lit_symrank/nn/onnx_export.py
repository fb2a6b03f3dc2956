"""A network as ONNX, for a program that has no Python."""

import json
import logging
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from lit_symrank.errors import InputError
from lit_symrank.expr import to_tree
from lit_symrank.expr.tokens import VOCABULARY
from lit_symrank.files import atomic_path
from lit_symrank.graphs import Forest, TreeBatch
from lit_symrank.nn.network import Prediction, RankingNetwork
from lit_symrank.nn.storage import DESCRIPTION, describe


class _OnTensors(nn.Module):
    def __init__(self, network: RankingNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, tokens: Tensor, parents: Tensor) -> tuple[Tensor, ...]:
        prediction: Prediction = self.network(TreeBatch(tokens, parents))
        return prediction.outputs()


def save_onnx(network: RankingNetwork, path: Path) -> None:
    """The inputs are a `TreeBatch`'s tensors and the outputs a `Prediction`'s. The metadata holds the description."""
    if find_spec("onnxscript") is None:
        raise InputError("ONNX export needs the onnx extra: pip install '.[onnx]' in the checkout")
    example = Forest.of([to_tree("x*sin(x)"), to_tree("x"), to_tree("1/x")]).batch(np.arange(3))
    shape = {0: "trees", 1: "length"}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():  # the exporter's notes on its own internals
        program = torch.onnx.export(
            _OnTensors(network).eval(),
            (example.tokens, example.parents),
            input_names=["tokens", "parents"],
            output_names=Prediction._fields[: 2 + network.spec.timed],
            dynamic_shapes=(shape, shape),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    # The exporter notes each node's Python stack, with paths from this machine.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    program.model.metadata_props[DESCRIPTION] = json.dumps(describe(network.spec) | {"vocabulary": VOCABULARY})
    with atomic_path(path) as scratch:
        scratch.write_bytes(program.model_proto.SerializeToString())
