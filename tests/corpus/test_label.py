import dataclasses
import functools
import math
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest
import sympy

from lit_symrank.corpus.labelled import LABELS, read_labelled
from lit_symrank.corpus.labelling import label, method_version
from lit_symrank.corpus.shards import open_shards
from lit_symrank.errors import InputError
from lit_symrank.integration.engines import ENGINES
from lit_symrank.integration.methods import Reducer
from lit_symrank.integration.registry import Method, methods

POWER = methods()["polynomial"]
HANGS = Method("hangs", lambda f, x: 7**7**12, lambda f, x: f == x)


def write(path, *integrands):
    path.write_text("\n".join(integrands))
    return path


def stored(folder):
    return LABELS.read(LABELS.shards(folder)).to_pylist()


def rows(folder, objective):
    """By integrand and method: (solved, cost), with None for NaN."""
    names, found, *_ = read_labelled(LABELS.shards(folder), objective)
    return {
        (row.integrand, name): tuple(None if math.isnan(value) else value for value in outcome)
        for row in found
        for name, *outcome in zip(names, row.solved, row.costs, strict=True)
    }


def test_generate_label_fit(cli, toy, tmp_path):
    cli("generate", "--count=40", "--generators", "BWD", "--max_tokens=14", "--output=integrands.jsonl")
    chosen = ["termwise", "derivative_divides", "parts", "risch_norman"]
    summary = cli(
        "label", "integrands.jsonl", "--output=labelled", "--timeout=0.1", "--json", "--methods", *chosen
    ).json
    assert sum(summary["statuses"].values()) == 40 * len(chosen)
    run = cli("fit", "--data.path=labelled", *toy.options, "--trainer.max_epochs=1", "--json")
    from lit_symrank import Ranker

    assert run.json
    assert sorted(Ranker.load(next(tmp_path.rglob("best.ckpt"))).methods) == sorted(chosen)


def test_failure_timeout_and_unknown_are_told_apart(tmp_path):
    label(write(tmp_path / "a.txt", "x", "sin(x)"), tmp_path / "out", [POWER, HANGS], limit=0.2)
    label(write(tmp_path / "b.txt", "3*t^2"), tmp_path / "out", [POWER])
    by_size, by_time = rows(tmp_path / "out", "size"), rows(tmp_path / "out", "time")
    assert by_size["3*t^2", "polynomial"] == (1, 3)
    assert by_size["sin(x)", "polynomial"] == by_time["sin(x)", "polynomial"] == by_size["x", "hangs"] == (0, None)
    assert by_size["3*t^2", "hangs"] == by_time["3*t^2", "hangs"] == (None, None)
    assert by_time["x", "hangs"][0] == 0
    assert by_time["x", "hangs"][1] >= 0.2
    record = next(record for record in stored(tmp_path / "out") if record["status"] == "timeout")
    assert record["limit_seconds"] == 0.2
    assert sympy.__version__ in record["software"]


def test_only_what_is_new_or_changed_is_labelled(tmp_path):
    file = write(tmp_path / "a.txt", "x", "x^2", "x")

    def new(*chosen, limit=0.1, **options):
        before = Counter(record["method"] for record in stored(tmp_path / "out"))
        label(file, tmp_path / "out", chosen, limit=limit, **options)
        return Counter(record["method"] for record in stored(tmp_path / "out")) - before

    mine = Method("mine", lambda f, x: None)
    rewritten = Method("mine", lambda f, x: sympy.integrate(f, x))
    assert new(POWER, HANGS) == {"polynomial": 2, "hangs": 2}
    assert new(POWER, HANGS) == {}
    assert new(POWER, HANGS, mine) == {"mine": 2}
    assert new(POWER, HANGS, dataclasses.replace(mine, version="2")) == {"mine": 2}
    assert new(POWER, HANGS, limit=0.2) == {"hangs": 1}
    assert new(POWER, HANGS, redo=["polynomial"]) == {"polynomial": 2}
    assert new(POWER, rewritten, limit=5) == {"mine": 2}
    assert rows(tmp_path / "out", "size")["x", "mine"] == (1, 5)


def test_a_node_without_an_engine_leaves_it_unknown(tmp_path, monkeypatch):
    monkeypatch.setattr(ENGINES["giac"], "version", lambda: "1")
    monkeypatch.setattr(type(ENGINES["giac"]), "installed", False)
    label(write(tmp_path / "a.txt", "x"), tmp_path / "out", [POWER, ENGINES["giac"].method])
    assert [record["method"] for record in stored(tmp_path / "out")] == ["polynomial"]


