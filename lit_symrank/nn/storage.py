"""The model file: one description, held in a Lightning checkpoint or a safetensors export.

Reading one runs no code and imports nothing that it names.
"""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from lit_symrank.errors import InputError
from lit_symrank.files import DESCRIPTION, atomic_path
from lit_symrank.nn.network import RankingNetwork
from lit_symrank.nn.spec import Architecture, ModelSpec, SymbolSpec
from lit_symrank.nn.symbols import SymbolNetwork

# Each format only adds to the one before, with defaults that keep its meaning.
FORMAT = 2
_PREFIX = "network."
_ZIP_MAGIC = b"PK\x03\x04"

Checkpoint = dict[str, Any]
Network = RankingNetwork | SymbolNetwork


def describe(spec: ModelSpec | SymbolSpec) -> dict[str, Any]:
    return {"format": FORMAT, **asdict(spec)}


def read_checkpoint(path: str | os.PathLike[str]) -> Checkpoint:
    """A checkpoint's contents. An export reads as a checkpoint that has only a description and weights."""
    with open(path, "rb") as file:
        is_zip = file.read(len(_ZIP_MAGIC)) == _ZIP_MAGIC
    try:
        checkpoint = torch.load(Path(path), map_location="cpu", weights_only=True) if is_zip else _read_export(path)
        version = checkpoint[DESCRIPTION]["format"]
    except Exception as error:  # a damaged or foreign file can fail in any way, and torch's advice is to trust it
        raise InputError(f"{path}: not a lit_symrank checkpoint or export, or a damaged one") from error
    if version not in range(1, FORMAT + 1):
        raise InputError(f"{path}: has format {version!r}, and this release reads up to {FORMAT}; upgrade lit-symrank")
    return dict(checkpoint)


def _read_export(path: str | os.PathLike[str]) -> Checkpoint:
    with safetensors.safe_open(path, framework="pt") as file:
        weights = {_PREFIX + name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        return {DESCRIPTION: json.loads(file.metadata()[DESCRIPTION]), "state_dict": weights}


def restore_network(checkpoint: Checkpoint, name: object, dropout: float = 0.0) -> Network:
    """The trained network in a checkpoint, which errors call `name`."""
    try:
        fields = {key: value for key, value in checkpoint[DESCRIPTION].items() if key != "format"}
        architecture = Architecture(**fields.pop("architecture"))
        weights = {key.removeprefix(_PREFIX): value for key, value in checkpoint["state_dict"].items()}
        _check_size(architecture, weights)
        with torch.random.fork_rng(devices=[]):  # loading a model leaves the caller's random numbers alone
            network = (
                SymbolNetwork(SymbolSpec(architecture, **fields), dropout)
                if "advice" in fields
                else RankingNetwork(ModelSpec(architecture, **fields), dropout)
            )
        network.load_state_dict(weights)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except (AttributeError, KeyError, RuntimeError, TypeError) as error:
        raise InputError(f"{name}: damaged: its weights do not match its description") from error
    return network


def _check_size(architecture: Architecture, weights: Mapping[str, Tensor]) -> None:
    """A small file must not make us allocate a huge network before the mismatch is noticed."""
    least = 0 if architecture.encoder == "linear" else architecture.members * architecture.hidden_channels**2
    if sum(weight.numel() for weight in weights.values()) < least:
        raise InputError("damaged: it holds too few weights for its description")


def load_network(path: str | os.PathLike[str]) -> Network:
    return restore_network(read_checkpoint(path), path).eval()


def export_network(network: Network, path: Path) -> None:
    """One small safetensors file or, if the name ends in `.onnx`, an ONNX model."""
    if path.suffix.lower() == ".onnx":
        from lit_symrank.nn.onnx_export import save_onnx

        save_onnx(network, describe(network.spec), path)
    else:
        save_export(network, path)


def save_export(network: Network, path: Path) -> None:
    weights = {name: tensor.detach().cpu().contiguous() for name, tensor in network.state_dict().items()}
    with atomic_path(path) as scratch:
        scratch.write_bytes(safetensors.torch.save(weights, {DESCRIPTION: json.dumps(describe(network.spec))}))
