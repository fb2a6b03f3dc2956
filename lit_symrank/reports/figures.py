"""The paper's figures, drawn from runs."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from lit_symrank.reports.runs import Group
from lit_symrank.training.metrics import MEASURES, POLICIES
from lit_symrank.training.results import Results

# Method and file names are the user's text: a `$` in one is not mathematics.
STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}

MODEL, NO_STAGE_ONE, FIXED_ORDER = range(len(POLICIES))
_ACCURACIES = {"exact": "#08519c", "within 5%": "#4292c6", "within 10%": "#9ecae1"}
_BASELINE_COLOUR = "#d95f02"
_MOST_ATTEMPTS_SHOWN = 6


def accuracy(groups: Sequence[Group]) -> Figure:
    """A panel for each framing; in it, three bars for each encoder."""
    framings = sorted({group.framing for group in groups})
    labels = list(dict.fromkeys(group.label for group in groups))
    estimates = [group.estimate() for group in groups]
    baseline = estimates[0].mean[FIXED_ORDER, 0]
    lowest = min(baseline, *(estimate.mean[MODEL, 0] - estimate.margin[MODEL, 0] for estimate in estimates))
    figure = Figure((3 + 2.8 * len(framings), 1.6 + 0.7 * len(labels)), layout="constrained")
    for axes, framing in zip(figure.subplots(1, len(framings), sharey=True, squeeze=False)[0], framings, strict=True):
        shown = [(labels.index(g.label), e) for g, e in zip(groups, estimates, strict=True) if g.framing == framing]
        for measure, (name, colour) in enumerate(_ACCURACIES.items()):
            axes.barh(
                [place + (measure - 1) * 0.27 for place, _ in shown],
                [estimate.mean[MODEL, measure] for _, estimate in shown],
                0.27,
                xerr=[estimate.margin[MODEL, measure] for _, estimate in shown],
                color=colour,
                label=name,
                error_kw={"elinewidth": 1, "capsize": 2},
            )
        axes.axvline(baseline, color=_BASELINE_COLOUR, linestyle="--", label="best fixed order, exact")
        axes.set(title=framing, xlim=(max(0, lowest - 0.05), 1), ylim=(len(labels) - 0.4, -0.6), xlabel="rows")
        axes.set_yticks(range(len(labels)), [textwrap.fill(label, 45) for label in labels])
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure


def best_methods(results: Results) -> Figure:
    answers, wins = results.outcomes.answered.float().mean(0), results.outcomes.best.float().mean(0)
    order = wins.argsort(stable=True)
    figure = Figure((7, 1.2 + 0.28 * len(order)), layout="constrained")
    axes = figure.subplots()
    names = [results.methods[method] for method in order.tolist()]
    axes.barh(names, answers[order], color=_ACCURACIES["within 10%"], label="answers")
    axes.barh(names, wins[order], color=_ACCURACIES["exact"], label="is best, or tied for it")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(xlabel="rows")
    axes.legend(loc="lower right", frameon=False)
    return figure


def confusion_counts(results: Results) -> torch.Tensor:
    """`[best, chosen]` over the mistakes. Where several methods tie for best, each takes an equal share of the row."""
    best = results.outcomes.best.float()
    chosen = torch.nn.functional.one_hot(results.chosen, len(results.methods)).float()
    mistaken = (best * chosen).sum(1) == 0
    return (best / best.sum(1, keepdim=True))[mistaken].T @ chosen[mistaken]


def confusion(results: Results) -> Figure:
    counts, places = confusion_counts(results).numpy(), range(len(results.methods))
    side = 2.5 + 0.38 * len(places)
    figure = Figure((side, side), layout="constrained")
    axes = figure.subplots()
    axes.imshow(counts, cmap="Blues", vmin=0)
    for (row, column), count in np.ndenumerate(counts):
        if count >= 0.5:
            colour = "white" if count > counts.max() / 2 else "black"
            axes.text(column, row, str(int(count + 0.5)), ha="center", va="center", color=colour)
    axes.set_xticks(places, results.methods, rotation=45, ha="right")
    axes.set_yticks(places, results.methods)
    axes.set(xlabel="method chosen", ylabel="best method")
    return figure


def attempts(results: Results) -> Figure:
    counts = results.measures[:, :, MEASURES.index("attempts")].long()
    figure = Figure((7, 3.2), layout="constrained")
    axes = figure.subplots()
    places = np.arange(1, _MOST_ATTEMPTS_SHOWN + 1)
    colours = (_ACCURACIES["exact"], _ACCURACIES["within 10%"], _BASELINE_COLOUR)
    for policy, (name, colour) in enumerate(zip(POLICIES, colours, strict=True)):
        shares = counts[:, policy].clamp(max=places[-1]).bincount(minlength=len(places) + 1)[1:] / len(counts)
        label = f"{name}: mean {counts[:, policy].float().mean():.2f}"
        axes.bar(places + (policy - 1) * 0.28, shares, 0.28, color=colour, label=label)
    axes.set_xticks(places, [*map(str, places[:-1]), f"{places[-1]} or more"])
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(xlabel="methods tried until one answers", ylabel="rows")
    axes.legend(frameon=False)
    return figure
