import csv
import json
from pathlib import Path

import pytest
import torch
import yaml

from lit_symrank import Ranker
from lit_symrank.nn.encoder import BUILT_IN_ENCODERS
from lit_symrank.training.results import Results

CONFIGS = sorted((Path(__file__).parents[2] / "configs").glob("*.yaml"))


def test_a_run_learns_and_keeps_its_files_in_a_folder_of_its_own(trained):
    assert trained["test/exact_match"] > 0.9 > trained["test/fixed_order/exact_match"]
    assert trained["test/attempts"] < 1.05
    folder = Path(trained["run"])
    assert {"best.ckpt", "last.ckpt", "config.yaml"} <= {path.name for path in folder.iterdir()}
    with open(folder / "logs" / "metrics.csv") as log:
        epochs = list(csv.DictReader(log))
    assert trained["val/exact_match"] == pytest.approx(max(float(row["val/exact_match"] or 0) for row in epochs))
    assert any(row["train/rows_per_second"] for row in epochs)


@pytest.mark.parametrize("framing", ["classification", "regression", "ranking"])
@pytest.mark.parametrize("encoder", BUILT_IN_ENCODERS)
def test_every_pair_trains_and_ranks_as_it_was_tested(fit, encoder, framing):
    result = fit(f"--model.encoder={encoder}", f"--model.framing={framing}")
    ranker, tested = Ranker.load(result["checkpoint"]), Results.load(Path(result["run"], "test.parquet"))
    assert (ranker.network.spec.architecture.encoder, ranker.network.spec.architecture.framing) == (encoder, framing)
    orders = [[ranker.methods[method] for method in order] for order in tested.orders[:, 0].tolist()]
    assert ranker.rank(tested.rows["integrand"].to_pylist()) == orders
    assert tested.measures[:, 0, 0].mean().item() == pytest.approx(result["test/exact_match"])


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.name)
def test_every_config_runs(cli, data, toy, config):
    if config.stem in ("weights", "precedence"):
        data = toy.root / "tests" / "prover" / f"{config.stem}-format1.parquet"
    # One test process must not join a process group: test_ddp.py runs that strategy.
    options = [f"--data.path={data}", "--trainer.max_epochs=1", "--trainer.strategy=auto", "--trainer.devices=1"]
    result = cli("fit", "--config", config, *options)
    assert "best fixed order" in result.out or "E's default" in result.out
    assert "Epoch 0" in result.err
    assert "Epoch 0" not in result.out


def test_an_ensemble_with_algebra_ranks_alike_from_every_file(fit, cli):
    result = fit("--model.members=3", "--model.algebra=true", "--trainer.max_epochs=4")
    ranker, tested = Ranker.load(result["checkpoint"]), Results.load(Path(result["run"], "test.parquet"))
    texts = tested.rows["integrand"].to_pylist()
    orders = [[ranker.methods[method] for method in order] for order in tested.orders[:, 0].tolist()]
    assert ranker.rank(texts) == orders
    first, second, _ = ranker.embed(texts).chunk(3, dim=1)
    assert not torch.allclose(first, second)
    for name in ("model.safetensors", "model.onnx"):
        ranker.export(name)
        lines = cli("rank", *texts[:20], "--ckpt_path", name, "--json").out.splitlines()
        assert [json.loads(line)["methods"] for line in lines] == orders[:20]


def test_a_cap_on_the_training_rows_is_recorded_and_leaves_the_test_rows(fit, trained):
    result = fit("--data.max_training_rows=50")
    assert Ranker.load(result["checkpoint"]).network.spec.provenance["training_rows"] == 50
    tested = (Results.load(Path(each["run"], "test.parquet")).rows for each in (result, trained))
    assert next(tested) == next(tested)


def test_the_defaults_are_the_recommended_recipe(cli, toy, capsys):
    def printed(*options):
        with pytest.raises(SystemExit):
            cli("fit", *options, "--print_config")
        return yaml.safe_load(capsys.readouterr().out)

    assert printed("--config", toy.root / "configs" / "maple.yaml") == printed("--model.encoder=tree_lstm")


def test_a_saved_config_repeats_the_run(fit, cli):
    first = fit("--seed_everything=3")
    again = cli("fit", "--config", Path(first["run"], "config.yaml"), "--json").json
    assert again["run"] != first["run"]
    assert again["test/loss"] == first["test/loss"] != fit("--seed_everything=4")["test/loss"]


def test_bf16_with_clipping(fit):
    assert fit("--trainer.precision=bf16-mixed", "--trainer.gradient_clip_val=1")["val/loss"] < 3


def test_a_budget_ends_the_run_with_the_rate_near_zero(fit):
    result = fit("--budget.seconds=1", "--trainer.max_epochs=-1")
    last = torch.load(Path(result["run"], "last.ckpt"))
    assert last["callbacks"]["TimeBudget"]["elapsed"] >= 1
    assert last["optimizer_states"][0]["param_groups"][0]["lr"] == 0


@pytest.mark.parametrize(("command", "part"), [("test", "test"), ("validate", "val")])
def test_evaluating_needs_only_the_checkpoint(cli, trained, command, part):
    result = cli(command, "--ckpt_path", trained["checkpoint"], "--json").json
    assert {name: value for name, value in result.items() if name != "run"} == {
        name: value for name, value in trained.items() if name.startswith(part)
    }


