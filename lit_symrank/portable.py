"""Runs a model that was exported as ONNX. It loads in a small part of the time that torch takes to import."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from lit_symrank.errors import InputError
from lit_symrank.expr import Tree
from lit_symrank.expr.tokens import CHILDREN, PAD, UNKNOWN_BINARY, UNKNOWN_CONSTANT, UNKNOWN_UNARY
from lit_symrank.expr.tree import MeasuredTree, tree_reader
from lit_symrank.files import DESCRIPTION, read_once

Floats = NDArray[np.float32]

MAX_TOKENS = 400
"""On a longer tree a model would cost more time than it saves."""


class Outputs(NamedTuple):
    """What `nn.network.Prediction` describes, as arrays."""

    scores: Floats
    solves: Floats
    log_seconds: Floats | None = None

    @classmethod
    def of(cls, arrays: Sequence[Floats], has_stage_one: bool) -> "Outputs":
        """Best-method classification leaves `solves` untrained. Its scores are log-odds, and serve for both."""
        return cls(arrays[0], arrays[1 if has_stage_one else 0], *arrays[2:])


def open_onnx(path: Path) -> tuple[onnxruntime.InferenceSession, dict[str, Any]]:
    """A session, and the model's description."""
    options = onnxruntime.SessionOptions()
    # With no threads of its own it survives a fork, and one small tree gains nothing from them.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    content = path.read_bytes()  # Given a path, the runtime would open other files that the model names.
    try:
        session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        return session, dict(json.loads(session.get_modelmeta().custom_metadata_map[DESCRIPTION]))
    except Exception as error:  # A damaged or foreign file can fail in any way.
        raise InputError(f"{path}: not an ONNX model from `export`, or a damaged one") from error


class PortableModel:
    def __init__(self, path: Path) -> None:
        self._session, description = open_onnx(path)
        if "advice" in description:
            raise InputError(f"{path}: is a model for `prove`, not for integrands")
        try:
            self.methods: list[str] = description["methods"]
            self.threshold: float = description["threshold"]
            self._has_stage_one = description["architecture"]["framing"] != "classification"
            self.read = tree_reader(description["architecture"].get("algebra", False))
            self.fixed_order: list[str] = description["fixed_order"]
            ids = {token: number for number, token in enumerate(description["vocabulary"])}
            unknown = [ids[token] for token in (UNKNOWN_CONSTANT, UNKNOWN_UNARY, UNKNOWN_BINARY)]
        except (KeyError, TypeError) as error:
            raise InputError(f"{path}: damaged: its description is incomplete") from error
        self._ids = {token: ids.get(token, unknown[children]) for token, children in CHILDREN.items()}

    def outputs(self, trees: Sequence[Tree]) -> Outputs:
        length = max(len(tree.tokens) for tree in trees)
        tokens = [
            [self._ids[token] for token in (*tree.tokens, *[PAD] * (length - len(tree.tokens)))] for tree in trees
        ]
        parents = [[*tree.parents, *range(len(tree.parents), length)] for tree in trees]
        inputs = {"tokens": np.array(tokens, np.int64), "parents": np.array(parents, np.int64)}
        if measures := [tree.measures for tree in trees if isinstance(tree, MeasuredTree)]:
            inputs["measures"] = np.stack(measures)
        return Outputs.of(self._session.run(None, inputs), self._has_stage_one)

    def rank_trees(self, trees: Sequence[Tree]) -> list[list[str]]:
        """As `Ranker.rank_trees`. One tree at a time, since a batch would run as long as its deepest."""
        orders = []
        for tree in trees:
            scores, solves, _ = self.outputs([tree])
            passed = solves[0] >= np.log(self.threshold / (1 - self.threshold))
            order = np.lexsort([-np.where(passed, scores[0], solves[0]), ~passed])
            orders.append([self.methods[number] for number in order])
        return orders


@read_once
def load_portable(path: Path) -> PortableModel:
    return PortableModel(path)
