"""`fit`, `validate`, `test` and `predict`: LightningCLI, with a folder for each run and safe checkpoints."""

import logging
import os
import secrets
import sys
import warnings
from argparse import ArgumentError
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from datetime import datetime
from pathlib import Path
from typing import Any

from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.fabric.utilities.warnings import PossibleUserWarning
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import ProgressBar, TQDMProgressBar
from lightning.pytorch.cli import ArgsType, LightningArgumentParser, LightningCLI, SaveConfigCallback
from lightning.pytorch.loggers import CSVLogger, Logger, WandbLogger

from lit_symrank import callbacks
from lit_symrank.callbacks.checkpoints import BEST, SafeCheckpointIO
from lit_symrank.corpus.proof_runs import find_runs
from lit_symrank.datamodules import IntegrandDataModule, ProblemDataModule
from lit_symrank.datamodules.base import RankingDataModule
from lit_symrank.errors import InputError
from lit_symrank.nn.storage import Checkpoint, read_checkpoint
from lit_symrank.training import summary
from lit_symrank.training.checkpoint_options import RUN_OPTIONS, defaults_from, keep_architecture
from lit_symrank.training.module import RankerModule

_TRAINER_DEFAULTS = {
    "max_epochs": 80,
    "default_root_dir": "runs",
    "use_distributed_sampler": False,
    "num_sanity_val_steps": 0,
    "enable_model_summary": False,
}


def run(arguments: Sequence[str]) -> None:
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    # Lightning's hints on worker counts and logging intervals do not apply to batches cut from arrays in memory.
    warnings.filterwarnings("ignore", category=PossibleUserWarning)
    warnings.filterwarnings("ignore", "LightningCLI's args parameter|.*LeafSpec")
    os.environ.setdefault("JSONARGPARSE_DEPRECATION_WARNINGS", "off")  # they are addressed to Lightning
    subcommand_options = {"exit_on_error": False}
    try:
        RankerCLI(
            RankerModule,
            RankingDataModule,
            args=list(arguments),
            seed_everything_default=0,
            trainer_defaults=_TRAINER_DEFAULTS,
            save_config_callback=_SaveConfig,
            save_config_kwargs={"save_to_log_dir": False},
            parser_kwargs={"prog": "python -m lit_symrank", "env_prefix": "SYMRANK", "default_env": True}
            | subcommand_options
            | {name: dict(subcommand_options) for name in RankerCLI.subcommands()},
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,  # it would store an import path in the checkpoint
        )
    except (ArgumentError, MisconfigurationException) as error:
        raise InputError(" ".join(str(error).split())) from error


