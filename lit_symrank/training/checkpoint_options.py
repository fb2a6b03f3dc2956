"""How a model file named on the command line settles the other options."""

import logging
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from jsonargparse import Namespace

from lit_symrank.errors import InputError
from lit_symrank.nn.spec import Architecture
from lit_symrank.nn.storage import Checkpoint
from lit_symrank.training.module import stored_options

log = logging.getLogger(__name__)

# What a resumed run needs in order to go on as it began. Never an option that names a class.
RUN_OPTIONS = (
    "seed_everything",
    "budget.seconds",
    "trainer.max_epochs",
    "trainer.max_steps",
    "trainer.precision",
    "trainer.accumulate_grad_batches",
    "trainer.gradient_clip_val",
    "trainer.limit_train_batches",
)
_DATA_OPTIONS = ("path", "batch_size", "objective", "length_blur", "max_training_rows")
_ARCHITECTURE = tuple(f"model.{field.name}" for field in fields(Architecture))


def defaults_from(checkpoint: Checkpoint, name: str, *, fine_tuning: bool, resuming: bool) -> dict[str, Any]:
    """The options that the file records, for the command line to override."""
    defaults = {f"model.{key}": value for key, value in stored_options(checkpoint, name).items()}
    if fine_tuning:
        return {key: defaults[key] for key in (*_ARCHITECTURE, "model.threshold") if key in defaults}
    data, run = (checkpoint.get(key, {}) for key in ("datamodule_hyper_parameters", "run_options"))
    defaults |= {f"data.{key}": data[key] for key in _DATA_OPTIONS if key in data}
    if resuming:
        if "optimizer_states" not in checkpoint:
            raise InputError(f"{name}: holds no training state to resume; to fine-tune it, use --model.init_from")
        defaults |= {key: run[key] for key in RUN_OPTIONS if key in run}
    return defaults


def keep_architecture(
    config: Namespace, defaults: dict[str, Any], arguments: Sequence[str], *, fine_tuning: bool
) -> None:
    """Weights fix the architecture. A flag that says otherwise is an error; a shared config file gives way."""
    flags = {argument.partition("=")[0] for argument in arguments}
    fixed = (
        [key for key in _ARCHITECTURE if key != "model.framing"] if fine_tuning else [*_ARCHITECTURE, "model.methods"]
    )
    for key in fixed:
        if config[key] != defaults[key]:
            if f"--{key}" in flags:
                raise InputError(f"--{key}={config[key]} does not fit the checkpoint, which has {defaults[key]}")
            if config[key] is not None:
                log.info("Using the checkpoint's %s=%s, not the config's %s", key, defaults[key], config[key])
            config[key] = defaults[key]
