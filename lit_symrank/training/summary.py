"""What the trainer's subcommands print when they finish."""

import json
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from lit_symrank.files import atomic_path
from lit_symrank.training.metrics import MEASURES, POLICIES

METRICS_FILE = "metrics.json"

_HEADINGS = ("exact", "within 5%", "within 10%", "attempts", "NDCG")
_FORMATS = (".1%", ".1%", ".1%", ".3f", ".3f")


def report(metrics: Mapping[str, float], folder: Path, checkpoint: Path | None, *, as_json: bool) -> None:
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
        print(f"{title:20}", *(f"{heading:>11}" for heading in _HEADINGS))
        for policy, prefix in POLICIES.items():
            values = (metrics[f"{part}/{prefix}{name}"] for name in MEASURES)
            print(f"  {policy:18}", *(f"{value:11{form}}" for value, form in zip(values, _FORMATS, strict=True)))
    for name, path in paths.items():
        print(f"{name}: {path}")


def print_file(path: Path) -> None:
    with path.open(encoding="utf-8") as file:
        shutil.copyfileobj(file, sys.stdout)
