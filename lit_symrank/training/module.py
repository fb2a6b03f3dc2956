"""The LightningModule: it wraps a `RankingNetwork` with a loss, metrics and an optimiser."""

import os
from dataclasses import asdict, fields, replace
from importlib.metadata import version
from inspect import signature
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from lightning.pytorch import LightningModule
from torch import Tensor

from lit_symrank.datamodules import IntegrandDataModule
from lit_symrank.datamodules.batches import Batch, BatchDataset, run_seed
from lit_symrank.errors import InputError
from lit_symrank.graphs import TreeBatch
from lit_symrank.nn import storage
from lit_symrank.nn.losses import framing_loss, timing_loss
from lit_symrank.nn.network import Prediction, RankingNetwork
from lit_symrank.nn.spec import Architecture, Framing, ModelSpec
from lit_symrank.training.fixed_order import best_fixed_order
from lit_symrank.training.metrics import MEASURES, POLICIES, ExactMean, measure

_WARM_UP = 0.05
_FIXED_ORDER_ROWS = 100_000
_METRIC_NAMES = ["loss", *(prefix + name for prefix in POLICIES.values() for name in MEASURES)]


class RankerModule(LightningModule):
    """Learns in which order to try the methods on an integrand.

    Args:
        encoder: lstm, tree_lstm, transformer, tree_transformer, gnn, or a name you registered.
        framing: What is learned: which methods are best, or which work and then their sizes or their order.
        hidden_channels: The encoder's width.
        num_layers: The encoder's depth. The TreeLSTM has one layer.
        num_heads: Attention heads, for the transformers.
        feedforward_channels: Width of the feed-forward layers, for the transformers and the GNN.
        dropout: The share of channels dropped in training.
        threshold: Stage one passes a method whose predicted chance of working is at least this.
        learning_rate: AdamW's peak rate. It rises for the first 5% of training and then falls to zero.
        weight_decay: AdamW's, on matrices only.
        methods: The methods to rank. By default, all that the data has.
        init_from: A checkpoint or export to fine-tune. It sets the encoder and its sizes.
        freeze_encoder: Train only the head.
        compile: Run the network through `torch.compile`.
    """

    network: RankingNetwork

    def __init__(
        self,
        encoder: str = "tree_lstm",
        framing: Framing = "ranking",
        hidden_channels: int = 96,
        num_layers: int = 3,
        num_heads: int = 4,
        feedforward_channels: int = 128,
        dropout: float = 0.2,
        threshold: float = 0.15,
        learning_rate: float = 0.01,
        weight_decay: float = 0.2,
        methods: list[str] | None = None,
        init_from: str | Path | None = None,
        freeze_encoder: bool = False,
        compile: bool = False,
    ) -> None:
        super().__init__()
        if not (0 <= dropout < 1 and learning_rate > 0 and weight_decay >= 0):
            raise InputError("dropout must be from 0 to below 1, learning_rate above 0, and weight_decay at least 0")
        if freeze_encoder and init_from is None:
            raise InputError("freeze_encoder needs a trained encoder: give init_from")
        init_from = None if init_from is None else os.fspath(init_from)  # hyperparameters are plain data
        self.save_hyperparameters()
        self.means = ExactMean(len(_METRIC_NAMES))
        # Set by `TimeBudget`, so that the learning rate reaches zero as the time runs out.
        self.budget_spent = 0.0

    @classmethod
    def load_from_checkpoint(cls, checkpoint_path: str | Path, **overrides: Any) -> Self:  # type: ignore[override]
        """Load a checkpoint or an export. Unlike Lightning's own loader, this imports nothing that the file names."""
        checkpoint = storage.read_checkpoint(checkpoint_path)
        module = cls(**stored_options(checkpoint, checkpoint_path) | overrides)
        module.restore(checkpoint, checkpoint_path)
        return module

    @property
    def spec(self) -> ModelSpec:
        if not hasattr(self, "network"):
            raise InputError("this model has no trained weights: fit it, or give a checkpoint")
        return self.network.spec

    def restore(self, checkpoint: storage.Checkpoint, name: object = "the checkpoint") -> None:
        network = storage.restore_network(checkpoint, name, self.hparams["dropout"])
        network.spec = replace(network.spec, threshold=self.hparams["threshold"])
        self._adopt(network)

    def _adopt(self, network: RankingNetwork) -> None:
        self.network = network
        self.save_hyperparameters({**self.hparams, **asdict(self.spec.architecture), "methods": self.spec.methods})
        network.encoder.requires_grad_(not self.hparams["freeze_encoder"])
        network.encoder.train(not self.hparams["freeze_encoder"])
        fixed_order = [self.spec.methods.index(method) for method in self.spec.fixed_order]
        self.register_buffer("fixed_order", torch.tensor(fixed_order), persistent=False)
        if self.hparams["compile"]:
            network.compile(dynamic=True)

    def setup(self, stage: str) -> None:
        if stage == "fit" and not hasattr(self, "network"):
            self._adopt(self._new_network(self._data))

    def _new_network(self, data: IntegrandDataModule) -> RankingNetwork:
        options, rows = self.hparams, data.splits.train
        methods = options["methods"] or data.corpus.methods
        dataset = BatchDataset(data.corpus, methods)
        if not dataset.present.all():
            raise InputError(f"{data.path}: has no method {', '.join(np.array(methods)[~dataset.present])}")
        order = best_fixed_order(dataset.outcomes(rows[:: len(rows) // _FIXED_ORDER_ROWS + 1]))
        recipe = {name: options[name] for name in ("dropout", "learning_rate", "weight_decay", "freeze_encoder")}
        recipe |= {"batch_size": data.batch_size, "max_epochs": self.trainer.max_epochs}
        spec = ModelSpec(
            Architecture(**{field.name: options[field.name] for field in fields(Architecture)}),
            methods,
            options["threshold"],
            fixed_order=[methods[number] for number in order],
            trained_tokens=data.corpus.forest.distinct_tokens(dataset.trees(rows)[0]),
            timed=data.corpus.times is not None,
            provenance=data.provenance
            | {"seed": run_seed(), "recipe": recipe}
            | {package: version(package) for package in ("lit-symrank", "torch")},
        )
        if options["init_from"] is None:
            return RankingNetwork(spec, options["dropout"])
        source = storage.load_network(options["init_from"])
        newly_trained = [] if options["freeze_encoder"] else spec.trained_tokens
        spec = replace(
            spec,
            architecture=replace(source.spec.architecture, framing=options["framing"]),
            vocabulary=source.spec.vocabulary,
            trained_tokens=sorted({*source.spec.trained_tokens, *newly_trained}),
            provenance=spec.provenance | {"fine_tuned_from": source.spec.provenance},
        )
        network = RankingNetwork(spec, options["dropout"])
        network.inherit(source)
        return network

    def on_save_checkpoint(self, checkpoint: storage.Checkpoint) -> None:
        description = checkpoint[storage.DESCRIPTION] = storage.describe(self.spec)
        description["provenance"]["steps"] = self.global_step

    def on_load_checkpoint(self, checkpoint: storage.Checkpoint) -> None:
        self.restore(checkpoint)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        groups: list[dict[str, Any]] = [
            {"params": [parameter for parameter in trained if parameter.ndim > 1]},
            {"params": [parameter for parameter in trained if parameter.ndim <= 1], "weight_decay": 0.0},
        ]
        return torch.optim.AdamW(
            groups,
            lr=self.hparams["learning_rate"],
            betas=(0.9, 0.98),
            weight_decay=self.hparams["weight_decay"],
            fused=not self.trainer.gradient_clip_val,  # mixed precision cannot clip for a fused optimiser
        )

    def on_train_start(self) -> None:
        steps = self.trainer.estimated_stepping_batches
        self._total_steps = steps if steps > 0 else float("inf")
        # Unknown, for the rest of an epoch that a resumed run joins part-way.
        self._epoch_loss = torch.tensor(torch.nan, device=self.device)

    def on_train_epoch_start(self) -> None:
        self._epoch_loss = torch.zeros((), device=self.device)

    def on_train_batch_start(self, batch: Batch, batch_idx: int) -> None:
        progress = max((self.global_step + 0.5) / self._total_steps, self.budget_spent)
        # A run with no end has no schedule.
        factor = max(0.0, min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))) if progress else 1.0
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = self.hparams["learning_rate"] * factor

    def forward(self, trees: TreeBatch) -> Prediction:
        prediction: Prediction = self.network(trees)
        return prediction

    def _predict(self, batch: Batch) -> Prediction:
        prediction: Prediction = self(batch.trees)
        if batch.tree_of is None:
            return prediction
        return Prediction(*(output.gather(0, batch.tree_of) for output in prediction.outputs()))

    def _losses(self, prediction: Prediction, batch: Batch) -> Tensor:
        losses = framing_loss(self.spec.architecture.framing, prediction, batch.outcomes)
        if prediction.log_seconds is None or batch.times is None:
            return losses
        return losses + timing_loss(prediction.log_seconds, batch.times)

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        loss = self._losses(self._predict(batch), batch).sum()
        self._epoch_loss += loss.detach()
        # Not the mean, so that a row weighs the same in a short batch and on any number of processes.
        return loss * (self.trainer.world_size / self._data.batch_size)

    def on_train_epoch_end(self) -> None:
        self.log("train/loss", self._epoch_loss / len(self._data.splits.train), sync_dist=True, reduce_fx="sum")
        self._fill_unseen_tokens()

    def on_validation_start(self) -> None:
        if self.trainer.state.fn == "fit":
            self._fill_unseen_tokens()

    def _fill_unseen_tokens(self) -> None:
        if not self.hparams["freeze_encoder"]:
            self.network.encoder.embedding.fill_unseen(set(self.spec.trained_tokens))

    def validation_step(self, batch: Batch, batch_idx: int) -> Tensor:
        """Returns `[rows, POLICIES, methods]`, each policy's order."""
        prediction = self._predict(batch)
        fixed_order = self.get_buffer("fixed_order").expand_as(prediction.scores)
        orders = [self.network.order(prediction), self.network.order(prediction, stage_one=False), fixed_order]
        loss = self._losses(prediction, batch)
        values = torch.cat([loss[:, None], *(measure(order, batch.outcomes) for order in orders)], dim=1)
        self.means.update(values, batch.outcomes.answered.any(1))
        return torch.stack(orders, dim=1)

    def test_step(self, batch: Batch, batch_idx: int) -> Tensor:
        return self.validation_step(batch, batch_idx)

    def predict_step(self, batch: Batch, batch_idx: int) -> Tensor:
        """Returns `[rows, methods]`, the order to try."""
        return self.network.order(self._predict(batch))

    def on_validation_epoch_end(self) -> None:
        self._log_means("val")

    def on_test_epoch_end(self) -> None:
        self._log_means("test")

    def _log_means(self, part: str) -> None:
        for name, mean in zip(_METRIC_NAMES, self.means.compute().tolist(), strict=True):
            # Already the same on every process, so `max` changes nothing; it only tells Lightning that it is.
            self.log(f"{part}/{name}", mean, prog_bar=name == "exact_match", sync_dist=True, reduce_fx="max")
        self.means.reset()

    @property
    def _data(self) -> IntegrandDataModule:
        data: IntegrandDataModule = self.trainer.datamodule  # type: ignore[attr-defined]
        return data


def stored_options(checkpoint: storage.Checkpoint, name: object) -> dict[str, Any]:
    """The `RankerModule` options that a model file records."""
    spec = storage.restore_network(checkpoint, name).spec
    known = signature(RankerModule.__init__).parameters.keys() - {"self", "compile"}
    options = {key: value for key, value in checkpoint.get("hyper_parameters", {}).items() if key in known}
    return options | asdict(spec.architecture) | {"methods": spec.methods, "threshold": spec.threshold}
