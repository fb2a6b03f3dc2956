import numpy as np
import pytest

from lit_symrank.datamodules import IntegrandDataModule, cache
from lit_symrank.expr import skeleton


def skeletons(module):
    integrands = module.corpus.table["integrand"].to_pylist()
    return [{skeleton(integrands[row]) for row in part} for part in module.splits[:3]]


def test_training_rows_that_share_a_held_out_skeleton_are_dropped(toy, tmp_path):
    toy.write(tmp_path / "train.csv", [[text, 1, 2, 3] for text in ("x^3+5", "ln(x)*7", "exp(x)")])
    toy.write(tmp_path / "valid.csv", [["9+t^4", 1, 2, 3]])
    toy.write(tmp_path / "test.csv", [["3*log(x)", 1, 2, 3]])
    module = IntegrandDataModule(tmp_path)
    assert (skeletons(module)[0], module.splits.leaked) == ({("exp", "x")}, 2)


@pytest.mark.parametrize("names", [["all"], ["train", "test"]])
def test_missing_parts_are_carved_by_skeleton(toy, tmp_path, names):
    for seed, name in enumerate(names):
        toy.write(tmp_path / f"{name}.csv", toy.rows(400, seed))
    train, valid, test = skeletons(IntegrandDataModule(tmp_path))
    assert len(train) > 5 * len(valid) > 0 < len(test)
    assert len(train | valid | test) == len(train) + len(valid) + len(test)


def test_added_rows_move_no_others_between_parts(toy, tmp_path):
    before = skeletons(IntegrandDataModule(toy.write(tmp_path / "a.csv", toy.rows(300))))
    after = skeletons(IntegrandDataModule(toy.write(tmp_path / "a.csv", toy.rows(600))))
    assert all(old < new for old, new in zip(before, after, strict=True))


def test_a_split_column_names_the_parts(tmp_path):
    (tmp_path / "a.csv").write_text("integrand,m,split\nx,1,Test\nx^2,1,train\nln(x),1,val\n1/x,1,tset\n")
    module = IntegrandDataModule(tmp_path)
    assert [part.tolist() for part in module.splits[:3]] == [[1], [2], [0]]
    assert "tset" in module.corpus.table["error"][3].as_py()


def test_a_method_missing_from_a_file_is_unknown_not_failed(toy, tmp_path):
    toy.write(tmp_path / "a.csv", [["x", 1, ""]], ["p", "q"])
    toy.write(tmp_path / "b.csv", [["x^2", 5]], ["Q"])
    corpus = IntegrandDataModule(tmp_path).corpus
    assert corpus.methods == ["p", "q"]
    np.testing.assert_array_equal(corpus.solved, [[1, 0], [np.nan, 1]])


def test_the_cache_follows_content_and_survives_an_interrupted_build(toy, tmp_path, monkeypatch):
    def costs(path):
        return IntegrandDataModule(path, cache_dir=tmp_path / "cache").corpus.costs.tolist()

    def interrupt(*arguments):
        raise KeyboardInterrupt

    first = toy.write(tmp_path / "one" / "a.csv", [["x", 1, 2, 3]])
    assert costs(first) == [[1, 2, 3]]
    with monkeypatch.context() as patch:
        patch.setattr(cache, "_encode", interrupt)
        assert costs(toy.write(tmp_path / "copy" / "a.csv", [["x", 1, 2, 3]])) == [[1, 2, 3]]
        with pytest.raises(KeyboardInterrupt):
            costs(toy.write(first, [["x", 1, 2, 4]]))
    assert costs(first) == [[1, 2, 4]]
