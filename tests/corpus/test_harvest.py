import numpy as np
import torch

from lit_symrank import Ranker
from lit_symrank.corpus.harvested import MOVES, read_harvested
from lit_symrank.datamodules import IntegrandDataModule
from lit_symrank.datamodules.batches import BatchDataset
from lit_symrank.expr.tree import marked_tree, to_tree
from lit_symrank.portable import load_portable

FUNCTIONS = ("exp", "sin", "cos", "sinh", "log", "atan")
INTEGRANDS = [
    f"{weight}*{f}({inner})" for f in FUNCTIONS for weight, inner in (("x", "x^2"), ("x^2", "x^3"), ("(x+1)", "x"))
]


def test_harvest_fit_export_steps(cli, toy, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join([*INTEGRANDS, "x^x"]))
    command = ("label", "a.txt", "--task=rules", "--output=moves", "--timeout=0.3", "--json")
    assert cli(*command).json["statuses"].keys() >= {"solved", "failed", "forced"}
    again = cli(*command).json
    assert (again["already_labelled"], again["statuses"]) == (len(INTEGRANDS) + 1, {})

    moves, rows, *_ = read_harvested(MOVES.shards(tmp_path / "moves"), "time")
    row = next(row for row in rows if row.integrand == "x*exp(x**2)")
    tried = {move: (row.expressions[n], row.solved[n]) for n, move in enumerate(moves) if not np.isnan(row.solved[n])}
    assert tried["substitution:power"] == ("x**2", 1)
    assert tried["parts:polynomial"][0] == "x"

    options = [f"--config={toy.root}/configs/rules.yaml", "--data.path=moves", *toy.options, "--trainer.max_epochs=3"]
    checkpoint = cli("fit", *options, "--json").json["checkpoint"]
    cli("export", "--ckpt_path", checkpoint, "--output=rules.onnx")
    assert cli("steps", "x*sin(x)", "--ckpt_path=rules.onnx", "--json").json["answer"] == "-x*cos(x) + sin(x)"

    # Training scores a move on the very tree that the search will show the exported model.
    data = IntegrandDataModule(tmp_path / "moves", objective="time")
    batch = BatchDataset(data.corpus, list(moves))[
        np.array([data.corpus.table["integrand"].to_pylist().index(row.integrand)])
    ]
    column = moves.index("substitution:power")
    with torch.no_grad():
        in_training = Ranker.load(checkpoint).network(batch.trees).scores.gather(0, batch.tree_of)[0, column]
    in_search = load_portable(tmp_path / "rules.onnx").outputs([marked_tree(to_tree(row.integrand), to_tree("x**2"))])
    np.testing.assert_allclose(in_search.scores[0, column], in_training, atol=1e-4)

    skeletons = data.corpus.table["skeleton"].to_numpy()
    assert not set(skeletons[data.splits.train]) & set(skeletons[np.concatenate(data.splits[1:3])])


def test_options_of_the_other_task_are_refused(cli):
    assert "--task=methods" in cli("label", "a.txt", "--task=rules", "--redo", "parts", status=2).err


def test_a_higher_limit_tries_the_unsolved_again(cli, tmp_path):
    (tmp_path / "a.txt").write_text("x*exp(x)")
    first, second = (cli("label", "a.txt", "--task=rules", f"--timeout={limit}", "--json").json for limit in (1e-6, 2))
    assert first["statuses"] == {"with no derivation": 1}
    assert "solved" in second["statuses"]
