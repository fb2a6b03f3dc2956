"""The report: one HTML page that needs no other file, with its figures also saved beside it."""

import base64
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import jinja2
import matplotlib
import numpy as np
from matplotlib.figure import Figure

from lit_symrank.files import atomic_path
from lit_symrank.reports import figures
from lit_symrank.reports.runs import Estimate, Group, find_runs, group_runs
from lit_symrank.training.results import MISTAKE_COLUMNS


def write_report(paths: Sequence[Path], output: Path, part: str | None = None) -> Path:
    """Write `output/index.html`, or `output` itself if it ends in `.html`, and return the page's path."""
    part, runs = find_runs(paths, part)
    groups = group_runs(runs)
    featured = max(groups, key=lambda group: group.validation_score)
    run = max(featured.runs, key=lambda run: run.validation_score)
    page = output if output.suffix == ".html" else output / "index.html"
    folder = page.with_name(f"{page.stem}-figures" if page == output else "figures")
    with matplotlib.rc_context(figures.STYLE):
        drawn = {
            "accuracy": figures.accuracy(groups),
            "best_methods": figures.best_methods(run.results),
            "confusion": figures.confusion(run.results),
            "attempts": figures.attempts(run.results),
        }
        images = {name: _save(figure, folder / name) for name, figure in drawn.items()}
    source = files(__package__).joinpath("page.html.jinja").read_text(encoding="utf-8")
    html = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined).render(
        part={"test": "test", "validate": "validation"}[part],
        rows=len(run.results.rows),
        run_count=len(runs),
        groups=[(group, group.estimate()) for group in groups],
        featured=featured,
        run=run,
        subsets=_subsets(featured),
        images=images,
        mistake_columns=MISTAKE_COLUMNS,
        mistakes=run.results.worst_mistakes(),
    )
    with atomic_path(page) as scratch:
        scratch.write_text(html, encoding="utf-8")
    return page


def _subsets(group: Group) -> list[tuple[str, int, Estimate | None]]:
    rows = group.runs[0].results.rows
    sources, elementary = rows["source"].to_numpy(), rows["elementary"].to_numpy()
    masks = [(f"from {source}", sources == source) for source in np.unique(sources)]
    masks += [("elementary", elementary), ("non-elementary", ~elementary)]
    return [(name, int(mask.sum()), group.estimate(mask) if mask.any() else None) for name, mask in masks]


def _save(figure: Figure, stem: Path) -> str:
    """Save as SVG and PNG, and return the SVG as a data URL."""
    for kind in ("svg", "png"):
        with atomic_path(stem.with_suffix(f".{kind}")) as scratch:
            figure.savefig(scratch, format=kind, dpi=130)
    return "data:image/svg+xml;base64," + base64.b64encode(stem.with_suffix(".svg").read_bytes()).decode()
