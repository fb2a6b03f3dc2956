import json
import pickle
import subprocess
import sys

import pytest
import sympy as sp
import torch
from lightning.pytorch import Trainer

from lit_symrank import Ranker
from lit_symrank.datamodules import IntegrandDataModule
from lit_symrank.errors import InputError
from lit_symrank.training import RankerModule


@pytest.fixture(scope="module")
def ranker(trained):
    return Ranker.load(trained["checkpoint"])


def test_text_and_sympy_in_any_order_and_variable_rank_alike(ranker, toy):
    x, t = sp.symbols("x t")
    forms = ["x*sin(x) + 3", "3 + sin(x)*x", x * sp.sin(x) + 3, t * sp.sin(t) + 3]
    assert ranker.methods == toy.methods
    assert ranker.rank(forms) == [["parts", "table", "series"]] * 4


def test_a_ranker_can_be_sent_to_another_process(ranker):
    assert pickle.loads(pickle.dumps(ranker)).rank(["x*sin(x)"]) == [["parts", "table", "series"]]


def test_no_integrands_and_bad_ones(ranker):
    assert ranker.rank([]) == []
    assert ranker.embed([]).shape == (0, 16)
    with pytest.raises(ValueError, match=r"integrands\[1\].*never closed"):
        ranker.rank(["x", "sin(x"])
    with pytest.raises(TypeError, match="list"):
        ranker.rank("x*sin(x)")


def test_a_token_that_training_never_met_is_not_noise(ranker):
    torch.testing.assert_close(*ranker.embed(["x*Si(x)", "x*unheard_of(x)"]))


def test_loading_leaves_the_callers_random_numbers_alone(trained):
    state = torch.get_rng_state()
    Ranker.load(trained["checkpoint"])
    assert torch.equal(torch.get_rng_state(), state)


def test_rank_subcommand_takes_a_leading_minus_for_an_expression(cli, trained, ranker):
    lines = cli("rank", "-x*ln(x)", "--ckpt_path", trained["checkpoint"], "-h*sin(x)", "--json").out.splitlines()
    texts = ["-x*ln(x)", "-h*sin(x)"]
    assert list(map(json.loads, lines)) == [{"integrand": text, "methods": ranker.rank([text])[0]} for text in texts]


def test_ranking_imports_neither_lightning_nor_pyg(trained):
    code = (
        f"import sys, lit_symrank; lit_symrank.Ranker.load({trained['checkpoint']!r}).rank(['x']); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"lightning", "torch_geometric", "wandb"} & set(modules)


def test_your_own_trainer_restores_a_checkpoint_and_refuses_untrained_weights(trained, data):
    trainer = Trainer(logger=False, devices=1, accelerator="cpu", enable_progress_bar=False)
    (metrics,) = trainer.test(RankerModule(), IntegrandDataModule(data), ckpt_path=trained["checkpoint"])
    assert metrics["test/ndcg"] == trained["test/ndcg"]
    with pytest.raises(InputError, match="no trained weights"):
        trainer.test(RankerModule(), IntegrandDataModule(data))