class _SaveConfig(SaveConfigCallback):
    def save_config(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        folder = Path(trainer.default_root_dir)
        folder.mkdir(parents=True, exist_ok=True)
        self.parser.save(self.config, folder / self.config_filename, skip_none=False, multifile=False)


class RankerCLI(LightningCLI):
    model: RankerModule
    datamodule: RankingDataModule[Any]
    checkpoint: Checkpoint | None = None

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_lightning_class_args(callbacks.TimeBudget, "budget")
        parser.add_argument("--wandb", type=bool, default=False, help="Log to W&B. A sweep's trials always do.")
        parser.add_argument("--json", action="store_true", help="Print results as JSON.")

    def parse_arguments(self, parser: LightningArgumentParser, args: ArgsType) -> None:
        assert isinstance(args, list)
        super().parse_arguments(parser, args)
        command = self.config.subcommand
        options = self.config[command]
        if command != "fit" and options.ckpt_path is None:
            raise InputError(f"{command} needs trained weights: give --ckpt_path=FILE")
        if (path := options.ckpt_path or options.model.init_from) is None:
            return
        fine_tuning = options.ckpt_path is None
        checkpoint = read_checkpoint(path)
        self.checkpoint = None if fine_tuning else checkpoint
        defaults = defaults_from(checkpoint, str(path), fine_tuning=fine_tuning, resuming=command == "fit")
        if any(isinstance(value, dict) for value in defaults.values()):
            raise InputError(f"{path}: damaged: its options are not plain values")
        self._parser(command).set_defaults(defaults)
        super().parse_arguments(parser, args)
        keep_architecture(self.config[command], defaults, args, fine_tuning=fine_tuning)

    def _parse_ckpt_path(self) -> None:
        """Done in `parse_arguments`: Lightning's way overrides the user's flags and imports what the file names."""

    @property
    def options(self) -> Any:
        return self.config[self.config.subcommand]

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        given = self._get(self.config_init, "trainer")
        name = f"{datetime.now():%Y%m%d-%H%M%S}-{self.subcommand}-{secrets.token_hex(3)}"
        self.folder = Path(given.default_root_dir or ".").expanduser() / name
        hooks: list[Callback] = [callbacks.EpochSeed(), callbacks.Throughput(), callbacks.RowResults()]
        hooks += [callbacks.Predictions(as_json=self.options.json), *_listed(given.callbacks)]
        if self.subcommand == "fit" and given.enable_checkpointing is not False:
            hooks.append(callbacks.Checkpoints({key: self.options[key] for key in RUN_OPTIONS}))
        if given.enable_progress_bar is not False and not any(isinstance(hook, ProgressBar) for hook in hooks):
            hooks.append(TQDMProgressBar(refresh_rate=20))
        trainer = super().instantiate_trainer(
            default_root_dir=self.folder,
            callbacks=hooks,
            logger=self._loggers(given.logger),
            plugins=[SafeCheckpointIO(), *_listed(given.plugins)],
            enable_checkpointing=self.subcommand == "fit" and given.enable_checkpointing is not False,
        )
        if not trainer.is_global_zero:
            logging.getLogger("lit_symrank").setLevel(logging.ERROR)
        return trainer

    def instantiate_classes(self) -> None:
        try:
            super().instantiate_classes()
        except ValueError as error:  # how the Trainer refuses an option
            raise InputError(str(error)) from error

    def _loggers(self, given: Any) -> list[Logger]:
        loggers = [CSVLogger(self.folder, name="", version="logs")] if given in (None, True) else _listed(given)
        asked = self.options.wandb or "WANDB_SWEEP_ID" in os.environ
        if asked and not any(isinstance(logger, WandbLogger) for logger in loggers):
            project = os.environ.get("WANDB_PROJECT", "lit_symrank")
            loggers.append(WandbLogger(save_dir=self.folder, project=project))
        return loggers

    def after_instantiate_classes(self) -> None:
        data_class = ProblemDataModule if find_runs(self.datamodule.path) else IntegrandDataModule
        self.datamodule = data_class(**self.options.data)
        if self.checkpoint is not None:
            self.model.restore(self.checkpoint, self.options.ckpt_path)

    def fit(self, **kwargs: Any) -> None:
        metrics: dict[str, float] = {}
        best = self.folder / BEST
        with redirect_stdout(sys.stderr):  # progress bars
            self.trainer.fit(**kwargs)
            # Only the first process is sure to see the file.
            checkpoint = self.trainer.strategy.broadcast(read_checkpoint(best) if best.exists() else None)
            if checkpoint is not None:
                self.model.restore(checkpoint)
            parts = (
                [self.trainer.validate, self.trainer.test]
                if len(self.datamodule.splits.test)
                else [self.trainer.validate]
            )
            for evaluate in parts:
                for logged in evaluate(self.model, datamodule=self.datamodule, verbose=False):
                    metrics |= logged
        self._report(metrics, best if checkpoint is not None else None)

    def validate(self, **kwargs: Any) -> None:
        self._report(self._evaluate(self.trainer.validate, verbose=False)[0])

    def test(self, **kwargs: Any) -> None:
        self._report(self._evaluate(self.trainer.test, verbose=False)[0])

    def predict(self, **kwargs: Any) -> None:
        self._evaluate(self.trainer.predict, return_predictions=False)
        if self.trainer.is_global_zero:
            summary.print_file(callbacks.Predictions(self.options.json).path(self.trainer))

    def _evaluate(self, method: Any, **kwargs: Any) -> Any:
        """The weights are in place already, which lets `--ckpt_path` name an export too."""
        with redirect_stdout(sys.stderr):
            return method(self.model, datamodule=self.datamodule, **kwargs)

    def _report(self, metrics: Mapping[str, float], checkpoint: Path | None = None) -> None:
        if self.trainer.is_global_zero:
            summary.report(metrics, self.model.task, self.folder, checkpoint, as_json=self.options.json)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value] if value else []
