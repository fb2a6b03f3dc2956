import re
from pathlib import Path

import pytest

from lit_symrank.reports.figures import confusion_counts
from lit_symrank.reports.runs import find_runs, group_runs


def test_seeds_are_pooled_and_other_settings_are_kept_apart(fit, cli, tmp_path):
    seeds = [fit(f"--seed_everything={seed}") for seed in (0, 1)]
    fit("--model.learning_rate=0.0001")
    fit("--model.encoder=lstm", "--model.framing=regression")
    cli("test", "--ckpt_path", seeds[0]["checkpoint"])

    part, runs = find_runs([tmp_path / "runs"], None)
    groups = {group.label: group for group in group_runs(runs)}
    assert (part, len(runs)) == ("test", 4)
    assert groups.keys() == {"lstm", "tree_lstm learning_rate=0.01", "tree_lstm learning_rate=0.0001"}
    mean, margin = groups["tree_lstm learning_rate=0.01"].estimate()
    assert mean[0, 0] == pytest.approx(sum(seed["test/exact_match"] for seed in seeds) / 2)

    (run,) = groups["tree_lstm learning_rate=0.0001"].runs
    mean, margin = groups["tree_lstm learning_rate=0.0001"].estimate()
    assert margin[0, 0] == pytest.approx(1.96 * (mean[0, 0] * (1 - mean[0, 0]) / 600) ** 0.5)
    assert confusion_counts(run.results).sum().item() == pytest.approx(601 * (1 - mean[0, 0]))
    ratios = [chosen / best for *_, chosen, _, best in run.results.worst_mistakes(1000)]
    assert ratios == sorted(ratios, reverse=True)
    assert len(ratios) == round(601 * (1 - mean[0, 0])) > 0

    page = Path(cli("report", "runs").out.strip()).read_text()
    assert f"{100 * mean[0, 0]:.1f}" in page
    assert [source[:5] for source in re.findall(r'(?:src|href)="([^"]*)', page)] == ["data:"] * 4
    assert len(list((tmp_path / "report" / "figures").iterdir())) == 8


def test_users_text_stays_text(fit, cli, toy, tmp_path):
    toy.write(tmp_path / "mine.csv", toy.rows(200), ["<script>", "$\\oops$", "a&b"])
    run = fit("--data.path=mine.csv", "--model.learning_rate=1e-6")["run"]
    page = Path(cli("report", run, "--output=one.html").out.strip()).read_text()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


def test_runs_on_other_rows_are_not_compared(fit, cli, trained, toy, tmp_path):
    other = fit(f"--data.path={toy.write(tmp_path / 'mine.csv', toy.rows(200))}")
    assert "different rows" in cli("report", trained["run"], other["run"], status=2).err
    assert "no finished" in cli("report", "nowhere", status=2).err
