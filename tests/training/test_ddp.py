"""Two real gloo processes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from lit_symrank.datamodules.batches import EvaluationSampler, TrainingSampler
from lit_symrank.training.results import Results

SPY = """
import json
from lightning.pytorch import Callback

class Spy(Callback):
    def on_train_batch_start(self, trainer, module, batch, index):
        with open(f"seen{trainer.global_rank}.jsonl", "a") as file:
            print(json.dumps([trainer.current_epoch, batch.rows.tolist()]), file=file)
"""


def two_processes(folder, *arguments):
    command = [sys.executable, "-m", "lit_symrank", *map(str, arguments), "--trainer.devices=2", "--json"]
    environment = os.environ | {"PYTHONPATH": str(folder), "GLOO_SOCKET_IFNAME": "lo"}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=240)
    assert result.returncode == 0, result.stderr
    return result


def test_two_processes_do_what_one_does(toy, data, tmp_path, fit, cli):
    (tmp_path / "spy.py").write_text(SPY)
    options = ["--model.dropout=0", "--model.learning_rate=0.001", f"--data.cache_dir={tmp_path / 'cache'}"]
    run = two_processes(
        tmp_path,
        *("fit", "--config", toy.root / "configs" / "ddp.yaml", f"--data.path={data}", *toy.options, *options),
        *("--trainer.max_epochs=2", "--trainer.callbacks+=spy.Spy", "--trainer.enable_progress_bar=true"),
    )
    double = json.loads(run.stdout)
    assert run.stderr.count("Encoding: 0 rows") == 1
    assert len(list((tmp_path / "runs").iterdir())) == 1

    seen = [json.loads(line) for rank in "01" for line in (tmp_path / f"seen{rank}.jsonl").read_text().splitlines()]
    training_rows = torch.load(double["checkpoint"])["lit_symrank"]["provenance"]["training_rows"]
    for epoch in (0, 1):
        rows = [row for number, batch in seen if number == epoch for row in batch]
        assert len(rows) == len(set(rows)) == training_rows

    # 601 test rows make three batches, and the 60 validation rows leave one process with none.
    for command in ("test", "validate"):
        alone = cli(command, "--ckpt_path", double["checkpoint"], "--json").json
        rows = [
            Results.load(Path(result["run"], f"{command}.parquet")) for result in ({"run": alone.pop("run")}, double)
        ]
        assert alone == {name: double[name] for name in alone}
        assert torch.equal(rows[0].orders, rows[1].orders)

    assert fit(*options)["test/loss"] == pytest.approx(double["test/loss"], abs=1e-3)


def test_predictions_from_two_processes_come_in_order(trained, tmp_path, cli):
    options = ["predict", "--ckpt_path", trained["checkpoint"], "--trainer.accelerator=cpu"]
    assert two_processes(tmp_path, *options).stdout == cli(*options, "--json").out


@pytest.mark.parametrize("world_size", [1, 2, 3, 8])
@pytest.mark.parametrize("count", [1, 33, 500])
def test_samplers_share_every_row_once_in_equally_many_batches(world_size, count):
    rows, lengths = np.arange(count) * 2, np.random.default_rng(count).integers(2, 400, count)
    for make in (
        lambda rank: EvaluationSampler(rows, lengths, 16, rank, world_size),
        lambda rank: TrainingSampler(rows, lengths, 16, rank, world_size, 0.05, 0, lambda: 3),
        lambda rank: TrainingSampler(rows, lengths, 16, rank, world_size, None, 0, lambda: 3),
    ):
        shares = [list(make(rank)) for rank in range(world_size)]
        assert {len(share) for share in shares} == {len(make(0))}
        assert sorted(row for share in shares for batch in share for row in batch) == rows.tolist()
