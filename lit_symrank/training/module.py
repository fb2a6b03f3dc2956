"""The LightningModule: the one training loop. What is ranked, and so the network and loss, follows from the data."""

import os
from dataclasses import asdict, fields, replace
from importlib.metadata import version
from inspect import signature
from pathlib import Path
from typing import Any, Self

import torch
from lightning.pytorch import LightningModule
from torch import Tensor

from lit_symrank.datamodules import ProblemDataModule
from lit_symrank.datamodules.base import RankingDataModule
from lit_symrank.datamodules.batches import Batch, run_seed
from lit_symrank.errors import InputError
from lit_symrank.files import DESCRIPTION
from lit_symrank.graphs import TreeBatch
from lit_symrank.nn import storage
from lit_symrank.nn.network import Prediction, RankingNetwork
from lit_symrank.nn.spec import Architecture, Framing, ModelSpec, SymbolSpec
from lit_symrank.training.means import ExactMean
from lit_symrank.training.tasks import IntegrandTask, ProverTask, Task, task_for

_WARM_UP = 0.05


class RankerModule(LightningModule):
    """Learns in which order to try the methods on an integrand, or what a prover should make of each symbol.

    Args:
        encoder: tree_lstm, the default; lstm, transformer, tree_transformer, gnn, or a name you registered. For a
            prover's runs: gnn, the default, or linear.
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
        algebra: Also give the head the sizes of the integrand's expanded and factored forms. It is slower.
        members: How many networks to train side by side, and average.
        top_weight: Under the ranking framing, the weight of a loss on the first choice alone. The paper has none.
    """

    network: storage.Network
    task: Task

    def __init__(
        self,
        encoder: str | None = None,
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
        algebra: bool = False,
        members: int = 1,
        top_weight: float = 3.0,
    ) -> None:
        super().__init__()
        if not (0 <= dropout < 1 and learning_rate > 0 and weight_decay >= 0 and top_weight >= 0):
            raise InputError(
                "dropout must be from 0 to below 1, learning_rate above 0, and weight_decay and top_weight at least 0"
            )
        if freeze_encoder and init_from is None:
            raise InputError("freeze_encoder needs a trained encoder: give init_from")
        init_from = None if init_from is None else os.fspath(init_from)  # hyperparameters are plain data
        self.save_hyperparameters()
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
    def spec(self) -> ModelSpec | SymbolSpec:
        if not hasattr(self, "network"):
            raise InputError("this model has no trained weights: fit it, or give a checkpoint")
        return self.network.spec

    def restore(self, checkpoint: storage.Checkpoint, name: object = "the checkpoint") -> None:
        network = storage.restore_network(checkpoint, name, self.hparams["dropout"])
        if isinstance(network, RankingNetwork):
            network.spec = replace(network.spec, threshold=self.hparams["threshold"])
        self._adopt(network)

    def _adopt(self, network: storage.Network) -> None:
        self.network, self.task = network, task_for(network, self.hparams["top_weight"])
        self.save_hyperparameters({**self.hparams, **_settled_options(network.spec)})
        for encoder in network.encoders:
            encoder.requires_grad_(not self.hparams["freeze_encoder"]).train(not self.hparams["freeze_encoder"])
        self._metric_names = [
            "loss",
            *(each + name for each in self.task.policies.values() for name in self.task.measures),
        ]
        self.means = ExactMean(len(self._metric_names))
        if self.hparams["compile"]:
            network.compile(dynamic=True)

    def setup(self, stage: str) -> None:
        if stage == "fit" and not hasattr(self, "network"):
            self._adopt(self._new_network(self._data))
        if hasattr(self, "task") and self._data is not None and not isinstance(self._data, self.task.data_class):
            raise InputError(f"{self._data.path}: one of this data and the model is for `prove`, and the other is not")

    def _new_network(self, data: RankingDataModule[Any]) -> storage.Network:
        options = self.hparams
        task: Any = ProverTask if isinstance(data, ProblemDataModule) else IntegrandTask
        recipe = {
            name: options[name] for name in ("dropout", "learning_rate", "weight_decay", "top_weight", "freeze_encoder")
        }
        recipe |= {"batch_size": data.batch_size, "max_epochs": self.trainer.max_epochs}
        provenance = data.provenance | {"seed": run_seed(), "recipe": recipe}
        provenance |= {package: version(package) for package in ("lit-symrank", "torch")}
        shape, source = {**options, "encoder": options["encoder"] or task.usual_encoder}, None
        if options["init_from"] is not None:
            if not isinstance(source := storage.load_network(options["init_from"]), task.network_class):
                raise InputError(f"{options['init_from']}: one of it and the data is for `prove`, and the other is not")
            shape = asdict(source.spec.architecture) | {"framing": options["framing"]}
            provenance["fine_tuned_from"] = source.spec.provenance
        architecture = Architecture(**{field.name: shape[field.name] for field in fields(Architecture)})
        network: storage.Network = task.new_network(architecture, data, options, provenance, source)
        return network

    def on_save_checkpoint(self, checkpoint: storage.Checkpoint) -> None:
        description = checkpoint[DESCRIPTION] = storage.describe(self.spec)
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

    def training_step(self, batch: Any, batch_idx: int) -> Tensor:
        loss = self.task.losses(batch).sum()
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
        if isinstance(self.network, RankingNetwork) and not self.hparams["freeze_encoder"]:
            for encoder in self.network.encoders:
                encoder.embedding.fill_unseen(set(self.network.spec.trained_tokens))

    def validation_step(self, batch: Any, batch_idx: int) -> Tensor | None:
        """Returns `Evaluation.orders`."""
        values, counted, orders = self.task.evaluate(batch)
        self.means.update(values, counted)
        return orders

    def test_step(self, batch: Any, batch_idx: int) -> Tensor | None:
        return self.validation_step(batch, batch_idx)

    def predict_step(self, batch: Batch, batch_idx: int) -> Tensor:
        """Returns `[rows, methods]`, the order to try."""
        assert isinstance(self.task, IntegrandTask)
        return self.task.network.order(self.task.predict(batch))

    def on_validation_epoch_end(self) -> None:
        self._log_means("val")

    def on_test_epoch_end(self) -> None:
        self._log_means("test")

    def _log_means(self, part: str) -> None:
        for name, mean in zip(self._metric_names, self.means.compute().tolist(), strict=True):
            # Already the same on every process, so `max` changes nothing; it only tells Lightning that it is.
            self.log(f"{part}/{name}", mean, prog_bar=name == self.task.measures[0], sync_dist=True, reduce_fx="max")
        self.means.reset()

    @property
    def _data(self) -> RankingDataModule[Any]:
        data: RankingDataModule[Any] = self.trainer.datamodule  # type: ignore[attr-defined]
        return data


def stored_options(checkpoint: storage.Checkpoint, name: object) -> dict[str, Any]:
    """The `RankerModule` options that a model file records."""
    spec = storage.restore_network(checkpoint, name).spec
    known = signature(RankerModule.__init__).parameters.keys() - {"self", "compile"}
    options = {key: value for key, value in checkpoint.get("hyper_parameters", {}).items() if key in known}
    if checkpoint[DESCRIPTION]["format"] == 1:
        options["top_weight"] = 0.0  # It was trained without that loss, and must resume so.
    return options | _settled_options(spec)


def _settled_options(spec: ModelSpec | SymbolSpec) -> dict[str, Any]:
    choices = (
        {"methods": spec.methods, "threshold": spec.threshold} if isinstance(spec, ModelSpec) else {"methods": None}
    )
    return asdict(spec.architecture) | choices
