import json
import sys

import pytest
import safetensors.torch
import torch

from lit_symrank import Ranker
from lit_symrank.errors import InputError
from lit_symrank.training import RankerModule


@pytest.fixture
def fixtures(toy):
    return toy.root / "tests" / "fixtures"


@pytest.mark.parametrize("name", ["format1.ckpt", "format1.safetensors"])
def test_format_1_still_scores_as_it_did(fixtures, name):
    expected = json.loads((fixtures / "format1.json").read_text())
    ranker = Ranker.load(fixtures / name)
    assert ranker.rank(expected["integrands"]) == expected["orders"]
    torch.testing.assert_close(
        ranker.predict(expected["integrands"]).scores, torch.tensor(expected["scores"]), atol=1e-4, rtol=0
    )


def test_format_1_still_resumes(fixtures, fit):
    result = fit(f"--ckpt_path={fixtures / 'format1.ckpt'}", "--trainer.max_epochs=26")
    assert result["test/exact_match"] > 0.9


@pytest.mark.parametrize("name", ["format1.ckpt", "format1.safetensors"])
@pytest.mark.parametrize("kept", [0, 0.001, 0.5, 0.999])
def test_a_truncated_file_gets_a_clear_error(fixtures, tmp_path, name, kept):
    content = (fixtures / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(len(content) * kept)])
    with pytest.raises(InputError, match=f"{name}: not a lit_symrank checkpoint or export, or a damaged one"):
        Ranker.load(tmp_path / name)


def test_foreign_files_get_a_clear_error(tmp_path):
    torch.save({"state_dict": {}}, tmp_path / "other.ckpt")
    torch.save(torch.zeros(3), tmp_path / "tensor.pt")
    safetensors.torch.save_file({"weight": torch.zeros(3)}, tmp_path / "other.safetensors")
    for path in list(tmp_path.iterdir()):
        with pytest.raises(InputError, match="not a lit_symrank"):
            Ranker.load(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda description: description.update(format=99), "format 99.*upgrade"),
        (lambda description: description.update(methods=["a"], fixed_order=["a"]), "do not match"),
        (lambda description: description["architecture"].update(encoder="os.system"), "no encoder is named"),
        (lambda description: description["architecture"].update(hidden_channels=4096), "too few weights"),
        (lambda description: description["architecture"].update(num_layers=10**9), "num_layers"),
    ],
)
def test_a_wrong_description_is_refused(fixtures, tmp_path, change, cause):
    checkpoint = torch.load(fixtures / "format1.ckpt")
    change(checkpoint["lit_symrank"])
    torch.save(checkpoint, tmp_path / "changed.ckpt")
    with pytest.raises(InputError, match=cause):
        Ranker.load(tmp_path / "changed.ckpt")


def test_a_pickled_call_is_not_run(tmp_path, cli, data):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    torch.save({"lit_symrank": Touch()}, tmp_path / "bad.ckpt")
    for command in ("fit", "test"):
        cli(command, "--ckpt_path=bad.ckpt", f"--data.path={data}", "--weights_only=false", status=2)
    assert not (tmp_path / "touched").exists()


def test_nothing_that_a_checkpoint_names_is_imported(fixtures, tmp_path, cli, data, monkeypatch):
    (tmp_path / "planted.py").write_text("class Thing: pass")
    monkeypatch.syspath_prepend(tmp_path)
    checkpoint = torch.load(fixtures / "format1.ckpt")
    for options in (checkpoint["hyper_parameters"], checkpoint["datamodule_hyper_parameters"]):
        options.update(_class_path="planted.Thing", _instantiator="planted.Thing", class_path="planted.Thing")
    checkpoint["run_options"]["trainer.logger"] = {"class_path": "planted.Thing"}
    torch.save(checkpoint, tmp_path / "bad.ckpt")
    RankerModule.load_from_checkpoint(tmp_path / "bad.ckpt")
    for command in ("fit", "test"):
        cli(command, "--ckpt_path=bad.ckpt", f"--data.path={data}")
    assert "planted" not in sys.modules


def test_export_is_small_complete_and_names_no_folder(cli, trained, data, tmp_path):
    cli("export", "--ckpt_path", trained["checkpoint"], "--output", "model.safetensors")
    content = (tmp_path / "model.safetensors").read_bytes()
    assert str(data.parent).encode() not in content
    assert Ranker.load(tmp_path / "model.safetensors").network.spec == Ranker.load(trained["checkpoint"]).network.spec
    assert "being exported" in cli("export", "--ckpt_path", "model.safetensors", status=2).err
    assert (tmp_path / "model.safetensors").read_bytes() == content
