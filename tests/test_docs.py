"""The manual's examples run as written, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from lit_symrank.integration.engines import ENGINES
from lit_symrank.integration.registry import methods

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reuse_page(cli, trained, data, tmp_path):
    shutil.copy(trained["checkpoint"], tmp_path)
    exec(*blocks("reuse.md", "python"), {})
    for line in "".join(blocks("reuse.md", "sh")).splitlines():
        arguments = shlex.split(line.replace("DATA", f"{data} --trainer.max_epochs=1"))[3:]
        assert cli(*arguments).out


def test_the_added_encoder_trains(fit):
    exec(*blocks("architecture.md", "python"), {})
    assert fit("--model.encoder=bag", "--trainer.max_epochs=25")["test/exact_match"] > 0.9


def test_the_example_table_is_read_whole(cli, trained, tmp_path):
    (tmp_path / "mine.csv").write_text(*blocks("data.md", "csv"))
    assert "scored 2 rows" in cli("test", "--ckpt_path", trained["checkpoint"], "--data.path=mine.csv").err


# A page's examples run in one folder, in order, with these options added.
SHORTENED = {"fit": ["--trainer.max_epochs=1"], "generate": ["--count=12", "--generators=IBP"]}
# Run by the tests of sweeps and DDP, which set up what they need, or by CI.
ELSEWHERE = re.compile(r"^(make|wandb|export) |sweep |--trainer.strategy=ddp")


@pytest.mark.parametrize(
    "page",
    [
        *("../README.md", "integrate.md", "methods.md", "steps.md", "training.md", "generate-and-label.md"),
        "sweeps-and-ddp.md",
        pytest.param("prove.md", marks=pytest.mark.skipif(not shutil.which("eprover"), reason="needs the E prover")),
    ],
)
def test_the_examples_run(page, cli, toy, data, trained, tmp_path):
    (tmp_path / "integrands.txt").write_text("x^2\nsin(x)")
    (tmp_path / "configs").symlink_to(toy.root / "configs")
    shutil.copytree(trained["run"], tmp_path / "runs" / "RUN")
    (tmp_path / "PROBLEMS").mkdir()
    for seed in range(8):
        (tmp_path / "PROBLEMS" / f"chain{seed}.p").write_text(toy.problem(seed))
    printed = []
    for line in "".join(blocks(page, "sh")).replace("DATA", str(data)).splitlines():
        if line.startswith("echo "):
            subprocess.run(line, shell=True, check=True)
        elif not ELSEWHERE.search(line):
            words = shlex.split(line.partition(" > ")[0], comments=True)
            assert words[:3] == ["python", "-m", "lit_symrank"]
            arguments = [str(*tmp_path.glob(word)) if "/*/" in word else word for word in words[3:]]
            printed.append(cli(*arguments, *SHORTENED.get(words[3], [])).out)
    for block in blocks(page, "python"):
        exec(block, {})
    assert all(block in printed for block in blocks(page, "text"))


def test_every_method_is_listed():
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "methods.md").read_text()))
    assert {*methods(), *ENGINES} <= listed
