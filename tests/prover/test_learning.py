"""From E's runs to a model that `prove` uses."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from lit_symrank import shipped
from lit_symrank.api.advisor import Advisor
from lit_symrank.corpus.proof_runs import find_runs, read_runs
from lit_symrank.datamodules.pairs import Examples
from lit_symrank.prover.clauses import ClauseSet

STORED = {advice: Path(__file__).with_name(f"{advice}-format1.parquet") for advice in ("weights", "precedence")}
PROBLEM = ClauseSet("cnf(a, plain, f(X1,c)=X1|~p(X1)).\ncnf(b, negated_conjecture, p(g(c))).\ncnf(c, plain, q).")
needs_e = pytest.mark.skipif(not shutil.which("eprover"), reason="needs the E prover")
either = pytest.mark.parametrize("advice", STORED)


@either
def test_stored_runs_open_whole(advice):
    stored = read_runs(*find_runs(STORED[advice]))
    assert (len(stored.problems), len(stored.runs)) == (16, 80)


def test_a_precedence_costs_its_positions_and_the_sooner_proof_is_the_likelier_better():
    examples = Examples("precedence", read_runs(*find_runs(STORED["precedence"])))
    source = examples.sources[examples.usable.argmax()]
    pairs = source.draw(np.random.default_rng(0), len(source.baseline))
    n = len(source.baseline) - 2
    np.testing.assert_allclose(np.sort(pairs.first[0, 2:]), 2 * np.arange(1, n + 1) / (n * (n + 1)), rtol=1e-6)
    assert ((pairs.targets > 0.5) & (pairs.targets < 1)).all()


@pytest.mark.parametrize("encoder", ["gnn", "linear"])
def test_weights_learn_to_tell_a_proofs_clauses(fit, encoder):
    result = fit(f"--data.path={STORED['weights']}", f"--model.encoder={encoder}", "--trainer.max_epochs=60")
    assert result["test/pair_accuracy"] > result["test/baseline/pair_accuracy"] + 0.1


@either
def test_a_checkpoint_and_its_exports_agree(fit, cli, advice):
    checkpoint = Path(fit(f"--data.path={STORED[advice]}")["checkpoint"])
    for name in ("model.onnx", "model.safetensors"):
        exported = Path(cli("export", "--ckpt_path", checkpoint, "--output", name, "--json").json["export"])
        np.testing.assert_allclose(Advisor(exported.resolve())(PROBLEM), Advisor(checkpoint)(PROBLEM), atol=1e-4)
    assert "prove" in cli("rank", "x", "--ckpt_path", checkpoint, status=2).err


@either
def test_the_shipped_copies_agree(advice):
    path = shipped.PORTABLE_ADVISORS[advice]
    np.testing.assert_allclose(Advisor(path)(PROBLEM), Advisor(path.with_suffix(".safetensors"))(PROBLEM), rtol=1e-3)
    assert Advisor(path).advice == advice


@needs_e
@either
def test_label_resumes_and_repeats_under_the_model_that_it_taught(cli, fit, toy, tmp_path, advice):
    (tmp_path / "problems").mkdir()
    for seed in range(12):
        (tmp_path / "problems" / f"chain{seed}.p").write_text(toy.problem(seed))

    def label(*options):
        return cli("label", "problems", "--task", advice, "--json", *options).json

    assert label("--runs=3")["statuses"] == {"Theorem": 36}
    assert label("--runs=5")["statuses"] == {"Theorem": 24}
    assert label("--runs=5")["already_labelled"] == 12
    checkpoint = fit(f"--data.path={advice}")["checkpoint"]
    assert label("--runs=1", "--ckpt_path", checkpoint)["statuses"] == {"Theorem": 12}
    assert cli("prove", "problems/chain0.p", "--ckpt_path", checkpoint, "--json").json["status"] == "Theorem"
