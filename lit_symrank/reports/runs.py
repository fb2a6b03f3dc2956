"""Finding runs, grouping those that differ only by seed, and their means with confidence intervals."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lit_symrank.errors import InputError
from lit_symrank.training.results import Results
from lit_symrank.training.summary import METRICS_FILE

_Z_95 = 1.96


class Run(NamedTuple):
    folder: Path
    results: Results
    validation_score: float

    @property
    def settings(self) -> dict[str, Any]:
        description = self.results.description
        provenance = description["provenance"]
        trained_on = {name: provenance.get(name) for name in ("data_name", "training_rows")}
        return {
            **description["architecture"],
            "threshold": description["threshold"],
            **provenance.get("recipe", {}),
            **trained_on,
        }


class Estimate(NamedTuple):
    """Means and the half-widths of their 95% intervals, both `[POLICIES, MEASURES]`."""

    mean: NDArray[np.float64]
    margin: NDArray[np.float64]


@dataclass
class Group:
    """Runs with the same settings. `variant` names what sets it apart from others of its encoder and framing."""

    encoder: str
    framing: str
    variant: str
    runs: list[Run]

    @property
    def label(self) -> str:
        return f"{self.encoder} {self.variant}".strip()

    @property
    def validation_score(self) -> float:
        return float(np.mean([run.validation_score for run in self.runs]))

    def estimate(self, rows: NDArray[np.bool_] | slice = slice(None)) -> Estimate:
        """The interval covers both sources of chance: which rows were drawn, and the seed."""
        values = np.stack([run.results.measures.double().numpy()[rows] for run in self.runs])
        variance = sum(
            means.var(0, ddof=1) / len(means) for means in (values.mean(0), values.mean(1)) if len(means) > 1
        ) + np.zeros(values.shape[2:])
        return Estimate(values.mean((0, 1)), _Z_95 * np.sqrt(variance))


def find_runs(paths: Sequence[Path], part: str | None) -> tuple[str, list[Run]]:
    """The part to report, and the finished runs at or below `paths` that have results for it."""
    folders: dict[Path, None] = {}
    for path in paths:
        found = sorted(metrics.parent.resolve() for metrics in path.rglob(METRICS_FILE))
        if not found:
            raise InputError(f"{path}: holds no finished fit, validate or test run")
        folders |= dict.fromkeys(found)
    part = part or ("test" if any((folder / "test.parquet").exists() for folder in folders) else "validate")
    runs = [
        Run(folder, Results.load(file), json.loads((folder / METRICS_FILE).read_text()).get("val/exact_match", 0.0))
        for folder in folders
        if (file := folder / f"{part}.parquet").exists()
    ]
    if not runs:
        raise InputError(f"none of these runs has {part} results on integrands")
    for run in runs:
        if not run.results.rows["integrand"].equals(runs[0].results.rows["integrand"]):
            raise InputError(f"{run.folder} and {runs[0].folder} were scored on different rows; report them separately")
    # A checkpoint scored twice, by `fit` and again by `test`, is one run and not two seeds.
    distinct = {
        (
            json.dumps([run.settings, run.results.description["provenance"].get("seed")]),
            run.results.orders.numpy().tobytes(),
        ): run
        for run in sorted(runs, key=lambda run: run.validation_score)
    }
    return part, sorted(distinct.values(), key=lambda run: run.folder)


def group_runs(runs: Sequence[Run]) -> list[Group]:
    cells: dict[tuple[str, str], list[Run]] = defaultdict(list)
    for run in runs:
        cells[run.settings["encoder"], run.settings["framing"]].append(run)
    groups: dict[tuple[str, str, str], Group] = {}
    for (encoder, framing), members in sorted(cells.items()):
        varied = [
            name
            for name, value in members[0].settings.items()
            if any(run.settings.get(name) != value for run in members)
        ]
        for run in members:
            variant = " ".join(f"{name}={_short(run.settings.get(name))}" for name in varied)
            groups.setdefault((encoder, framing, variant), Group(encoder, framing, variant, [])).runs.append(run)
    return list(groups.values())


def _short(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
