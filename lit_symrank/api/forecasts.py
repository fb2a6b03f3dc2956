"""Asks a model about an integrand, for `integrate`. Only a model that is not ONNX costs the import of torch."""

import os
from collections.abc import Callable, Sequence
from math import exp
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from sympy import Expr, Symbol

from lit_symrank import shipped
from lit_symrank.errors import ExpressionError, InputError
from lit_symrank.expr import Tree
from lit_symrank.expr.size import dag_size
from lit_symrank.files import read_once
from lit_symrank.integration.engines import ENGINES
from lit_symrank.integration.registry import methods
from lit_symrank.integration.schedule import LAST_RESORTS, Forecast, Forecasts
from lit_symrank.portable import MAX_TOKENS, Outputs, load_portable

if TYPE_CHECKING:
    from lit_symrank.corpus.integrands import Integrand

ModelPath = str | os.PathLike[str] | None


class Model(NamedTuple):
    methods: list[str]
    threshold: float
    outputs: Callable[[Sequence[Tree]], Outputs]
    read: Callable[[Expr, Symbol | None], Tree]

    def forecast(self, f: Expr, x: Symbol) -> Forecasts:
        """Empty for an integrand that is too long to be worth the model's time."""
        if dag_size(f) > MAX_TOKENS:
            return {}
        try:
            tree = self.read(f, x)
        except ExpressionError:
            return {}
        return self.forecast_trees([tree])[0] if len(tree.tokens) <= MAX_TOKENS else {}

    def forecast_trees(self, trees: Sequence[Tree]) -> list[Forecasts]:
        scores, solves, log_seconds = self.outputs(trees)
        chances = 1 / (1 + np.exp(-solves.clip(-30, 30)))
        seconds = np.full(scores.shape, None) if log_seconds is None else np.exp(log_seconds)
        passes = (chances >= self.threshold) & [name not in LAST_RESORTS for name in self.methods]
        columns = (each.tolist() for each in (chances, passes, scores, seconds))
        return [dict(zip(self.methods, map(Forecast, *row), strict=True)) for row in zip(*columns, strict=True)]

    def least_sure(self, integrands: list["Integrand"], count: int) -> list["Integrand"]:
        """Those whose first choice is likeliest to be wrong: it may fail, or another method may be nearly as good."""

        def sureness(integrand: "Integrand") -> float:
            try:
                (forecasts,) = self.forecast_trees([self.read(integrand.text, integrand.variable)])
            except ExpressionError:
                return 0.0  # Chosen, so that the labeller reports it.
            first, *rivals = sorted(forecasts.values(), key=lambda each: (each.passes, each.score), reverse=True)
            upsets = (each.chance / (1 + exp(first.score - each.score)) for each in rivals if each.passes)
            return first.chance * (1 - max(upsets, default=0))

        return sorted(integrands, key=sureness)[:count]


def load_model(path: ModelPath) -> Model:
    """A checkpoint or an export, read once. With no path, the shipped model."""
    path = Path(shipped.PORTABLE_METHOD_RANKER if path is None else path)
    model = _load(path)
    known = methods().keys() | ENGINES.keys()
    # A few names may coincide with those of a model for Maple or for rules.
    if len(foreign := [name for name in model.methods if name not in known]) > len(model.methods) / 2:
        raise InputError(f"{path}: ranks other methods than ours, such as {', '.join(foreign[:3])}")
    return model


@read_once
def _load(path: Path) -> Model:
    if path.suffix.lower() == ".onnx":
        portable = load_portable(path)
        return Model(portable.methods, portable.threshold, portable.outputs, portable.read)
    from lit_symrank.api.ranker import Ranker

    ranker = Ranker.load(path)

    def outputs(trees: Sequence[Tree]) -> Outputs:
        arrays = [each.numpy() for each in ranker.predict_trees(trees).outputs()]
        return Outputs.of(arrays, ranker.network.spec.architecture.framing != "classification")

    return Model(ranker.methods, ranker.network.spec.threshold, outputs, ranker.read)