def test_bad_rows_are_named_and_the_rest_labelled(cli, tmp_path):
    lines = ["Integrand;Variable;Assumptions", "x+;;", "a*b;;", 'u;u;{"u": {"positive": true}}', "x;;real", "x > 1;;"]
    result = cli("label", write(tmp_path / "a.csv", *lines), "--methods=polynomial", status=1)
    assert all(f"a.csv, row {number}: " in result.err for number in (2, 3, 5, 6))
    assert [(record["variable"], record["status"]) for record in stored(tmp_path / "labelled")] == [("u", "solved")]


def plugin(tmp_path):
    """A method that logs each integrand it finishes."""
    path = tmp_path / "plugin.py"
    path.write_text(f"""
import time
from lit_symrank.integration.registry import Method, register

def solve(f, x):
    time.sleep(0.05)
    with open({str(tmp_path / "calls")!r}, "a") as log:
        print(f, file=log)
    return f * x / (f.exp + 1)

register(Method("logged", solve))
""")
    file = write(tmp_path / "a.txt", *(f"x^{n}" for n in range(2, 32)))
    options = [f"--plugin={path}", "--methods=logged", f"--output={tmp_path / 'out'}", "--timeout=20"]
    return [sys.executable, "-m", "lit_symrank", "label", file, *options]


def wait_for_calls(tmp_path, process, count):
    calls = tmp_path / "calls"
    while not calls.exists() or len(calls.read_text().split()) < count:
        assert process.poll() is None
        time.sleep(0.01)


def test_nothing_finished_is_lost_or_repeated_after_kill_9(tmp_path):
    command = [*plugin(tmp_path), "--jobs=1"]
    with subprocess.Popen(command) as process:
        wait_for_calls(tmp_path, process, 10)
        process.kill()
    (journal,) = (tmp_path / "out").glob(".*.journal")
    with journal.open("ab") as file:
        file.write(b'[{"problem": "torn')
    subprocess.run(command, check=True)
    assert sorted(record["row"] for record in stored(tmp_path / "out")) == list(range(1, 31))
    calls = Counter((tmp_path / "calls").read_text().split())
    assert calls.total() <= 32  # The attempt that was running, and one on its way to the journal.


def test_a_dask_worker_can_die_midway(tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(local_directory=tmp_path / "dask", **options) as cluster:
        victim = next(iter(cluster.workers.values())).pid
        with subprocess.Popen([*plugin(tmp_path), f"--scheduler={cluster.scheduler_address}"]) as process:
            wait_for_calls(tmp_path, process, 8)
            os.kill(victim, signal.SIGKILL)
    assert process.returncode == 0
    assert Counter(record["status"] for record in stored(tmp_path / "out")) == {"solved": 30}
    assert len({record["row"] for record in stored(tmp_path / "out")}) == 30


def test_a_crash_between_writing_a_shard_and_deleting_its_journal_repeats_nothing(tmp_path):
    with open_shards(tmp_path, LABELS) as writer:
        writer.append([{"row": 1}])
        (journal,) = tmp_path.glob(".*.journal")
        content = journal.read_bytes()
    journal.write_bytes(content)
    with open_shards(tmp_path, LABELS):
        assert [record["row"] for record in stored(tmp_path)] == [1]


def test_one_writer_at_a_time(tmp_path):
    with open_shards(tmp_path, LABELS), pytest.raises(InputError, match="another run"), open_shards(tmp_path, LABELS):
        pass


def test_format_1_still_opens_and_a_later_one_is_refused(tmp_path):
    names, (first, second), *_ = read_labelled([Path(__file__).with_name("labels-format1.parquet")], "size")
    assert names == ("parts", "polynomial")
    assert (first.integrand, first.solved, first.costs[1], second.solved) == ("2*x", [0, 1], 3, [1, 0])
    dataclasses.replace(LABELS, version=LABELS.version + 1).write(tmp_path / "later.parquet", LABELS.read([]))
    with pytest.raises(InputError, match="newer release"):
        LABELS.holds(tmp_path / "later.parquet")


def test_a_wrapped_methods_version_follows_its_source():
    def declines(f, x):
        return None

    def solves(f, x):
        return x

    for wrap in (Reducer, functools.partial):
        assert method_version(Method("mine", wrap(declines))) != method_version(Method("mine", wrap(solves)))


def test_a_row_moved_to_another_part_is_stored_there(tmp_path):
    for part in ("train", "test"):
        label(write(tmp_path / "a.csv", "integrand,split", f"x,{part}"), tmp_path / "out", [POWER, methods()["power"]])
        assert [row.split for row in read_labelled(LABELS.shards(tmp_path / "out"), "size").rows] == [part]
