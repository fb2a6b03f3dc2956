"""What holds for every subcommand."""

import json
import re
import resource
import subprocess
import sys

import pytest

from lit_symrank import Ranker, shipped
from lit_symrank.cli import COMMANDS, TRAINER_COMMANDS

PROGRAM = [sys.executable, "-m", "lit_symrank"]


def imported(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0
    return done.stdout, set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))


def test_help_lists_every_subcommand_and_imports_nothing_heavy():
    printed, modules = imported("--help")
    assert all(re.search(rf"^ +{name} ", printed, re.MULTILINE) for name in TRAINER_COMMANDS | COMMANDS)
    assert not {"numpy", "sympy", "torch"} & modules


def test_the_shipped_model_ranks_without_torch_as_it_does_with_it(toy):
    texts = [row[0] for row in toy.rows(20)]
    printed, modules = imported("rank", *texts, "--json")
    assert not {"sympy", "torch"} & modules
    assert [json.loads(line)["methods"][:10] for line in printed.splitlines()] == [
        order[:10] for order in Ranker.load().rank(texts)
    ]


@pytest.mark.parametrize("command", TRAINER_COMMANDS | COMMANDS)
def test_flags_are_spelt_alike(cli, capsys, command):
    with pytest.raises(SystemExit):
        cli(command, "--help")
    flags = set(re.findall(r"^ +(?:ARG: +)?(--[\w.-]+)", capsys.readouterr().out, re.MULTILINE))
    assert "--json" in flags
    assert [flag for flag in flags if "-" in flag[2:]] == []


@pytest.mark.parametrize(
    "line",
    [
        "",
        "integral x",
        "fit --data.path=missing",
        "fit --config missing.yaml",
        "fit --model.hidden_channels=wide",
        "fit --data.max_training_rows=0",
        "test",
        "predict --ckpt_path missing.ckpt",
        "rank sin(x",
        "rank x --ckpt_path .",
        "export --ckpt_path missing.ckpt",
        "export --ckpt_path .",
        f"export --ckpt_path {shipped.METHOD_RANKER} --output .",
        f"steps x --ckpt_path {shipped.PORTABLE_METHOD_RANKER}",
        "report missing",
        "sweep missing.yaml",
        "integrate x --timeout soon",
        "integrate --file missing.csv",
        "steps sin(x)dx",
        "generate --count 0",
        "label missing.txt",
        "label missing --task weights --least_sure 3",
        "prove a.p --clause_limit=-1",
    ],
)
def test_a_mistake_gets_one_line(cli, line):
    done = cli(*line.split(), status=2)
    assert done.out == ""
    assert re.fullmatch(r"error: [^\n]+\n", done.err), done.err
    assert "Errno" not in done.err


def test_a_reader_that_stops_early_is_no_error():
    with subprocess.Popen([*PROGRAM, "rank", *["x"] * 500], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_an_integral_may_be_given_all_the_time_it_needs(cli):
    assert cli("integrate", "2*x", "--timeout=inf").out == "x**2\n"


def test_output_is_utf_8_in_any_locale(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "∫" in subprocess.check_output([*PROGRAM, "steps", "x"]).decode()


def with_little_room(folder, size, *arguments):
    """No file may grow past `size`, so writes fail part-way as on a full disk."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    done = subprocess.run([*PROGRAM, *arguments], cwd=folder, preexec_fn=limit, capture_output=True, text=True)
    assert done.returncode == 2, done.stderr
    assert "File too large" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
    assert list(folder.rglob("*.partial")) == []


def test_a_full_disk_stops_a_fit_and_leaves_no_half_file(tmp_path, toy, data, trained):
    with_little_room(tmp_path, 9000, "fit", f"--data.path={data}", *toy.options)
    assert list(tmp_path.rglob("*.ckpt")) == []


def test_a_full_disk_keeps_the_earlier_export(tmp_path, trained):
    Ranker.load(trained["checkpoint"]).export(earlier := tmp_path / "model.safetensors")
    with_little_room(tmp_path, 1000, "export", "--ckpt_path", trained["checkpoint"], "--output", earlier)
    assert Ranker.load(earlier).methods


def test_labels_survive_a_full_disk(tmp_path, cli):
    (tmp_path / "a.txt").write_text("\n".join(f"x^{n}" for n in range(2, 42)))
    label = ["label", "a.txt", "--methods", "power", "--json"]
    with_little_room(tmp_path, 3000, *label)
    summary = cli(*label).json
    assert summary["already_labelled"] > 0
    assert summary["already_labelled"] + summary["statuses"]["solved"] == 40


def test_two_runs_share_a_folder_and_a_cache(tmp_path, toy, data):
    command = [*PROGRAM, "fit", f"--data.path={data}", "--data.cache_dir=cache", "--trainer.max_epochs=2", "--json"]
    runs = [subprocess.Popen([*command, *toy.options], cwd=tmp_path, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (json.loads(run.communicate()[0]) for run in runs)
    assert first["run"] != second["run"]
    assert first["test/loss"] == second["test/loss"]
