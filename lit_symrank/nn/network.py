"""An encoder and the shared head, and the order of methods that their output stands for."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

from lit_symrank.expr.measures import MEASURES
from lit_symrank.graphs import TreeBatch
from lit_symrank.nn.encoder import Encoder, encoder_class
from lit_symrank.nn.spec import ModelSpec

_USUAL_LOG_SECONDS = math.log(0.01)


class Prediction(NamedTuple):
    """Each `[rows, methods]`.

    Attributes:
        scores: Stage two: higher means a better answer, if the method gives one.
        solves: Stage one: the log-odds that it gives one.
        log_seconds: The logarithm of how long it runs, from a model that was trained on times.
    """

    scores: Tensor
    solves: Tensor
    log_seconds: Tensor | None = None

    def outputs(self) -> tuple[Tensor, ...]:
        return tuple(output for output in self if output is not None)


class Head(nn.Module):
    def __init__(self, channels: int, methods: int, timed: bool, measures: int = 0) -> None:
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(channels + measures, 2 * channels), nn.GELU())
        self.output = nn.Linear(2 * channels, 2 * methods)
        self.timing = nn.Linear(2 * channels, methods) if timed else None

    def forward(self, embeddings: Tensor, measures: Tensor | None = None) -> Prediction:
        if measures is not None:
            embeddings = torch.cat([embeddings, measures], dim=1)
        # In full precision even under autocast: bf16 would round close scores to ties.
        with torch.autocast(embeddings.device.type, enabled=False):
            hidden = self.hidden(embeddings.to(self.output.weight.dtype))
            scores, solves = self.output(hidden).float().unflatten(-1, (-1, 2)).unbind(-1)
            log_seconds = None if self.timing is None else self.timing(hidden).float() + _USUAL_LOG_SECONDS
        return Prediction(scores, solves, log_seconds)


class RankingNetwork(nn.Module):
    """An ensemble is its own first member, and holds the others."""

    def __init__(self, spec: ModelSpec, dropout: float = 0.0) -> None:
        super().__init__()
        self.spec, architecture = spec, spec.architecture
        self.encoder = encoder_class(architecture.encoder)(architecture, spec.vocabulary, dropout)
        measures = MEASURES if architecture.algebra else 0
        self.head = Head(architecture.hidden_channels, len(spec.methods), spec.timed, measures)
        alone = replace(spec, architecture=replace(architecture, members=1))
        self.others = nn.ModuleList(RankingNetwork(alone, dropout) for _ in range(architecture.members - 1))

    @property
    def members(self) -> list["RankingNetwork"]:
        return [self, *cast(Iterable[RankingNetwork], self.others)]

    @property
    def encoders(self) -> list[Encoder]:
        return [member.encoder for member in self.members]

    def forward(self, trees: TreeBatch, averaged: bool = True) -> Prediction:
        """Unless `averaged`, each output is `[members, rows, methods]`, since each member learns on its own."""
        measures = trees.measures if self.spec.architecture.algebra else None
        each: list[Prediction] = [member.head(member.encoder(trees), measures) for member in self.members]
        if averaged and len(each) == 1:
            return each[0]
        stacked = map(torch.stack, zip(*(prediction.outputs() for prediction in each), strict=True))
        return Prediction(*(output.mean(0) if averaged else output for output in stacked))

    def embed(self, trees: TreeBatch) -> Tensor:
        """`[rows, members * hidden_channels]`."""
        return torch.cat([encoder(trees) for encoder in self.encoders], dim=1)

    def order(self, prediction: Prediction, stage_one: bool = True) -> Tensor:
        """`[rows, methods]`: method numbers in the order to try. Best-method classification has no stage one."""
        if stage_one and self.spec.architecture.framing != "classification":
            return two_stage_order(prediction, self.spec.threshold)
        return prediction.scores.argsort(dim=-1, descending=True, stable=True)

    @torch.no_grad()
    def inherit(self, source: "RankingNetwork") -> None:
        """Take a trained network's weights, with its outputs for the methods that both have."""
        for member, trained in zip(self.members[1:], source.members[1:], strict=True):
            member.inherit(trained)
        self.encoder.load_state_dict(source.encoder.state_dict())
        self.head.hidden.load_state_dict(source.head.hidden.state_dict())
        known = {method.lower(): number for number, method in enumerate(source.spec.methods)}
        for ours, method in enumerate(self.spec.methods):
            if (theirs := known.get(method.lower())) is not None:
                for new, old in zip(self.head.output.parameters(), source.head.output.parameters(), strict=True):
                    new[2 * ours : 2 * ours + 2] = old[2 * theirs : 2 * theirs + 2]
                if self.head.timing and source.head.timing:
                    for new, old in zip(self.head.timing.parameters(), source.head.timing.parameters(), strict=True):
                        new[ours] = old[theirs]


def two_stage_order(prediction: Prediction, threshold: float) -> Tensor:
    """The methods predicted to work, best answer first; then the rest, likeliest to work first.

    >>> two_stage_order(Prediction(torch.tensor([[3.0, 1.0, 2.0]]), torch.tensor([[-4.0, 5.0, 1.0]])), 0.5)
    tensor([[2, 1, 0]])
    """
    passed = prediction.solves >= math.log(threshold / (1 - threshold))
    order = torch.where(passed, prediction.scores, prediction.solves).argsort(dim=-1, descending=True, stable=True)
    return order.gather(-1, (~passed).gather(-1, order).argsort(dim=-1, stable=True))
