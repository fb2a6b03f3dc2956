"""The corpus and the models in the package agree with each other and with the code."""

import numpy as np
import pytest

from lit_symrank import Ranker, shipped
from lit_symrank.api.forecasts import load_model
from lit_symrank.datamodules import IntegrandDataModule
from lit_symrank.expr import to_tree
from lit_symrank.integration.engines import ENGINES
from lit_symrank.integration.registry import methods
from lit_symrank.integration.rules.catalogue import CHOICES
from lit_symrank.integration.schedule import LAST_RESORTS
from lit_symrank.portable import load_portable


def test_the_models_know_the_candidates_that_the_code_has():
    assert set(Ranker.load().methods) == {*methods(), *ENGINES}
    assert set(load_portable(shipped.PORTABLE_RULE_RANKER).methods) <= set(CHOICES)


@pytest.mark.parametrize(
    "path", [shipped.PORTABLE_METHOD_RANKER, shipped.PORTABLE_RULE_RANKER], ids=["methods", "rules"]
)
def test_the_onnx_copy_scores_as_the_export_does(path):
    texts = ["x*sin(x)", "1/sqrt(a + x^2)", "x"]
    expected = Ranker.load(path.with_suffix(".safetensors")).predict(texts).outputs()
    found = load_portable(path).outputs([to_tree(text) for text in texts])
    for ours, theirs in zip(expected, found, strict=False):
        np.testing.assert_allclose(theirs, ours, atol=1e-3)


def test_the_model_was_trained_on_this_corpus_and_beats_the_fixed_order(cli):
    data = IntegrandDataModule()
    assert len(data.corpus.table) >= 12_000
    assert Ranker.load().network.spec.provenance["data_sha256"] == data.corpus.digest
    metrics = cli("test", "--ckpt_path", shipped.METHOD_RANKER, "--json").json
    assert metrics["test/exact_match"] > metrics["test/fixed_order/exact_match"]


def test_sympys_general_methods_are_not_tried_first():
    (forecasts,) = load_model(None).forecast_trees([to_tree("x^2*sin(5*x + 58)")])
    assert forecasts["sympy_manual"].chance > load_model(None).threshold
    assert not any(forecasts[name].passes for name in LAST_RESORTS)


def test_fit_and_rank_need_no_options(cli, toy):
    metrics = cli("fit", "--trainer.max_steps=2", *toy.options, "--json").json
    assert Ranker.load(metrics["checkpoint"]).predict(["x"]).log_seconds.shape == (1, len(Ranker.load().methods))
    assert set(cli("rank", "x*sin(x)", "--json").json["methods"]) == set(Ranker.load().methods)


def test_labels_go_where_the_model_is_least_sure(cli, tmp_path):
    (tmp_path / "a.txt").write_text("x^2\nx^3\nsqrt(tan(x) + 1)/(cos(x) + 2)")
    summary = cli("label", "a.txt", "--least_sure=1", "--methods", "power", "--json").json
    assert (summary["integrands"], summary["statuses"]) == (1, {"declined": 1})
