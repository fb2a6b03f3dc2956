"""The built package, used from a project that has a `callbacks.py` and a `datamodules.py` of its own."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from lit_symrank import Ranker

SOURCE = ["lit_symrank", "callbacks", "datamodules"]


@pytest.fixture(scope="module")
def wheel(toy, tmp_path_factory):
    """Built from the sdist, so that this checks both."""
    folder = tmp_path_factory.mktemp("package")
    for name in SOURCE:
        shutil.copytree(toy.root / name, folder / name, symlinks=True)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(toy.root / name, folder)
    subprocess.run([sys.executable, "-m", "build", "--no-isolation"], cwd=folder, check=True, capture_output=True)
    return next(folder.glob("dist/*.whl"))


def test_the_wheel_holds_every_module_and_data_file(wheel, toy):
    expected = {
        f"{'' if name == 'lit_symrank' else 'lit_symrank/'}{path.relative_to(toy.root).as_posix()}"
        for name in SOURCE
        for path in (toy.root / name).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name} == expected


def test_the_downstream_example_embeds_and_fine_tunes(wheel, toy, trained, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    for name in ("callbacks.py", "datamodules.py"):
        (tmp_path / name).write_text("raise SystemExit('the project\\'s own module was imported')")
    shutil.copy(toy.root / "docs" / "examples" / "reuse.py", tmp_path)
    toy.write(
        tmp_path / "mine.csv", [[text, table, series] for text, table, _, series in toy.rows(300, 7)], ["mine", "yours"]
    )
    done = subprocess.run(
        [sys.executable, "reuse.py", trained["checkpoint"], "mine.csv"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    )
    assert "order: ['yours', 'mine']" in done.stdout, done.stderr
    assert Ranker.load(tmp_path / "tuned.ckpt").embed(["x"]).equal(Ranker.load(trained["checkpoint"]).embed(["x"]))
