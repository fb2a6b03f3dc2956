import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch

from lit_symrank import Ranker
from lit_symrank.callbacks.checkpoints import SafeCheckpointIO


def weights(run, name="last.ckpt"):
    return torch.load(Path(run, name))["state_dict"]


def test_resuming_from_any_epoch_reaches_the_unbroken_runs_weights(fit, cli, tmp_path, monkeypatch):
    save, snapshots = SafeCheckpointIO.save_checkpoint, []

    def save_and_keep(self, checkpoint, path, storage_options=None):
        save(self, checkpoint, path)
        if Path(path).name == "last.ckpt":
            snapshots.append(shutil.copytree(Path(path).parent, tmp_path / f"snapshot{len(snapshots)}"))

    with monkeypatch.context() as patch:
        patch.setattr(SafeCheckpointIO, "save_checkpoint", save_and_keep)
        unbroken = fit("--trainer.max_epochs=3", "--seed_everything=5", "--model.dropout=0.3")
    assert len(snapshots) == 4
    for start in [*(snapshot / "last.ckpt" for snapshot in snapshots), snapshots[1] / "best.ckpt"]:
        resumed = cli("fit", "--ckpt_path", start, "--json").json
        for name in ("last.ckpt", "best.ckpt"):
            torch.testing.assert_close(weights(resumed["run"], name), weights(unbroken["run"], name), atol=0, rtol=0)


def test_a_killed_run_leaves_a_checkpoint_that_resumes(toy, data, tmp_path, cli):
    options = [f"--data.path={data}", *toy.options, "--trainer.limit_train_batches=1", "--trainer.max_epochs=100000"]
    with subprocess.Popen([sys.executable, "-m", "lit_symrank", "fit", *options], cwd=tmp_path) as run:
        try:
            while not (found := list(tmp_path.glob("runs/*/last.ckpt"))):
                assert run.poll() is None
                time.sleep(0.05)
            # The file is being replaced all the while, so each read is a moment at which the run could have died.
            while (epoch := torch.load(found[0])["epoch"]) < 10:
                assert run.poll() is None
        finally:
            run.kill()
    epoch = torch.load(found[0])["epoch"]
    resumed = cli("fit", "--ckpt_path", found[0], f"--trainer.max_epochs={epoch + 3}", "--json").json
    assert torch.load(Path(resumed["run"], "last.ckpt"))["global_step"] == epoch + 3


def test_a_failed_write_leaves_the_previous_checkpoint(trained, tmp_path, monkeypatch):
    def fill_the_disk(checkpoint, file):
        file.write(b"half")
        raise OSError("No space left on device")

    path = Path(shutil.copy(trained["checkpoint"], tmp_path))
    monkeypatch.setattr(torch, "save", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        SafeCheckpointIO().save_checkpoint({}, path)
    assert list(tmp_path.iterdir()) == [path]
    assert Ranker.load(path).methods
