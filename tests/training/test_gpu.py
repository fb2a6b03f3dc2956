"""Training on a GPU, for each task. The files that it leaves are used on the CPU."""

import pytest
import torch

from lit_symrank import Ranker
from lit_symrank.nn.encoder import BUILT_IN_ENCODERS

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
ON_A_GPU = ["--trainer.accelerator=gpu", "--trainer.devices=1"]


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
@pytest.mark.parametrize("encoder", BUILT_IN_ENCODERS)
def test_every_encoder_learns(fit, encoder, precision):
    result = fit(*ON_A_GPU, f"--model.encoder={encoder}", f"--trainer.precision={precision}", "--trainer.max_epochs=15")
    assert result["test/exact_match"] > result["test/fixed_order/exact_match"]
    assert Ranker.load(result["checkpoint"]).rank(["ln(x)"])[0][0] == "series"


def test_an_ensemble_with_algebra_scores_the_same_on_the_cpu(fit, cli):
    result = fit(*ON_A_GPU, "--model.members=2", "--model.algebra=true")
    on_cpu = cli("test", "--ckpt_path", result["checkpoint"], "--trainer.accelerator=cpu", "--json").json
    assert on_cpu["test/loss"] == pytest.approx(result["test/loss"], rel=1e-2)


@pytest.mark.parametrize("advice", ["weights", "precedence"])
def test_the_provers_models_score_the_same_on_the_cpu(fit, cli, toy, advice):
    result = fit(*ON_A_GPU, f"--data.path={toy.root}/tests/prover/{advice}-format1.parquet")
    on_cpu = cli("validate", "--ckpt_path", result["checkpoint"], "--trainer.accelerator=cpu", "--json").json
    assert on_cpu["val/loss"] == pytest.approx(result["val/loss"], rel=1e-2)
