"""What the trainer's subcommands print when they finish."""

import json
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from lit_symrank.files import atomic_path

if TYPE_CHECKING:
    from lit_symrank.training.tasks import Task

METRICS_FILE = "metrics.json"

_COLUMNS = {
    "exact_match": ("exact", ".1%"),
    "within_5": ("within 5%", ".1%"),
    "within_10": ("within 10%", ".1%"),
    "attempts": ("attempts", ".3f"),
    "ndcg": ("NDCG", ".3f"),
    "pair_accuracy": ("pairs right", ".1%"),
}


def report(metrics: Mapping[str, float], task: "Task", folder: Path, checkpoint: Path | None, *, as_json: bool) -> None:
    """Print the metrics beside the baseline's, and keep them in the run's folder, which marks it as finished."""
    with atomic_path(folder / METRICS_FILE) as scratch:
        scratch.write_text(json.dumps(metrics, indent=1))
    paths = {"run": str(folder)} | ({"checkpoint": str(checkpoint)} if checkpoint else {})
    if as_json:
        print(json.dumps({**metrics, **paths}))
        return
    for part, title in (("val", "validation"), ("test", "test")):
        if f"{part}/loss" not in metrics:
            continue
        print(f"{title:20}", *(f"{_COLUMNS[name][0]:>11}" for name in task.measures))
        for policy, prefix in task.policies.items():
            print(f"  {policy:18}", *(f"{metrics[f'{part}/{prefix}{n}']:11{_COLUMNS[n][1]}}" for n in task.measures))
    for name, path in paths.items():
        print(f"{name}: {path}")


def print_file(path: Path) -> None:
    with path.open(encoding="utf-8") as file:
        shutil.copyfileobj(file, sys.stdout)
