"""Writing what the model did on each row, in the data's own order, however many processes shared the work."""

import json
import logging
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc
import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.loggers import WandbLogger
from torch import Tensor

from lit_symrank.corpus.tables import write_csv
from lit_symrank.datamodules.batches import Batch, BatchDataset
from lit_symrank.datamodules.cache import Corpus
from lit_symrank.expr.tokens import NON_ELEMENTARY
from lit_symrank.files import atomic_path
from lit_symrank.graphs import Indices
from lit_symrank.nn.losses import Outcomes
from lit_symrank.nn.spec import ModelSpec
from lit_symrank.nn.storage import describe
from lit_symrank.training.results import MISTAKE_COLUMNS, Results

log = logging.getLogger(__name__)


class _RowCollector(Callback):
    def __init__(self) -> None:
        self._batches: list[tuple[Indices, Tensor]] = []

    def _collect(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        outputs: Any,
        batch: Batch,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        if trainer.state.fn != "fit" and outputs is not None:
            self._batches.append((batch.rows, outputs[: len(batch.rows)].cpu()))

    def _finish(self, trainer: Trainer, pl_module: Any) -> None:
        if not self._batches:
            return
        shares, self._batches = [self._batches] * trainer.world_size, []
        if trainer.world_size > 1:
            torch.distributed.all_gather_object(shares, shares[0])
        if trainer.is_global_zero:
            rows = np.concatenate([rows for share in shares for rows, _ in share])
            outputs = torch.cat([outputs for share in shares for _, outputs in share])
            order = rows.argsort()
            corpus = trainer.datamodule.corpus  # type: ignore[attr-defined]
            self._write(trainer, corpus, pl_module.spec, rows[order], outputs[order])

    def _write(self, trainer: Trainer, corpus: Corpus, spec: ModelSpec, rows: Indices, outputs: Tensor) -> None:
        raise NotImplementedError


class RowResults(_RowCollector):
    """Saves `validate.parquet` or `test.parquet` for `report`, and gives W&B a table of the worst mistakes."""

    on_validation_batch_end = on_test_batch_end = _RowCollector._collect
    on_validation_epoch_end = on_test_epoch_end = _RowCollector._finish

    def _write(self, trainer: Trainer, corpus: Corpus, spec: ModelSpec, rows: Indices, outputs: Tensor) -> None:
        part = "test" if trainer.testing else "validate"
        outcomes = BatchDataset(corpus, spec.methods).outcomes(rows)
        answerable = outcomes.answered.any(1)
        log.info("%s: scored %d rows; %d more have no answer to find", part, answerable.sum(), (~answerable).sum())
        rows = rows[answerable.numpy()]
        table = corpus.table.select(["integrand", "source"]).take(rows)
        special = corpus.forest.contain(NON_ELEMENTARY)[rows] | pc.equal(table["source"], "nonelementary").to_numpy()
        results = Results(
            describe(spec),
            table.append_column("elementary", [~special]),
            Outcomes(*(labels[answerable] for labels in outcomes)),
            outputs[answerable],
        )
        results.save(Path(trainer.default_root_dir) / f"{part}.parquet")
        for logger in trainer.loggers:
            if isinstance(logger, WandbLogger):
                logger.log_table(f"{part}_worst_mistakes", list(MISTAKE_COLUMNS), results.worst_mistakes())


class Predictions(_RowCollector):
    """Saves one line for each row of the data: its order of methods, or why it could not be read."""

    on_predict_batch_end = _RowCollector._collect
    on_predict_epoch_end = _RowCollector._finish

    def __init__(self, as_json: bool = False) -> None:
        super().__init__()
        self.as_json = as_json

    def path(self, trainer: Trainer) -> Path:
        return Path(trainer.default_root_dir) / ("predictions.jsonl" if self.as_json else "predictions.csv")

    def _write(self, trainer: Trainer, corpus: Corpus, spec: ModelSpec, rows: Indices, outputs: Tensor) -> None:
        table = corpus.table.select(["file", "row", "integrand", "parsed", "error"]).take(rows)
        records = (record for batch in table.to_batches(8192) for record in batch.to_pylist())
        unread = 0
        with atomic_path(self.path(trainer)) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
            if not self.as_json:
                write_csv(
                    stream,
                    [["file", "row", "integrand", *(f"method_{n + 1}" for n in range(len(spec.methods))), "error"]],
                )
            for record, order in zip(records, outputs.numpy(), strict=True):
                parsed, error = record.pop("parsed"), record.pop("error")
                # A fault in a row's labels does not stop its integrand from being ranked.
                methods, error = ([spec.methods[n] for n in order], None) if parsed else (None, error)
                unread += not parsed
                if self.as_json:
                    print(json.dumps(record | {"methods": methods, "error": error}), file=stream)
                else:
                    write_csv(stream, [[*record.values(), *(methods or [""] * len(order)), error]])
        if unread:
            log.warning("%d of %d rows could not be read; the error column says why", unread, len(rows))