def test_an_export_is_tested_on_reordered_columns_by_name(cli, trained, toy, tmp_path):
    Ranker.load(trained["checkpoint"]).export(tmp_path / "model.safetensors")
    rows = [[text, series, 1, table, parts] for text, table, parts, series in toy.rows(601, seed=2)]
    toy.write(tmp_path / "mine.csv", rows, ["Series", "extra", "table", "parts"])
    result = cli("test", "--ckpt_path=model.safetensors", "--data.path=mine.csv", "--json").json
    assert result["test/ndcg"] == trained["test/ndcg"]


def test_unsplit_training_data_is_never_scored_on_its_training_rows(fit, cli, toy, tmp_path):
    result = fit(f"--data.path={toy.write(tmp_path / 'all.csv', toy.rows(300))}")
    assert cli("test", "--ckpt_path", result["checkpoint"], "--json").json["test/loss"] == result["test/loss"]


def test_flags_are_obeyed_or_refused_but_never_ignored(cli, trained, toy):
    checkpoint = f"--ckpt_path={trained['checkpoint']}"
    assert "does not fit the checkpoint" in cli("test", checkpoint, "--model.hidden_channels=8", status=2).err
    assert cli("test", checkpoint, "--model.threshold=1e-9", "--json").json["test/attempts"] == pytest.approx(
        trained["test/no_stage_one/attempts"]
    )
    assert "Using the checkpoint's" in cli("test", checkpoint, "--config", toy.root / "configs" / "paper.yaml").err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["fit", "--data.path=nowhere"], "no such file"),
        (["fit", "DATA", "--model.encoder=rnn"], "no encoder is named 'rnn'"),
        (["fit", "DATA", "--model.framing=other"], "model.framing"),
        (["fit", "DATA", "--model.members=0"], "members is 0"),
        (["fit", "DATA", "--model.colour=red"], "colour"),
        (["fit", "DATA", "--model.methods=[table,magic]"], "no method magic"),
        (["fit", "DATA", "--trainer.precision=7"], "precision"),
        (["fit", "DATA", "--trainer.accelerator=abacus"], "abacus"),
        (["fit", "DATA", "--ckpt_path=gone.ckpt"], "gone.ckpt"),
        (["fit", "--config=gone.yaml"], "gone.yaml"),
        (["test", "DATA"], "needs trained weights"),
        (["rank", "sin(x"], "expression 1: this ( is never closed"),
        (["export"], "--ckpt_path"),
        (["dance"], "invalid choice"),
    ],
)
def test_a_mistake_gets_one_line(cli, data, arguments, cause):
    result = cli(*(f"--data.path={data}" if word == "DATA" else word for word in arguments), status=2)
    assert result.err.splitlines()[-1].startswith("error: ")
    assert cause in result.err.splitlines()[-1]
    assert not result.out


def test_bad_rows_are_named_counted_and_listed(cli, toy, tmp_path):
    toy.write(tmp_path / "mine.csv", [["sin(x", 1, 2, 3], *toy.rows(100), ["x", 1, "big", 3]])
    result = cli("fit", "--data.path=mine.csv", *toy.options, "--trainer.max_epochs=1", "--json")
    assert "mine.csv, row 2: this ( is never closed" in result.err
    assert "mine.csv, row 103: column 'parts': 'big' is not a number" in result.err
    assert "Skipped 2 bad rows of 102" in result.err
    assert len(Path(result.json["run"], "bad_rows.csv").read_text().splitlines()) == 3


def test_predict_keeps_rows_aligned_with_a_bad_one_in_place(cli, trained, tmp_path):
    integrands = ["sin(x)*x^2*atan(x+3)", "x +* 2", "-x+1", "ln(x)"]
    (tmp_path / "new.txt").write_text("\n".join(integrands))
    options = ["predict", "--ckpt_path", trained["checkpoint"], "--data.path=new.txt"]
    rows = [json.loads(line) for line in cli(*options, "--json").out.splitlines()]
    assert [(row["row"], row["integrand"]) for row in rows] == list(enumerate(integrands, 1))
    assert [row["methods"] and row["methods"][0] for row in rows] == ["parts", None, "table", "series"]
    assert [bool(row["error"]) for row in rows] == [False, True, False, False]
    table = list(csv.DictReader(cli(*options).out.splitlines()))
    assert [row["method_1"] for row in table] == ["parts", "", "table", "series"]
    assert table[2]["integrand"] == "'-x+1"


@pytest.mark.parametrize("frozen", [False, True])
def test_fine_tuning_on_other_methods(cli, trained, toy, tmp_path, frozen):
    toy.write(
        tmp_path / "mine.csv", [[text, series, parts] for text, _, parts, series in toy.rows(300, 9)], ["new", "parts"]
    )
    options = [f"--model.init_from={trained['checkpoint']}", f"--model.freeze_encoder={frozen}", "--data.batch_size=32"]
    result = cli("fit", "--data.path=mine.csv", *options, "--trainer.max_epochs=6", "--json").json
    source, tuned = Ranker.load(trained["checkpoint"]), Ranker.load(result["checkpoint"])
    assert tuned.methods == ["new", "parts"]
    assert result["test/attempts"] < 1.1
    assert torch.equal(tuned.embed(["x*cosh(x)"]), source.embed(["x*cosh(x)"])) == frozen
